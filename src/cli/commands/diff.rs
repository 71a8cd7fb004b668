//! `diff`, which says what grew and what shrank between two inputs.

use std::slice;

use clap::ArgMatches;

use crate::Comparison;
use crate::cli::args::DiffArgs;
use crate::cli::destination::{Destination, OutputPlace};
use crate::cli::failure::Result;
use crate::cli::guards::Guard;
use crate::cli::{Status, progress, rerun};

pub fn run(args: &DiffArgs, matches: &ArgMatches) -> Result<Status> {
    let mut destination = Destination::of::<Comparison>(&args.output, &args.run)?;
    let rendering = &mut destination.rendering;
    rendering.rows = args.view.rows;
    rendering.focus = args.view.focus.clone();
    args.reading.show_values_of_named_key(rendering, &args.output);
    let named_inputs = &[args.old.clone(), args.new.clone()];
    rendering.rerun = rerun::line(Some("diff"), named_inputs, &args.reading, matches);
    let schema = args.reading.schema.load(named_inputs)?;
    // One side may be a saved profile that lies in the folder of the other.
    let mut results = Vec::from(named_inputs.clone().map(OutputPlace::File));
    results.push(destination.place.clone());
    let old = args.reading.find(slice::from_ref(&args.old), &results)?;
    let new = args.reading.find(slice::from_ref(&args.new), &results)?;
    let descriptor_sets = &args.reading.schema.descriptor_sets;
    let guard = Guard::new(named_inputs, &[&old, &new], &schema, descriptor_sets, &args.output);
    guard.allow(&destination.place)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let compare = || profiler.diff(&old, &new, args.per.as_ref());
    let comparison = progress::show_during(&profiler, &args.run, compare)?;
    super::deliver(&comparison, &destination, &args.run)
}
