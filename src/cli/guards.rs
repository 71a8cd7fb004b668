//! The guards that keep a result from replacing a user's files.
//!
//! A file that the run reads is never replaced. Other files are guarded too, since a shell's
//! wildcard may turn an input into OUTPUT: `-o *.pb` expands to `-o a.pb b.pb`. `--force` replaces
//! those other files.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::cli::args::OutputArgs;
use crate::cli::destination::OutputTarget;
use crate::cli::failure::{Failure, Result};
use crate::cli::files::{self, folder_of, follow_links};
use crate::{Compression, FileSet, Remarks, Schema, is_own_output};

/// The extensions of inputs in JSON lines or text format. No result is in one of these formats.
const TEXT_INPUT_ENDINGS: [&str; 7] =
    ["jsonl", "ndjson", "pbtxt", "txtpb", "textpb", "textproto", "prototxt"];

/// The files that a command reads, and what it may replace.
pub struct Guard {
    /// The inputs on the command line.
    pub named_inputs: Vec<PathBuf>,
    /// The files that were found in folders, those of the schema, and all others that are read.
    pub also_read: Vec<PathBuf>,
    pub is_forced: bool,
}

impl Guard {
    /// `inputs` are the paths on the command line, and `found` the files that they led to. The run
    /// also reads the files of `schema`, and `other_files`.
    pub fn new(
        inputs: &[PathBuf],
        found: &[&FileSet],
        schema: &Schema,
        other_files: &[PathBuf],
        output: &OutputArgs,
    ) -> Self {
        let mut also_read = [other_files, schema.files_read()].concat();
        for files in found {
            also_read.extend(files.paths().cloned());
        }
        Self { named_inputs: inputs.to_vec(), also_read, is_forced: output.force }
    }

    /// Fails, before any work is done, if `target` could not be written or a file would be lost.
    ///
    /// The first of these rules that fits decides:
    ///
    /// 1. A file that is read is never replaced.
    /// 2. `--force` replaces any other.
    /// 3. A file with the ending of a named input is not replaced.
    /// 4. A binary file, or one that ends like some input, is replaced only if it is empty or an
    ///    earlier result.
    /// 5. Other text is replaced.
    pub fn allow(&self, target: &OutputTarget) -> Result<()> {
        let path = match target {
            OutputTarget::StandardOutput | OutputTarget::StandardError => return Ok(()),
            OutputTarget::Descriptor(path) => return self.require_not_read(path),
            OutputTarget::File(path) => path,
        };
        require_writable(path)?;
        self.require_not_read(path)?;
        if self.is_forced || !path.is_file() {
            return Ok(());
        }
        let ending = ending_of(path);
        let ends_alike =
            |input: &PathBuf| !files::is_standard_stream(input) && ending_of(input) == ending;
        let named_alike =
            self.named_inputs.iter().find(|input| !input.is_dir() && ends_alike(input));
        if ending.is_some()
            && let Some(input) = named_alike
        {
            return Err(Failure::new(format!(
                "{} exists and ends like the input {}, so it may be one too; replace it with \
                 --force, or give both as inputs of `protoprofile report`",
                path.display(),
                input.display(),
            )));
        }
        let may_be_input = match &ending {
            Some(ending) if is_among(ending, &TEXT_INPUT_ENDINGS) => true,
            // `is_text` would pass a budget file, and may pass a message that holds only strings.
            Some(ending) if is_among(ending, &["toml", "pb", "binpb"]) => true,
            Some(_) => self.also_read.iter().any(ends_alike),
            // The output has no ending, so it may be an input if a named input has none either.
            None => named_alike.is_some(),
        };
        // A binary file may be the data file of a model that this run does not read.
        if may_be_input || !is_text(path) {
            return self.allow_only_own_output(target, "");
        }
        Ok(())
    }

    /// Fails if `target` is a file that is not empty and lacks this program's marker, unless the
    /// user has given `--force`. `hint` ends the message.
    pub fn allow_only_own_output(&self, target: &OutputTarget, hint: &str) -> Result<()> {
        match self.file_at_risk(target) {
            Some(path) if !is_empty_or_own_output(path) => Err(Failure::new(format!(
                "{} exists and is not marked as a size profile or report; replace it with --force{hint}",
                path.display()
            ))),
            _ => Ok(()),
        }
    }

    /// [`Self::allow`] for the data that a trim writes. An earlier trim's data has no marker and
    /// looks like any input, so only `--force` replaces a file.
    pub fn allow_only_new_file(&self, target: &OutputTarget) -> Result<()> {
        self.allow(target)?;
        match self.file_at_risk(target) {
            Some(path) => {
                Err(Failure::new(format!("{} exists; replace it with --force", path.display())))
            }
            None => Ok(()),
        }
    }

    /// The file that writing to `target` would replace, unless the user has given `--force`.
    fn file_at_risk<'p>(&self, target: &'p OutputTarget) -> Option<&'p Path> {
        match target {
            OutputTarget::File(path) if !self.is_forced && path.is_file() => Some(path),
            _ => None,
        }
    }

    fn require_not_read(&self, path: &Path) -> Result<()> {
        require_not_among(path, self.named_inputs.iter().chain(&self.also_read))
    }
}

/// Fails if `target` is a file in which a model keeps its weights. Such data files are found only
/// during the run, and are listed in the result's `remarks`.
pub fn require_no_weights_at(target: &OutputTarget, remarks: &Remarks) -> Result<()> {
    let (OutputTarget::File(path) | OutputTarget::Descriptor(path)) = target else { return Ok(()) };
    require_not_among(path, remarks.data_files())
}

/// Fails if the ending of `path` names a format that a trim never writes, such as `.json` or `.xz`.
/// Other programs would go by that ending, and misread the file.
pub fn require_ending_fits_trim(path: &Path) -> Result<()> {
    const OTHER_CODEC_ENDINGS: [&str; 9] =
        ["gzip", "zstd", "xz", "bz2", "lz4", "br", "zip", "tar", "tgz"];
    let mut name = path.to_owned();
    if Compression::of_path(path) != Compression::Auto {
        name.set_extension("");
    }
    let ending = ending_of(&name).unwrap_or_default();
    let obstacle = if ending == "json" || is_among(&ending, &TEXT_INPUT_ENDINGS) {
        "a trim writes neither JSON nor text format; choose another ending, such as .pb"
    } else if is_among(&ending, &OTHER_CODEC_ENDINGS) {
        "a trim compresses only a file that ends in .gz or .zst, and makes no archive"
    } else {
        return Ok(());
    };
    Err(Failure::unwritable(path, obstacle))
}

fn require_not_among<'p>(path: &Path, mut read: impl Iterator<Item = &'p PathBuf>) -> Result<()> {
    let Some(output) = handle_of(path) else { return Ok(()) };
    let is_output = |input: &PathBuf| {
        if files::is_standard_stream(input) {
            return Handle::stdin().is_ok_and(|input| input == output);
        }
        may_be_same_file(input, &output) && handle_of(input).is_some_and(|input| input == output)
    };
    if read.any(is_output) {
        return Err(Failure::new(format!(
            "{} is also an input, and is never overwritten",
            path.display()
        )));
    }
    Ok(())
}

/// The real path of the file at `target`, if a search of its folder should skip it: it is an
/// earlier result, or standard output goes to it. Any other file stays an input, and so is never
/// overwritten.
pub fn own_output_at(target: &OutputTarget) -> Option<PathBuf> {
    let real = match target {
        OutputTarget::StandardOutput => Path::new("/dev/stdout").canonicalize(),
        OutputTarget::StandardError => return None,
        OutputTarget::Descriptor(path) | OutputTarget::File(path) => path.canonicalize(),
    };
    let real = real.ok().filter(|real| real.is_file())?;
    if *target != OutputTarget::StandardOutput && !is_empty_or_own_output(&real) {
        return None;
    }
    Some(real)
}

fn require_writable(path: &Path) -> Result<()> {
    let real_path = follow_links(path);
    let obstacle = if files::is_proto(path) || files::is_proto(&real_path) {
        "a .proto file is never overwritten or made; to read many, give --proto their folder"
    } else if path.is_dir() {
        "it is a folder"
    } else if !folder_of(&real_path).is_dir() {
        "its folder does not exist"
    } else {
        return Ok(());
    };
    Err(Failure::unwritable(path, obstacle))
}

fn ending_of(path: &Path) -> Option<OsString> {
    path.extension().map(|ending| ending.to_ascii_lowercase())
}

fn is_among(ending: &OsStr, endings: &[&str]) -> bool {
    endings.iter().any(|&known| ending == known)
}

/// Files with different inodes are different files. This spares opening each file of a large folder.
#[cfg(unix)]
fn may_be_same_file(path: &Path, file: &Handle) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.metadata().is_ok_and(|metadata| metadata.ino() == file.ino())
}

#[cfg(not(unix))]
fn may_be_same_file(_: &Path, _: &Handle) -> bool {
    true
}

/// Only a regular file is opened. Opening a named pipe would wait for its writer, and closing it
/// again would break the writer's pipe.
fn handle_of(path: &Path) -> Option<Handle> {
    if !path.is_file() {
        return None;
    }
    Handle::from_path(path).ok()
}

/// Whether the start of the file has no control characters but white space and ESC.
fn is_text(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut head));
    let is_text_byte = |byte: &u8| !byte.is_ascii_control() || b"\t\n\r\x1b".contains(byte);
    read.is_ok() && head.iter().all(is_text_byte)
}

fn is_empty_or_own_output(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|metadata| metadata.len() == 0);
    is_empty || File::open(path).and_then(is_own_output).unwrap_or(false)
}
