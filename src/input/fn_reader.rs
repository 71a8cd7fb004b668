//! A reader whose bytes come from a closure, one buffer at a time, as a decoder makes them.

use std::io::{self, Cursor, Read};

/// A reader that calls `fill` with an empty buffer whenever it needs more bytes, until that
/// returns `false`. If a call fails, the bytes that it has written are read before the error.
pub fn reader_from_fn<'a>(
    fill: impl FnMut(&mut Vec<u8>) -> io::Result<bool> + Send + 'a,
) -> Box<dyn Read + Send + 'a> {
    Box::new(FnReader { fill, filled: Cursor::default(), has_ended: false, fault: None })
}

struct FnReader<F> {
    fill: F,
    filled: Cursor<Vec<u8>>,
    has_ended: bool,
    fault: Option<io::Error>,
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<bool>> Read for FnReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.filled.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(fault) = self.fault.take() {
                self.has_ended = fault.kind() != io::ErrorKind::Interrupted;
                return Err(fault);
            }
            if self.has_ended {
                return Ok(0);
            }
            self.filled.set_position(0);
            self.filled.get_mut().clear();
            match (self.fill)(self.filled.get_mut()) {
                Ok(has_more) => self.has_ended = !has_more,
                Err(fault) => self.fault = Some(fault),
            }
        }
    }
}
