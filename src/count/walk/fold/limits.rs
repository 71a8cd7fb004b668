//! The limits on paths. They are applied in input order, so that they cut off the same paths on any
//! number of threads.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::require_room_for_paths;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::{counted, with_commas};
use crate::count::plan::{Action, MAX_GUESS_PATHS, MAX_LEVELS, MAX_NODES, MAX_PATHS, Paths, Rule};
use crate::count::tally::{NodeId, Step, Votes};

/// In a split by time, each window repeats the paths of a whole trace. Past this many paths, which
/// take about 30 MiB, windows get no new fields if the plan allows that.
const MAX_PATHS_WITH_WINDOW_FIELDS: usize = 60_000;

const PATHS_BETWEEN_MEMORY_CHECKS: usize = 1 << 15;

pub struct Limits {
    /// The number of nodes that are beneath no guess, without the root and the parts.
    certain_paths: usize,
    /// The number of nodes beneath guesses that have not been refuted.
    guessed_paths: usize,
    /// By node index: the number of paths beneath the node if it is or lies in a guess, else 0.
    descendants: Vec<u32>,
    /// An outermost guess with more paths than this beneath it is refuted, and shown as `bytes`.
    /// The allowance falls only if guesses would together pass the limit on paths.
    guess_allowance: u32,
}

/// Whether a path with this rule ends the run.
pub fn is_too_deep(rule: &Rule) -> bool {
    rule.depth > MAX_LEVELS && rule.action == Action::Enter && rule.guess_depth.is_none()
}

fn refusal(excess: String) -> Error {
    let message = remark![
        format!("the input {excess}; profile its outer levels with "),
        Setting::Depth.with("N")
    ];
    Error::new(ErrorKind::Limit, message)
}

impl Limits {
    pub fn new() -> Self {
        // A tally starts with one node, its root.
        let descendants = vec![0];
        Self { certain_paths: 0, guessed_paths: 0, descendants, guess_allowance: MAX_GUESS_PATHS }
    }

    /// Adds a new child of `parent`. The result is `None` if the child lies in a refuted guess, if
    /// it makes its guess too large, or if it is a field of a window of time that gets no more.
    pub fn add(&mut self, paths: &mut Paths, parent: NodeId, step: Step) -> Result<Option<NodeId>> {
        if paths.plan.may_omit_timeline_fields
            && paths[parent].is_window
            && paths.split_at(parent).is_none()
            && paths.tally.node_count() > MAX_PATHS_WITH_WINDOW_FIELDS
        {
            paths.tally.findings.omits_window_fields = true;
            return Ok(None);
        }
        let outermost = paths.guesses_around(parent).last();
        match outermost {
            Some(_) if paths.is_in_refuted_guess(parent) => return Ok(None),
            Some(guess) if self.descendants[guess.index()] >= self.guess_allowance => {
                self.refute(paths, guess);
                return Ok(None);
            }
            Some(_) => self.add_to_guessed_paths(paths, parent, 1),
            None if matches!(step, Step::Part(_)) => {}
            None => self.certain_paths += 1,
        }
        let id = paths.add(parent, step);
        self.descendants.push(0);
        if is_too_deep(&paths[id]) {
            return Err(refusal(format!(
                "nests more than {} levels deep",
                with_commas(MAX_LEVELS.into())
            )));
        } else if self.certain_paths > MAX_PATHS {
            return Err(refusal(format!(
                "has more than {} distinct paths",
                with_commas(MAX_PATHS as u64)
            )));
        }
        let nodes = paths.tally.node_count();
        if nodes.is_multiple_of(PATHS_BETWEEN_MEMORY_CHECKS)
            && require_room_for_paths(nodes + PATHS_BETWEEN_MEMORY_CHECKS).is_err()
        {
            return Err(refusal("has so many paths that the run is out of memory".into()));
        }
        self.make_room(paths);
        Ok(Some(id))
    }

    /// Refutes `guess`, so that it is never entered again and its paths no longer count.
    pub fn refute(&mut self, paths: &mut Paths, guess: NodeId) {
        if !paths.is_in_refuted_guess(guess) {
            self.add_to_guessed_paths(paths, guess, -(self.descendants[guess.index()] as i32));
            paths.vote(guess, Votes::REFUTED);
        }
    }

    fn add_to_guessed_paths(&mut self, paths: &Paths, node: NodeId, change: i32) {
        self.guessed_paths = self.guessed_paths.wrapping_add_signed(change as isize);
        for at in paths.tally.upwards(node).take_while(|&at| paths[at].guess_depth.is_some()) {
            self.descendants[at.index()] = self.descendants[at.index()].wrapping_add_signed(change);
        }
    }

    /// Refutes the largest guesses while there are too many paths, so that no guess ends a run.
    fn make_room(&mut self, paths: &mut Paths) {
        while self.guess_allowance > 0
            && (self.certain_paths + self.guessed_paths > MAX_PATHS
                || paths.tally.node_count() > MAX_NODES)
        {
            self.guess_allowance /= 10;
            for id in paths.tally.ids() {
                let is_outermost = paths[id].guess_depth == Some(paths[id].depth);
                if is_outermost && self.descendants[id.index()] > self.guess_allowance {
                    self.refute(paths, id);
                }
            }
        }
    }

    pub fn warning(&self) -> Option<String> {
        if self.guess_allowance == MAX_GUESS_PATHS {
            return None;
        }
        let paths = counted(self.guess_allowance, "path");
        Some(format!("there are too many paths, so guesses with over {paths} are left as bytes"))
    }
}
