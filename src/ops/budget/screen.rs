//! The amounts of many files from one walk over them all. A profile of each would take ten times as long.
//!
//! The screen knows only the paths of the schema. Where anything else could matter it gives no
//! answer, and each file is profiled on its own.

use super::verdict::{Amount, Measured};
use super::{Budget, BudgetFile};
use crate::base::error::Result;
use crate::base::path::Label;
use crate::base::pattern::{MatchProgress, Pattern, Token};
use crate::count::plan::{Hook, Paths};
use crate::count::probe::{Occurrence, Probe, Watcher};
use crate::count::tally::{Placement, Step};
use crate::input::Inputs;
use crate::profile::Profile;
use crate::run::Profiler;

/// The profile of all `inputs` together and the amounts of each, unless those could be wrong.
pub fn screen(
    file: &BudgetFile,
    profiler: &Profiler,
    inputs: Inputs,
) -> Result<Option<(Profile, Vec<Measured>)>> {
    let is_name = |token: &Token| matches!(token, Token::Exactly(Label::Field(name)) if name.parse::<u32>().is_err());
    let is_wildcard = |token: &Token| matches!(token, Token::AnyOne | Token::AnyNumber);
    let is_in_schema = |it: &Pattern| {
        it.tokens().iter().all(|it| is_name(it) || is_wildcard(it))
            && it.tokens().last().is_some_and(is_name)
    };
    if file.cost.is_some()
        || file.external
        || file.budgets.len() > u64::BITS as usize
        || !file.patterns().all(is_in_schema)
    {
        return Ok(None);
    }
    let mut profiler = profiler.without_guesses();
    profiler.options.by.clear();
    let probe = Screen {
        budgets: &file.budgets,
        large: Sieve::new(&file.budgets),
        files: Vec::new(),
        has_descriptors: false,
    };
    let (counted, screen) = profiler.count(inputs, probe)?;
    let files = counted.tally.findings.inputs.clone();
    let (profile, ()) = profiler.conclude(counted, |_| ())?;
    // An input's own descriptors could name more fields for a wildcard to find.
    if profile.damage_count > 0
        || screen.has_descriptors && file.patterns().any(|it| it.tokens().iter().any(is_wildcard))
    {
        return Ok(None);
    }
    let measured = files.into_iter().zip(screen.files).map(|(facts, mut amounts)| {
        for (amount, budget) in amounts.iter_mut().zip(&file.budgets) {
            amount.total = facts.total_bytes;
            amount.bytes = if budget.path.is_some() { amount.bytes } else { facts.input_bytes };
        }
        Measured { facts, amounts, snapshot: None }
    });
    Ok(Some((profile, measured.collect())))
}

struct Screen<'b> {
    budgets: &'b [Budget],
    /// The sums of the current input, which also takes the messages that are too large for a batch.
    large: Sieve<'b>,
    files: Vec<Vec<Amount>>,
    has_descriptors: bool,
}

struct Sieve<'b> {
    budgets: &'b [Budget],
    /// For each node, a bit for each budget that it is an outermost match of.
    matches: Vec<u64>,
    /// For each node and budget, how far the path has come. It is `None` at or beneath a match.
    progress: Vec<Option<MatchProgress>>,
    amounts: Vec<Amount>,
    has_descriptors: bool,
}

impl<'b> Sieve<'b> {
    fn new(budgets: &'b [Budget]) -> Self {
        let progress =
            budgets.iter().map(|it| it.path.as_ref().map(|path| path.value.start())).collect();
        let amounts = vec![Amount::default(); budgets.len()];
        Self { budgets, matches: vec![0], progress, amounts, has_descriptors: false }
    }

    #[cold]
    fn catch_up(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.matches.len()) {
            let (parent, step, label) =
                (paths.tally[id].parent.index(), &paths.tally[id].step, paths.label_of(id));
            // A split message is counted at its value.
            let mut matches = if matches!(step, Step::Value(_)) { self.matches[parent] } else { 0 };
            for (index, budget) in self.budgets.iter().enumerate() {
                let pattern = budget.path.as_ref().map(|path| &path.value);
                let here = pattern
                    .zip(self.progress[parent * self.budgets.len() + index])
                    .map(|(it, from)| it.step(from, &label));
                let is_match = pattern.zip(here).is_some_and(|(it, here)| it.matches(here));
                matches |=
                    u64::from(is_match || pattern.is_none() && matches!(step, Step::Part(_)))
                        << index;
                self.progress.push(here.filter(|_| !is_match));
            }
            self.matches.push(matches);
            self.has_descriptors |= paths[id].hook == Hook::Descriptors;
        }
    }

    fn take_amounts(&mut self) -> Vec<Amount> {
        std::mem::replace(&mut self.amounts, vec![Amount::default(); self.budgets.len()])
    }
}

impl Watcher for Sieve<'_> {
    type Seen = Vec<Amount>;

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, _: Option<&[u8]>) {
        self.leave(paths, occurrence);
    }

    #[inline(always)]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        if occurrence.node.index() >= self.matches.len() {
            self.catch_up(paths);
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
        self.amounts.iter().any(|it| it.bytes > 0).then(|| self.take_amounts())
    }
}

impl<'b> Probe for Screen<'b> {
    type Watcher = Sieve<'b>;

    fn watcher(&self) -> Sieve<'b> {
        Sieve::new(self.budgets)
    }

    fn add(&mut self, _: &Paths, _: &Placement, part: Vec<Amount>) {
        for (sum, more) in self.large.amounts.iter_mut().zip(part) {
            (sum.bytes, sum.largest_payload) =
                (sum.bytes + more.bytes, sum.largest_payload.max(more.largest_payload));
        }
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, _: bool) {
        self.large.leave(paths, occurrence);
    }

    fn end_input(&mut self) {
        self.files.push(self.large.take_amounts());
    }

    fn retire(&mut self, watcher: Sieve) {
        self.has_descriptors |= watcher.has_descriptors;
    }
}
