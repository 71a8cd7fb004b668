//! `diff`.

use std::path::PathBuf;

use crate::analysis::diff::Diff;
use crate::analysis::snapshot::Snapshot;
use crate::cli::Status;
use crate::cli::args::{DIFF_FORMATS, DiffArgs, Format};
use crate::cli::console::{self, Console};
use crate::cli::destination::Destination;
use crate::cli::files::{self, Side};
use crate::error::{Error, Result};
use crate::output::{csv, html, json, markdown, tree};
use crate::plan::PathOptions;
use crate::profiler::{Profiler, RootType};

struct Comparison<'s> {
    profiler: Profiler<'s>,
    console: Console,
    status: Status,
    /// The places of damage, in words.
    damage: Vec<String>,
}

pub fn run(args: &DiffArgs) -> Result<Status> {
    use Format::*;
    let path = args.output.output.as_deref();
    let destination = Destination::new(path, &args.output, &args.run, &DIFF_FORMATS)?;
    let paths = [args.old.clone(), args.new.clone()];
    let schema = args.reading.schema.load(&files::expand(&paths)?, &destination)?;
    let mut comparison = Comparison {
        profiler: args.reading.profiler(&schema, &args.run),
        console: Console::new(&args.run),
        status: Status::Done,
        damage: Vec::new(),
    };
    let [old, new] = comparison.snapshots(&paths)?;

    let (diff, selection) = (Diff::new(&old, &new), args.view.selection());
    comparison.console.expect_match("--focus", selection.focus.as_ref(), &diff);
    let damage = comparison.damage.iter().map(|place| format!("damaged: {place}"));
    let warnings: Vec<_> = comparison.console.warnings.into_iter().chain(damage).collect();
    destination.write(&warnings, |out| match destination.format {
        Json => json::diff(&diff, &warnings, &selection, out),
        Csv => csv::diff(&diff, &selection, out),
        Markdown => markdown::diff(&diff, &selection, out),
        Html => html::diff(&diff, &warnings, &selection, out),
        _ => tree::diff(&diff, &selection, destination.terminal, out),
    })?;
    Ok(comparison.status)
}

impl Comparison<'_> {
    fn snapshots(&mut self, paths: &[PathBuf; 2]) -> Result<[Snapshot; 2]> {
        let open = |path: &PathBuf| {
            let files = files::expand(std::slice::from_ref(path))?;
            Ok((Side::open(path, &files)?, files))
        };
        let (old, new): (Result<_>, Result<_>) = (open(&paths[0]), open(&paths[1]));
        let mut sides = [old?, new?];
        let is_saved = sides.each_ref().map(|(side, _)| matches!(side, Side::Saved(_)));
        // A saved report goes first, since it has settled its root type.
        let is_swapped = is_saved == [false, true];
        if is_swapped {
            sides.reverse();
        }
        let [first, second] = sides;
        let mut first = self.snapshot(first, None)?;
        let second = self.snapshot(second, Some(&first).filter(|first| first.total_bytes > 0))?;
        if first.total_bytes == 0 && first.root_type.is_none() {
            first = Snapshot::empty_like(&second);
        }
        let first_name = paths[usize::from(is_swapped)].display();
        first
            .require(second.root_type.as_deref(), &second.options)
            .map_err(|error| error.within(&first_name))?;
        if is_saved == [true, true] {
            self.require_flags_of(&first).map_err(|error| error.within(&first_name))?;
        }
        if let Some((one, other)) =
            first.cost.zip(second.cost).filter(|it| it.0 != it.1 && self.profiler.cost.is_some())
        {
            return Err(Error::usage(format!(
                "one side was measured with {one}, but the other with {other}; give --cost-unit"
            )));
        }
        Ok(if is_swapped { [second, first] } else { [first, second] })
    }

    /// Unless a type is given, `side` is read as the type of the `other` one.
    fn snapshot(
        &mut self,
        (side, files): (Side, Vec<PathBuf>),
        other: Option<&Snapshot>,
    ) -> Result<Snapshot> {
        let inputs = match side {
            Side::Saved(snapshot) => {
                if let Some(cost) = self.profiler.cost {
                    snapshot
                        .require_cost(cost)
                        .map_err(|error| error.within(files[0].display()))?;
                }
                self.console.review_saved(&snapshot, &files[0]);
                return Ok(snapshot);
            }
            Side::Inputs(inputs) => inputs,
        };
        let inherited = other.filter(|_| self.profiler.root_type == RootType::Detected);
        let profiler = match inherited.map(|other| &other.root_type) {
            Some(Some(name)) => self.profiler.clone().root_type(name),
            Some(None) => self.profiler.clone().raw(),
            None => self.profiler.clone(),
        };
        let profile = self
            .console
            .with_progress(&profiler.progress, &files, || profiler.profile_all(inputs))?;
        if let (Some(_), Some(root), Some(better)) =
            (inherited, profile.root_type(), &profile.better_root_type)
        {
            return Err(Error::usage(format!(
                "one side is {root}, but {} looks like {better}; to compare them all the same, give --type",
                files[0].display(),
            )));
        }
        self.status = self.status.max(self.console.review(&profile));
        self.damage.extend(profile.damage().iter().map(console::describe));
        Ok(Snapshot::of(&profile))
    }

    /// Two saved reports need no flags, but those that are given must be the ones they were made with.
    fn require_flags_of(&self, saved: &Snapshot) -> Result<()> {
        let root_type = match (&self.profiler.root_type, &saved.root_type) {
            (RootType::Raw, _) | (RootType::Detected, None) => None,
            (RootType::Named(name), Some(root))
                if format!(".{root}").ends_with(&format!(".{}", name.trim_start_matches('.'))) =>
            {
                Some(root)
            }
            (RootType::Named(name), _) => Some(name),
            (RootType::Detected, Some(root)) => Some(root),
        };
        let asked = &self.profiler.options;
        let options = match root_type {
            _ if *asked == PathOptions::default() => saved.options.clone(),
            Some(root) if !asked.by.is_empty() || !asked.bytes_as.is_empty() => {
                self.profiler.clone().root_type(root).plan()?.options
            }
            _ => asked.clone(),
        };
        saved.require(root_type.map(String::as_str), &options)
    }
}
