//! Advice about the config that an input was recorded with, for inputs that contain that config.

use crate::base::remark::Remark;
use crate::input::recording::Recording;

/// How a dialect suggests edits to a config that shrink a recording, or prevent a loss of data.
#[derive(Debug)]
pub struct Advisor {
    /// The keys that each input must be split by.
    pub keys: &'static [&'static str],
    /// How many levels of paths must be measured.
    pub depth: usize,
    /// Finds the advice. The second argument is what gzip would save on all the inputs together, or
    /// `None` if parts of them are compressed already.
    pub advise: fn(&[MeasuredInput], Option<u64>) -> ConfigAdvice,
}

/// The count and the size of either one value of a key, or one field.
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
    /// For each of `Advisor::keys`, in that order, the size of each of its values.
    pub values: Vec<Vec<NamedSize>>,
    /// Each field, by its full name.
    pub fields: Vec<NamedSize>,
}

/// What an [`Advisor`] has found.
#[derive(Debug, Default)]
pub struct ConfigAdvice {
    /// The edits, in the order in which they are shown.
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
    /// A shorter form of `sentence`, or the same text if there is no shorter one.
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
