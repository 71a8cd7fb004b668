//! `advise`, which lists the changes that would save bytes.

use crate::AdviceReport;
use crate::cli::args::AdviseArgs;
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::settings::OpenedInputs;
use crate::cli::{Status, progress};

pub fn run(args: &AdviseArgs) -> Result<Status> {
    let mut destination = Destination::of::<AdviceReport>(&args.output, &args.run)?;
    destination.rendering.rows = args.rows;
    let OpenedInputs { files, schema, .. } =
        args.reading.open(&args.inputs, &destination.target, &args.output)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let advice = progress::show_during(&profiler, &args.run, || profiler.advise(&files))?;
    super::deliver(&advice, &destination, &args.run)
}
