//! Messages that a program hands over one by one.
//!
//! [`packed`] makes one stream of them, each after its length. Like any pipe, it can be copied to a
//! file and read again. [`as_lines`] turns that stream into lines of base64 for the walk. The walk
//! would count length prefixes as framing, but of a line it counts only the message's own bytes.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use super::dump::Notation;
use super::{Encoding, Stored, reader_from_fn};

/// A reader that gives each of the `messages` after its length.
pub fn packed(
    mut messages: impl Iterator<Item = io::Result<Vec<u8>>> + Send + 'static,
) -> impl Read {
    reader_from_fn(move |out| {
        let Some(message) = messages.next().transpose()? else { return Ok(false) };
        out.extend(message.len().to_le_bytes());
        out.extend(message);
        Ok(true)
    })
}

/// Yields a line of base64 for each message in `packed`, and adds the message's size to `stored`.
pub fn as_lines<'a>(
    packed: Box<dyn Read + Send>,
    stored: Arc<Stored<'a>>,
) -> Box<dyn Read + Send + 'a> {
    let mut packed = BufReader::new(packed);
    reader_from_fn(move |line| {
        stored.require_not_cancelled()?;
        if packed.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut length = [0; size_of::<usize>()];
        packed.read_exact(&mut length)?;
        let mut message = vec![0; usize::from_le_bytes(length)];
        packed.read_exact(&mut message)?;
        stored.note_taken(message.len());
        *line = Notation::default_for(Encoding::Base64).encode_line(&message).into_bytes();
        line.push(b'\n');
        Ok(true)
    })
}
