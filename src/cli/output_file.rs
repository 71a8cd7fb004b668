//! The command's safe way to replace a file, for the Python module.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::Remarks;
use crate::cli::destination::OutputPlace;
use crate::cli::failure::Result;
use crate::cli::guards::{self, Guard};
use crate::cli::pending::PendingOutput;
use crate::cli::permissions::ReadPermission;

/// A file that takes the place of an older one only once it is whole.
pub struct OutputFile {
    place: OutputPlace,
    pending: PendingOutput,
}

impl OutputFile {
    /// Begins to write `path`, which must be none of the `files_read`. If it is to hold the data of
    /// some `sources`, it is no more readable to others than they are.
    pub fn create(path: &Path, files_read: &[PathBuf], sources: &[PathBuf]) -> Result<Self> {
        let place = OutputPlace::File(path.to_owned());
        // The checks that `is_forced` skips are for a shell's wildcards, and no shell is involved.
        let guard =
            Guard { named_inputs: Vec::new(), also_read: files_read.to_vec(), is_forced: true };
        guard.allow(&place)?;
        let permission = if sources.is_empty() {
            ReadPermission::AsBefore
        } else {
            guards::require_ending_fits_trim(path)?;
            ReadPermission::of_inputs(sources)
        };
        Ok(Self { pending: PendingOutput::open(&place, &permission)?, place })
    }

    /// Where the content goes.
    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        self.pending.writer()
    }

    /// Puts the file in its place, unless the `remarks` of its result show that a model keeps its data
    /// there. Without this call, nothing is changed.
    pub fn commit(self, remarks: &Remarks) -> Result<()> {
        guards::require_no_data_file(&self.place, remarks)?;
        self.pending.commit()
    }
}
