//! `trim`.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::analysis::trim::Trim;
use crate::cli::args::{Format, TRIM_FORMATS, TrimArgs};
use crate::cli::console::Console;
use crate::cli::destination::Destination;
use crate::cli::{Status, files};
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::output::{json, markdown, tree};

pub fn run(args: &TrimArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &TRIM_FORMATS)?;
    let data = args.write.as_deref().map(|path| destination.of_data(path)).transpose()?;
    let files = files::expand(&args.inputs)?;
    let schema = args.reading.schema.load(&files, &destination)?;
    if let Some(data) = &data {
        if files.len() > 1 {
            return Err(Error::usage("--write takes one input; trim each file on its own"));
        }
        let schema_files = args.reading.schema.descriptor_sets.iter().chain(schema.files_read());
        data.guard_inputs(&Vec::from_iter(files.iter().chain(schema_files)))?;
    }
    let copies = files.iter().map(|file| copy_of_pipe(file)).collect::<Result<Vec<_>>>()?;
    let inputs = || {
        let input = |(path, copy): (&std::path::PathBuf, &Option<File>)| match copy {
            Some(copy) => copy
                .try_clone()
                .and_then(|mut it| io::Seek::rewind(&mut it).map(|()| it))
                .map(|it| Input::reader(it).named(path.display().to_string()))
                .map_err(|cause| Error::unreadable(path.display(), cause)),
            None => Ok(Input::file(path)),
        };
        files.iter().zip(&copies).map(input).collect::<Result<Vec<_>>>()
    };

    let (profiler, mut console) =
        (args.reading.profiler(&schema, &args.run), Console::new(&args.run));
    let mut trim = Trim::new(&profiler, inputs()?, &args.drop)?;
    let status = console.review(&trim.profile);
    let is_refused = data.is_some() && status == Status::Damaged;
    if is_refused {
        console.warn(
            "nothing was written, since the input is damaged; --lenient writes it all the same",
        );
    }
    // The input is read twice more.
    let twice = [&files[..], &files].concat();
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

/// A nameless temporary file with all that `path` gives, if that can be read only once.
fn copy_of_pipe(path: &Path) -> Result<Option<File>> {
    if path.is_file() && !files::is_standard_stream(path) {
        return Ok(None);
    }
    let (mut pipe, unwritable) = (files::reader(path)?, |cause| {
        let message = format!("cannot copy {} to a temporary file: {cause}", path.display());
        Error::new(ErrorKind::Io, message)
    });
    let mut copy = tempfile::tempfile().map_err(unwritable)?;
    io::copy(&mut pipe, &mut copy).map_err(unwritable)?;
    Ok(Some(copy))
}
