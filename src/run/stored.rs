//! Stored results as inputs. They need no options, but those that are given must be the ones that
//! they were made with.

use std::collections::BTreeSet;
use std::io::Read;

use super::{FinishedWalk, Options, Run};
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::count::plan::{FILE_KEY, PathOptions, Plan};
use crate::count::transcode;
use crate::input::files::FileSet;
use crate::input::{Encoding, FileKind, Input};
use crate::profile::Profile;
use crate::schema::Root;
use crate::store::{MeasurementMethod, report, type_or_raw};

impl Run<'_> {
    /// Whether `input` is a JSON report.
    pub(crate) fn is_report(&self, input: &Input) -> bool {
        input.provenance.kind == FileKind::Report
            && !self.takes_as_message(&input.provenance.top_keys)
    }

    /// The path of the first JSON report among `files`. With the encoding `json`, none is a report.
    pub(crate) fn first_report<'f>(&self, files: &'f FileSet) -> Option<&'f str> {
        if self.options.encoding == Encoding::Json {
            return None;
        }
        let (path, _) = files.possible_reports().find(|(_, keys)| !self.takes_as_message(keys))?;
        Some(path)
    }

    /// Whether JSON that looks like a report is to be read as a message instead. It is if the named
    /// type or a pinned type has fields for over half of its top-level `keys`, or if any type in
    /// the user's schema has fields for them all.
    ///
    /// It is not enough that a type was given, since a type may be given with a report too.
    fn takes_as_message(&self, keys: &[String]) -> bool {
        let known_to = |root: &Root| keys.iter().filter(|key| transcode::knows(root, key)).count();
        let mut given = Vec::from_iter(self.named_root().ok().flatten());
        if let Ok(pinned) = self.pinned_types() {
            given.extend(pinned.type_names.iter().filter_map(|name| self.schema.root(name).ok()));
        }
        given.iter().any(|root| 2 * known_to(root) > keys.len())
            || self.schema.user_roots().iter().any(|root| known_to(root) == keys.len())
    }

    /// Reads `files` if they are a single JSON report. Returns `None` if they have no report, and
    /// an error if they have one among other files.
    pub(crate) fn report_in(&self, files: &FileSet) -> Result<Option<Profile>> {
        let Some(path) = self.first_report(files) else { return Ok(None) };
        if !files.is_one_loose_file() {
            return Err(Error::usage(format!(
                "{path} is a JSON report, and those do not merge; save profiles with the ending .sizes"
            )));
        }
        let Some(input) = files.with_every_file().inputs().next() else { return Ok(None) };
        let profile = self.read_report(input)?;
        let content = profile.files.iter().filter(|file| file.has_content());
        let mut roots = Vec::from_iter(content.map(|file| file.root.as_deref()));
        if !profile.is_mixed() && profile.total_bytes() > 0 {
            roots.push(profile.root_type());
        }
        self.require_fit(&MeasurementMethod::of(&profile), &roots, None)
            .map_err(|error| error.within(path))?;
        Ok(Some(profile))
    }

    pub(crate) fn read_report(&self, input: Input) -> Result<Profile> {
        let name = input.name().to_owned();
        let mut source = input.open(&self.progress)?;
        let mut json = Vec::new();
        source.read_to_end(&mut json).map_err(|cause| Error::unreadable(&name, cause))?;
        source.stored().check()?;
        report::read(&json, self.options.depth).map_err(|error| error.within(&name))
    }

    /// An error unless the saved profiles that have gone into `walk` fit the options.
    pub(super) fn require_merge_fits(&self, walk: &FinishedWalk) -> Result<()> {
        if !walk.is_merged() {
            return Ok(());
        }
        let findings = &walk.tally.findings;
        let has_external_data = findings.external.references > 0;
        let method =
            MeasurementMethod::new(walk.plan.options.clone(), has_external_data, findings.cost);
        let with_messages = findings.inputs.iter().filter(|file| file.messages > 0);
        let roots = Vec::from_iter(with_messages.map(|file| file.root.as_deref()));
        self.require_fit(&method, &roots, Some(&walk.plan))
    }

    /// An error unless a result with the `stored` method and these root types fits the options.
    /// Names in `by` and `bytes_as` are sought in the result's `plan`, or else in the run's schema.
    fn require_fit(
        &self,
        stored: &MeasurementMethod,
        roots: &[Option<&str>],
        plan: Option<&Plan>,
    ) -> Result<()> {
        self.require_types(roots)?;
        // Both get their defaults: the result has this depth by now, and `external` is compared
        // below.
        let given = PathOptions { depth: None, external: false, ..self.options.paths() };
        // Default options fit any result, and `--by file` alone fits any that is split by file.
        let by_file = PathOptions { by: vec![FILE_KEY.into()], ..PathOptions::default() };
        let fits_anyway =
            given == PathOptions::default() || (given == by_file && stored.options.is_by_file());
        // Where this run asks for nothing, the stored value is copied, so that it matches.
        let mut asked_paths = stored.options.clone();
        if !fits_anyway {
            let mut distinct_roots = BTreeSet::from_iter(roots.iter().copied());
            // A plan has its own roots, so it needs a try even if there are none here.
            distinct_roots.insert(None);
            let resolved =
                distinct_roots.iter().find_map(|&root| self.resolved(&given, root, plan));
            asked_paths = resolved.unwrap_or(given);
            asked_paths.depth = stored.options.depth;
        }
        let asked = MeasurementMethod {
            options: asked_paths,
            external: self.options.external,
            cost: self.options.cost.or(stored.cost),
            unit: self.options.cost_unit,
            nesting: Default::default(),
        };
        stored.require_match(&asked, "this run")
    }

    /// The `given` options with every name in full, as a stored result has them. Names are looked
    /// up in that result's `plan`, or else in the run's schema for this `root`. Returns `None` if
    /// there are no names, or a name is not found.
    fn resolved(
        &self,
        given: &PathOptions,
        root: Option<&str>,
        plan: Option<&Plan>,
    ) -> Option<PathOptions> {
        let has_names = given.by.iter().any(|key| key != FILE_KEY) || !given.bytes_as.is_empty();
        if !has_names {
            return None;
        }
        let plan = match plan {
            Some(plan) => Plan::new(plan.definitions.clone(), plan.roots.clone(), given),
            None => {
                let root_type = Some(root?.to_owned());
                self.with_other_options(Options { root_type, raw: false, ..self.options.clone() })
                    .plan()
            }
        };
        Some(plan.ok()?.options)
    }

    /// An error unless the `roots` of a stored result are among the types that were asked for. A
    /// root is `None` for an input that was read without a type. `Order` fits the root
    /// `shop.Order`.
    pub(crate) fn require_types(&self, roots: &[Option<&str>]) -> Result<()> {
        for &root in roots {
            let is_called = |name: &str| {
                let Some(full_name) = root else { return false };
                let ending = format!(".{name}");
                full_name == name.trim_start_matches('.') || full_name.ends_with(&ending)
            };
            let is_pinned = self.pinned_types()?.type_names.iter().any(|name| is_called(name));
            let asked = self.options.named_type();
            let fits = match asked {
                Some(name) => is_called(name) || is_pinned,
                None if self.options.raw => root.is_none(),
                None => true,
            };
            if !fits {
                let message =
                    remark!["it was read as ", type_or_raw(root), ", not as ", type_or_raw(asked)];
                return Err(Error::usage(message));
            }
        }
        Ok(())
    }
}
