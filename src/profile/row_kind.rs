//! Rows and values, classified by whether they may hide bytes that a pattern would match.

use super::{Content, Origin, Row, TypeKind};
use crate::base::path::{self, Label};
use crate::base::placeholder::{BAD_TIME, FTRACE_PACKET, NO_STATE, PROCESS_OF_THREAD, SEVERAL};
use crate::count::dialect;
use crate::count::plan::{ANY, NO_MATCH, OTHER, UNSET};
use crate::count::tally::Extra;
use crate::schema::Field;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RowKind {
    /// A message or a split, whose children hold its bytes.
    Entered,
    /// A number, an enum, a string or bytes that the schema declares.
    Scalar,
    Framing,
    External,
    /// The files that are not protobuf.
    OtherFiles,
    Damaged,
    /// Messages or packets that could not be inflated.
    Compressed,
    /// The bytes of an `Any` or of a MessageSet's item, whose type is not known.
    UnopenedAny,
    /// A message whose fields were not counted.
    UnopenedMessage,
    UnknownNumber,
}

impl RowKind {
    pub fn of(row: &Row) -> Self {
        match &row.origin {
            Origin::Unknown => Self::UnknownNumber,
            Origin::Extra => Self::of_extra(&row.label),
            Origin::Root | Origin::Known(_) if row.content != Content::Opaque => Self::Entered,
            Origin::Root => Self::UnopenedMessage,
            Origin::Known(field) => match row.type_kind {
                TypeKind::Scalar => Self::Scalar,
                TypeKind::Bytes => Self::of_bytes(field),
                TypeKind::Message
                | TypeKind::GuessedMessage
                | TypeKind::UnknownGroup
                | TypeKind::Several => Self::UnopenedMessage,
            },
        }
    }

    fn of_extra(label: &Label) -> Self {
        let Label::Field(name) = label else { return Self::OtherFiles };
        match Extra::ALL.into_iter().find(|extra| extra.name() == &**name) {
            Some(Extra::Framing) => Self::Framing,
            Some(Extra::External) => Self::External,
            Some(Extra::NotProtobuf) => Self::OtherFiles,
            Some(Extra::Compressed) => Self::Compressed,
            // A report of a later release may have a row that this one does not know.
            Some(Extra::Damaged) | None => Self::Damaged,
        }
    }

    fn of_bytes(field: &Field) -> Self {
        let is_item = field.owner.ends_with(".MessageSetItem");
        let mut wrappers = dialect::ALL.iter().flat_map(|dialect| &dialect.compressed_packets);
        if &*field.owner == ANY || is_item {
            Self::UnopenedAny
        } else if wrappers.any(|compressed_packets| compressed_packets.is_compressed(field)) {
            Self::Compressed
        } else {
            Self::Scalar
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueKind {
    /// The value is as the input has it.
    Whole,
    /// The messages have no such key.
    Absent,
    /// The value was too long, so only its start and a hash are kept.
    Shortened,
    /// The values that came after the split was full.
    Overflow,
    /// The value was in the state of a trace's sequence, which is lost.
    NoState,
    /// The messages have a time or a process, but the trace does not say which.
    NotGiven,
}

impl ValueKind {
    pub fn of(value: &str) -> Self {
        match value {
            UNSET | NO_MATCH | FTRACE_PACKET | SEVERAL => Self::Absent,
            OTHER => Self::Overflow,
            NO_STATE => Self::NoState,
            BAD_TIME => Self::NotGiven,
            _ if value.starts_with(PROCESS_OF_THREAD) => Self::NotGiven,
            _ if path::is_shortened(value) => Self::Shortened,
            _ => Self::Whole,
        }
    }
}
