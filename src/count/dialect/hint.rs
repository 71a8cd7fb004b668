//! The runs that a report suggests next, when one type of message holds much of an input.

use crate::base::setting::Setting;

/// A run to try when messages of one type hold much of an input.
///
/// In "Resources hold 40%. See which: `--by resource`", `subject` is `Resources`, `lead` is
/// `See which` and `value` is `resource`.
#[derive(Debug)]
pub struct Hint {
    pub type_name: &'static str,
    /// What users call those messages.
    pub subject: &'static str,
    pub lead: &'static str,
    /// `SplitBy` or `Largest`.
    pub setting: Setting,
    /// The key to split by, or the pattern whose largest matches are listed.
    pub value: &'static str,
    /// Patterns of the fields that may hold the key, if writers often leave it out. The hint is
    /// then given only if enough messages have one.
    pub key_fields: &'static [&'static str],
    /// Whether the hint is given only if one message is much larger than the others. That suits a
    /// key with a different value in each message, such as a tensor's name.
    pub needs_one_to_stand_out: bool,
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
            needs_one_to_stand_out: false,
        }
    }

    pub(super) const fn only_if_one_stands_out(self) -> Self {
        Self { needs_one_to_stand_out: true, ..self }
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

    pub(super) const fn only_if_messages_have(self, key_fields: &'static [&'static str]) -> Self {
        Self { key_fields, ..self }
    }
}
