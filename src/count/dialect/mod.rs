//! What is known about particular formats, a file or folder each. The rest of the crate asks
//! here, and names no format.

mod aapt;
mod advisor;
mod core_ml;
mod descriptor_set;
mod evidence;
mod gtfs_realtime;
mod hint;
mod kubernetes;
mod mending;
mod onnx;
mod otlp;
mod perfetto;
mod pprof;
mod prometheus;
mod prometheus_scrape;
mod reading;
mod sentencepiece;
mod string_table;
mod tensorboard;
mod tensorflow;
mod tracking;
mod vector_tile;

use std::hash::{Hash, Hasher};
use std::ops::Range;

pub use self::advisor::{Advisor, ConfigEdit, ConfigSizes, NamedSize};
pub use self::evidence::{Evidence, KnownRoot, PartialPayload};
pub use self::hint::Hint;
pub use self::mending::{Matched, Mender, Mending, TrimSurvey};
use self::reading::{integers, last_integer, last_payload, payloads};
pub use self::tracking::{
    Answers, BAD_TIME, Interest, NO_STATE, REMARKS, ReadAhead, SPLIT_FURTHER_IN, Scopes, Slot,
    Slots, Surveying, Text, Tracker, Tracking, Unneeded, Wanted,
};

use crate::base::wire::{self, Tag};
use crate::input::recording::Recording;
use crate::schema::Field;

/// The dialects, in the order in which a tie between their roots is decided.
pub const ALL: [&Dialect; 15] = [
    &perfetto::DIALECT,
    &pprof::DIALECT,
    &onnx::DIALECT,
    &descriptor_set::DIALECT,
    &otlp::DIALECT,
    &prometheus::DIALECT,
    &tensorflow::DIALECT,
    &prometheus_scrape::DIALECT,
    &tensorboard::DIALECT,
    &aapt::DIALECT,
    &kubernetes::DIALECT,
    &vector_tile::DIALECT,
    &core_ml::DIALECT,
    &gtfs_realtime::DIALECT,
    &sentencepiece::DIALECT,
];

pub fn roots() -> impl Iterator<Item = &'static KnownRoot> {
    ALL.into_iter().flat_map(|dialect| dialect.roots)
}

/// Each named key, with its dialect.
pub fn named_keys() -> impl Iterator<Item = (&'static Dialect, &'static NamedKey)> {
    ALL.into_iter().flat_map(|dialect| dialect.keys.iter().map(move |key| (dialect, key)))
}

#[derive(Debug)]
pub struct Dialect {
    pub roots: &'static [KnownRoot],
    /// What users call its inputs.
    pub noun: &'static str,
    pub keys: &'static [NamedKey],
    pub hints: &'static [Hint],
    /// Whether its root messages are requests, which are sent and so compressed one by one.
    pub is_sent_singly: bool,
    /// Whether its own tools write JSON, which is then read in a folder without being asked for.
    pub is_written_as_json: bool,
    /// Whether its writers put any bytes in a `string`, so that those do not count against its type.
    pub has_binary_strings: bool,
    /// If one file of its JSON may hold several of its types: each key that a message can begin
    /// with, and the full name of the type that has it. The schema of the last has them all.
    pub json_types: &'static [(&'static str, &'static str)],
    /// The full names of the bytes fields that its JSON has in hex, each with the length of an id.
    pub hex_ids: &'static [(&'static str, usize)],
    /// Gives the full name of the type for an envelope's version and kind.
    pub type_of_kind: Option<fn(&str, &str) -> String>,
    /// A package whose readers take only the packing that a field declares, and how to say so.
    pub rejects_packing: Option<(&'static str, &'static str)>,
    /// The full names of the fields without which the rest makes no sense.
    pub needed: &'static [&'static str],
    pub mending: Option<Mending>,
    pub advisor: Option<Advisor>,
    pub unwrapping: Option<Unwrapping>,
    pub embedded_schema: Option<EmbeddedSchema>,
    pub tracking: Option<Tracking>,
    pub self_report: Option<SelfReport>,
    pub external: Option<External>,
}

/// Each dialect is one static, so its address tells it from the others.
impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Dialect {}

impl Hash for Dialect {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self, hasher);
    }
}

impl Dialect {
    const PLAIN: Self = Self {
        roots: &[],
        noun: "",
        keys: &[],
        hints: &[],
        is_sent_singly: false,
        is_written_as_json: false,
        has_binary_strings: false,
        json_types: &[],
        hex_ids: &[],
        type_of_kind: None,
        rejects_packing: None,
        needed: &[],
        mending: None,
        advisor: None,
        unwrapping: None,
        embedded_schema: None,
        tracking: None,
        self_report: None,
        external: None,
    };

    /// Whether its inputs tell how long they ran.
    pub fn has_time(&self) -> bool {
        self.self_report.is_some()
    }

    pub fn of_root(full_name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|dialect| dialect.roots.iter().any(|root| root.name == full_name))
    }
}

/// A word that users split by, which stands for some splits.
#[derive(Debug)]
pub struct NamedKey {
    pub name: &'static str,
    /// What it splits and by what, for a front end's help.
    pub about: &'static str,
    /// The key that is worth trying if this one leaves nearly all unset.
    pub otherwise: Option<&'static str>,
    pub splits: &'static [KeySpec],
}

impl NamedKey {
    const fn new(name: &'static str, about: &'static str, splits: &'static [KeySpec]) -> Self {
        Self { name, about, otherwise: None, splits }
    }
    /// Whether its values are windows of time, whose width may follow its name.
    pub fn is_timeline(&self) -> bool {
        self.splits.iter().any(|split| matches!(split, KeySpec::Timed(..)))
    }
}

/// One split of a named key. A field is given by its full name, as a user would give it.
#[derive(Debug, Clone, Copy)]
pub enum KeySpec {
    Field(&'static str),
    /// An integer field, and the enum that names its values.
    Enum(&'static str, &'static str),
    /// A field whose values are ids, which the tracker names at the end.
    IdField(&'static str),
    /// A field, and the tracker's key that wins over it.
    Interned(&'static str, Slot),
    /// A type, and the tracker's key for it.
    Tracked(&'static str, Slot),
    /// A type, and the tracker's key for it, whose values are ids.
    IdTracked(&'static str, Slot),
    /// A type, and the tracker's key for the window of time that a message lies in.
    Timed(&'static str, Slot),
    /// A type, and how to tell which kind of data a message of it holds.
    Kind(&'static str, &'static KindRule),
}

/// The kind of a message is the name of its last length-prefixed field. A known field wins over an
/// unknown one, which goes by its number. Unlike a oneof, this takes in extensions.
#[derive(Debug)]
pub struct KindRule {
    /// The numbers of the fields that go with any kind.
    pub common: &'static [u32],
    /// The numbers of the fields that stand for many kinds, each with the field in it that names one.
    pub named_within: &'static [(u32, u32)],
}

/// How an input tells of its own recording, in some of the messages that it is a list of.
#[derive(Debug)]
pub struct SelfReport {
    /// The field of the root that holds those messages.
    pub holder: Tag,
    /// The fields of a holder that are reports.
    pub fields: &'static [Tag],
    /// Whether a report with this tag and payload is worth reading.
    pub matters: fn(Tag, &[u8]) -> bool,
    pub reader: fn() -> Box<dyn ReportReader>,
}

impl SelfReport {
    /// Only this much of a holder is looked into. Real reports are far smaller.
    pub const MAX_BYTES: usize = 64 << 10;

    /// The start of the payload of a `holder`, if a report that matters lies there.
    #[inline]
    pub fn within<'a>(&self, holder: &'a [u8]) -> Option<&'a [u8]> {
        let start = &holder[..holder.len().min(Self::MAX_BYTES)];
        let matters = |field: wire::Field| {
            self.fields.contains(&field.tag) && (self.matters)(field.tag, field.payload)
        };
        wire::fields(start).any(matters).then_some(start)
    }
}

/// Reads the reports of one input, in order.
pub trait ReportReader: Send {
    /// Takes the payload of a holder. The same one may come more than once in a row.
    fn take(&mut self, holder: &[u8]);

    fn finish(self: Box<Self>) -> Recording;
}

/// How a field of the root can be a wrapper that stands for the compressed fields in it.
#[derive(Debug)]
pub struct Unwrapping {
    /// The field of the root.
    pub wrapper: Tag,
    /// The fields of a wrapper that hold compressed bytes. Both have tags of two bytes.
    pub compressed: [Tag; 2],
    /// The full name of the wrapper's type.
    pub wrapper_type: &'static str,
    /// What users call a wrapper.
    pub noun: &'static str,
}

impl Unwrapping {
    /// Whether `field` is one of a wrapper's compressed fields.
    pub fn is_compressed(&self, field: &Field) -> bool {
        &*field.owner == self.wrapper_type
            && self.compressed.iter().any(|tag| tag.number() == field.number)
    }
}

/// How an input brings descriptors of its own, which name unknown fields after the walk.
#[derive(Debug)]
pub struct EmbeddedSchema {
    /// A field of the root, and the field in it that carries descriptors.
    pub carrier: [Tag; 2],
    /// The fields of a carrier that are descriptor sets, plain or compressed.
    pub sets: &'static [Tag],
    /// The warning for descriptors that cannot be used.
    pub warning: &'static str,
}

/// How messages refer to data that they keep in other files.
#[derive(Debug)]
pub struct External {
    /// The full name of the type that keeps such data, and the fields in which it says so.
    pub holder: &'static str,
    pub fields: &'static [Tag],
    /// Adds what one of those fields says, by its tag and its payload, to the holder's reference.
    pub read: fn(Tag, &[u8], &mut DataReference),
}

/// Where one message keeps its data.
#[derive(Debug, Default)]
pub struct DataReference {
    /// Whether the message says that its data is external. If not, the other fields mean nothing.
    pub is_external: bool,
    /// The name of the file, from the folder of the input.
    pub location: Option<String>,
    pub offset: Option<u64>,
    /// Without a length, the data runs to the end of the file.
    pub length: Option<u64>,
    /// The header that lies at the offset, before the data, if the format has one.
    pub header: Option<DataHeader>,
}

impl DataReference {
    /// No data file is this large, and sums of smaller offsets and lengths cannot overflow.
    pub const ABSURD_BYTES: u64 = 1 << 42;
}

/// A header in a data file, which says where some data lies.
#[derive(Debug, Clone, Copy)]
pub struct DataHeader {
    pub bytes: usize,
    /// Gives the range of the file that the data has, or `None` if the bytes are no such header.
    pub read: fn(&[u8]) -> Option<Range<u64>>,
}
