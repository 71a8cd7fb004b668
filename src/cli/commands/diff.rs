//! `diff`.

use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::cli::args::{DIFF_FORMATS, DiffArgs, Format};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::members::Members;
use crate::cli::{Status, files};
use crate::ops::diff::{Diff, Per};
use crate::ops::snapshot::Snapshot;
use crate::ops::view::Selection;
use crate::output::{csv, html, json, markdown, tree};
use crate::profile::StoredReport;
use crate::run::{Profiler, RootType};

struct SideReader<'s> {
    profiler: Profiler<'s>,
    console: Console,
    status: Status,
    /// The places of damage, in words.
    damage: Vec<String>,
}

pub fn run(args: &DiffArgs) -> Result<Status> {
    use Format::*;
    let path = args.output.output.as_deref();
    let destination = Destination::new(path, &args.output, &args.run, &DIFF_FORMATS)?;
    files::require_one_standard_input([&args.old, &args.new])?;
    let side = |path| args.reading.members(std::slice::from_ref(path), &destination);
    let sides = [side(&args.old)?, side(&args.new)?];
    let schema =
        args.reading.schema.load(&[&sides[0].files[..], &sides[1].files].concat(), &destination)?;
    let mut reader = SideReader {
        profiler: args.reading.profiler(&schema, &args.run)?,
        console: Console::new(&args.run),
        status: Status::Done,
        damage: Vec::new(),
    };
    let names = [&args.old, &args.new].map(|it| it.display().to_string());
    let [old, new] = reader.snapshots(&sides, &names)?;
    let per = args.per.as_ref().map(|pattern| units(pattern, [&old, &new])).transpose()?;
    let (diff, selection) = (Diff::new(&old, &new, per.clone()), args.view.selection());
    let by_field = || {
        let [old, new] = [&old, &new].map(|side| side.by_field(selection.focus.as_ref()));
        Diff::new(&old, &new, per.clone())
    };
    let every_field = Selection { focus: None, ..selection };
    reader.console.expect_match("--focus", selection.focus.as_ref(), &diff);
    let damage = reader.damage.iter().map(|place| format!("damaged: {place}"));
    let warnings: Vec<_> = reader.console.warnings.into_iter().chain(damage).collect();
    destination.write(&warnings, |out| match destination.format {
        Json => json::diff(&diff, &warnings, &selection, out),
        Csv => csv::diff(&diff, &selection, out),
        Markdown => {
            markdown::diff(&diff, diff.files.as_ref().map(|_| by_field()).as_ref(), &selection, out)
        }
        Html => html::diff(&diff, (&names, &new.options), &warnings, &selection, out),
        Top => tree::diff(&by_field(), &every_field, destination.terminal, out),
        _ => tree::diff(&diff, &selection, destination.terminal, out),
    })?;
    Ok(reader.status)
}

fn units(pattern: &Pattern, sides: [&Snapshot; 2]) -> Result<Per> {
    match sides.map(|side| side.matches(pattern).1.count).into() {
        (old @ 1.., new @ 1..) => Ok(Per { pattern: pattern.to_string(), units: (old, new) }),
        (old, _) => {
            let (side, hint) = (if old == 0 { "OLD" } else { "NEW" }, pattern.hint_for_no_match());
            Err(Error::usage(format!("--per {pattern} matches nothing in {side}{hint}")))
        }
    }
}

impl SideReader<'_> {
    fn snapshots(&mut self, sides: &[Members; 2], names: &[String; 2]) -> Result<[Snapshot; 2]> {
        let mut reports = [sides[0].report(true)?, sides[1].report(true)?];
        // A stored result goes first, since it has settled its root type.
        let is_stored = |index: usize| reports[index].is_some() || sides[index].is_saved_profile();
        let order = if !is_stored(0) && is_stored(1) { [1, 0] } else { [0, 1] };
        let mut take = |index: usize, other: Option<&Snapshot>| match reports[index].take() {
            Some(report) => {
                self.stored(report, &names[index]).map_err(|it| it.within(&names[index]))
            }
            None => self.measured(&sides[index], other),
        };
        let mut first = take(order[0], None)?;
        let mut second = take(order[1], Some(&first).filter(|it| it.total().bytes > 0))?;
        first.align(&mut second).map_err(|it| it.within(&names[order[0]]))?;
        if let Some((one, other)) =
            first.cost.zip(second.cost).filter(|it| it.0 != it.1 && self.profiler.cost.is_some())
        {
            return Err(Error::usage(format!(
                "one side was measured with {one}, but the other with {other}; give --cost-unit"
            )));
        }
        Ok(if order[0] == 0 { [first, second] } else { [second, first] })
    }

    fn stored(&mut self, report: StoredReport, name: &str) -> Result<Snapshot> {
        let depth = self.profiler.options.depth;
        let is_mixed = report.root.is_none() && report.files.iter().any(|it| it.root.is_some());
        let roots = (!is_mixed).then_some(report.root.as_deref()).into_iter();
        self.profiler.require_flags(
            &report.options,
            report.cost.map(|it| it.basis),
            roots,
            None,
        )?;
        let is_cut = report.options.cut_to(depth)? != report.options.depth && !report.partial;
        let (is_damaged, snapshot) = (
            !report.damage.is_empty(),
            match is_cut {
                true => Snapshot::of(&report.into_profile(depth)?),
                false => Snapshot::of_report(report)?,
            },
        );
        self.console.review_report(is_damaged, name);
        Ok(snapshot)
    }

    /// Unless a type is given, a single file is read as the type of the `other` side. Several files
    /// have that type where it fits as well as any other.
    fn measured(&mut self, side: &Members, other: Option<&Snapshot>) -> Result<Snapshot> {
        let is_open = self.profiler.root_type == RootType::Detected && !side.is_saved_profile();
        let inherited =
            other.filter(|other| is_open && side.is_one_file() && other.files.len() <= 1);
        let mut profiler = match inherited.map(|other| &other.root_type) {
            Some(Some(name)) => self.profiler.clone().root_type(name),
            Some(None) => self.profiler.clone().raw(),
            None => self.profiler.clone(),
        };
        profiler.likely_type = other.and_then(|other| other.root_type.clone());
        let profile = self.console.with_progress(&profiler.progress, &side.files, || {
            profiler.profile_of(side.inputs())
        })?;
        if let (Some(_), Some(root), Some(better)) =
            (inherited, profile.root_type(), &profile.better_root_type)
        {
            return Err(Error::usage(format!(
                "one side is {root}, but {} looks like {better}; to compare them all the same, give --type",
                side.files[0].display(),
            )));
        }
        self.status = self.status.max(self.console.review(&profile));
        self.damage.extend(profile.damage().iter().map(ToString::to_string));
        Ok(Snapshot::of(&profile))
    }
}
