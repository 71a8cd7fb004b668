//! What each category of track events costs: the events that would stop without it.

use std::collections::BTreeMap;

use super::super::fields::last_payload;
use super::{line, lines};
use crate::count::dialect::{ConfigEdit, NamedSize};

const TRACK_EVENT_CONFIG: u32 = 113;
const DISABLED_CATEGORIES: u32 = 1;
const ENABLED_CATEGORIES: u32 = 2;
/// Chromium names its threads and processes in this category.
const METADATA: &str = "__metadata";
/// A wildcard alone does not turn these on.
const SLOW_PREFIX: &str = "disabled-by-default-";

/// The lines of a `TrackEventConfig`.
struct Filter<'a> {
    enabled: Vec<&'a str>,
    disabled: Vec<&'a str>,
}

impl Filter<'_> {
    /// Whether `category` is on, were the line that enables `without` gone. An exact name wins over a
    /// prefix and a prefix over `*`, and among equals the line that enables wins.
    fn enables(&self, category: &str, without: Option<&str>) -> bool {
        let rank = |pattern: &&str| match pattern.strip_suffix('*') {
            _ if *pattern == category => Some(3),
            Some("") => Some(1).filter(|_| !category.starts_with(SLOW_PREFIX)),
            Some(prefix)
                if category.starts_with(SLOW_PREFIX) && !prefix.starts_with(SLOW_PREFIX) =>
            {
                None
            }
            Some(prefix) => Some(2).filter(|_| category.starts_with(prefix)),
            None => None,
        };
        let enabling =
            self.enabled.iter().filter(|&&pattern| Some(pattern) != without).filter_map(rank).max();
        match (enabling, self.disabled.iter().filter_map(rank).max()) {
            (None, None) => !category.starts_with(SLOW_PREFIX),
            (enabling, disabling) => enabling >= disabling,
        }
    }
}

/// `groups` are the values of the key `category`. An event goes on while any of its categories is on.
pub fn edits(sources: &[&[u8]], groups: &[NamedSize]) -> Vec<ConfigEdit> {
    let configs = || sources.iter().filter_map(|source| last_payload(source, TRACK_EVENT_CONFIG));
    let filter = Filter {
        enabled: lines(configs(), ENABLED_CATEGORIES),
        disabled: lines(configs(), DISABLED_CATEGORIES),
    };
    let mut bytes_by_category = BTreeMap::<&str, u64>::new();
    for group in groups.iter().filter(|group| !group.name.starts_with('(')) {
        let mut members = Vec::from_iter(group.name.split(','));
        if members.len() > 1 {
            members.retain(|member| filter.enables(member, None));
        }
        if let [only] = members[..] {
            *bytes_by_category.entry(only).or_default() += group.bytes;
        }
    }
    bytes_by_category.remove(METADATA);
    let edit = |(category, saves_bytes): (&str, u64)| {
        let removal = format!("remove {}", line("enabled_categories", category));
        let addition = format!("add {}", line("disabled_categories", category));
        let (is_removal, edit) =
            match (filter.enabled.contains(&category), filter.enables(category, Some(category))) {
                (true, false) => (true, removal),
                (true, true) => (true, format!("{removal}, and {addition}")),
                (false, _) => (false, addition),
            };
        let field = match is_removal {
            true => "perfetto.protos.TrackEventConfig.enabled_categories",
            false => "perfetto.protos.TrackEventConfig.disabled_categories",
        };
        ConfigEdit { field, edit, saves_bytes, is_drastic: false }
    };
    bytes_by_category.into_iter().map(edit).collect()
}
