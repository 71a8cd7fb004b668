//! Which rows of a tree are shown. The measured tree is never changed for this.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::rendering::{DEFAULT_ROWS, Rendering};
use crate::ops::diff::{Change, Changes};
use crate::profile::{Numbered, PathData, PathTree, Profile, ROOT, Relation, RowId, values};

/// A tree that is longer than this by default has its smallest rows closed.
const COMFORTABLE_LINES: usize = 60;
/// One that is still longer than this has only its heaviest rows. With a diff's files, a title and
/// notes, that keeps it under 300 lines.
const MAX_LINES: usize = 240;
/// A timeline has this many rows by default, since gaps in it would hide its shape.
const DEFAULT_WINDOWS: usize = 120;
/// Those are the rows under this part of the whole: 1%.
const CLOSED_BELOW: u64 = 100;

/// A tree whose rows matter more or less to a reader. Siblings come most important first.
pub trait Weighed {
    type Data: Numbered;

    fn tree(&self) -> &PathTree<Self::Data>;

    /// How much `row` matters, in bytes. It is `None` if the row is not worth showing at all.
    fn importance(&self, row: RowId) -> Option<u64>;

    /// Whether `row` is a window of time. Those are shown in their own order.
    fn is_window(&self, row: RowId) -> bool;
}

/// The limit on the rows at one level in a format for people, if they `are_windows` or not.
pub fn limit(rendering: &Rendering, are_windows: bool) -> usize {
    if are_windows && rendering.rows.is_none() { DEFAULT_WINDOWS } else { rendering.shown_rows() }
}

impl Weighed for Profile {
    type Data = PathData;

    fn tree(&self) -> &PathTree<PathData> {
        &self.rows
    }

    fn importance(&self, row: RowId) -> Option<u64> {
        Some(self.weight(row))
    }

    fn is_window(&self, row: RowId) -> bool {
        Profile::is_window(self, row)
    }
}

impl Weighed for Changes {
    type Data = Change;

    fn tree(&self) -> &PathTree<Change> {
        &self.rows
    }

    fn importance(&self, row: RowId) -> Option<u64> {
        self.rows[row].largest_change
    }

    fn is_window(&self, row: RowId) -> bool {
        self.rows[row].is_window
    }
}

#[derive(Debug, PartialEq)]
pub enum Line {
    /// A closed row has children that are left out for being small.
    Row { row: RowId, level: usize, is_closed: bool },
    /// The children of one row that are past the limit.
    Rest { rows: Vec<RowId>, level: usize },
}

impl Line {
    /// The rows that the line sums up.
    pub fn rows(&self) -> &[RowId] {
        match self {
            Self::Row { row, .. } => std::slice::from_ref(row),
            Self::Rest { rows, .. } => rows,
        }
    }
}

/// A tree, and how its rows stand to the focus.
struct Focused<'t, W> {
    weighed: &'t W,
    relations: Vec<Relation>,
}

/// The children of one row: those that are shown, and the rest. With none shown, the row is closed.
struct ChosenChildren {
    shown: Vec<RowId>,
    rest: Vec<RowId>,
}

/// How many children of one row are shown, and how many it has.
#[derive(Clone, Copy, Default)]
struct ChildCount {
    shown: usize,
    all: usize,
}

impl ChildCount {
    /// The lines that they take, with one for the rest.
    fn lines(self) -> usize {
        if self.shown == 0 { 0 } else { self.all.min(self.shown + 1) }
    }
}

impl<'t, W: Weighed> Focused<'t, W> {
    fn new(weighed: &'t W, rendering: &Rendering) -> Self {
        Self { weighed, relations: weighed.tree().relations(rendering.focus.as_ref()) }
    }

    fn weight(&self, row: RowId) -> u64 {
        self.weighed.importance(row).unwrap_or(0)
    }

    fn children(&self, row: RowId) -> impl Iterator<Item = RowId> {
        let is_wanted = |&child: &RowId| {
            self.relations[child] != Relation::Apart && self.weighed.importance(child).is_some()
        };
        self.weighed.tree().children(row).filter(is_wanted)
    }

    /// As many rows a level as `limit` gives for windows or other rows, and none beneath a row that
    /// weighs less than `least_opened`.
    fn limited(&self, limit: impl Fn(bool) -> usize, least_opened: u64) -> View {
        View::new(self.weighed, |row| {
            let is_small =
                row != ROOT && self.weight(row) < least_opened && self.relations[row].is_covered();
            let mut shown = Vec::from_iter(self.children(row));
            let limit = limit(shown.first().is_some_and(|&first| self.weighed.is_window(first)));
            let rest = shown.split_off(if is_small { 0 } else { limit.min(shown.len()) });
            ChosenChildren { shown, rest }
        })
    }

    /// The weight of each row. One above the matches of a focus matters as much as the heaviest of them.
    fn weights(&self) -> Vec<u64> {
        let tree = self.weighed.tree();
        let mut weights = vec![0; tree.len()];
        for row in tree.ids().rev() {
            if self.relations[row].is_covered() {
                weights[row] = self.weight(row);
            }
            weights[tree[row].parent] = weights[tree[row].parent].max(weights[row]);
        }
        weights
    }
}

pub struct View {
    pub lines: Vec<Line>,
}

impl View {
    pub fn for_people(weighed: &impl Weighed, rendering: &Rendering) -> Self {
        let focused = Focused::new(weighed, rendering);
        let most = |are_windows| limit(rendering, are_windows);
        let view = focused.limited(most, 0);
        if rendering.rows.is_some() || view.lines.len() <= COMFORTABLE_LINES {
            return view;
        }
        let tree = weighed.tree();
        let outermost = match &rendering.focus {
            Some(focus) => tree.matches(focus),
            None => tree.children(ROOT).collect(),
        };
        let whole =
            outermost.into_iter().map(|row| focused.weight(row)).fold(0, u64::saturating_add);
        let view = focused.limited(most, whole / CLOSED_BELOW);
        if view.lines.len() <= MAX_LINES {
            view
        } else {
            Self::fitting(weighed, rendering, MAX_LINES)
        }
    }

    pub fn for_programs(weighed: &impl Weighed, rendering: &Rendering) -> Self {
        Focused::new(weighed, rendering).limited(|_| rendering.stored_rows(), 0)
    }

    /// The top level, and then the heaviest rows, as far as they fit in `room` lines.
    pub fn fitting(weighed: &impl Weighed, rendering: &Rendering, room: usize) -> Self {
        let focused = Focused::new(weighed, rendering);
        let tree = weighed.tree();
        let weights = focused.weights();
        let mut is_shown = vec![false; tree.len()];
        let mut counts = vec![ChildCount::default(); tree.len()];
        let mut waiting = BinaryHeap::new();
        let mut used = 0;
        let mut opened = Some(ROOT);
        loop {
            if let Some(row) = opened.take() {
                for (rank, child) in focused.children(row).enumerate() {
                    let is_needed = row == ROOT && rank < DEFAULT_ROWS;
                    waiting.push((is_needed, weights[child], Reverse(rank), child));
                    counts[row].all += 1;
                }
            }
            let Some((is_needed, _, _, row)) = waiting.pop() else { break };
            let siblings = &mut counts[tree[row].parent];
            let with_row = ChildCount { shown: siblings.shown + 1, ..*siblings };
            let more_lines = with_row.lines() - siblings.lines();
            if is_needed || more_lines == 0 || used + more_lines <= room {
                *siblings = with_row;
                used += more_lines;
                is_shown[row] = true;
                opened = Some(row);
            }
        }
        Self::new(weighed, |row| {
            let (shown, rest) = focused.children(row).partition(|&child| is_shown[child]);
            ChosenChildren { shown, rest }
        })
    }

    fn new(weighed: &impl Weighed, choose: impl Fn(RowId) -> ChosenChildren) -> Self {
        // This queues the lines beneath a row, and says whether it is closed.
        let open = |pending: &mut Vec<Line>, row, level| {
            let ChosenChildren { mut shown, rest } = choose(row);
            if shown.first().is_some_and(|&first| weighed.is_window(first)) {
                shown.sort_by_key(|&row| values::place_in_time(&weighed.tree()[row].label));
            }
            let is_closed = shown.is_empty() && !rest.is_empty();
            if !is_closed && !rest.is_empty() {
                pending.push(Line::Rest { rows: rest, level });
            }
            pending.extend(shown.into_iter().rev().map(|row| Line::Row {
                row,
                level,
                is_closed: false,
            }));
            is_closed
        };
        let mut lines = Vec::new();
        let mut pending = Vec::new();
        open(&mut pending, ROOT, 0);
        while let Some(mut line) = pending.pop() {
            if let Line::Row { row, level, is_closed } = &mut line {
                *is_closed = open(&mut pending, *row, *level + 1);
            }
            lines.push(line);
        }
        Self { lines }
    }

    /// The rows that are shown, parents first.
    pub fn rows(&self) -> impl Iterator<Item = RowId> {
        self.lines.iter().filter_map(|line| match *line {
            Line::Row { row, .. } => Some(row),
            Line::Rest { .. } => None,
        })
    }

    pub fn has_closed_rows(&self) -> bool {
        self.lines.iter().any(|line| matches!(line, Line::Row { is_closed: true, .. }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Format, Input, Profiler, Schema};

    fn shown(focus: Option<&str>, room: usize) -> Vec<String> {
        let profile =
            Profiler::new(&Schema::new()).profile(Input::file("fixtures/trace.pb")).unwrap();
        let focus = focus.map(|focus| focus.parse().unwrap());
        let view =
            View::fitting(&profile, &Rendering { focus, ..Rendering::new(Format::Tree) }, room);
        let text = |line: &Line| match line {
            Line::Row { row, is_closed, .. } => {
                profile.rows[*row].label.to_string() + if *is_closed { "…" } else { "" }
            }
            Line::Rest { rows, .. } => rows.len().to_string(),
        };
        view.lines.iter().map(text).collect()
    }

    #[test]
    fn the_largest_rows_open_first_and_the_top_level_always_shows() {
        assert_eq!(shown(None, 0), ["packet…"]);
        assert_eq!(shown(None, 3), ["packet", "track_event…", "5"]);
        assert_eq!(shown(None, 5), ["packet", "track_event", "debug_annotations…", "4", "5"]);
        assert_eq!(shown(Some("**.track_uuid"), 3), ["packet", "track_event", "track_uuid"]);
    }

    #[test]
    fn rows_fill_their_room_and_never_exceed_it() {
        let all = shown(None, usize::MAX);
        assert!(all.iter().all(|line| !line.ends_with('…') && line.parse::<usize>().is_err()));
        for room in 1..=all.len() {
            assert!((room - 1..=room).contains(&shown(None, room).len()), "{room}");
        }
    }
}
