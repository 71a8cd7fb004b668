//! `trim`.

use std::io;

use crate::base::error::{Error, Result};
use crate::cli::Status;
use crate::cli::args::{Format, TRIM_FORMATS, TrimArgs};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::ops::trim::Trim;
use crate::output::{json, markdown, tree};

pub fn run(args: &TrimArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &TRIM_FORMATS)?;
    let data = args.write.as_deref().map(|path| destination.of_data(path)).transpose()?;
    args.reading.refuse_external("trim")?;
    let members = args.reading.members(&args.inputs, &destination)?;
    let files = &members.files;
    let schema = args.reading.schema.load(files, &destination)?;
    if let Some(data) = &data {
        let schema_files = args.reading.schema.descriptor_sets.iter().chain(schema.files_read());
        data.guard_inputs(&Vec::from_iter(files.iter().chain(schema_files)))?;
    }
    members.keep_pipes()?;
    let inputs = || members.inputs();

    let (profiler, mut console) =
        (args.reading.profiler(&schema, &args.run)?, Console::new(&args.run));
    let mut trim = Trim::new(&profiler, inputs(), &args.drop)?;
    if data.is_some() && trim.profile.files.len() > 1 {
        return Err(Error::usage("--write takes one input; trim each file on its own"));
    }
    let status = console.review(&trim.profile);
    let is_refused = data.is_some() && status == Status::Damaged;
    if is_refused {
        console.warn(
            "nothing was written, since the input is damaged; --lenient writes it all the same",
        );
    }
    // The input is read twice more.
    let twice = [&files[..], files].concat();
    let savings = console.with_progress(&profiler.progress, &twice, || {
        let Some(data) = data.filter(|_| !is_refused) else {
            return trim.run(inputs, &mut io::sink());
        };
        let mut savings = Err(Error::usage("nothing was written"));
        let written = data.write_bytes(|out| {
            savings = trim.run(inputs, out);
            savings.as_ref().map(drop).map_err(|error| io::Error::other(error.to_string()))
        });
        written.and(savings)
    })?;
    trim.profile.warnings = console.warnings;
    destination.write(trim.profile.warnings(), |out| match destination.format {
        Format::Json => json::trim(&trim, &savings, out),
        Format::Markdown => markdown::trim(&trim, &savings, out),
        _ => tree::trim(&trim, &savings, destination.terminal, out),
    })?;
    Ok(status)
}
