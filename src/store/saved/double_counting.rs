//! Telling when a saved profile would count twice: by itself, and again within a merge.
//!
//! A merge lists the profiles that it was made from, its sources. Two machines can save the very
//! same bytes, so a profile is known by its file's name as well as by its content.

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::Saved;
use super::format::SavedMergedPart;
use crate::base::error::{Error, Result};
use crate::base::remark::Remark;
use crate::input::facts::without_compression;

/// One saved profile that was given, by itself or within a merge.
struct SeenProfile {
    name_hash: u64,
    /// The index in [`SeenProfiles::paths`] of the file that it came in.
    file: usize,
    is_in_merge: bool,
}

/// The saved profiles that one run has met, be it by themselves or within merges.
#[derive(Default)]
pub struct SeenProfiles {
    paths: Vec<String>,
    /// The sources so far, by the hash of their content.
    by_content: AHashMap<u64, Vec<SeenProfile>>,
    pub warnings: Vec<Remark>,
}

impl SeenProfiles {
    /// Records the sources of `saved`, which was read from `path`, and fails if one would count
    /// twice. A profile that is not a merge gets itself as its only source.
    pub fn add(&mut self, path: &str, saved: &mut Saved) -> Result<()> {
        let sources = &mut saved.profile.merged_parts;
        let is_in_merge = !sources.is_empty();
        if !is_in_merge {
            let file_name =
                without_compression(path).rsplit(['/', '\\', ':']).next().unwrap_or(path);
            sources.push(SavedMergedPart {
                content_hash: saved.hash,
                name_hash: xxh3_64(file_name.as_bytes()),
            });
        }
        let file = self.paths.len();
        self.paths.push(path.into());
        for &SavedMergedPart { content_hash, name_hash } in sources.iter() {
            let same_content = self.by_content.entry(content_hash).or_default();
            for seen in same_content.iter() {
                // Equal profiles that are each given by themselves are what the user asked for.
                let are_both_alone = !seen.is_in_merge && !is_in_merge;
                if seen.file == file || are_both_alone {
                    continue;
                }
                let other = &self.paths[seen.file];
                let (merge, part) = if is_in_merge { (path, &**other) } else { (&**other, path) };
                if seen.name_hash == name_hash {
                    return Err(counts_twice(merge, part, is_in_merge && seen.is_in_merge));
                }
                if is_in_merge != seen.is_in_merge && self.warnings.is_empty() {
                    let warning = format!(
                        "{part} equals a profile of another name that {merge} was merged from; \
                         if it is that one, it counts twice"
                    );
                    self.warnings.push(warning.into());
                }
            }
            same_content.push(SeenProfile { name_hash, file, is_in_merge });
        }
        Ok(())
    }
}

fn counts_twice(merge: &str, other: &str, are_both_merges: bool) -> Error {
    if are_both_merges {
        return Error::usage(format!(
            "{merge} and {other} were merged from the same profiles, which would count twice; give one of them"
        ));
    }
    Error::usage(format!(
        "{merge} was merged from {other}, which would count twice; give the merge or its parts"
    ))
}
