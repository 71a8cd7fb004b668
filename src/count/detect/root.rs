//! Choosing the root type among candidates.

use super::named_type;
use super::outline::Outline;
use super::ranking::{
    Ranked, TypeChoice, TypeSource, best_fit, best_fit_despite_ties, evidence, known_root, scored,
    sort,
};
use super::sample::Sample;
use super::score::{self, Score};
use crate::base::error::Result;
use crate::count::dialect::{self, Evidence, KnownRoot};
use crate::schema::{Root, Schema};

/// The types that an input may be read as.
#[derive(Clone, Copy)]
pub enum Candidates<'s> {
    /// There is no schema, and so no type.
    Raw,
    /// The user has given, or pinned, this type.
    Only(&'s Root),
    /// The user's types in this schema, and the built-in roots from `builtin_roots_beside`.
    Of(&'s Schema),
}

/// The built-in roots that are candidates beside the `user_roots`: all of them if the user
/// has none, and otherwise only those that users' schemas extend, such as Perfetto's `Trace`.
pub fn builtin_roots_beside(
    user_roots: &[Root],
) -> impl Iterator<Item = &'static KnownRoot> + use<> {
    let has_user_type = !user_roots.is_empty();
    dialect::roots().filter(move |known| !has_user_type || known.is_extended_by_users)
}

impl Candidates<'_> {
    /// The candidates with their scores. A built-in schema is loaded only if the sample has
    /// evidence of it, or if `all` are wanted.
    fn scored(self, sample: &Sample, outline: &Outline, all: bool) -> Vec<Ranked> {
        let schema = match self {
            Self::Raw => return Vec::new(),
            Self::Only(root) => return scored(vec![root.clone()], sample, outline),
            Self::Of(schema) => schema,
        };
        let user_roots = schema.user_roots();
        let builtin_roots = builtin_roots_beside(&user_roots);
        let mut ranked = scored(user_roots, sample, outline);
        for known in builtin_roots {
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

    /// The most distinct fields that any fitting candidate recognises, or 0 if none fits.
    pub fn recognised_fields(self, sample: &Sample) -> usize {
        let ranked = self.scored(sample, &Outline::of(sample), false);
        ranked
            .iter()
            .filter(|one| one.score.fits)
            .map(|one| one.score.recognised_fields)
            .max()
            .unwrap_or(0)
    }

    /// The type of `sample`. `first` is the type of the run's first file, and wins if it fits as
    /// well as any other, or is the user's and knows every field. A tie is an error unless the
    /// input `is_member` of a folder or an archive.
    pub fn choose(
        self,
        sample: &Sample,
        first: Option<&Root>,
        is_member: bool,
    ) -> Result<TypeChoice> {
        let schema = match self {
            Self::Raw => return Ok(TypeChoice::default()),
            Self::Only(root) => return Ok(TypeChoice::of(Some(root))),
            Self::Of(schema) => schema,
        };
        let built_in_first = first.and_then(known_root);
        if sample.type_hints.is_empty() {
            let surely_has_first_type =
                built_in_first.is_some_and(|known| evidence(known, sample) == Evidence::Conclusive);
            if !sample.has_content() || surely_has_first_type {
                return Ok(TypeChoice::of(first));
            }
        }
        let outline = Outline::of(sample);
        let by_header = named_type::choose(schema, sample, &outline)?;
        if by_header.root.is_some() || named_type::names_a_kind(sample) {
            return Ok(by_header);
        }
        // That the run's first file has a type counts as strong evidence for that type.
        let first_is_user_type = built_in_first.is_none();
        let score_as_first =
            first.map(|root| score::score(root, &outline, Evidence::Strong, first_is_user_type));
        let as_first = |warning| Ok(TypeChoice { root: first.cloned(), warning });
        if first_is_user_type && score_as_first.is_some_and(|score| score.is_complete) {
            return as_first(by_header.warning);
        }
        let mut ranked = self.scored(sample, &outline, false);
        sort(&mut ranked);
        if let (Some(root), Some(score)) = (first, score_as_first)
            && is_as_good_as_any(root, score, &ranked, &outline)
        {
            return as_first(by_header.warning);
        }
        if !is_member {
            let root = best_fit(ranked, &outline)?;
            return Ok(TypeChoice { root, warning: by_header.warning });
        }
        let choice = best_fit_despite_ties(ranked, &outline);
        Ok(TypeChoice { root: choice.root, warning: choice.warning.or(by_header.warning) })
    }

    /// Whether `sample` looks like a message of any candidate, be it a damaged one.
    pub fn any_resembled_by(self, sample: &Sample) -> bool {
        self.scored(sample, &Outline::of(sample), false).iter().any(|one| one.score.resembles())
    }
}

/// Whether the type of the run's `first` file fits as well as the best of the `ranked` types. If
/// none of those fits, it is judged by `score_as_first`, which assumes strong evidence for it.
fn is_as_good_as_any(
    first: &Root,
    score_as_first: Score,
    ranked: &[Ranked],
    outline: &Outline,
) -> bool {
    let Some(best) = ranked.first().filter(|best| best.score.fits) else {
        return score_as_first.fits || (score_as_first.resembles() && outline.damaged > 0);
    };
    let Some(of_first) = ranked.iter().find(|one| one.root.name() == first.name()) else {
        return false;
    };
    let is_outweighed = best.score.is_conclusive && !of_first.score.is_conclusive;
    of_first.score.fits
        && of_first.score.recognised_fields >= best.score.recognised_fields
        && !is_outweighed
}
