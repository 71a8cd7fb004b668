//! Base64 or hex that is wrapped at one width, in which a short or empty line ends a message. That is
//! how PostgreSQL prints the rows of a query, and `xxd -p` one file after another.

use std::io::{self, BufRead, BufReader, Cursor, Read};

/// A longer line is no part of wrapped text, and is passed on in steps of this size.
const MAX_STEP_BYTES: u64 = 4096;

/// Reads wrapped text as one line for each message.
pub struct JoinedRows<R> {
    text: BufReader<R>,
    width: usize,
    line: Cursor<Vec<u8>>,
}

impl<R: Read> JoinedRows<R> {
    pub fn new(text: R, width: usize) -> Self {
        Self { text: BufReader::new(text), width, line: Cursor::default() }
    }

    /// Takes the next line, without its break if the message goes on. It is empty at the end.
    fn next_line(&mut self) -> io::Result<()> {
        self.line.set_position(0);
        let line = self.line.get_mut();
        line.clear();
        self.text.by_ref().take(MAX_STEP_BYTES).read_until(b'\n', line)?;
        let digits = line.trim_ascii();
        if digits.len() == self.width && !digits.ends_with(b"=") {
            line.truncate(line.trim_ascii_end().len());
        }
        Ok(())
    }
}

impl<R: Read> Read for JoinedRows<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.position() == self.line.get_ref().len() as u64 {
            self.next_line()?;
        }
        self.line.read(buffer)
    }
}
