//! Perfetto's traces. The numbers are those of Perfetto's `.proto` files.

mod atrace;
mod backlog;
mod clocks;
mod config;
mod counters;
mod days;
mod fields;
mod ftrace;
mod lanes;
mod lookout;
mod marker_queue;
mod names;
mod outline;
mod owners;
mod pairing;
mod scan;
mod sequences;
mod slices;
mod statistics;
mod survey;
mod timekeeper;
mod tracker;
mod trim;
mod windows;

use self::fields::{
    COMPRESSED_PACKETS, DEFAULTS, EXTENSION_DESCRIPTOR, INTERNED_DATA, PACKET, SEQUENCE_ID,
    TIMESTAMP, TRUSTED_UID,
};
use super::{
    Dialect, EmbeddedSchema, Evidence, Hint, Interest, KeySpec, KindRule, KnownRoot, NamedKey,
    PartialPayload, Slot, Slots, Tracking, Unwrapping,
};

use crate::base::wire::{LENGTH, Tag};

const TRACE: &str = "perfetto.protos.Trace";
const PACKET_TYPE: &str = "perfetto.protos.TracePacket";
const FTRACE_EVENT_TYPE: &str = "perfetto.protos.FtraceEvent";
const COMPACT_SCHED_TYPE: &str = "perfetto.protos.FtraceEventBundle.CompactSched";

// The keys that are tracked: of a track event and what is in it, then of packets and ftrace events.
const EVENT_NAME: Slot = Slot(0);
const EVENT_CATEGORIES: Slot = Slot(1);
const ANNOTATION_NAME: Slot = Slot(2);
const HISTOGRAM_NAME: Slot = Slot(3);
const EVENT: Slot = Slot(4);
const CATEGORY: Slot = Slot(5);
const ATRACE: Slot = Slot(6);
const THREAD: Slot = Slot(7);
const PROCESS: Slot = Slot(8);

const TIME: Slot = Slot(9);
// These are no keys, but what the tracker finds out about the whole trace.
const SPAN: Slot = Slot(10);
const CONFIG: Slot = Slot(11);

const SOURCE_KINDS: KindRule =
    KindRule { common: &[INTERNED_DATA.number(), DEFAULTS.number()], named_within: &[] };
const FTRACE_KINDS: KindRule =
    KindRule { common: &[], named_within: &[(ftrace::GENERIC, 1), (ftrace::KPROBE, 1)] };

// In `ExtensionDescriptor`.
const EXTENSION_SET: Tag = Tag::new(1, LENGTH);
const EXTENSION_SET_GZIP: Tag = Tag::new(2, LENGTH);

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot { name: TRACE, evidence, is_extended_by_users: true }],
    noun: "Perfetto traces",
    keys: &[
        NamedKey {
            name: "source",
            about: "packets, by the kind of data in them",
            otherwise: None,
            splits: &[KeySpec::Kind(PACKET_TYPE, &SOURCE_KINDS)],
        },
        NamedKey {
            name: "event",
            about: "packets, by their track event's name; an end goes with its begin",
            otherwise: Some("source"),
            splits: &[KeySpec::Tracked(PACKET_TYPE, EVENT)],
        },
        NamedKey {
            name: "category",
            about: "packets, by their track event's categories; an end goes with its begin",
            otherwise: Some("source"),
            splits: &[KeySpec::Tracked(PACKET_TYPE, CATEGORY)],
        },
        NamedKey {
            name: "ftrace",
            about: "ftrace events, by their kind",
            otherwise: None,
            splits: &[KeySpec::Kind(FTRACE_EVENT_TYPE, &FTRACE_KINDS)],
        },
        NamedKey {
            name: "atrace",
            about: "ftrace events, by the slice or counter that they print",
            otherwise: Some("ftrace"),
            splits: &[KeySpec::Tracked(FTRACE_EVENT_TYPE, ATRACE)],
        },
        NamedKey {
            name: "thread",
            about: "packets and ftrace events, by their thread",
            otherwise: Some("source"),
            splits: &[
                KeySpec::IdTracked(PACKET_TYPE, THREAD),
                KeySpec::IdTracked(FTRACE_EVENT_TYPE, THREAD),
            ],
        },
        NamedKey {
            name: "process",
            about: "packets and ftrace events, by their process",
            otherwise: Some("source"),
            splits: &[
                KeySpec::IdTracked(PACKET_TYPE, PROCESS),
                KeySpec::IdTracked(FTRACE_EVENT_TYPE, PROCESS),
            ],
        },
        NamedKey {
            name: "time",
            about: "packets and ftrace events, by the second; time:100ms sets the width",
            otherwise: None,
            splits: &[
                KeySpec::Timed(PACKET_TYPE, TIME),
                KeySpec::Timed(FTRACE_EVENT_TYPE, TIME),
                KeySpec::Timed(COMPACT_SCHED_TYPE, TIME),
            ],
        },
        NamedKey::new(
            "layer",
            "SurfaceFlinger's layers, by their name",
            &[KeySpec::Field("perfetto.protos.LayerProto.name")],
        ),
    ],
    hints: &[
        Hint::by("perfetto.protos.TrackEvent", "Track events", "See which", "category"),
        Hint::by(FTRACE_EVENT_TYPE, "Ftrace events", "See which", "ftrace"),
        Hint::by("perfetto.protos.PrintFtraceEvent", "Atrace prints", "See which", "atrace"),
        Hint::by("perfetto.protos.LayerProto", "Layers", "See which", "layer"),
        Hint::by(PACKET_TYPE, "Packets", "See which data sources", "source"),
    ],
    rejects_packing: Some((
        "perfetto.protos.",
        "Perfetto's readers break, since they take only the form that their schema declares",
    )),
    needed: trim::NEEDED,
    mending: Some(trim::MENDING),
    advisor: Some(config::ADVISOR),
    unwrapping: Some(Unwrapping {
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
        scopes: &[PACKET_TYPE],
        interned: &[
            ("perfetto.protos.TrackEvent.name", EVENT_NAME),
            ("perfetto.protos.TrackEvent.categories", EVENT_CATEGORIES),
            ("perfetto.protos.DebugAnnotation.name", ANNOTATION_NAME),
            ("perfetto.protos.ChromeHistogramSample.name", HISTOGRAM_NAME),
        ],
        slots_for: |interest| {
            Some(match interest {
                Interest::Labels => Slots::of(&[EVENT_NAME, EVENT]),
                Interest::Span => Slots::of(&[SPAN]),
                Interest::Config => Slots::of(&[CONFIG]),
            })
        },
        read_ahead: Some(PACKET.number()),
        tracker: |wanted, read_ahead| Box::new(tracker::TraceTracker::new(wanted, read_ahead)),
    }),
    self_report: Some(statistics::SELF_REPORT),
    ..Dialect::PLAIN
};

/// A trace is a list of packets, most of which have a time or the stamp of the tracing service.
fn evidence(trace: PartialPayload) -> Evidence {
    // These are ftrace events, a process tree, a clock snapshot, the config, statistics and a marker.
    const SERVICE_DATA: [u32; 6] = [1, 2, 6, 33, 35, 36];
    let is_stamped = |packet: &PartialPayload| {
        let tags = || packet.fields().map(|(tag, _)| tag);
        tags()
            .any(|tag| [TIMESTAMP, SEQUENCE_ID].contains(&tag) || COMPRESSED_PACKETS.contains(&tag))
            || tags().any(|tag| tag == TRUSTED_UID)
                && SERVICE_DATA
                    .iter()
                    .any(|&data| packet.any(&[data], |payload| !payload.is_text()))
    };
    let fields = trace.fields().count();
    let packets = trace.all(PACKET.number()).count();
    let stamped = trace.all(PACKET.number()).filter(is_stamped).count();
    match packets > 0 && (fields - packets) * 10 <= fields {
        true if stamped * 2 > packets => Evidence::Conclusive,
        is_list => Evidence::graded(false, is_list),
    }
}
