//! Advice about the config that made an input, where the input holds its own.

use crate::base::remark::Remark;
use crate::input::recording::Recording;

/// How a dialect finds the lines of a config that would make an input smaller.
#[derive(Debug)]
pub struct Advisor {
    /// The keys that each input must be split by.
    pub keys: &'static [&'static str],
    /// How many levels of paths must be measured.
    pub depth: usize,
    /// Finds the advice. The second argument is what gzip would save on all the inputs together,
    /// unless parts of them are compressed already.
    pub advise: fn(&[MeasuredInput], Option<u64>) -> ConfigAdvice,
}

/// The messages that have one value of a key, or that are one field.
#[derive(Debug, Clone, Default)]
pub struct NamedSize {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
}

/// What has been measured of one input for an [`Advisor`].
#[derive(Debug, Default)]
pub struct MeasuredInput {
    pub total_bytes: u64,
    /// The input's config, and the data that it lost.
    pub recording: Recording,
    /// The values of each of the advisor's keys.
    pub values: Vec<Vec<NamedSize>>,
    /// Each field, by its full name.
    pub fields: Vec<NamedSize>,
}

/// What an [`Advisor`] has found.
#[derive(Debug, Default)]
pub struct ConfigAdvice {
    /// The edits, in the order in which they are listed.
    pub edits: Vec<ConfigEdit>,
    /// Sentences about bytes for which there is no edit.
    pub hints: Vec<Remark>,
}

/// One edit of a config, in words.
#[derive(Debug)]
pub struct ConfigEdit {
    /// The full name of the config's field.
    pub field: String,
    pub sentence: String,
    /// The same in fewer words, if it has any to spare.
    pub summary: String,
    pub purpose: Purpose,
    pub saves_bytes: u64,
}

/// Why a config would be edited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// The recording lost data that the edit would have kept.
    PreventLoss,
    /// The edit has the recorder compress what it writes.
    Compress,
    /// The edit stops some data, or has it written in a shorter form.
    WriteLess,
}
