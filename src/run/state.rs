//! One run: the user's options, and what its operation asks of the walk besides.

use std::sync::Arc;

use super::options::Options;
use super::pinned_types::PinnedTypes;
use super::stored_types::StoredTypes;
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlob;
use crate::count::dialect::AlsoTrack;
use crate::count::plan::SoughtValues;
use crate::count::walk::{MAX_BATCH_BYTES, Vectors};
use crate::input::Progress;
use crate::schema::Schema;

/// A [`Profiler`](super::Profiler) starts a run for each operation. The other files of this folder
/// implement its steps.
#[derive(Clone)]
pub struct Run<'s> {
    pub schema: &'s Schema,
    pub options: Options,
    pub progress: Progress,
    /// `options.file_types`, moved here and compiled. An error is returned only when they are used.
    pinned_types: Result<Arc<PinnedTypes>>,
    pub(super) batch_bytes: usize,
    pub(super) vectors: Vectors,
    /// Whether unknown fields are tried as messages, where the options allow that.
    pub guesses_unknown_fields: bool,
    /// Whether its profile keeps a copy of the counts, without which it cannot be saved or merged.
    pub keeps_counts: bool,
    /// What the dialect's tracker must also find for the operation, besides the keys of the splits.
    pub also_track: Option<AlsoTrack>,
    /// A full split counts later values together as `(other)`. This says whether a large value
    /// among those gets a row too. That row and `(other)` then show no fields.
    pub shows_overflow_values: bool,
    /// Whether the rows of a split by time may show no fields, once there are very many of them.
    pub may_omit_timeline_fields: bool,
    /// The bracketed parts of a trim's patterns, so that values without a row can be matched too.
    pub sought_values: Option<Arc<SoughtValues>>,
    /// How a stored result has read its files, if the run is to be compared with one.
    pub stored_types: Option<Arc<StoredTypes>>,
    /// The root type that the first input gets if detection finds several that fit it equally well.
    pub likely_type: Option<String>,
}

impl<'s> Run<'s> {
    pub(super) fn new(schema: &'s Schema, mut options: Options, progress: Progress) -> Self {
        Self {
            schema,
            pinned_types: PinnedTypes::new(std::mem::take(&mut options.file_types)).map(Arc::new),
            options,
            progress,
            batch_bytes: MAX_BATCH_BYTES,
            vectors: Vectors::best(),
            guesses_unknown_fields: true,
            keeps_counts: false,
            also_track: None,
            shows_overflow_values: true,
            may_omit_timeline_fields: false,
            sought_values: None,
            stored_types: None,
            likely_type: None,
        }
    }

    /// Another run with the same schema, threads and progress, but otherwise with these `options`.
    pub fn with_other_options(&self, options: Options) -> Self {
        let options = Options { threads: self.options.threads, ..options };
        let other = Self::new(self.schema, options, self.progress.clone());
        Self { batch_bytes: self.batch_bytes, vectors: self.vectors, ..other }
    }

    pub(super) fn pinned_types(&self) -> Result<&Arc<PinnedTypes>> {
        self.pinned_types.as_ref().map_err(Error::clone)
    }

    /// Pins the types of `more` files. Earlier pins take precedence.
    pub fn pin_types(&mut self, more: Vec<(NameGlob, String)>) -> Result<()> {
        let all = [self.pinned_types()?.all.clone(), more].concat();
        self.pinned_types = Ok(PinnedTypes::new(all)?.into());
        Ok(())
    }

    pub fn without_guesses(&self) -> Self {
        Self { guesses_unknown_fields: false, ..self.clone() }
    }

    pub fn within_threads(mut self, most: usize) -> Self {
        self.options.threads = self.options.thread_count().min(most);
        self
    }
}
