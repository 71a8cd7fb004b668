//! Putting scored types in order, and taking the best.

use std::cmp::Reverse;

use super::outline::Outline;
use super::sample::Sample;
use super::score::{self, Score};
use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect::{self, Evidence, KnownRoot, PartialPayload};
use crate::schema::{self, Root, builtin};

#[derive(Clone)]
pub struct Ranked {
    pub root: Root,
    pub score: Score,
    pub(super) source: TypeSource,
}

/// Where a type comes from. Of two types that fit equally well, the later variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeSource {
    BuiltIn,
    /// The user's files hold it, but only because they import `google/protobuf`.
    Imported,
    User,
}

/// The type that an input is read as, if any.
#[derive(Clone, Default)]
pub struct TypeChoice {
    pub root: Option<Root>,
    /// A warning that a record's header did not settle the type, or that several types tied.
    pub warning: Option<Remark>,
}

impl TypeChoice {
    pub(super) fn of(root: Option<&Root>) -> Self {
        Self { root: root.cloned(), warning: None }
    }
}

/// The best evidence of the `known` type that any message of `sample` shows.
pub fn evidence(known: &KnownRoot, sample: &Sample) -> Evidence {
    let payloads = sample.messages.iter().map(|message| PartialPayload(&message.bytes));
    payloads.map(known.evidence).max().unwrap_or_default()
}

/// The built-in root that has the same name as `root`, if there is one.
pub fn known_root(root: &Root) -> Option<&'static KnownRoot> {
    dialect::roots().find(|known| known.name == &**root.name())
}

/// `roots`, which are the user's, with their scores.
pub fn scored(roots: Vec<Root>, sample: &Sample, outline: &Outline) -> Vec<Ranked> {
    let ranked = roots.into_iter().map(|root| {
        let evidence = known_root(&root).map(|known| evidence(known, sample)).unwrap_or_default();
        let source = if builtin::is_well_known(root.name()) {
            TypeSource::Imported
        } else {
            TypeSource::User
        };
        Ranked { score: score::score(&root, outline, evidence, true), root, source }
    });
    ranked.collect()
}

/// Puts the best first. Conclusive evidence puts a type first only if none of the types is the
/// user's. Ties keep their order.
pub fn sort(ranked: &mut [Ranked]) {
    let has_user_type = ranked.iter().any(|one| one.source == TypeSource::User);
    ranked.sort_by_key(|Ranked { score, source, .. }| {
        Reverse((
            score.is_conclusive && !has_user_type,
            score.fits,
            score.recognised_fields,
            *source,
        ))
    });
}

/// The types that fit best. There are several only if types of the user's files tie, and would
/// give different paths.
fn best_types(mut ranked: Vec<Ranked>, outline: &Outline) -> Vec<Root> {
    sort(&mut ranked);
    let Some(first) = ranked.first().filter(|first| first.score.fits) else { return Vec::new() };
    let ties = |other: &&Ranked| {
        other.score.fits
            && other.score.recognised_fields == first.score.recognised_fields
            && other.source == first.source
    };
    let tied = Vec::from_iter(ranked.iter().take_while(ties).map(|one| one.root.clone()));
    if first.source != TypeSource::BuiltIn && tied.len() > 1 {
        let paths = score::paths(&first.root, outline);
        if tied.iter().any(|other| score::paths(other, outline) != paths) {
            return tied;
        }
    }
    vec![first.root.clone()]
}

fn names_of(types: &[Root]) -> String {
    schema::list(types.iter().map(|root| &**root.name()))
}

/// The one type that fits best, if any does. A tie is an error.
pub fn best_fit(ranked: Vec<Ranked>, outline: &Outline) -> Result<Option<Root>> {
    let mut best = best_types(ranked, outline);
    if best.len() > 1 {
        return Err(Error::usage(remark![
            format!("these types fit equally well: {}; choose one with ", names_of(&best)),
            Setting::RootType
        ]));
    }
    Ok(best.pop())
}

/// The one type that fits best, if any does. A tie goes to the first type by name, with a warning.
pub fn best_fit_despite_ties(ranked: Vec<Ranked>, outline: &Outline) -> TypeChoice {
    let best = best_types(ranked, outline);
    let Some(taken) = best.iter().min_by_key(|root| root.name()) else {
        return TypeChoice::default();
    };
    let mut warning = None;
    if best.len() > 1 {
        let tie = format!(
            "a file fits {} equally well, and is read as {}",
            names_of(&best),
            taken.name()
        );
        warning = Some(remark![tie, "; pin it with ", Setting::RootType.with("GLOB=NAME")]);
    }
    TypeChoice { root: Some(taken.clone()), warning }
}
