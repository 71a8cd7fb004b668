//! Where the bytes of a file lie: on disk, with the caller or in a pipe.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::base::locking::lock;

pub enum Storage {
    /// A file has several paths if it is linked. The first is the one that is opened.
    Disk {
        paths: Vec<PathBuf>,
        bytes: u64,
    },
    /// Bytes that the library's caller supplies, such as from memory.
    Seekable {
        open: OpenSeekable,
        bytes: u64,
    },
    Pipe {
        state: Mutex<PipeState>,
        bytes_read: Arc<AtomicU64>,
    },
}

pub enum PipeState {
    Unread(Box<dyn Read + Send>),
    Taken,
    Copied(File),
}

pub trait ReadAndSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadAndSeek for T {}

/// Makes another reader of the same bytes, which stands at their start.
pub type OpenSeekable = Arc<dyn Fn() -> Box<dyn ReadAndSeek> + Send + Sync>;

/// A reader that adds the bytes that it reads to a shared counter.
pub struct CountingReader<R> {
    pub reader: R,
    pub bytes_read: Arc<AtomicU64>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.bytes_read.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl Storage {
    pub fn pipe(reader: Box<dyn Read + Send>) -> Self {
        let bytes_read = Arc::<AtomicU64>::default();
        let counting = CountingReader { reader, bytes_read: bytes_read.clone() };
        Self::Pipe { state: Mutex::new(PipeState::Unread(Box::new(counting))), bytes_read }
    }

    pub fn paths(&self) -> &[PathBuf] {
        if let Self::Disk { paths, .. } = self { paths } else { &[] }
    }

    /// The size, if it is known before the bytes are read.
    pub fn size(&self) -> Option<u64> {
        if self.can_be_read_again() { Some(self.size_so_far()) } else { None }
    }

    /// The size or, for a pipe, what has been read of it.
    pub fn size_so_far(&self) -> u64 {
        match self {
            Self::Disk { bytes, .. } | Self::Seekable { bytes, .. } => *bytes,
            Self::Pipe { bytes_read, .. } => bytes_read.load(Relaxed),
        }
    }

    pub fn can_be_read_again(&self) -> bool {
        match self {
            Self::Pipe { state, .. } => matches!(*lock(state), PipeState::Copied(_)),
            Self::Disk { .. } | Self::Seekable { .. } => true,
        }
    }

    /// Whether several readers can be open at once. Those of a pipe's copy share one position.
    pub fn has_independent_readers(&self) -> bool {
        !matches!(self, Self::Pipe { .. })
    }

    /// Copies a pipe to a temporary file, so that it can be read again.
    pub fn copy_pipe_to_file(&self) -> io::Result<()> {
        let Self::Pipe { state, .. } = self else { return Ok(()) };
        let mut state = lock(state);
        if let PipeState::Unread(pipe) = &mut *state {
            let mut copy = tempfile::tempfile()?;
            io::copy(pipe, &mut copy)?;
            *state = PipeState::Copied(copy);
        }
        Ok(())
    }

    /// A reader from the first byte. A pipe gives only one, unless `copy_pipe_to_file` came first.
    pub fn reader(&self) -> io::Result<Box<dyn Read + Send>> {
        let Self::Pipe { state, .. } = self else { return Ok(self.seekable_reader()?) };
        let mut state = lock(state);
        if let PipeState::Copied(copy) = &mut *state {
            copy.rewind()?;
            return Ok(Box::new(copy.try_clone()?));
        }
        match std::mem::replace(&mut *state, PipeState::Taken) {
            PipeState::Unread(pipe) => Ok(pipe),
            _ => Err(io::Error::other("a stream can be read only once")),
        }
    }

    pub fn seekable_reader(&self) -> io::Result<Box<dyn ReadAndSeek>> {
        match self {
            // The buffer is small, since a zip's index and headers are read a few bytes at a time.
            Self::Disk { paths, .. } => {
                Ok(Box::new(BufReader::with_capacity(512, File::open(&paths[0])?)))
            }
            Self::Seekable { open, .. } => Ok(open()),
            Self::Pipe { .. } => Err(io::ErrorKind::NotSeekable.into()),
        }
    }

    /// Calls `look` with a reader and an empty buffer, to which it must add all that it reads. For
    /// a pipe, the buffer is then put back in front of the unread bytes.
    pub fn look_at_head<T>(
        &self,
        look: impl FnOnce(&mut dyn Read, &mut Vec<u8>) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut reader = self.reader()?;
        let mut head = Vec::new();
        let result = look(&mut reader, &mut head)?;
        if let Self::Pipe { state, .. } = self {
            *lock(state) = PipeState::Unread(Box::new(Cursor::new(head).chain(reader)));
        }
        Ok(result)
    }
}
