//! Looking for a file beside an input, as a model's external data lies beside the model.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::FileId;

/// The result of looking up a file that an input refers to.
pub enum SiblingFile {
    Found {
        id: FileId,
        bytes: u64,
        /// Where the file lies on disk, unless it is in an archive.
        path: Option<PathBuf>,
    },
    Missing,
    /// The input lies in a tar that comes from a pipe, so the other members cannot be looked up.
    Unknown,
}

/// Looks up a name that is relative to an input's folder, and does not lead out of it.
pub type SiblingFileLookup = Arc<dyn Fn(&str) -> SiblingFile + Send + Sync>;

/// A lookup in the folder of each of the `paths` of one file. It has several if links lead to it.
pub fn on_disk(paths: Vec<PathBuf>) -> SiblingFileLookup {
    Arc::new(move |name| {
        // Besides `..` and a root, this rejects a Windows drive letter such as `C:`.
        let stays_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            return SiblingFile::Missing;
        }
        for path in paths.iter().map(|path| path.with_file_name(name)) {
            if let Ok(metadata) = path.metadata()
                && metadata.is_file()
            {
                let id = FileId::on_disk(&path, &metadata);
                return SiblingFile::Found { id, bytes: metadata.len(), path: Some(path) };
            }
        }
        SiblingFile::Missing
    })
}
