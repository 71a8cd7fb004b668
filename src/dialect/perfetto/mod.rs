//! Perfetto's traces. The numbers are those of Perfetto's `.proto` files.

mod interning;

use super::{Dialect, Evidence, Glimpse, Interning, KnownRoot, LateSchema, SplitHint, Unwrapping};
use crate::wire::{LENGTH, Tag, VARINT};

const TRACE: &str = "perfetto.protos.Trace";
const PACKET_TYPE: &str = "perfetto.protos.TracePacket";

// In `Trace`.
const PACKET: Tag = Tag::new(1, LENGTH);

// In `TracePacket`.
const TRUSTED_UID: Tag = Tag::new(3, VARINT);
const TIMESTAMP: Tag = Tag::new(8, VARINT);
const SEQUENCE_ID: Tag = Tag::new(10, VARINT);
const COMPRESSED_PACKETS: [Tag; 2] = [Tag::new(50, LENGTH), Tag::new(133, LENGTH)];
const EXTENSION_DESCRIPTOR: Tag = Tag::new(72, LENGTH);

// In `ExtensionDescriptor`.
const EXTENSION_SET: Tag = Tag::new(1, LENGTH);
const EXTENSION_SET_GZIP: Tag = Tag::new(2, LENGTH);

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot { name: TRACE, evidence, is_extended_by_users: true }],
    hints: &[SplitHint {
        type_name: "perfetto.protos.TrackEvent",
        subject: "Track events",
        split: "TrackEvent.name",
    }],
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
    late_schema: Some(LateSchema {
        carrier: [PACKET, EXTENSION_DESCRIPTOR],
        sets: &[EXTENSION_SET, EXTENSION_SET_GZIP],
        warning: "some of the trace's own descriptors are corrupt or too large, and name nothing",
    }),
    interning: Some(Interning {
        key: "perfetto.protos.TrackEvent.name",
        scope: PACKET_TYPE,
        scan: interning::scan_packet,
    }),
    ..Dialect::PLAIN
};

/// A trace is a list of packets, most of which have a time or the stamp of the tracing service.
fn evidence(trace: Glimpse) -> Evidence {
    // These are ftrace events, a process tree, a clock snapshot, the config, statistics and a marker.
    const SERVICE_DATA: [u32; 6] = [1, 2, 6, 33, 35, 36];
    let is_stamped = |packet: &Glimpse| {
        let tags = || packet.fields().map(|(tag, _)| tag);
        tags()
            .any(|tag| [TIMESTAMP, SEQUENCE_ID].contains(&tag) || COMPRESSED_PACKETS.contains(&tag))
            || tags().any(|tag| tag == TRUSTED_UID)
                && SERVICE_DATA.iter().any(|&data| packet.any(&[data], |it| !it.is_text()))
    };
    let (fields, packets) = (trace.fields().count(), trace.all(PACKET.number()).count());
    let stamped = trace.all(PACKET.number()).filter(is_stamped).count();
    match packets > 0 && (fields - packets) * 10 <= fields {
        true if stamped * 2 > packets => Evidence::Conclusive,
        is_list => Evidence::graded(false, is_list),
    }
}
