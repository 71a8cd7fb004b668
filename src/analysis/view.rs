//! Which rows of a tree are shown. The measured tree is never changed for this.

use crate::path::Label;
use crate::pattern::Pattern;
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
        let view = Self::new(tree, &relations, selection.shown_rows(), 0);
        if selection.rows.is_some() || view.lines.len() <= COMFORTABLE_LINES {
            return view;
        }
        let outermost = (1..tree.node_count()).filter(|&node| match selection.focus {
            Some(_) => relations[node] == Relation::Outermost,
            None => tree.parent(node) == 0,
        });
        let whole = outermost.fold(0, |sum: u64, node| sum.saturating_add(tree.weight(node)));
        Self::new(tree, &relations, selection.shown_rows(), whole / CLOSED_BELOW)
    }

    pub fn for_programs(tree: &impl Tree, selection: &Selection) -> Self {
        Self::new(tree, &relations(tree, selection.focus.as_ref()), selection.stored_rows(), 0)
    }

    fn new(tree: &impl Tree, relations: &[Relation], limit: usize, least_opened: u64) -> Self {
        let children = |node| tree.children(node).filter(|&it| relations[it] != Relation::Apart);
        let push_children = |pending: &mut Vec<Line>, node, level| {
            let mut shown: Vec<_> = children(node).collect();
            if shown.len() > limit {
                pending.push(Line::Rest { nodes: shown.split_off(limit), level });
            }
            pending.extend(shown.into_iter().rev().map(|node| {
                let is_small = tree.weight(node) < least_opened && relations[node].is_covered();
                Line::Node { node, level, is_closed: is_small && children(node).next().is_some() }
            }));
        };
        let (mut lines, mut pending) = (Vec::new(), Vec::new());
        push_children(&mut pending, 0, 0);
        while let Some(line) = pending.pop() {
            if let Line::Node { node, level, is_closed: false } = line {
                push_children(&mut pending, node, level + 1);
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

#[cfg(feature = "cli")]
pub fn has_match(tree: &impl Tree, pattern: &Pattern) -> bool {
    relations(tree, Some(pattern)).contains(&Relation::Outermost)
}

pub fn path_of(tree: &impl Tree, node: usize) -> String {
    crate::path::join(labels_of(tree, node))
}
