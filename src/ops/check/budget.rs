//! What a budget file says, once it has been read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::quantity::Percent;
use crate::base::error::{Error, Result};
use crate::base::name_glob::{NameGlob, NameGlobs};
use crate::base::pattern::Pattern;
use crate::input::Framing;
use crate::input::files::{BaselineRules, FileSet, Location, TypeOfFiles};
use crate::run::Options;
use crate::schema::Schema;

/// A value, and the line that it stands on.
#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub line: usize,
}

/// Limits on sizes, and how the files under them are read. It is parsed from TOML.
#[derive(Debug)]
pub struct BudgetFile {
    /// Its path. The file names in it have forward slashes, and are relative to its folder.
    pub(super) name: String,
    pub(super) inputs: Vec<Located<String>>,
    pub(super) descriptor_sets: Vec<Located<String>>,
    pub(super) protos: Vec<Located<String>>,
    pub(super) includes: Vec<Located<String>>,
    /// How files are read. Its root type is that of the files that no budget gives one.
    pub(super) options: Options,
    /// The line of each key that `options` come from.
    pub(super) lines_of_options: BTreeMap<String, usize>,
    pub(super) budgets: Vec<Budget>,
    /// The `files` of each budget, which is `**` for one that covers all.
    pub(super) files: NameGlobs,
}

/// One `[[budget]]` of the file.
#[derive(Debug, Clone)]
pub struct Budget {
    /// Its index among the budgets of the file.
    pub index: usize,
    /// The fields that it measures. Without a path, it measures the file as stored.
    pub path: Option<Located<Pattern>>,
    /// The files that it applies to, if not all.
    pub files: Option<Located<NameGlob>>,
    /// The type that its files are read as.
    pub root_type: Option<Located<String>>,
    /// The pattern whose count divides its sizes.
    pub per: Option<Located<Pattern>>,
    /// Whether its limits are on the sum of its files, and not on each.
    pub is_sum: bool,
    pub is_compressed: bool,
    pub limits: Vec<Located<Limit>>,
    /// Its index into each file's `measurements`. Budgets that measure the same share one.
    pub measurement: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    Bytes(u64),
    Share(Percent),
    Each(u64),
    GrowthBytes(u64),
    GrowthPercent(Percent),
}

impl Limit {
    pub fn key(self) -> &'static str {
        match self {
            Self::Bytes(_) => "max_bytes",
            Self::Share(_) => "max_share",
            Self::Each(_) => "max_each",
            Self::GrowthBytes(_) | Self::GrowthPercent(_) => "max_growth",
        }
    }

    /// Whether a budget's `per` applies to it.
    pub fn can_be_divided(self) -> bool {
        !matches!(self, Self::Share(_) | Self::Each(_))
    }

    pub fn needs_baseline(self) -> bool {
        matches!(self, Self::GrowthBytes(_) | Self::GrowthPercent(_))
    }
}

impl Budget {
    pub fn covers(&self, name: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.value.covers(name))
    }

    /// The glob of the files that it covers.
    pub fn glob(&self) -> Result<NameGlob> {
        match &self.files {
            Some(files) => Ok(files.value.clone()),
            None => "**".parse(),
        }
    }

    /// Its limit on growth, if it has one.
    pub fn growth(&self) -> Option<&Located<Limit>> {
        self.limits.iter().find(|limit| limit.value.needs_baseline())
    }

    pub fn limits_growth(&self) -> bool {
        self.growth().is_some()
    }

    /// Its `path` and its `per`, except one that stands for the root message.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let patterns = self.path.iter().chain(&self.per).map(|pattern| &pattern.value);
        patterns.filter(|pattern| !pattern.is_root())
    }

    /// Whether it is about what lies in messages, which a file of another format cannot show.
    pub fn needs_messages(&self) -> bool {
        let limits_each = self.limits.iter().any(|limit| matches!(limit.value, Limit::Each(_)));
        self.path.is_some() || self.per.is_some() || limits_each
    }

    /// Whether its bytes are those of files as they are stored.
    pub fn is_of_stored_bytes(&self) -> bool {
        self.path.is_none() && !self.is_compressed
    }

    /// Whether its limits apply to the stored size of the archive called `name`.
    pub fn limits_archive(&self, name: &str) -> bool {
        (self.is_of_stored_bytes() && self.files.is_none()) || self.names_archive(name)
    }

    /// Whether its `files` name that archive itself, so that its limits apply to none of the
    /// members. A glob that matches everything, such as `**`, means the members.
    pub fn names_archive(&self, name: &str) -> bool {
        let Some(files) = &self.files else { return false };
        let is_of_whole_files = self.is_of_stored_bytes() && !self.needs_messages();
        let matches_everything = files.value.covers("");
        is_of_whole_files && files.value.covers(name) && !matches_everything
    }
}

impl BudgetFile {
    /// Reads the budget file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let text = std::fs::read(path)
            .map_err(|cause| Error::unreadable(format!("the budget file {name}"), cause))?;
        Self::parse(&name, &text)
    }

    /// Loads the schema that the file names.
    pub fn schema(&self) -> Result<Schema> {
        let mut schema = Schema::new();
        for set in &self.descriptor_sets {
            let added = schema.add_descriptor_set_file(self.path_of(set));
            added.map_err(|error| self.at_line(set.line, error))?;
        }
        if let Some(first) = self.protos.first() {
            let protos = self.protos.iter().map(|name| self.path_of(name));
            let includes = self.includes.iter().map(|name| self.path_of(name));
            schema
                .add_proto_files(protos, includes)
                .map_err(|error| self.at_line(first.line, error))?;
        }
        Ok(schema)
    }

    /// What the file's `inputs` match. It is an error if one of them matches nothing.
    pub fn inputs(&self) -> Result<Vec<Location>> {
        if self.inputs.is_empty() {
            let message = "there is no input; set `inputs`, or name the files to check";
            return Err(self.at_line(1, Error::usage(message)));
        }
        let mut locations = Vec::new();
        for glob in &self.inputs {
            let failure = |error: Error| {
                self.at_line(glob.line, error.within(format!("input {}", glob.value)))
            };
            let found = Location::matching(self.folder(), &glob.value).map_err(failure)?;
            if found.is_empty() {
                return Err(failure(Error::usage("no file matches, so nothing could fail")));
            }
            locations.extend(found);
        }
        Ok(locations)
    }

    /// The framing that the file's inputs are read with.
    pub fn framing(&self) -> Framing {
        self.options.framing
    }

    /// How these budgets choose and read the files of `inputs`.
    pub(super) fn rules_for(&self, inputs: &FileSet) -> BaselineRules {
        let mut rules = BaselineRules::choosing(inputs);
        rules.root = self.options.root_type.clone();
        rules.framing = self.options.framing.to_string();
        rules.encoding = self.options.encoding.to_string();
        for budget in &self.budgets {
            let files = budget.files.as_ref().map_or("**".into(), |files| files.value.to_string());
            if let Some(name) = &budget.root_type {
                rules.types.push(TypeOfFiles { files: files.clone(), root: name.value.clone() });
            }
            rules.files.push(files);
        }
        if self.budgets.iter().any(|budget| budget.files.is_none()) {
            // An empty list stands for all files.
            rules.files.clear();
        }
        rules
    }

    fn folder(&self) -> &Path {
        Path::new(&self.name).parent().unwrap_or(Path::new(""))
    }

    fn path_of(&self, name: &Located<String>) -> PathBuf {
        self.folder().join(&name.value)
    }

    /// `error`, as having arisen at `line` of this file.
    pub(super) fn at_line(&self, line: usize, error: Error) -> Error {
        error.within(format!("{}:{line}", self.name))
    }

    /// `error`, as having arisen at the line of an option's `key`.
    pub(super) fn at_key(&self, key: &str, error: Error) -> Error {
        self.at_line(self.lines_of_options.get(key).copied().unwrap_or(1), error)
    }

    pub(super) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.budgets.iter().flat_map(Budget::patterns)
    }
}
