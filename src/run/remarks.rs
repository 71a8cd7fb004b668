//! What users should be told about the schema and the options that an input was read with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Run;
use crate::base::path::Label;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text;
use crate::count::detect::{Candidates, Reading};
use crate::count::plan::{ANY, OTHER, Plan, UNSET};
use crate::profile::{Profile, ROOT, TypeKind, doubtful_percent};
use crate::schema::{self, Kind, Schema};

fn schema_settings() -> Remark {
    remark![Setting::Proto, " or ", Setting::DescriptorSet]
}

fn unknown_percent(profile: &Profile) -> Option<u64> {
    doubtful_percent(profile.unknown_bytes(ROOT), profile.total_bytes())
}

fn mixed_types(profile: &Profile) -> String {
    let roots = profile.rows.iter().filter(|row| row.is_root_message());
    let typed = roots.filter(|row| row.type_kind == TypeKind::Message);
    let types = BTreeSet::from_iter(typed.map(|row| &*row.type_name));
    let what = if profile.files.len() == 1 { "records" } else { "files" };
    // A long list of full names would crowd out the tree, which shows them too.
    if types.len() > 3 {
        return format!("the {what} differ in type; read as {} types", types.len());
    }
    format!("the {what} differ in type; read as {}", schema::list(types.into_iter()))
}

impl Run<'_> {
    /// Adds the notes and warnings that concern the choice of schema.
    pub(super) fn add_schema_remarks(
        &self,
        profile: &mut Profile,
        plan: &Plan,
        reading: Option<&Reading>,
    ) {
        self.explain_root_type(profile, reading);
        if let [only] = &profile.files[..]
            && only.input_bytes == 0
        {
            let note = format!("{} is empty, which is one message with no fields", only.path);
            profile.remarks.notes.push(note);
        }
        profile.suggested_key = super::suggestion::key_for(profile, plan, reading);
        let no_type_fits = profile.root_type().is_none() && self.options.detects_types();
        let is_doubtful = no_type_fits || !profile.damage().is_empty();
        let mut warnings = Vec::new();
        if is_doubtful && let Some(foreign) = reading.and_then(Reading::foreign_format) {
            let what = foreign.what;
            warnings.push(
                format!("the input was read as binary protobuf, but looks like {what}").into(),
            );
        }
        if !self.options.expand && !self.options.bytes_as.is_empty() {
            let no_expand = Setting::Expand.with(false);
            warnings.push(remark![Setting::BytesAs, " has no effect with ", no_expand]);
        }
        warnings.extend(self.undefined_types(plan));
        if plan.options.expand {
            warnings.extend(opaque_anys(profile, plan));
        }
        profile.remarks.warnings.extend(warnings);
    }

    /// Says which types were found, or warns if the one that was given fits badly.
    fn explain_root_type(&self, profile: &mut Profile, reading: Option<&Reading>) {
        if profile.is_mixed() {
            profile.remarks.notes.push(mixed_types(profile));
            return;
        }
        let Some(root) = profile.root_type.clone() else {
            if reading.is_some() && self.options.detects_types() {
                profile.remarks.notes.push(remark![
                    "no known type fits, so fields go by number, as with ",
                    Setting::Raw,
                    "; name them with ",
                    schema_settings(),
                    ", and ",
                    Setting::RootType,
                ]);
            }
            return;
        };
        if self.options.has_no_type_option() {
            profile.remarks.notes.push(format!("read as {root}"));
            if let Some(percent) = unknown_percent(profile) {
                profile.remarks.warnings.push(format!(
                    "{root} leaves {percent}% of the bytes unknown, so it may be the wrong type or out of date"
                ));
            }
        } else if let Some(reading) = reading {
            self.warn_if_type_fits_badly(profile, &root, reading);
            // In a diff, the type may be that of the other side rather than the user's choice.
            if self.likely_type.is_some() {
                profile.better_root_type = self.better_type(&root, reading);
            }
        }
    }

    fn warn_if_type_fits_badly(&self, profile: &mut Profile, root: &str, reading: &Reading) {
        let Some(percent) = unknown_percent(profile) else { return };
        let built_in = Schema::new();
        let better = [self.schema, &built_in].into_iter().find_map(|schema| {
            let best = reading.rank(Candidates::Of(schema)).into_iter().next()?;
            if best.score.fits { Some(best.root.name().clone()) } else { None }
        });
        let advice = match better.as_deref() {
            Some(better) if better == root => {
                remark!["no type fits better, so the schema may be out of date"]
            }
            Some(better) => remark![Setting::RootType.with(better), " fits better"],
            None => remark!["no other known type fits either"],
        };
        let finding = format!(" leaves {percent}% of the bytes unknown; ");
        profile.remarks.warnings.push(remark![Setting::RootType.with(root), finding, advice]);
    }

    /// The type that detection would choose for the input, or `None` if that is `root` or no type
    /// fits. The user's schema is tried first, and then the built-in ones.
    fn better_type(&self, root: &str, reading: &Reading) -> Option<Arc<str>> {
        let root = self.schema.root(root).ok()?;
        // `true` treats the input as a member, so that a tie between types is no error.
        let found_in =
            |schema| reading.choose_root(Candidates::Of(schema), Some(&root), true).ok()?.root;
        let built_in = Schema::new();
        let found = found_in(self.schema).or_else(|| found_in(&built_in))?;
        if found.name() == root.name() {
            return None;
        }
        Some(found.name().clone())
    }

    fn undefined_types(&self, plan: &Plan) -> Option<Remark> {
        // The built-in schemas define all their types.
        if plan.definitions.message_ids().all(|id| plan.definitions.is_built_in(id)) {
            return None;
        }
        let messages = plan.reachable().iter().chain(&plan.roots);
        let fields = messages.flat_map(|&id| &plan.definitions[id].fields);
        let names = BTreeSet::from_iter(fields.filter_map(|field| match &field.kind {
            Kind::Undefined { name, .. } => Some(&**name),
            _ => None,
        }));
        if names.is_empty() {
            return None;
        }
        let remedy = match self.schema.missing_imports() {
            [] => remark!["add their files, or make the set with `protoc --include_imports`"],
            files => {
                let files = schema::list(files.iter().map(String::as_str));
                remark![format!("give the folder of {files} with "), Setting::ImportFolder]
            }
        };
        let names = schema::list(names.into_iter());
        Some(remark![format!("fields of these undefined types stay opaque: {names}; "), remedy])
    }
}

/// One warning that lists the payload types of `Any` fields that the schema lacks, largest first.
/// An `Any` is split by its payload's type, so the parent row of `value` has that type as its
/// label.
fn opaque_anys(profile: &Profile, plan: &Plan) -> Option<Remark> {
    let mut bytes_by_type = BTreeMap::<_, u64>::new();
    for row in profile.rows.iter() {
        if row.field().is_some_and(|field| &*field.owner == ANY && &*field.name == "value")
            && let Label::Value(name) = &profile.rows[row.parent].label
            && ![OTHER, UNSET].contains(&&**name)
            && plan.definitions.message_named(name).is_none()
        {
            *bytes_by_type.entry(name).or_default() += profile.rows[row.parent].bytes;
        }
    }
    if bytes_by_type.is_empty() {
        return None;
    }
    let mut types = Vec::from_iter(bytes_by_type);
    types.sort_by_key(|&(_, bytes)| Reverse(bytes));
    let mut described = Vec::new();
    for (name, bytes) in types {
        described.push(format!("{} ({})", text::quote(name), text::counted(bytes, "byte")));
    }
    let types = schema::list(described.iter().map(String::as_str));
    Some(remark![
        format!("an Any stays opaque if the schema lacks its type: {types}; add the files with "),
        schema_settings(),
    ])
}
