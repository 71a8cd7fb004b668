//! Changes to a schema or its writer that would save bytes, each with its measured saving.
//!
//! `sums` gathers figures for each field in one walk, and each rule in `rules` is a function of
//! those. A new rule is one more function, and a sum if it needs one.

mod compressibility;
mod config;
mod rules;
mod sums;

use std::cmp::Reverse;

use ahash::AHashMap;

pub use self::config::CONFIG;
use self::sums::Collector;
use super::largest::Largest;
use crate::base::error::Result;

use crate::input::files::FileSet;
use crate::profile::{Outlier, Profile, ROOT, RowId, Sizes};
use crate::run::Profiler;
use crate::schema::Field;

/// `duplicates` locates this many values of a field.
const LOCATED_VALUES: usize = 3;

/// The changes that would make some files smaller: those to a trace's config, and then the others,
/// each with the largest saving first.
#[derive(Debug)]
pub struct AdviceReport {
    pub(crate) profile: Profile,
    pub(crate) advice: Vec<Advice>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Advice {
    pub rule: &'static str,
    /// The message's full name, then the field's. For `compress` it is the root type.
    pub field: String,
    /// The fall in the field's own bytes, before compression.
    pub saves_bytes: u64,
    pub is_exact: bool,
    pub edit: String,
    pub breaks_readers: bool,
    /// Whether the edit is to a built-in schema or to Perfetto's writers, so that no user can make it.
    pub edits_builtin: bool,
    /// `file:line` of the field, if that is known.
    pub location: Option<String>,
    /// The first places of each of the largest values that repeat.
    pub repeats: Vec<Vec<Outlier>>,
    /// What the field costs after compression, if that was measured.
    pub field_compressed_bytes: Option<u64>,
}

impl Advice {
    /// The places of the repeated values that are large enough for people to look at one by one.
    pub fn located_values(&self) -> impl Iterator<Item = &[Outlier]> {
        const LEAST_BYTES: u64 = 64;
        self.repeats.iter().map(Vec::as_slice).filter(|places| places[0].bytes >= LEAST_BYTES)
    }
}

fn full_name(field: &Field) -> String {
    format!("{}.{}", field.owner, field.name)
}

impl Profiler<'_> {
    /// The changes to the schema or its writer that would make `files` smaller.
    pub fn advise(&self, files: &FileSet) -> Result<AdviceReport> {
        /// With more threads, a trace would take over 128 MiB.
        const MAX_THREADS: usize = 8;
        let profiler =
            self.without_external_data("advise")?.without_guesses().within_threads(MAX_THREADS);
        files.keep_pipes()?;
        let (walk, (collector, largest)) = profiler.walk_files(files, |inputs| {
            let probes = (Collector::default(), Largest::of_values());
            profiler.walk_with_costs(inputs, probes, &[])
        })?;
        let mut fields = Vec::new();
        let mut repeats = Vec::new();
        let mut profile = profiler.name(walk, |named| {
            fields = collector.finish(&named.paths);
            repeats = largest.repeats(named);
        })?;
        let compressed = profiler.compressibility(files, &profile)?;
        let mut advice = Vec::from_iter(rules::ALL.iter().flat_map(|rule| rule(&fields)));
        advice.extend(rules::compress(&profile, &compressed));
        let sizes = sizes_by_field(&profile);
        let sizes_of = |one: &Advice| sizes.get(&one.field).copied().unwrap_or_default();
        for one in &mut advice {
            if one.rule == rules::DUPLICATES {
                let own = repeats.iter().filter(|value| full_name(&value.field) == one.field);
                one.repeats = own.take(LOCATED_VALUES).map(|value| value.places.clone()).collect();
            }
            // A value that is stored twice is the writer's doing, and a user's own writer can stop it.
            let is_stored_twice = one.located_values().next().is_some();
            one.edits_builtin &= !is_stored_twice;
            one.edits_builtin |= config::is_of_traces(&profile) && one.rule != rules::COMPRESS;
            one.field_compressed_bytes = profile.cost.map(|_| sizes_of(one).compressed_bytes);
        }
        advice.sort_by_cached_key(|one| {
            let Sizes { bytes, compressed_bytes, .. } = sizes_of(one);
            let worth = u128::from(compressed_bytes) * u128::from(one.saves_bytes)
                / u128::from(bytes.max(1));
            (Reverse((worth, one.saves_bytes)), one.field.clone(), one.rule)
        });
        advice.splice(..0, profiler.config_advice(files, &profile, &compressed.sizes)?);
        if profile.root_type().is_none() && !profile.is_mixed() {
            profile
                .remarks
                .warnings
                .push("advice is about the fields of a schema, and there is none");
        }
        Ok(AdviceReport { profile, advice })
    }
}

/// The sizes of each field and of the root type, if costs were measured. A field that lies in
/// itself counts once.
fn sizes_by_field(profile: &Profile) -> AHashMap<String, Sizes> {
    let mut sizes = AHashMap::<_, Sizes>::new();
    let mut counted_until = AHashMap::<_, RowId>::new();
    for (id, row) in profile.rows.iter().enumerate().filter(|_| profile.cost.is_some()) {
        let root = profile.root_type().filter(|_| id == ROOT).map(str::to_owned);
        let Some(name) = root.or_else(|| row.field().map(|field| full_name(field))) else {
            continue;
        };
        let until = counted_until.entry(name.clone()).or_default();
        if id >= *until {
            sizes.entry(name).or_default().add(row.sizes());
            *until = row.end;
        }
    }
    sizes
}
