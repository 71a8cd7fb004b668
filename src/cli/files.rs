//! The paths that a user gives.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn is_proto(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("proto"))
}

pub fn require_one_standard_input<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    match paths.into_iter().filter(|path| is_standard_stream(path)).count() {
        2.. => Err(Error::usage("standard input (-) can be read only once")),
        _ => Ok(()),
    }
}

pub fn reader(path: &Path) -> Result<Box<dyn Read + Send>> {
    Ok(match is_standard_stream(path) {
        true => Box::new(io::stdin()),
        false => {
            Box::new(File::open(path).map_err(|cause| Error::unreadable(path.display(), cause))?)
        }
    })
}
