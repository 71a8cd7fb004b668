//! What the user has chosen in the page's menus.

use protoprofile::{Cost, Options};
use serde::{Deserialize, Serialize};

/// The key that splits by windows of time. `Choices::width` is appended to it: `time:100ms`.
const TIME_KEY: &str = "time";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub keys: Vec<String>,
    /// The width of the windows of time, such as `100ms`.
    pub width: String,
    #[serde(rename = "type")]
    pub root_type: Option<String>,
    pub raw: bool,
    pub cost: Option<Cost>,
    /// Whether the user's schemas are put aside, since a built-in type fits the input better.
    #[serde(rename = "ignoresSchemas")]
    pub ignores_schemas: bool,
}

impl Choices {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        for key in &self.keys {
            if key == TIME_KEY {
                options.by.push(format!("{key}:{}", self.width));
            } else {
                options.by.push(key.clone());
            }
        }
        options.root_type = self.root_type.clone();
        options.raw = self.raw;
        options.cost = self.cost;
        options.threads = 1;
        options
    }

    pub fn has_time(&self) -> bool {
        self.keys.iter().any(|key| key == TIME_KEY)
    }

    /// Whether a choice may override type detection: a root type, `raw`, or a key (such as `2.1`).
    pub fn may_override_detection(&self) -> bool {
        self.root_type.is_some() || self.raw || !self.keys.is_empty()
    }

    /// Clears the keys of field numbers, such as `2.1`, which keep the type from being detected.
    pub fn clear_numbered_keys(&mut self) {
        self.keys.retain(|key| !key.starts_with(|first: char| first.is_ascii_digit()));
    }

    /// The choices to try in turn: these, then each key alone, then no key, and last no cost
    /// either.
    pub fn with_fallbacks(&self) -> Vec<Self> {
        let mut all = vec![self.clone()];
        for key in &self.keys {
            all.push(Self { keys: vec![key.clone()], ..self.clone() });
        }
        all.push(Self { keys: Vec::new(), ..self.clone() });
        all.push(Self { keys: Vec::new(), cost: None, ..self.clone() });
        all.dedup();
        all
    }
}
