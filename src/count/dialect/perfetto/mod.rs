//! Perfetto's traces. The numbers are those of Perfetto's `.proto` files.

mod atrace;
mod owners;
mod scan;
mod sequences;
mod slices;
mod tracker;

use super::{
    Dialect, EmbeddedSchema, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload,
    SelfReport, Slot, Slots, Tracking, Unwrapping, tagged,
};
use crate::base::setting::Setting::{Depth, Format, SplitBy};
use crate::base::wire::{LENGTH, Tag, VARINT};

const TRACE: &str = "perfetto.protos.Trace";
const PACKET_TYPE: &str = "perfetto.protos.TracePacket";

const FTRACE_EVENT_TYPE: &str = "perfetto.protos.FtraceEvent";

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

// In `Trace`.
const PACKET: Tag = Tag::new(1, LENGTH);

// In `TracePacket`.
const TRUSTED_UID: Tag = Tag::new(3, VARINT);
const TIMESTAMP: Tag = Tag::new(8, VARINT);
const SEQUENCE_ID: Tag = Tag::new(10, VARINT);
const TRACE_STATS: Tag = Tag::new(35, LENGTH);
const COMPRESSED_PACKETS: [Tag; 2] = [Tag::new(50, LENGTH), Tag::new(133, LENGTH)];
const EXTENSION_DESCRIPTOR: Tag = Tag::new(72, LENGTH);

// In `ExtensionDescriptor`.
const EXTENSION_SET: Tag = Tag::new(1, LENGTH);
const EXTENSION_SET_GZIP: Tag = Tag::new(2, LENGTH);

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot { name: TRACE, evidence, is_extended_by_users: true }],
    noun: "Perfetto traces",
    keys: &[
        NamedKey {
            name: "source",
            about: "packets, by the kind of data in them",
            otherwise: None,
            splits: &[KeySpec::Field("perfetto.protos.TracePacket.data")],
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
            splits: &[KeySpec::Field("perfetto.protos.FtraceEvent.event")],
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
    ],
    hints: &[
        Hint {
            type_name: "perfetto.protos.TrackEvent",
            subject: "Track events",
            lead: "See which",
            runs: &[&[(SplitBy, "category"), (Depth, "1")], &[(SplitBy, "event")]],
        },
        Hint {
            type_name: "perfetto.protos.FtraceEvent",
            subject: "Ftrace events",
            lead: "See which",
            runs: &[&[(SplitBy, "ftrace"), (Format, "top")]],
        },
        Hint {
            type_name: "perfetto.protos.PrintFtraceEvent",
            subject: "Atrace prints",
            lead: "See which",
            runs: &[&[(SplitBy, "atrace"), (Format, "top")]],
        },
        Hint {
            type_name: "perfetto.protos.TracePacket",
            subject: "Packets",
            lead: "See which data sources",
            runs: &[&[(SplitBy, "source"), (Depth, "1")]],
        },
    ],
    rejects_packing: Some((
        "perfetto.protos.",
        "Perfetto's readers break, since they take only the form that their schema declares",
    )),
    needed_later: Some((
        &["perfetto.protos.Trace.packet", "perfetto.protos.TracePacket.interned_data"],
        "later packets may need the interned data, defaults or clocks that were dropped, so the \
         result may not load as a trace should",
    )),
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
        scope: PACKET_TYPE,
        interned: &[
            ("perfetto.protos.TrackEvent.name", EVENT_NAME),
            ("perfetto.protos.TrackEvent.categories", EVENT_CATEGORIES),
            ("perfetto.protos.DebugAnnotation.name", ANNOTATION_NAME),
            ("perfetto.protos.ChromeHistogramSample.name", HISTOGRAM_NAME),
        ],
        labels: Slots::of(&[EVENT_NAME, EVENT]),
        tracker: |wanted| Box::new(tracker::TraceTracker::new(wanted)),
    }),
    self_report: Some(SelfReport { carrier: [PACKET, TRACE_STATS], read: lost_data }),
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

fn lost_data(statistics: &[u8]) -> Option<&'static str> {
    const BUFFER_STATS: Tag = Tag::new(1, LENGTH);
    /// These count overwritten chunks and bytes, discarded chunks, and packets that a writer lost.
    const LOSSES: [u32; 4] = [3, 13, 18, 19];
    let mut counters = tagged(statistics, BUFFER_STATS)
        .flat_map(|buffer| crate::base::wire::fields(buffer.payload));
    counters.any(|counter| LOSSES.contains(&counter.tag.number()) && counter.varint() > Some(0)).then_some(
        "the trace's own statistics show that a buffer lost data, so these are the sizes of what was \
         kept; more was written",
    )
}
