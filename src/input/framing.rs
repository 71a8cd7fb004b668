//! How messages lie in a file: the prefix and suffix of each record.

use std::fmt;
use std::ops::Range;

use crate::wire::{self, Fault, Tag};

/// Enough for any prefix. Only a Kubernetes envelope comes near it.
pub const MAX_PREFIX_BYTES: usize = 4096;

/// What users call a record whose body is a compressed message.
pub const COMPRESSED_RECORD: &str = "a compressed gRPC message";

const K8S_MAGIC: &[u8] = b"k8s\0";
/// The field of `runtime.Unknown` that holds the object.
const K8S_OBJECT: Tag = Tag::new(2, wire::LENGTH);
const GRPC_COMPRESSED: u8 = 0x01;
const GRPC_TRAILERS: u8 = 0x80;
/// Confluent's message indexes lead to a nested type, and protoc nests no deeper than this.
const MAX_CONFLUENT_INDEXES: i64 = 32;

/// How messages lie in an input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// Found from the start of each input.
    #[default]
    Auto,
    /// The whole input is one message.
    None,
    /// Each message follows its length as a varint.
    Delimited,
    /// gRPC or gRPC-Web frames.
    Grpc,
    /// TensorFlow's records.
    TfRecord,
    /// One message after a Confluent Schema Registry header.
    Confluent,
    /// One object in a Kubernetes envelope.
    K8s,
}

impl Framing {
    /// Each, with its name on the command line and in a budget file.
    pub(crate) const NAMES: [(&str, Self); 7] = [
        ("auto", Self::Auto),
        ("none", Self::None),
        ("delimited", Self::Delimited),
        ("grpc", Self::Grpc),
        ("tfrecord", Self::TfRecord),
        ("confluent", Self::Confluent),
        ("k8s", Self::K8s),
    ];
}

impl fmt::Display for Framing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(Self::NAMES[*self as usize].0)
    }
}

/// In place of a length: all that is left of the input.
pub const TO_THE_END: u64 = u64::MAX;

#[derive(Debug, Clone, Copy)]
pub struct Record {
    pub prefix: usize,
    pub length: u64,
    pub suffix: u64,
    pub body: Body,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Body {
    Message,
    CompressedMessage,
    /// gRPC-Web's trailers, which are framing.
    Trailers,
}

impl Record {
    fn message(prefix: usize, length: u64, suffix: u64) -> Self {
        Self { prefix, length, suffix, body: Body::Message }
    }

    /// A declared length, which must not pass for [`TO_THE_END`].
    fn bounded(prefix: usize, length: u64, suffix: u64) -> Self {
        Self::message(prefix, length.min(TO_THE_END - 1), suffix)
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

/// A framing as one input uses it.
#[derive(Debug, Clone, Copy)]
pub struct Framer {
    pub framing: Framing,
    /// Some writers leave TFRecord's checksums blank, so they count only if the first is right.
    checks_lengths: bool,
}

impl Framer {
    pub fn new(framing: Framing, head: &[u8]) -> Self {
        let checks_lengths =
            framing == Framing::TfRecord && head.first_chunk().is_some_and(has_length_checksum);
        Self { framing, checks_lengths }
    }

    /// Whether a magic number or a checksum leaves no doubt that `head` is framed so.
    pub fn is_proved_by(&self, head: &[u8]) -> bool {
        self.checks_lengths || self.framing == Framing::K8s && head.starts_with(K8S_MAGIC)
    }

    /// The whole records that `bytes` begin with, each with its index.
    #[inline]
    pub fn whole_records(self, bytes: &[u8]) -> impl Iterator<Item = (usize, Record)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (at, rest) = (next, &bytes[next..]);
            let record = self.record(rest).ok().filter(|it| it.bytes() <= rest.len() as u64)?;
            next += record.bytes() as usize;
            Some((at, record))
        })
    }

    /// The record at the start of `bytes`. Only its prefix need be there.
    #[inline(always)]
    pub fn record(&self, bytes: &[u8]) -> Result<Record, PrefixFault> {
        match self.framing {
            Framing::Auto | Framing::None => Ok(Record::message(0, TO_THE_END, 0)),
            Framing::Delimited => {
                let (length, prefix) = wire::varint(bytes)?;
                Ok(Record::bounded(prefix, length, 0))
            }
            Framing::Grpc => grpc(bytes),
            Framing::TfRecord => tfrecord(bytes, self.checks_lengths),
            Framing::Confluent => confluent(bytes),
            Framing::K8s => k8s(bytes),
        }
    }
}

/// A byte of flags, then the length in four bytes, big-endian.
fn grpc(bytes: &[u8]) -> Result<Record, PrefixFault> {
    let flags = *bytes.first().ok_or(PrefixFault::Short)?;
    let body = match flags {
        0 => Body::Message,
        GRPC_COMPRESSED => Body::CompressedMessage,
        _ if flags & !GRPC_COMPRESSED == GRPC_TRAILERS => Body::Trailers,
        _ => return Err(PrefixFault::Invalid("a gRPC frame has unknown flags")),
    };
    let length = u32::from_be_bytes(*bytes[1..].first_chunk().ok_or(PrefixFault::Short)?);
    Ok(Record { prefix: 5, length: length.into(), suffix: 0, body })
}

/// The length in eight bytes, little-endian, and its checksum. The data's checksum follows it.
fn tfrecord(bytes: &[u8], checks_length: bool) -> Result<Record, PrefixFault> {
    let prefix: &[u8; 12] = bytes.first_chunk().ok_or(PrefixFault::Short)?;
    if checks_length && !has_length_checksum(prefix) {
        return Err(PrefixFault::Invalid("a TFRecord's length does not match its checksum"));
    }
    let [length @ .., _, _, _, _] = *prefix;
    Ok(Record::bounded(prefix.len(), u64::from_le_bytes(length), 4))
}

fn has_length_checksum(prefix: &[u8; 12]) -> bool {
    let masked = crc32c::crc32c(&prefix[..8]).rotate_right(15).wrapping_add(0xa282_ead8);
    prefix[8..] == masked.to_le_bytes()
}

/// A zero, a schema id in four bytes, then a counted list of indexes, all zigzag varints.
fn confluent(bytes: &[u8]) -> Result<Record, PrefixFault> {
    const INVALID: PrefixFault = PrefixFault::Invalid("this is not a Confluent header");
    if bytes.first().is_some_and(|&magic| magic != 0) {
        return Err(INVALID);
    }
    let mut prefix = 5;
    let mut next = || {
        let (value, length) = wire::varint(bytes.get(prefix..).ok_or(PrefixFault::Short)?)?;
        prefix += length;
        Some(wire::unzigzag(value)).filter(|&value| value >= 0).ok_or(INVALID)
    };
    let count = next()?;
    if count > MAX_CONFLUENT_INDEXES {
        return Err(INVALID);
    }
    (0..count).try_for_each(|_| next().map(drop))?;
    Ok(Record::message(prefix, TO_THE_END, 0))
}

/// The magic, then a message in which one field is the object.
fn k8s(bytes: &[u8]) -> Result<Record, PrefixFault> {
    if !bytes.starts_with(K8S_MAGIC) {
        return Err(PrefixFault::Invalid("this is not a Kubernetes envelope"));
    }
    let bytes = &bytes[..bytes.len().min(MAX_PREFIX_BYTES)];
    let mut at = K8S_MAGIC.len();
    loop {
        let header = wire::header(&bytes[at..])?;
        if header.tag == K8S_OBJECT {
            return Ok(Record::bounded(at + header.bytes, header.payload, TO_THE_END));
        }
        at += wire::field(&bytes[at..])?.bytes;
    }
}
