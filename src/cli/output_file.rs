//! The command's safe way to replace a file, for the Python module.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cli::destination::OutputTarget;
use crate::cli::failure::Result;
use crate::cli::guards::{self, Guard};
use crate::cli::pending::PendingOutput;
use crate::cli::permissions::ReadPermission;
use crate::{FileSet, Remarks};

/// An output file that replaces any older one only once it is completely written.
pub struct OutputFile {
    target: OutputTarget,
    pending: PendingOutput,
}

impl OutputFile {
    /// Begins to write a report to `path`, which must be none of the `files_read`.
    pub fn for_report(path: &Path, files_read: &[PathBuf]) -> Result<Self> {
        Self::create(path, files_read, &ReadPermission::AsBefore)
    }

    /// The same for the data that a trim writes. Its ending must suit a trim, and the new file is no
    /// more readable to others than those of the `inputs` that are on disk.
    pub fn for_trim(path: &Path, files_read: &[PathBuf], inputs: &FileSet) -> Result<Self> {
        guards::require_ending_fits_trim(path)?;
        Self::create(path, files_read, &ReadPermission::of_inputs(inputs.paths()))
    }

    fn create(path: &Path, files_read: &[PathBuf], permission: &ReadPermission) -> Result<Self> {
        let target = OutputTarget::File(path.to_owned());
        // The checks that `is_forced` skips are for a shell's wildcards, and no shell is involved.
        let guard =
            Guard { named_inputs: Vec::new(), also_read: files_read.to_vec(), is_forced: true };
        guard.allow(&target)?;
        Ok(Self { pending: PendingOutput::open(&target, permission)?, target })
    }

    /// Where the content goes.
    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        self.pending.writer()
    }

    /// Moves the file into place, or fails if `remarks` show that the path is a model's data file.
    /// Without this call, nothing is changed.
    pub fn commit(self, remarks: &Remarks) -> Result<()> {
        guards::require_no_weights_at(&self.target, remarks)?;
        self.pending.commit()
    }
}
