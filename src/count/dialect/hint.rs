//! The runs that a report suggests next, when one type of message holds much of an input.

use crate::base::setting::Setting;

/// A run to try when messages of one type hold much of an input.
#[derive(Debug)]
pub struct Hint {
    pub type_name: &'static str,
    /// What users call those messages.
    pub subject: &'static str,
    /// The start of a sentence that goes on with the run, such as `See which`.
    pub lead: &'static str,
    /// What the run adds: a key to split by, or a pattern whose largest matches it lists.
    pub setting: Setting,
    pub value: &'static str,
    /// Patterns of the fields that may hold the key, if writers often leave it out. The hint is
    /// then given only if enough messages have one.
    pub key_fields: &'static [&'static str],
    /// Whether each message has a value of its own, so that the split only lists the messages. The
    /// hint is then given only if one of them stands out by its size.
    pub lists_messages: bool,
}

impl Hint {
    /// Suggests splitting by `key`.
    pub(super) const fn by(
        type_name: &'static str,
        subject: &'static str,
        lead: &'static str,
        key: &'static str,
    ) -> Self {
        Self {
            type_name,
            subject,
            lead,
            setting: Setting::SplitBy,
            value: key,
            key_fields: &[],
            lists_messages: false,
        }
    }

    pub(super) const fn if_sizes_differ(self) -> Self {
        Self { lists_messages: true, ..self }
    }

    /// Suggests listing the largest matches of `pattern`.
    pub(super) const fn largest(
        type_name: &'static str,
        subject: &'static str,
        lead: &'static str,
        pattern: &'static str,
    ) -> Self {
        Self { setting: Setting::Largest, ..Self::by(type_name, subject, lead, pattern) }
    }

    pub(super) const fn if_set(self, key_fields: &'static [&'static str]) -> Self {
        Self { key_fields, ..self }
    }
}
