//! What is skipped when JSON or text format is converted to binary: unknown names and damage. All
//! sizes here are those of the text, without white space and comments.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::remark::MAX_LISTED_DAMAGE;
use crate::base::text::{counted, printable};

const MAX_NAMES: usize = 1000;
const MAX_NAME_BYTES: usize = 200;
const LISTED_NAMES: usize = 5;
/// This stands for the names that came after there were too many.
const OTHER_NAMES: &str = "(other)";

/// The names that a schema lacks, each with the bytes that were skipped under it.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct UnknownNames(pub BTreeMap<String, u64>);

impl UnknownNames {
    pub fn add(&mut self, name: &str, bytes: u64) {
        let mut name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
        if self.0.len() >= MAX_NAMES && !self.0.contains_key(name) {
            name = OTHER_NAMES;
        }
        let sum = self.0.entry(name.into()).or_default();
        *sum = sum.saturating_add(bytes);
    }

    pub fn add_all(&mut self, other: &Self) {
        for (name, &bytes) in &other.0 {
            self.add(name, bytes);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.0.values().fold(0, |sum, &bytes| sum.saturating_add(bytes))
    }

    /// Lists the names with the most bytes, as in `a (9 bytes), b (4 bytes)`.
    pub fn list(&self) -> String {
        let mut names = Vec::from_iter(&self.0);
        names.sort_by_key(|&(_, bytes)| Reverse(bytes));
        let mut listed = Vec::new();
        for &(name, &bytes) in names.iter().take(LISTED_NAMES) {
            listed.push(format!("{} ({})", printable(name), counted(bytes, "byte")));
        }
        match names.len() - listed.len() {
            0 => listed.join(", "),
            more => format!("{} and {more} more", listed.join(", ")),
        }
    }
}

/// A value that does not fit its field, or the end of a text that is cut.
#[derive(Debug, Clone)]
pub struct TextDamage {
    pub offset: u64,
    pub line: u64,
    pub reason: String,
}

#[derive(Debug, Clone, Default)]
pub struct Omissions {
    pub unknown_names: UnknownNames,
    pub damaged_bytes: u64,
    pub damage_count: u64,
    /// The first `MAX_LISTED_DAMAGE` of the `damage_count` errors.
    pub damage: Vec<TextDamage>,
}

impl Omissions {
    /// Records damage at `offset`. Its `line` is 0 until the caller fills it in.
    pub fn add_damage(&mut self, offset: usize, bytes: u64, reason: impl FnOnce() -> String) {
        self.damaged_bytes += bytes;
        self.damage_count += 1;
        if self.damage.len() < MAX_LISTED_DAMAGE {
            self.damage.push(TextDamage { offset: offset as u64, line: 0, reason: reason() });
        }
    }

    pub fn add_all(&mut self, later: Self) {
        self.unknown_names.add_all(&later.unknown_names);
        self.damaged_bytes += later.damaged_bytes;
        self.damage_count += later.damage_count;
        self.damage.extend(later.damage);
        self.damage.truncate(MAX_LISTED_DAMAGE);
    }
}
