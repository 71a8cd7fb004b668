//! Changes to a schema or its writer that would save bytes, each with its measured saving.
//!
//! `sums` gathers figures for each field in one walk, and each rule in `rules` is a function of
//! them. A new rule is one more function, and a sum if it needs one. The rules of built-in formats
//! read their inputs once more, and ask the dialect what those hold.

mod abridged_model;
mod advice;
mod cardinality;
mod compressibility;
mod config;
mod models;
mod rules;
mod sums;

use std::cmp::Reverse;

use ahash::AHashMap;

use self::advice::full_name;
pub use self::advice::{Advice, AdviceRule};
use self::sums::Collector;
use super::largest::{Largest, RepeatedValue};
use crate::base::error::Result;
use crate::base::remark::Remark;
use crate::count::dialect::{ConfigEdit, Purpose};
use crate::input::files::FileSet;
use crate::profile::{Profile, ROOT, RowId, Sizes};
use crate::run::{Options, Profiler, Run};
use crate::schema::Schema;

/// The changes that would make some files smaller.
#[derive(Debug)]
pub struct AdviceReport {
    pub(crate) profile: Profile,
    pub(crate) advice: Vec<Advice>,
    /// The size of models' external data. It is not in the total, but advice may save some of it.
    pub(crate) external_bytes: u64,
    /// Sentences about bytes for which there is no advice.
    pub(crate) hints: Vec<Remark>,
}

impl AdviceReport {
    /// All the advice, however small its saving. Edits to a trace's config come first. The others
    /// follow with the largest saving first.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }

    /// The size of the files' messages, before compression.
    pub fn total_bytes(&self) -> u64 {
        self.profile.total_bytes()
    }
}

impl Profiler<'_> {
    /// The changes to the schema or its writer that would make `files` smaller.
    pub fn advise(&self, files: &FileSet) -> Result<AdviceReport> {
        /// With more threads, the walk of a trace would use over 128 MiB of memory.
        const MAX_THREADS: usize = 8;
        let run = self.start();
        // The main walk leaves external data out. Unless the user has turned it off, another walk
        // counts it for the advice about weights.
        let wants_external_data = run.options.external.is_none();
        let run =
            run.without_external_data("advise")?.without_guesses().within_threads(MAX_THREADS);
        files.copy_pipes_to_files()?;
        let (mut walk, (collector, largest)) = run.walk_files(files, |inputs| {
            let probes = (Collector::default(), Largest::of_values());
            run.walk_with_costs(inputs, probes)
        })?;
        let mut with_external_data = None;
        if walk.tally.findings.external.references > 0 && wants_external_data {
            with_external_data = Some(run.with_external_data(files)?);
            // The second walk has counted the external data, so do not warn that it is left out.
            walk.tally.findings.external = Default::default();
        }
        let transport = collector.transport();
        let mut fields = Vec::new();
        let mut repeats = Vec::new();
        let mut profile = run.profile_with(walk, |named| {
            fields = collector.finish(&named.paths);
            repeats = largest.repeats(named);
        })?;
        let mut external_bytes = 0;
        if let Some(with_data) = &with_external_data {
            // The data files in a folder are in its total already, as files that are not protobuf.
            external_bytes = with_data.total_bytes().saturating_sub(profile.total_bytes());
            profile.remarks.warnings.extend(with_data.remarks.warnings().iter().cloned());
        }
        let compressed = run.compressibility(files, &profile)?;
        let config_advice = run.config_advice(files, &profile, &compressed.sizes)?;

        // The edits to a config keep their own order. All other advice is ranked, and follows them.
        let mut others = rules::for_fields(&fields, &profile);
        if profile.files.iter().any(|file| models::weights_of(file).is_some()) {
            // In a built-in model format, only `model_advice` reports duplicates: equal weights.
            others
                .retain(|advice| !(advice.edits_builtin && advice.rule == AdviceRule::Duplicates));
            let whole = with_external_data.as_ref().unwrap_or(&profile);
            others.extend(run.model_advice(files, whole)?);
        }
        locate_duplicates(&mut others, &repeats);
        if config::is_of_traces(&profile) {
            // A trace is written by Perfetto's own code, which no user can edit.
            for advice in &mut others {
                advice.edits_builtin = true;
            }
        }
        if !config_advice.edits.iter().any(|edit| edit.purpose == Purpose::Compress) {
            others.extend(rules::compress(&profile, &compressed, transport));
        }
        others.extend(run.cardinality(files, &profile)?);
        rank(&mut others, &profile);

        if profile.root_type().is_none() && !profile.is_mixed() {
            let warning = "advice is about the fields of a schema, and there is none";
            profile.remarks.warnings.push(warning);
        }
        let mut advice = Vec::from_iter(config_advice.edits.into_iter().map(advice_of_config));
        advice.extend(others);
        Ok(AdviceReport { profile, advice, external_bytes, hints: config_advice.hints })
    }
}

impl<'s> Run<'s> {
    /// A run with default options, which reads an input again as `root_type`. It uses the `builtin`
    /// schema, since the user's may lack fields that the dialect needs.
    fn with_root_type(&self, root_type: &str, builtin: &'s Schema) -> Self {
        let mut run = self.with_other_options(Options {
            root_type: Some(root_type.into()),
            framing: self.options.framing,
            encoding: self.options.encoding,
            compression: self.options.compression,
            external: Some(false),
            ..Options::default()
        });
        run.schema = builtin;
        run.without_guesses()
    }
}

fn advice_of_config(edit: ConfigEdit) -> Advice {
    let mut advice = Advice::new(AdviceRule::Config, edit.field, edit.sentence, edit.saves_bytes);
    advice.summary = edit.summary;
    advice.prevents_loss = edit.purpose == Purpose::PreventLoss;
    advice
}

/// Fills in `repeats` of each `duplicates` advice, from the largest repeated values of its field.
fn locate_duplicates(all_advice: &mut [Advice], repeats: &[RepeatedValue]) {
    const VALUES_OF_A_FIELD: usize = 3;
    for advice in all_advice.iter_mut().filter(|advice| advice.rule == AdviceRule::Duplicates) {
        for value in repeats {
            if advice.repeats.len() < VALUES_OF_A_FIELD && is_about(advice, value) {
                advice.repeats.push(value.occurrences.clone());
            }
        }
    }
}

/// Whether `value` is in the field of `advice`. If the advice names sets of equal weights, all
/// listed occurrences of the value must also be in one set.
fn is_about(advice: &Advice, value: &RepeatedValue) -> bool {
    let has_all_places = |set: &Vec<String>| {
        value
            .occurrences
            .iter()
            .all(|occurrence| occurrence.label.as_ref().is_some_and(|name| set.contains(name)))
    };
    full_name(&value.field) == advice.field
        && (advice.weights.is_empty() || advice.weights.iter().any(has_all_places))
}

/// Sorts by saving, largest first. If costs were measured, each saving is first scaled by its
/// field's compression ratio, and `field_compressed_bytes` is filled in.
fn rank(all_advice: &mut [Advice], profile: &Profile) {
    let mut sizes = AHashMap::new();
    if profile.cost.is_some() {
        sizes = sizes_by_field(profile);
        for advice in all_advice.iter_mut() {
            let field = sizes.entry(advice.field.clone()).or_default();
            advice.field_compressed_bytes = Some(field.compressed_bytes);
        }
    }
    all_advice.sort_by_cached_key(|advice| {
        let field = sizes.get(&advice.field).copied().unwrap_or_default();
        let compressed_saving = u128::from(field.compressed_bytes) * u128::from(advice.saves_bytes)
            / u128::from(field.bytes.max(1));
        (Reverse(compressed_saving), Reverse(advice.saves_bytes), advice.field.clone(), advice.rule)
    });
}

/// The sizes of each field and of the root type. A field that is nested in itself counts only at
/// its outermost row.
fn sizes_by_field(profile: &Profile) -> AHashMap<String, Sizes> {
    let mut sizes = AHashMap::<String, Sizes>::new();
    if let Some(root_type) = profile.root_type() {
        sizes.insert(root_type.to_owned(), profile.rows[ROOT].sizes());
    }
    // Rows are in depth-first order, so a row's subtree is `id..row.end`. For each field, this has
    // the end of the subtree that was counted last.
    let mut subtree_ends = AHashMap::<String, RowId>::new();
    for (id, row) in profile.rows.iter().enumerate() {
        let Some(field) = row.field() else { continue };
        let subtree_end = subtree_ends.entry(full_name(field)).or_default();
        if id >= *subtree_end {
            sizes.entry(full_name(field)).or_default().add(row.sizes());
            *subtree_end = row.end;
        }
    }
    sizes
}
