//! What users should be told about the schema that an input was read with.

use std::collections::{BTreeMap, BTreeSet};

use super::{Profiler, RootType};
use crate::base::path::Label;
use crate::base::text;
use crate::count::detect::{Candidates, Reading};
use crate::count::plan::{ANY, OTHER, Plan, UNSET};
use crate::profile::{Origin, Profile};
use crate::schema::{self, Kind, Schema};

impl Profiler<'_> {
    /// Adds the notes and warnings that concern the choice of schema.
    pub(super) fn explain(&self, profile: &mut Profile, plan: &Plan, reading: Option<&Reading>) {
        match (&self.root_type, profile.root_type(), reading) {
            _ if profile.is_mixed() => {
                let types =
                    BTreeSet::from_iter(profile.files.iter().filter_map(|it| it.root.as_deref()));
                profile.notes.push(format!(
                    "the files differ in type; read as {}",
                    schema::list(types.into_iter())
                ));
            }
            (RootType::Detected, Some(root), _) => {
                let doubt = unknown_percent(profile).map(|percent| {
                    format!("{root} leaves {percent}% of the bytes unknown, so it may be the wrong type or out of date")
                });
                profile.notes.push(format!("read as {root}"));
                profile.warnings.extend(doubt);
            }
            (RootType::Detected, None, Some(_)) => profile.notes.push(
                "no known type fits, so fields go by number, as with --raw; \
                 name them with --proto or --descriptor-set, and --type"
                    .into(),
            ),
            (RootType::Named(_), Some(_), Some(reading)) => self.doubt_root_type(profile, reading),
            _ => {}
        }
        let is_doubtful = !profile.damage.is_empty()
            || profile.root_type().is_none() && self.root_type == RootType::Detected;
        if let Some(foreign) = reading.filter(|_| is_doubtful).and_then(Reading::resembles) {
            profile.warnings.push(format!(
                "the input was read as binary protobuf, but looks like {}",
                foreign.what
            ));
        }
        if !self.options.expand && !self.options.bytes_as.is_empty() {
            profile.warnings.push("--as has no effect with --no-expand".into());
        }
        profile.warnings.extend(self.undefined_types(plan));
        profile.warnings.extend(opaque_anys(profile, plan));
    }

    fn doubt_root_type(&self, profile: &mut Profile, reading: &Reading) {
        let Some(percent) = unknown_percent(profile) else { return };
        let root = profile.root_type().unwrap_or_default();
        let no_files = Schema::new();
        let better = [self.schema, &no_files].into_iter().find_map(|schema| {
            let best = reading.rank(Candidates::Of(schema)).into_iter().next()?;
            best.score.fits.then(|| best.root.name().clone())
        });
        let advice = match better.as_deref() {
            Some(better) if better == root => {
                "no type fits better, so the schema may be out of date".into()
            }
            Some(better) => format!("--type {better} fits better"),
            None => "no other known type fits either".into(),
        };
        let warning = format!("--type {root} leaves {percent}% of the bytes unknown; {advice}");
        profile.better_root_type = better.filter(|better| &**better != root);
        profile.warnings.push(warning);
    }

    fn undefined_types(&self, plan: &Plan) -> Option<String> {
        let messages = plan.reachable.iter().copied().chain(plan.roots.iter().copied());
        let fields = messages.flat_map(|id| &plan.definitions[id].fields);
        let names: BTreeSet<_> = fields
            .filter_map(|field| match &field.kind {
                Kind::Undefined { name, .. } => Some(&**name),
                _ => None,
            })
            .collect();
        let remedy = match self.schema.missing_imports() {
            [] => "add their files, or make the set with `protoc --include_imports`".into(),
            files => format!(
                "give the folder of {} with -I",
                schema::list(files.iter().map(|file| &**file))
            ),
        };
        (!names.is_empty()).then(|| {
            format!(
                "fields of these undefined types stay opaque: {}; {remedy}",
                schema::list(names.into_iter())
            )
        })
    }
}

/// The share of the bytes that are in unknown fields, if that is over half.
fn unknown_percent(profile: &Profile) -> Option<u128> {
    let unknown = profile.outermost(|row| matches!(row.origin, Origin::Unknown));
    let (unknown, total) = (unknown.map(|row| row.bytes).sum::<u64>(), profile.total_bytes());
    (unknown > total / 2).then(|| u128::from(unknown) * 100 / u128::from(total))
}

/// The warning for each `Any` whose type the schema lacks, with the largest first.
fn opaque_anys(profile: &Profile, plan: &Plan) -> Option<String> {
    let mut bytes_by_type = BTreeMap::<_, u64>::new();
    for row in profile.rows.iter().filter(|_| plan.options.expand) {
        if row.field().is_some_and(|field| &*field.owner == ANY && &*field.name == "value")
            && let Label::Value(name) = &profile.rows[row.parent].label
            && ![OTHER, UNSET].contains(&&**name)
            && plan.definitions.message_named(name).is_none()
        {
            *bytes_by_type.entry(name).or_default() += profile.rows[row.parent].bytes;
        }
    }
    let mut types: Vec<_> = bytes_by_type.into_iter().collect();
    types.sort_by_key(|&(_, bytes)| std::cmp::Reverse(bytes));
    let types: Vec<_> = types
        .iter()
        .map(|(name, bytes)| format!("{} ({})", text::quote(name), text::counted(*bytes, "byte")))
        .collect();
    (!types.is_empty()).then(|| {
        format!(
            "an Any stays opaque if the schema lacks its type: {}; add the files with --proto or --descriptor-set",
            schema::list(types.iter().map(|it| &**it))
        )
    })
}
