//! What users should be told about the schema that an input was read with.

use std::collections::BTreeSet;

use super::{Profiler, RootType};
use crate::detect::{Candidates, Reading};
use crate::dialect;
use crate::plan::Plan;
use crate::profile::{Origin, Profile};
use crate::schema::{self, Kind, Schema};

impl Profiler<'_> {
    /// Adds the notes and warnings that concern the choice of schema.
    pub(super) fn explain(&self, profile: &mut Profile, plan: &Plan, reading: Option<&Reading>) {
        match (&self.root_type, profile.root_type(), reading) {
            (RootType::Detected, Some(root), _) => profile.notes.push(format!("read as {root}")),
            (RootType::Detected, None, Some(_)) => profile.notes.push(
                "no known type fits, so fields go by number, as with --raw; \
                 name them with --proto or --descriptor-set, and --type"
                    .into(),
            ),
            (RootType::Named(_), Some(_), Some(reading)) => self.doubt_root_type(profile, reading),
            _ => {}
        }
        if !profile.damage.is_empty() && reading.is_some_and(Reading::is_stray_text) {
            profile.warnings.push("the input is text, but neither base64 nor hex".into());
        }
        if !self.options.expand && !self.options.bytes_as.is_empty() {
            profile.warnings.push("--as has no effect with --no-expand".into());
        }
        profile.warnings.extend(self.undefined_types(plan));
        for (full_name, note) in dialect::ALL.iter().flat_map(|dialect| dialect.notes) {
            let mut fields = profile.rows.iter().filter_map(|row| row.field());
            if fields.any(|it| full_name.rsplit_once('.') == Some((&it.owner, &it.name))) {
                profile.notes.push(note.to_string());
            }
        }
    }

    fn doubt_root_type(&self, profile: &mut Profile, reading: &Reading) {
        let unknown = profile.outermost(|row| matches!(row.origin, Origin::Unknown));
        let (unknown, total) = (unknown.map(|row| row.bytes).sum::<u64>(), profile.total_bytes());
        if unknown <= total / 2 {
            return;
        }
        let root = profile.root_type().unwrap_or_default();
        let no_files = Schema::new();
        let better = [self.schema, &no_files].into_iter().find_map(|schema| {
            let best = reading.rank(Candidates::Of(schema)).into_iter().next()?;
            best.score.fits().then(|| best.root.name().clone())
        });
        let advice = match better.as_deref() {
            Some(better) if better == root => {
                "no type fits better, so the schema may be out of date".into()
            }
            Some(better) => format!("--type {better} fits better"),
            None => "no other known type fits either".into(),
        };
        let percent = u128::from(unknown) * 100 / u128::from(total);
        let warning = format!("--type {root} leaves {percent}% of the bytes unknown; {advice}");
        profile.better_root_type = better.filter(|better| &**better != root);
        profile.warnings.push(warning);
    }

    fn undefined_types(&self, plan: &Plan) -> Option<String> {
        let messages = plan.reachable.iter().copied().chain(plan.root);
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
