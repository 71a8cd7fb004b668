//! Reading the two sides of a diff in the same way, so that they are comparable.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Comparison, Side, Sides};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::count::dialect::AlsoTrack;
use crate::count::plan::FILE_KEY;
use crate::input::files::{FileChoice, FileSet};
use crate::input::{FileFacts, FileKind};
use crate::profile::{PackedProfile, Profile, is_second};
use crate::run::{Profiler, Run, StoredTypes};
use crate::store::MeasurementMethod;

impl Profiler<'_> {
    /// What grew and what shrank from `old` to `new`. Either may be a saved profile or a JSON
    /// report, which then decides how the other is read.
    ///
    /// `per` divides each side by its count of that pattern, so that captures of unequal
    /// length compare. For traces, `second` divides by the time that their data covers.
    pub fn diff(&self, old: &FileSet, new: &FileSet, per: Option<&Pattern>) -> Result<Comparison> {
        let mut run = self.start();
        if per.is_some_and(is_second) {
            run.also_track = Some(AlsoTrack::Span);
        }
        run.diff(old, new, per)
    }
}

impl Run<'_> {
    /// One side is read first, and decides how the other is read. If only one side is stored, it
    /// comes first. Otherwise the old side does.
    fn diff(&self, old: &FileSet, new: &FileSet, per: Option<&Pattern>) -> Result<Comparison> {
        let files = Sides { old, new };
        let first = if self.is_stored(new) && !self.is_stored(old) { Side::New } else { Side::Old };
        let first_profile = self.read_side(files[first])?;
        let second_files = files[first.other()];
        let second_run = self.configured_like(second_files, &first_profile);
        // The first side is packed before the second is read, to save memory.
        let first_profile = PackedProfile::new(first_profile);
        let second_profile = match &first_profile.outline.baseline_rules {
            Some(rules) if !self.is_stored(second_files) => {
                second_run.read_like_baseline(second_files, &first_profile.outline, rules)
            }
            _ => second_run.read_side(second_files),
        };
        // Saved profiles need no schema. For a folder of them, that is known only once it is read.
        let needs_no_schema = self.is_stored(second_files)
            || second_profile.as_ref().is_ok_and(|side| side.is_stored);
        if !needs_no_schema && let Some(name) = self.missing_type(&first_profile.outline) {
            return Err(schema_is_missing(&name).within(files[first].name()));
        }
        let second_profile = second_profile?;
        let took_type_from_first =
            self.options.has_no_type_option() && !second_run.options.has_no_type_option();
        if took_type_from_first {
            require_fit(&second_profile, second_files)?;
        }
        let profiles =
            Sides::starting_with(first, first_profile, PackedProfile::new(second_profile));
        let comparison = Comparison::between(profiles, files.map(FileSet::name), per, first)?;
        if self.options.cost.is_some() {
            require_common_cost(&comparison)?;
        }
        Ok(comparison)
    }

    fn is_stored(&self, files: &FileSet) -> bool {
        match files.single_kind() {
            Some(FileKind::SavedProfile) => true,
            Some(_) => self.first_report(files).is_some(),
            None => false,
        }
    }

    /// A type that one of the files of a `stored` side was read as, and that the schema lacks.
    fn missing_type(&self, stored: &Profile) -> Option<String> {
        let mut types = BTreeSet::from_iter(stored.root_type());
        let with_content = stored.files.iter().filter(|file| file.has_content());
        types.extend(with_content.filter_map(|file| file.root.as_deref()));
        types.into_iter().find(|name| self.schema.root(name).is_err()).map(str::to_owned)
    }

    fn read_side(&self, files: &FileSet) -> Result<Profile> {
        if !self.is_stored(files) {
            return self.count_files(files);
        }
        let mut stored = match self.report_in(files)? {
            Some(report) => report,
            None => self.count_files(&files.with_every_file())?,
        };
        let narrowed = require_all_rows(&stored).and_then(|()| narrow(&mut stored, files.choice()));
        narrowed.map_err(|error| error.within(files.name()))?;
        Ok(stored)
    }

    /// A run that reads `files` in the way that the `other` side was read. Options that the user
    /// has set are kept.
    fn configured_like(&self, files: &FileSet, other: &Profile) -> Self {
        let mut run = self.clone();
        if self.is_stored(files) || other.total_bytes() == 0 {
            return run;
        }
        if other.is_stored {
            let method = MeasurementMethod::of(other);
            run.options.external = self.options.external.or(method.external);
            if !super::is_same_for_any_cost_unit(other) {
                run.options.cost_unit = self.options.cost_unit.or(method.unit);
            }
        }
        run.likely_type = other.root_type().map(str::to_owned);
        let may_choose_type = self.options.has_no_type_option();
        let is_one_file_each = files.is_one_loose_file() && other.files.len() <= 1;
        if may_choose_type && is_one_file_each && !other.is_mixed() {
            run.options.root_type = run.likely_type.clone();
            run.options.raw = run.likely_type.is_none();
        } else if may_choose_type && other.is_stored {
            run.stored_types = Some(Arc::new(StoredTypes::of(other, self.schema)));
        }
        run
    }
}

/// An error if both sides have compressed sizes, but they are not comparable.
fn require_common_cost(comparison: &Comparison) -> Result<()> {
    let Sides { old, new } = comparison.outlines().map(|side| side.cost);
    if let (None, Some(old), Some(new)) = (comparison.cost, old, new) {
        let message = format!("one side was measured with {old}, but the other with {new}; give ");
        return Err(Error::usage(remark![message, Setting::CostUnit]));
    }
    Ok(())
}

fn schema_is_missing(type_name: &str) -> Error {
    Error::usage(remark![
        format!(
            "it was read as {type_name}, and the other side needs that schema too; give it with "
        ),
        Setting::Proto,
        " or ",
        Setting::DescriptorSet,
    ])
}

/// An error if `files`, which were read as the type of the other side, fit another type better.
fn require_fit(profile: &Profile, files: &FileSet) -> Result<()> {
    let (Some(root), Some(better)) = (profile.root_type(), &profile.better_root_type) else {
        return Ok(());
    };
    let message = format!(
        "one side is {root}, but {} looks like {better}; to compare them all the same, give ",
        files.name(),
    );
    Err(Error::usage(remark![message, Setting::RootType]))
}

/// An error if `stored` is a report that was saved with only some of its rows.
pub(in crate::ops) fn require_all_rows(stored: &Profile) -> Result<()> {
    if !stored.is_partial {
        return Ok(());
    }
    let message = remark![
        "this report is partial; save it again without ",
        Setting::Rows,
        " or ",
        Setting::Focus
    ];
    Err(Error::usage(message))
}

/// Drops the files of a `stored` result that `choice` would not have read.
fn narrow(stored: &mut Profile, choice: &FileChoice) -> Result<()> {
    let is_chosen = |file: &FileFacts| file.names.all().any(|name| choice.takes(name));
    // A result of one file is kept whatever the name of that file.
    if stored.files.len() <= 1 || stored.files.iter().all(is_chosen) {
        return Ok(());
    }
    if !stored.options.is_by_file() {
        return Err(Error::usage(remark![
            "it sums files that ",
            Setting::Include,
            " or ",
            Setting::Exclude,
            " leave out; save it with ",
            Setting::SplitBy.with(FILE_KEY),
        ]));
    }
    stored.retain_files(is_chosen);
    Ok(())
}
