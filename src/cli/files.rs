//! The paths that a user gives.

use std::io;
use std::path::{Path, PathBuf};

use crate::cli::failure::{Failure, Result};
use crate::{FileChoice, FileSet, Location};

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn is_proto(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("proto"))
}

pub fn require_one_standard_input<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    if paths.into_iter().filter(|path| is_standard_stream(path)).count() > 1 {
        return Err(Failure::new("standard input (-) can be read only once"));
    }
    Ok(())
}

/// The files that `paths` stand for.
pub fn find(paths: &[PathBuf], choice: &FileChoice) -> Result<FileSet> {
    require_one_standard_input(paths)?;
    find_at(paths.iter().map(|path| location_of(path)).collect(), choice)
}

fn location_of(path: &Path) -> Location {
    if is_standard_stream(path) { Location::reader("-", io::stdin()) } else { Location::path(path) }
}

pub fn find_at(locations: Vec<Location>, choice: &FileChoice) -> Result<FileSet> {
    let files = FileSet::find(locations, choice.clone())?;
    // SAFETY: nothing can keep another program from rewriting an input, so the command takes that
    // risk for speed, and its manual says so. A file that shrinks raises `SIGBUS`, which
    // `signals.rs` turns into an error message.
    Ok(unsafe { files.mapped() })
}

/// Where the symbolic links at `path` lead, whether or not a file is there.
pub fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut real_path = path.to_owned();
    // The limit ends a cycle of links.
    for _ in 1..MAX_LINKS {
        let Ok(next) = real_path.read_link() else { break };
        real_path = folder_of(&real_path).join(next);
    }
    real_path
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
