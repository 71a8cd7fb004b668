//! What is known about particular formats, a file or folder each. The rest of the crate asks
//! here, and names no format.

mod descriptor_set;
mod evidence;
mod onnx;
mod otlp;
pub(crate) mod perfetto;
mod pprof;
mod prometheus;
mod tensorflow;

pub use self::evidence::{Evidence, Glimpse, KnownRoot};
use crate::tally::ExternalData;
use crate::wire::{self, Tag};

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

#[derive(Debug)]
pub struct Dialect {
    pub roots: &'static [KnownRoot],
    pub hints: &'static [SplitHint],
    /// A package whose readers take only the packing that a field declares, and how to say so.
    pub rejects_packing: Option<(&'static str, &'static str)>,
    /// The full names of fields without which later data may make no sense, and the warning.
    pub needed_later: Option<(&'static [&'static str], &'static str)>,
    pub unwrapping: Option<Unwrapping>,
    pub late_schema: Option<LateSchema>,
    pub interning: Option<Interning>,
    pub external: Option<External>,
}

impl Dialect {
    const PLAIN: Self = Self {
        roots: &[],
        hints: &[],
        rejects_packing: None,
        needed_later: None,
        unwrapping: None,
        late_schema: None,
        interning: None,
        external: None,
    };

    pub fn of_root(full_name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|dialect| dialect.roots.iter().any(|root| root.name == full_name))
    }
}

/// The split worth trying when messages of one generic type hold most of an input.
#[derive(Debug)]
pub struct SplitHint {
    pub type_name: &'static str,
    /// What users call those messages.
    pub subject: &'static str,
    pub split: &'static str,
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

/// How an input brings descriptors of its own, which name unknown fields after the walk.
#[derive(Debug)]
pub struct LateSchema {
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
    /// Reads one occurrence of that field.
    pub read: fn(&[u8]) -> ExternalData,
    /// What users call one holder.
    pub noun: &'static str,
}

/// How a key can be given as a number that earlier messages have defined.
#[derive(Debug)]
pub struct Interning {
    /// The full name of the key.
    pub key: &'static str,
    /// The full name of the type whose messages define and use the numbers.
    pub scope: &'static str,
    /// Lists what one such message does, in the order in which it takes effect.
    pub scan: for<'a> fn(&'a [u8], &mut Vec<Mention<'a>>),
}

/// One thing that a message does with the interned names of a sequence.
#[derive(Debug, Clone, Copy)]
pub enum Mention<'a> {
    Clear {
        sequence: u64,
    },
    Define {
        sequence: u64,
        id: u64,
        name: &'a [u8],
    },
    /// The key of `message`, which is a part of what was scanned, is that name.
    Use {
        sequence: u64,
        id: u64,
        message: &'a [u8],
    },
}

/// The fields of `message` that have `tag`.
fn tagged(message: &[u8], tag: Tag) -> impl Iterator<Item = wire::Field<'_>> {
    wire::fields(message).filter(move |field| field.tag == tag)
}
