//! Output that replaces a file atomically, by renaming a temporary file once that is complete.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::cli::destination::OutputTarget;
use crate::cli::failure::{Failure, Result};
use crate::cli::permissions::ReadPermission;
use crate::cli::{files, signals};

const BUFFER_BYTES: usize = 64 << 10;

/// Output on its way to an [`OutputTarget`]. If that is a regular file, it stays as it is until
/// [`Self::commit`]. Streams, devices and named pipes are written to at once.
pub struct PendingOutput {
    target: OutputTarget,
    out: BufWriter<UntilClosed>,
    /// The temporary file, and the path that it is renamed to.
    replacement: Option<(TempPath, PathBuf)>,
}

impl PendingOutput {
    pub fn open(target: &OutputTarget, permission: &ReadPermission) -> Result<Self> {
        Self::try_open(target, permission)
            .map_err(|cause| Failure::unwritable(target.name(), cause))
    }

    fn try_open(target: &OutputTarget, permission: &ReadPermission) -> io::Result<Self> {
        let mut replacement = None;
        let out: Box<dyn Write + Send> = match target {
            // A Windows console must be told to expect colours.
            OutputTarget::StandardOutput if target.is_terminal() => {
                Box::new(anstream::AutoStream::always(io::stdout()))
            }
            OutputTarget::StandardOutput => Box::new(io::stdout()),
            OutputTarget::StandardError => Box::new(io::stderr()),
            OutputTarget::Descriptor(path) => Box::new(File::options().append(true).open(path)?),
            // `try_exists` fails for a cycle of links.
            OutputTarget::File(path) if path.try_exists()? && !path.is_file() => {
                Box::new(File::options().write(true).open(path)?)
            }
            OutputTarget::File(path) => {
                // The file that a symbolic link leads to is replaced, so that the link stays.
                let real_path = files::follow_links(path);
                let (file, temporary) = create_beside(&real_path, permission)?;
                replacement = Some((temporary, real_path));
                Box::new(file)
            }
        };
        let out = BufWriter::with_capacity(BUFFER_BYTES, UntilClosed(out));
        Ok(Self { target: target.clone(), out, replacement })
    }

    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        &mut self.out
    }

    /// Calls `render` with the writer, and then flushes.
    pub fn write(&mut self, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let written = render(&mut self.out).and_then(|()| self.out.flush());
        written.map_err(|cause| Failure::unwritable(self.target.name(), cause))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write(|_| Ok(()))
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush()?;
        drop(self.out);
        let Some((temporary, real_path)) = self.replacement else { return Ok(()) };
        temporary
            .persist(real_path)
            .map_err(|failed| Failure::unwritable(self.target.name(), failed.error))
    }
}

/// Calls `render` with a writer to standard output, and then flushes.
pub fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    PendingOutput::open(&OutputTarget::StandardOutput, &ReadPermission::AsBefore)?.write(render)
}

fn create_beside(real_path: &Path, permission: &ReadPermission) -> io::Result<(File, TempPath)> {
    let create = |name: &Path| {
        signals::remove_on_signal(name);
        permission.create(name, real_path)
    };
    let temporary = tempfile::Builder::new()
        .prefix(".protoprofile-")
        .make_in(files::folder_of(real_path), create)?;
    Ok(temporary.into_parts())
}

/// A writer that ignores a broken pipe, since a reader such as `head` may well exit early.
struct UntilClosed(Box<dyn Write + Send>);

impl Write for UntilClosed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        ignoring_broken_pipe(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        ignoring_broken_pipe(self.0.flush(), ())
    }
}

/// The `outcome` of a write, or `Ok(instead)` if it failed with a broken pipe.
pub fn ignoring_broken_pipe<T>(outcome: io::Result<T>, instead: T) -> io::Result<T> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
        outcome => outcome,
    }
}
