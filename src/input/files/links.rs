//! An archive's table of contents, which is used to resolve its links as a file system would.

use std::collections::BTreeMap;
use std::ops::Bound;

use ahash::AHashMap;

use crate::base::name_glob::with_its_folders;
use crate::input::facts::{folder_of, resolve_name};

/// A chain of more links than this is taken for a loop.
const MAX_HOPS: usize = 40;
/// Links to folders can multiply names without end, so only this many are followed.
const MAX_LINKED_NAMES: usize = 1_000_000;

pub enum ArchiveEntry {
    File {
        bytes: u64,
    },
    Folder,
    /// A hard or symbolic link, and its target: `None` if unreadable or outside the archive.
    Link(Option<String>),
}

impl ArchiveEntry {
    /// A symbolic link called `name`, whose `target` is relative to its own folder.
    pub fn symbolic_link(name: &str, target: &[u8]) -> Self {
        Self::Link(resolve_name(folder_of(name), &String::from_utf8_lossy(target)))
    }
}

/// The entries of an archive, by name.
#[derive(Default)]
pub struct Contents(BTreeMap<String, ArchiveEntry>);

/// The result of resolving all the links of an archive.
#[derive(Default)]
pub struct Links {
    /// For each file that links lead to, by its own name: the other names that they give it.
    pub names: AHashMap<String, Vec<String>>,
    /// The links that lead to nothing in the archive.
    pub dangling: Vec<String>,
    /// Whether there were too many names to list.
    pub has_too_many_names: bool,
}

impl Contents {
    /// Adds an entry, and returns whether it replaced another. A repeated folder does not count.
    pub fn add(&mut self, name: String, entry: ArchiveEntry) -> bool {
        // A tar that is given one file twice makes the second a link to itself.
        if matches!(&entry, ArchiveEntry::Link(Some(target)) if *target == name) {
            return false;
        }
        let is_folder = matches!(entry, ArchiveEntry::Folder);
        match self.0.insert(name, entry) {
            None => false,
            Some(ArchiveEntry::Folder) => !is_folder,
            Some(_) => true,
        }
    }

    /// Follows any links in `name`, and returns the real name and the size of the file it leads to.
    pub fn file(&self, name: &str) -> Option<(String, u64)> {
        let name = self.follow(name)?;
        match self.0.get(&name)? {
            &ArchiveEntry::File { bytes } => Some((name, bytes)),
            _ => None,
        }
    }

    /// `name` with every link in it followed, unless one leads out of the archive or into a loop.
    fn follow(&self, name: &str) -> Option<String> {
        let mut name = name.to_owned();
        for _ in 0..MAX_HOPS {
            let first_link = with_its_folders(&name).find_map(|start| match self.0.get(start)? {
                ArchiveEntry::Link(target) => Some((start.len(), target)),
                _ => None,
            });
            let Some((end, target)) = first_link else { return Some(name) };
            name = resolve_name(target.as_deref()?, name[end..].trim_start_matches('/'))?;
        }
        None
    }

    /// The names of the entries under `folder` at any depth, relative to `folder`.
    fn within<'c>(&'c self, folder: &str) -> impl Iterator<Item = &'c str> + use<'c> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let later = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        later.map_while(move |(name, _)| name.strip_prefix(&prefix))
    }

    /// Whether `name` is a file or a folder. A folder need not have an entry of its own.
    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name) || self.within(name).next().is_some()
    }

    pub fn links(&self) -> Links {
        let mut links = Links::default();
        let mut listed = 0;
        let is_link = |entry: &ArchiveEntry| matches!(entry, ArchiveEntry::Link(_));
        for (link, _) in self.0.iter().filter(|(_, entry)| is_link(entry)) {
            let target = match self.follow(link) {
                Some(target) if self.has(&target) => target,
                _ => {
                    links.dangling.push(link.clone());
                    continue;
                }
            };
            // A link to one of its own ancestors leads only to files that are listed anyway.
            if target.is_empty() || link.starts_with(&format!("{target}/")) {
                continue;
            }
            let inside = self.within(&target).map(|rest| format!("{link}/{rest}"));
            for name in [link.clone()].into_iter().chain(inside) {
                listed += 1;
                if listed > MAX_LINKED_NAMES {
                    return Links { has_too_many_names: true, ..links };
                }
                if let Some((own_name, _)) = self.file(&name) {
                    links.names.entry(own_name).or_default().push(name);
                }
            }
        }
        links
    }
}
