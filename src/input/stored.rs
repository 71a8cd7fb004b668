//! An input as it is stored, beneath every layer of decoding: its size, and how reading it went.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::{Omissions, Progress};
use crate::base::error::{Error, Result};
use crate::base::memory::require_room_for_block;

const SHRANK: &str = "it shrank while it was being read";

/// The memory that holds a range of an input's bytes.
pub(super) enum Backing<'a> {
    Borrowed(&'a [u8]),
    Mapped(memmap2::Mmap),
    Buffer(Vec<u8>),
}

/// The state that all the decoding layers of one input share, such as gzip inside base64.
pub struct Stored<'a> {
    name: String,
    medium: Medium<'a>,
    /// How many of the stored bytes have been read.
    taken: AtomicU64,
    progress: Progress,
    /// The error that ends the run. A `decoding_fault` only counts as damage.
    failure: OnceLock<Error>,
    /// Why a layer of decoding stopped early. Only the first fault is kept, since it causes the
    /// others.
    decoding_fault: OnceLock<DecodingFault>,
    omissions: OnceLock<Omissions>,
}

pub(super) enum Medium<'a> {
    Memory,
    /// Messages that have been handed over one by one.
    MessageList,
    /// A large file, which can be read at any offset.
    File {
        file: File,
        length: u64,
        is_mapped: bool,
    },
    Stream(Mutex<Box<dyn Read + Send + 'a>>),
}

/// Why the decoder of an input has stopped.
#[derive(Clone)]
pub struct DecodingFault {
    pub text: String,
    /// Whether undecoded data may follow the fault: true if corrupt, false if only truncated.
    pub hides_the_rest: bool,
}

/// How an input ended.
pub struct InputEnd {
    pub stored_bytes: u64,
    pub decoding_fault: Option<DecodingFault>,
    /// Whether a large file got longer while it was read. What was appended is not counted.
    pub has_grown: bool,
    pub omissions: Box<Omissions>,
}

pub(super) fn map(file: &File, offset: u64, length: usize) -> io::Result<memmap2::Mmap> {
    // SAFETY: this is sound only while no other program changes the mapped bytes. A file is mapped
    // only if it comes from a set that `FileSet::mapped` has made, whose caller has promised that.
    // Appending is harmless, since the length is fixed.
    unsafe { memmap2::MmapOptions::new().offset(offset).len(length).map(file) }
}

impl<'a> Stored<'a> {
    pub(super) fn new(name: String, medium: Medium<'a>, progress: Progress) -> Arc<Self> {
        Arc::new(Self {
            name,
            medium,
            taken: 0.into(),
            progress,
            failure: OnceLock::new(),
            decoding_fault: OnceLock::new(),
            omissions: OnceLock::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the bytes are lines of base64 that stand for a list of messages.
    pub fn is_message_list(&self) -> bool {
        matches!(self.medium, Medium::MessageList)
    }

    /// An error if the run has been cancelled. The error is also stored in `failure`.
    pub(super) fn require_not_cancelled(&self) -> io::Result<()> {
        let Err(error) = self.progress.require_not_cancelled() else { return Ok(()) };
        self.fail(error.clone());
        Err(io::Error::other(error))
    }

    /// Some bytes of a large file. If it is not mapped, they are read into `buffer`.
    pub(super) fn range(
        &self,
        offset: u64,
        length: usize,
        mut buffer: Vec<u8>,
    ) -> io::Result<Backing<'a>> {
        self.require_not_cancelled()?;
        let Medium::File { file, is_mapped, .. } = &self.medium else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        if *is_mapped {
            return map(file, offset, length).map(Backing::Mapped);
        }
        let mut file: &File = file;
        file.seek(SeekFrom::Start(offset))?;
        buffer.clear();
        require_room_for_block(length)?;
        buffer.try_reserve_exact(length)?;
        if file.take(length as u64).read_to_end(&mut buffer)? < length {
            return Err(io::Error::other(SHRANK));
        }
        Ok(Backing::Buffer(buffer))
    }

    pub(super) fn note_taken(&self, bytes: usize) {
        self.note_reached(self.taken.load(Relaxed) + bytes as u64);
    }

    pub(super) fn note_reached(&self, offset: u64) {
        let before = self.taken.fetch_max(offset, Relaxed);
        self.progress.advance(offset.saturating_sub(before));
    }

    /// Records a failure to read or, if `layer` names a decoder, a decoding fault. Only the first
    /// of each kind is kept.
    pub(super) fn note_failure(&self, layer: Option<&str>, cause: io::Error) {
        // A lack of memory says nothing about the input, so it is never damage.
        let layer = match layer {
            Some(layer) if cause.kind() != io::ErrorKind::OutOfMemory => layer,
            _ => return self.fail(Error::unreadable(&self.name, cause)),
        };
        let is_truncated = cause.kind() == io::ErrorKind::UnexpectedEof;
        let text = if is_truncated {
            format!("the {layer} stream is cut short")
        } else {
            format!("the {layer} stream is corrupt ({cause})")
        };
        self.decoding_fault.get_or_init(|| DecodingFault { text, hides_the_rest: !is_truncated });
    }

    /// Records the unknown names and the damage that were skipped in JSON or text format.
    pub fn note_omissions(&self, omissions: Omissions) {
        let _ = self.omissions.set(omissions);
    }

    /// Records `error` as the failure of the input, unless it has failed already.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }

    /// The error that the input has failed with, if it has failed.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Says how the input ended. Call it once the walk has taken all that the decoders can give.
    pub fn finish(self: &Arc<Self>) -> Result<InputEnd> {
        let unreadable = |cause: io::Error| Error::unreadable(&self.name, cause);
        self.progress.require_not_cancelled()?;
        let decoding_fault = self.decoding_fault.get().cloned();
        let mut has_grown = false;
        match &self.medium {
            Medium::File { file, length, .. } => {
                let length_now = file.metadata().map_err(unreadable)?.len();
                if length_now < *length {
                    return Err(unreadable(io::Error::other(SHRANK)));
                }
                has_grown = length_now > *length;
                self.note_reached(*length);
            }
            // The stored size includes what follows a fault, as it does for a large file.
            Medium::Stream(_) if decoding_fault.is_some() => {
                io::copy(&mut StoredReader(self.clone()), &mut io::sink()).map_err(unreadable)?;
            }
            Medium::Stream(_) | Medium::Memory | Medium::MessageList => {}
        }
        self.check()?;
        let omissions = self.omissions.get().cloned().unwrap_or_default().into();
        Ok(InputEnd {
            stored_bytes: self.taken.load(Relaxed),
            decoding_fault,
            has_grown,
            omissions,
        })
    }
}

/// Reads a stream, and keeps count of the bytes. After an error, the stream seems to have ended.
pub(super) struct StoredReader<'a>(pub Arc<Stored<'a>>);

impl Read for StoredReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Medium::Stream(reader) = &self.0.medium else { return Ok(0) };
        self.0.require_not_cancelled()?;
        let mut reader = reader.lock().expect("a reader panicked");
        let count = reader.read(buffer).inspect_err(|cause| {
            if cause.kind() != io::ErrorKind::Interrupted {
                *reader = Box::new(io::empty());
            }
        })?;
        self.0.note_taken(count);
        Ok(count)
    }
}
