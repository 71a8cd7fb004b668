//! Which occurrences compete with each other.
//!
//! Whether a guess stands, what an unknown field is called and whether a value keeps its row are
//! known only after the walk. An occurrence may push another out only if it is sure to be listed
//! whenever that one is. So paths that stand or fall together share a contest.

use crate::base::path::Label;
use crate::base::pattern::{MatchProgress, Pattern};
use crate::count::plan::{OTHER, Paths};
use crate::count::tally::{NodeId, Step};

pub struct Contests {
    pub pattern: Pattern,
    /// Whether only the strings and bytes of the schema compete.
    pub are_values: bool,
    by_node: Vec<MatchState>,
}

#[derive(Clone, Copy)]
struct MatchState {
    /// How far the path has come through the pattern, at best and at worst.
    possible: MatchProgress,
    certain: MatchProgress,
    /// The nearest unknown field above the path, or else the root.
    depends_on: NodeId,
}

impl Contests {
    pub fn new(pattern: Pattern, are_values: bool) -> Self {
        let start = pattern.start();
        let root = MatchState { possible: start, certain: start, depends_on: NodeId::ROOT };
        Self { pattern, are_values, by_node: vec![root] }
    }

    /// The contest of `node`, if it may match. That of the root holds the matches that are certain.
    pub fn of(&mut self, paths: &Paths, node: NodeId) -> Option<Contest> {
        for id in paths.tally.ids_from(self.by_node.len()) {
            self.by_node.push(self.state(paths, id));
        }
        let state = &self.by_node[node.index()];
        let is_root = paths[node].depth == 0;
        let competes =
            if self.are_values { paths.is_text(node) } else { is_root == self.pattern.is_root() };
        (competes && self.pattern.matches(state.possible)).then(|| {
            match self.pattern.matches(state.certain) {
                true => Contest::Beneath(state.depends_on),
                false => Contest::At(node),
            }
        })
    }

    fn state(&self, paths: &Paths, id: NodeId) -> MatchState {
        let node = &paths.tally[id];
        let pattern = &self.pattern;
        let parent = self.by_node[node.parent.index()];
        let is_unknown = |id: NodeId| id != NodeId::ROOT && !paths[id].is_known;
        let number = paths.field_of(id).map(|field| field.number);
        let stepped = |label: &Label| {
            [parent.possible, parent.certain].map(|progress| pattern.step(progress, label, number))
        };
        let [possible, certain] = match node.step {
            Step::Field(_) if is_unknown(id) && paths[id].embedded_schema().is_some() => {
                // No pattern names the empty label, so only wildcards take it.
                [pattern.step_unnamed(parent.possible), stepped(&Label::Field("".into()))[1]]
            }
            // A part has a row only if there are several. Its type may have one beneath its file's.
            Step::Part(ref part) => {
                let own = stepped(&paths.label_of(id))[0];
                let with_type = pattern.step(own, &Label::Value(part.type_label()), None);
                [own.union(with_type), parent.certain]
            }
            Step::Value(_)
                if paths.split_at(node.parent).is_some_and(|split| split.holds_ids()) =>
            {
                [pattern.step_any_value(parent.possible), parent.certain]
            }
            Step::Value(_) => {
                let own = stepped(&paths.label_of(id));
                let other = stepped(&Label::Value(OTHER.into()));
                [own[0].union(other[0]), own[1].intersection(other[1])]
            }
            _ => stepped(&paths.label_of(id)),
        };
        let depends_on = if is_unknown(node.parent) { node.parent } else { parent.depends_on };
        MatchState { possible, certain, depends_on }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contest {
    /// The paths that match if this node is entered.
    Beneath(NodeId),
    /// One path, whose match depends on a name.
    At(NodeId),
}

impl Contest {
    pub const CERTAIN: Self = Self::Beneath(NodeId::ROOT);

    /// A number for the contest, below twice the number of nodes.
    pub fn index(self) -> usize {
        match self {
            Self::Beneath(node) => 2 * node.index(),
            Self::At(node) => 2 * node.index() + 1,
        }
    }
}
