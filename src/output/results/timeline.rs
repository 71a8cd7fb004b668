//! What a timeline shows: its windows in order, and under them their largest values.

use std::cmp::Reverse;

use super::common;
use super::sizes::{size_cells, size_columns};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::output::document::{NextStep, Space, Table, TextStyle, quote, words};
use crate::output::rendering::Rendering;
use crate::output::units;
use crate::output::view::{DEFAULT_WINDOWS, MAX_LINES};
use crate::profile::timeline::{Timeline, Window};
use crate::profile::{Profile, Sizes};

/// The values under each window, unless a number of rows is asked for.
const DEFAULT_VALUES: usize = 3;

pub fn table<'r>(
    profile: &Profile,
    timeline: &Timeline,
    rendering: &Rendering,
    space: Space,
) -> Table<'r> {
    let fullest_first = fullest_first(profile, timeline);
    let fullest = fullest_first.first().map(|&index| &timeline.windows[index]);
    let full_bar = fullest.map_or(0, |window| measured_bytes(profile, window));
    let row = |sizes: Sizes, full_bar, name| {
        let mut row = size_cells(profile, sizes, full_bar);
        row.push(name);
        row
    };
    let mut rows = Vec::new();
    let mut left_out = Vec::new();
    let value_counts = value_counts(timeline, &fullest_first, rendering, space);
    for (window, value_count) in timeline.windows.iter().zip(value_counts) {
        let Some(value_count) = value_count else {
            left_out.push(window.sizes);
            continue;
        };
        let name = match window.time() {
            Some(time) => words(time),
            None => quote(window.start.to_string()),
        };
        rows.push(row(window.sizes, full_bar, name));
        let Some(key) = timeline.second_key else { continue };
        for &(label, sizes) in &window.ranked_values()[..value_count] {
            let name = match label {
                Some(label) => quote(label.to_string()),
                None => quote(format!("(no {key})")).in_style(TextStyle::Faint),
            };
            rows.push(row(sizes, full_bar, name.at_level(1)));
        }
    }
    // A `full_bar` of 0 draws no bar. With a bar, a sum of many windows would look like a burst.
    if !left_out.is_empty() {
        let name = common::rest_name(counted(left_out.len(), "smaller window"), space);
        rows.push(row(left_out.into_iter().sum(), 0, name));
    }
    if timeline.outside_windows.bytes > 0 {
        rows.push(row(timeline.outside_windows, 0, words("(no time)").in_style(TextStyle::Faint)));
    }
    let mut heading = quote(timeline.time_key);
    if let Some(key) = timeline.second_key {
        heading = heading.and(words(", then ")).and(quote(key));
    }
    Table::new(size_columns(profile, &[], heading, space), rows)
}

fn measured_bytes(profile: &Profile, window: &Window) -> u64 {
    window.sizes.measured(profile.cost.is_some())
}

/// The indexes of the windows, the fullest first.
fn fullest_first(profile: &Profile, timeline: &Timeline) -> Vec<usize> {
    let mut indexes = Vec::from_iter(0..timeline.windows.len());
    indexes.sort_by_key(|&index| Reverse(measured_bytes(profile, &timeline.windows[index])));
    indexes
}

/// For each window, how many of its values are shown, or `None` if the window itself is left out.
/// The fullest windows get room first, and a third of the room is kept for values.
fn value_counts(
    timeline: &Timeline,
    fullest_first: &[usize],
    rendering: &Rendering,
    space: Space,
) -> Vec<Option<usize>> {
    let mut room = match space {
        Space::Screen { rows: Some(rows) } => rows.max(1),
        Space::Screen { rows: None } | Space::Comment if rendering.rows.is_some() => usize::MAX,
        Space::Screen { rows: None } | Space::Comment => MAX_LINES,
    };
    let kept_for_values = if timeline.second_key.is_some() { room / 3 } else { 0 };
    let wanted = rendering.rows_or(DEFAULT_WINDOWS).min(fullest_first.len());
    let shown = wanted.min(room - kept_for_values);
    room -= shown;
    let mut counts = vec![None; timeline.windows.len()];
    for &index in &fullest_first[..shown] {
        let value_count = if timeline.second_key.is_some() {
            timeline.windows[index].ranked_values().len()
        } else {
            0
        };
        let count = rendering.rows_or(DEFAULT_VALUES).min(value_count).min(room);
        counts[index] = Some(count);
        room -= count;
    }
    counts
}

pub fn next_step(profile: &Profile, timeline: &Timeline) -> Option<NextStep> {
    let fullest = timeline.windows.iter().max_by_key(|window| measured_bytes(profile, window))?;
    let settings = Setting::Focus.with(format!("**{}", fullest.start));
    Some(NextStep { lead: "See the fields of the fullest window".into(), settings })
}

/// Why a profile that is split by time has no timeline, if its depth is the reason.
pub fn depth_remark(profile: &Profile) -> Option<Remark> {
    let past = profile.events_past_depth()?;
    let share = units::share(past.bytes, profile.total_bytes());
    Some(remark![
        "a timeline needs ",
        Setting::Depth.with(past.needed_depth),
        format!(" or more, since ftrace events lie that deep. They hold {share}"),
    ])
}
