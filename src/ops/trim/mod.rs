//! What dropping some fields saves, raw and compressed, and the input without them.
//!
//! The input is read three times. The first pass decides the guesses and so the paths to drop. The
//! second measures the input, and the new length of each message that is too large to hold. The
//! third writes and measures the result. So memory is flat, however large a field is.

mod editor;
mod sink;

use std::io::Write;

use self::editor::Editor;
use self::sink::Sink;
use super::view::{self, Relation};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::dialect;
use crate::count::probe::{ByteStream, CostListener};
use crate::count::tally::Tally;
use crate::input::Inputs;
use crate::profile::{Origin, Profile};
use crate::run::Profiler;

/// What one pattern matches. Patterns that overlap each count the overlap.
pub struct Dropped {
    pub pattern: String,
    pub count: u64,
    pub bytes: u64,
}

pub struct Savings {
    pub trimmed_bytes: u64,
    /// The size before and after, by each codec.
    pub costs: Vec<(CompressedSize, u64)>,
}

/// A trim whose paths are decided.
pub struct Trim<'s> {
    profiler: Profiler<'s>,
    costs: Vec<Cost>,
    pub profile: Profile,
    pub dropped: Vec<Dropped>,
    /// The paths of the first pass, and whether each is dropped.
    paths: Tally,
    is_dropped: Vec<bool>,
}

impl<'s> Trim<'s> {
    pub fn new(profiler: &Profiler<'s>, inputs: Inputs, patterns: &[Pattern]) -> Result<Self> {
        let mut profiler = profiler.clone();
        let costs = profiler.cost.take().map_or(vec![Cost::GZIP, Cost::ZSTD], |cost| vec![cost]);
        // A late value has no path of its own in the walk, so it could not be dropped.
        profiler.shows_overflow_values = false;
        let (mut profile, (paths, rows)) =
            profiler.conclude(profiler.count(inputs, ())?.0, |named| {
                let rows: Vec<_> = named.paths.tally.ids().map(|node| named.row_of(node)).collect();
                (std::mem::take(&mut named.paths.tally), rows)
            })?;
        let (mut is_matched, mut dropped) = (vec![false; profile.rows.len()], Vec::new());
        for pattern in patterns {
            let relations = view::relations(&profile, Some(pattern));
            let mut sums = Dropped { pattern: pattern.to_string(), count: 0, bytes: 0 };
            for (id, row) in profile.rows.iter().enumerate() {
                let is_field = matches!(row.origin, Origin::Known(_) | Origin::Unknown);
                let is_kept_above = !relations[row.parent].is_covered()
                    || matches!(profile.rows[row.parent].origin, Origin::Root);
                is_matched[id] |= is_field && relations[id].is_covered();
                if is_field && relations[id].is_covered() && is_kept_above {
                    (sums.count, sums.bytes) = (sums.count + row.count, sums.bytes + row.bytes);
                }
            }
            if sums.count == 0 {
                let hint = match relations.contains(&Relation::Outermost) {
                    true => "; framing and damage cannot be dropped",
                    false => pattern.hint_for_no_match(),
                };
                return Err(Error::usage(format!("--drop {pattern} matches no field{hint}")));
            }
            dropped.push(sums);
        }
        for (fields, warning) in dialect::ALL.iter().flat_map(|dialect| dialect.needed_later) {
            let matched = profile.rows.iter().zip(&is_matched).filter(|it| *it.1);
            let mut matched = matched.filter_map(|(row, _)| row.field());
            if matched.any(|field| fields.iter().any(|name| field.is_called(name))) {
                profile.warnings.push(warning.into());
            }
        }
        let is_dropped = rows.into_iter().map(|row| row.is_some_and(|it| is_matched[it])).collect();
        Ok(Self { profiler, costs, profile, dropped, paths, is_dropped })
    }

    /// Writes the result to `out`. Each call of `inputs` must give the bytes of the first pass.
    pub fn run<'a>(
        &self,
        inputs: impl Fn() -> Inputs<'a>,
        out: &mut (dyn Write + Send),
    ) -> Result<Savings> {
        let (profiler, verdicts) =
            (self.profiler.beside_meters(), (&self.paths, &self.is_dropped[..]));
        let mut nowhere = std::io::sink();
        let before = CostListener::new(self.profiler.meters(&self.costs), false);
        let rehearsal =
            Editor::new(verdicts, None, Sink::new(self.profiler.meters(&[]), &mut nowhere));
        let mut listeners = (before, rehearsal);
        let (mut counted, _) =
            profiler.count(inputs(), ((), ByteStream::new(Some(&mut listeners))))?;
        let (before, lengths) = (listeners.0.finish(&mut counted.tally)?, listeners.1.finish()?.0);

        let sink = Sink::new(self.profiler.meters(&self.costs), out);
        let mut editor = Editor::new(verdicts, Some(lengths), sink);
        let (counted, _) = profiler.count(inputs(), ((), ByteStream::new(Some(&mut editor))))?;
        if counted.tally.findings.input_bytes() != self.profile.input_bytes() {
            return Err(editor::has_changed());
        }
        let (trimmed_bytes, after) = editor.finish()?.1.finish()?;
        let costs = before.into_iter().zip(after.iter().map(|it| it.bytes)).collect();
        Ok(Savings { trimmed_bytes, costs })
    }
}
