//! The sources of input that a user gives, and the expansion of a budget file's globs into such.

use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::paths::{GIT_FOLDER, walk_failure, with_slashes};
use super::storage::Storage;
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlob;
use crate::input::{FileKind, message_list};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Where a [`FileSet`](crate::FileSet) finds files: a file, a folder or an archive.
pub struct Location {
    /// Its name, as shown in errors.
    pub(super) name: String,
    pub(super) storage: Storage,
    /// This is `Plain` until the first bytes have been read, except for a list of messages.
    pub(super) kind: FileKind,
    /// If a glob has found it: the folders before the glob's first wildcard. The names of its files
    /// are relative to this.
    pub(super) base: Option<PathBuf>,
    /// The part of that glob that follows the base, or a file's name if the glob has no wildcard.
    /// A check uses it to tell which files of a baseline would have been inputs.
    pub(super) glob: Option<NameGlob>,
}

impl Location {
    fn new(name: String, storage: Storage) -> Self {
        Self { name, storage, kind: FileKind::Plain, base: None, glob: None }
    }

    /// A file, a folder or an archive on disk.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        // The search fills in the size, and adds a path for each link to the file.
        Self::new(with_slashes(&path), Storage::Disk { paths: vec![path], bytes: 0 })
    }

    /// A file or an archive in memory. Nothing that is done with it needs a file system.
    pub fn bytes(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self::seekable(name, bytes.len() as u64, move || Cursor::new(bytes.clone()))
    }

    /// A file or an archive that is `bytes` long, and is read through `open`. Each call of that
    /// must give a new reader, which stands at the start. It needs no file system either.
    pub fn seekable<R: Read + Seek + Send + 'static>(
        name: impl Into<String>,
        bytes: u64,
        open: impl Fn() -> R + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            name.into(),
            Storage::Seekable { open: Arc::new(move || Box::new(open())), bytes },
        )
    }

    /// Serialized messages, which are taken one at a time and count as one file with no framing.
    /// Reports give a message's index in place of a byte offset. A trim writes each as a line of
    /// base64, and copies them to a temporary file first.
    pub fn messages(
        name: impl Into<String>,
        messages: impl Iterator<Item = io::Result<Vec<u8>>> + Send + 'static,
    ) -> Self {
        Self { kind: FileKind::MessageList, ..Self::reader(name, message_list::packed(messages)) }
    }

    /// A file or a tar that can be read once. A trim copies it to a temporary file, and so does a
    /// run that goes by the names in a tar, since it first reads the tar for its links.
    pub fn reader(name: impl Into<String>, reader: impl Read + Send + 'static) -> Self {
        Self::new(name.into(), Storage::pipe(Box::new(reader)))
    }

    /// What the glob `pattern` matches in `folder`. Files are named from the glob's first part with
    /// a wildcard, so `out/*/a.pb` finds `out/x/a.pb` under the name `x/a.pb`.
    pub(crate) fn matching(folder: &Path, pattern: &str) -> Result<Vec<Self>> {
        let parts = Vec::from_iter(pattern.split('/'));
        let Some(first_wild) = parts.iter().position(|part| part.contains(WILDCARDS)) else {
            return Self::literal(folder.join(pattern));
        };
        let fixed_start: String =
            parts[..first_wild].iter().map(|part| format!("{part}/")).collect();
        let base = folder.join(fixed_start);
        let rest = parts[first_wild..].join("/");
        let glob = NameGlob::anchored(rest.trim_end_matches('/'))?;
        let mut paths = Vec::new();
        matches_in(&base, &parts[first_wild..], &mut paths)?;
        paths.retain(|path| !path.starts_with(base.join(GIT_FOLDER)));
        let found =
            |path| Self { base: Some(base.clone()), glob: Some(glob.clone()), ..Self::path(path) };
        Ok(paths.into_iter().map(found).collect())
    }

    /// What a glob without wildcards matches: its `path`, if that exists.
    fn literal(path: PathBuf) -> Result<Vec<Self>> {
        if !exists(&path)? {
            return Ok(Vec::new());
        }
        let glob = match path.file_name() {
            Some(name) if path.is_file() => Some(NameGlob::anchored(&name.to_string_lossy())?),
            _ => None,
        };
        Ok(vec![Self { glob, ..Self::path(path) }])
    }
}

/// Adds the paths in `folder` that the `parts` of a glob match to `found`.
fn matches_in(folder: &Path, parts: &[&str], found: &mut Vec<PathBuf>) -> Result<()> {
    let Some((&part, deeper)) = parts.split_first() else {
        if exists(folder)? {
            found.push(folder.to_owned());
        }
        return Ok(());
    };
    if !part.contains(WILDCARDS) {
        return matches_in(&folder.join(part), deeper, found);
    }
    // `folder` may be empty, and an empty path cannot be listed.
    let start = Path::new(".").join(folder);
    if !exists(&start)? || !start.is_dir() {
        return Ok(());
    }
    let is_any_folder = part == "**";
    let glob = NameGlob::anchored(part)?;
    let entries = if is_any_folder {
        WalkDir::new(&start).follow_links(true)
    } else {
        WalkDir::new(&start).min_depth(1).max_depth(1)
    };
    for entry in entries {
        let entry = match entry {
            Ok(entry) => entry,
            Err(cause) if is_link_to_skip(&cause) => continue,
            Err(cause) => return Err(walk_failure(&cause)),
        };
        let is_match = if is_any_folder {
            entry.file_type().is_dir()
        } else {
            glob.matches(&entry.file_name().to_string_lossy())
        };
        if is_match && let Ok(relative) = entry.path().strip_prefix(&start) {
            matches_in(&folder.join(relative), deeper, found)?;
        }
    }
    Ok(())
}

/// Whether anything is at `path`. It is an error if that cannot be told, as in a folder that is
/// closed to this user, since a glob would otherwise match fewer files without a word.
fn exists(path: &Path) -> Result<bool> {
    match path.symlink_metadata() {
        Ok(_) => Ok(true),
        Err(cause) => match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(false),
            _ => Err(Error::unreadable(path.display(), cause)),
        },
    }
}

/// Whether the `cause` is a link that leads nowhere or to a folder above, and so hides no file.
fn is_link_to_skip(cause: &walkdir::Error) -> bool {
    let kind = cause.io_error().map(io::Error::kind);
    cause.path().is_some_and(Path::is_symlink) && kind != Some(io::ErrorKind::PermissionDenied)
}

impl std::fmt::Debug for Location {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Location").field(&self.name).finish()
    }
}
