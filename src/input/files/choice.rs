//! Choosing files by their names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::paths::name_of;
use crate::base::error::Error;
use crate::base::name_glob::NameGlob;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::input::{FileKind, FileNames, Framing};

/// Decides by a file's name, and by what is known of its kind, whether it is read.
pub type Selector = Arc<dyn Fn(&str, FileKind) -> bool + Send + Sync>;

/// The `names` of a file that `selector` accepts, if any. The first becomes its name in reports.
pub fn chosen_names(names: &[String], kind: FileKind, selector: &Selector) -> Option<FileNames> {
    let mut chosen = names.iter().filter(|name| selector(name, kind)).cloned();
    Some(FileNames { name: chosen.next()?, inner_name: None, links: chosen.collect() })
}

/// Which files of a [`FileSet`](crate::FileSet) are read. The default is all of them.
#[derive(Debug, Clone, Default)]
pub struct FileChoice {
    pub(super) include: Vec<NameGlob>,
    pub(super) exclude: Vec<NameGlob>,
    pub(super) own_outputs: Vec<PathBuf>,
    pub(super) framing: Framing,
}

impl FileChoice {
    /// Reads only the files that this glob, or another such glob, covers.
    pub fn include(mut self, glob: NameGlob) -> Self {
        self.include.push(glob);
        self
    }

    /// Passes over the files that this glob covers.
    pub fn exclude(mut self, glob: NameGlob) -> Self {
        self.exclude.push(glob);
        self
    }

    /// Passes over this file if it lies in a folder, since it is the run's own result or baseline.
    pub fn own_output(mut self, path: PathBuf) -> Self {
        self.own_outputs.push(path);
        self
    }

    /// The framing that the files will be read with. Unless it is `Auto`, a file that begins like a
    /// zip but has no zip index is read as records.
    pub fn framing(self, framing: Framing) -> Self {
        Self { framing, ..self }
    }

    pub(crate) fn exclusions(&self) -> &[NameGlob] {
        &self.exclude
    }

    pub(crate) fn takes_all(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    pub(crate) fn includes(&self, name: &str) -> bool {
        self.include.is_empty() || self.include.iter().any(|glob| glob.covers(name))
    }

    pub(crate) fn excludes(&self, name: &str) -> bool {
        self.exclude.iter().any(|glob| glob.covers(name))
    }

    pub(crate) fn takes(&self, name: &str) -> bool {
        self.includes(name) && !self.excludes(name)
    }

    /// Whether it takes the file at this path, which is relative to the folder that was given.
    pub(crate) fn takes_path(&self, relative: &Path) -> bool {
        self.takes(&name_of(relative))
    }

    pub(crate) fn nothing_to_read(&self) -> Error {
        if self.takes_all() {
            return Error::usage("there are no files to read");
        }
        Error::usage(remark![Setting::Include, " and ", Setting::Exclude, " leave no file to read"])
    }
}
