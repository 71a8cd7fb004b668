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
    /// The inputs of `files` that `selector` takes. `rename` may change the names of each before
    /// they decide its type. A file that is given no type need not be protobuf, so it is treated
    /// like a member of a folder.
    pub(crate) fn budgeted_inputs(
        &self,
        files: &FileSet,
        selector: Selector,
        rename: impl Fn(&mut FileNames) + Send + 'static,
    ) -> Result<Inputs<'static>> {
        files.find_links()?;
        self.progress.add_to_total(files.stored_bytes());
        let has_default_type = !self.options.leaves_type_open();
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

    /// Walks some `inputs` of `files`. A budget holds each model on its own, so each counts all the
    /// external data that it refers to.
    pub(crate) fn walk_budgeted(
        &self,
        files: &FileSet,
        inputs: impl Fn() -> Result<Inputs<'static>>,
    ) -> Result<FinishedWalk> {
        let walk_all = |inputs| Ok((self.walk_all(inputs)?, ()));
        let (walk, ()) =
            self.walk_chosen_files(files, inputs, SharedData::CountsInEach, walk_all)?;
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
        let mut only_name = None;
        // One file is compared with the baseline of one file, whatever its name. So no rule may
        // leave it out, and it takes the name of the baseline's file.
        if let [only] = &baseline.files[..]
            && files.single_kind().is_some()
        {
            selector = BaselineRules::default().selector(files)?;
            only_name = Some(only.names.clone());
        }
        let walk = run.walk_budgeted(files, || {
            let only_name = only_name.clone();
            let rename = move |names: &mut FileNames| {
                if let Some(only_name) = &only_name {
                    names.clone_from(only_name);
                }
            };
            run.budgeted_inputs(files, selector.clone(), rename)
        })?;
        let profile = run.profile_of(walk)?;
        require_like_names(baseline, &profile).map_err(|error| error.within(files.name()))?;
        Ok(profile)
    }

    /// Fills the options that the user has left open with those of a `baseline`.
    fn with_rules(&self, baseline: &Profile, rules: &BaselineRules) -> Result<Self> {
        let mut run = self.clone();
        if self.options.by.is_empty() {
            run.options.by.clone_from(&baseline.options.by);
        }
        if self.options.bytes_as.is_empty() {
            run.options.bytes_as.clone_from(&baseline.options.bytes_as);
        }
        if self.options.leaves_type_open()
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

/// An error if `baseline` was saved from other places than `now`, so that its files have other names.
fn require_like_names(baseline: &Profile, now: &Profile) -> Result<()> {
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
