//! The options that decide which paths a profile has.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;

/// The key that gives each input a row.
pub const FILE_KEY: &str = "file";

/// The fields of `Options` that decide which paths there are. A field that is missing from a JSON
/// report gets its value from `Default`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PathOptions {
    pub by: Vec<String>,
    #[serde(rename = "as")]
    pub bytes_as: Vec<String>,
    pub depth: Option<usize>,
    pub expand: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
}

impl Default for PathOptions {
    fn default() -> Self {
        Self { by: Vec::new(), bytes_as: Vec::new(), depth: None, expand: true, external: false }
    }
}

impl PathOptions {
    pub fn is_by_file(&self) -> bool {
        self.by.iter().any(|key| key == FILE_KEY)
    }

    /// The keys in `by`, except for `file`.
    pub fn field_keys(&self) -> impl Iterator<Item = &str> {
        self.by.iter().map(String::as_str).filter(|&key| key != FILE_KEY)
    }

    /// The depth of a stored result with these options, after it is limited to `depth`. It fails if
    /// `depth` is 0, or is deeper than the result was made with.
    pub fn depth_when_limited_to(&self, depth: Option<usize>) -> Result<Option<usize>> {
        match (self.depth, depth) {
            (_, Some(0)) => Err(Error::usage(remark![Setting::Depth, " must be 1 or more"])),
            (Some(stored), Some(asked)) if asked > stored => Err(Error::usage(remark![
                "it was made with ",
                Setting::Depth.with(stored),
                ", and holds no more"
            ])),
            _ => Ok(depth.or(self.depth)),
        }
    }

    /// The settings that differ from the defaults, except for `external`.
    pub fn settings(&self) -> Vec<Remark> {
        let mut settings = Vec::from_iter(self.by.iter().map(|key| Setting::SplitBy.with(key)));
        settings.extend(self.bytes_as.iter().map(|spec| Setting::BytesAs.with(spec)));
        if let Some(depth) = self.depth {
            settings.push(Setting::Depth.with(depth));
        }
        if !self.expand {
            settings.push(Setting::Expand.with(false));
        }
        settings
    }
}
