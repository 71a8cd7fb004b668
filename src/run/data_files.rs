//! Counting each data file once, even if it is also an input or is shared by several models.
//!
//! A model's data files are known only after it has been walked. So if any turns out to have
//! counted twice, the inputs are walked again. That costs little, since tensors are skipped unread.

use ahash::{AHashMap, AHashSet};

use crate::input::{DataFile, FileFacts, FileId, Inputs};

/// Which model counts the external data that several models refer to.
#[derive(Clone, Copy, PartialEq)]
pub enum SharedData {
    CountsInFirst,
    CountsInEach,
}

/// What a first walk has counted twice.
#[derive(Default)]
pub struct DoubleCounts {
    /// The inputs that are data files of others.
    left_out: AHashSet<FileId>,
    /// For each model: its data files, each with the byte ranges that an earlier model has counted.
    counted_before: AHashMap<FileId, Vec<DataFile>>,
}

impl DoubleCounts {
    /// Finds what has counted twice among the `files` of a first walk, or `None` if nothing has.
    pub fn among(files: &[FileFacts], shared: SharedData) -> Option<Self> {
        let mut doubles = Self::default();
        // For each data file: the ranges that earlier models counted. A model lists a file only once.
        let mut counted = AHashMap::<&FileId, Vec<&DataFile>>::new();
        for model in files {
            for data in &model.data_files {
                let Some(id) = &data.id else { continue };
                let earlier = counted.entry(id).or_default();
                if shared == SharedData::CountsInFirst
                    && !earlier.is_empty()
                    && let Some(model_id) = &model.id
                {
                    let before = doubles.counted_before.entry(model_id.clone()).or_default();
                    before.extend(earlier.iter().copied().cloned());
                }
                earlier.push(data);
            }
        }
        // A model is never left out, even if another model names it as data.
        let without_data_files = files.iter().filter(|file| file.data_files.is_empty());
        let ids = without_data_files.filter_map(|file| file.id.clone());
        doubles.left_out = ids.filter(|id| counted.contains_key(id)).collect();
        if doubles.left_out.is_empty() && doubles.counted_before.is_empty() {
            return None;
        }
        Some(doubles)
    }

    /// The `inputs` for the second walk, in which nothing counts twice.
    pub fn apply(mut self, inputs: Inputs<'static>) -> Inputs<'static> {
        Box::new(inputs.filter_map(move |mut input| {
            if let Some(id) = &input.provenance.id {
                if self.left_out.contains(id) {
                    return None;
                }
                input.provenance.counted_data = self.counted_before.remove(id).unwrap_or_default();
            }
            Some(input)
        }))
    }
}
