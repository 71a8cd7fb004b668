//! The prefix of a record in each framing.

use xxhash_rust::xxh3::xxh3_64;

use super::record::{Body, Framing, MAX_PREFIX_BYTES, PrefixFault, Record, TO_THE_END, TypeHint};
use crate::base::compression::Codec;
use crate::base::wire::{self, Tag};

pub const K8S_MAGIC: &[u8] = b"k8s\0";
// In Kubernetes's `runtime.Unknown`.
const K8S_TYPE: Tag = Tag::new(1, wire::LENGTH);
const K8S_OBJECT: Tag = Tag::new(2, wire::LENGTH);
// In its `TypeMeta`.
const K8S_API_VERSION: Tag = Tag::new(1, wire::LENGTH);
const K8S_KIND: Tag = Tag::new(2, wire::LENGTH);

/// Kafka gives a deleted key's value the length -1.
const KAFKA_TOMBSTONE: &[u8] = &[0xff; 4];

const GRPC_PREFIX_BYTES: usize = 5;
// The flags in the first byte of a frame.
const GRPC_COMPRESSED: u8 = 0x01;
const CONNECT_END: u8 = 0x02;
const GRPC_WEB_TRAILERS: u8 = 0x80;

/// In a Confluent header, a zero byte and a four-byte schema id precede the message indexes.
const CONFLUENT_INDEXES_AT: usize = 5;
/// Confluent's message indexes lead to a nested type, and protoc nests no deeper than this.
const MAX_CONFLUENT_INDEXES: u64 = 32;

type ParsedPrefix = Result<Record, PrefixFault>;

/// All that is known about one framing.
#[derive(Debug)]
pub struct Layout {
    pub framing: Framing,
    /// Whether almost any bytes parse as such a record, so that detection needs more evidence
    /// before it chooses this framing. The other framings' prefixes cannot begin a message.
    pub needs_proof: bool,
    /// Reads the record at the start of some bytes, of which only the prefix need be there.
    pub(super) read: fn(&[u8]) -> ParsedPrefix,
}

/// The framings of binary input. In a tie, detection prefers the earlier. `Delimited` comes last,
/// because the zeros of a 4-byte length also parse as empty delimited records.
pub static LAYOUTS: [Layout; 8] = [
    Layout {
        framing: Framing::None,
        needs_proof: false,
        read: |_| Ok(Record::message(0, TO_THE_END)),
    },
    Layout { framing: Framing::K8s, needs_proof: false, read: k8s },
    Layout { framing: Framing::TfRecord, needs_proof: true, read: tfrecord },
    Layout { framing: Framing::Grpc, needs_proof: false, read: grpc },
    Layout { framing: Framing::Confluent, needs_proof: false, read: confluent },
    Layout { framing: Framing::U32Be, needs_proof: true, read: u32be },
    Layout {
        framing: Framing::U32Le,
        needs_proof: true,
        read: |bytes| four_bytes(bytes, u32::from_le_bytes),
    },
    Layout { framing: Framing::Delimited, needs_proof: true, read: delimited },
];

/// TFRecords whose writer has filled in the checksums.
pub static CHECKED_TFRECORD: Layout =
    Layout { framing: Framing::TfRecord, needs_proof: true, read: checked_tfrecord };

/// Lines of text, each of which is decoded and then read as `LINE_CONTENT` or as gRPC frames.
pub static LINES: Layout =
    Layout { framing: Framing::Lines, needs_proof: true, read: |bytes| Ok(line(bytes)) };
pub static LINE_CONTENT: Layout = Layout {
    framing: Framing::None,
    needs_proof: false,
    read: |bytes| Ok(record_by_body(0, TO_THE_END, bytes)),
};

#[inline(always)]
pub fn delimited(bytes: &[u8]) -> ParsedPrefix {
    let (length, prefix) = wire::varint(bytes)?;
    Ok(Record::bounded(prefix, length))
}

/// A byte of flags, then the length in four bytes, big-endian.
fn grpc(bytes: &[u8]) -> ParsedPrefix {
    let flags = *bytes.first().ok_or(PrefixFault::Short)?;
    let body = match flags {
        0 => Body::Message,
        GRPC_COMPRESSED => Body::CompressedMessage,
        _ if matches!(flags & !GRPC_COMPRESSED, CONNECT_END | GRPC_WEB_TRAILERS) => Body::Framing,
        _ => return Err(PrefixFault::Invalid("a gRPC frame has unknown flags")),
    };
    let length = u32::from_be_bytes(*bytes[1..].first_chunk().ok_or(PrefixFault::Short)?);
    Ok(Record { body, ..Record::message(GRPC_PREFIX_BYTES, length.into()) })
}

/// The length in eight bytes, little-endian, and its checksum. The data's checksum follows it.
fn tfrecord(bytes: &[u8]) -> ParsedPrefix {
    let prefix: &[u8; 12] = bytes.first_chunk().ok_or(PrefixFault::Short)?;
    let [length @ .., _, _, _, _] = *prefix;
    Ok(Record { suffix: 4, ..Record::bounded(prefix.len(), u64::from_le_bytes(length)) })
}

fn checked_tfrecord(bytes: &[u8]) -> ParsedPrefix {
    if !has_length_checksum(bytes.first_chunk().ok_or(PrefixFault::Short)?) {
        return Err(PrefixFault::Invalid("a TFRecord's length does not match its checksum"));
    }
    tfrecord(bytes)
}

pub fn has_length_checksum(prefix: &[u8; 12]) -> bool {
    prefix[8..] == stored_checksum(crc32c::crc32c(&prefix[..8]))
}

/// The masked CRC that the TFRecord format stores.
pub fn stored_checksum(crc: u32) -> [u8; 4] {
    crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

/// Rewrites a record's `prefix` for a body of `length` bytes. Returns `None` if that length is too
/// large for the framing.
pub fn set_length(
    framing: Framing,
    prefix: &mut Vec<u8>,
    length: u64,
    is_compressed: bool,
) -> Option<()> {
    // If a Confluent header follows four bytes of length, that length includes it.
    let with_header = u32::try_from(length + prefix.len().saturating_sub(4) as u64).ok();
    match framing {
        Framing::Delimited | Framing::K8s => wire::replace_last_varint(prefix, length),
        Framing::Grpc => {
            let flags = if is_compressed { GRPC_COMPRESSED } else { 0 };
            *prefix = [&[flags][..], &u32::try_from(length).ok()?.to_be_bytes()].concat();
        }
        Framing::U32Be => *prefix.first_chunk_mut()? = with_header?.to_be_bytes(),
        Framing::U32Le => *prefix.first_chunk_mut()? = with_header?.to_le_bytes(),
        Framing::TfRecord => {
            let length = length.to_le_bytes();
            *prefix = [&length[..], &stored_checksum(crc32c::crc32c(&length))].concat();
        }
        // In a line, only a gRPC frame has a prefix of this length.
        Framing::Lines if prefix.len() == GRPC_PREFIX_BYTES => {
            set_length(Framing::Grpc, prefix, length, is_compressed)?
        }
        Framing::Auto | Framing::None | Framing::Confluent | Framing::Lines => {}
    }
    Some(())
}

fn u32be(bytes: &[u8]) -> ParsedPrefix {
    if bytes.starts_with(KAFKA_TOMBSTONE) {
        return Ok(Record { body: Body::Framing, ..Record::message(KAFKA_TOMBSTONE.len(), 0) });
    }
    four_bytes(bytes, u32::from_be_bytes)
}

/// A record whose length prefix has four bytes. `read` decodes them in the right byte order.
fn four_bytes(bytes: &[u8], read: fn([u8; 4]) -> u32) -> ParsedPrefix {
    let (&length, rest) = bytes.split_first_chunk().ok_or(PrefixFault::Short)?;
    let length = read(length);
    Ok(record_by_body(4, length.into(), &rest[..rest.len().min(length as usize)]))
}

/// The record of a framing whose prefix does not say what the body is. The start of `body` shows
/// whether the message is plain, follows a Confluent header, or is compressed with gzip or zstd.
fn record_by_body(prefix: usize, length: u64, body: &[u8]) -> Record {
    let start = &body[..body.len().min(MAX_PREFIX_BYTES - prefix)];
    match confluent(start) {
        Ok(inner) => {
            let length = if length == TO_THE_END { length } else { length - inner.prefix as u64 };
            Record { prefix: prefix + inner.prefix, length, ..inner }
        }
        Err(_) if Codec::by_magic(start).is_some() && Codec::of_field(start).is_some() => {
            Record { body: Body::CompressedMessage, ..Record::message(prefix, length) }
        }
        Err(_) => Record::message(prefix, length),
    }
}

/// A zero, a schema id in four bytes, then the number of indexes and each of them, as zigzag
/// varints.
fn confluent(bytes: &[u8]) -> ParsedPrefix {
    let mut hash = 1 + u64::from(confluent_schema_id(bytes).unwrap_or(0));
    let prefix =
        confluent_indexes(bytes, |index| hash = hash.wrapping_mul(1_000_003).wrapping_add(index))?;
    Ok(Record { type_hash: Some(hash), ..Record::message(prefix, TO_THE_END) })
}

fn confluent_schema_id(header: &[u8]) -> Option<u32> {
    Some(u32::from_be_bytes(*header.get(1..)?.first_chunk()?))
}

/// Passes each index to `take`, and returns the header's length. An empty list stands for `[0]`.
fn confluent_indexes(bytes: &[u8], mut take: impl FnMut(u64)) -> Result<usize, PrefixFault> {
    const INVALID: PrefixFault = PrefixFault::Invalid("this is not a Confluent header");
    if bytes.first().is_some_and(|&magic| magic != 0) {
        return Err(INVALID);
    }
    let mut at = CONFLUENT_INDEXES_AT;
    let mut next = || {
        let (value, length) = wire::varint(bytes.get(at..).ok_or(PrefixFault::Short)?)?;
        at += length;
        u64::try_from(wire::unzigzag(value)).map_err(|_| INVALID)
    };
    match next()? {
        0 => take(0),
        count @ ..=MAX_CONFLUENT_INDEXES => {
            for _ in 0..count {
                take(next()?);
            }
        }
        _ => return Err(INVALID),
    }
    Ok(at)
}

/// The magic, then a message in which one field is the object.
fn k8s(bytes: &[u8]) -> ParsedPrefix {
    if !bytes.starts_with(K8S_MAGIC) {
        return Err(PrefixFault::Invalid("this is not a Kubernetes envelope"));
    }
    let bytes = &bytes[..bytes.len().min(MAX_PREFIX_BYTES)];
    let mut at = K8S_MAGIC.len();
    let mut type_hash = None;
    loop {
        let header = wire::header(&bytes[at..])?;
        if header.tag == K8S_OBJECT {
            return Ok(Record { type_hash, ..Record::bounded(at + header.bytes, header.payload) });
        }
        let field = wire::field(&bytes[at..])?;
        if field.tag == K8S_TYPE {
            type_hash = Some(xxh3_64(field.payload));
        }
        at += field.bytes;
    }
}

/// The length of the fields that follow an object in its envelope, and of a line break after them,
/// which etcd's client prints.
pub fn k8s_suffix(after_object: &[u8]) -> usize {
    let bytes = &after_object[..after_object.len().min(MAX_PREFIX_BYTES)];
    let follows = |field: &wire::Field| {
        field.tag.wire_type() == wire::LENGTH && field.tag.number() > K8S_OBJECT.number()
    };
    let fields: usize = wire::fields(bytes).take_while(follows).map(|field| field.bytes).sum();
    fields + bytes[fields..].iter().take_while(|byte| b"\r\n".contains(byte)).count()
}

/// A line with its line break. The length is `TO_THE_END` if `bytes` do not show where it ends.
fn line(bytes: &[u8]) -> Record {
    let length = match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(end) if bytes[end..].starts_with(b"\r\n") => end as u64 + 2,
        // A line feed may yet follow a carriage return that is the last byte.
        Some(end) if &bytes[end..] == b"\r" => TO_THE_END,
        Some(end) => end as u64 + 1,
        None => TO_THE_END,
    };
    Record { body: Body::Line, ..Record::message(0, length) }
}

/// What the `prefix` of a record that has a `type_hash` says about the type of its message.
pub fn type_hint(framing: Framing, prefix: &[u8]) -> Option<TypeHint> {
    if framing == Framing::K8s {
        let meta = wire::fields(&prefix[K8S_MAGIC.len()..])
            .filter(|field| field.tag == K8S_TYPE)
            .last()?;
        let text = |tag| {
            let field = wire::fields(meta.payload).find(|field| field.tag == tag);
            field.map(|field| String::from_utf8_lossy(field.payload).into_owned())
        };
        let kind = text(K8S_KIND).filter(|kind| !kind.is_empty())?;
        return Some(TypeHint::Kind {
            api_version: text(K8S_API_VERSION).unwrap_or_default(),
            kind,
        });
    }
    let mut indexes = Vec::new();
    let start = if matches!(framing, Framing::U32Be | Framing::U32Le) { 4 } else { 0 };
    confluent_indexes(&prefix[start..], |index| indexes.push(index)).ok()?;
    Some(TypeHint::Indexes { schema_id: confluent_schema_id(&prefix[start..])?, indexes })
}
