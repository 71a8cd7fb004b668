//! Choosing the root type among candidates.

use std::cmp::Reverse;

use super::named_type;
use super::outline::Outline;
use super::sample::Sample;
use super::score::{self, Score};
use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect::{self, Evidence, KnownRoot, PartialPayload};
use crate::schema::{self, Root, Schema, builtin};

/// The types that an input may be read as.
#[derive(Clone, Copy)]
pub enum Candidates<'s> {
    /// There is no schema, and so no type.
    Raw,
    Only(&'s Root),
    /// The user's types, and the built-in roots that may stand beside them.
    Of(&'s Schema),
}

#[derive(Clone)]
pub struct Ranked {
    pub root: Root,
    pub score: Score,
    source: TypeSource,
}

/// Where a type comes from. Of two that fit equally well, the later wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TypeSource {
    BuiltIn,
    /// The user's files hold it, but only because they import `google/protobuf`.
    Imported,
    Own,
}

/// The type that an input is read as, if any.
#[derive(Clone, Default)]
pub struct TypeChoice {
    pub root: Option<Root>,

    /// What the user should know about a header that could not choose it.
    pub warning: Option<Remark>,
}

fn evidence(known: &KnownRoot, sample: &Sample) -> Evidence {
    sample
        .messages
        .iter()
        .map(|message| (known.evidence)(PartialPayload(&message.bytes)))
        .max()
        .unwrap_or_default()
}

/// `roots`, which are the user's, with their scores.
pub(super) fn scored(roots: Vec<Root>, sample: &Sample, outline: &Outline) -> Vec<Ranked> {
    let ranked = roots.into_iter().map(|root| {
        let known = dialect::roots().find(|known| known.name == &**root.name());
        let evidence = known.map(|known| evidence(known, sample)).unwrap_or_default();
        let source = if builtin::is_well_known(root.name()) {
            TypeSource::Imported
        } else {
            TypeSource::Own
        };
        Ranked { score: score::score(&root, outline, evidence, true), root, source }
    });
    ranked.collect()
}

fn sort(ranked: &mut [Ranked]) {
    let has_own = ranked.iter().any(|one| one.source == TypeSource::Own);
    ranked.sort_by_key(|Ranked { score, source, .. }| {
        Reverse((score.is_conclusive && !has_own, score.fits, score.distinct, *source))
    });
}

/// The one type that fits best, if any does. Types of the user's files that tie are an error,
/// unless they give the same paths or there is a `warning` to put them in.
pub(super) fn best_fit(
    mut ranked: Vec<Ranked>,
    outline: &Outline,
    warning: Option<&mut Option<Remark>>,
) -> Result<Option<Root>> {
    sort(&mut ranked);
    let Some(first) = ranked.first().filter(|first| first.score.fits) else { return Ok(None) };
    let ties = |other: &&Ranked| {
        (other.score.fits, other.score.distinct, other.source)
            == (true, first.score.distinct, first.source)
    };
    let tied: Vec<_> = ranked.iter().take_while(ties).collect();
    if first.source != TypeSource::BuiltIn
        && tied.len() > 1
        && let paths = score::paths(&first.root, outline)
        && tied.iter().any(|other| score::paths(&other.root, outline) != paths)
    {
        let names = schema::list(tied.iter().map(|one| &**one.root.name()));
        let Some(warning) = warning else {
            return Err(Error::usage(remark![
                format!("these types fit equally well: {names}; choose one with "),
                Setting::RootType
            ]));
        };
        let taken = tied.iter().map(|one| &one.root).min_by_key(|root| root.name());
        *warning = taken.map(|root| {
            remark![
                format!(
                    "a file fits {names} equally well, and is read as {}; pin it with ",
                    root.name()
                ),
                Setting::RootType.with("GLOB=NAME"),
            ]
        });
        return Ok(taken.cloned());
    }
    Ok(Some(first.root.clone()))
}

impl Candidates<'_> {
    /// The candidates with their scores. A built-in schema is loaded only if the sample has evidence
    /// of it, or if `all` are wanted.
    fn scored(self, sample: &Sample, outline: &Outline, all: bool) -> Vec<Ranked> {
        let schema = match self {
            Self::Raw => return Vec::new(),
            Self::Only(root) => return scored(vec![root.clone()], sample, outline),
            Self::Of(schema) => schema,
        };
        let mut ranked = scored(schema.own_types(), sample, outline);
        let has_own = !ranked.is_empty();
        for known in dialect::roots().filter(|known| !has_own || known.is_extended_by_users) {
            let evidence = evidence(known, sample);
            if (all || evidence > Evidence::None)
                && ranked.iter().all(|own| &**own.root.name() != known.name)
                && let Ok(root) = schema.root(known.name)
            {
                let score = score::score(&root, outline, evidence, false);
                ranked.push(Ranked { root, score, source: TypeSource::BuiltIn });
                if score.is_conclusive && !all {
                    break;
                }
            }
        }
        ranked
    }

    /// Every candidate, best first. Ties keep the order in which they were defined.
    pub fn rank(self, sample: &Sample) -> Vec<Ranked> {
        let mut ranked = self.scored(sample, &Outline::of(sample), true);
        sort(&mut ranked);
        ranked
    }

    /// The most distinct fields that a candidate that fits recognises.
    pub fn recognised_fields(self, sample: &Sample) -> usize {
        let ranked = self.scored(sample, &Outline::of(sample), false);
        ranked.iter().filter(|one| one.score.fits).map(|one| one.score.distinct).max().unwrap_or(0)
    }

    /// The type of `sample`. That of the run's `first` file wins if it fits as well as any other.
    /// A tie is an error unless the input `is_member` of a folder or an archive.
    pub fn choose(
        self,
        sample: &Sample,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<TypeChoice> {
        let same = || Ok(TypeChoice { root: first.cloned(), ..TypeChoice::default() });
        let Self::Of(schema) = self else {
            let root = if let Self::Only(root) = self { Some(root.clone()) } else { None };
            return Ok(TypeChoice { root, ..TypeChoice::default() });
        };
        let known =
            first.and_then(|first| dialect::roots().find(|root| root.name == &**first.name()));
        let has_header = !sample.type_hints.is_empty();
        if !has_header
            && (!sample.has_content()
                || known.is_some_and(|root| evidence(root, sample) == Evidence::Conclusive))
        {
            return same();
        }
        let outline = Outline::of(sample);
        let mut choice = TypeChoice::default();
        match named_type::choose(schema, sample, &outline)? {
            named_type::HeaderChoice::Decided(choice) => return Ok(choice),
            named_type::HeaderChoice::Undecided(warning) => choice.warning = warning,
        }
        // Lying beside a file of the type is evidence enough, unless another type has its own.
        let beside =
            first.map(|root| score::score(root, &outline, Evidence::Strong, known.is_none()));
        if known.is_none() && beside.is_some_and(|score| score.is_complete) {
            return same();
        }
        let mut ranked = self.scored(sample, &outline, false);
        sort(&mut ranked);
        let is_first = |one: &&Ranked| first.is_some_and(|root| root.name() == one.root.name());
        let is_as_good = match ranked.first().filter(|best| best.score.fits) {
            Some(best) => ranked.iter().find(is_first).is_some_and(|own| {
                own.score.fits
                    && own.score.distinct >= best.score.distinct
                    && own.score.is_conclusive >= best.score.is_conclusive
            }),
            None => {
                beside.is_some_and(|score| score.fits || score.resembles() && outline.damaged > 0)
            }
        };
        if is_as_good {
            return same();
        }
        let root = best_fit(ranked, &outline, is_member.then_some(&mut choice.warning))?;
        Ok(TypeChoice { root, ..choice })
    }

    /// Whether `sample` looks like a message of any candidate, be it a damaged one.
    pub fn any_resembled_by(self, sample: &Sample) -> bool {
        self.scored(sample, &Outline::of(sample), false).iter().any(|one| one.score.resembles())
    }
}
