//! One file or pipe, and what its first bytes say that it is.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::archive;
use crate::base::compression::Codec;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text;
use crate::cli::files;
use crate::input::Input;
use crate::profile::StoredReport;
use crate::store;

/// This much tells a report or a plain archive, in any encoding of text.
const HEAD_BYTES: u64 = 1024;
/// zstd gives nothing until it has a whole block.
const COMPRESSED_HEAD_BYTES: u64 = 160 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Zip,
    Tar,
    SavedProfile,
    Report,
    /// A JSON object that does not begin as a report does.
    Json,
}

impl Kind {
    pub fn is_archive(self) -> bool {
        matches!(self, Self::Zip | Self::Tar)
    }
}

enum Bytes {
    AtPath,
    Pipe(Box<dyn Read + Send>),
    Copy(File),
}

pub struct Given {
    pub path: PathBuf,
    pub name: String,
    /// Whether it was found in a folder. Such a file is never opened as an archive.
    pub is_member: bool,
    pub kind: Kind,
    bytes: Mutex<Bytes>,
}

impl Given {
    pub fn new(path: PathBuf, name: String, is_member: bool) -> Self {
        Self { path, name, is_member, kind: Kind::Plain, bytes: Mutex::new(Bytes::AtPath) }
    }

    fn bytes(&self) -> MutexGuard<'_, Bytes> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_pipe(&self) -> bool {
        !matches!(*self.bytes(), Bytes::AtPath)
    }

    pub fn find_kind(&mut self) -> Result<()> {
        if self.is_member {
            return Ok(());
        }
        let (mut reader, mut head) =
            (files::reader(&self.path)?, Vec::with_capacity(HEAD_BYTES as usize));
        let mut read = |bytes, head: &mut Vec<u8>| {
            reader
                .by_ref()
                .take(bytes)
                .read_to_end(head)
                .map_err(|it| Error::unreadable(self.path.display(), it))
        };
        read(HEAD_BYTES, &mut head)?;
        let mut inflated = Vec::new();
        if let Some(codec) = Codec::by_magic(&head) {
            read(COMPRESSED_HEAD_BYTES, &mut head)?;
            // What cannot be inflated is no archive, and the walk will say why.
            let _ = codec
                .reader(&head[..])
                .and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut inflated));
        }
        self.kind = match () {
            _ if head.starts_with(store::MAGIC) => Kind::SavedProfile,
            _ if archive::begins_zip(&head) => Kind::Zip,
            _ if archive::begins_tar(&head) || archive::begins_tar(&inflated) => Kind::Tar,
            _ if !StoredReport::could_begin(&head) => Kind::Plain,
            _ if ["\"total_bytes\"", "\"fields\""]
                .iter()
                .any(|key| text::decode(&head).contains(key)) =>
            {
                Kind::Report
            }
            _ => Kind::Json,
        };
        if files::is_standard_stream(&self.path) || !self.path.is_file() {
            if self.kind == Kind::Zip {
                let message = format!(
                    "{} is a zip archive, whose index is at its end; give it as a file, not a pipe",
                    self.path.display()
                );
                return Err(Error::new(ErrorKind::Input, message));
            }
            // A pipe cannot be opened again, so it goes on from the bytes that were taken.
            *self.bytes() = Bytes::Pipe(Box::new(io::Cursor::new(head).chain(reader)));
        }
        Ok(())
    }

    pub fn keep(&self) -> Result<()> {
        let bytes = &mut *self.bytes();
        if let Bytes::Pipe(pipe) = bytes {
            let copy =
                tempfile::tempfile().and_then(|mut copy| io::copy(pipe, &mut copy).map(|_| copy));
            *bytes = Bytes::Copy(copy.map_err(|cause| {
                let what = format!("cannot copy {} to a temporary file", self.path.display());
                Error::caused(ErrorKind::Io, what, cause)
            })?);
        }
        Ok(())
    }

    /// Its bytes from the start. A pipe that has not been kept gives them once.
    pub fn reader(&self) -> Result<Box<dyn Read + Send>> {
        match &mut *self.bytes() {
            Bytes::AtPath => files::reader(&self.path),
            Bytes::Pipe(pipe) => Ok(std::mem::replace(pipe, Box::new(io::empty()))),
            Bytes::Copy(copy) => match copy.rewind().and_then(|()| copy.try_clone()) {
                Ok(copy) => Ok(Box::new(copy)),
                Err(cause) => Err(Error::unreadable(self.path.display(), cause)),
            },
        }
    }

    pub fn input(&self) -> Input<'static> {
        let mut input = match self.is_pipe() {
            true => self
                .reader()
                .map_or_else(Input::failure, Input::reader)
                .named(self.path.display().to_string()),
            false => Input::file(&self.path),
        };
        (input.origin.short_name, input.origin.is_member) =
            (Some(self.name.clone()), self.is_member);
        input
    }
}
