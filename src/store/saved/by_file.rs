//! Adding a saved profile that was not split by file to a run that is. All its messages get one
//! row, as if they were one file. Its files that are not protobuf, called the others here, get a
//! row each.

use ahash::AHashMap;

use super::format::{SavedDamage, SavedFile, SavedNode, SavedProfile, SavedStep};
use super::{Saved, corrupt};
use crate::base::error::Result;
use crate::base::path;
use crate::count::plan::FILE_KEY;
use crate::count::tally::Extra;
use crate::input::FileFacts;
use crate::input::recording::Recording;
use crate::profile::TraceSummary;

impl Saved {
    /// Splits the profile by file, unless it already is. `own` is the saved profile's own file. If
    /// that is `a.sizes`, all messages become the file `a.sizes`, and a `README` becomes
    /// `a.sizes/README`.
    pub fn split_by_file(&mut self, own: &FileFacts) -> Result<()> {
        let profile = &mut self.profile;
        let options = profile.options.get_or_insert_default();
        if options.by.iter().any(|key| key == FILE_KEY) {
            return Ok(());
        }
        options.by.insert(0, FILE_KEY.into());
        profile.baseline_rules = None;
        for node in &mut profile.nodes {
            if let Some(SavedStep::Part(part)) = &mut node.step {
                part.file = Some(path::shortened_value(&own.names.name).to_string());
            }
        }

        let mut others = Vec::new();
        let mut with_messages = Vec::new();
        let file_paths = Vec::from_iter(profile.files.iter().map(|file| file.path.clone()));
        let mut sizes_of_others = take_sizes_of_others(profile);
        for mut file in std::mem::take(&mut profile.files) {
            if file.messages == 0 && take_one(&mut sizes_of_others, file.total_bytes) {
                file.name = format!("{}/{}", own.names.name, file.name);
                others.push(file);
            } else {
                with_messages.push(file);
            }
        }
        add_rows_of_others(profile, &others)?;
        let tails = profile.cuts.iter_mut().filter_map(|truncation| truncation.tail.as_mut());
        for damage in profile.damage.iter_mut().chain(tails) {
            move_to_first_file(damage, &file_paths)?;
        }
        if !with_messages.is_empty() {
            profile.files.push(as_one_file(own, with_messages));
        }
        profile.files.extend(others);
        Ok(())
    }
}

/// The index of the node of the files that are not protobuf.
fn node_of_others(profile: &SavedProfile) -> Option<usize> {
    profile.nodes.iter().position(|node| match node.step {
        Some(SavedStep::Extra(index)) => {
            Extra::ALL.get(index as usize) == Some(&Extra::NotProtobuf)
        }
        _ => false,
    })
}

/// Takes the sizes out of the node of the others, and returns how many files have each size.
fn take_sizes_of_others(profile: &mut SavedProfile) -> AHashMap<u64, u64> {
    let Some(index) = node_of_others(profile) else { return AHashMap::new() };
    let flat = std::mem::take(&mut profile.nodes[index].payloads);
    let (pairs, _) = flat.as_chunks();
    pairs.iter().map(|&[size, count]| (size, count)).collect()
}

/// Decrements the count of files of this `size`. Returns false if there are none left.
fn take_one(counts: &mut AHashMap<u64, u64>, size: u64) -> bool {
    let Some(count @ 1..) = counts.get_mut(&size) else { return false };
    *count -= 1;
    true
}

/// Adds a node for each of the `others`. Their cost was saved as a sum, so they share it by size.
fn add_rows_of_others(profile: &mut SavedProfile, others: &[SavedFile]) -> Result<()> {
    let Some(index) = node_of_others(profile) else { return Ok(()) };
    let mut cost_left = std::mem::take(&mut profile.nodes[index].cost);
    let mut bytes_left: u128 = others.iter().map(|file| u128::from(file.total_bytes)).sum();
    for file in others {
        let bytes = u128::from(file.total_bytes);
        let cost = (u128::from(cost_left) * bytes).checked_div(bytes_left).unwrap_or(0) as u64;
        cost_left -= cost;
        bytes_left -= bytes;
        profile.nodes.push(SavedNode {
            // Saved nodes are numbered from 1.
            parent: u32::try_from(index + 1).map_err(|_| corrupt())?,
            step: Some(SavedStep::Value(path::shortened_value(&file.name).to_string())),
            // A histogram as pairs of a size and its count.
            payloads: vec![file.total_bytes, 1],
            cost,
            ..SavedNode::default()
        });
    }
    Ok(())
}

/// Moves `damage` to file 0, which now stands for all messages. Its offset still counts from the
/// start of the input that it was found in, so the reason gains the path of that input.
fn move_to_first_file(damage: &mut SavedDamage, paths: &[String]) -> Result<()> {
    let path = paths.get(damage.file as usize).ok_or_else(corrupt)?;
    damage.reason = format!("in {path}, {}", damage.reason);
    damage.file = 0;
    Ok(())
}

/// The sum of `files`, with the names of `own`. If any has unread or skipped bytes, so has the sum.
fn as_one_file(own: &FileFacts, files: Vec<SavedFile>) -> SavedFile {
    let files = Vec::from_iter(files.into_iter().map(FileFacts::from));
    let mut sum =
        FileFacts { names: own.names.clone(), path: own.path.clone(), ..FileFacts::default() };
    for file in &files {
        sum.root = sum.root.or(file.root.clone());
        sum.messages = sum.messages.saturating_add(file.messages);
        sum.input_bytes = sum.input_bytes.saturating_add(file.input_bytes);
        sum.total_bytes = sum.total_bytes.saturating_add(file.total_bytes);
        sum.is_lfs_pointer |= file.is_lfs_pointer;
        sum.why_unread = sum.why_unread.or(file.why_unread);
        sum.unknown_names.add_all(&file.unknown_names);
        sum.damaged_text_bytes = sum.damaged_text_bytes.saturating_add(file.damaged_text_bytes);
        sum.data_files.extend_from_slice(&file.data_files);
    }
    sum.recording = TraceSummary::of(&files).map(|trace| as_one_recording(trace).into());
    SavedFile::from(&sum)
}

fn as_one_recording(trace: TraceSummary) -> Recording {
    let TraceSummary { nanos, covered_nanos, buffers, lost_events } = trace;
    let mut sum = Recording {
        nanos,
        span_nanos: covered_nanos,
        buffers,
        lost_events,
        ..Recording::default()
    };
    // `covered_nanos()` prefers the duration times the share of bytes kept, which is wrong for
    // traces that lost different shares. Without a duration it uses `span_nanos`, which is right.
    if sum.covered_nanos() != covered_nanos {
        sum.nanos = None;
    }
    sum
}
