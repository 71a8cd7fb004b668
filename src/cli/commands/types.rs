//! `types`.

use crate::analysis::view::Selection;
use crate::cli::args::{Format, TYPES_FORMATS, TypesArgs};
use crate::cli::destination::Destination;
use crate::cli::{Status, files};
use crate::detect::Candidates;
use crate::error::Result;
use crate::output::{json, tree};

pub fn run(args: &TypesArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &TYPES_FORMATS)?;
    let inputs = files::expand(args.input.as_slice())?;
    let schema = args.schema.load(&inputs, &destination)?;

    let mut types: Vec<_> = match inputs.first() {
        Some(path) => {
            let profiler = args.wrappers.apply(args.run.profiler(&schema));
            let ranked = profiler.reading(files::input(path))?.rank(Candidates::Of(&schema));
            ranked.into_iter().map(|one| (one.root.name().clone(), Some(one.score))).collect()
        }
        None => {
            let names: std::collections::BTreeSet<_> =
                schema.listed_types().iter().map(|it| it.name().clone()).collect();
            names.into_iter().map(|name| (name, None)).collect()
        }
    };
    let selection = Selection { rows: args.rows, focus: None };
    let is_ranking = destination.format == Format::Tree && !inputs.is_empty();
    let shown = if is_ranking { selection.shown_rows() } else { selection.stored_rows() };
    let more = types.split_off(shown.min(types.len())).len();

    let types = types.iter().map(|(name, score)| (&**name, *score));
    destination.write(&[], |out| match destination.format {
        Format::Json => json::types(types, out),
        _ => tree::types(types, more, destination.terminal, out),
    })?;
    Ok(Status::Done)
}
