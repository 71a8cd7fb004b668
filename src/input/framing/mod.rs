//! Framings: how a file separates its messages. A record is one message with its prefix and suffix.

mod layouts;
mod lines;
mod record;

pub use self::layouts::LAYOUTS;
use self::layouts::{CHECKED_TFRECORD, K8S_MAGIC, LINE_CONTENT, LINES, Layout};
pub use self::layouts::{set_length, stored_checksum};
pub use self::lines::{LineSource, TextPosition};
pub use self::record::{
    Body, Framing, MAX_LINE_BYTES, MAX_PREFIX_BYTES, PrefixFault, Record, TO_THE_END, TypeHint,
};
use super::Encoding;
use super::dump::Notation;

/// Parses the records of one input: a framing and its settings. Detection and the walk share it.
#[derive(Debug, Clone, Copy)]
pub struct Framer {
    pub layout: &'static Layout,
    /// Some writers leave TFRecord's checksums blank, so they are used only if the first is right.
    pub has_checksums: bool,
    /// The length of the line break that may follow each delimited record: 0, 1, or 2 for `\r\n`.
    pub line_break_bytes: u8,
    /// Whether the messages were sent one by one, as over gRPC, although they lie together here. By
    /// default, a compressed size is then measured for each message separately.
    pub is_sent_singly: bool,
    /// How lines are written, if the records are lines.
    pub notation: Option<&'static Notation>,
    pub line_source: LineSource,
}

impl Framer {
    /// The framer for binary input that begins with `head`.
    pub fn new(framing: Framing, head: &[u8]) -> Self {
        let layout = LAYOUTS.iter().find(|layout| layout.framing == framing).unwrap_or(&LAYOUTS[0]);
        let has_checksums = framing == Framing::TfRecord
            && head.first_chunk().is_some_and(layouts::has_length_checksum);
        let layout = if has_checksums { &CHECKED_TFRECORD } else { layout };
        let is_sent_singly = matches!(framing, Framing::Grpc | Framing::Confluent);
        Self {
            layout,
            has_checksums,
            line_break_bytes: 0,
            is_sent_singly,
            notation: None,
            line_source: LineSource::Input,
        }
    }

    pub fn of_lines(notation: &'static Notation) -> Self {
        let plain = Self::new(Framing::None, &[]);
        Self { layout: &LINES, is_sent_singly: true, notation: Some(notation), ..plain }
    }

    /// The framer for lines of base64 that this program makes.
    pub fn of_generated_lines(line_source: LineSource) -> Self {
        Self { line_source, ..Self::of_lines(Notation::default_for(Encoding::Base64)) }
    }

    /// The framer for the `decoded` bytes of one line: gRPC frames, or one message that may follow
    /// a Confluent header. If `is_whole` is false, `decoded` is only the start of the line.
    pub fn within_line(decoded: &[u8], is_whole: bool) -> Self {
        let grpc = Self::new(Framing::Grpc, decoded);
        // A Confluent header (a zero and a schema id) looks like the prefix of a non-empty gRPC
        // frame. But its sixth byte is below 8, which as a frame's first tag would mean field
        // number 0.
        let is_confluent = matches!(decoded, [0, _, _, _, 1..=255, 0..8, ..]);
        let is_grpc = if is_confluent {
            false
        } else if is_whole {
            let frames = grpc.whole_records(decoded, true);
            frames.map(|(_, frame)| frame.bytes()).sum::<u64>() == decoded.len() as u64
        } else {
            // These are the flags of a plain frame and of a compressed one.
            matches!(decoded, [0 | 1, ..])
        };
        if is_grpc { grpc } else { Self { layout: &LINE_CONTENT, ..grpc } }
    }

    pub fn framing(&self) -> Framing {
        self.layout.framing
    }

    /// What users call a record of this framing whose body is compressed.
    pub fn compressed_record(&self) -> &'static str {
        if self.framing() == Framing::Grpc {
            "a compressed gRPC message"
        } else {
            "a compressed record"
        }
    }

    /// Whether a magic number or a checksum leaves no doubt that `head` is framed so.
    pub fn is_proved_by(&self, head: &[u8]) -> bool {
        self.has_checksums || (self.framing() == Framing::K8s && head.starts_with(K8S_MAGIC))
    }

    /// The record at the start of `bytes`. Only its prefix need be there.
    #[inline(always)]
    pub fn record(&self, bytes: &[u8]) -> Result<Record, PrefixFault> {
        // Delimited records can be tiny: calling `layout.read` costs more than parsing one.
        match self.framing() {
            Framing::Delimited => {
                let record = layouts::delimited(bytes)?;
                Ok(Record { suffix: self.line_break_bytes.into(), ..record })
            }
            _ => (self.layout.read)(bytes),
        }
    }

    /// The length of the suffix of `record`, given the bytes that follow its body: all of them, or
    /// at least [`MAX_PREFIX_BYTES`].
    #[inline(always)]
    pub fn suffix(&self, record: &Record, after_body: &[u8]) -> u64 {
        match self.framing() {
            Framing::K8s => layouts::k8s_suffix(after_body) as u64,
            Framing::Delimited if record.suffix > 0 => {
                let line_break: &[u8] = if record.suffix == 1 { b"\n" } else { b"\r\n" };
                if after_body.starts_with(line_break) { record.suffix } else { 0 }
            }
            _ => record.suffix,
        }
    }

    /// The whole records that `bytes` begin with, each with its offset. `is_end` says that no more
    /// bytes follow. Without it, a record that could continue past `bytes` is left out.
    #[inline]
    pub fn whole_records(
        self,
        bytes: &[u8],
        is_end: bool,
    ) -> impl Iterator<Item = (usize, Record)> {
        let mut next = 0;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let at = next;
                let rest = &bytes[next..];
                if rest.is_empty() {
                    return None;
                }
                let mut record = self.record(rest).ok()?;
                if record.length == TO_THE_END && is_end {
                    record.length = (rest.len() - record.prefix) as u64;
                }
                let after_body =
                    rest[record.prefix..].get(usize::try_from(record.length).ok()?..)?;
                let longest_suffix = match self.framing() {
                    Framing::K8s => MAX_PREFIX_BYTES as u64,
                    _ => record.suffix,
                };
                if !is_end && (after_body.len() as u64) < longest_suffix {
                    return None;
                }
                record.suffix = self.suffix(&record, after_body);
                if record.suffix > after_body.len() as u64 {
                    return None;
                }
                next += record.bytes() as usize;
                Some((at, record))
            },
        )
    }

    /// What the `record` that `bytes` begin with says about the type of its message.
    pub fn type_hint(&self, record: &Record, bytes: &[u8]) -> Option<TypeHint> {
        // Only a prefix that names a type has a hash.
        record.type_hash?;
        layouts::type_hint(self.framing(), &bytes[..record.prefix])
    }
}
