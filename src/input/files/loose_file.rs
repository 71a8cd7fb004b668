//! A file that is not inside an archive, though it may be one.

use std::path::Path;

use super::paths::name_of;
use super::storage::Storage;
use crate::base::error::{Error, Result};
use crate::input::{FileId, FileKind, FileNames, Input, Supplied, sibling_files};

/// A file that was given, or was found in a folder.
pub struct LooseFile {
    /// Its path, as shown in errors.
    pub path: String,
    /// The argument that led to it: its own path, or that of the folder that was given.
    pub given_path: String,
    /// Its name within the given folder, and one more for each hard or symbolic link to it.
    pub names: Vec<String>,
    pub id: FileId,
    /// Whether it was found in a folder. Such a file is never opened as an archive.
    pub is_member: bool,
    pub kind: FileKind,
    /// The first top-level JSON keys, if it looks like a JSON report.
    pub top_keys: Vec<String>,
    pub storage: Storage,
}

impl LooseFile {
    /// The name to use when another file has the same name.
    pub fn unique_name(&self) -> String {
        name_of(Path::new(&self.path))
    }

    /// Copies a pipe to a temporary file, so that it can be read again.
    pub fn copy_pipe_to_file(&self) -> Result<()> {
        self.storage.copy_pipe_to_file().map_err(|cause| {
            let what = format!("cannot copy {} to a temporary file", self.path);
            Error::io(what, cause)
        })
    }

    /// The file as an input. `names` are those of its names by which a run has chosen it.
    pub fn input(&self, names: FileNames) -> Input<'static> {
        let supplied = match &self.storage {
            // Each link adds a path, and all lead to the same file.
            Storage::Disk { paths, .. } => Supplied::File(paths[0].clone()),
            Storage::Seekable { open, .. } => Supplied::Seekable(open.clone()),
            Storage::Pipe { .. } => match self.storage.reader() {
                Ok(reader) if self.kind == FileKind::MessageList => Supplied::MessageList(reader),
                Ok(reader) => Supplied::Reader(reader),
                Err(cause) => Supplied::Failure(Error::unreadable(&self.path, cause)),
            },
        };
        let mut input = Input::new(self.path.clone(), supplied);
        input.provenance.names = Some(names);
        input.provenance.id = Some(self.id.clone());
        input.provenance.kind = self.kind;
        input.provenance.top_keys = self.top_keys.clone();
        input.provenance.is_member = self.is_member;
        // A model's data files are sought beside these paths. A pipe has none.
        input.provenance.find_sibling = Some(sibling_files::on_disk(self.storage.paths().to_vec()));
        input
    }
}
