//! Perfetto's traces. The field numbers are those of Perfetto's `.proto` files.
//!
//! A trace is a list of packets. They hold track events from programs, ftrace events from the
//! kernel, and other data. This dialect reads them as Perfetto's own reader, trace_processor, does.

mod atrace;
mod clocks;
mod config;
mod counters;
mod fields;
mod ftrace;
mod in_order;
mod marker_queue;
mod names;
mod owners;
mod packet;
mod pairing;
mod scan;
mod sequences;
mod slices;
mod slots;
mod state;
mod statistics;
mod survey;
mod timestamps;
mod track_event;
mod track_lists;
mod tracker;
mod tracks;
mod trim;
mod windows;

use self::fields::*;
use super::description::CompactForm;
use super::{
    AlsoTrack, CompressedPackets, Dialect, EmbeddedSchema, Evidence, Hint, KeySpec, KindRule,
    KnownRoot, NamedKey, PartialPayload, Slot, Slots, Tracking,
};
use crate::base::wire::{LENGTH, Tag};

const TRACE: &str = "perfetto.protos.Trace";
const PACKET_TYPE: &str = "perfetto.protos.TracePacket";
const FTRACE_EVENT_TYPE: &str = "perfetto.protos.FtraceEvent";

const SOURCE_KINDS: KindRule =
    KindRule { common: &[INTERNED_DATA.number(), DEFAULTS.number()], named_within: &[] };
/// Generic events and kernel probes give their real kind by name, in their field 1.
const FTRACE_KINDS: KindRule =
    KindRule { common: &[], named_within: &[(ftrace::GENERIC, 1), (ftrace::KPROBE, 1)] };

// In `ExtensionDescriptor`.
const EXTENSION_SET: Tag = Tag::new(1, LENGTH);
const EXTENSION_SET_GZIP: Tag = Tag::new(2, LENGTH);

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot { name: TRACE, evidence, is_extended_by_users: true }],
    noun: "Perfetto traces",
    keys: &[
        NamedKey::new(
            "source",
            "packets, by the kind of data in them",
            &[KeySpec::Kind(PACKET_TYPE, &SOURCE_KINDS)],
        ),
        NamedKey {
            name: "event",
            about: "packets, by their track event's name; an end goes with its begin",
            alternative: Some("source"),
            splits: &[KeySpec::Tracked(PACKET_TYPE, slots::EVENT)],
        },
        NamedKey {
            name: "category",
            about: "packets, by their track event's categories; an end goes with its begin",
            alternative: Some("source"),
            splits: &[KeySpec::Tracked(PACKET_TYPE, slots::CATEGORY)],
        },
        NamedKey::new(
            "ftrace",
            "ftrace events, by their kind",
            &[KeySpec::Kind(FTRACE_EVENT_TYPE, &FTRACE_KINDS)],
        ),
        NamedKey {
            name: "atrace",
            about: "ftrace events, by the slice or counter that they print",
            alternative: Some("ftrace"),
            splits: &[KeySpec::Tracked(FTRACE_EVENT_TYPE, slots::ATRACE)],
        },
        NamedKey {
            name: "thread",
            about: "packets and ftrace events, by their thread",
            alternative: Some("source"),
            splits: &splits_by_owner(slots::THREAD),
        },
        NamedKey {
            name: "process",
            about: "packets and ftrace events, by their process",
            alternative: Some("source"),
            splits: &splits_by_owner(slots::PROCESS),
        },
        NamedKey {
            name: "time",
            about: "packets and ftrace events, by the second; time:100ms sets the width",
            alternative: None,
            splits: &[
                KeySpec::Timed(PACKET_TYPE, slots::TIME),
                KeySpec::Timed(FTRACE_EVENT_TYPE, slots::TIME),
                KeySpec::Timed(COMPACT_SCHED_TYPE, slots::TIME),
            ],
        },
        NamedKey::new(
            "layer",
            "SurfaceFlinger's layers, by their name",
            &[KeySpec::Field("perfetto.protos.LayerProto.name")],
        ),
    ],
    category_keys: &[
        "category",
        "perfetto.protos.TrackEvent.categories",
        "perfetto.protos.TracePacket.track_event.categories",
    ],
    compact_forms: &[CompactForm {
        type_name: COMPACT_SCHED_TYPE,
        in_place_of: ("event", ftrace::EVENT.number()),
        kinds: &[("sched_switch", ftrace::SCHED_SWITCH), ("sched_waking", ftrace::SCHED_WAKING)],
        key: "ftrace",
    }],
    hints: &[
        Hint::by("perfetto.protos.TrackEvent", "Track events", "See which", "category")
            .only_if_messages_have(&["**.track_event.categories", "**.track_event.category_iids"]),
        Hint::by(FTRACE_EVENT_TYPE, "Ftrace events", "See which", "ftrace"),
        Hint::by("perfetto.protos.PrintFtraceEvent", "Atrace prints", "See which", "atrace"),
        Hint::by("perfetto.protos.LayerProto", "Layers", "See which", "layer"),
        Hint::by(PACKET_TYPE, "Packets", "See which data sources", "source"),
    ],
    packing_caveat: Some((
        "perfetto.protos.",
        "Perfetto's readers break, since they take only the form that their schema declares",
    )),
    needed_by_rest: trim::NEEDED,
    mending: Some(trim::MENDING),
    advisor: Some(config::ADVISOR),
    compressed_packets: Some(CompressedPackets {
        wrapper: PACKET,
        compressed: COMPRESSED_PACKETS,
        wrapper_type: PACKET_TYPE,
        noun: "compressed packet",
    }),
    embedded_schema: Some(EmbeddedSchema {
        carrier: [PACKET, EXTENSION_DESCRIPTOR],
        sets: &[EXTENSION_SET, EXTENSION_SET_GZIP],
        warning: "some of the trace's own descriptors are corrupt or too large, and name nothing",
    }),
    tracking: Some(Tracking {
        scanned_types: &[PACKET_TYPE],
        interned: &[
            ("perfetto.protos.TrackEvent.name", slots::EVENT_NAME),
            ("perfetto.protos.TrackEvent.categories", slots::EVENT_CATEGORIES),
            ("perfetto.protos.DebugAnnotation.name", slots::ANNOTATION_NAME),
            ("perfetto.protos.ChromeHistogramSample.name", slots::HISTOGRAM_NAME),
        ],
        slots_for: |also_track| {
            Some(match also_track {
                AlsoTrack::OccurrenceNames => Slots::of(&[slots::EVENT_NAME, slots::EVENT]),
                AlsoTrack::Span => Slots::of(&[slots::SPAN]),
                AlsoTrack::Config => Slots::of(&[slots::CONFIG]),
            })
        },
        read_ahead: Some(PACKET.number()),
        tracker: |wanted, read_ahead| Box::new(tracker::TraceTracker::new(wanted, read_ahead)),
    }),
    self_report: Some(statistics::SELF_REPORT),
    ..Dialect::PLAIN
};

/// The types whose messages each belong to one thread or process.
const fn splits_by_owner(slot: Slot) -> [KeySpec; 5] {
    [
        KeySpec::IdTracked(PACKET_TYPE, slot),
        KeySpec::IdTracked(FTRACE_EVENT_TYPE, slot),
        KeySpec::IdTracked("perfetto.protos.AndroidLogPacket.LogEvent", slot),
        KeySpec::IdTracked("perfetto.protos.ProcessStats.Process", slot),
        KeySpec::IdTracked("perfetto.protos.ProfilePacket.ProcessHeapSamples", slot),
    ]
}

/// A trace is a list of packets, most of which are stamped: they have a time, compressed packets,
/// or a field that the tracing service adds.
fn evidence(trace: PartialPayload) -> Evidence {
    // These are ftrace events, a process tree, a clock snapshot, the config, statistics and a marker.
    const SERVICE_DATA: [u32; 6] = [1, 2, 6, 33, 35, 36];
    let is_stamped = |packet: &PartialPayload| {
        let has = |wanted: Tag| packet.fields().any(|(tag, _)| tag == wanted);
        let holds_message = |number| packet.any(&[number], |payload| !payload.is_text());
        has(TIMESTAMP)
            || has(SEQUENCE_ID)
            || COMPRESSED_PACKETS.into_iter().any(has)
            || (has(TRUSTED_UID) && SERVICE_DATA.into_iter().any(holds_message))
    };
    let fields = trace.fields().count();
    let packets = trace.all(PACKET.number()).count();
    let stamped = trace.all(PACKET.number()).filter(is_stamped).count();
    let other_fields = fields - packets;
    let is_list = packets > 0 && other_fields * 10 <= fields;
    if is_list && stamped * 2 > packets {
        return Evidence::Conclusive;
    }
    if is_list { Evidence::Weak } else { Evidence::None }
}
