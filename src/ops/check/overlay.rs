//! How the folders or archives of a baseline correspond to those that were given.
//!
//! All paths here are absolute, and "folder" stands for an archive too.

use std::path::{Path, PathBuf};

use ahash::{AHashMap, AHashSet};

use crate::ops::diff::Sides;

/// The two folders that stand for the build, if the baseline is from elsewhere.
///
/// Each is the deepest that holds all of its side, unless only a part of the build is given. If the
/// baseline is of `base/mac` and `base/win`, then `out/mac` lies in `out` as they do in `base`, so
/// the new top folder is `out`.
pub fn top_folders(old: &AHashSet<PathBuf>, given: &AHashSet<PathBuf>) -> Sides<PathBuf> {
    let old_top = common_folder(old);
    let lowest = common_folder(given);
    let mut best = Sides { old: old_top.clone(), new: lowest.clone() };
    // Without any match, the lowest folder stays.
    let mut most_matches = 1;
    for candidate in lowest.ancestors() {
        let tops = Sides { old: old_top.clone(), new: candidate.to_owned() };
        let matches = old.iter().filter(|old| given.contains(&in_new_build(old, &tops))).count();
        // In a tie the higher folder wins, since more of the path then agrees.
        if matches >= most_matches {
            most_matches = matches;
            best = tops;
        }
    }
    best
}

/// Where `old_path` would be if the old top folder, which holds it, were moved to the new one.
pub fn in_new_build(old_path: &Path, tops: &Sides<PathBuf>) -> PathBuf {
    tops.new.join(old_path.strip_prefix(&tops.old).unwrap_or(old_path))
}

/// The deepest folder that is or holds each of the `folders`.
fn common_folder(folders: &AHashSet<PathBuf>) -> PathBuf {
    let Some(first) = folders.iter().next() else { return PathBuf::new() };
    let holds_all = |above: &&Path| folders.iter().all(|folder| folder.starts_with(above));
    first.ancestors().find(holds_all).map(Path::to_owned).unwrap_or_default()
}

/// Whether each `old` folder has a `given` one of its own, with the same name apart from versions.
/// If not, only a part of the build may have been given.
///
/// The only folder of a baseline may have any name. So may the `working_folder`, to which the
/// names of a report without paths are taken to be relative.
pub fn is_whole_build(
    old: &AHashSet<PathBuf>,
    given: &AHashSet<PathBuf>,
    working_folder: &Path,
) -> bool {
    if given.len() < old.len() {
        return false;
    }
    if old.len() == 1 {
        return true;
    }
    let components = components_to_tell_apart(old);
    let mut unclaimed = AHashMap::<_, usize>::new();
    for folder in given {
        *unclaimed.entry(last_names(folder, components)).or_default() += 1;
    }
    for folder in old.iter().filter(|folder| *folder != working_folder) {
        match unclaimed.get_mut(&last_names(folder, components)) {
            Some(0) | None => return false,
            Some(count) => *count -= 1,
        }
    }
    true
}

/// How many of their last components it takes to tell the `folders` apart, as far as anything but a
/// version does: 1 for `mac.zip` and `win.zip`, but 2 for `mac/app-1.zip` and `win/app-2.zip`.
fn components_to_tell_apart(folders: &AHashSet<PathBuf>) -> usize {
    let distinct =
        |count| AHashSet::from_iter(folders.iter().map(|path| last_names(path, count))).len();
    let most_distinct = distinct(usize::MAX);
    let mut count = 1;
    while distinct(count) < most_distinct {
        count += 1;
    }
    count
}

/// The last `count` components of `path`, each without its version.
fn last_names(path: &Path, count: usize) -> Vec<String> {
    let names = path.iter().rev().take(count);
    names.map(|name| without_version(&name.to_string_lossy())).collect()
}

/// The letters of `name`, without those of any version or hash: `appzip` for
/// `app-v1.2-rc1-g3fa9c1.zip`.
pub fn without_version(name: &str) -> String {
    /// A word that ends in this many hex digits is a hash.
    const MIN_HASH_DIGITS: usize = 6;
    /// A word with a digit and this few letters is a part of a version, as `v1` and `rc2` are.
    const MAX_VERSION_LETTERS: usize = 2;
    const STAGES: [&str; 13] = [
        "alpha", "beta", "canary", "dev", "dirty", "final", "next", "nightly", "post", "pre",
        "preview", "rc", "snapshot",
    ];
    let mut result = String::new();
    for word in name.split(|character: char| !character.is_alphanumeric()) {
        let letters = word.replace(|character: char| character.is_ascii_digit(), "");
        let hex_digits = word.chars().rev().take_while(char::is_ascii_hexdigit).count();
        let is_number = letters != word && letters.len() <= MAX_VERSION_LETTERS;
        let is_stage = STAGES.contains(&&*letters.to_ascii_lowercase());
        if hex_digits < MIN_HASH_DIGITS && !is_number && !is_stage {
            result += &letters;
        }
    }
    result
}
