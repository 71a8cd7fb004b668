//! Who may read a file that the program makes.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::cli::files;

/// The users who may read a new file.
pub enum ReadPermission {
    /// Those who could read the file that it replaces. If it replaces none, the umask decides.
    AsBefore,
    /// At most those who can read all of these files, since it holds their data.
    #[cfg_attr(not(unix), expect(dead_code, reason = "on Windows, the folder decides"))]
    OfInputs(Vec<Metadata>),
}

impl ReadPermission {
    pub fn of_inputs<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let metadata = |path: &PathBuf| {
            if files::is_standard_stream(path) {
                return Handle::stdin()?.as_file().metadata();
            }
            path.metadata()
        };
        Self::OfInputs(paths.into_iter().flat_map(metadata).collect())
    }

    /// Creates a file at `path`, which is to replace the one at `real_path`.
    #[cfg(unix)]
    pub fn create(&self, path: &Path, real_path: &Path) -> io::Result<File> {
        let replaced = real_path.metadata().ok();
        match (self, &replaced) {
            (Self::AsBefore, None) => File::create_new(path),
            (Self::AsBefore, Some(replaced)) => create_like(path, replaced),
            (Self::OfInputs(inputs), _) => {
                create_as_private_as(path, &Vec::from_iter(inputs.iter().chain(&replaced)))
            }
        }
    }

    /// Creates a file at `path`, which is to replace the one at `real_path`.
    #[cfg(not(unix))]
    pub fn create(&self, path: &Path, real_path: &Path) -> io::Result<File> {
        let file = File::create_new(path)?;
        if let Ok(replaced) = real_path.metadata() {
            file.set_permissions(replaced.permissions())?;
        }
        Ok(file)
    }
}

/// Creates a file with the group and the mode of `original`. A user who may not give it that group
/// gets a file that is at least as private.
#[cfg(unix)]
fn create_like(path: &Path, original: &Metadata) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let file = create_as_private_as(path, &[original])?;
    if file.metadata()?.gid() == original.gid() || fchown(&file, None, Some(original.gid())).is_ok()
    {
        file.set_permissions(original.permissions())?;
    }
    Ok(file)
}

/// Creates a file that gives its group and others only the access that all the `originals` give. The
/// mode is set at creation, since whoever opens a file keeps access after a later `chmod`.
#[cfg(unix)]
fn create_as_private_as(path: &Path, originals: &[&Metadata]) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

    const OWNER: u32 = 0o600;
    const GROUP_AND_OTHERS: u32 = 0o066;
    let create =
        |mode: u32| File::options().write(true).create_new(true).mode(OWNER | mode).open(path);
    let shared = originals.iter().fold(GROUP_AND_OTHERS, |mode, original| mode & original.mode());
    let file = create(shared)?;
    let group = file.metadata()?.gid();
    if originals.iter().all(|original| original.gid() == group) {
        return Ok(file);
    }
    // The new file's group differs from an original's, so a user may be "group" for one file and
    // "others" for the other. The file is therefore made again, with only the access that both
    // classes had. In a mode, the group's bits lie 3 above those of others.
    std::fs::remove_file(path)?;
    let of_both = shared & (shared >> 3);
    create(of_both << 3 | of_both)
}
