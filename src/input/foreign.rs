//! Inputs that are often taken for binary protobuf, but are not.

use infer::MatcherType;

use crate::base::error::{Error, ErrorKind};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text;

/// What an input is, and what to do about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Foreign {
    pub what: String,
    way_out: Remark,
}

pub const LFS_POINTER_MAGIC: &[u8] = b"version https://git-lfs";

const NO_WAY_OUT: &str = "Give a file that holds a serialized message";

/// The formats that hold protobuf or stand in for it, and that `infer` does not know: where their
/// magic lies, the magic, what they are and the way out.
const CONTAINERS: [(usize, &[u8], &str, &str); 5] = [
    (
        0,
        b"PAR1",
        "a Parquet file",
        "Export the column that holds the messages, one base64 value a line",
    ),
    (
        0,
        b"\x89MCAP",
        "an MCAP recording",
        "Export the messages of one channel, each after its length",
    ),
    (
        0,
        b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f",
        "a Riegeli file",
        "Write its records again, each after its length",
    ),
    (
        4,
        b"\x0a\x09OSMHeader",
        "an OpenStreetMap PBF file",
        "Inflate its blobs, and give them as PrimitiveBlock messages",
    ),
    (0, LFS_POINTER_MAGIC, "a Git LFS pointer", "Fetch the file itself with `git lfs pull`"),
];

impl Foreign {
    fn new(what: impl Into<String>, way_out: impl Into<Remark>) -> Self {
        Self { what: what.into(), way_out: way_out.into() }
    }

    /// What `head` looks like. A few binary messages look the same, so the caller decides.
    pub fn resembled_by(head: &[u8]) -> Option<Self> {
        let has_magic =
            |at: usize, magic| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
        let container = CONTAINERS.iter().find(|&&(at, magic, ..)| has_magic(at, magic));
        if let Some(&(.., what, way_out)) = container {
            return Some(Self::new(what, way_out));
        }
        let is_utf16 = has_magic(0, b"\xff\xfe") || has_magic(0, b"\xfe\xff");
        if is_utf16 || !head.is_empty() && text::is_readable(head) {
            return Some(Self::of_text(&text::decode(head), is_utf16));
        }
        infer::get(head).map(Self::of_known_type)
    }

    fn of_known_type(known: infer::Type) -> Self {
        let (what, way_out) = match (known.extension(), known.matcher_type()) {
            ("xz", _) => ("compressed with xz", "Pipe it in, as in `xz -dc FILE | protoprofile -`"),
            ("bz2", _) => {
                ("compressed with bzip2", "Pipe it in, as in `bzip2 -dc FILE | protoprofile -`")
            }
            ("lz4", _) => {
                ("compressed with LZ4", "Pipe it in, as in `lz4 -dc FILE | protoprofile -`")
            }
            ("sqlite", _) => (
                "an SQLite database",
                "Pipe its messages in, as in `sqlite3 FILE 'select hex(COLUMN) from TABLE' | protoprofile -`",
            ),
            (ending @ ("zip" | "tar" | "7z" | "rar"), _) => {
                return Self::new(
                    format!("a {ending} archive"),
                    "Give the files that hold messages; the command line opens a zip or tar file by itself",
                );
            }
            (ending, MatcherType::Image) => {
                return Self::new(format!("an image ({ending})"), NO_WAY_OUT);
            }
            (ending, MatcherType::App) => {
                return Self::new(format!("an executable ({ending})"), NO_WAY_OUT);
            }
            _ => return Self::new(format!("a file of type {}", known.mime_type()), NO_WAY_OUT),
        };
        Self::new(what, way_out)
    }

    fn of_text(text: &str, is_utf16: bool) -> Self {
        if is_json(text) {
            Self::of_json(text)
        } else if text.lines().any(is_schema_line) {
            Self::new(
                "a .proto schema",
                remark![
                    "Pass it with ",
                    Setting::Proto,
                    ", which takes one file or folder each time"
                ],
            )
        } else if is_text_format(text) {
            let way_out =
                "Encode it first, as in `protoc --encode=NAME schema.proto < in.txtpb > out.binpb`";
            Self::new("protobuf text format", way_out)
        } else if is_utf16 {
            let way_out = "`>` does that in Windows PowerShell, and it changes binary data for good. Save it \
                           again with the program's own output option, or from cmd.exe";
            Self::new("UTF-16 text", way_out)
        } else {
            Self::new(
                "text that does not decode as base64 or hex",
                "Check that all of it was copied, and nothing else",
            )
        }
    }

    /// Only JSON that is one message in protobuf's own mapping can be converted by a schema.
    fn of_json(text: &str) -> Self {
        let first_key = text.split('"').nth(1).unwrap_or_default();
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let is_whole_line = |line: &str| line.starts_with('{') && line.trim_end().ends_with('}');
        if first_key == "log" {
            let way_out = "Pipe its protobuf responses in, as in `jq -r '.log.entries[].response.content \
                | select(.encoding == \"base64\" and (.mimeType | test(\"proto|grpc\"))) | .text' FILE \
                | protoprofile -`";
            Self::new("a HAR file", way_out)
        } else if ["resourceSpans", "resourceMetrics", "resourceLogs"].contains(&first_key) {
            let way_out = "Its ids are hex, which converters misread. Have it written as binary, \
                as by `format: proto` in the Collector's file exporter";
            Self::new("OTLP/JSON", way_out)
        } else if lines.next().is_some_and(is_whole_line) && lines.next().is_some() {
            let way_out = "Convert each line to a file of its own, as in `buf convert schema.binpb \
                --type NAME --from 1.json --to out/1.binpb`, and give their folder";
            Self::new("JSON Lines", way_out)
        } else {
            let way_out = "Convert it first, as in `buf convert schema.binpb --type NAME \
                --from in.json --to out.binpb`";
            Self::new("JSON", way_out)
        }
    }

    pub fn refusal(self, input: &str) -> Error {
        let message = remark![
            format!("{input} is {}, not binary protobuf. ", self.what),
            self.way_out,
            ". `",
            Setting::Framing.with("none"),
            "` reads it as it is",
        ];
        Error::new(ErrorKind::Input, message)
    }
}

fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|character| !character.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | '[' | '"' | ']'))
    )
}

fn is_schema_line(line: &str) -> bool {
    let packed: String = line.chars().filter(|letter| !letter.is_whitespace()).take(14).collect();
    packed.starts_with("syntax=\"proto") || packed.starts_with("edition=\"20")
}

/// Whether the first thing after any comments is a field name and then `:`, `{` or `<`.
fn is_text_format(text: &str) -> bool {
    let mut rest = text.trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
    }
    let after_name = rest.trim_start_matches(|character: char| {
        character.is_ascii_alphanumeric() || "_.[]/".contains(character)
    });
    // `protoc --decode_raw` writes numbers for names, but never the zeros that begin a hex dump.
    after_name.len() < rest.len()
        && !rest.starts_with('0')
        && after_name.trim_start().starts_with([':', '{', '<'])
}
