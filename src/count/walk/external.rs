//! The external data of one input: which ranges of which files its messages refer to.
//!
//! A range that two messages share counts at the first. So the pieces of such an input are walked
//! in order, one at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use crate::base::text::quote;
use crate::count::dialect::DataReference;
use crate::count::tally::{ExternalData, Findings};
use crate::input::facts::{folder_of, resolve_name};
use crate::input::{DataFile, FileFacts, FileId, SiblingFile, SiblingFileLookup};

/// Ranges of bytes that neither overlap nor touch: the end of each, by its start.
#[derive(Default)]
struct RangeSet(BTreeMap<u64, u64>);

impl RangeSet {
    /// The ranges of the set that overlap or touch `range`, the last first.
    fn touching(&self, range: &Range<u64>) -> Vec<Range<u64>> {
        let earlier = self.0.range(..=range.end).rev().map(|(&start, &end)| start..end);
        earlier.take_while(|held| held.end >= range.start).collect()
    }

    /// The parts of `range` that the set lacks.
    fn gaps(&self, range: Range<u64>) -> Vec<Range<u64>> {
        let mut gaps = Vec::new();
        let mut end = range.end;
        for held in self.touching(&range) {
            gaps.push(held.end..end);
            end = held.start;
        }
        gaps.push(range.start..end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// Adds `range`, and returns how many of its bytes are new.
    fn insert(&mut self, range: Range<u64>) -> u64 {
        let new_bytes = self.gaps(range.clone()).iter().map(|gap| gap.end - gap.start).sum();
        let mut joined = range.clone();
        for held in self.touching(&range) {
            self.0.remove(&held.start);
            joined = joined.start.min(held.start)..joined.end.max(held.end);
        }
        self.0.insert(joined.start, joined.end);
        new_bytes
    }
}

struct ReferredFile {
    facts: DataFile,
    /// Whether the input lies in a tar on a pipe, where this data file cannot be looked up. If the
    /// tar has the file, it then counts as an input of its own, and references to it add nothing.
    is_in_stream: bool,
    counted: RangeSet,
    /// Where it can be read, unless it is missing or lies in an archive.
    path: Option<PathBuf>,
}

impl ReferredFile {
    /// The byte range that `reference` points to. Returns `None` if it has no length and the file
    /// was not found.
    fn range_of(&mut self, reference: &DataReference) -> Option<Range<u64>> {
        if self.is_in_stream {
            return Some(0..0);
        }
        let mut start = reference.offset.unwrap_or(0);
        if let Some(header) = reference.header {
            // A header in the data file says where the data lies. If it cannot be read, the data is
            // taken to follow it.
            if let Some(path) = &self.path {
                match header.range_at(path, start) {
                    Some(range) => return Some(range),
                    None => self.facts.is_missing = true,
                }
            }
            start += header.bytes as u64;
        }
        match reference.length {
            Some(length) => Some(start..start + length),
            None if self.facts.id.is_some() => Some(start..self.facts.input_bytes.max(start)),
            None => None,
        }
    }
}

pub type SharedLedger = Arc<Mutex<DataLedger>>;

/// The data files that one input has referred to so far, and the ranges of each that have counted.
#[derive(Default)]
pub struct DataLedger {
    /// Looks up the files beside the input. There is none if external data is left out.
    find_sibling: Option<SiblingFileLookup>,
    /// The folder of the input's name, which the names of its data files begin with.
    folder: String,
    /// The data files of earlier inputs, whose ranges must not be counted again.
    counted_by_others: Vec<DataFile>,
    files: Vec<ReferredFile>,
    /// A location is a file's name as a reference spells it, so one file may have several.
    index_by_location: AHashMap<String, usize>,
    /// A file that was found is known by its id, and any other by its name.
    index_by_id: AHashMap<FileId, usize>,
    index_by_name: AHashMap<String, usize>,
    /// The locations that stay within the folder of the input, relative to that folder.
    inside_names: Vec<String>,
    totals: ExternalData,
    /// The reference of the open message, which is filled in as its fields arrive.
    pub pending: DataReference,
}

impl DataLedger {
    pub fn new(
        facts: &FileFacts,
        find_sibling: Option<SiblingFileLookup>,
        counted: Vec<DataFile>,
    ) -> Self {
        let folder = folder_of(&facts.names.name).to_owned();
        Self { find_sibling, folder, counted_by_others: counted, ..Self::default() }
    }

    /// Counts `references`, and returns how many of their bytes had not been counted before.
    pub fn count(&mut self, references: &[DataReference]) -> u64 {
        let mut bytes = 0_u64;
        for reference in references {
            let Some((index, range)) = self.locate(reference) else { continue };
            self.totals.references += 1;
            let Some(range) = range else { continue };
            self.totals.references_with_length += 1;
            let file = &mut self.files[index];
            file.facts.is_missing |= range.end > file.facts.input_bytes && !file.is_in_stream;
            bytes = bytes.saturating_add(file.counted.insert(range));
        }
        self.totals.bytes = self.totals.bytes.saturating_add(bytes);
        bytes
    }

    /// What [`Self::count`] will return for `references`, if they are the next to be counted.
    pub fn predict_count(&mut self, references: &[DataReference]) -> u64 {
        let mut foreseen = AHashMap::<usize, RangeSet>::new();
        let mut bytes = 0_u64;
        for reference in references {
            let Some((index, Some(range))) = self.locate(reference) else { continue };
            for gap in self.files[index].counted.gaps(range) {
                bytes = bytes.saturating_add(foreseen.entry(index).or_default().insert(gap));
            }
        }
        bytes
    }

    /// The index of the file that `reference` is to, and the range of it, if that can be known.
    fn locate(&mut self, reference: &DataReference) -> Option<(usize, Option<Range<u64>>)> {
        if !reference.is_external {
            return None;
        }
        let location = reference.location.as_ref()?;
        let index = match self.index_by_location.get(location) {
            Some(&index) => index,
            None => self.add_location(location),
        };
        Some((index, self.files[index].range_of(reference)))
    }

    /// Looks up a `location` that is new, and returns the index of its file.
    fn add_location(&mut self, location: &str) -> usize {
        // `inside` is `None` if the location is absolute, or leads out of the input's folder.
        let inside = resolve_name("", &location.replace('\\', "/"));
        let name = inside.as_ref().and_then(|inside| resolve_name(&self.folder, inside));
        self.inside_names.extend(inside.clone());
        let found =
            inside.zip(self.find_sibling.as_ref()).map(|(inside, look_up)| look_up(&inside));
        let mut facts = DataFile { name: name.unwrap_or(location.into()), ..DataFile::default() };
        let mut on_disk = None;
        match &found {
            Some(SiblingFile::Found { id, bytes, path }) => {
                on_disk.clone_from(path);
                facts.id = Some(id.clone());
                facts.input_bytes = *bytes;
            }
            Some(SiblingFile::Unknown) => {}
            Some(SiblingFile::Missing) | None => facts.is_missing = true,
        }
        let new_index = self.files.len();
        let index = match &facts.id {
            Some(id) => *self.index_by_id.entry(id.clone()).or_insert(new_index),
            None => *self.index_by_name.entry(facts.name.clone()).or_insert(new_index),
        };
        self.index_by_location.insert(location.into(), index);
        if index != new_index {
            return index;
        }
        let mut counted = RangeSet::default();
        for other in &self.counted_by_others {
            if facts.id.is_some() && other.id == facts.id {
                facts.is_shared = true;
                for (&start, &end) in &other.ranges {
                    counted.insert(start..end);
                }
            }
        }
        let is_in_stream = matches!(found, Some(SiblingFile::Unknown));
        self.files.push(ReferredFile { facts, is_in_stream, counted, path: on_disk });
        index
    }

    /// For external data that is left out: lowers its total in `findings` by the bytes that an
    /// earlier input has also referred to.
    fn discount_shared_bytes(self, findings: &mut Findings) {
        let Some(input) = findings.inputs.last() else { return };
        // Data files that are left out are not looked up, so they are identified by path, not id.
        let folder = Path::new(&input.path).with_file_name(input.archive.as_deref().unwrap_or(""));
        for file in self.files {
            let path = format!("{}/{}", folder.display(), file.facts.name);
            let earlier = findings.left_out_ranges.entry(path).or_default();
            let mut all = RangeSet(std::mem::take(earlier));
            for (start, end) in file.counted.0 {
                let shared_bytes = end - start - all.insert(start..end);
                findings.external.bytes = findings.external.bytes.saturating_sub(shared_bytes);
            }
            *earlier = all.0;
        }
    }

    /// Adds what was found to the last input of `findings`. The data files are a part of its size
    /// only if the data `is_counted`.
    pub fn finish(self, findings: &mut Findings, is_counted: bool) {
        findings.external += self.totals;
        if let Some(input) = findings.inputs.last() {
            let beside_input = |name| Path::new(&input.path).with_file_name(name);
            findings.data_paths.extend(self.inside_names.iter().map(beside_input));
        }
        if !is_counted {
            return self.discount_shared_bytes(findings);
        }
        let Some(input) = findings.inputs.last_mut() else { return };
        let mut warnings = Vec::new();
        if self.files.iter().any(|file| file.is_in_stream) {
            warnings.push(format!(
                "{} lies in a tar on a pipe, so its external data counts as files of their own",
                input.path
            ));
        }
        for file in self.files.into_iter().filter(|file| !file.is_in_stream) {
            let facts = DataFile { ranges: file.counted.0, ..file.facts };
            input.input_bytes += if facts.is_shared { 0 } else { facts.input_bytes };
            input.data_files.push(facts);
        }
        let mut missing = input.data_files.iter().filter(|file| file.is_missing);
        if let Some(first) = missing.next() {
            let others = match missing.count() {
                0 => String::new(),
                more => format!(" (and {more} more)"),
            };
            warnings.push(format!(
                "the external data of {} counts by its stated length, since {}{others} is missing, \
                 too short or outside the model's folder",
                input.path,
                quote(&first.name),
            ));
        }
        for warning in warnings {
            findings.warn(warning, 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_of_any_ranges_is_new_once() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut set = RangeSet::default();
            let mut bytes = std::collections::BTreeSet::new();
            for _ in 0..12 {
                let start = rng.u64(..60);
                let range = start..start + rng.u64(..15);
                let expected = range.clone().filter(|&byte| bytes.insert(byte)).count();
                assert_eq!(set.insert(range), expected as u64);
            }
        }
    }
}
