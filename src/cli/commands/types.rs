//! `types`, which lists the message types of the schema. With an input, those that fit it best come
//! first.

use crate::cli::args::TypesArgs;
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::guards::Guard;
use crate::cli::{Status, files};
use crate::{FileChoice, TypeList};

pub fn run(args: &TypesArgs) -> Result<Status> {
    let mut destination = Destination::of::<TypeList>(&args.output, &args.run)?;
    destination.rendering.rows = args.rows;
    let named_inputs = args.input.as_slice();
    let choice = FileChoice::default().framing(args.wrappers.framing);
    let files = if args.input.is_some() { Some(files::find(named_inputs, &choice)?) } else { None };
    let schema = args.schema.load(named_inputs)?;
    let found = Vec::from_iter(&files);
    let guard =
        Guard::new(named_inputs, &found, &schema, &args.schema.descriptor_sets, &args.output);
    guard.allow(&destination.target)?;

    let profiler = args.run.profiler(&schema, args.wrappers.options());
    super::deliver(&profiler.types(files.as_ref())?, &destination, &args.run)
}
