//! Which rows of a tree are shown. The measured tree is never changed for this.
//!
//! Rows are left out in two ways. The last children of a row may share one line for the rest, such
//! as `(5 more)`. Or a row is closed, and shows none of its children.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::rendering::{DEFAULT_ROWS, Rendering};
use crate::base::path::{self, Label};
use crate::base::placeholder::FTRACE_PACKET;
use crate::ops::diff::{Change, Changes};
use crate::profile::{MatchRelation, Numbered, PathData, PathTree, Profile, ROOT, RowId, values};

/// By default, a tree that is longer than this has its small rows closed.
const COMFORTABLE_LINES: usize = 60;
/// A row is small if its importance is less than the total divided by this.
const SMALL_ROW_DIVISOR: u64 = 100;
/// A tree that is longer than this even with its small rows closed keeps only its most important
/// rows. With a diff's files, a title and notes, a result then stays under 300 lines.
pub const MAX_LINES: usize = 240;
/// This many rows of the top level are shown even in a window that has no room.
const MIN_TOP_LEVEL_ROWS: usize = 3;
/// This many windows of time are shown by default. It is high, since gaps would distort a timeline.
pub const DEFAULT_WINDOWS: usize = 120;

/// A tree whose rows can be ranked: a profile by size, or a diff by change. Siblings come in that order.
pub trait RankedTree {
    type Data: Numbered;

    fn tree(&self) -> &PathTree<Self::Data>;

    /// How much `row` matters, in bytes. It is `None` for a row of a diff in which nothing changed.
    fn importance(&self, row: RowId) -> Option<u64>;

    /// Whether `row` is a window of time. Windows are shown in order of time, and not of size.
    fn is_window(&self, row: RowId) -> bool;
}

/// The limit on the rows at one level in a format for people.
pub fn rows_per_level(rendering: &Rendering, are_windows: bool) -> usize {
    if are_windows { rendering.rows_or(DEFAULT_WINDOWS) } else { rendering.shown_rows() }
}

fn is_ftrace(label: &Label) -> bool {
    label.text() == FTRACE_PACKET
}

/// Whether `row` is a `["(ftrace)"]` beneath another. A packet of ftrace events has that value for
/// every key, so two keys give it the path `packet["(ftrace)"]["(ftrace)"]`. Formats for people
/// skip the second, and show its children in its place.
pub fn is_repeated_ftrace<T>(tree: &PathTree<T>, row: RowId) -> bool {
    is_ftrace(&tree[row].label) && tree.labels_of(tree[row].parent).into_iter().any(is_ftrace)
}

/// The path of `row` with at most one `["(ftrace)"]`. As a pattern it still matches the row.
pub fn shown_path<T>(tree: &PathTree<T>, row: RowId) -> String {
    let mut labels = Vec::new();
    for label in tree.labels_of(row) {
        let is_repeated = is_ftrace(label) && labels.contains(&label);
        if !is_repeated {
            labels.push(label);
        }
    }
    path::join(labels)
}

impl RankedTree for Profile {
    type Data = PathData;

    fn tree(&self) -> &PathTree<PathData> {
        &self.rows
    }

    fn importance(&self, row: RowId) -> Option<u64> {
        Some(self.measured_bytes(row))
    }

    fn is_window(&self, row: RowId) -> bool {
        Profile::is_window(self, row)
    }
}

impl RankedTree for Changes {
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
    /// A closed row has children, but shows none.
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

/// A tree, with the relation of each row to the focus pattern.
struct FocusedTree<'t, W> {
    weighed: &'t W,
    relations: Vec<MatchRelation>,
    /// People get fewer rows by default than programs, no unchanged ones, and no repeated
    /// `["(ftrace)"]`.
    is_for_people: bool,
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
    /// The lines that the children take, with one for the rest unless their parent is closed.
    fn lines(self) -> usize {
        if self.shown == 0 { 0 } else { self.all.min(self.shown + 1) }
    }
}

/// A row that [`View::fitting`] may show next. Candidates are taken from a max-heap, and the
/// derived `Ord` compares these fields in the order of their declaration.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Whether it is shown even if there is no room.
    is_needed: bool,
    importance: u64,
    rank_among_siblings: Reverse<usize>,
    row: RowId,
}

impl<'t, W: RankedTree> FocusedTree<'t, W> {
    fn new(weighed: &'t W, rendering: &Rendering) -> Self {
        let relations = weighed.tree().relations(rendering.focus.as_ref());
        Self { weighed, relations, is_for_people: true }
    }

    fn importance(&self, row: RowId) -> u64 {
        self.weighed.importance(row).unwrap_or(0)
    }

    fn children(&self, row: RowId) -> impl Iterator<Item = RowId> {
        let is_wanted = |&child: &RowId| {
            let is_hidden = self.is_for_people && self.weighed.importance(child).is_none();
            self.relations[child] != MatchRelation::Apart && !is_hidden
        };
        self.weighed.tree().children(row).filter(is_wanted)
    }

    /// Shows as many rows at each level as `rendering` asks for, and closes the rows whose
    /// importance is under `close_below`. A value of 0 closes none.
    fn limited(&self, rendering: &Rendering, close_below: u64) -> View {
        View::new(self, |row| {
            let mut children = Vec::from_iter(self.children(row));
            let is_small = self.importance(row) < close_below;
            if row != ROOT && is_small && self.relations[row].is_covered() {
                return ChosenChildren { shown: Vec::new(), rest: children };
            }
            let limit = if self.is_for_people {
                rows_per_level(rendering, are_windows(self.weighed, &children))
            } else {
                rendering.rows_for_programs()
            };
            let rest = children.split_off(limit.min(children.len()));
            ChosenChildren { shown: children, rest }
        })
    }

    /// For each row, the importance by which it is ranked. A row above the matches of a focus takes
    /// that of the most important match beneath it.
    fn importances(&self) -> Vec<u64> {
        let tree = self.weighed.tree();
        let mut importances = vec![0; tree.len()];
        for row in tree.ids().rev() {
            if self.relations[row].is_covered() {
                importances[row] = self.importance(row);
            }
            let parent = tree[row].parent;
            importances[parent] = importances[parent].max(importances[row]);
        }
        importances
    }
}

fn are_windows(weighed: &impl RankedTree, siblings: &[RowId]) -> bool {
    siblings.first().is_some_and(|&first| weighed.is_window(first))
}

/// The lines that are shown of a tree, from the top down.
pub struct View {
    pub lines: Vec<Line>,
}

impl View {
    /// Twenty rows a level, and fewer if that would be long, unless a number is asked for.
    pub fn for_people(weighed: &impl RankedTree, rendering: &Rendering) -> Self {
        let focused = FocusedTree::new(weighed, rendering);
        let view = focused.limited(rendering, 0);
        if rendering.rows.is_some() || view.lines.len() <= COMFORTABLE_LINES {
            return view;
        }
        let tree = weighed.tree();
        let outermost = match &rendering.focus {
            Some(focus) => tree.matches(focus),
            None => tree.children(ROOT).collect(),
        };
        let whole =
            outermost.into_iter().map(|row| focused.importance(row)).fold(0, u64::saturating_add);
        let view = focused.limited(rendering, whole / SMALL_ROW_DIVISOR);
        if view.lines.len() <= MAX_LINES {
            view
        } else {
            Self::fitting(weighed, rendering, MAX_LINES)
        }
    }

    /// Every row, also the unchanged ones of a diff, unless a number or a focus is asked for.
    pub fn for_programs(weighed: &impl RankedTree, rendering: &Rendering) -> Self {
        let focused = FocusedTree { is_for_people: false, ..FocusedTree::new(weighed, rendering) };
        focused.limited(rendering, 0)
    }

    /// The top level, and then the most important rows, as far as they fit in `room` lines.
    pub fn fitting(weighed: &impl RankedTree, rendering: &Rendering, room: usize) -> Self {
        let focused = FocusedTree::new(weighed, rendering);
        let tree = weighed.tree();
        let importances = focused.importances();
        let mut is_shown = vec![false; tree.len()];
        let mut counts = vec![ChildCount::default(); tree.len()];
        // One line may be needed for the rest of the top level.
        let top_level_rows = room.saturating_sub(1).clamp(MIN_TOP_LEVEL_ROWS, DEFAULT_ROWS);
        let mut used = 0;
        let rank_among_siblings = Reverse(0);
        let root = Candidate { is_needed: true, importance: 0, rank_among_siblings, row: ROOT };
        let mut candidates = BinaryHeap::from([root]);
        while let Some(Candidate { is_needed, row, .. }) = candidates.pop() {
            if row != ROOT {
                let siblings = &mut counts[tree[row].parent];
                let with_row = ChildCount { shown: siblings.shown + 1, ..*siblings };
                // This is 0 for the last hidden sibling, which replaces the line `(1 more)`.
                let more_lines = with_row.lines() - siblings.lines();
                if !is_needed && more_lines > 0 && used + more_lines > room {
                    continue;
                }
                *siblings = with_row;
                used += more_lines;
                is_shown[row] = true;
            }
            for (rank, child) in focused.children(row).enumerate() {
                candidates.push(Candidate {
                    is_needed: row == ROOT && rank < top_level_rows,
                    importance: importances[child],
                    rank_among_siblings: Reverse(rank),
                    row: child,
                });
                counts[row].all += 1;
            }
        }
        Self::new(&focused, |row| {
            let (shown, rest) = focused.children(row).partition(|&child| is_shown[child]);
            ChosenChildren { shown, rest }
        })
    }

    /// The lines of a tree in which each row shows the children that `choose` picks for it.
    fn new(
        focused: &FocusedTree<impl RankedTree>,
        choose: impl Fn(RowId) -> ChosenChildren,
    ) -> Self {
        let tree = focused.weighed.tree();
        // This pushes the lines of a row's children, last first, and returns whether it is closed.
        let queue_children = |pending: &mut Vec<Line>, row, level| {
            let ChosenChildren { mut shown, mut rest } = choose(row);
            // A repeated `["(ftrace)"]` has no siblings: each key gives those packets that value.
            while focused.is_for_people && shown.len() == 1 && is_repeated_ftrace(tree, shown[0]) {
                ChosenChildren { shown, rest } = choose(shown[0]);
            }
            if shown.is_empty() {
                return !rest.is_empty();
            }
            if are_windows(focused.weighed, &shown) {
                shown.sort_by_key(|&row| values::window_sort_key(&tree[row].label));
            }
            if !rest.is_empty() {
                pending.push(Line::Rest { rows: rest, level });
            }
            for row in shown.into_iter().rev() {
                pending.push(Line::Row { row, level, is_closed: false });
            }
            false
        };
        let mut lines = Vec::new();
        let mut pending = Vec::new();
        queue_children(&mut pending, ROOT, 0);
        while let Some(mut line) = pending.pop() {
            if let Line::Row { row, level, is_closed } = &mut line {
                *is_closed = queue_children(&mut pending, *row, *level + 1);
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
