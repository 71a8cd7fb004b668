//! Choosing the root type among candidates.

use std::cmp::Reverse;

use super::sample::Sample;
use super::score::{self, Score};
use crate::dialect::{self, perfetto};
use crate::error::{Error, Result};
use crate::schema::{self, Root, Schema, builtin};
use crate::wire;

/// The types that an input may be read as.
#[derive(Clone, Copy)]
pub enum Candidates<'s> {
    /// None: there is no schema.
    Raw,
    Only(&'s Root),
    /// The user's types and `Trace`; without any, the built-in roots.
    Of(&'s Schema),
}

#[derive(Clone)]
pub struct Ranked {
    pub root: Root,
    pub score: Score,
    /// Defined by the user, and not merely imported from `google/protobuf`.
    is_own: bool,
}

impl Candidates<'_> {
    /// Every candidate, best first. Ties keep the order in which they were defined.
    pub fn rank(self, sample: &Sample) -> Vec<Ranked> {
        let (own, others) = match self {
            Self::Raw => (Vec::new(), Vec::new()),
            Self::Only(root) => (Vec::new(), vec![root.clone()]),
            Self::Of(schema) => {
                let own = schema.own_types();
                let names = dialect::ALL.iter().flat_map(|dialect| dialect.roots);
                let names = names.filter(|&&name| own.is_empty() || name == perfetto::TRACE);
                let names = names.filter(|&&name| own.iter().all(|root| &**root.name() != name));
                let others = names.filter_map(|name| schema.root(name).ok()).collect();
                (own, others)
            }
        };
        let scored = |root: Root, is_own: bool| {
            let is_own = is_own && !builtin::is_well_known(root.name());
            Ranked { score: score::score(&root, sample), root, is_own }
        };
        let own = own.into_iter().map(|root| scored(root, true));
        let mut ranked: Vec<_> =
            own.chain(others.into_iter().map(|root| scored(root, false))).collect();
        let has_own = ranked.iter().any(|one| one.is_own);
        ranked.sort_by_key(|Ranked { score, is_own, .. }| {
            Reverse((score.is_trace && !has_own, score.fits(), score.distinct, *is_own))
        });
        ranked
    }

    /// The candidates that fit best: none, one, or the user's own that tie.
    pub fn best(self, sample: &Sample) -> Vec<Ranked> {
        if let Some(trace) = self.certain_trace(sample) {
            return vec![trace];
        }
        let mut ranked = self.rank(sample);
        ranked.retain(|one| one.score.fits());
        let distinct = ranked.first().map(|first| first.score.distinct);
        let tied =
            ranked.iter().take_while(|one| one.is_own && Some(one.score.distinct) == distinct);
        ranked.truncate(tied.count().max(1));
        ranked
    }

    /// Spares a trace the loading of the other built-in schemas.
    fn certain_trace(self, sample: &Sample) -> Option<Ranked> {
        let Self::Of(schema) = self else { return None };
        let first = wire::header(&sample.messages.first()?.bytes).ok()?;
        if schema.has_own_files() || first.tag != perfetto::PACKET {
            return None;
        }
        let root = schema.root(perfetto::TRACE).ok()?;
        let score = score::score(&root, sample);
        score.is_trace.then_some(Ranked { root, score, is_own: false })
    }
}

/// The one type that `best` comes down to, if any.
pub fn choose(best: Vec<Ranked>, sample: &Sample) -> Result<Option<Root>> {
    if let [first, others @ ..] = &best[..]
        && !others.is_empty()
        && let paths = score::paths(&first.root, sample)
        && others.iter().any(|other| score::paths(&other.root, sample) != paths)
    {
        let names = schema::list(best.iter().map(|one| &**one.root.name()));
        return Err(Error::usage(format!(
            "these types fit equally well: {names}; choose one with --type"
        )));
    }
    Ok(best.into_iter().next().map(|one| one.root))
}
