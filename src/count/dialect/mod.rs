//! What is known about particular formats, a file or folder each. The rest of the crate asks
//! here, and names no format.

mod descriptor_set;
mod evidence;
mod onnx;
mod otlp;
mod perfetto;
mod pprof;
mod prometheus;
mod tensorflow;
mod tracking;

pub use self::evidence::{Evidence, KnownRoot, PartialPayload};
pub use self::tracking::{Answers, PASSED_ON, Slot, Slots, Text, Tracker, Tracking};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::wire::{self, Tag};
use crate::schema::Field;

/// The dialects, in the order in which a tie between their roots is decided.
pub const ALL: [&Dialect; 7] = [
    &perfetto::DIALECT,
    &pprof::DIALECT,
    &onnx::DIALECT,
    &descriptor_set::DIALECT,
    &otlp::DIALECT,
    &prometheus::DIALECT,
    &tensorflow::DIALECT,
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
    /// A package whose readers take only the packing that a field declares, and how to say so.
    pub rejects_packing: Option<(&'static str, &'static str)>,
    /// The full names of fields without which later data may make no sense, and the warning.
    pub needed_later: Option<(&'static [&'static str], &'static str)>,
    pub unwrapping: Option<Unwrapping>,
    pub embedded_schema: Option<EmbeddedSchema>,
    pub tracking: Option<Tracking>,
    pub self_report: Option<SelfReport>,
    pub external: Option<External>,
}

impl Dialect {
    const PLAIN: Self = Self {
        roots: &[],
        noun: "",
        keys: &[],
        hints: &[],
        is_sent_singly: false,
        rejects_packing: None,
        needed_later: None,
        unwrapping: None,
        embedded_schema: None,
        tracking: None,
        self_report: None,
        external: None,
    };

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

/// One split of a named key. A field is given by its full name, as a user would give it.
#[derive(Debug, Clone, Copy)]
pub enum KeySpec {
    Field(&'static str),
    /// An integer field, and the enum that names its values.
    Enum(&'static str, &'static str),
    /// A field whose values are ids, which the tracker names at the end.
    IdField(&'static str),
    /// A type, and the tracker's key for it.
    Tracked(&'static str, Slot),
    /// A type, and the tracker's key for it, whose values are ids.
    IdTracked(&'static str, Slot),
}

/// What is worth trying next when messages of one type hold much of an input.
#[derive(Debug)]
pub struct Hint {
    pub type_name: &'static str,
    /// What users call those messages.
    pub subject: &'static str,
    /// The start of a sentence, which goes on with the settings.
    pub lead: &'static str,
    /// The runs to try, each with its settings and their values.
    pub runs: &'static [&'static [(Setting, &'static str)]],
}

impl Hint {
    pub fn advice(&self) -> Remark {
        let runs = self.runs.iter().map(|settings| {
            Remark::join(settings.iter().map(|(setting, value)| setting.with(value)), " ")
        });
        remark![self.lead, " with ", Remark::join(runs, " or ")]
    }
}

/// A field in a field of the root, in which an input tells something about itself.
#[derive(Debug)]
pub struct SelfReport {
    pub carrier: [Tag; 2],
    pub read: fn(&[u8]) -> Option<&'static str>,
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
    /// The full name of the type that keeps such data, and the field in which it says so.
    pub holder: &'static str,
    pub reference: Tag,
    /// Adds what one occurrence of that field says to the holder's reference.
    pub read: fn(&[u8], &mut DataReference),
    /// What users call one holder.
    pub noun: &'static str,
}

/// Where one message keeps its data. The offset and the length are small enough to add up.
#[derive(Debug, Default)]
pub struct DataReference {
    /// The name of the file, from the folder of the input.
    pub location: Option<String>,
    pub offset: Option<u64>,
    /// Without one, the data runs to the end of the file.
    pub length: Option<u64>,
}

/// The fields of `message` that have `tag`.
fn tagged(message: &[u8], tag: Tag) -> impl Iterator<Item = wire::Field<'_>> {
    wire::fields(message).filter(move |field| field.tag == tag)
}
