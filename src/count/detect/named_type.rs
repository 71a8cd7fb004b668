//! Finding the type that a record's header names: a Kubernetes kind, or Confluent's indexes.

use super::outline::Outline;
use super::ranking::{TypeChoice, best_fit, scored};
use super::sample::Sample;
use crate::base::error::Result;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text;
use crate::count::dialect;
use crate::input::framing::TypeHint;
use crate::schema::{Root, Schema};

/// The types of `schema` that a header with this `hint` may mean.
pub fn types_named_by(schema: &Schema, hint: &TypeHint) -> Vec<Root> {
    match hint {
        TypeHint::Kind { api_version, kind } => of_kind(schema, api_version, kind),
        TypeHint::Indexes { indexes, .. } => schema.user_roots_at(indexes),
    }
}

/// The type that the first header in `sample` names, or else a warning that says why there is none.
pub fn choose(schema: &Schema, sample: &Sample, outline: &Outline) -> Result<TypeChoice> {
    let Some((_, hint)) = sample.type_hints.first() else { return Ok(TypeChoice::default()) };
    let ranked = scored(types_named_by(schema, hint), sample, outline);
    let has_candidates = !ranked.is_empty();
    let root = match &ranked[..] {
        // A sole candidate need not fit, since a message may be empty or have only fields that are
        // newer than the schema.
        [only] if names_a_kind(sample) || only.score.mismatches == 0 => Some(only.root.clone()),
        _ => best_fit(ranked, outline)?,
    };
    let warning = match hint {
        _ if root.is_some() => None,
        TypeHint::Kind { api_version, kind } => {
            let held = format!(
                "the envelope holds a {} of {}",
                text::quote(kind),
                text::quote(api_version)
            );
            let cause = if has_candidates {
                let start =
                    ", but no type of that name fits, so fields go by number; choose one with ";
                remark![start, Setting::RootType]
            } else {
                let start = ", which the schema lacks, so fields go by number; give its generated.proto with ";
                remark![start, Setting::Proto]
            };
            Some(remark![held, cause])
        }
        TypeHint::Indexes { indexes, .. } if schema.has_user_files() => Some(remark![format!(
            "the Confluent header names the message at {indexes:?} of its file, but no such type of \
             the schema fits"
        )]),
        TypeHint::Indexes { .. } => None,
    };
    Ok(TypeChoice { root, warning })
}

/// Whether `sample` begins with a Kubernetes envelope. Unlike an index, its kind leaves no doubt.
pub fn names_a_kind(sample: &Sample) -> bool {
    matches!(sample.type_hints.first(), Some((_, TypeHint::Kind { .. })))
}

/// The types that are named `kind`, without those of another API version. If any of them are in the
/// group of `api_version`, only those are returned. A full name ends in the group, the version and
/// the kind: `apps/v1` and `Deployment` give `k8s.io.api.apps.v1.Deployment`.
fn of_kind(schema: &Schema, api_version: &str, kind: &str) -> Vec<Root> {
    if !schema.has_user_files() {
        let namers = dialect::ALL.iter().filter_map(|dialect| dialect.type_of_kind);
        return namers.filter_map(|name_of| Root::builtin(&name_of(api_version, kind))).collect();
    }
    let (group, version) = api_version.split_once('/').unwrap_or(("core", api_version));
    let mut roots = schema.user_roots();
    roots.retain(|root| {
        let package_end = name_part(root, 1);
        let is_other_version =
            is_version(package_end) && !version.is_empty() && package_end != version;
        name_part(root, 0) == kind && !is_other_version
    });
    let is_in_group = |root: &Root| group.split('.').next() == Some(name_part(root, 2));
    if roots.iter().any(is_in_group) {
        roots.retain(is_in_group);
    }
    roots
}

/// A part of the full name of `root`, counted from its end. It is empty if there is no such part.
fn name_part(root: &Root, from_end: usize) -> &str {
    root.name().rsplit('.').nth(from_end).unwrap_or_default()
}

/// Whether `name` is like `v1` or `v2beta1`.
fn is_version(name: &str) -> bool {
    matches!(name.as_bytes(), [b'v', b'0'..=b'9', ..])
}
