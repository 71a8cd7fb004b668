//! Looking for a file beside an input, as a model's external data lies beside the model.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::FileId;

/// What there is to say about a file that an input refers to.
pub enum Neighbour {
    Found {
        id: FileId,
        bytes: u64,
        /// Where the file lies on disk, unless it is in an archive.
        path: Option<PathBuf>,
    },
    Missing,
    /// The input lies in an archive that passes by once, so its other members cannot be looked up.
    Unknown,
}

/// Looks up a name that is relative to an input's folder, and does not lead out of it.
pub type Neighbours = Arc<dyn Fn(&str) -> Neighbour + Send + Sync>;

/// The neighbours of the file that has these `paths`, which are several if it is linked.
pub fn on_disk(paths: Vec<PathBuf>) -> Neighbours {
    Arc::new(move |name| {
        // On Windows a name may also lead elsewhere by a drive's letter.
        let stays_inside =
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            return Neighbour::Missing;
        }
        for path in paths.iter().map(|path| path.with_file_name(name)) {
            if let Ok(metadata) = path.metadata()
                && metadata.is_file()
            {
                let id = FileId::on_disk(&path, &metadata);
                return Neighbour::Found { id, bytes: metadata.len(), path: Some(path) };
            }
        }
        Neighbour::Missing
    })
}
