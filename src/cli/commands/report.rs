//! `report`, and the two forms that have no command name.

use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::cli::args::{Format, ReportArgs};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::{Status, settings};
use crate::output::{csv, html, json, markdown, pprof, tree};
use crate::profile::{Profile, StoredReport};
use crate::run::Profiler;

/// `second` is OUTPUT where it is given by position.
pub fn run(paths: &[PathBuf], second: Option<PathBuf>, args: &ReportArgs) -> Result<Status> {
    use Format::*;
    let path = second.as_deref().or(args.output.output.as_deref());
    let destination = Destination::new(
        path,
        &args.output,
        &args.run,
        &[Pprof, Tree, Top, Json, Csv, Markdown, Html, Sizes],
    )?;
    let members = args.reading.members(paths, &destination)?;
    let schema = args.reading.schema.load(&members.files, &destination)?;
    if second.is_some() {
        destination.guard_against_loss()?;
    }
    let selection = args.view.selection();
    let pprof = pprof::Options {
        frames: args.frames,
        is_uncompressed: args.uncompressed,
        focus: selection.focus.clone(),
        time_nanos: if destination.format == Pprof { settings::time_nanos()? } else { None },
    };
    let mut console = Console::new(&args.run);
    let largest =
        args.largest.clone().filter(|_| !matches!(destination.format, Pprof | Csv | Top | Sizes));
    if args.largest.is_some() && largest.is_none() {
        console.warn("--largest is shown only in the tree, JSON, Markdown and HTML formats");
    }

    if args.reading.cost_unit.is_some() && args.reading.cost.is_none() {
        console.warn("--cost-unit has no effect without --cost");
    }
    let profiler = args.reading.profiler(&schema, &args.run)?;
    let mut profile = match members.report(false)? {
        Some(report) => {
            let needs_more = matches!(destination.format, Pprof | Sizes) || largest.is_some();
            shown_again(report, &profiler, needs_more)
                .map_err(|it| it.within(members.files[0].display()))?
        }
        None => console.with_progress(&profiler.progress, &members.files, || match largest {
            Some(pattern) => profiler.largest(members.inputs(), pattern, selection.shown_rows()),
            None if destination.format == Sizes => {
                profiler.conclude_and_keep(profiler.tally(members.inputs())?)
            }
            None => profiler.profile_of(members.inputs()),
        })?,
    };
    if destination.format == Sizes && (selection.rows.is_some() || selection.focus.is_some()) {
        console.warn("a saved profile holds every row, so -n and --focus have no effect on it");
    }
    let status = console.review(&profile);
    console.expect_match("--focus", selection.focus.as_ref(), &profile);
    console.expect_match("--largest", args.largest.as_ref(), &profile);
    profile.warnings = console.warnings;

    destination.write(profile.warnings(), |out| match destination.format {
        Pprof => pprof::write(&profile, &pprof, out),
        Tree => tree::report(&profile, &selection, destination.terminal, out),
        Top => tree::top(&profile, &selection, destination.terminal, out),
        Json => json::report(&profile, &selection, out),
        Csv => csv::report(&profile, &selection, out),
        Markdown => markdown::report(&profile, &selection, out),
        Html => html::report(&profile, &selection, out),
        Sizes => profile.save(out),
    })?;
    Ok(status)
}

fn shown_again(report: StoredReport, profiler: &Profiler, needs_more: bool) -> Result<Profile> {
    if needs_more {
        return Err(Error::usage(
            "a JSON report holds too little for a pprof, a saved profile or --largest; give the input itself",
        ));
    }
    let cost = report.cost.map(|it| it.basis);
    let roots = report
        .root
        .as_deref()
        .map(Some)
        .into_iter()
        .chain(report.files.iter().filter(|it| it.messages > 0).map(|it| it.root.as_deref()));
    profiler.require_flags(&report.options, cost, roots, None)?;
    report.into_profile(profiler.options.depth)
}
