//! The library's settings, as they are typed on the command line.

use crate::{Setting, Wording};

/// Spells each setting as its flag, so that a hint can be pasted into a shell.
#[derive(Debug, Clone, Copy)]
pub struct Flags;

impl Wording for Flags {
    fn setting(&self, setting: Setting, value: Option<&str>) -> String {
        match (setting, value) {
            (Setting::External, Some("false")) => "--external=false".into(),
            (Setting::Expand | Setting::External, _) | (_, None) => flag(setting).into(),
            // As a separate argument, a value that begins with `-` would be parsed as a flag.
            (_, Some(value)) if value.starts_with('-') => {
                format!("{}={}", flag(setting), Self::quote(value))
            }
            (_, Some(value)) => format!("{} {}", flag(setting), Self::quote(value)),
        }
    }
}

fn flag(setting: Setting) -> &'static str {
    match setting {
        Setting::Baseline => "--baseline",
        Setting::BytesAs => "--as",
        Setting::Cost => "--cost",
        Setting::CostUnit => "--cost-unit",
        Setting::Depth => "--depth",
        Setting::DescriptorSet => "--descriptor-set",
        Setting::Drop => "--drop",
        Setting::Encoding => "--encoding",
        Setting::Exclude => "--exclude",
        Setting::Expand => "--no-expand",
        Setting::External => "--external",
        Setting::Focus => "--focus",
        Setting::Format => "--format",
        Setting::Framing => "--framing",
        Setting::ImportFolder => "-I",
        Setting::Include => "--include",
        Setting::Largest => "--largest",
        Setting::Lenient => "--lenient",
        Setting::Per => "--per",
        Setting::Proto => "--proto",
        Setting::Raw => "--raw",
        Setting::RootType => "--type",
        Setting::Rows => "-n",
        Setting::SaveBaseline => "--save-baseline",
        Setting::SplitBy => "--by",
        Setting::Trim => "protoprofile trim",
        Setting::Write => "--write",
    }
}

impl Flags {
    /// Quotes `value`, if necessary, so that a shell reads it as one argument.
    pub fn quote(value: &str) -> String {
        let is_plain = |letter: char| letter.is_alphanumeric() || "._-/:=,+@".contains(letter);
        if value.chars().all(is_plain) {
            return value.to_owned();
        }
        format!("'{}'", value.replace('\'', r"'\''"))
    }
}
