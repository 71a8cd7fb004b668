//! Extracting or dropping single files of a profile that is split by file.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::{Content, PathData, PathKind, PathTree, Profile, ROOT, RowId, TraceSummary};
use crate::base::path::{self, Label, NOT_PROTOBUF};
use crate::count::tally::{Histogram, SizeStatistics};
use crate::input::FileFacts;

/// The rows of each file of a profile that is split by file. A file's row lies at the top level, or
/// beneath `(not protobuf)`.
pub struct FileRows<'p> {
    profile: &'p Profile,
    by_name: AHashMap<&'p str, Vec<RowId>>,
}

impl FileRows<'_> {
    /// Among the rows with the name of `file`, the one with its root type, or else the first.
    fn row_of(&self, file: &FileFacts) -> Option<RowId> {
        let rows = &self.profile.rows;
        // A row's label is shortened if the name is very long.
        let candidates = self.by_name.get(&*path::shortened_value(&file.names.name))?;
        let has_type = |row: &RowId| file.root.as_deref() == Some(&*rows[*row].type_name);
        candidates.iter().copied().find(has_type).or(candidates.first().copied())
    }

    /// The profile that `file` would have if it were the only input.
    pub fn profile_of(&self, file: &FileFacts) -> Profile {
        let whole = self.profile;
        let rows = match self.row_of(file) {
            Some(row) if whole.rows[row].parent == ROOT => whole.rows.subtree(row),
            Some(row) => only_not_protobuf(&whole.rows[ROOT], &whole.rows[row]),
            None => PathTree::new(emptied(&whole.rows[ROOT])),
        };
        Profile {
            root_type: file.root.as_deref().map(Into::into),
            input_bytes: file.input_bytes,
            files: vec![file.clone()].into(),
            trace: TraceSummary::of(std::slice::from_ref(file)),
            cost: whole.cost,
            key_names: whole.key_names.clone(),
            ..Profile::of_rows(rows, whole.options.clone())
        }
    }
}

/// The rows of one `file` that is not protobuf, beneath a root of the same type as `root`.
fn only_not_protobuf(root: &PathData, file: &PathData) -> PathTree<PathData> {
    let mut rows = PathTree::new(emptied(root));
    rows[ROOT].bytes = file.bytes;
    rows[ROOT].compressed_bytes = file.compressed_bytes;
    rows.push(ROOT, Label::Field(NOT_PROTOBUF.into()), file.clone());
    rows.arrange_by_size();
    rows
}

/// A root of the same type as `root`, with nothing counted.
fn emptied(root: &PathData) -> PathData {
    PathData::empty(PathKind { content: Content::Fields, key: None, ..PathKind::clone(root) })
}

impl Profile {
    pub(crate) fn file_rows(&self) -> FileRows<'_> {
        let rows = &self.rows;
        let not_protobuf = rows.children(ROOT).filter(|&row| rows[row].is_extra(NOT_PROTOBUF));
        let other_files = not_protobuf.flat_map(|row| rows.children(row));
        let mut by_name = AHashMap::<_, Vec<_>>::new();
        for row in rows.children(ROOT).chain(other_files) {
            if let Label::Value(name) = &rows[row].label {
                by_name.entry(&**name).or_default().push(row);
            }
        }
        FileRows { profile: self, by_name }
    }

    /// Drops the files for which `is_kept` is false from a profile that is split by file. The min,
    /// median and max of the root messages are lost, and only their count is kept.
    pub(crate) fn retain_files(&mut self, is_kept: impl Fn(&FileFacts) -> bool) {
        let file_rows = self.file_rows();
        let dropped = self.files.iter().filter(|file| !is_kept(file));
        let dropped: AHashSet<_> = dropped.filter_map(|file| file_rows.row_of(file)).collect();
        for id in dropped {
            let sizes = self.rows[id].sizes();
            let is_protobuf = self.rows[id].parent == ROOT;
            // Subtract the file from its own row and those above it. The parent may be the root, so
            // each row is visited once. The root's count leaves out files that are not protobuf.
            for above in AHashSet::from([id, self.rows[id].parent, ROOT]) {
                let row = &mut self.rows[above];
                row.bytes = row.bytes.saturating_sub(sizes.bytes);
                row.compressed_bytes = row.compressed_bytes.saturating_sub(sizes.compressed_bytes);
                if above != ROOT || is_protobuf {
                    row.count = row.count.saturating_sub(sizes.count);
                }
            }
        }
        let count = self.rows[ROOT].count;
        self.rows[ROOT].payloads =
            Histogram::from_figures(SizeStatistics { count, ..SizeStatistics::default() });
        // This also removes the rows that are now empty.
        self.rows.arrange_by_size();
        Arc::make_mut(&mut self.files).retain(is_kept);
        self.trace = TraceSummary::of(&self.files);
        self.input_bytes = self.files.iter().map(|file| file.input_bytes).sum();
        // The raw counts still include the dropped files, so the profile can no longer be saved.
        self.counts = None;
    }
}
