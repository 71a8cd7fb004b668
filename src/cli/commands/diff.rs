//! `diff`.

use std::slice;

use clap::ArgMatches;

use crate::Comparison;

use crate::cli::args::DiffArgs;
use crate::cli::destination::{Destination, OutputPlace};
use crate::cli::failure::Result;
use crate::cli::{Status, progress, rerun};

pub fn run(args: &DiffArgs, matches: &ArgMatches) -> Result<Status> {
    let mut destination = Destination::of::<Comparison>(&args.output, &args.run)?;
    let rendering = &mut destination.rendering;
    args.view.apply(rendering);
    args.reading.show_values_of_named_key(rendering, &args.output);
    let named_inputs = &[args.old.clone(), args.new.clone()];
    rendering.rerun = rerun::line(Some("diff"), named_inputs, &args.reading, matches);
    let schema = args.reading.schema.load(named_inputs)?;
    // One side may be a saved profile that lies in the folder of the other.
    let mut results = Vec::from(named_inputs.clone().map(OutputPlace::File));
    results.push(destination.place.clone());
    let old = args.reading.find(slice::from_ref(&args.old), &results)?;
    let new = args.reading.find(slice::from_ref(&args.new), &results)?;
    let guard = args.reading.schema.guard(named_inputs, &[&old, &new], &schema, &args.output);
    guard.allow(&destination.place)?;

    let profiler = args.run.profiler(&schema, args.reading.options()?);
    let compare = || profiler.diff(&old, &new, args.per.as_ref());
    let comparison = progress::show_during(&profiler, &args.run, compare)?;
    super::deliver(&comparison, &destination, &args.run)
}
