//! The amounts of many files from one walk over them all, which is quicker than a profile of each.
//! `docs/performance.md` gives the gain.
//!
//! This walk knows only the paths of the schema. Where anything else could matter it gives no
//! answer, and each file is profiled on its own.

use super::Budget;
use super::measured::MeasuredFile;
use super::measurement::{Amount, ResolvedBudget};
use crate::base::error::Result;
use crate::base::pattern::{MatchProgress, Pattern, Token};
use crate::count::plan::{Hook, Paths};
use crate::count::probe::{Occurrence, Probe, Watcher};
use crate::count::tally::{NodeId, NodeMapping, Step};
use crate::input::Inputs;
use crate::profile::unseen::RowOrFile;
use crate::profile::{Profile, has_doubtful_type};
use crate::run::Run;

/// Each budget has a bit in a word. One more bit is for the outermost unknown fields, whose bytes
/// tell whether a file's type is in doubt, as they do in `coverage`.
const MAX_BUDGETS: usize = u64::BITS as usize - 1;

fn is_wildcard(token: &Token) -> bool {
    matches!(token, Token::AnySegment | Token::AnySegments)
}

/// Whether `pattern` matches only fields that the schema names.
fn has_only_names_and_wildcards(pattern: &Pattern) -> bool {
    let tokens = pattern.tokens();
    tokens.iter().all(|token| token.is_name() || is_wildcard(token))
        && tokens.last().is_some_and(Token::is_name)
}

/// The profile of all `inputs` together and the amounts of each, unless those could be wrong.
pub fn measure(
    resolved_budgets: &[ResolvedBudget],
    run: &Run,
    inputs: Inputs,
) -> Result<Option<(Profile, Vec<MeasuredFile>)>> {
    let budgets = &Vec::from_iter(resolved_budgets.iter().map(|resolved| resolved.budget))[..];
    let is_simple = |budget: &&Budget| {
        budget.per.is_none()
            && !budget.is_compressed
            && budget.patterns().all(has_only_names_and_wildcards)
    };
    if budgets.len() > MAX_BUDGETS || !budgets.iter().all(is_simple) {
        return Ok(None);
    }
    let mut run = run.without_guesses();
    run.options.by.clear();
    let probe = AmountsProbe {
        current: AmountsWatcher::new(budgets),
        files: Vec::new(),
        has_descriptors: false,
    };
    let (walk, probe) = run.walk(inputs, probe)?;
    let files = walk.tally.findings.inputs.clone();
    let profile = run.profile_of(walk)?;
    // An input's own descriptors could name more fields for a wildcard to find.
    let mut patterns = budgets.iter().flat_map(|budget| budget.patterns());
    let has_wildcard = patterns.any(|pattern| pattern.tokens().iter().any(is_wildcard));
    if profile.remarks.damage_count > 0
        || profile.has_external_data
        || probe.has_descriptors && has_wildcard
        || resolved_budgets.iter().any(|resolved| has_unseen_rows(resolved, &profile))
    {
        return Ok(None);
    }
    let has_paths = budgets.iter().any(|budget| budget.path.is_some());
    let mut measured = Vec::new();
    for (facts, mut amounts) in files.into_iter().zip(probe.files) {
        let unknown_bytes = amounts.pop().map_or(0, |unknown| unknown.bytes);
        let root = facts.root.as_deref();
        if has_paths
            && root.is_some_and(|root| has_doubtful_type(root, unknown_bytes, facts.total_bytes))
        {
            return Ok(None);
        }
        // An empty marker such as `.gitkeep` is no file of the check.
        if facts.messages == 0 && facts.input_bytes == 0 {
            continue;
        }
        let pairs = resolved_budgets.iter().zip(amounts);
        let measurements =
            pairs.map(|(resolved, amount)| Ok(resolved.measure_without_profile(&facts, amount)));
        let measurements = measurements.collect();
        measured.push(MeasuredFile::new(facts, measurements));
    }
    Ok(Some((profile, measured)))
}

/// Whether a budget has unseen bytes in a row of `profile`. Rows sum all files, so those bytes
/// cannot be put down to one.
fn has_unseen_rows(resolved: &ResolvedBudget, profile: &Profile) -> bool {
    if !resolved.budget.needs_messages() {
        return false;
    }
    let coverage = profile.coverage(&resolved.path);
    coverage.unseen.iter().any(|unseen| matches!(unseen.found_in, RowOrFile::Row(_)))
}

struct AmountsProbe<'b> {
    /// The sums of the current input. It also sees the messages that are too large for a batch.
    current: AmountsWatcher<'b>,
    files: Vec<Vec<Amount>>,
    has_descriptors: bool,
}

struct AmountsWatcher<'b> {
    budgets: &'b [&'b Budget],
    /// For each node, a bit for each amount that its occurrences add to.
    matches: Vec<u64>,
    /// How much of each budget's pattern each node's path has matched, at `node * budgets.len() +
    /// budget`. It is `None` at or beneath a match, so that no byte counts twice, and for a budget
    /// with no pattern.
    progress: Vec<Option<MatchProgress>>,
    /// One for each budget, and then one for the unknown fields.
    amounts: Vec<Amount>,
    has_descriptors: bool,
}

impl<'b> AmountsWatcher<'b> {
    fn new(budgets: &'b [&'b Budget]) -> Self {
        Self {
            budgets,
            // The first node is the root, which matches nothing.
            matches: vec![0],
            progress: budgets
                .iter()
                .map(|budget| Some(budget.path.as_ref()?.value.start()))
                .collect(),
            amounts: vec![Amount::default(); budgets.len() + 1],
            has_descriptors: false,
        }
    }

    #[cold]
    fn add_new_nodes(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.matches.len()) {
            let matches = self.add_node(paths, id);
            self.matches.push(matches);
            self.has_descriptors |= paths[id].hook == Hook::Descriptors;
        }
    }

    /// Notes how far the next node has come in each pattern, and returns the bits of its matches.
    fn add_node(&mut self, paths: &Paths, id: NodeId) -> u64 {
        let node = &paths.tally[id];
        let label = paths.label_of(id);
        // An `Any` is split by its type even without a key. It occurs at the node of that value, and
        // not at that of its field. So the value takes the field's matches.
        let mut matches =
            if matches!(node.step, Step::Value(_)) { self.matches[node.parent.index()] } else { 0 };
        for (index, budget) in self.budgets.iter().enumerate() {
            let above = self.progress[node.parent.index() * self.budgets.len() + index];
            let mut is_match = budget.path.is_none() && matches!(node.step, Step::Part(_));
            let mut here = None;
            if let (Some(path), Some(above)) = (&budget.path, above) {
                let progress = path.value.step(above, &label, None);
                is_match = path.value.matches(progress);
                if !is_match {
                    here = Some(progress);
                }
            }
            matches |= u64::from(is_match) << index;
            self.progress.push(here);
        }
        let is_outermost_unknown = matches!(node.step, Step::Field(_))
            && !paths[id].is_known
            && paths[node.parent].is_known;
        matches | u64::from(is_outermost_unknown) << self.budgets.len()
    }

    fn take_amounts(&mut self) -> Vec<Amount> {
        std::mem::replace(&mut self.amounts, vec![Amount::default(); self.budgets.len() + 1])
    }
}

impl Watcher for AmountsWatcher<'_> {
    type Seen = Vec<Amount>;

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, _: Option<&[u8]>) {
        self.leave(paths, occurrence);
    }

    #[inline(always)]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        if occurrence.node.index() >= self.matches.len() {
            self.add_new_nodes(paths);
        }
        let mut matches = self.matches[occurrence.node.index()];
        while matches != 0 {
            let amount = &mut self.amounts[matches.trailing_zeros() as usize];
            amount.bytes += occurrence.header + occurrence.payload;
            amount.largest_payload = amount.largest_payload.max(occurrence.payload);
            matches &= matches - 1;
        }
    }

    fn take_seen(&mut self, _: &Paths) -> Option<Vec<Amount>> {
        if self.amounts.iter().all(|amount| amount.bytes == 0) {
            return None;
        }
        Some(self.take_amounts())
    }
}

impl<'b> Probe for AmountsProbe<'b> {
    type Watcher = AmountsWatcher<'b>;

    fn watcher(&self) -> AmountsWatcher<'b> {
        AmountsWatcher::new(self.current.budgets)
    }

    fn add(&mut self, _: &Paths, _: &NodeMapping, seen: Vec<Amount>) {
        for (sum, more) in self.current.amounts.iter_mut().zip(seen) {
            sum.add(&more);
        }
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        self.current.leave(paths, occurrence);
    }

    fn end_input(&mut self) {
        self.files.push(self.current.take_amounts());
    }

    fn retire(&mut self, watcher: AmountsWatcher) {
        self.has_descriptors |= watcher.has_descriptors;
    }
}
