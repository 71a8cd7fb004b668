//! The words that users split a format by.

use super::tracking::Slot;

/// A word that users split by, such as `thread`. It stands for one split of each type that it
/// applies to.
#[derive(Debug)]
pub struct NamedKey {
    pub name: &'static str,
    /// What it splits and by what, for a front end's help.
    pub about: &'static str,
    /// The key to suggest if nearly all messages have no value for this one.
    pub alternative: Option<&'static str>,
    pub splits: &'static [KeySpec],
}

impl NamedKey {
    pub(super) const fn new(
        name: &'static str,
        about: &'static str,
        splits: &'static [KeySpec],
    ) -> Self {
        Self { name, about, alternative: None, splits }
    }

    /// Whether it splits the messages whose type has this full name.
    pub fn splits_type(&self, type_name: &str) -> bool {
        self.splits.iter().any(|split| match *split {
            KeySpec::Field(field)
            | KeySpec::Enum(field, _)
            | KeySpec::IdField(field)
            | KeySpec::Interned(field, _) => {
                field.strip_prefix(type_name).is_some_and(|rest| rest.starts_with('.'))
            }
            KeySpec::Tracked(name, _)
            | KeySpec::IdTracked(name, _)
            | KeySpec::Timed(name, _)
            | KeySpec::Kind(name, _) => name == type_name,
        })
    }

    /// Whether its values are windows of time, whose width may follow its name.
    pub fn is_timeline(&self) -> bool {
        self.splits.iter().any(|split| matches!(split, KeySpec::Timed(..)))
    }
}

/// One split of a named key. A field is given by its full name, as a user would give it.
#[derive(Debug, Clone, Copy)]
pub enum KeySpec {
    /// A field whose value is that of the key.
    Field(&'static str),
    /// An integer field, and the enum that names its values.
    Enum(&'static str, &'static str),
    /// A field whose values are ids, which the tracker names at the end.
    IdField(&'static str),
    /// A field whose value may be interned. If the tracker gives a value in this slot, that wins.
    Interned(&'static str, Slot),
    /// A type, and the slot in which the tracker gives the value for each of its messages.
    Tracked(&'static str, Slot),
    /// Like `Tracked`, but the values are ids, which the tracker names at the end.
    IdTracked(&'static str, Slot),
    /// Like `Tracked`, but the values are windows of time.
    Timed(&'static str, Slot),
    /// A type, and how to tell which kind of data a message of it holds.
    Kind(&'static str, &'static KindRule),
}

/// The kind of a message is the name of its last length-prefixed field. A known field wins over an
/// unknown one, which is named by its number. Unlike splitting by a oneof, this covers extensions
/// too.
#[derive(Debug)]
pub struct KindRule {
    /// The numbers of the fields that never decide the kind, such as a packet's interned data.
    pub common: &'static [u32],
    /// The fields that stand for many kinds, such as ftrace's `generic`. Each pair is the number of
    /// such a field, and the number of the string in it that names the kind.
    pub named_within: &'static [(u32, u32)],
}
