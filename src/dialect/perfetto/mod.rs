//! Perfetto's traces. The numbers are those of Perfetto's `.proto` files.

mod interning;

use super::{Dialect, Interning, LateSchema, SplitHint, Unwrapping};
use crate::wire::{LENGTH, Tag, VARINT};

pub const TRACE: &str = "perfetto.protos.Trace";
const PACKET_TYPE: &str = "perfetto.protos.TracePacket";

// In `Trace`.
pub const PACKET: Tag = Tag::new(1, LENGTH);

// In `TracePacket`.
pub const TRUSTED_UID: Tag = Tag::new(3, VARINT);
pub const TIMESTAMP: Tag = Tag::new(8, VARINT);
pub const SEQUENCE_ID: Tag = Tag::new(10, VARINT);
pub const COMPRESSED_PACKETS: [Tag; 2] = [Tag::new(50, LENGTH), Tag::new(133, LENGTH)];
const EXTENSION_DESCRIPTOR: Tag = Tag::new(72, LENGTH);

// In `ExtensionDescriptor`.
const EXTENSION_SET: Tag = Tag::new(1, LENGTH);
const EXTENSION_SET_GZIP: Tag = Tag::new(2, LENGTH);

pub const DIALECT: Dialect = Dialect {
    roots: &[TRACE],
    hints: &[SplitHint {
        type_name: "perfetto.protos.TrackEvent",
        subject: "Track events",
        split: "TrackEvent.name",
    }],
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
