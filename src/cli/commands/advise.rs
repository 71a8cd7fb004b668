//! `advise`.

use crate::base::error::Result;
use crate::cli::Status;
use crate::cli::args::{ADVICE_FORMATS, AdviseArgs, Format};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::ops::advice;
use crate::ops::view::Selection;
use crate::output::{csv, json, markdown, tree};

pub fn run(args: &AdviseArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &ADVICE_FORMATS)?;
    args.reading.refuse_external("advise")?;
    let members = args.reading.members(&args.inputs, &destination)?;
    let (inputs, files) = (members.inputs(), members.files);
    let schema = args.reading.schema.load(&files, &destination)?;
    let profiler = args.reading.profiler(&schema, &args.run)?;

    let mut console = Console::new(&args.run);
    let (mut profile, advice) =
        console.with_progress(&profiler.progress, &files, || advice::advise(&profiler, inputs))?;
    let status = console.review(&profile);
    if profile.root_type().is_none() && !profile.is_mixed() {
        console.warn("advice is about the fields of a schema, and there is none");
    }

    profile.warnings = console.warnings;
    let selection = Selection { rows: args.rows, focus: None };
    destination.write(profile.warnings(), |out| match destination.format {
        Format::Json => json::advice(&profile, &advice, &selection, out),
        Format::Csv => csv::advice(&profile, &advice, &selection, out),
        Format::Markdown => markdown::advice(&profile, &advice, &selection, out),
        _ => tree::advice(&profile, &advice, &selection, destination.terminal, out),
    })?;
    Ok(status)
}
