//! The rule `cardinality`: the label without which most series would merge.
//!
//! Series merge only within one root message, since a writer that has merged them still sends each
//! in every export. Of those that merge, the largest stays. A series that many messages have
//! saves bytes in each, but counts once.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::advice::{Advice, AdviceRule};
use crate::base::error::Result;
use crate::base::text::{grouped, lossless, quote};
use crate::count::dialect::{Metrics, Series};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, ByteStream, Listener, Mark, with_their_bytes};
use crate::input::files::FileSet;
use crate::input::framing::Framer;
use crate::ops::message_copy::{MessageCopy, has_metrics, metrics_at};
use crate::profile::Profile;
use crate::run::Run;

/// These bound the memory. What lies past them counts as saving nothing.
const MAX_LABELS_OF_A_MESSAGE: usize = 500_000;
const MAX_NAMES: usize = 10_000;
const MAX_NAME_BYTES: usize = 256;
/// Past this many hashes, series are no longer counted.
const MAX_COUNTED: usize = 900_000;
/// These labels give a series its meaning, so no user would drop them.
const ESSENTIAL_LABELS: &[&[u8]] = &[b"__name__", b"le", b"quantile"];
/// A label that merges fewer series than this is no problem.
const LEAST_MERGED: u64 = 10;

/// What dropping one label would do to the series that have it.
struct Effect {
    /// The format in which the label was first met.
    metrics: &'static Metrics,
    series_before: u64,
    series_after: u64,
    bytes_before: u64,
    bytes_after: u64,
}

impl Effect {
    fn merges_most(&self) -> bool {
        let merged = self.series_before - self.series_after;
        merged >= LEAST_MERGED && merged > self.series_after
    }

    fn saving(&self) -> u64 {
        self.bytes_before - self.bytes_after
    }
}

#[derive(Default)]
struct LabelSurvey {
    /// The root message that is being read, if it holds metrics.
    open: Option<(&'static Metrics, MessageCopy)>,
    /// The effect of dropping each label, by its name.
    effects: BTreeMap<Vec<u8>, Effect>,
    /// A hash of each series that was counted, and of each that a drop would leave.
    counted: AHashSet<u64>,
}

impl Run<'_> {
    /// The advice for the metrics among `files`, whose profile is `whole`.
    pub(super) fn cardinality(&self, files: &FileSet, whole: &Profile) -> Result<Option<Advice>> {
        if !has_metrics(whole) {
            return Ok(None);
        }
        // The dialect reads each message, so the walk need not look into any.
        let mut run = self.clone();
        run.options.depth = Some(1);
        run.options.by.clear();
        let mut survey = LabelSurvey::default();
        run.walk(run.inputs_of(files)?, ((), ByteStream::new(Some(&mut survey))))?;
        Ok(survey.advice())
    }
}

impl LabelSurvey {
    fn add_message(&mut self, metrics: &'static Metrics, message: &[u8]) {
        // For each label, and each series that is left without it: the largest series that merges into that.
        let mut merged = AHashMap::<(&[u8], u64), u64>::new();
        for series in distinct_series(metrics, message) {
            let identity = series.identity();
            let is_new = self.is_counting() && self.counted.insert(identity);
            for label in &series.labels {
                let new_identity = identity.wrapping_sub(label.hash);
                let is_new_after =
                    is_new && self.counted.insert(xxh3_64_with_seed(label.name, new_identity));
                let Some(effect) = self.effect_of(metrics, label.name) else { continue };
                let largest = merged.entry((label.name, new_identity)).or_default();
                let rest = series.bytes.saturating_sub(label.bytes);
                effect.series_before += u64::from(is_new);
                effect.series_after += u64::from(is_new_after);
                effect.bytes_before += series.bytes;
                effect.bytes_after += rest.saturating_sub(*largest);
                *largest = rest.max(*largest);
            }
        }
    }

    fn is_counting(&self) -> bool {
        self.counted.len() < MAX_COUNTED
    }

    /// The result is `None` for a label that is not followed.
    fn effect_of(&mut self, metrics: &'static Metrics, name: &[u8]) -> Option<&mut Effect> {
        if name.is_empty() || name.len() > MAX_NAME_BYTES || ESSENTIAL_LABELS.contains(&name) {
            return None;
        }
        if !self.effects.contains_key(name) && self.effects.len() < MAX_NAMES {
            let none = Effect {
                metrics,
                series_before: 0,
                series_after: 0,
                bytes_before: 0,
                bytes_after: 0,
            };
            self.effects.insert(name.to_vec(), none);
        }
        self.effects.get_mut(name)
    }

    fn advice(&self) -> Option<Advice> {
        let merging = self.effects.iter().filter(|(_, effect)| effect.merges_most());
        let (name, effect) = merging.max_by_key(|(_, effect)| effect.saving())?;
        let name = quote(&lossless(name));
        let before = grouped(effect.series_before);
        let after = grouped(effect.series_after);
        let noun = effect.metrics.noun;
        let mut edit =
            format!("drop the {noun} {name} where the series are made, or aggregate it away");
        let mut summary = format!("drop {name}");
        if self.is_counting() {
            edit += &format!(", so that the {before} that have it merge into {after}");
            summary += &format!(", so {before} series become {after}");
        } else {
            edit += &format!(", so that the first {before} that have it merge into {after}");
            summary += ", so that series merge";
        }
        let advice = Advice::new(
            AdviceRule::Cardinality,
            effect.metrics.field.into(),
            edit,
            effect.saving(),
        );
        Some(Advice { summary, ..advice })
    }
}

/// Each series of `message` once, with the bytes of all the times that it comes.
fn distinct_series<'m>(metrics: &Metrics, message: &'m [u8]) -> Vec<Series<'m>> {
    let mut distinct = Vec::<Series>::new();
    let mut indexes = AHashMap::<u64, usize>::new();
    let mut room = MAX_LABELS_OF_A_MESSAGE;
    (metrics.read)(message, &mut |series| {
        if let Some(&index) = indexes.get(&series.identity()) {
            distinct[index].bytes += series.bytes;
        } else if (1..=room).contains(&series.labels.len()) {
            room -= series.labels.len();
            indexes.insert(series.identity(), distinct.len());
            distinct.push(series);
        }
    });
    distinct
}

impl Listener for LabelSurvey {
    fn begin_input(&mut self, _: Framer) {}

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        for (Mark { node, role, .. }, bytes) in with_their_bytes(marks, heard) {
            if role == ByteRole::Begin {
                self.open =
                    metrics_at(paths, node).map(|metrics| (metrics, MessageCopy::default()));
            } else if role == ByteRole::End {
                self.end_input();
            } else if let Some((_, copy)) = &mut self.open {
                copy.push(role, bytes);
            }
        }
    }

    fn end_input(&mut self) {
        if let Some((metrics, copy)) = self.open.take()
            && let Some(message) = copy.finish()
        {
            self.add_message(metrics, &message);
        }
    }
}
