//! Which categories of track events a data source turns on, and the changes that turn one off.

use super::edit::{Action, Block, Change, Line, SourceName, Value};
use super::trace::{MAX_LINES, Source, texts};
use crate::count::dialect::reading::last_payload;

/// The edit of a category has a change for each filter. With more of them, nobody could follow it.
const MAX_FILTERS: usize = 10;

/// A data source that writes track events by their category.
pub enum Filter {
    Sdk(SdkFilter),
    Json(JsonFilter),
}

/// The `track_event_config` of the data source `track_event`, as Perfetto's SDK reads it.
pub struct SdkFilter {
    source: SourceName,
    /// Whether the data source has a `track_event_config` at all.
    has_block: bool,
    enabled: Vec<String>,
    disabled: Vec<String>,
    /// Whether it has any `enabled_tags`. A trace does not say which tags a category has, so any
    /// category may then be on.
    enables_tags: bool,
}

/// The JSON of the data source `org.chromium.trace_event`, which older versions of Chromium have.
/// They read no `track_event_config`, and the SDK reads no JSON.
pub struct JsonFilter {
    source: SourceName,
    lists: JsonLists,
}

#[derive(serde::Deserialize)]
struct JsonLists {
    #[serde(default)]
    included_categories: Vec<String>,
    #[serde(default)]
    excluded_categories: Vec<String>,
}

/// The filters of all the `sources`, or `None` if one of them cannot be read or there are too many.
pub fn filters_of(sources: &[Source]) -> Option<Vec<Filter>> {
    let mut filters = Vec::new();
    for source in sources {
        match source.id.name.as_str() {
            "track_event" => filters.push(Filter::Sdk(SdkFilter::of(source))),
            "org.chromium.trace_event" => filters.push(Filter::Json(JsonFilter::of(source)?)),
            _ => {}
        }
    }
    let line_count: usize = filters.iter().map(Filter::line_count).sum();
    if filters.len() > MAX_FILTERS || line_count > MAX_LINES {
        return None;
    }
    Some(filters)
}

impl Filter {
    /// Whether `category` may be on. If this is false, the source writes none of its events.
    pub fn may_enable(&self, category: &str) -> bool {
        match self {
            Self::Sdk(filter) => filter.enables_tags || filter.enables(category),
            Self::Json(filter) => filter.enables(category),
        }
    }

    /// The changes that turn `category` off and leave the others as they are. There are none if it
    /// is off already. Returns `None` if no change is sure to work.
    pub fn turn_off(&self, category: &str) -> Option<Vec<Change>> {
        if !self.may_enable(category) {
            return Some(Vec::new());
        }
        match self {
            Self::Sdk(filter) => filter.turn_off(category),
            Self::Json(filter) => filter.turn_off(category),
        }
    }

    fn line_count(&self) -> usize {
        match self {
            Self::Sdk(filter) => filter.enabled.len() + filter.disabled.len(),
            Self::Json(JsonFilter { lists, .. }) => {
                lists.included_categories.len() + lists.excluded_categories.len()
            }
        }
    }
}

/// How well a line of a `track_event_config` fits a category. The best fit decides.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    Wildcard,
    Prefix,
    Exact,
}

fn fit(pattern: &str, category: &str) -> Fit {
    match pattern.split_once('*') {
        None if pattern == category => Fit::Exact,
        Some(("", _)) => Fit::Wildcard,
        Some((prefix, _)) if category.starts_with(prefix) => Fit::Prefix,
        _ => Fit::None,
    }
}

fn best_fit(patterns: &[String], category: &str) -> Fit {
    patterns.iter().map(|pattern| fit(pattern, category)).max().unwrap_or(Fit::None)
}

/// The `patterns` without those that are just `category`.
fn without(patterns: &[String], category: &str) -> Vec<String> {
    patterns.iter().filter(|pattern| *pattern != category).cloned().collect()
}

impl SdkFilter {
    fn of(source: &Source) -> Self {
        const TRACK_EVENT_CONFIG: u32 = 113;
        const DISABLED_CATEGORIES: u32 = 1;
        const ENABLED_CATEGORIES: u32 = 2;
        const ENABLED_TAGS: u32 = 4;
        let block = last_payload(source.config, TRACK_EVENT_CONFIG);
        let lines = |number| {
            let lines = texts(block.unwrap_or_default(), number);
            Vec::from_iter(lines.into_iter().map(str::to_owned))
        };
        Self {
            source: source.id.clone(),
            has_block: block.is_some(),
            enabled: lines(ENABLED_CATEGORIES),
            disabled: lines(DISABLED_CATEGORIES),
            enables_tags: !lines(ENABLED_TAGS).is_empty(),
        }
    }

    /// A line that enables wins a tie, and a category that no line fits is on. That holds for the
    /// prefix `disabled-by-default-` too: since v52, only a tag keeps such a category off.
    fn enables(&self, category: &str) -> bool {
        best_fit(&self.enabled, category) >= best_fit(&self.disabled, category)
    }

    fn turn_off(&self, category: &str) -> Option<Vec<Change>> {
        if self.enables_tags {
            return None;
        }
        let disabling = Line::text("disabled_categories", category);
        if !self.has_block {
            let block = Line { name: "track_event_config", value: Value::Block(vec![disabling]) };
            let action = Action::Add(block);
            return Some(vec![Change { block: Block::Source(self.source.clone()), action }]);
        }
        let change = |action| Change { block: Block::TrackEvent(self.source.clone()), action };
        let mut changes = Vec::new();
        let others = without(&self.enabled, category);
        let copies = self.enabled.len() - others.len();
        if copies > 0 {
            let enabling = Line::text("enabled_categories", category);
            changes.push(change(Action::removal(enabling, copies)));
        }
        if best_fit(&others, category) >= best_fit(&self.disabled, category) {
            changes.push(change(Action::Add(disabling)));
        }
        Some(changes)
    }
}

/// In Chromium's JSON, only a pattern that has this prefix turns on a category that has it.
fn is_off_by_default(category: &str) -> bool {
    category.starts_with("disabled-by-default-")
}

/// Chromium's patterns may have `*` and `?` anywhere. Only the text before the first is compared,
/// so this may be true of a category that Chromium would not match.
fn may_match(pattern: &str, category: &str) -> bool {
    match pattern.split_once(['*', '?']) {
        Some((prefix, _)) => category.starts_with(prefix),
        None => pattern == category,
    }
}

fn may_include(included: &[String], category: &str) -> bool {
    included.iter().any(|pattern| {
        is_off_by_default(pattern) == is_off_by_default(category) && may_match(pattern, category)
    })
}

/// Whether Chromium records every ordinary category that is not excluded.
fn includes_all(included: &[String]) -> bool {
    included.iter().all(|pattern| is_off_by_default(pattern))
}

impl JsonFilter {
    fn of(source: &Source) -> Option<Self> {
        const CHROME_CONFIG: u32 = 101;
        const TRACE_CONFIG: u32 = 1;
        let json = last_payload(last_payload(source.config, CHROME_CONFIG)?, TRACE_CONFIG)?;
        Some(Self { source: source.id.clone(), lists: serde_json::from_slice(json).ok()? })
    }

    fn excludes(&self, pattern: &str) -> bool {
        self.lists.excluded_categories.iter().any(|excluded| excluded == pattern)
    }

    /// Whether `category` is on although no pattern includes it.
    fn is_on_by_default(&self, category: &str) -> bool {
        let is_excluded = self.excludes(category) || self.excludes("*");
        includes_all(&self.lists.included_categories)
            && !is_off_by_default(category)
            && !is_excluded
    }

    fn enables(&self, category: &str) -> bool {
        may_include(&self.lists.included_categories, category) || self.is_on_by_default(category)
    }

    fn turn_off(&self, category: &str) -> Option<Vec<Change>> {
        let block = Block::ChromiumJson(self.source.clone());
        if self.is_on_by_default(category) {
            let action = Action::Add(Line::text("excluded_categories", category));
            return Some(vec![Change { block, action }]);
        }
        let included = &self.lists.included_categories;
        let others = without(included, category);
        // If another pattern includes the category, no line can turn it off, since inclusion wins
        // over exclusion.
        if may_include(&others, category) {
            return None;
        }
        // With no ordinary category included, Chromium records them all, so the last must stay.
        if includes_all(&others) && !includes_all(included) && !self.excludes("*") {
            return None;
        }
        let line = Line::text("included_categories", category);
        Some(vec![Change { block, action: Action::removal(line, included.len() - others.len()) }])
    }
}
