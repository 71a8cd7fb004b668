//! Wraps the two functions that the worker's script provides: `read_file` as a reader, and
//! `write_answer` as a writer.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use protoprofile::{FileChoice, FileSet, Location};
use serde::Deserialize;

use crate::wording::Failure;

#[link(wasm_import_module = "worker")]
unsafe extern "C" {
    /// Copies at most `length` bytes of a file to `buffer`. It returns their number, or -1 if the
    /// browser cannot read the file. A JavaScript number holds any offset exactly.
    fn read_file(file: u32, offset: f64, buffer: *mut u8, length: usize) -> isize;

    /// Copies `length` bytes to the end of the reply that the worker will send to the page.
    fn write_answer(bytes: *const u8, length: usize);
}

/// One of the files that the worker has been given.
#[derive(Clone, Deserialize)]
pub struct GivenFile {
    index: u32,
    pub name: String,
    pub size: u64,
}

impl GivenFile {
    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        let reader = FileReader { index: self.index, size: self.size, position: range.start };
        let mut bytes = Vec::new();
        let read = reader.take(range.end - range.start).read_to_end(&mut bytes);
        read.map_err(|cause| Failure(format!("cannot read {}: {cause}", self.name)))?;
        Ok(bytes)
    }
}

pub fn file_set<'f>(
    files: impl IntoIterator<Item = &'f GivenFile>,
) -> Result<FileSet, protoprofile::Error> {
    let locations = files.into_iter().map(|file| {
        let reader = FileReader::new(file.index, file.size);
        Location::seekable(&file.name, file.size, move || reader)
    });
    FileSet::find(locations, FileChoice::default())
}

/// A position in one of the files.
#[derive(Clone, Copy)]
pub struct FileReader {
    index: u32,
    size: u64,
    position: u64,
}

impl FileReader {
    pub fn new(index: u32, size: u64) -> Self {
        Self { index, size, position: 0 }
    }
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.position as f64;
        // SAFETY: the script writes only to the `buffer.len()` bytes at the pointer. WebAssembly has
        // no other way to take bytes in.
        let count = unsafe { read_file(self.index, offset, buffer.as_mut_ptr(), buffer.len()) };
        let count = usize::try_from(count)
            .map_err(|_| io::Error::other("it has changed or gone since it was chosen"))?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FileReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(change) => self.position.checked_add_signed(change),
            SeekFrom::End(change) => self.size.checked_add_signed(change),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub struct AnswerWriter;

impl Write for AnswerWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the script only reads the `bytes.len()` bytes at the pointer, before it returns.
        unsafe { write_answer(bytes.as_ptr(), bytes.len()) };
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
