//! `types`.

use protoprofile::{FileChoice, TypeList};

use crate::args::TypesArgs;
use crate::destination::Destination;
use crate::failure::Result;
use crate::guards::Guard;
use crate::{Status, files};

pub fn run(args: &TypesArgs) -> Result<Status> {
    let mut destination = Destination::of::<TypeList>(&args.output, &args.run)?;
    destination.rendering.rows = args.rows;
    let named_inputs = args.input.as_slice();
    let choice = FileChoice::default().framing(args.wrappers.framing);
    let files = args.input.as_ref().map(|_| files::find(named_inputs, &choice)).transpose()?;
    let schema = args.schema.load(named_inputs)?;
    let also_read = args.schema.files_read(&schema, &files);
    let guard = Guard { named_inputs, also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;

    let profiler = args.wrappers.apply(args.run.profiler(&schema));
    super::deliver(&profiler.types(files.as_ref())?, &destination, &args.run)
}
