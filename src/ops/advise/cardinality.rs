//! The rule `cardinality`: the label without which most series of metrics would merge.
//!
//! Two series merge if they differ only in that label, and the result is as large as the larger of
//! the two. Bytes are saved only within one root message, since a writer still sends the merged
//! series in each. The count of series is over all messages, so a series that recurs counts once.

use std::collections::BTreeMap;

use ahash::{AHashMap, AHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::advice::{Advice, AdviceRule};
use crate::base::error::Result;
use crate::base::text::{escape_invalid_utf8, quote, with_commas};
use crate::count::dialect::{MetricsFormat, Series};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, ByteStream, Listener, Mark, with_their_bytes};
use crate::input::files::FileSet;
use crate::input::framing::Framer;
use crate::ops::message_copy::{MessageCopy, has_metrics, metrics_at};
use crate::profile::Profile;
use crate::run::Run;

/// These three bound the memory. A label beyond any of these limits counts as saving nothing.
const MAX_LABELS_OF_A_MESSAGE: usize = 500_000;
const MAX_LABEL_NAMES: usize = 10_000;
const MAX_NAME_BYTES: usize = 256;
/// Once `LabelSurvey::counted` is this large, the counts of series stop. Bytes are still summed.
const MAX_COUNTED_HASHES: usize = 900_000;
/// These labels give a series its meaning, so no user would drop them.
const ESSENTIAL_LABELS: &[&[u8]] = &[b"__name__", b"le", b"quantile"];
/// A label that merges fewer series than this gets no advice.
const MIN_MERGED_SERIES: u64 = 10;

/// What dropping one label would do to the series that have it.
struct Effect {
    /// The format in which the label was first met.
    metrics: &'static MetricsFormat,
    series_before: u64,
    series_after: u64,
    bytes_before: u64,
    bytes_after: u64,
}

impl Effect {
    fn merges_most(&self) -> bool {
        let merged = self.series_before - self.series_after;
        merged >= MIN_MERGED_SERIES && merged > self.series_after
    }

    fn saving(&self) -> u64 {
        self.bytes_before - self.bytes_after
    }
}

#[derive(Default)]
struct LabelSurvey {
    /// The root message that is being read, if it holds metrics.
    open: Option<(&'static MetricsFormat, MessageCopy)>,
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
    fn end_message(&mut self) {
        let Some((metrics, copy)) = self.open.take() else { return };
        let Some(message) = copy.finish() else { return };
        // The size of each merged series, by the dropped label's name and the identity without it.
        let mut merged_sizes = AHashMap::<(&[u8], u64), u64>::new();
        for series in distinct_series(metrics, &message) {
            let identity = series.identity();
            let is_new = self.is_counting() && self.counted.insert(identity);
            for label in &series.labels {
                let identity_after = identity.wrapping_sub(label.hash);
                let is_new_after =
                    is_new && self.counted.insert(xxh3_64_with_seed(label.name, identity_after));
                let Some(effect) = self.effect_of(metrics, label.name) else { continue };
                let merged_size = merged_sizes.entry((label.name, identity_after)).or_default();
                let unlabelled_size = series.bytes.saturating_sub(label.bytes);
                effect.series_before += u64::from(is_new);
                effect.series_after += u64::from(is_new_after);
                effect.bytes_before += series.bytes;
                // A merged series is as large as its largest member, so add only the increase.
                effect.bytes_after += unlabelled_size.saturating_sub(*merged_size);
                *merged_size = unlabelled_size.max(*merged_size);
            }
        }
    }

    fn is_counting(&self) -> bool {
        self.counted.len() < MAX_COUNTED_HASHES
    }

    /// The effect so far of dropping the label `name`, unless it is essential or beyond a limit.
    fn effect_of(&mut self, metrics: &'static MetricsFormat, name: &[u8]) -> Option<&mut Effect> {
        if name.is_empty() || name.len() > MAX_NAME_BYTES || ESSENTIAL_LABELS.contains(&name) {
            return None;
        }
        if !self.effects.contains_key(name) && self.effects.len() < MAX_LABEL_NAMES {
            let no_effect = Effect {
                metrics,
                series_before: 0,
                series_after: 0,
                bytes_before: 0,
                bytes_after: 0,
            };
            self.effects.insert(name.to_vec(), no_effect);
        }
        self.effects.get_mut(name)
    }

    fn advice(&self) -> Option<Advice> {
        let merging = self.effects.iter().filter(|(_, effect)| effect.merges_most());
        let (name, effect) = merging.max_by_key(|(_, effect)| effect.saving())?;
        let name = quote(&escape_invalid_utf8(name));
        let before = with_commas(effect.series_before);
        let after = with_commas(effect.series_after);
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
        let field = effect.metrics.field.into();
        let advice = Advice::new(AdviceRule::Cardinality, field, edit, effect.saving());
        Some(Advice { summary, ..advice })
    }
}

/// Each series of `message` that has labels, once, with the bytes of all its occurrences.
fn distinct_series<'m>(metrics: &MetricsFormat, message: &'m [u8]) -> Vec<Series<'m>> {
    let mut distinct = Vec::<Series>::new();
    let mut indexes = AHashMap::<u64, usize>::new();
    let mut labels_left = MAX_LABELS_OF_A_MESSAGE;
    (metrics.read)(message, &mut |series| {
        if let Some(&index) = indexes.get(&series.identity()) {
            distinct[index].bytes += series.bytes;
        } else if (1..=labels_left).contains(&series.labels.len()) {
            labels_left -= series.labels.len();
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
                self.end_message();
            } else if let Some((_, copy)) = &mut self.open {
                copy.push(role, bytes);
            }
        }
    }

    fn end_input(&mut self) {
        self.end_message();
    }
}
