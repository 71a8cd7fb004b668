//! `advise`.

use protoprofile::AdviceReport;

use crate::args::AdviseArgs;
use crate::destination::Destination;
use crate::failure::Result;
use crate::guards::Guard;
use crate::{Status, progress};

pub fn run(args: &AdviseArgs) -> Result<Status> {
    let mut destination = Destination::of::<AdviceReport>(&args.output, &args.run)?;
    destination.rendering.rows = args.rows;
    let files = args.reading.find(&args.inputs, &destination.place)?;
    let schema = args.reading.schema.load(&args.inputs)?;
    let also_read = args.reading.schema.files_read(&schema, [&files]);
    let guard = Guard { named_inputs: &args.inputs, also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;

    let profiler = args.reading.profiler(&schema, &args.run)?;
    let advice = progress::show_during(&profiler, &args.run, || profiler.advise(&files))?;
    super::deliver(&advice, &destination, &args.run)
}
