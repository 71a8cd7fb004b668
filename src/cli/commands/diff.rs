//! `diff`, which says what grew and what shrank between two inputs.

use std::slice;

use clap::ArgMatches;

use crate::Comparison;
use crate::cli::args::DiffArgs;
use crate::cli::destination::{Destination, OutputTarget};
use crate::cli::failure::Result;
use crate::cli::guards::Guard;
use crate::cli::{Status, progress, rerun};

pub fn run(args: &DiffArgs, matches: &ArgMatches) -> Result<Status> {
    let mut destination = Destination::of::<Comparison>(&args.output, &args.run)?;
    let rendering = &mut destination.rendering;
    rendering.rows = args.view.rows;
    rendering.focus = args.view.focus.clone();
    // With a key such as `--by category`, the default is a table of its values, and not the tree.
    args.reading.show_values_of_named_key(rendering, &args.output);
    let named_inputs = &[args.old.clone(), args.new.clone()];
    // This is the command line that the closing suggestion begins with.
    rendering.rerun = rerun::line(Some("diff"), named_inputs, &args.reading, matches);
    let schema = args.reading.schema.load(named_inputs)?;
    // The search of a folder skips the output file and the other side, which may be a saved profile
    // inside that folder.
    let mut skipped = Vec::from(named_inputs.clone().map(OutputTarget::File));
    skipped.push(destination.target.clone());
    let old = args.reading.find(slice::from_ref(&args.old), &skipped)?;
    let new = args.reading.find(slice::from_ref(&args.new), &skipped)?;
    let descriptor_sets = &args.reading.schema.descriptor_sets;
    let guard = Guard::new(named_inputs, &[&old, &new], &schema, descriptor_sets, &args.output);
    guard.allow(&destination.target)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let compare = || profiler.diff(&old, &new, args.per.as_ref());
    let comparison = progress::show_during(&profiler, &args.run, compare)?;
    super::deliver(&comparison, &destination, &args.run)
}
