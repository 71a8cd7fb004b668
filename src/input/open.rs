//! Opening an input: in memory, mapped or as a stream.

use std::fs::File;
use std::sync::Mutex;

use super::stored::{Medium, StoredReader, map};
use super::{Input, Progress, Source, Stored, Supplied, message_list};
use crate::base::error::{Error, Result};

/// A smaller file is read as a stream, which is quicker than mapping it.
const MIN_LARGE_BYTES: u64 = 1 << 20;

impl<'a> Input<'a> {
    pub(crate) fn open(self, progress: &Progress) -> Result<Source<'a>> {
        progress.require_not_cancelled()?;
        let stored = |medium| Stored::new(self.name.clone(), medium, progress.clone());
        let stream = |reader, layer| {
            let stored = stored(Medium::Stream(Mutex::new(reader)));
            Source::streaming(Box::new(StoredReader(stored.clone())), layer, stored)
        };
        match self.supplied {
            Supplied::Bytes(bytes) => Ok(Source::in_memory(bytes, stored(Medium::Memory))),
            Supplied::Seekable(open) => Ok(stream(open(), None)),
            Supplied::MessageList(packed) => {
                let stored = stored(Medium::MessageList);
                let lines = message_list::as_lines(packed, stored.clone());
                Ok(Source::streaming(lines, None, stored))
            }
            Supplied::Reader(reader) => Ok(stream(reader, None)),
            Supplied::Member(open) => {
                let reader = open().map_err(|cause| Error::unreadable(&self.name, cause))?;
                // Naming a decoding layer makes a failure to read count as damage, not as an error.
                Ok(stream(reader, Some("archive".into())))
            }
            Supplied::Failure(error) => Err(error),
            Supplied::File(path) => {
                let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
                let unreadable = |cause| Error::unreadable(&self.name, cause);
                let (metadata, file) = opened.map_err(unreadable)?;
                let length = metadata.len();
                if metadata.is_file() && length >= MIN_LARGE_BYTES {
                    // Some files cannot be mapped, which a trial with one byte shows.
                    let is_mapped = self.provenance.may_map && map(&file, 0, 1).is_ok();
                    Ok(Source::of_file(length, stored(Medium::File { file, length, is_mapped })))
                } else {
                    Ok(stream(Box::new(file), None))
                }
            }
        }
    }
}
