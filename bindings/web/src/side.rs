//! A side is the inputs that were given together, with their result as it was last measured.
//!
//! A file may be written again after it was dropped. Chromium then refuses to read it, and Firefox
//! reads the new bytes up to the old size. A fingerprint of its two ends catches both, unless only
//! the middle has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use protoprofile::FileSet;
use serde::{Deserialize, Serialize};

use crate::choices::Choices;
use crate::host::{GivenFile, file_set};
use crate::wording::Failure;

/// A fingerprint covers this much at each end of a file.
const END_BYTES: u64 = 256 << 10;

#[derive(Deserialize)]
pub struct Side {
    inputs: Vec<Input>,
    saved: Option<Saved>,
}

#[derive(Deserialize)]
struct Input {
    file: GivenFile,
    /// The fingerprint that the file had when it was given.
    fingerprint: String,
}

/// The result of a side, as a saved profile or a JSON report, and how it was read.
#[derive(Deserialize)]
struct Saved {
    file: GivenFile,
    reading: Reading,
}

/// All that a result depends on besides its files.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Reading {
    pub choices: Choices,
    /// The fingerprint of the schemas.
    pub schemas: String,
}

pub fn fingerprint<'f>(files: impl IntoIterator<Item = &'f GivenFile>) -> Result<String, Failure> {
    let mut hasher = DefaultHasher::new();
    for file in files {
        let head_end = file.size.min(END_BYTES);
        let tail_start = file.size.saturating_sub(END_BYTES).max(head_end);
        file.bytes(0..head_end)?.hash(&mut hasher);
        file.bytes(tail_start..file.size)?.hash(&mut hasher);
    }
    Ok(hasher.finish().to_string())
}

impl Input {
    fn is_unchanged(&self) -> bool {
        fingerprint([&self.file]).is_ok_and(|now| now == self.fingerprint)
    }
}

impl Side {
    /// The name of the first file that is not what it was when it was given.
    pub fn changed_name(&self) -> Option<&str> {
        let changed = self.inputs.iter().find(|input| !input.is_unchanged())?;
        Some(&changed.file.name)
    }

    /// Its files. It is an error if one is not what it was when it was given.
    pub fn files(&self) -> Result<FileSet, Failure> {
        if let Some(name) = self.changed_name() {
            return Err(Failure(format!(
                "{name} has changed since it was opened, so it cannot be read in another way"
            )));
        }
        Ok(file_set(self.inputs.iter().map(|input| &input.file))?)
    }

    /// Its saved result if that was made with this `reading`, and otherwise its files.
    pub fn saved_or_files(&self, reading: &Reading) -> Result<FileSet, Failure> {
        match &self.saved {
            Some(saved) if saved.reading == *reading => Ok(file_set([&saved.file])?),
            _ => self.files(),
        }
    }

    /// What a diff reads. If its files have changed, a result that was saved with other schemas will do.
    pub fn files_for_diff(&self, reading: &Reading) -> Result<FileSet, Failure> {
        match self.only_reading_left() {
            Some(only) if only.choices == reading.choices => self.saved_or_files(only),
            _ => self.saved_or_files(reading),
        }
    }

    /// How its saved result was read, if a file has changed since. That result is then all that is
    /// left of the side, so it can be had with no other reading.
    pub fn only_reading_left(&self) -> Option<&Reading> {
        self.changed_name()?;
        Some(&self.saved.as_ref()?.reading)
    }
}
