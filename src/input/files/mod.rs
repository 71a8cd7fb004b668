//! The files of a run: what paths, folders and archives stand for, each file with its names.

mod baseline_rules;
mod choice;
mod links;
mod location;
mod loose_file;
mod members;
mod paths;
mod search;
mod storage;
mod tar_archive;
mod zip_archive;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

pub use self::baseline_rules::{BaselineRules, TypeOfFiles};
use self::choice::chosen_names;
pub use self::choice::{FileChoice, Selector};
pub use self::location::Location;
use self::loose_file::LooseFile;
use self::members::Archive;
pub(super) use self::storage::OpenSeekable;
use super::{ArchiveFacts, FileId, FileKind, FileNames, Input, Inputs, Progress};
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlob;
use crate::base::remark::Remark;

/// The files that some [`Location`]s stand for. Folders are searched, and zip and tar archives are
/// read as folders, with nothing unpacked.
///
/// A set can be used for any number of runs, unless it holds a [`Location::reader`].
#[derive(Clone)]
pub struct FileSet {
    /// All that was found outside archives, and the archives themselves, in order of path.
    found: Vec<Arc<LooseFile>>,
    /// The archives in `found`, by their index in it.
    archives: BTreeMap<usize, Arc<Archive>>,
    choice: FileChoice,
    /// The globs that the files were found by. It is `None` if files of any name could have been
    /// found: when some location has no glob, or there is an archive.
    scope: Option<Vec<NameGlob>>,
    notes: Vec<Remark>,
    is_mapped: bool,
}

impl FileSet {
    /// Lists the files at `locations`. Those that `choice` passes over are never read.
    pub fn find(locations: impl IntoIterator<Item = Location>, choice: FileChoice) -> Result<Self> {
        let locations = Vec::from_iter(locations);
        let mut scope: Option<Vec<_>> = locations.iter().map(|place| place.glob.clone()).collect();
        let mut notes = Vec::new();
        let found = search::find(locations, &choice, &mut notes)?;
        let mut found = Vec::from_iter(found.into_iter().map(Arc::new));
        // `from_iter` has reused the allocation of the `Vec<LooseFile>`, which is far larger than
        // the `Arc`s need.
        found.shrink_to_fit();
        let mut archives = BTreeMap::new();
        let mut archive_names = AHashSet::new();
        for (index, file) in found.iter().enumerate().filter(|(_, file)| file.kind.is_archive()) {
            let is_new_name = archive_names.insert(&file.names[0]);
            let name = if is_new_name { file.names[0].clone() } else { file.unique_name() };
            archives.insert(index, Arc::new(Archive::new(file.clone(), name)));
        }
        // A glob has found the archive, but its members may have any names.
        if !archives.is_empty() {
            scope = None;
        }
        Ok(Self { found, archives, choice, scope, notes, is_mapped: false })
    }

    /// Maps large files into memory, a few megabytes at a time. That is faster than reading them,
    /// since it saves a copy and large payloads are never touched.
    ///
    /// # Safety
    ///
    /// No other program may change the files while they are in use, other than by appending. Bytes
    /// that change under the reader are undefined behaviour, and on Unix a file that has been
    /// shortened raises `SIGBUS`.
    pub unsafe fn mapped(self) -> Self {
        Self { is_mapped: true, ..self }
    }

    /// The files on disk that were found, for a caller that must not overwrite them.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.found.iter().flat_map(|file| file.storage.paths())
    }

    /// The name and all the bytes of each file whose name `is_wanted`. That is how a schema is
    /// taken out of an archive.
    pub fn contents(&self, is_wanted: fn(&str) -> bool) -> Result<Vec<(String, Vec<u8>)>> {
        let mut contents = Vec::new();
        for input in self.inputs_chosen_by(Arc::new(move |name, _| is_wanted(name))) {
            let name = input.name().to_owned();
            let mut source = input.open(&Progress::default())?;
            let mut bytes = Vec::new();
            source.read_to_end(&mut bytes).map_err(|cause| Error::unreadable(&name, cause))?;
            source.stored().check()?;
            contents.push((name, bytes));
        }
        Ok(contents)
    }

    pub(crate) fn choice(&self) -> &FileChoice {
        &self.choice
    }

    /// What the user should know about how the files were found.
    pub(crate) fn notes(&self) -> &[Remark] {
        &self.notes
    }

    /// The name of the set in errors: the path of the location at which its first file was found.
    pub(crate) fn name(&self) -> String {
        self.found.first().map_or(String::new(), |first| first.given_path.clone())
    }

    /// The kind of the one file that was given, unless there are more or it is an archive.
    pub(crate) fn single_kind(&self) -> Option<FileKind> {
        match &self.found[..] {
            [only] if !only.is_member && !only.kind.is_archive() => Some(only.kind),
            _ => None,
        }
    }

    /// Whether it is one file that was given by its name, and no archive.
    pub(crate) fn is_one_loose_file(&self) -> bool {
        self.single_kind().is_some()
    }

    pub(crate) fn has_archive(&self) -> bool {
        !self.archives.is_empty()
    }

    /// Whether `glob` covers a file outside the archives, be it chosen or not.
    pub(crate) fn has_loose_file_in(&self, glob: &NameGlob) -> bool {
        self.found.iter().flat_map(|file| &file.names).any(|name| glob.covers(name))
    }

    /// The paths of the archives, and of the folders in which files were found, in order.
    pub(crate) fn searched_folders(&self) -> Vec<String> {
        let mut folders = BTreeSet::new();
        for file in &self.found {
            if file.kind.is_archive() {
                folders.insert(file.path.as_str());
            } else if file.is_member {
                folders.extend(file.path.strip_suffix(&file.names[0]));
            }
        }
        folders.into_iter().map(str::to_owned).collect()
    }

    /// Whether any of its files were found in a folder, in an archive or by a glob.
    pub(crate) fn is_searched(&self) -> bool {
        self.scope.is_some()
            || self.found.iter().any(|file| file.is_member || file.kind.is_archive())
    }

    /// The path of the first file of this `kind`.
    pub(crate) fn first_of_kind(&self, kind: FileKind) -> Option<&str> {
        self.found.iter().find(|file| file.kind == kind).map(|file| &*file.path)
    }

    /// The files that look like JSON reports: the path of each, and its first keys.
    pub(crate) fn possible_reports(&self) -> impl Iterator<Item = (&str, &[String])> {
        let reports = self.found.iter().filter(|file| file.kind == FileKind::Report);
        reports.map(|file| (&*file.path, &*file.top_keys))
    }

    /// Whether a file with these `names` would have been found, had it been there.
    pub(crate) fn would_find(&self, names: &FileNames) -> bool {
        let scope = self.scope.as_ref();
        scope.is_none_or(|globs| globs.iter().any(|glob| names.are_covered_by(glob)))
    }

    pub(crate) fn archives(&self) -> Vec<ArchiveFacts> {
        self.archives.values().map(|archive| archive.facts()).collect()
    }

    /// The bytes that a run reads, if they are known beforehand.
    pub(crate) fn stored_bytes(&self) -> Option<u64> {
        if !self.archives.is_empty() {
            return None;
        }
        let is_read =
            |file: &&Arc<LooseFile>| file.names.iter().any(|name| self.choice.takes(name));
        self.found.iter().filter(is_read).map(|file| file.storage.size()).sum()
    }

    pub(crate) fn can_be_read_again(&self) -> bool {
        self.found.iter().all(|file| file.storage.can_be_read_again())
    }

    /// Copies any pipe to a temporary file, so that it can be read again.
    pub(crate) fn copy_pipes_to_files(&self) -> Result<()> {
        self.found.iter().try_for_each(|file| file.copy_pipe_to_file())
    }

    /// Finds every name of each linked file. In a tar, a link may come after its target, so this
    /// needs an extra pass over the tar. An archive from a pipe is copied to a temporary file
    /// first.
    pub(crate) fn find_links(&self) -> Result<()> {
        for archive in self.archives.values() {
            archive.file.copy_pipe_to_file()?;
            if archive.file.kind == FileKind::Tar {
                tar_archive::contents(archive);
            }
        }
        Ok(())
    }

    /// The files that the set's `FileChoice` accepts. If there are none, it yields one failing
    /// input.
    pub(crate) fn inputs(&self) -> Inputs<'static> {
        let choice = self.choice.clone();
        let mut inputs = self.inputs_chosen_by(Arc::new(move |name, _| choice.takes(name)));
        // Without an error, a run over no files would look like a run over empty files.
        let first = inputs.next();
        let first = first.unwrap_or_else(|| Input::failure(self.choice.nothing_to_read()));
        Box::new([first].into_iter().chain(inputs))
    }

    /// The same set, with the default `FileChoice`, which accepts every file.
    pub(crate) fn with_every_file(&self) -> Self {
        Self { choice: FileChoice::default(), ..self.clone() }
    }

    /// The files that `selector` takes by any of their names, in order of path. Those of a tar come
    /// in its own order.
    pub(crate) fn inputs_chosen_by(&self, selector: Selector) -> Inputs<'static> {
        let mut chosen = Vec::new();
        for (index, file) in self.found.iter().enumerate() {
            if let Some(archive) = self.archives.get(&index) {
                chosen.push(Chosen::Archive(archive.clone()));
            } else if let Some(names) = chosen_names(&file.names, file.kind, &selector) {
                chosen.push(Chosen::File(file.clone(), names));
            }
        }
        let mut namer = UniqueNames::new(&chosen);
        let inputs: Inputs = if self.archives.is_empty() {
            // Each of these gives one input. Unlike `flat_map`, `filter_map` keeps an upper bound
            // on their number, which tells the walk whether there are several.
            Box::new(chosen.into_iter().filter_map(move |one| one.inputs(&selector).next()))
        } else {
            Box::new(chosen.into_iter().flat_map(move |one| one.inputs(&selector)))
        };
        let is_mapped = self.is_mapped;
        Box::new(inputs.map(move |mut input| {
            input.provenance.may_map = is_mapped;
            namer.name(input)
        }))
    }
}

/// A file that a run reads, with the names that it was chosen by, or an archive that may hold some.
enum Chosen {
    File(Arc<LooseFile>, FileNames),
    Archive(Arc<Archive>),
}

impl Chosen {
    fn inputs(self, selector: &Selector) -> Inputs<'static> {
        match self {
            Self::File(file, names) => Box::new([file.input(names)].into_iter()),
            Self::Archive(zip) if zip.file.kind == FileKind::Zip => {
                zip_archive::files(zip, selector)
                    .unwrap_or_else(|error| Box::new([Input::failure(error)].into_iter()))
            }
            Self::Archive(tar) => tar_archive::files(tar, selector.clone()),
        }
    }
}

/// Gives each input of a run a unique name. Files outside archives that share a name use their
/// paths instead. A member whose name is taken becomes `a.zip/name`, and then `a.zip/name (2)`.
#[derive(Default)]
struct UniqueNames {
    /// The new name of each file outside archives that needs one.
    renamed: AHashMap<FileId, String>,
    taken: AHashSet<String>,
    /// The number of times that each `a.zip/name` has been tried. A tar may repeat a name freely.
    repeats: AHashMap<String, usize>,
}

impl UniqueNames {
    fn new(chosen: &[Chosen]) -> Self {
        let mut files_by_name = AHashMap::<&str, Vec<&LooseFile>>::new();
        for one in chosen {
            if let Chosen::File(file, names) = one {
                files_by_name.entry(&names.name).or_default().push(file);
            }
        }
        let mut unique = Self::default();
        for (name, files) in files_by_name {
            if files.len() == 1 {
                unique.taken.insert(name.to_owned());
                continue;
            }
            for file in files {
                unique.taken.insert(file.unique_name());
                unique.renamed.insert(file.id.clone(), file.unique_name());
            }
        }
        unique
    }

    fn name(&mut self, mut input: Input<'static>) -> Input<'static> {
        let provenance = &mut input.provenance;
        let Some(names) = &mut provenance.names else { return input };
        let Some(archive) = &provenance.archive else {
            if let Some(path) = provenance.id.as_ref().and_then(|id| self.renamed.get(id)) {
                names.make_unique(path.clone());
            }
            return input;
        };
        let in_archive = format!("{archive}/{}", names.name);
        while !self.taken.insert(names.name.clone()) {
            let repeats = self.repeats.entry(in_archive.clone()).or_default();
            *repeats += 1;
            names.make_unique(match *repeats {
                1 => in_archive.clone(),
                number => format!("{in_archive} ({number})"),
            });
        }
        input
    }
}

impl std::fmt::Debug for FileSet {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_list().entries(self.found.iter().map(|file| &file.path)).finish()
    }
}
