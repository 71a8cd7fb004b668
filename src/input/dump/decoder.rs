//! What the decoders of all notations have in common.

use std::io;

/// Turns text into bytes, a step at a time.
pub trait Decoder: Send {
    /// Appends what `text` stands for, as far as that is known, also if it then fails.
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()>;

    /// Ends the text. The error is `UnexpectedEof` if it stops in the middle of something.
    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()>;

    /// Appends output that `feed` has held back for being too long. It returns whether there was any.
    fn resume(&mut self, _out: &mut Vec<u8>) -> io::Result<bool> {
        Ok(false)
    }
}

/// The error for a `character` that the notation does not allow where it stands.
pub fn unexpected(character: u8) -> io::Error {
    let cause = format!("'{}' does not belong there", character.escape_ascii());
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
