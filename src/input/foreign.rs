//! Naming the other formats that users give by mistake, each with the way to get its messages out.

use std::sync::LazyLock;

use infer::MatcherType;
use regex::Regex;

use super::facts::is_sidecar;
use super::syntax::Syntax;
use super::{Encoding, FileKind, WhyUnread};
use crate::base::error::{Error, ErrorKind};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text;

/// The format of an input that is not protobuf, and advice on how to get its messages out.
#[derive(Debug, Clone, PartialEq)]
pub struct ForeignFormat {
    pub what: String,
    advice: Remark,
}

pub const LFS_POINTER_MAGIC: &[u8] = b"version https://git-lfs";

/// This much of a text shows whether it is YAML or from Kubernetes.
const LOOKALIKE_BYTES: usize = 4 << 10;

/// Matches what YAML has and text format cannot: `---` at the start; `name:` with a list item or
/// another `name:` on the next line; or `name: several unquoted words`.
static YAML: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)\A---\s*$|^ *[\w.-]+: *\r?\n *(- |[\w./-]+:\s)|^ *[\w.-]+: \w+( \w+)+\r?$";
    Regex::new(pattern).expect("the pattern is valid")
});

const GENERAL_ADVICE: &str = "Give a file that holds a serialized message";

impl ForeignFormat {
    fn new(what: impl Into<String>, advice: impl Into<Remark>) -> Self {
        Self { what: what.into(), advice: advice.into() }
    }

    /// The format that `head` resembles. A few valid messages match too, so the caller decides.
    pub fn resembled_by(head: &[u8]) -> Option<Self> {
        if let Some(container) = Self::of_container(head) {
            return Some(container);
        }
        if is_utf32(head) {
            let advice = "Pipe it in, as in `iconv -f UTF-32 -t UTF-8 FILE | protoprofile -`";
            return Some(Self::new("UTF-32 text", advice));
        }
        if is_utf16(head) || (!head.is_empty() && text::is_readable(head)) {
            return Some(Self::of_text(head));
        }
        infer::get(head).map(Self::of_known_type)
    }

    /// The formats that hold protobuf or stand in for it, and that the `infer` crate does not know.
    fn of_container(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"PAR1") {
            let advice = "Pipe its messages in, as in `duckdb -noheader -list -c \
                           \"select hex(COLUMN) from 'FILE'\" | protoprofile -`";
            Some(Self::new("a Parquet file", advice))
        } else if head.starts_with(b"\x89MCAP") {
            let advice = "Pipe one topic in, as in `python3 -c 'from mcap.reader import make_reader; \
                           [print(message.data.hex()) for _, _, message in \
                           make_reader(open(\"FILE\", \"rb\")).iter_messages(\"TOPIC\")]' | protoprofile -`";
            Some(Self::new("an MCAP recording", advice))
        } else if head.starts_with(b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f") {
            Some(Self::new("a Riegeli file", "Write its records again, each after its length"))
        } else if head.get(4..).is_some_and(|header| header.starts_with(b"\x0a\x09OSMHeader")) {
            let advice = "Inflate its blobs, and give them as PrimitiveBlock messages";
            Some(Self::new("an OpenStreetMap PBF file", advice))
        } else if head.starts_with(LFS_POINTER_MAGIC) {
            Some(Self::new("a Git LFS pointer", "Fetch the file itself with `git lfs pull`"))
        } else {
            None
        }
    }

    fn of_known_type(known: infer::Type) -> Self {
        let ending = known.extension();
        let compressed = |codec: &str, program: &str| {
            let advice = format!("Pipe it in, as in `{program} -dc FILE | protoprofile -`");
            Self::new(format!("compressed with {codec}"), advice)
        };
        match (ending, known.matcher_type()) {
            ("xz", _) => compressed("xz", "xz"),
            ("bz2", _) => compressed("bzip2", "bzip2"),
            ("lz4", _) => compressed("LZ4", "lz4"),
            ("sqlite", _) => Self::new(
                "an SQLite database",
                "Pipe its messages in, as in `sqlite3 FILE 'select hex(COLUMN) from TABLE' | protoprofile -`",
            ),
            ("zip" | "tar" | "7z" | "rar", _) => Self::new(
                format!("a {ending} archive"),
                "Give the files that hold messages; the command line opens a zip or tar file by itself",
            ),
            (_, MatcherType::Image) => Self::new(format!("an image ({ending})"), GENERAL_ADVICE),
            (_, MatcherType::App) => Self::new(format!("an executable ({ending})"), GENERAL_ADVICE),
            _ => Self::new(format!("a file of type {}", known.mime_type()), GENERAL_ADVICE),
        }
    }

    /// Whether `head` is a HAR file or a `.proto` schema, which begin as JSON and text format do.
    pub fn is_other_text(head: &[u8]) -> bool {
        let text = text::decode(head);
        is_har(&text)
            || (Syntax::of(head) == Some(Syntax::Text) && text.lines().any(is_schema_line))
    }

    /// Recognises YAML and Kubernetes's JSON, which read like text format and JSON but are not
    /// protobuf's.
    pub fn of_lookalike(head: &[u8]) -> Option<Self> {
        let text = text::decode(&head[..head.len().min(LOOKALIKE_BYTES)]);
        let is_json = Syntax::of(text.as_bytes()) == Some(Syntax::Json);
        let syntax = if is_json { Syntax::Json } else { Syntax::Text };
        let fields = syntax.top_fields(text.as_bytes());
        let has = |name| fields.iter().any(|field| field.name == name);
        let is_kubernetes = has("apiVersion") && ["kind", "data", "items"].into_iter().any(has);
        let ask_server = "Ask the server for protobuf: run `kubectl proxy`, and fetch the object with \
                          `curl -H 'Accept: application/vnd.kubernetes.protobuf'`";
        let convert = "If it holds a message, pipe it in, as in `yq -o json FILE | protoprofile -`, \
                       with its schema";
        if is_kubernetes {
            Some(Self::new(if is_json { "Kubernetes JSON" } else { "Kubernetes YAML" }, ask_server))
        } else if !is_json && YAML.is_match(&text) {
            Some(Self::new("YAML", convert))
        } else {
            None
        }
    }

    /// The error for a format from `of_lookalike`. `cause` says why parsing it failed.
    pub fn mistaken_for_text(self, cause: &str) -> Error {
        let what = format!("{cause}; it looks like {}, which protobuf does not write. ", self.what);
        Error::new(ErrorKind::Syntax, remark![what, self.advice])
    }

    /// An input whose lines are messages in this `encoding`, except for line `number`.
    pub fn of_odd_line(encoding: Encoding, number: usize) -> Self {
        let what = format!("lines of {encoding} of which line {number} is no message");
        let advice = remark![
            "Remove such lines, or count them as damage with ",
            Setting::Encoding.with(encoding)
        ];
        Self::new(what, advice)
    }

    fn of_text(head: &[u8]) -> Self {
        let text = &*text::decode(head);
        if is_har(text) {
            let advice = "Pipe its protobuf responses in, as in `jq -r '.log.entries[].response.content \
                   | select(.encoding == \"base64\" and (.mimeType | test(\"proto|grpc\"))) | .text' FILE \
                   | protoprofile -`";
            Self::new("a HAR file", advice)
        } else if text.lines().any(is_schema_line) {
            let rest = ", which takes one file or folder each time";
            Self::new("a .proto schema", remark!["Pass it with ", Setting::Proto, rest])
        } else if let Some(syntax) = Syntax::of(text.as_bytes()) {
            let encoding = if syntax == Syntax::Json { Encoding::Json } else { Encoding::Text };
            let advice = remark!["Read it with ", Setting::Encoding.with(encoding)];
            Self::new(syntax.to_string(), advice)
        } else if let Some(lookalike) = Self::of_lookalike(text.as_bytes()) {
            lookalike
        } else if let Some(start) = start_of_later_json(text.as_bytes()) {
            let number = text::line_of(text, start);
            Self::new(
                format!("text in which JSON begins only on line {number}"),
                format!(
                    "Leave out what comes before, as in `tail -n +{number} FILE | protoprofile -`"
                ),
            )
        } else if is_table(text) {
            let advice = "Pipe in the column that holds base64 or hex, as in `duckdb -noheader -list -c \
                   \"select COLUMN from read_csv('FILE', all_varchar = true)\" | protoprofile -`";
            Self::new("a table of text, such as CSV", advice)
        } else if is_utf16(head) {
            let advice = "`>` does that in Windows PowerShell, and it changes binary data for good. Save it \
                           again with the program's own output option, or from cmd.exe";
            Self::new("UTF-16 text", advice)
        } else {
            Self::new(
                "text that does not decode as base64 or hex",
                "Check that all of it was copied, and nothing else",
            )
        }
    }

    /// The error for an `input` that has this format.
    pub fn refusal(self, input: &str) -> Error {
        let message = remark![
            format!("{input} is {}, not binary protobuf. ", self.what),
            self.advice,
            ". To read it as it is, give ",
            Setting::Framing.with("none"),
        ];
        Error::new(ErrorKind::Input, message)
    }
}

fn is_utf16(head: &[u8]) -> bool {
    head.starts_with(b"\xff\xfe") || head.starts_with(b"\xfe\xff")
}

fn is_utf32(head: &[u8]) -> bool {
    head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff")
}

/// Whether `head` is text in UTF-32, or begins with a byte-order mark and ASCII in UTF-16.
pub fn is_wide_text(head: &[u8]) -> bool {
    const SAMPLE_BYTES: usize = 32;
    is_utf32(head)
        || (is_utf16(head) && text::decode(&head[..head.len().min(SAMPLE_BYTES)]).is_ascii())
}

/// Whether `head` begins an archive or compressed data, in which messages could be hidden.
pub fn unread_format(head: &[u8]) -> Option<WhyUnread> {
    if FileKind::of_plain(head).is_archive() {
        return Some(WhyUnread::Archive);
    }
    match infer::get(head)?.extension() {
        "zip" | "tar" | "7z" | "rar" | "cab" | "cpio" | "deb" | "rpm" | "crx" => {
            Some(WhyUnread::Archive)
        }
        "gz" | "zst" | "xz" | "bz2" | "bz3" | "lz4" | "lz" | "Z" => Some(WhyUnread::Codec),
        _ => None,
    }
}

/// Whether `name` has the ending of a codec that need not begin with a magic number.
pub fn is_named_as_compressed(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let endings = [".br", ".lzma", ".lz4", ".lzo", ".snappy", ".deflate"];
    endings.iter().any(|ending| name.ends_with(ending)) && !is_sidecar(&name)
}

/// The offset of the first line, other than line 1, that starts with `{`, if JSON begins there. A
/// log of JSON may begin with a line of another kind, or in the middle of a record.
fn start_of_later_json(text: &[u8]) -> Option<usize> {
    let start = memchr::memmem::find(text, b"\n{")? + 1;
    if Syntax::of(&text[start..]) == Some(Syntax::Json) { Some(start) } else { None }
}

/// Whether `text` is a browser's record of its requests, which begins `{"log": {"version"`.
fn is_har(text: &str) -> bool {
    let mut keys = text.split('"').skip(1).step_by(2);
    text.trim_start().starts_with('{')
        && keys.next() == Some("log")
        && keys.next().is_some_and(|key| ["version", "creator", "pages", "entries"].contains(&key))
}

/// Whether the first two lines have the same number of columns, and at least two. Prose has many
/// spaces and colons, so with those separators there must be exactly two columns.
fn is_table(text: &str) -> bool {
    [',', ';', '\t', '|', ' ', ':'].into_iter().any(|separator| {
        let columns = |line: &str| {
            line.split(separator).filter(|cell| separator != ' ' || !cell.is_empty()).count()
        };
        let counts = Vec::from_iter(text.lines().take(2).map(columns));
        let max = if " :".contains(separator) { 2 } else { usize::MAX };
        matches!(counts[..], [first, second] if first == second && (2..=max).contains(&first))
    })
}

/// Whether `line` is the one with which a `.proto` file declares its syntax or edition.
fn is_schema_line(line: &str) -> bool {
    const SYNTAX: &str = "syntax=\"proto";
    let visible = line.chars().filter(|letter| !letter.is_whitespace());
    let start = String::from_iter(visible.take(SYNTAX.len())).replace('\'', "\"");
    start == SYNTAX || start.starts_with("edition=\"20")
}
