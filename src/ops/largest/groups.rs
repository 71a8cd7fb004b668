//! Which occurrences may be listed, and which of them may push each other off the list.
//!
//! Whether a guess is a message, what an unknown field is called and whether a value keeps its row
//! are known only after the walk. Occurrence A may push B off the list only if A is sure to match
//! whenever B does. So paths that match or fail together form a group, and each group keeps its own
//! largest occurrences.

use crate::base::path::Label;
use crate::base::pattern::{MatchProgress, Pattern};
use crate::count::plan::{OTHER, Paths};
use crate::count::tally::{NodeId, Step};

/// Paths that match or fail together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// The paths that are sure to match if this unknown field turns out to be a message.
    Beneath(NodeId),
    /// One path, whose match depends on a name or a value that is settled after the walk.
    At(NodeId),
}

impl Group {
    /// The paths that are sure to match.
    pub const CERTAIN: Self = Self::Beneath(NodeId::ROOT);
    /// The unknown fields that are truncated by the end of the input. Such a field is listed only
    /// if it turns out to be a message. `At(ROOT)` has no other use, since the root is not a field.
    pub const TRUNCATED_GUESSES: Self = Self::At(NodeId::ROOT);

    /// A number for the group, below twice the number of nodes.
    pub fn index(self) -> usize {
        match self {
            Self::Beneath(node) => 2 * node.index(),
            Self::At(node) => 2 * node.index() + 1,
        }
    }
}

/// Finds the group of each path of one tally.
pub struct Groups {
    pub pattern: Pattern,
    /// Whether this is a search for repeated values, which takes only known string and bytes
    /// fields.
    pub seeks_values: bool,
    by_node: Vec<PathMatch>,
}

#[derive(Clone, Copy)]
struct PathMatch {
    progress: ProgressBounds,
    /// The nearest unknown field above the path, or else the root.
    depends_on: NodeId,
}

/// How much of the pattern a path has matched, in the best and in the worst case.
#[derive(Clone, Copy)]
struct ProgressBounds {
    possible: MatchProgress,
    certain: MatchProgress,
}

fn is_unknown(paths: &Paths, node: NodeId) -> bool {
    node != NodeId::ROOT && !paths[node].is_known
}

impl Groups {
    pub fn new(pattern: Pattern, seeks_values: bool) -> Self {
        let progress = ProgressBounds { possible: pattern.start(), certain: pattern.start() };
        let root = PathMatch { progress, depends_on: NodeId::ROOT };
        Self { pattern, seeks_values, by_node: vec![root] }
    }

    /// The group of `node`, if it may match.
    pub fn group_of(&mut self, paths: &Paths, node: NodeId) -> Option<Group> {
        for new_node in paths.tally.ids_from(self.by_node.len()) {
            self.by_node.push(self.match_of(paths, new_node));
        }
        let PathMatch { progress, depends_on } = self.by_node[node.index()];
        // The pattern `.` lists only root messages, and other patterns list none.
        let is_root_message = paths[node].depth == 0;
        let is_sought = if self.seeks_values {
            paths.is_text(node)
        } else {
            is_root_message == self.pattern.is_root()
        };
        if !is_sought || !self.pattern.matches(progress.possible) {
            return None;
        }
        if self.pattern.matches(progress.certain) {
            Some(Group::Beneath(depends_on))
        } else {
            Some(Group::At(node))
        }
    }

    /// Whether `node` or a path beneath it may match. [`Self::group_of`] must have seen the node.
    pub fn may_lead_to_match(&self, node: NodeId) -> bool {
        !self.by_node[node.index()].progress.possible.cannot_match_beneath()
    }

    fn match_of(&self, paths: &Paths, node: NodeId) -> PathMatch {
        let parent = paths.tally[node].parent;
        let above = self.by_node[parent.index()];
        let depends_on = if is_unknown(paths, parent) { parent } else { above.depends_on };
        PathMatch { progress: self.progress_at(paths, node, above.progress), depends_on }
    }

    /// The progress at `node`, whose parent has come as far as `above`.
    fn progress_at(&self, paths: &Paths, node: NodeId, above: ProgressBounds) -> ProgressBounds {
        let pattern = &self.pattern;
        let parent = paths.tally[node].parent;
        let number = paths.field_of(node).map(|field| field.number);
        let step = |label: &Label| ProgressBounds {
            possible: pattern.step(above.possible, label, number),
            certain: pattern.step(above.certain, label, number),
        };
        match &paths.tally[node].step {
            // The input's own descriptors may name this field later.
            Step::Field(_)
                if is_unknown(paths, node) && paths[node].embedded_schema().is_some() =>
            {
                // Only a wildcard matches the empty label, and so is sure to match any name.
                let certain = step(&Label::Field("".into())).certain;
                ProgressBounds { possible: pattern.step_any_field(above.possible), certain }
            }
            // A part may end up with no row, a row of its own, or that and one for its type.
            Step::Part(part) => {
                let own = step(&paths.label_of(node)).possible;
                let with_type = pattern.step(own, &Label::Value(part.type_label()), None);
                ProgressBounds { possible: own.union(with_type), certain: above.certain }
            }
            // This value is an id, which is replaced after the walk by a name that could be
            // anything.
            Step::Value(_) if paths.split_at(parent).is_some_and(|split| split.holds_ids()) => {
                ProgressBounds {
                    possible: pattern.step_any_value(above.possible),
                    certain: above.certain,
                }
            }
            // A value may end up in the row `(other)`.
            Step::Value(_) => {
                let own = step(&paths.label_of(node));
                let other = step(&Label::Value(OTHER.into()));
                ProgressBounds {
                    possible: own.possible.union(other.possible),
                    certain: own.certain.intersection(other.certain),
                }
            }
            _ => step(&paths.label_of(node)),
        }
    }
}
