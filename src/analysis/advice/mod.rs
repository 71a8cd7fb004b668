//! Changes to a schema or its writer that would save bytes, each with its measured saving.
//!
//! `probe::advice` gathers sums for each field in one walk, and each rule in `rules` is a function
//! of those sums. A new rule is one more function, and a sum if it needs one.

mod rules;

use std::cmp::Reverse;

use crate::error::Result;
use crate::input::Input;
use crate::probe::advice::Collector;
use crate::profile::{Draft, Profile};
use crate::profiler::Profiler;

#[derive(Debug, Clone, PartialEq)]
pub struct Advice {
    pub rule: &'static str,
    /// The message's full name, then the field's.
    pub field: String,
    /// The fall in the field's own bytes, before compression.
    pub saves_bytes: u64,
    pub is_exact: bool,
    pub edit: String,
    pub breaks_readers: bool,
    /// `file:line` of the field, if that is known.
    pub location: Option<String>,
}

/// The profile of `inputs`, and the advice for them, largest saving first.
pub fn advise(profiler: &Profiler, inputs: Vec<Input>) -> Result<(Profile, Vec<Advice>)> {
    let conclude = |collector: Collector, draft: &mut Draft| collector.finish(&draft.paths);
    let (profile, fields) =
        profiler.without_guesses().run(inputs, Collector::default(), conclude)?;
    let mut advice: Vec<_> = rules::ALL.iter().flat_map(|rule| rule(&fields)).collect();
    advice.sort_by_cached_key(|one| (Reverse(one.saves_bytes), one.field.clone(), one.rule));
    Ok((profile, advice))
}
