//! The library's settings and errors, in the words of the page.

use std::io;

use protoprofile::{Flags, Setting, Wording};

/// Spells each setting as the control that sets it.
pub struct Controls;

impl Wording for Controls {
    fn setting(&self, setting: Setting, value: Option<&str>) -> String {
        match setting {
            Setting::SplitBy => menu("Key", value),
            Setting::RootType => menu("Type", value),
            Setting::Raw => menu("Type", Some("No schema")),
            Setting::Cost => menu("Cost", value),
            Setting::Proto | Setting::ImportFolder => "“Add a schema”".into(),
            Setting::DescriptorSet => "a dropped descriptor set".into(),
            _ => command_line_option(setting, value),
        }
    }

    fn separator(&self) -> &str {
        ", "
    }
}

fn menu(label: &str, choice: Option<&str>) -> String {
    match choice {
        Some(choice) => format!("{label} “{choice}”"),
        // This must fit any of the library's sentences, such as "give …" or "choose with …".
        None => format!("the “{label}” option"),
    }
}

/// A setting that the page has no control for.
fn command_line_option(setting: Setting, value: Option<&str>) -> String {
    let flag = Flags.setting(setting, value);
    format!("the command line's “{}”", flag.trim_start_matches('-'))
}

/// The message that the page shows when a request fails.
pub struct Failure(pub String);

impl From<protoprofile::Error> for Failure {
    fn from(error: protoprofile::Error) -> Self {
        Self(error.remark().worded(&Controls))
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self(cause.to_string())
    }
}
