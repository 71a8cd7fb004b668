//! Measuring files as a budget file asks.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::measured::{MeasuredFile, MeasuredSide};
use super::measurement::Gauge;
use super::{BudgetFile, one_pass};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::Remarks;
use crate::count::dialect::{Dialect, Interest};
use crate::count::plan::{FILE_KEY, PathOptions, Plan};
use crate::input::files::{FileSet, Selector};
use crate::input::{FileFacts, FileNames, Input, Inputs};
use crate::ops::diff::{Side, past_damage, require_whole};
use crate::profile::{Profile, ProfileSource, is_second, reach};
use crate::run::{Options, Profiler};
use crate::store::Method;
use crate::store::saved::SeenParts;

/// The paths of this many inputs are kept. Those of later ones are found again if they breach.
const KEPT_PROFILES: usize = 100;

pub struct Measurer<'b, 's> {
    pub file: &'b BudgetFile,
    pub profiler: Profiler<'s>,
    /// One for each budget.
    pub gauges: Vec<Gauge<'b>>,
    /// The options of the budget file, with every name in full.
    options: PathOptions,
    pub remarks: Remarks,
    /// Paths that the schema lacks, each with its error. A trace's own descriptors may still bring them.
    doubtful: Vec<(&'b Pattern, Error)>,
    /// Paths that name a split's value, and that no input has matched yet.
    unmatched: Vec<&'b Pattern>,
}

/// Some of the files of a set, and the side of the check that they are on.
pub struct Chosen<'f> {
    pub files: &'f FileSet,
    pub selector: Selector,
    pub side: Side,
    /// Whether every chosen file that ends in `.json` is a report.
    pub are_reports: bool,
    /// A further name for each file, by which it gets its type.
    pub stands_for: Option<String>,
}

impl<'b, 's> Measurer<'b, 's> {
    /// Fails, with the line, on whatever would keep a budget from ever failing.
    pub fn new(file: &'b BudgetFile, mut profiler: Profiler<'s>, plan: &'b Plan) -> Result<Self> {
        // A row for a value from `(other)` costs the fields there, which other budgets add up.
        profiler.shows_overflow_values = file.patterns().any(Pattern::names_a_value);
        let mut doubtful = Vec::new();
        for budget in &file.budgets {
            let own_type = budget.root_type.as_ref().map(|name| &name.value);
            let Some(name) = own_type.or(file.options.root_type.as_ref()) else { continue };
            let Some(root) = plan.definitions.message_named(profiler.schema.root(name)?.name())
            else {
                continue;
            };
            let is_extensible = plan
                .dialect_of(Some(root))
                .is_some_and(|dialect| dialect.embedded_schema.is_some());
            let has_time = plan.dialect_of(Some(root)).is_some_and(Dialect::has_time);
            let per = budget.per.iter().filter(|per| !(has_time && is_second(&per.value)));
            for path in budget.path.iter().chain(per).filter(|path| !path.value.is_root()) {
                match reach::validate(plan, root, &path.value)
                    .map_err(|error| file.at_line(path.line, error))
                {
                    Err(error) if is_extensible => doubtful.push((&path.value, error)),
                    other => other?,
                }
            }
        }
        Ok(Self {
            file,
            profiler,
            gauges: file.budgets.iter().map(|budget| Gauge::new(budget, plan)).collect(),
            options: plan.options.clone(),
            remarks: Remarks::default(),
            doubtful,
            unmatched: file.patterns().filter(|pattern| pattern.names_a_value()).collect(),
        })
    }

    pub fn inputs(&self, chosen: &Chosen) -> Result<Inputs<'static>> {
        let stands_for = chosen.stands_for.clone();
        let rename = move |names: &mut FileNames| names.links.extend(stands_for.clone());
        self.profiler.budgeted_inputs(chosen.files, chosen.selector.clone(), rename)
    }

    pub fn measure(&mut self, chosen: &Chosen) -> Result<MeasuredSide> {
        let mut side = MeasuredSide::default();
        let may_take_one_pass = chosen.files.single_kind().is_none()
            && chosen.files.can_be_read_again()
            && !chosen.are_reports
            && self.gauges.iter().all(|gauge| gauge.path.is_in_schema);
        // What fails in one pass, such as a saved profile, may still succeed on its own.
        if may_take_one_pass
            && let Ok(Some((profile, files))) =
                one_pass::measure(self.file, &self.gauges, &self.profiler, self.inputs(chosen)?)
        {
            self.remarks.absorb(&profile.remarks);
            side.files = files;
        } else {
            let mut seen = SeenParts::default();
            for (index, input) in self.inputs(chosen)?.enumerate() {
                if input.provenance.is_fault {
                    side.broken_archive = Some(input.name().to_owned());
                }
                let (source, profile) = self.read(input, chosen, &mut seen)?;
                self.take_remarks(&source, &profile, chosen.side);
                side.was_saved_by_check = index == 0 && profile.baseline_rules.is_some();
                side.archives.extend_from_slice(&profile.archives);
                for mut file in self.files_of(source, profile) {
                    file.profile
                        .take_if(|_| index >= KEPT_PROFILES && chosen.files.can_be_read_again());
                    side.files.push(file);
                }
            }
            name_stored_files_apart(&mut side.files);
        }
        side.archives.extend(chosen.files.archives());
        self.remarks.notes.extend(chosen.files.notes().iter().cloned());
        Ok(side)
    }

    /// Gives their paths to the `wanted` files, which were measured among `files`.
    pub fn add_paths(
        &mut self,
        files: &FileSet,
        side: Side,
        wanted: Vec<&mut MeasuredFile>,
    ) -> Result<()> {
        let mut names = AHashSet::new();
        let mut by_source = AHashMap::<_, Vec<_>>::new();
        for file in wanted.into_iter().filter(|file| file.profile.is_none() && file.group.is_none())
        {
            names.extend(file.source().names.all().map(str::to_owned));
            by_source.entry(file.source().id.clone()).or_default().push(file);
        }
        let are_reports = by_source.values().flatten().any(|file| file.holder.is_some());
        if by_source.is_empty() || !files.can_be_read_again() {
            return Ok(());
        }
        let selector = Arc::new(move |name: &str, _| names.contains(name));
        let chosen = Chosen { files, selector, side, are_reports, stands_for: None };
        for input in self.inputs(&chosen)? {
            let Some(lacking) = by_source.remove(&input.provenance.id) else { continue };
            let chosen = Chosen {
                are_reports: lacking[0].holder.is_some(),
                selector: chosen.selector.clone(),
                stands_for: None,
                ..chosen
            };
            let (source, profile) = self.read(input, &chosen, &mut SeenParts::default())?;
            let own_name = |file: &MeasuredFile| {
                file.facts.names.inner_name.as_ref().unwrap_or(&file.facts.names.name).clone()
            };
            let found = self.files_of(source, profile).into_iter();
            let mut profiles: AHashMap<_, _> =
                found.map(|file| (own_name(&file), file.profile)).collect();
            for file in lacking {
                file.profile = profiles.remove(&own_name(file)).flatten();
            }
        }
        Ok(())
    }

    /// The facts of `input` before it is read, and its profile, be it walked or stored.
    fn read(
        &mut self,
        input: Input,
        chosen: &Chosen,
        seen: &mut SeenParts,
    ) -> Result<(FileFacts, Profile)> {
        let mut source = input.facts();
        // A stored result may hold many files, so the name that gives a type is not its own.
        source.names.links.retain(|link| Some(link) != chosen.stands_for.as_ref());
        let is_report = chosen.side == Side::Old && self.profiler.is_report(&input)
            || chosen.are_reports && source.path.ends_with(".json");
        let profile = match is_report {
            true => self.profiler.read_report(input)?,
            false => {
                let walk = self.profiler.walk_and_merge(Box::new([input].into_iter()), seen)?;
                self.profiler.name(walk, |_| ())?
            }
        };
        if profile.source != ProfileSource::Messages {
            self.require_usable(&profile, chosen.side)
                .map_err(|error| error.within(&source.path))?;
        }
        let has_match = |pattern: &Pattern| !profile.rows.matches(pattern).is_empty();
        self.doubtful.retain(|(pattern, _)| !has_match(pattern));
        self.unmatched.retain(|pattern| !has_match(pattern));
        Ok((source, profile))
    }

    /// An error unless a `stored` result was measured as the budget file would measure its files.
    fn require_usable(&self, stored: &Profile, side: Side) -> Result<()> {
        require_whole(stored)?;
        let needs_cost =
            self.file.budgets.iter().any(|budget| {
                budget.is_compressed && (side == Side::New || budget.growth().is_some())
            });
        let mut own = Method::of(stored);
        own.options.by.retain(|key| key != FILE_KEY);
        let asked = Method {
            options: self.options.clone(),
            external: Some(self.options.external),
            cost: self.file.options.cost,
            unit: self.file.options.cost_unit,
            nesting: Default::default(),
        };
        match needs_cost {
            true => own.require_match(&asked, "the budget file")?,
            false => own.without_cost().require_match(&asked.without_cost(), "the budget file")?,
        }
        // The types of a baseline are held against those of the inputs once the two are paired.
        let content = stored.files.iter().filter(|file| file.has_content() && side == Side::New);
        self.profiler.require_types(&Vec::from_iter(content.map(|file| file.root.as_deref())))
    }

    /// The damage in a stored baseline is past, and no fault of this run.
    fn take_remarks(&mut self, source: &FileFacts, profile: &Profile, side: Side) {
        if side == Side::New || profile.source == ProfileSource::Messages {
            self.remarks.absorb(&profile.remarks);
        } else if profile.remarks.damage_count > 0 {
            self.remarks.warnings.push(past_damage(&source.path));
        }
    }

    /// The files that one input stands for. A fault of an archive stands for none.
    fn files_of(&self, source: FileFacts, profile: Profile) -> Vec<MeasuredFile> {
        let is_stored = profile.source != ProfileSource::Messages;
        let of_profile = |facts: &FileFacts, profile: Profile| {
            let name = if is_stored && !facts.names.name.is_empty() {
                format!("{} in {}", facts.names.name, source.path)
            } else {
                source.path.clone()
            };
            MeasuredFile::of_profile(&self.gauges, facts.clone(), profile, &name)
        };
        let mut files = match &profile.files.clone()[..] {
            [] if profile.is_from_report() && profile.total_bytes() > 0 => {
                vec![of_profile(&unlisted_file(&profile), profile)]
            }
            files if profile.options.is_by_file() => {
                let rows = profile.file_rows();
                files.iter().map(|facts| of_profile(facts, rows.profile_of(facts))).collect()
            }
            [] => Vec::new(),
            [only] => vec![of_profile(only, profile)],
            _ => MeasuredFile::of_sum(&self.gauges, profile, &source.path),
        };
        if is_stored {
            for file in &mut files {
                file.holder = Some(source.clone());
            }
        }
        files
    }

    /// Tells of the budgets that have matched nothing.
    pub fn finish(mut self) -> Result<Remarks> {
        for pattern in &self.unmatched {
            self.remarks.warnings.push(format!(
                "the budget for {pattern} matches nothing in any input; check how its value is spelled"
            ));
        }
        self.doubtful.into_iter().next().map_or(Ok(self.remarks), |(_, error)| Err(error))
    }
}

/// The profiler that `file` asks for, and its plan. An error gives the line that caused it.
pub fn profiler_for<'s>(file: &BudgetFile, base: &Profiler<'s>) -> Result<(Profiler<'s>, Plan)> {
    // The options that name types are added one by one, so that the first to fail is known.
    let plain =
        Options { root_type: None, bytes_as: Vec::new(), by: Vec::new(), ..file.options.clone() };
    let mut profiler = base.with_other_options(plain);
    let mut pers = file.budgets.iter().flat_map(|budget| &budget.per);
    if pers.any(|per| is_second(&per.value)) {
        profiler.interest = Some(Interest::Span);
    }
    if file.options.root_type.is_some() {
        profiler.options.root_type.clone_from(&file.options.root_type);
        profiler.plan().map_err(|error| file.at_key("type", error))?;
    }
    for budget in &file.budgets {
        let Some(name) = &budget.root_type else { continue };
        let files = match &budget.files {
            Some(files) => files.value.clone(),
            None => "**".parse()?,
        };
        profiler.options.file_types.push((files, name.value.clone()));
        profiler.plan().map_err(|error| file.at_line(name.line, error))?;
    }
    if !file.options.bytes_as.is_empty() {
        profiler.options.bytes_as.clone_from(&file.options.bytes_as);
        profiler.plan().map_err(|error| file.at_key("as", error))?;
    }
    profiler.options.by.clone_from(&file.options.by);
    let plan = profiler.plan().map_err(|error| file.at_key("by", error))?;
    Ok((profiler, plan))
}

/// What stands for the files of a report that is too old to list them. It has no name.
fn unlisted_file(report: &Profile) -> FileFacts {
    FileFacts {
        names: FileNames::default(),
        root: report.root_type().map(str::to_owned),
        messages: report.messages(),
        input_bytes: report.input_bytes(),
        total_bytes: report.total_bytes(),
        ..FileFacts::default()
    }
}

/// The files of several stored results may share a name. They then go by their result's name too.
fn name_stored_files_apart(files: &mut [MeasuredFile]) {
    let mut uses = AHashMap::<_, usize>::new();
    for file in files.iter() {
        *uses.entry(file.facts.names.name.clone()).or_default() += 1;
    }
    for file in files {
        if let Some(holder) = file.holder.as_ref().filter(|_| uses[&file.facts.names.name] > 1) {
            let unique_name = format!("{}/{}", holder.names.name, file.facts.names.name);
            file.facts.names.make_unique(unique_name);
        }
    }
}
