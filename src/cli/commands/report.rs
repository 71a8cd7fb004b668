//! `report`, and the two forms that have no command name.

use std::path::PathBuf;

use crate::cli::args::{Format, ReportArgs};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::files::Inputs;
use crate::cli::{Status, settings};
use crate::error::Result;
use crate::output::{csv, html, json, markdown, pprof, tree};

/// `second` is OUTPUT where it is given by position.
pub fn run(paths: &[PathBuf], second: Option<PathBuf>, args: &ReportArgs) -> Result<Status> {
    use Format::*;
    let path = second.as_deref().or(args.output.output.as_deref());
    let destination = Destination::new(
        path,
        &args.output,
        &args.run,
        &[Pprof, Tree, Top, Json, Csv, Markdown, Html],
    )?;
    let Inputs { inputs, files } = Inputs::new(paths)?;
    let schema = args.reading.schema.load(&files, &destination)?;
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
    let largest = args.largest.clone().filter(|_| !matches!(destination.format, Pprof | Csv | Top));
    if args.largest.is_some() && largest.is_none() {
        console.warn("--largest is shown only in the tree, JSON, Markdown and HTML formats");
    }

    if args.reading.cost_unit.is_some() && args.reading.cost.is_none() {
        console.warn("--cost-unit has no effect without --cost");
    }
    let profiler = args.reading.profiler(&schema, &args.run);
    let mut profile = console.with_progress(&profiler.progress, &files, || match largest {
        Some(pattern) => profiler.largest(inputs, pattern, selection.shown_rows()),
        None => profiler.profile_all(inputs),
    })?;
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
    })?;
    Ok(status)
}
