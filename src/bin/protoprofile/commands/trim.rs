//! `trim`.

use std::path::Path;

use protoprofile::{Compression, Render, TrimReport, TrimRequest};

use crate::args::TrimArgs;
use crate::destination::{Destination, OutputPlace};
use crate::failure::{Failure, Result};
use crate::guards::Guard;
use crate::pending::PendingOutput;
use crate::permissions::Readers;
use crate::{Status, progress};

pub fn run(args: &TrimArgs) -> Result<Status> {
    let data_place = args.write.as_deref().map(OutputPlace::of);
    let destination = report_destination(args, data_place.as_ref())?;
    let files = args.reading.find(&args.inputs, &destination.place)?;
    let schema = args.reading.schema.load(&args.inputs)?;
    let also_read = args.reading.schema.files_read(&schema, [&files]);
    let guard = Guard { named_inputs: &args.inputs, also_read, is_forced: args.output.force };
    guard.allow(&destination.place)?;
    let profiler = args.reading.profiler(&schema, &args.run)?;

    let mut data = None;
    if let Some(place) = &data_place {
        guard.allow_only_new_file(place)?;
        let sources = files.paths().chain(args.inputs.iter().filter(|input| !input.is_dir()));
        data = Some(PendingOutput::open(place, &Readers::of_inputs(sources))?);
    }
    let request = TrimRequest {
        drop: args.drop.clone(),
        output: data.as_mut().map(PendingOutput::writer),
        compression: args.write.as_deref().map_or(Compression::None, compression_by_ending),
        is_lenient: args.run.lenient,
    };
    let report = progress::show_during(&profiler, &args.run, || profiler.trim(&files, request))?;
    let mut data = data.filter(|_| report.written_bytes().is_some());
    data.as_mut().map(PendingOutput::flush).transpose()?;
    // Neither file is replaced before both are whole.
    let status = super::deliver(&report, &destination, &args.run)?;
    data.map(PendingOutput::commit).transpose()?;
    Ok(status)
}

/// If the data takes standard output, the report goes to standard error unless it has a file.
fn report_destination(args: &TrimArgs, data: Option<&OutputPlace>) -> Result<Destination> {
    let Some(data) = data else { return Destination::of::<TrimReport>(&args.output, &args.run) };
    data.require_room_for_binary("the result")?;
    let fallback = (*data == OutputPlace::StandardOutput).then_some(Path::new("/dev/stderr"));
    let path = args.output.output.as_deref().or(fallback);
    let destination = Destination::at(path, args.output.format, TrimReport::FORMATS, &args.run)?;
    if destination.place.is_same(data) {
        return Err(Failure::new(
            "the data and the report need a place each; give -o another file",
        ));
    }
    Ok(destination)
}

pub fn compression_by_ending(path: &Path) -> Compression {
    match path.extension() {
        Some(ending) if ending.eq_ignore_ascii_case("gz") => Compression::Gzip,
        Some(ending) if ending.eq_ignore_ascii_case("zst") => Compression::Zstd,
        _ => Compression::None,
    }
}
