//! Where a result goes, and in which format.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::cli::args::{OutputArgs, RunArgs};
use crate::cli::failure::{Failure, Result};
use crate::cli::{console, files};
use crate::{Flags, Format, Render, Rendering, Terminal};

/// A file or a standard stream to write to.
#[derive(Clone, PartialEq)]
pub enum OutputTarget {
    StandardOutput,
    StandardError,
    /// A path such as `/dev/fd/3`. The shell has opened its file, and may have written to it.
    Descriptor(PathBuf),
    File(PathBuf),
}

impl OutputTarget {
    pub fn of(path: &Path) -> Self {
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
        match path.to_str() {
            Some("-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => Self::StandardOutput,
            Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => Self::StandardError,
            _ if is_descriptor => Self::Descriptor(path.to_owned()),
            _ => Self::File(path.to_owned()),
        }
    }

    /// Its name, as shown in errors.
    pub fn name(&self) -> &Path {
        match self {
            Self::StandardOutput => Path::new("standard output"),
            Self::StandardError => Path::new("standard error"),
            Self::Descriptor(path) | Self::File(path) => path,
        }
    }

    pub fn is_terminal(&self) -> bool {
        match self {
            Self::StandardOutput => io::stdout().is_terminal(),
            Self::StandardError => io::stderr().is_terminal(),
            Self::Descriptor(_) | Self::File(_) => false,
        }
    }

    /// Whether both are one stream or one file, which need not exist yet.
    pub fn is_same(&self, other: &Self) -> bool {
        let real_path = |path: &Path| {
            let followed = files::follow_links(path);
            Some(files::folder_of(&followed).canonicalize().ok()?.join(followed.file_name()?))
        };
        match (self, other) {
            (Self::File(one), Self::File(other)) => {
                real_path(one).is_some_and(|one| Some(one) == real_path(other))
            }
            _ => self == other,
        }
    }

    /// Fails if `what`, which is binary, would go to a terminal.
    pub fn require_no_terminal(&self, what: &str) -> Result<()> {
        if self.is_terminal() {
            let message = format!("{what} is binary; give a file to write it to, or pipe it");
            return Err(Failure::new(message));
        }
        Ok(())
    }
}

/// Where a report is written, and how it is rendered there.
pub struct Destination {
    pub target: OutputTarget,
    pub rendering: Rendering<'static>,
}

impl Destination {
    /// The destination that `-o` and `--format` give a result of type `R`.
    pub fn of<R: Render>(args: &OutputArgs, run: &RunArgs) -> Result<Self> {
        Self::at(args.output.as_deref(), args.format, R::FORMATS, run)
    }

    /// `formats` are those that the result supports. The first is used if `format` is `None` and
    /// `path` has no known extension.
    pub fn at(
        path: Option<&Path>,
        format: Option<Format>,
        formats: &[Format],
        run: &RunArgs,
    ) -> Result<Self> {
        let by_ending = path.map(|path| Format::of_path(path).unwrap_or(formats[0]));
        let format = format.or(by_ending).unwrap_or(Format::Tree);
        format.require_among(formats)?;
        let target = path.map_or(OutputTarget::StandardOutput, OutputTarget::of);
        match format {
            Format::Pprof => target.require_no_terminal("a pprof")?,
            Format::Sizes => target.require_no_terminal("a saved profile")?,
            _ => {}
        }
        let mut rendering = Rendering::new(format);
        rendering.wording = &Flags;
        rendering.terminal = terminal_at(&target, run);
        // Warnings go to standard error. The result repeats them only if its reader may not see
        // standard error.
        rendering.hides_warnings = target.is_terminal()
            || target == OutputTarget::StandardError
            || (target == OutputTarget::StandardOutput
                && !run.quiet
                && has_reader_of_both_streams());
        Ok(Self { target, rendering })
    }
}

/// Whether standard output ends up where standard error does, as after `2>&1`, or with `| head` in a
/// terminal.
#[cfg(unix)]
fn has_reader_of_both_streams() -> bool {
    use std::os::fd::{AsFd, BorrowedFd};
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let metadata =
        |stream: BorrowedFd| std::fs::File::from(stream.try_clone_to_owned()?).metadata();
    let (Ok(output), Ok(errors)) = (metadata(io::stdout().as_fd()), metadata(io::stderr().as_fd()))
    else {
        return false;
    };
    let is_same = output.dev() == errors.dev() && output.ino() == errors.ino();
    is_same || (output.file_type().is_fifo() && io::stderr().is_terminal())
}

#[cfg(not(unix))]
fn has_reader_of_both_streams() -> bool {
    false
}

fn terminal_at(target: &OutputTarget, run: &RunArgs) -> Terminal {
    let has_color = match target {
        OutputTarget::StandardOutput => console::has_color(run.color, &io::stdout()),
        OutputTarget::StandardError => console::has_color(run.color, &io::stderr()),
        _ => run.color == clap::ColorChoice::Always,
    };
    let size = if target.is_terminal() { terminal_size::terminal_size() } else { None };
    let columns = size.map(|(width, _)| usize::from(width.0));
    let lines = size.map(|(_, height)| usize::from(height.0));
    Terminal { has_color, columns, lines }
}
