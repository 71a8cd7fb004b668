//! `trim`, which measures what dropping some fields saves. It has two outputs: the report, and with
//! `--write` the trimmed data.

use std::path::Path;

use crate::cli::args::TrimArgs;
use crate::cli::destination::{Destination, OutputTarget};
use crate::cli::failure::{Failure, Result};
use crate::cli::pending::PendingOutput;
use crate::cli::permissions::ReadPermission;
use crate::cli::settings::OpenedInputs;
use crate::cli::{Status, guards, progress};
use crate::{Compression, Render, TrimReport, TrimRequest};

pub fn run(args: &TrimArgs) -> Result<Status> {
    if let Some(path) = &args.write {
        // A name such as `out.json` would promise a format that a trim does not write.
        guards::require_ending_fits_trim(path)?;
    }
    let trimmed_target = args.write.as_deref().map(OutputTarget::of);
    let destination = report_destination(args, trimmed_target.as_ref())?;
    let OpenedInputs { files, schema, guard } =
        args.reading.open(&args.inputs, &destination.target, &args.output)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);

    let mut trimmed = None;
    if let Some(target) = &trimmed_target {
        // Only `--force` replaces a file.
        guard.allow_only_new_file(target)?;
        // The arguments add standard input and pipes, which `files` has no paths for.
        let sources = files.paths().chain(args.inputs.iter().filter(|input| !input.is_dir()));
        trimmed = Some(PendingOutput::open(target, &ReadPermission::of_inputs(sources))?);
    }
    let request = TrimRequest {
        drop: args.drop.clone(),
        output: trimmed.as_mut().map(PendingOutput::writer),
        compression: args.write.as_deref().map_or(Compression::None, Compression::of_path),
        is_lenient: args.run.lenient,
    };
    let report = progress::show_during(&profiler, &args.run, || profiler.trim(&files, request))?;
    if let Some(target) = &trimmed_target {
        guards::require_no_weights_at(target, report.remarks())?;
    }
    // A damaged input is written only with `--lenient`. Dropping `trimmed` without a commit leaves
    // any old file as it is.
    if report.written_bytes().is_none() {
        trimmed = None;
    }
    // The data is flushed first, so that neither file is replaced unless both are fully written.
    if let Some(trimmed) = &mut trimmed {
        trimmed.flush()?;
    }
    let status = super::deliver(&report, &destination, &args.run)?;
    if let Some(trimmed) = trimmed {
        trimmed.commit()?;
    }
    Ok(status)
}

/// Where the report goes. If the data goes to standard output, the default is standard error.
fn report_destination(args: &TrimArgs, trimmed: Option<&OutputTarget>) -> Result<Destination> {
    let Some(trimmed) = trimmed else {
        return Destination::of::<TrimReport>(&args.output, &args.run);
    };
    trimmed.require_no_terminal("the result")?;
    let mut path = args.output.output.as_deref();
    if path.is_none() && *trimmed == OutputTarget::StandardOutput {
        path = Some(Path::new("/dev/stderr"));
    }
    let destination = Destination::at(path, args.output.format, TrimReport::FORMATS, &args.run)?;
    if destination.target.is_same(trimmed) {
        return Err(Failure::new(
            "the data and the report need a place each; give -o another file",
        ));
    }
    Ok(destination)
}
