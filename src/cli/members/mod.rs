//! From the paths that a user gives to the inputs that they stand for, each with its name.

mod archive;
mod given;
mod relay;
mod search;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use self::given::{Given, Kind};
pub use self::search::matching;
use super::args::MemberArgs;
use super::destination::Destination;
use super::files;
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlob;
use crate::input::{Input, Inputs};
use crate::profile::StoredReport;

/// Which files are read, and as which type.
#[derive(Clone, Default)]
pub struct Choice {
    pub globs: MemberArgs,
    /// The first glob that covers a file pins its type.
    pub pins: Vec<(NameGlob, String)>,
}

impl Choice {
    fn takes(&self, name: &str) -> bool {
        let MemberArgs { include, exclude } = &self.globs;
        (include.is_empty() || include.iter().any(|it| it.covers(name)))
            && !exclude.iter().any(|it| it.covers(name))
    }

    fn pinned(&self, mut input: Input<'static>) -> Input<'static> {
        let name = input.origin.short_name.as_deref().unwrap_or_default();
        input.origin.root_type =
            self.pins.iter().find(|it| it.0.covers(name)).map(|it| it.1.clone());
        input
    }
}

/// A path that was given, and the folder that the names of its files begin in, if not itself.
pub type Start = (PathBuf, Option<PathBuf>);

pub struct Members {
    given: Vec<Arc<Given>>,
    choice: Arc<Choice>,
    /// The files and archives that are read.
    pub files: Vec<PathBuf>,
}

impl Members {
    pub fn of(paths: &[PathBuf], choice: Choice, destination: &Destination) -> Result<Self> {
        Self::from_starts(
            paths.iter().map(|path| (path.clone(), None)).collect(),
            choice,
            destination,
        )
    }

    pub fn from_starts(
        starts: Vec<Start>,
        choice: Choice,
        destination: &Destination,
    ) -> Result<Self> {
        files::require_one_standard_input(starts.iter().map(|start| &start.0))?;
        let mut given = Vec::new();
        for mut found in search::files(&starts, destination.own_file())? {
            found.find_kind()?;
            if found.kind.is_archive() || choice.takes(&found.name) {
                given.push(found);
            }
        }
        let mut uses = AHashMap::<_, usize>::new();
        given.iter().for_each(|it| *uses.entry(it.name.clone()).or_default() += 1);
        for shared in given.iter_mut().filter(|it| uses[&it.name] > 1) {
            shared.name = search::name_of(&shared.path);
        }
        if given.is_empty() {
            return Err(nothing_to_read(&choice));
        }
        let files = given.iter().map(|it| it.path.clone()).collect();
        Ok(Self { given: given.into_iter().map(Arc::new).collect(), choice: choice.into(), files })
    }

    /// Whether this is one file that was given itself, and is no archive.
    pub fn is_one_file(&self) -> bool {
        matches!(&self.given[..], [only] if !only.is_member && !only.kind.is_archive())
    }

    pub fn is_saved_profile(&self) -> bool {
        matches!(&self.given[..], [only] if only.kind == Kind::SavedProfile)
    }

    pub fn has_pipe(&self) -> bool {
        self.given.iter().any(|it| it.is_pipe())
    }

    /// Copies any pipe to a temporary file, so that it can be read again.
    pub fn keep_pipes(&self) -> Result<()> {
        self.given.iter().try_for_each(|it| it.keep())
    }

    /// The JSON report that was given in place of inputs, if one was. Other JSON is taken for one
    /// only if a report `is_expected`.
    pub fn report(&self, is_expected: bool) -> Result<Option<StoredReport>> {
        let is_report =
            |it: &&Arc<Given>| it.kind == Kind::Report || is_expected && it.kind == Kind::Json;
        match self.given.iter().find(is_report) {
            Some(report) if self.given.len() > 1 => Err(Error::usage(format!(
                "{} is a JSON report, and those do not merge; save profiles with the ending .sizes",
                report.path.display()
            ))),
            report => report.map(|it| read_report(it.input(), &it.path)).transpose(),
        }
    }

    /// The inputs in order of path, and those of a tar in its own order.
    pub fn inputs(&self) -> Inputs<'static> {
        let (given, choice) = (self.given.clone(), self.choice.clone());
        if !given.iter().any(|it| it.kind.is_archive()) {
            return Box::new(given.into_iter().map(move |it| choice.pinned(it.input())));
        }
        let plain = given.iter().filter(|it| !it.kind.is_archive());
        let mut names: AHashSet<_> = plain.map(|it| it.name.clone()).collect();
        let (wanted, failure) = (choice.clone(), Input::failure(nothing_to_read(&choice)));
        let all = given.into_iter().flat_map(move |it| {
            let members: Inputs = match it.kind {
                Kind::Zip | Kind::Tar => archive::members(&it, wanted.clone()),
                _ => Box::new([it.input()].into_iter()),
            };
            members.map(move |input| (input, it.clone()))
        });
        let mut inputs = all.map(move |(input, given)| {
            let mut input = choice.pinned(input);
            if let Some(name) = input.origin.short_name.as_mut().filter(|_| given.kind.is_archive())
            {
                // A tar may hold one name any number of times.
                let own = name.clone();
                let mut others = (1..).map(|it| {
                    format!(
                        "{}/{own}{}",
                        given.name,
                        if it > 1 { format!(" ({it})") } else { String::new() }
                    )
                });
                while !names.insert(name.clone()) {
                    *name =
                        others.nth(if *name == own { 0 } else { names.len() }).unwrap_or_default();
                }
            }
            input
        });
        Box::new([inputs.next().unwrap_or(failure)].into_iter().chain(inputs))
    }
}

fn nothing_to_read(choice: &Choice) -> Error {
    Error::usage(match choice.globs.include.is_empty() && choice.globs.exclude.is_empty() {
        true => "there are no files to read",
        false => "--include and --exclude leave no file to read",
    })
}

pub fn read_report(input: Input, path: &Path) -> Result<StoredReport> {
    let (mut source, mut json) = (input.open(&Default::default())?, Vec::new());
    std::io::Read::read_to_end(&mut source, &mut json)
        .map_err(|it| Error::unreadable(path.display(), it))?;
    source.stored().check()?;
    StoredReport::parse(&json).map_err(|error| error.within(path.display()))
}
