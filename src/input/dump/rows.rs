//! Base64 or hex that is wrapped at a fixed width, where a short or empty line ends a message.
//! PostgreSQL prints the rows of a query that way, and so does `xxd -p` for one file after another.

use std::io::{BufRead, BufReader, Read};

use crate::input::reader_from_fn;

/// A longer line is no part of wrapped text, and is passed on in steps of this size.
const MAX_STEP_BYTES: u64 = 4096;

/// Joins the wrapped lines of `text` into one line per message. Full lines have `width` digits.
pub fn join_rows<'a>(text: impl Read + Send + 'a, width: usize) -> Box<dyn Read + Send + 'a> {
    let mut text = BufReader::new(text);
    reader_from_fn(move |line| {
        text.by_ref().take(MAX_STEP_BYTES).read_until(b'\n', line)?;
        let digits = line.trim_ascii();
        // Padding ends a message even on a full line.
        let message_goes_on = digits.len() == width && !digits.ends_with(b"=");
        if message_goes_on {
            line.truncate(line.trim_ascii_end().len());
        }
        Ok(!line.is_empty())
    })
}
