//! `advise`.

use std::slice;

use crate::AdviceReport;

use crate::cli::args::AdviseArgs;
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::guards::Guard;
use crate::cli::{Status, progress};

pub fn run(args: &AdviseArgs) -> Result<Status> {
    let mut destination = Destination::of::<AdviceReport>(&args.output, &args.run)?;
    destination.rendering.rows = args.rows;
    let files = args.reading.find(&args.inputs, slice::from_ref(&destination.place))?;
    let schema = args.reading.schema.load(&args.inputs)?;
    let also_read = args.reading.schema.files_read(&schema, [&files]);
    let guard = Guard { named_inputs: &args.inputs, also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let advice = progress::show_during(&profiler, &args.run, || profiler.advise(&files))?;
    super::deliver(&advice, &destination, &args.run)
}
