//! `report`, and the two forms that have no command name: `protoprofile INPUT` and `protoprofile
//! INPUT OUTPUT`.

use std::path::{Path, PathBuf};

use clap::ArgMatches;

use crate::cli::args::ReportArgs;
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::settings::OpenedInputs;
use crate::cli::{Status, progress, rerun, settings};
use crate::{Format, Profile, Render, ReportRequest};

pub fn run(
    inputs: &[PathBuf],
    positional_output: Option<&Path>,
    args: &ReportArgs,
    matches: &ArgMatches,
) -> Result<Status> {
    let mut destination = destination(positional_output.or(args.output.output.as_deref()), args)?;
    let OpenedInputs { files, schema, guard } =
        args.reading.open(inputs, &destination.target, &args.output)?;

    // If the shell expands `protoprofile *` to two files, OUTPUT is really a second input.
    if positional_output.is_some() {
        guard.allow_only_own_output(
            &destination.target,
            ", or profile both files with `protoprofile report`",
        )?;
    }

    let rendering = &mut destination.rendering;
    if rendering.format == Format::Tree {
        let command = if inputs.len() > 1 { Some("report") } else { None };
        rendering.rerun = rerun::line(command, inputs, &args.reading, matches);
    }

    let mut request = ReportRequest {
        largest: None,
        keeps_counts: rendering.format == Format::Sizes,
        is_overview: !rendering.format.is_for_programs() && rendering.focus.is_none(),
    };
    if let Some(pattern) = &args.largest {
        if [Format::Tree, Format::Json, Format::Markdown, Format::Html].contains(&rendering.format)
        {
            request.largest = Some((pattern.clone(), rendering.shown_rows()));
        } else {
            let warning = "--largest is shown only in the tree, JSON, Markdown and HTML formats";
            rendering.more_warnings.push(warning.into());
        }
    }
    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let profile =
        progress::show_during(&profiler, &args.run, || profiler.report(&files, &request))?;
    super::deliver(&profile, &destination, &args.run)
}

fn destination(path: Option<&Path>, args: &ReportArgs) -> Result<Destination> {
    let mut destination = Destination::at(path, args.output.format, Profile::FORMATS, &args.run)?;
    let rendering = &mut destination.rendering;
    rendering.rows = args.view.rows;
    rendering.focus = args.view.focus.clone();
    if args.largest.is_none() {
        args.reading.show_values_of_named_key(rendering, &args.output);
    }
    rendering.frames = args.frames;
    rendering.is_uncompressed = args.uncompressed;
    if rendering.format == Format::Pprof {
        rendering.time_nanos = settings::pprof_time_nanos()?;
    }
    Ok(destination)
}
