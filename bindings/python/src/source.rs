//! Converts Python's sources to the library's `Location`s.

use std::io::{self, BufRead, Cursor, Read};
use std::iter::Fuse;
use std::path::PathBuf;
use std::sync::Arc;

use protoprofile::Location;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::job::{Feed, Job};

/// Each variant is a class of `_sources.py`, and is recognised by its attributes.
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

/// Reads the chunks of a Python file, end to end.
struct ChunkReader {
    chunks: Fuse<Feed>,
    current: Cursor<Vec<u8>>,
}

impl Read for ChunkReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty()
            && let Some(chunk) = self.chunks.next()
        {
            self.current = Cursor::new(chunk?);
        }
        self.current.read(buffer)
    }
}

fn location<'py>(job: &mut Job<'py>, source: Source<'py>) -> Location {
    match source {
        Source::Path { path } => Location::path(path),
        Source::Bytes { name, data } => {
            let size = data.len() as u64;
            let shared = SharedBytes(Arc::new(data));
            Location::seekable(name, size, move || Cursor::new(shared.clone()))
        }
        Source::Stream { name, next_chunks } => {
            let chunks = job.feed_from(next_chunks);
            Location::reader(name, ChunkReader { chunks, current: Cursor::default() })
        }
        Source::Messages { name, next_messages } => {
            Location::messages(name, job.feed_from(next_messages))
        }
    }
}

pub fn locations<'py>(job: &mut Job<'py>, sources: Vec<Source<'py>>) -> Vec<Location> {
    sources.into_iter().map(|source| location(job, source)).collect()
}
