//! The names of paths on disk, and the errors of searching them.

use std::path::{Component, Path, PathBuf};

use crate::base::error::Error;

/// This entry is skipped at the top of a given folder, since it is not build output.
pub const GIT_FOLDER: &str = ".git";

/// `path` with forward slashes, so that a result reads and compares alike on every system.
pub fn with_slashes(path: &Path) -> String {
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `path` with forward slashes, and without any `./`.
pub fn name_of(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    with_slashes(&PathBuf::from_iter(parts))
}

/// The error for an entry that the search of a folder could not read. It names that entry.
pub fn walk_failure(cause: &walkdir::Error) -> Error {
    let path = cause.path().unwrap_or(Path::new("a folder"));
    let reason = cause.io_error().map_or(cause.to_string(), ToString::to_string);
    if path.is_symlink() && !path.exists() {
        return dangling_link(path.display(), reason);
    }
    Error::unreadable(path.display(), std::io::Error::other(reason))
}

/// The error for a link that leads nowhere.
pub fn dangling_link(path: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::unreadable(path, std::io::Error::other(format!("it is a dangling link ({cause})")))
}
