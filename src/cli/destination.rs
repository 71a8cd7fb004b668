//! Where a result goes, and in which format.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::args::{Format, OutputArgs, RunArgs, names_of};
use super::{console, files, signals};
use crate::base::error::{Error, ErrorKind, Result};
use crate::output::terminal::Terminal;
use crate::output::{markdown, tree};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Destination {
    /// `None` is standard output.
    pub(super) path: Option<PathBuf>,
    pub(super) is_forced: bool,
    is_terminal: bool,
    pub format: Format,
    pub terminal: Terminal,
}

impl Destination {
    /// `formats` are those that the command has. The first is for a file of no known ending.
    pub fn new(
        path: Option<&Path>,
        args: &OutputArgs,
        run: &RunArgs,
        formats: &[Format],
    ) -> Result<Self> {
        let ending = path.and_then(Path::extension).map(|ending| ending.to_ascii_lowercase());
        let format =
            args.format.unwrap_or(match ending.as_ref().and_then(|ending| ending.to_str()) {
                _ if path.is_none() => Format::Tree,
                Some("json") => Format::Json,
                Some("csv") => Format::Csv,
                Some("md") => Format::Markdown,
                Some("html") => Format::Html,
                Some("pprof") => Format::Pprof,
                Some(crate::store::ENDING) => Format::Sizes,
                _ => formats[0],
            });
        if !formats.contains(&format) {
            let (asked, names) = (names_of(&[format]), names_of(formats));
            return Err(Error::usage(format!(
                "this command has no {asked} format; choose from {names}"
            )));
        }
        let path = path.filter(|path| !is_standard_output(path));
        let is_terminal = path.is_none() && io::stdout().is_terminal();
        if is_terminal && matches!(format, Format::Pprof | Format::Sizes) {
            let what = if format == Format::Pprof { "a pprof" } else { "a saved profile" };
            return Err(Error::usage(format!(
                "{what} is binary; give a file to write it to, or pipe it"
            )));
        }
        let size = terminal_size::terminal_size().filter(|_| is_terminal);
        let (columns, lines) = size.map(|it| (usize::from(it.0.0), usize::from(it.1.0))).unzip();
        let has_color = match path {
            None => console::has_color(run.color, &io::stdout()),
            Some(_) => run.color == clap::ColorChoice::Always,
        };
        let terminal = Terminal { has_color, columns, lines };
        Ok(Self {
            path: path.map(Path::to_owned),
            is_forced: args.force,
            is_terminal,
            format,
            terminal,
        })
    }

    /// The destination of binary data that is no report, under the same `--force` as this one.
    pub fn of_data(&self, path: &Path) -> Result<Self> {
        let path = Some(path).filter(|path| !is_standard_output(path));
        if path.is_none() && io::stdout().is_terminal() {
            return Err(Error::usage(
                "the result is binary; give a file to write it to, or pipe it",
            ));
        }
        let [own, other] = [self.path.as_deref(), path]
            .map(|it| it.map(|it| std::path::absolute(target_of(it)).ok()));
        if own == other {
            return Err(Error::usage(
                "the data and the report need a place each; give -o another file",
            ));
        }
        Ok(Self { path: path.map(Path::to_owned), is_terminal: false, ..*self })
    }

    /// Whether the path stands for a file that the shell has opened, and may have written to.
    pub(super) fn is_descriptor(&self) -> bool {
        let folders = ["/dev/stderr", "/dev/fd", "/proc/self/fd"];
        self.path.as_ref().is_some_and(|path| folders.iter().any(|it| path.starts_with(it)))
    }

    /// Writes what `render` does. Text and Markdown end with the `warnings`, unless they go to a
    /// terminal, which has shown them.
    pub fn write(
        &self,
        warnings: &[String],
        render: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.write_bytes(|out| {
            render(out)?;
            match self.format {
                Format::Tree | Format::Top if !self.is_terminal => tree::warnings(warnings, out),
                Format::Markdown => markdown::warnings(warnings, out),
                _ => Ok(()),
            }
        })
    }

    /// Writes what `render` does, and nothing else.
    pub fn write_bytes(
        &self,
        render: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<()> {
        let Some(path) = &self.path else {
            return to_standard_output(match self.is_terminal {
                // A Windows console must be told to expect colours.
                true => buffered(anstream::AutoStream::always(io::stdout()), render),
                false => buffered(io::stdout(), render),
            });
        };
        let existing = path.metadata().ok();
        let written = match &existing {
            _ if path == "/dev/stderr" || path == "/dev/fd/2" => buffered(io::stderr(), render),
            _ if self.is_descriptor() => {
                File::options().append(true).open(path).and_then(|file| buffered(file, render))
            }
            // A device or a named pipe is written to, not replaced.
            Some(special) if !special.is_file() => {
                File::options().write(true).open(path).and_then(|file| buffered(file, render))
            }
            _ => replace(path, existing.map(|it| it.permissions()), render),
        };
        unless_closed(written).map_err(|cause| unwritable(path, cause))
    }
}

fn is_standard_output(path: &Path) -> bool {
    files::is_standard_stream(path) || path == "/dev/stdout" || path == "/dev/fd/1"
}

pub fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    to_standard_output(buffered(io::stdout(), |out| render(out)))
}

pub fn to_standard_output(written: io::Result<()>) -> Result<()> {
    unless_closed(written).map_err(|cause| unwritable(Path::new("standard output"), cause))
}

/// A reader that has seen enough is no failure.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |cause| if cause.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(cause) },
    )
}

pub(super) fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {cause}", path.display()))
}

fn buffered(
    out: impl Write + Send,
    render: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    render(&mut out)?;
    out.flush()
}

/// Where the symbolic links at `path` lead, whether or not a file is there.
pub(super) fn target_of(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let links = std::iter::successors(Some(path.to_owned()), |it| {
        Some(folder_of(it).join(it.read_link().ok()?))
    });
    links.take(MAX_LINKS).last().unwrap_or_default()
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes beside `path` and renames, so that it holds the old result or the whole new one.
fn replace(
    path: &Path,
    permissions: Option<fs::Permissions>,
    render: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    // A symbolic link stays one.
    let path = &target_of(path);
    let create = |name: &Path| {
        signals::remove_on_signal(name);
        File::create_new(name)
    };
    let temporary =
        tempfile::Builder::new().prefix(".protoprofile-").make_in(folder_of(path), create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    buffered(temporary.as_file(), render)?;
    temporary.persist(path)?;
    Ok(())
}
