//! The library's settings, as Python spells them.

use protoprofile::{Setting, Wording};

use crate::refusal::{Refusal, Result};

/// Spells each setting as its keyword argument.
pub struct Keywords;

impl Wording for Keywords {
    fn setting(&self, setting: Setting, value: Option<&str>) -> String {
        let keyword = keyword(setting);
        match (setting, value) {
            (Setting::SaveBaseline | Setting::Trim, _) => format!("protoprofile.{keyword}()"),
            (Setting::Expand, _) | (Setting::External, Some("false")) => format!("{keyword}=False"),
            (Setting::External | Setting::Lenient | Setting::Raw, _) => format!("{keyword}=True"),
            (_, None) => format!("{keyword}="),
            (Setting::Depth | Setting::Rows, Some(number)) => format!("{keyword}={number}"),
            (_, Some(text)) => {
                format!("{keyword}=\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
        }
    }

    fn separator(&self) -> &str {
        ", "
    }
}

fn keyword(setting: Setting) -> &'static str {
    match setting {
        Setting::Baseline | Setting::SaveBaseline => "baseline",
        Setting::BytesAs => "as_",
        Setting::Cost => "cost",
        Setting::CostUnit => "cost_unit",
        Setting::Depth => "depth",
        Setting::DescriptorSet => "descriptor_set",
        Setting::Drop => "drop",
        Setting::Encoding => "encoding",
        Setting::Exclude => "exclude",
        Setting::Expand => "expand",
        Setting::External => "external",
        Setting::Focus => "focus",
        Setting::Format => "format",
        Setting::Framing => "framing",
        Setting::ImportFolder => "proto_path",
        Setting::Include => "include",
        Setting::Largest => "largest",
        Setting::Lenient => "lenient",
        Setting::Per => "per",
        Setting::Proto => "proto",
        Setting::Raw => "raw",
        Setting::RootType => "type",
        Setting::Rows => "n",
        Setting::SplitBy => "by",
        Setting::Trim => "trim",
        Setting::Write => "write",
    }
}

/// Looks up the name `given` in `choices`. `keyword` names the argument in the error.
pub fn value_named<T: Copy>(keyword: &str, choices: &[(&str, T)], given: &str) -> Result<T> {
    let mut names = Vec::new();
    for &(name, value) in choices {
        if name == given {
            return Ok(value);
        }
        names.push(name);
    }
    Err(Refusal(format!("{keyword} is {given:?}, but must be one of {}", names.join(", "))))
}
