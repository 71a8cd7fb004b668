//! The command's safe way to replace a file, for the Python module.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::Remarks;
use crate::cli::destination::OutputPlace;
use crate::cli::failure::Result;
use crate::cli::guards::{self, Guard};
use crate::cli::pending::PendingOutput;
use crate::cli::permissions::ReadPermission;

/// An output file that replaces any older one only once it is completely written.
pub struct OutputFile {
    place: OutputPlace,
    pending: PendingOutput,
}

impl OutputFile {
    /// Begins to write `path`, which must be none of the `files_read`. For a trim, `sources` are
    /// the input files. If there are any, the new file is no more readable to others than they are,
    /// and its extension must suit a trim.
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

    /// Moves the file into place, or fails if `remarks` show that the path is a model's data file.
    /// Without this call, nothing is changed.
    pub fn commit(self, remarks: &Remarks) -> Result<()> {
        guards::require_no_data_file(&self.place, remarks)?;
        self.pending.commit()
    }
}
