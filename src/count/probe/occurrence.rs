//! What a walk shows to a probe.

use crate::base::compression::CodecId;
use crate::count::tally::NodeId;

/// One field, root message or run of bytes that is no field.
#[derive(Debug, Clone, Copy)]
pub struct Occurrence {
    pub node: NodeId,
    /// The tag's offset in the decompressed input, or that of the compressed record around the tag.
    pub offset: u64,
    /// The size of the tag, any length prefix and a group's end tag.
    pub header: u64,
    /// The part of the header that is a length prefix.
    pub prefix: u64,
    pub payload: u64,
    /// The bytes of external data that count in the field, beyond its `payload`.
    pub external: u64,
    /// The `Bytes::position` of the payload, which the tracker's key values are looked up by.
    pub position: u64,
}

impl Occurrence {
    /// An occurrence that has no header.
    pub fn bare(node: NodeId, offset: u64, payload: u64) -> Self {
        Self { node, offset, header: 0, prefix: 0, payload, external: 0, position: offset }
    }
}

/// A line of text that stands for a record.
#[derive(Clone, Copy)]
pub struct TextLine<'l> {
    /// Its number in the input, from 1, if it has one there.
    pub number: Option<u64>,
    /// The id before the encoded message, if any, as in a row dumped from a database.
    pub id: Option<&'l [u8]>,
}

/// What some bytes of the byte stream are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByteRole {
    /// The header of a field whose own fields follow.
    Enter,
    /// The end of that field. Its only bytes are a group's end tag, or the unread rest of a refuted
    /// guess.
    Leave,
    /// A whole field, or bytes that cannot be read.
    Leaf,
    /// A part of a leaf that is too large for a batch, or of bytes that cannot be read.
    Streamed,
    /// No bytes. The `Streamed` bytes just before have turned out to belong to this node.
    Reassign,
    /// No bytes. A root message begins, or ends.
    Begin,
    End,
    /// What precedes or follows the body of a record.
    Prefix,
    Suffix,
    /// No bytes. The root message or the `Wrapper` that comes next was stored in this codec.
    Inflated(CodecId),
    /// A packet that holds compressed ones, without the payloads of its compressed fields. The
    /// packets that those held follow.
    Wrapper,
    /// No bytes. The content of that wrapper ends.
    WrapperEnd,
    /// No bytes. The decoded content of one line of text begins, or ends.
    LineStart,
    LineEnd,
}
