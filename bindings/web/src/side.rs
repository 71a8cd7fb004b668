//! A side is the inputs that were given together, with their result as it was last measured.
//!
//! A file may be written again after it was dropped. Chromium then refuses to read it, and Firefox
//! reads the new bytes up to the old size. A fingerprint (a hash of the file's start and end)
//! detects both cases, unless only the middle has changed.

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

/// The settings that a result was measured with: all that it depends on besides its files.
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
    /// The name of the first file that has changed since it was opened.
    pub fn changed_name(&self) -> Option<&str> {
        let changed = self.inputs.iter().find(|input| !input.is_unchanged())?;
        Some(&changed.file.name)
    }

    /// The side's files, or an error if any has changed since it was opened.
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

    /// What a diff reads. If the side's files have changed, its saved result is used even if the
    /// schemas differ, as long as the choices are the same.
    pub fn files_for_diff(&self, reading: &Reading) -> Result<FileSet, Failure> {
        match self.saved_reading_if_changed() {
            Some(saved) if saved.choices == reading.choices => self.saved_or_files(saved),
            _ => self.saved_or_files(reading),
        }
    }

    /// The settings of the saved result if a file has changed since it was opened, and otherwise
    /// `None`. A changed file cannot be measured again, so no other settings are possible.
    pub fn saved_reading_if_changed(&self) -> Option<&Reading> {
        self.changed_name()?;
        Some(&self.saved.as_ref()?.reading)
    }
}
