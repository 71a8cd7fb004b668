//! Which rows of a tree are shown. The measured tree is never changed for this.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::path::Label;
use crate::base::pattern::Pattern;
use crate::profile::{Profile, RowId};

/// A tree in which node 0 is the root, and each node comes after its parent.
pub trait Tree {
    fn node_count(&self) -> usize;
    fn parent(&self, node: usize) -> usize;
    fn label(&self, node: usize) -> &Label;
    /// The most important first.
    fn children(&self, node: usize) -> impl Iterator<Item = usize>;
    /// How much the node matters, in bytes.
    fn weight(&self, node: usize) -> u64;
}

impl Tree for Profile {
    fn node_count(&self) -> usize {
        self.rows.len()
    }

    fn parent(&self, row: RowId) -> RowId {
        self.rows[row].parent
    }

    fn label(&self, row: RowId) -> &Label {
        &self.rows[row].label
    }

    fn children(&self, row: RowId) -> impl Iterator<Item = RowId> {
        Profile::children(self, row)
    }

    fn weight(&self, row: RowId) -> u64 {
        if self.cost.is_some() { self.rows[row].compressed_bytes } else { self.rows[row].bytes }
    }
}

/// How a node stands to a pattern.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Apart,
    /// A match lies beneath it.
    Above,
    /// It matches, and nothing above it does.
    Outermost,
    /// It lies beneath a match.
    Within,
}

impl Relation {
    pub fn is_covered(self) -> bool {
        matches!(self, Self::Outermost | Self::Within)
    }
}

/// By node. Without a pattern, all nodes are within.
pub fn relations(tree: &impl Tree, pattern: Option<&Pattern>) -> Vec<Relation> {
    let Some(pattern) = pattern else { return vec![Relation::Within; tree.node_count()] };
    let (mut progress, mut relations) = (vec![pattern.start()], vec![Relation::Above]);
    for node in 1..tree.node_count() {
        let parent = tree.parent(node);
        progress.push(pattern.step(progress[parent], tree.label(node)));
        relations.push(match pattern.matches(progress[node]) {
            _ if relations[parent].is_covered() => Relation::Within,
            true => Relation::Outermost,
            false => Relation::Apart,
        });
    }
    for node in (1..tree.node_count()).rev() {
        let parent = tree.parent(node);
        if relations[node] != Relation::Apart && relations[parent] == Relation::Apart {
            relations[parent] = Relation::Above;
        }
    }
    relations
}

/// Whether `pattern` could match a field that the row of a late value, or `(other)`, does not show.
pub fn may_be_hidden(profile: &Profile, pattern: &Pattern) -> bool {
    let relations = relations(profile, Some(pattern));
    let uncovered = profile.rows_without_fields.iter().filter(|&&row| !relations[row].is_covered());
    uncovered.copied().any(|row| {
        let labels = labels_of(profile, row).into_iter();
        let progress = labels.fold(pattern.start(), |at, label| pattern.step(at, label));
        !pattern.step_unnamed(progress).is_hopeless()
    })
}

/// What the user asked to see.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Rows a level; 0 is all. `None` leaves it to the format.
    pub rows: Option<usize>,
    pub focus: Option<Pattern>,
}

const DEFAULT_ROWS: usize = 20;
/// A tree that is longer than this by default has its smallest rows closed.
const COMFORTABLE_LINES: usize = 60;
/// Those are the rows under this part of the whole: 1%.
const CLOSED_BELOW: u64 = 100;

impl Selection {
    /// The limit in a format that people read.
    pub fn shown_rows(&self) -> usize {
        self.rows.map_or(DEFAULT_ROWS, |_| self.stored_rows())
    }

    /// The limit in a format that programs read, where nothing is cut unless asked.
    pub fn stored_rows(&self) -> usize {
        self.rows.filter(|&rows| rows > 0).unwrap_or(usize::MAX)
    }
}

#[derive(Debug, PartialEq)]
pub enum Line {
    /// A closed node has children that are left out for being small.
    Node { node: usize, level: usize, is_closed: bool },
    /// The children of one node that are past the limit.
    Rest { nodes: Vec<usize>, level: usize },
}

impl Line {
    /// The nodes that the line sums up.
    pub fn nodes(&self) -> &[usize] {
        match self {
            Self::Node { node, .. } => std::slice::from_ref(node),
            Self::Rest { nodes, .. } => nodes,
        }
    }
}

pub struct View {
    pub lines: Vec<Line>,
}

impl View {
    pub fn for_people(tree: &impl Tree, selection: &Selection) -> Self {
        let relations = relations(tree, selection.focus.as_ref());
        let view = Self::limited(tree, &relations, selection.shown_rows(), 0);
        if selection.rows.is_some() || view.lines.len() <= COMFORTABLE_LINES {
            return view;
        }
        let outermost = (1..tree.node_count()).filter(|&node| match selection.focus {
            Some(_) => relations[node] == Relation::Outermost,
            None => tree.parent(node) == 0,
        });
        let whole = outermost.fold(0, |sum: u64, node| sum.saturating_add(tree.weight(node)));
        Self::limited(tree, &relations, selection.shown_rows(), whole / CLOSED_BELOW)
    }

    pub fn for_programs(tree: &impl Tree, selection: &Selection) -> Self {
        Self::limited(tree, &relations(tree, selection.focus.as_ref()), selection.stored_rows(), 0)
    }

    /// The top level, and then the heaviest rows, as far as they fit in `room` lines.
    pub fn fitting(tree: &impl Tree, selection: &Selection, room: usize) -> Self {
        let relations = relations(tree, selection.focus.as_ref());
        let children = |node| tree.children(node).filter(|&it| relations[it] != Relation::Apart);
        // A row above the matches of a focus matters as much as the heaviest of them.
        let mut weights = vec![0; tree.node_count()];
        for node in (1..tree.node_count()).rev() {
            if relations[node].is_covered() {
                weights[node] = tree.weight(node);
            }
            weights[tree.parent(node)] = weights[tree.parent(node)].max(weights[node]);
        }
        let (mut is_shown, mut waiting) = (vec![false; tree.node_count()], BinaryHeap::new());
        // By node: how many of its children are shown, and how many it has.
        let (mut counts, mut used) = (vec![(0, 0); tree.node_count()], 0);
        let lines = |(shown, all): (usize, usize)| if shown == 0 { 0 } else { all.min(shown + 1) };
        let mut opened = Some(0);
        loop {
            if let Some(node) = opened.take() {
                for (rank, child) in children(node).enumerate() {
                    let is_needed = node == 0 && rank < DEFAULT_ROWS;
                    waiting.push((is_needed, weights[child], Reverse(rank), child));
                    counts[node].1 += 1;
                }
            }
            let Some((is_needed, _, _, node)) = waiting.pop() else { break };
            let siblings = &mut counts[tree.parent(node)];
            let cost = lines((siblings.0 + 1, siblings.1)) - lines(*siblings);
            if is_needed || cost == 0 || used + cost <= room {
                (siblings.0, used, is_shown[node], opened) =
                    (siblings.0 + 1, used + cost, true, Some(node));
            }
        }
        Self::new(|node| children(node).partition(|&child| is_shown[child]))
    }

    /// At most `limit` rows a level, and none beneath a row that weighs less than `least_opened`.
    fn limited(tree: &impl Tree, relations: &[Relation], limit: usize, least_opened: u64) -> Self {
        Self::new(|node| {
            let children = tree.children(node).filter(|&it| relations[it] != Relation::Apart);
            let is_small =
                node > 0 && tree.weight(node) < least_opened && relations[node].is_covered();
            let mut shown = Vec::from_iter(children);
            let rest = shown.split_off(if is_small { 0 } else { limit.min(shown.len()) });
            (shown, rest)
        })
    }

    /// `children` gives those of a node that are shown, and the rest. With none shown, it is closed.
    fn new(children: impl Fn(usize) -> (Vec<usize>, Vec<usize>)) -> Self {
        let open = |pending: &mut Vec<Line>, node, level| {
            let (shown, nodes) = children(node);
            let is_closed = shown.is_empty() && !nodes.is_empty();
            if !is_closed && !nodes.is_empty() {
                pending.push(Line::Rest { nodes, level });
            }
            let lines = shown.into_iter().map(|node| Line::Node { node, level, is_closed: false });
            pending.extend(lines.rev());
            is_closed
        };
        let (mut lines, mut pending) = (Vec::new(), Vec::new());
        open(&mut pending, 0, 0);
        while let Some(mut line) = pending.pop() {
            if let Line::Node { node, level, is_closed } = &mut line {
                *is_closed = open(&mut pending, *node, *level + 1);
            }
            lines.push(line);
        }
        Self { lines }
    }

    /// The nodes that are shown, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        self.lines.iter().filter_map(|line| match *line {
            Line::Node { node, .. } => Some(node),
            Line::Rest { .. } => None,
        })
    }

    pub fn has_closed_nodes(&self) -> bool {
        self.lines.iter().any(|line| matches!(line, Line::Node { is_closed: true, .. }))
    }
}

/// From the root down to `node`.
pub fn labels_of(tree: &impl Tree, node: usize) -> Vec<&Label> {
    let upwards = std::iter::successors(Some(node), |&node| Some(tree.parent(node)));
    let mut labels: Vec<_> =
        upwards.take_while(|&node| node != 0).map(|node| tree.label(node)).collect();
    labels.reverse();
    labels
}

pub fn has_match(tree: &impl Tree, pattern: &Pattern) -> bool {
    relations(tree, Some(pattern)).contains(&Relation::Outermost)
}

pub fn path_of(tree: &impl Tree, node: usize) -> String {
    crate::base::path::join(labels_of(tree, node))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Input, Profiler, Schema};

    fn shown(focus: Option<&str>, room: usize) -> Vec<String> {
        let profile = Profiler::new(&Schema::new()).profile(Input::file("fixtures/trace.pb"));
        let (profile, focus) = (profile.unwrap(), focus.map(|it| it.parse().unwrap()));
        let view = View::fitting(&profile, &Selection { rows: None, focus }, room);
        let text = |line: &Line| match line {
            Line::Node { node, is_closed, .. } => {
                profile.label(*node).to_string() + if *is_closed { "…" } else { "" }
            }
            Line::Rest { nodes, .. } => nodes.len().to_string(),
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
        assert!(all.iter().all(|it| !it.ends_with('…') && it.parse::<usize>().is_err()));
        for room in 1..=all.len() {
            assert!((room - 1..=room).contains(&shown(None, room).len()), "{room}");
        }
    }
}
