//! What is known about each file of a run: its names, its sizes, and the files that it refers to.
//! The functions at the end take the names of files apart.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::omissions::UnknownNames;
use super::recording::Recording;
use crate::base::name_glob::NameGlob;

/// Identifies a stored file, whichever name or link leads to it. It is valid only within one run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(Arc<str>);

impl FileId {
    #[cfg(unix)]
    pub fn on_disk(_: &Path, metadata: &std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(format!("{}:{}", metadata.dev(), metadata.ino()).into())
    }

    #[cfg(not(unix))]
    pub fn on_disk(path: &Path, _: &std::fs::Metadata) -> Self {
        // Some drives give all files the same index, so it is used only for a file with hard links.
        #[cfg(windows)]
        if let Ok(file) = std::fs::File::open(path).and_then(winapi_util::file::information)
            && file.number_of_links() > 1
        {
            return Self(format!("{}:{}", file.volume_serial_number(), file.file_index()).into());
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self(real.display().to_string().into())
    }

    /// An id that no other file has, for a pipe or for bytes in memory.
    pub fn unique() -> Self {
        static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        Self(format!("#{}", NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)).into())
    }

    /// The id of the member called `name` of the archive that has this id.
    pub fn member(&self, name: &str) -> Self {
        Self(format!("{}/{name}", self.0).into())
    }
}

/// The names of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileNames {
    /// Its name in reports, which no other file of the run has.
    pub name: String,
    /// Its original name within its folder or archive, if `name` was changed to make it unique.
    pub inner_name: Option<String>,
    /// The other names that links give it.
    pub links: Vec<String>,
}

impl FileNames {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        let others = self.inner_name.iter().chain(&self.links);
        [&self.name].into_iter().chain(others).map(String::as_str)
    }

    /// Its name within the folder or archive that was given, which another file may have too.
    pub fn in_given_folder(&self) -> &str {
        self.inner_name.as_ref().unwrap_or(&self.name)
    }

    pub fn are_covered_by(&self, glob: &NameGlob) -> bool {
        self.all().any(|name| glob.covers(name))
    }

    /// Renames the file because another has the same name. The original is kept in `inner_name`.
    pub fn make_unique(&mut self, unique_name: String) {
        let old_name = std::mem::replace(&mut self.name, unique_name);
        self.inner_name.get_or_insert(old_name);
    }
}

/// What one input has turned out to hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileFacts {
    pub names: FileNames,
    /// Its path, as shown in errors and in reports of damage.
    pub path: String,
    /// The full name of its root type, if it has one.
    pub root: Option<String>,
    /// The number of its root messages, which is 0 if it is not protobuf.
    pub messages: u64,
    /// Its size as stored, plus the sizes of those of its data files that no earlier input counts.
    pub input_bytes: u64,
    /// The bytes that it adds to the profile, after decoding.
    pub total_bytes: u64,
    /// The name of the archive that it lies in.
    pub archive: Option<String>,
    /// Whether it only points to a file that Git LFS has not fetched.
    pub is_lfs_pointer: bool,
    /// Why it may hold messages, although it counts as not protobuf.
    pub why_unread: Option<WhyUnread>,
    /// For JSON or text format: the field names that were skipped because the schema lacks them.
    pub unknown_names: UnknownNames,
    /// For JSON or text format: the bytes that were skipped as damaged.
    pub damaged_text_bytes: u64,
    pub data_files: Vec<DataFile>,
    /// What a trace says about how it was recorded. Other inputs have none.
    pub recording: Option<Box<Recording>>,
    pub id: Option<FileId>,
}

impl FileFacts {
    /// The start of its path, which names the folder or archive that was given. It may be empty.
    pub fn path_before_name(&self) -> &str {
        self.path.strip_suffix(self.names.in_given_folder()).unwrap_or_default()
    }

    /// Whether it is protobuf, and not empty.
    pub fn has_content(&self) -> bool {
        self.messages > 0 && self.total_bytes > 0
    }

    /// The bytes of its JSON or text format that count in no row, and in no total.
    pub fn skipped_text_bytes(&self) -> u64 {
        self.unknown_names.bytes().saturating_add(self.damaged_text_bytes)
    }

    /// Its size as stored, without any of its data files.
    pub fn own_bytes(&self) -> u64 {
        let counted = self.data_files.iter().filter(|file| !file.is_shared);
        counted.fold(self.input_bytes, |bytes, file| bytes.saturating_sub(file.input_bytes))
    }
}

/// What has kept the messages that a file may hold from being read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WhyUnread {
    /// The file is an archive that lies in a folder or in another archive.
    Archive,
    /// The file is compressed, and was not decoded to its end.
    Codec,
    /// The file is JSON, text format or a text dump of its type, and was skipped.
    Text,
}

/// A file in which a model keeps external data.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DataFile {
    /// Its name, relative to the same folder or archive as the model's name is.
    pub name: String,
    /// Its size as stored, or 0 if it was not found.
    pub input_bytes: u64,
    /// Whether it is absent, outside the model's folder, or shorter than the model says.
    pub is_missing: bool,
    /// Whether an earlier input counts its size as stored.
    pub is_shared: bool,
    pub id: Option<FileId>,
    /// The byte ranges of it that the model has counted, as a map from start to end.
    pub ranges: BTreeMap<u64, u64>,
}

/// An archive as it is stored, apart from what its members hold.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArchiveFacts {
    pub name: String,
    /// Its path as it was given. It is empty if a stored result lacks it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub input_bytes: u64,
    /// The first name that two of its members share. Unpacking keeps only one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeated_name: Option<String>,
}

impl ArchiveFacts {
    /// Whether `file` is one of its members.
    pub fn has(&self, file: &FileFacts) -> bool {
        file.archive.as_ref() == Some(&self.name)
    }
}

/// Whether `name` is like `._a.pb`, in which macOS keeps the attributes of `a.pb`. Such a file has
/// the other's extension, but none of its content.
pub fn is_sidecar(name: &str) -> bool {
    name.rsplit('/').next().is_some_and(|file_name| file_name.starts_with("._"))
}

/// `name` without any ending of a compressor: `a.pb` for `a.pb.gz`.
pub fn without_compression(name: &str) -> &str {
    const ENDINGS: &[&str] =
        &["gz", "zst", "xz", "bz2", "lz4", "br", "sz", "snappy", "lzma", "lzo", "deflate"];
    match name.rsplit_once('.') {
        Some((stem, ending)) if ENDINGS.contains(&&*ending.to_ascii_lowercase()) => stem,
        _ => name,
    }
}

/// The extension of `name` in lower case, ignoring a compressor's: `pb` for `A.PB.gz`.
pub fn ending_of(name: &str) -> Option<String> {
    let file_name = without_compression(name).rsplit('/').next()?;
    file_name.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase())
}

/// Joins `relative` to `folder`, and resolves `.` and `..`. Returns `None` if `relative` is
/// absolute or leads out of the top folder. Both must use forward slashes.
pub fn resolve_name(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// The folder that the file called `name` lies in, which is empty at the top.
pub fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}
