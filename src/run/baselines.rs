//! Reading files by the rules of a budget file: for a check, for its baseline, and for a diff
//! against that baseline. All three must read alike, or an unchanged build would be a change.

use ahash::AHashMap;

use super::data_files::SharedData;
use super::{FinishedWalk, Run};
use crate::base::error::{Error, Result};
use crate::base::text::quote;
use crate::input::facts::WhyUnread;
use crate::input::files::{BaselineRules, FileSet, Selector};
use crate::input::{Encoding, FileNames, Framing, Inputs};
use crate::profile::Profile;

impl Run<'_> {
    /// The inputs of `files` that `selector` accepts. `rename` may change an input's names before
    /// its pinned type is looked up. A file with neither a pinned nor a default type need not be
    /// protobuf, so it is treated like a member of a folder.
    pub(crate) fn budgeted_inputs(
        &self,
        files: &FileSet,
        selector: Selector,
        rename: impl Fn(&mut FileNames) + Send + 'static,
    ) -> Result<Inputs<'static>> {
        files.find_links()?;
        self.progress.add_to_total(files.stored_bytes());
        let has_default_type = !self.options.has_no_type_option();
        let pins = self.pinned_types()?.clone();
        Ok(Box::new(files.inputs_chosen_by(selector).map(move |mut input| {
            if let Some(names) = &mut input.provenance.names {
                rename(names);
                let is_pinned = pins.type_of(names).is_some();
                input.provenance.is_member |= !has_default_type && !is_pinned;
            }
            input
        })))
    }

    /// Walks some `inputs` of `files`. A budget applies to each model separately, so each model
    /// counts all the external data that it refers to, even if another shares it.
    pub(crate) fn walk_budgeted(
        &self,
        files: &FileSet,
        inputs: impl Fn() -> Result<Inputs<'static>>,
    ) -> Result<FinishedWalk> {
        let walk_and_merge = |inputs| Ok((self.walk_and_merge(inputs)?, ()));
        let (walk, ()) =
            self.walk_chosen_files(files, inputs, SharedData::CountsInEach, walk_and_merge)?;
        Ok(walk)
    }

    /// The profile of `files`, read by the `rules` that `baseline` was saved with.
    pub(crate) fn read_like_baseline(
        &self,
        files: &FileSet,
        baseline: &Profile,
        rules: &BaselineRules,
    ) -> Result<Profile> {
        let run = self.with_rules(baseline, rules)?;
        let mut selector = rules.selector(files)?;
        let mut old_names = None;
        // If both sides are a single file, they are compared even if their names differ. So the
        // baseline's globs are ignored, and the new file is renamed to the baseline's file.
        if let [old_file] = &baseline.files[..]
            && files.is_one_loose_file()
        {
            selector = BaselineRules::default().selector(files)?;
            old_names = Some(old_file.names.clone());
        }
        let walk = run.walk_budgeted(files, || {
            let old_names = old_names.clone();
            let rename = move |names: &mut FileNames| {
                if let Some(old_names) = &old_names {
                    names.clone_from(old_names);
                }
            };
            run.budgeted_inputs(files, selector.clone(), rename)
        })?;
        let profile = run.profile_of(walk)?;
        require_same_names(baseline, &profile).map_err(|error| error.within(files.name()))?;
        Ok(profile)
    }

    /// A copy of this run, in which options that the user has not set are taken from `baseline`.
    fn with_rules(&self, baseline: &Profile, rules: &BaselineRules) -> Result<Self> {
        let mut run = self.clone();
        if self.options.by.is_empty() {
            run.options.by.clone_from(&baseline.options.by);
        }
        if self.options.bytes_as.is_empty() {
            run.options.bytes_as.clone_from(&baseline.options.bytes_as);
        }
        if self.options.has_no_type_option()
            && let Some(name) = &rules.root
        {
            run.options.root_type = Some(name.clone());
        }
        let mut pins = Vec::new();
        for pin in &rules.types {
            pins.push((pin.files.parse()?, pin.root.clone()));
        }
        run.pin_types(pins)?;
        if self.options.framing == Framing::Auto {
            run.options.framing = rules.framing.parse()?;
        }
        if self.options.encoding == Encoding::Auto {
            run.options.encoding = rules.encoding.parse()?;
        }
        Ok(run)
    }
}

/// An error if the files of `now` cannot be paired by name with those of `baseline`, because the
/// baseline was saved from another folder or archive.
fn require_same_names(baseline: &Profile, now: &Profile) -> Result<()> {
    if let Some(expected) = baseline.files.first()
        && now.files.is_empty()
    {
        let name = quote(&expected.names.name);
        let message = format!("no file in it is named as the baseline's are, such as {name}");
        return Err(Error::usage(message));
    }
    let old_by_path =
        AHashMap::<_, _>::from_iter(baseline.files.iter().map(|old| (&old.path, old)));
    let only_baseline_has_archives = !baseline.archives.is_empty() && now.archives.is_empty();
    for file in now.files.iter() {
        let cause = if only_baseline_has_archives && file.why_unread == Some(WhyUnread::Archive) {
            format!("the baseline is of an archive; compare it with {}", file.path)
        } else if let Some(old) = old_by_path.get(&file.path)
            && old.names.name != file.names.name
        {
            format!(
                "the baseline is of other inputs, and calls {} {}; `check` compares it with those",
                file.path,
                quote(&old.names.name)
            )
        } else {
            continue;
        };
        return Err(Error::usage(cause));
    }
    Ok(())
}
