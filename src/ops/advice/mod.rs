//! Changes to a schema or its writer that would save bytes, each with its measured saving.
//!
//! `probe::advice` gathers sums for each field in one walk, and each rule in `rules` is a function
//! of those sums. A new rule is one more function, and a sum if it needs one.

mod rules;

use std::cmp::Reverse;

use ahash::AHashMap;

use crate::base::error::Result;
use crate::count::cost::Cost;
use crate::count::probe::Largest;
use crate::count::probe::advice::Collector;
use crate::input::Inputs;
use crate::profile::{NamedTally, Outlier, Profile};
use crate::run::Profiler;
use crate::schema::Field;

/// `duplicates` locates this many values of a field.
const LOCATED_VALUES: usize = 3;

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
    /// Whether the edit is to a schema that is built in, and so hardly the reader's own.
    pub edits_builtin: bool,
    /// `file:line` of the field, if that is known.
    pub location: Option<String>,
    /// The first places of each of the largest values that repeat.
    pub repeats: Vec<Vec<Outlier>>,
    /// What the field costs after compression, if that was measured.
    pub field_compressed_bytes: Option<u64>,
}

fn full_name(field: &Field) -> String {
    format!("{}.{}", field.owner, field.name)
}

/// The profile of `inputs`, and the advice for them, largest saving first.
pub fn advise(profiler: &Profiler, inputs: Inputs) -> Result<(Profile, Vec<Advice>)> {
    let (profiler, probes) =
        (profiler.without_guesses(), (Collector::default(), Largest::of_values()));
    let (counted, (collector, largest), measured) =
        profiler.count_and_measure(inputs, probes, &[Cost::GZIP, Cost::ZSTD])?;
    let look = |named: &mut NamedTally| (collector.finish(&named.paths), largest.repeats(named));
    let (profile, (fields, repeats)) = profiler.conclude(counted, look)?;
    let mut advice: Vec<_> = rules::ALL.iter().flat_map(|rule| rule(&fields)).collect();
    advice.extend(rules::compress(&profile, &measured));

    let sizes = sizes_by_field(&profile);
    for one in &mut advice {
        let own = repeats
            .iter()
            .filter(|it| one.rule == rules::DUPLICATES && full_name(&it.field) == one.field);
        one.repeats = own.take(LOCATED_VALUES).map(|it| it.places.clone()).collect();
        one.field_compressed_bytes =
            profile.cost.map(|_| sizes.get(&one.field).map_or(0, |it| it.1));
    }
    advice.sort_by_cached_key(|one| {
        let (raw, compressed) = sizes.get(&one.field).copied().unwrap_or_default();
        let worth = u128::from(compressed) * u128::from(one.saves_bytes) / u128::from(raw.max(1));
        (Reverse((worth, one.saves_bytes)), one.field.clone(), one.rule)
    });
    Ok((profile, advice))
}

/// The raw and the compressed bytes of each field and of the root type. A field that lies in itself
/// counts once.
fn sizes_by_field(profile: &Profile) -> AHashMap<String, (u64, u64)> {
    let (mut sizes, mut counted_until) = (AHashMap::<_, (u64, u64)>::new(), AHashMap::new());
    for (id, row) in profile.rows.iter().enumerate().filter(|_| profile.cost.is_some()) {
        let root = profile.root_type().filter(|_| id == Profile::ROOT).map(str::to_owned);
        let Some(name) = root.or_else(|| row.field().map(|it| full_name(it))) else { continue };
        let until = counted_until.entry(name.clone()).or_insert(0);
        if id >= *until {
            let sums = sizes.entry(name).or_default();
            (*sums, *until) = ((sums.0 + row.bytes, sums.1 + row.compressed_bytes), row.end);
        }
    }
    sizes
}
