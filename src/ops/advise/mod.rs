//! Changes to a schema or its writer that would save bytes, each with its measured saving.
//!
//! `sums` gathers figures for each field in one walk, and each rule in `rules` is a function of
//! those. A new rule is one more function, and a sum if it needs one.

mod advice;
mod compressibility;
mod config;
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
use crate::run::Profiler;

/// The changes that would make some files smaller.
#[derive(Debug)]
pub struct AdviceReport {
    pub(crate) profile: Profile,
    pub(crate) advice: Vec<Advice>,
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
        /// With more threads, a trace would take over 128 MiB.
        const MAX_THREADS: usize = 8;
        let run = self
            .start()
            .without_external_data("advise")?
            .without_guesses()
            .within_threads(MAX_THREADS);
        files.keep_pipes()?;
        let (walk, (collector, largest)) = run.walk_files(files, |inputs| {
            let probes = (Collector::default(), Largest::of_values());
            run.walk_with_costs(inputs, probes, &[])
        })?;
        let mut fields = Vec::new();
        let mut repeats = Vec::new();
        let mut profile = run.name(walk, |named| {
            fields = collector.finish(&named.paths);
            repeats = largest.repeats(named);
        })?;
        let compressed = run.compressibility(files, &profile)?;
        let of_config = run.config_advice(files, &profile, &compressed.sizes)?;

        let mut others = rules::for_fields(&fields);
        locate_duplicates(&mut others, &repeats);
        if config::is_of_traces(&profile) {
            // The writers of a trace are Perfetto's own.
            for advice in &mut others {
                advice.edits_builtin = true;
            }
        }
        if !of_config.edits.iter().any(|edit| edit.purpose == Purpose::Compress) {
            others.extend(rules::compress(&profile, &compressed));
        }
        rank(&mut others, &profile);

        if profile.root_type().is_none() && !profile.is_mixed() {
            let warning = "advice is about the fields of a schema, and there is none";
            profile.remarks.warnings.push(warning);
        }
        let mut advice = Vec::from_iter(of_config.edits.into_iter().map(advice_of_config));
        advice.extend(others);
        Ok(AdviceReport { profile, advice, hints: of_config.hints })
    }
}

fn advice_of_config(edit: ConfigEdit) -> Advice {
    let mut advice = Advice::new(AdviceRule::Config, edit.field, edit.sentence, edit.saves_bytes);
    advice.prevents_loss = edit.purpose == Purpose::PreventLoss;
    advice
}

fn locate_duplicates(all_advice: &mut [Advice], repeats: &[RepeatedValue]) {
    const VALUES_OF_A_FIELD: usize = 3;
    for advice in all_advice.iter_mut().filter(|advice| advice.rule == AdviceRule::Duplicates) {
        let of_field = repeats.iter().filter(|value| full_name(&value.field) == advice.field);
        let places = of_field.take(VALUES_OF_A_FIELD).map(|value| value.places.clone());
        advice.repeats = places.collect();
        // A large value that is stored twice is the writer's doing, and a user's own writer can stop it.
        if advice.located_values().next().is_some() {
            advice.edits_builtin = false;
        }
    }
}

/// Puts the largest saving first. If costs were measured, each saving is weighed by how well its
/// field compresses, and the advice is given that field's cost.
fn rank(all_advice: &mut [Advice], profile: &Profile) {
    let sizes = if profile.cost.is_some() { sizes_by_field(profile) } else { AHashMap::new() };
    let sizes_of = |advice: &Advice| sizes.get(&advice.field).copied().unwrap_or_default();
    if profile.cost.is_some() {
        for advice in all_advice.iter_mut() {
            advice.field_compressed_bytes = Some(sizes_of(advice).compressed_bytes);
        }
    }
    all_advice.sort_by_cached_key(|advice| {
        let field = sizes_of(advice);
        let compressed_saving = u128::from(field.compressed_bytes) * u128::from(advice.saves_bytes)
            / u128::from(field.bytes.max(1));
        (Reverse(compressed_saving), Reverse(advice.saves_bytes), advice.field.clone(), advice.rule)
    });
}

/// The sizes of each field and of the root type. A field that lies in itself counts once.
fn sizes_by_field(profile: &Profile) -> AHashMap<String, Sizes> {
    let mut sizes = AHashMap::<String, Sizes>::new();
    if let Some(root_type) = profile.root_type() {
        sizes.insert(root_type.to_owned(), profile.rows[ROOT].sizes());
    }
    let mut counted_until = AHashMap::<String, RowId>::new();
    for (id, row) in profile.rows.iter().enumerate() {
        let Some(field) = row.field() else { continue };
        let until = counted_until.entry(full_name(field)).or_default();
        if id >= *until {
            sizes.entry(full_name(field)).or_default().add(row.sizes());
            *until = row.end;
        }
    }
    sizes
}
