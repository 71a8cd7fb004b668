//! The framings, and what each finds at the start of a record.

use std::ops::Range;

use crate::base::wire::Fault;

/// This is enough for any prefix or suffix. Only a Kubernetes envelope comes near it.
pub const MAX_PREFIX_BYTES: usize = 4096;

/// A line is held whole while it is decoded.
pub const MAX_LINE_BYTES: u64 = 512 << 20;

/// How messages lie in an input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// The framing is found from the start of each input.
    #[default]
    Auto,
    /// The whole input is one message.
    None,
    /// Each message follows its length as a varint.
    Delimited,
    /// gRPC, gRPC-Web or Connect frames.
    Grpc,
    /// TensorFlow's records.
    TfRecord,
    /// One message after a Confluent Schema Registry header.
    Confluent,
    /// Objects in Kubernetes envelopes.
    K8s,
    /// Each message follows its length in four bytes, big-endian.
    U32Be,
    /// Each message follows its length in four bytes, little-endian.
    U32Le,
    /// Each line of text is one message in base64 or hex.
    Lines,
}

impl Framing {
    /// Every framing, with its name in options and budget files.
    pub const NAMES: [(&str, Self); 10] = [
        ("auto", Self::Auto),
        ("none", Self::None),
        ("delimited", Self::Delimited),
        ("grpc", Self::Grpc),
        ("tfrecord", Self::TfRecord),
        ("confluent", Self::Confluent),
        ("k8s", Self::K8s),
        ("u32be", Self::U32Be),
        ("u32le", Self::U32Le),
        ("lines", Self::Lines),
    ];
}

crate::base::as_text::named_by_list!(Framing, "framing");

/// In place of a length: all that is left of the input.
pub const TO_THE_END: u64 = u64::MAX;

/// The lengths of the three parts of a record: its prefix, its body and its suffix.
#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub prefix: usize,
    pub length: u64,
    pub suffix: u64,
    pub body: Body,
    /// A hash of the type that the prefix names, if it names one.
    pub type_hash: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Body {
    Message,
    CompressedMessage,
    /// No message: what closes a gRPC-Web or Connect stream, or Kafka's tombstone.
    Framing,
    /// A line of base64 or hex. Once it is decoded, [`Framer::within_line`] finds the records in
    /// it.
    Line,
}

impl Record {
    pub(super) fn message(prefix: usize, length: u64) -> Self {
        Self { prefix, length, suffix: 0, body: Body::Message, type_hash: None }
    }

    /// A message whose `length` comes from the input, and must not be mistaken for [`TO_THE_END`].
    pub(super) fn bounded(prefix: usize, length: u64) -> Self {
        Self::message(prefix, length.min(TO_THE_END - 1))
    }

    /// Whether it is Kafka's mark of a deleted key, which stands where a message would.
    pub fn is_tombstone(&self, framing: Framing) -> bool {
        self.body == Body::Framing && framing != Framing::Grpc
    }

    /// Where the body lies, if the record is whole and begins at index `at`.
    pub fn body_at(&self, at: usize) -> Range<usize> {
        at + self.prefix..at + self.prefix + self.length as usize
    }

    pub fn bytes(&self) -> u64 {
        self.length.saturating_add(self.suffix).saturating_add(self.prefix as u64)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PrefixFault {
    /// The bytes end inside the prefix.
    Short,
    Invalid(&'static str),
}

impl From<Fault> for PrefixFault {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Short => Self::Short,
            _ => Self::Invalid("a record's prefix is malformed"),
        }
    }
}

/// What a record's prefix says about the type of its message.
#[derive(Debug, Clone, PartialEq)]
pub enum TypeHint {
    /// A Kubernetes envelope names the kind, and its group and version.
    Kind { api_version: String, kind: String },
    /// A Confluent header gives the type's position in its `.proto` file: `[1, 0]` is the first
    /// type nested in the second top-level one. Each version of each file has its own `schema_id`.
    Indexes { schema_id: u32, indexes: Vec<u64> },
}
