//! Where the bytes come from.

use std::io::{self, BufRead, Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use protoprofile::Location;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::job::Job;

/// Each is a class of `_sources.py`, and is told by its attributes.
#[derive(FromPyObject)]
pub enum Source<'py> {
    Path { path: PathBuf },
    Bytes { name: String, data: PyBackedBytes },
    Stream { name: String, next_chunks: Bound<'py, PyAny> },
    Messages { name: String, next_messages: Bound<'py, PyAny> },
}

/// Python's bytes, which every reader shares without a copy.
#[derive(Clone)]
struct SharedBytes(Arc<PyBackedBytes>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

struct ChunkReader<I> {
    chunks: I,
    current: Cursor<Vec<u8>>,
}

impl<I: Iterator<Item = io::Result<Vec<u8>>>> Read for ChunkReader<I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(self.chunks.next().transpose()?.unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

pub fn locations<'py>(job: &mut Job<'py>, sources: Vec<Source<'py>>) -> Vec<Location> {
    let location = |source| match source {
        Source::Path { path } => Location::path(path),
        Source::Bytes { name, data } => {
            let size = data.len() as u64;
            let shared = SharedBytes(Arc::new(data));
            Location::seekable(name, size, move || Cursor::new(shared.clone()))
        }
        Source::Stream { name, next_chunks } => {
            let chunks = job.pieces_of(next_chunks);
            Location::reader(name, ChunkReader { chunks, current: Cursor::default() })
        }
        Source::Messages { name, next_messages } => {
            Location::messages(name, job.pieces_of(next_messages))
        }
    };
    sources.into_iter().map(location).collect()
}
