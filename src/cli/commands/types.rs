//! `types`.

use crate::base::error::Result;
use crate::cli::Status;
use crate::cli::args::{Format, TYPES_FORMATS, TypesArgs};
use crate::cli::destination::Destination;
use crate::cli::members::Members;
use crate::count::detect::Candidates;
use crate::ops::view::Selection;
use crate::output::{json, tree};

pub fn run(args: &TypesArgs) -> Result<Status> {
    let destination =
        Destination::new(args.output.output.as_deref(), &args.output, &args.run, &TYPES_FORMATS)?;
    let inputs = args
        .input
        .as_ref()
        .map(|it| Members::of(std::slice::from_ref(it), Default::default(), &destination))
        .transpose()?;
    let schema = args.schema.load(inputs.as_ref().map_or(&[], |it| &it.files), &destination)?;

    let mut types: Vec<_> = match inputs.as_ref().and_then(|it| it.inputs().next()) {
        Some(input) => {
            let profiler = args.wrappers.apply(args.run.profiler(&schema));
            let ranked = profiler.reading(input)?.rank(Candidates::Of(&schema));
            ranked.into_iter().map(|one| (one.root.name().clone(), Some(one.score))).collect()
        }
        None => {
            let names: std::collections::BTreeSet<_> =
                schema.listed_types().iter().map(|it| it.name().clone()).collect();
            names.into_iter().map(|name| (name, None)).collect()
        }
    };
    let selection = Selection { rows: args.rows, focus: None };
    let is_ranking = destination.format == Format::Tree && inputs.is_some();
    let shown = if is_ranking { selection.shown_rows() } else { selection.stored_rows() };
    let more = types.split_off(shown.min(types.len())).len();

    let types = types.iter().map(|(name, score)| (&**name, *score));
    destination.write(&[], |out| match destination.format {
        Format::Json => json::types(types, out),
        _ => tree::types(types, more, destination.terminal, out),
    })?;
    Ok(Status::Done)
}
