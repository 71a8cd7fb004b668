//! The files that lie in no archive.

use std::path::Path;

use super::paths::name_of;
use super::storage::Storage;
use crate::base::error::{Error, Result};
use crate::input::{FileId, FileKind, FileNames, Input, Supplied, neighbours};

/// A file that was given or was found in a folder. It may be an archive.
pub struct LooseFile {
    /// What errors call it.
    pub path: String,
    /// What errors call the location that it was found at.
    pub given_path: String,
    /// Its names within that location. It has several if it is linked.
    pub names: Vec<String>,
    pub id: FileId,
    /// Whether it was found in a folder. Such a file is never opened as an archive.
    pub is_member: bool,
    pub kind: FileKind,
    /// The first keys at the top level, if it looks like a report.
    pub top_keys: Vec<String>,
    pub storage: Storage,
}

impl LooseFile {
    /// The name that it goes by if another file has its own.
    pub fn unique_name(&self) -> String {
        name_of(Path::new(&self.path))
    }

    /// Copies a pipe to a temporary file, so that it can be read again.
    pub fn keep(&self) -> Result<()> {
        self.storage.keep().map_err(|cause| {
            let what = format!("cannot copy {} to a temporary file", self.path);
            Error::io(what, cause)
        })
    }

    pub fn input(&self, names: FileNames) -> Input<'static> {
        let supplied = match &self.storage {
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
        input.provenance.neighbours = Some(neighbours::on_disk(self.storage.paths().to_vec()));
        input
    }
}
