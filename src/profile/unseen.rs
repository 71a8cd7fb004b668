//! Bytes that may hold a match of a pattern, why they were not seen, and what a user can do.

use super::{Profile, RowId, Sizes};
use crate::base::path::MAX_VALUE_BYTES;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::{counted, quote};
use crate::input::facts::{WhyUnread, ending_of, is_sidecar, without_compression};
use crate::input::{FileFacts, FileNames};

#[derive(Debug, Clone)]
pub struct Unseen {
    pub found_in: RowOrFile,
    pub reason: Reason,
    pub sizes: Sizes,
}

#[derive(Debug, Clone)]
pub enum RowOrFile {
    Row(RowId),
    /// The name of an input, or of a model's data file.
    File(String),
}

/// Why some bytes are unseen. `explain` has the meaning of each, as a user is told it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reason {
    Damaged,
    UnopenedAny,
    UndefinedType,
    PastDepth,
    LongTimeline,
    UnknownNumber,
    DoubtfulType,
    RefutedGuess,
    NoNumbers,
    FullSplit,
    ShortenedValue,
    NoState,
    ValueNotGiven,
    /// The value of the row `group` is a list such as `ipc,toplevel`, and the pattern names only
    /// the item at the index `member`.
    InGroup {
        group: RowId,
        member: usize,
    },
    OneOfSeveral,
    InCompactForm,
    External,
    NamedAsProtobuf,
    WasProtobuf,
    SkippedText,
    UnknownNames,
    Compressed,
    Undecoded,
    ClosedArchive,
    LfsPointer,
    MissingData,
}

impl Reason {
    /// Whether the size of such bytes is an upper bound on what they hide. Compressed bytes, for
    /// example, may hold a match that is larger than they are.
    pub fn has_bound(self) -> bool {
        !matches!(
            self,
            Self::WasProtobuf
                | Self::Compressed
                | Self::Undecoded
                | Self::ClosedArchive
                | Self::LfsPointer
                | Self::MissingData
        )
    }

    /// The end of the sentence that `Unseen::describe` begins: the problem, and then the remedy.
    fn explain(self, profile: Option<&Profile>) -> Remark {
        let text = match self {
            Self::Damaged => "is damaged; repair the input, or make it again",
            Self::UnopenedAny => "is of a type that was not opened; add that type to the schema",
            Self::UndefinedType => "is of a type that the schema does not define; add its import",
            Self::PastDepth => {
                let depth = profile.and_then(|profile| profile.options.depth).unwrap_or_default();
                return remark!["has fields that are cut off by ", Setting::Depth.with(depth)];
            }
            Self::LongTimeline => "shows no fields in a long timeline; widen the windows",
            Self::UnknownNumber => {
                "has no name in this input; give the schema that names it, or ask for its number"
            }
            Self::DoubtfulType => {
                "is unknown to the type, as is over half of the input; correct the type or the schema"
            }
            Self::RefutedGuess => "does not always read as a message; give a schema that names it",
            Self::NoNumbers => "has no number in a JSON report; use a saved profile, or its name",
            Self::FullSplit => {
                "came after its split was full; split by a key with fewer values, as with Type.field~REGEX"
            }
            Self::ShortenedValue => {
                let text =
                    format!("was cut to {MAX_VALUE_BYTES} bytes; use the key Type.field~REGEX");
                return text.into();
            }
            Self::NoState => "has lost its names with earlier packets; record with a larger buffer",
            Self::ValueNotGiven => "has a value that the trace does not give; ask without a value",
            Self::InGroup { group, member } => {
                let group = profile.map_or("", |profile| profile.rows[group].label.text());
                let name = regex::escape(group.split(',').nth(member).unwrap_or_default());
                let with_groups = quote(&format!("(^|,){name}(,|$)"));
                let alone = quote(&format!("^{name}$"));
                return remark![format!(
                    "has that name in a group; write [~{with_groups}] to take such groups too, or [~{alone}] to leave them out"
                )];
            }
            Self::OneOfSeveral => {
                "has messages with several values of the key, of which only one counts; split the \
                 repeated message itself, or split a repeated string without a regular expression"
            }
            Self::InCompactForm => {
                "holds such events in a compact form; ask for it by its own name"
            }
            Self::External => {
                "would lie in that field if it were not external; ask for the message around it"
            }
            Self::NamedAsProtobuf => {
                "is named as protobuf, but does not read as that; leave it out"
            }
            Self::WasProtobuf => {
                "was protobuf in the baseline, but does not read as that now; save the baseline again if that is meant"
            }
            Self::SkippedText => {
                "is text that the type may read, but was skipped; give it alone to see why, or leave it out"
            }
            Self::UnknownNames => {
                "was skipped in part, under names that the schema lacks; give the schema that has them"
            }
            Self::Compressed => "could not be inflated; use gzip, zstd or no compression",
            Self::Undecoded => "could not be decompressed whole; unpack it, or leave it out",
            Self::ClosedArchive => {
                "is an archive that was not opened; give it as an input of its own, or leave it out"
            }
            Self::LfsPointer => "is a Git LFS pointer; fetch the file itself with `git lfs pull`",
            Self::MissingData => {
                "is external data that is missing, too short or outside its model's folder; supply it, or turn `external` off"
            }
        };
        text.into()
    }
}

/// A sort key for unseen bytes. Those without a bound are the most severe, and then the largest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Severity {
    pub is_unbounded: bool,
    bytes: u64,
}

impl Unseen {
    pub fn severity(&self) -> Severity {
        Severity { is_unbounded: !self.reason.has_bound(), bytes: self.sizes.bytes }
    }

    /// A sentence with the path or file, its size, the problem and the remedy. If `self.found_in`
    /// is a row, `profile` is the profile that has that row.
    pub fn describe(&self, profile: Option<&Profile>) -> Remark {
        let place = match (&self.found_in, profile) {
            (RowOrFile::Row(id), Some(profile)) => profile.rows.path_of(*id),
            (RowOrFile::Row(_), None) => "a field".into(),
            (RowOrFile::File(name), _) => name.clone(),
        };
        let size = match self.reason {
            Reason::LfsPointer | Reason::MissingData => String::new(),
            _ => format!(" ({})", counted(self.sizes.bytes, "byte")),
        };
        remark![format!("{place}{size} "), self.reason.explain(profile)]
    }

    /// Like `describe`, but begins with the input's `name`, unless the sentence already has it.
    pub fn describe_in(&self, name: &str, profile: Option<&Profile>) -> Remark {
        match &self.found_in {
            RowOrFile::File(file) if name.ends_with(file) => self.describe(profile),
            _ => remark![format!("in {name}, "), self.describe(profile)],
        }
    }

    /// All of `file` as unseen, counted as one message. If its name has an ending such as `.gz`,
    /// its size is no bound, so a `reason` that has a bound is replaced by `Undecoded`.
    pub fn whole_file(file: &FileFacts, mut reason: Reason) -> Self {
        let name = &file.names.name;
        if reason.has_bound() && without_compression(name) != name {
            reason = Reason::Undecoded;
        }
        let bytes = file.input_bytes;
        let sizes = Sizes { count: 1, bytes, compressed_bytes: bytes, largest_payload: bytes };
        Self { found_in: RowOrFile::File(name.clone()), reason, sizes }
    }
}

/// The content that `file` only points to: that of a Git LFS pointer, or a missing data file.
pub fn missing_from(file: &FileFacts) -> Option<Unseen> {
    if file.is_lfs_pointer {
        return Some(Unseen::whole_file(file, Reason::LfsPointer));
    }
    let data = file.data_files.iter().find(|data| data.is_missing)?;
    let found_in = RowOrFile::File(data.name.clone());
    let sizes = Sizes { bytes: data.input_bytes, ..Sizes::default() };
    Some(Unseen { found_in, reason: Reason::MissingData, sizes })
}

/// The content of `file` that may be protobuf but has no row, missing content included. Returns
/// `None` if there is none, as for a file that is plainly of another format.
pub fn without_row_in(file: &FileFacts) -> Option<Unseen> {
    if let Some(missing) = missing_from(file) {
        return Some(missing);
    }
    let is_unread = file.messages == 0 && file.input_bytes > 0;
    let reason = match file.why_unread {
        Some(WhyUnread::Archive) => Reason::ClosedArchive,
        Some(WhyUnread::Codec) => Reason::Undecoded,
        Some(WhyUnread::Text) => Reason::SkippedText,
        None if is_unread && is_named_as_protobuf(&file.names) => Reason::NamedAsProtobuf,
        None => return skipped_in(file),
    };
    Some(Unseen::whole_file(file, reason))
}

/// The bytes that were skipped when `file` was converted from JSON or text format to binary.
pub fn skipped_in(file: &FileFacts) -> Option<Unseen> {
    let bytes = file.skipped_text_bytes();
    if bytes == 0 {
        return None;
    }
    let reason =
        if bytes == file.damaged_text_bytes { Reason::Damaged } else { Reason::UnknownNames };
    let sizes = Sizes { count: 1, bytes, compressed_bytes: bytes, largest_payload: bytes };
    Some(Unseen { found_in: RowOrFile::File(file.names.name.clone()), reason, sizes })
}

fn is_named_as_protobuf(names: &FileNames) -> bool {
    const ENDINGS: [&str; 14] = [
        "pb",
        "binpb",
        "protobuf",
        "pbtxt",
        "txtpb",
        "textpb",
        "prototxt",
        "textproto",
        "pftrace",
        "perfetto-trace",
        "pprof",
        "onnx",
        "mlmodel",
        "tfrecord",
    ];
    let has_ending = |name| ending_of(name).is_some_and(|ending| ENDINGS.contains(&&*ending));
    names.all().any(|name| has_ending(name) && !is_sidecar(name))
}
