//! Edits that turn off a category of track events. Each saves the events that would then stop.

use std::collections::BTreeMap;

use super::category_filter::{Filter, filters_of};
use super::edit::{Change, Edit};
use super::trace::{Trace, size_named};
use crate::base::path;

/// Chromium names its threads and processes in this category, so it is never turned off.
const METADATA: &str = "__metadata";

/// Chromium writes the events of this category from a data source of their own, whatever its
/// `track_event_config` says. Versions without that source write them as they do any other.
const HISTOGRAM_CATEGORY: &str = "disabled-by-default-histogram_samples";
const HISTOGRAM_SOURCE: &str = "org.chromium.histogram_sample";

pub fn edits(trace: &Trace) -> Vec<Edit> {
    let Some(filters) = filters_of(&trace.sources) else { return Vec::new() };
    let mut bytes_by_category = BTreeMap::<&str, u64>::new();
    for group in trace.category_groups.iter().filter(|group| is_verbatim(&group.name)) {
        // An event is written while any of its categories is on. So its bytes count for a category
        // only if that is the only one of them that is on.
        if let [only] = enabled_members(&group.name, &filters)[..] {
            *bytes_by_category.entry(only).or_default() += group.bytes;
        }
    }
    bytes_by_category.remove(METADATA);
    let mut edits = Vec::new();
    if let Some(edit) = remove_histogram_source(trace, &filters) {
        bytes_by_category.remove(HISTOGRAM_CATEGORY);
        edits.push(edit);
    }
    for (category, bytes) in bytes_by_category {
        if let Some(changes) = turn_off(category, &filters) {
            edits.push(Edit::saving(changes, bytes));
        }
    }
    edits
}

/// The bytes of the track events that some other data source than `track_event` has written.
pub fn track_event_bytes_of_other_sources(trace: &Trace) -> u64 {
    let Some(filters) = filters_of(&trace.sources) else { return 0 };
    let has_histogram_source = !trace.sources_named(HISTOGRAM_SOURCE).is_empty();
    let mut bytes = 0;
    for group in trace.category_groups.iter().filter(|group| is_verbatim(&group.name)) {
        let is_of_histogram_source = has_histogram_source && group.name == HISTOGRAM_CATEGORY;
        if is_of_histogram_source || enabled_members(&group.name, &filters).is_empty() {
            bytes += group.bytes;
        }
    }
    bytes
}

/// Whether this value of the key is a list of categories just as the trace spells it. A placeholder
/// such as `(other)` is not, and nor is a value that was shortened or escaped.
fn is_verbatim(group: &str) -> bool {
    !group.starts_with('(') && !path::is_shortened(group) && !group.contains('\\')
}

/// The categories in a `group`, such as `ipc,toplevel`, that any of the `filters` may turn on.
fn enabled_members<'g>(group: &'g str, filters: &[Filter]) -> Vec<&'g str> {
    let may_be_on = |member: &&str| filters.iter().any(|filter| filter.may_enable(member));
    group.split(',').filter(may_be_on).collect()
}

fn turn_off(category: &str, filters: &[Filter]) -> Option<Vec<Change>> {
    // In a config such a name would be a pattern, and turn off other categories too.
    if category.is_empty() || category.contains(['*', '?']) {
        return None;
    }
    let mut changes = Vec::new();
    for filter in filters {
        changes.extend(filter.turn_off(category)?);
    }
    Some(changes)
}

/// Removes the histogram source. Its category is turned off too, since DevTools adds the source
/// wherever it finds the category.
fn remove_histogram_source(trace: &Trace, filters: &[Filter]) -> Option<Edit> {
    let mut changes = trace.removal_of(HISTOGRAM_SOURCE);
    if changes.is_empty() {
        return None;
    }
    changes.extend(turn_off(HISTOGRAM_CATEGORY, filters).unwrap_or_default());
    Some(Edit::saving(changes, size_named(trace.category_groups, HISTOGRAM_CATEGORY).bytes))
}
