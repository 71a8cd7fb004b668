//! The library's settings and errors, as Python has them.

use protoprofile::cli::Failure;
use protoprofile::{Setting, Wording, printable};
use pyo3::PyErr;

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

/// The message of a `protoprofile.Error`.
pub struct Refusal(pub String);

pub type Result<T> = std::result::Result<T, Refusal>;

impl From<protoprofile::Error> for Refusal {
    fn from(error: protoprofile::Error) -> Self {
        Self(error.remark().worded(&Keywords))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.to_string())
    }
}

impl From<Refusal> for PyErr {
    fn from(refusal: Refusal) -> Self {
        crate::Error::new_err(printable(&refusal.0))
    }
}

/// The value that the argument `keyword` has `given` the name of.
pub fn named<T: Copy>(keyword: &str, names: &[(&str, T)], given: &str) -> Result<T> {
    let found = names.iter().find(|(name, _)| *name == given);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let choices = Vec::from_iter(names.iter().map(|&(name, _)| name)).join(", ");
        Refusal(format!("{keyword} is {given:?}, but must be one of {choices}"))
    })
}
