//! `diff`.

use std::slice;

use protoprofile::Comparison;

use crate::args::DiffArgs;
use crate::destination::Destination;
use crate::failure::Result;
use crate::guards::Guard;
use crate::wording::quoted;
use crate::{Status, progress, rerun};

pub fn run(args: &DiffArgs) -> Result<Status> {
    let mut destination = Destination::of::<Comparison>(&args.output, &args.run)?;
    args.view.apply(&mut destination.rendering);
    let named_inputs = &[args.old.clone(), args.new.clone()];
    let per = args.per.as_ref().map(|per| format!(" --per {}", quoted(&per.to_string())));
    destination.rendering.rerun = rerun::line(Some("diff"), named_inputs, &args.reading)
        .map(|line| line + &per.unwrap_or_default());
    let schema = args.reading.schema.load(named_inputs)?;
    let old = args.reading.find(slice::from_ref(&args.old), &destination.place)?;
    let new = args.reading.find(slice::from_ref(&args.new), &destination.place)?;
    let also_read = args.reading.schema.files_read(&schema, [&old, &new]);
    let guard = Guard { named_inputs, also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;

    let profiler = args.reading.profiler(&schema, &args.run)?;
    let compare = || profiler.diff(&old, &new, args.per.as_ref());
    let comparison = progress::show_during(&profiler, &args.run, compare)?;
    super::deliver(&comparison, &destination, &args.run)
}
