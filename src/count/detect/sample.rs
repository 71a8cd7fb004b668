//! The head of an input (its first bytes), and the sample of messages that one framing finds there.

use std::borrow::Cow;
use std::io::{self, Read};

use crate::base::compression::{Codec, Compression};
use crate::base::text;
use crate::base::wire::{self, Fault};
use crate::input::dump::Notation;
use crate::input::framing::{
    Body, Framer, LineSource, PrefixFault, Record, TO_THE_END, TextPosition, TypeHint,
};
use crate::input::{Framing, Source};

/// How much of an input decides how it is read.
pub const HEAD_BYTES: usize = 64 << 10;
/// How many levels of a truncated field are entered to see how much of it parses.
const MAX_PROVEN_LEVELS: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct Head {
    pub bytes: Vec<u8>,
    /// Whether that is all of the input.
    pub is_whole: bool,
}

impl Head {
    pub fn of(source: &mut Source) -> Self {
        let bytes = source.peek(HEAD_BYTES + 1);
        Self {
            bytes: bytes[..bytes.len().min(HEAD_BYTES)].to_vec(),
            is_whole: bytes.len() <= HEAD_BYTES,
        }
    }

    /// Reads up to `most` bytes from `decoder`. Also returns the kind of error, if the read failed.
    pub fn decoded(decoder: io::Result<impl Read>, most: usize) -> (Self, Option<io::ErrorKind>) {
        let mut bytes = Vec::new();
        let outcome = decoder.and_then(|all| all.take(most as u64).read_to_end(&mut bytes));
        let is_whole = outcome.is_ok() && bytes.len() < most;
        (Self { bytes, is_whole }, outcome.err().map(|fault| fault.kind()))
    }
}

/// How well bytes parse without any schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Soundness {
    Broken,
    /// Most of the bytes lie in one truncated field or record. Almost any bytes can look like that.
    Unproven,
    /// At least half of the bytes are known to parse.
    Likely,
    /// The last field or record ends where the input does.
    Exact,
}

pub struct SampledMessage<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Its length, which is more than that of `bytes` if it is cut.
    pub declared: u64,
    /// The `type_hash` of its record.
    pub type_hash: Option<u64>,
}

pub struct Sample<'a> {
    pub messages: Vec<SampledMessage<'a>>,
    pub soundness: Soundness,
    /// The number of records that do not parse.
    pub broken_records: usize,
    pub has_compressed_records: bool,
    /// The types that the records' headers name, each with its hash, and none twice in a row.
    pub type_hints: Vec<(u64, TypeHint)>,
    /// How many more bytes compressed records may be inflated to.
    inflation_left: usize,
}

/// The length of the whole fields that `bytes` begin with.
pub fn whole_field_bytes(bytes: &[u8]) -> usize {
    wire::fields(bytes).map(|field| field.bytes).sum()
}

/// How many of `bytes` are known to parse, or `None` if they do not. They are the start of a
/// message whose length is `declared`. A truncated last field counts as far as its payload parses,
/// or in full if it ends exactly where the message does.
pub fn proven_bytes(bytes: &[u8], declared: u64, level: usize) -> Option<usize> {
    let whole = whole_field_bytes(bytes);
    let rest = &bytes[whole..];
    let room = declared - whole as u64;
    if rest.is_empty() {
        return Some(whole);
    }
    let has_all_arrived = room == rest.len() as u64;
    if has_all_arrived || !matches!(wire::field(rest), Err(Fault::Short)) {
        return None;
    }
    let header = match wire::header(rest) {
        Ok(header) if header.tag.wire_type() == wire::LENGTH => header,
        _ => return Some(whole),
    };
    let after_field = (room - header.bytes as u64).checked_sub(header.payload)?;
    if after_field == 0 {
        return Some(bytes.len());
    }
    if level >= MAX_PROVEN_LEVELS {
        return Some(whole);
    }
    let within_field = proven_bytes(&rest[header.bytes..], header.payload, level + 1);
    Some(whole + within_field.unwrap_or(0))
}

/// How far the records at the start of some bytes parse.
struct Parsed {
    proven_bytes: usize,
    /// Whether the last record ends where the bytes do.
    has_ended: bool,
}

impl<'a> Sample<'a> {
    pub fn new(head: &'a Head, framer: Framer) -> Self {
        let mut sample = Self::empty(HEAD_BYTES);
        let parsed = sample.read(&head.bytes, head.is_whole, framer);
        let has_many_broken = sample.broken_records > sample.messages.len() / 10;
        sample.soundness = match parsed {
            None => Soundness::Broken,
            Some(_) if has_many_broken => Soundness::Broken,
            Some(parsed) if parsed.has_ended && head.is_whole => Soundness::Exact,
            Some(parsed) if parsed.proven_bytes >= head.bytes.len().div_ceil(2) => {
                Soundness::Likely
            }
            Some(_) => Soundness::Unproven,
        };
        sample
    }

    /// The sample of a `text` that has one message on each line.
    pub fn of_lines(text: &'a Head, notation: &'static Notation) -> Self {
        Self::new(text, Framer::of_lines(notation))
    }

    fn empty(inflation_left: usize) -> Self {
        Self {
            messages: Vec::new(),
            soundness: Soundness::Broken,
            broken_records: 0,
            has_compressed_records: false,
            type_hints: Vec::new(),
            inflation_left,
        }
    }

    /// Adds the records in `bytes` to the sample. `are_all` says that the bytes are a whole input
    /// or line, and not just its start. Returns `None` if a record's prefix is not valid.
    fn read(&mut self, bytes: &'a [u8], are_all: bool, framer: Framer) -> Option<Parsed> {
        let mut end = 0;
        // Without a length prefix, nothing shows that a message is complete when the input ends. So
        // it is left to the code after the loop, which checks its fields.
        let has_no_length = matches!(framer.framing(), Framing::None | Framing::Confluent);
        for (at, record) in framer.whole_records(bytes, are_all && !has_no_length) {
            end = at + record.bytes() as usize;
            self.take(framer, &bytes[at..], record);
            // Reading stops once over half are broken. For most wrong framings, one record does
            // that.
            if self.broken_records > self.messages.len() / 2 {
                return Some(Parsed { proven_bytes: at, has_ended: false });
            }
        }
        if end == bytes.len() {
            return Some(Parsed { proven_bytes: end, has_ended: true });
        }
        // What is left is one record that is cut, or that has no length.
        match framer.record(&bytes[end..]) {
            Err(PrefixFault::Invalid(_)) => None,
            Err(PrefixFault::Short) => Some(Parsed { proven_bytes: end, has_ended: false }),
            Ok(record) => {
                let body = &bytes[end + record.prefix..];
                let proven = self.take(framer, &bytes[end..], record);
                let has_ended = has_no_length
                    && (record.body != Body::Message || whole_field_bytes(body) == body.len());
                // Any bytes can be read as a length, so a record that runs past the end of the
                // whole input proves nothing.
                let is_truncated_by_input = are_all && record.length != TO_THE_END;
                let proven_bytes =
                    if is_truncated_by_input { end } else { end + record.prefix + proven };
                Some(Parsed { proven_bytes, has_ended })
            }
        }
    }

    /// Adds the record that `bytes` begin with. Returns how much of its body is known to parse.
    fn take(&mut self, framer: Framer, bytes: &'a [u8], record: Record) -> usize {
        let body = &bytes[record.prefix..];
        let body = &body[..record.length.min(body.len() as u64) as usize];
        if let Some(hash) = record.type_hash
            && self.type_hints.last().is_none_or(|&(last, _)| last != hash)
            && let Some(hint) = framer.type_hint(&record, bytes)
        {
            self.type_hints.push((hash, hint));
        }
        let mut codec = None;
        if record.body == Body::CompressedMessage {
            self.has_compressed_records = true;
            codec = Codec::of_field(body).or_else(|| Codec::of_snappy(body));
        }
        let message = match (record.body, codec) {
            (Body::Message, _) => SampledMessage {
                bytes: body.into(),
                declared: record.length,
                type_hash: record.type_hash,
            },
            (Body::CompressedMessage, Some(codec)) => {
                let (head, fault) = Head::decoded(codec.reader(body), self.inflation_left);
                // Bytes that only might have been a Snappy block say nothing about the framing.
                if fault.is_some() && codec.compression == Compression::Snappy {
                    return 0;
                }
                self.inflation_left -= head.bytes.len();
                let declared = if head.is_whole { head.bytes.len() as u64 } else { TO_THE_END };
                SampledMessage { bytes: head.bytes.into(), declared, type_hash: None }
            }
            (Body::Line, _) => return self.take_line(framer, body, record.length != TO_THE_END),
            _ => return 0,
        };
        let proven = proven_bytes(&message.bytes, message.declared, 0);
        self.broken_records += usize::from(proven.is_none());
        self.messages.push(message);
        proven.unwrap_or(0).min(body.len())
    }

    /// Like `take`, for a record whose body is a `line` of base64 or hex.
    fn take_line(&mut self, framer: Framer, mut line: &[u8], is_whole: bool) -> usize {
        let Some(notation) = framer.notation else { return 0 };
        if framer.line_source == LineSource::Transcoder {
            // A line that was made from JSON or text format begins with where it came from.
            let Some((_, rest)) = TextPosition::split_off(line) else { return 0 };
            line = rest;
        }
        let Some(parts) = notation.split_line(line) else { return 0 };
        let mut decoded = Vec::new();
        let fault = notation.decode_line(parts.digits, &mut decoded).err();
        let decodes =
            fault.is_none_or(|fault| !is_whole && fault.kind() == io::ErrorKind::UnexpectedEof);
        let mut inner = Sample::empty(self.inflation_left);
        let outcome = inner.read(&decoded, is_whole, Framer::within_line(&decoded, is_whole));
        let parses = outcome.as_ref().is_some_and(|parsed| parsed.has_ended || !is_whole);
        self.broken_records += usize::from(!decodes || !parses || inner.broken_records > 0);
        self.inflation_left = inner.inflation_left;
        self.type_hints.extend(inner.type_hints);
        self.type_hints.dedup();
        for message in inner.messages {
            self.messages
                .push(SampledMessage { bytes: message.bytes.into_owned().into(), ..message });
        }
        // This scales the proven bytes from the decoded length to the length of the line.
        outcome.map_or(0, |parsed| parsed.proven_bytes * line.len() / decoded.len().max(1))
    }

    /// The sample of only those records whose header has this `hint`, whose hash is `hash`.
    pub fn of_one_type(&self, hash: u64, hint: &TypeHint) -> Sample<'_> {
        let mut part = Sample::empty(0);
        part.type_hints.push((hash, hint.clone()));
        for message in self.messages.iter().filter(|message| message.type_hash == Some(hash)) {
            part.messages.push(SampledMessage { bytes: Cow::Borrowed(&message.bytes), ..*message });
        }
        part
    }

    /// Whether all of it parses, but for a cut at its end.
    pub fn has_no_fault(&self) -> bool {
        self.soundness > Soundness::Broken && self.broken_records == 0
    }

    pub fn has_content(&self) -> bool {
        self.messages.iter().any(|message| !message.bytes.is_empty())
    }

    /// Whether `head` could have this framing at all. `self` is the sample of `head` by `framer`.
    pub fn is_plausible(&self, framer: Framer, head: &Head) -> bool {
        let is_whole = |message: &SampledMessage| {
            message.declared > 0 && message.declared == message.bytes.len() as u64
        };
        let is_over_4_gib = |message: &SampledMessage| message.declared > u32::MAX.into();
        if self.soundness == Soundness::Broken && self.messages.len() < 2 {
            return false;
        }
        match framer.framing() {
            Framing::Delimited if head.is_whole => self.messages.iter().any(is_whole),
            // A run of zeros is a stream of empty records, but is meant as one only in gRPC.
            Framing::Grpc => self.has_content() || self.soundness == Soundness::Exact,
            // Text is ruled out: any four letters can be read as a length, and words often parse.
            Framing::U32Be | Framing::U32Le => {
                self.has_content() && !text::is_readable(&head.bytes)
            }
            // Without a checksum, the only sign of a TFRecord is that the top half of its 8-byte
            // length is zero.
            Framing::TfRecord if self.messages.iter().any(is_over_4_gib) => false,
            _ => {
                let is_lone_message =
                    self.soundness == Soundness::Exact && self.messages.len() <= 1;
                self.has_content() || is_lone_message
            }
        }
    }
}
