//! The output of `xxd` and of `hexdump -C`. A line has an offset, bytes in hex, and those as ASCII:
//!
//! `00000000: fbff 0001  ....` from `xxd`, and `00000000  fb ff 00 01  |....|` from `hexdump -C`.

use std::io;

use super::Decoder;

const MAX_LINE_BYTES: usize = 2048;
/// Older versions of `xxd` write seven digits, and newer ones eight.
const MIN_OFFSET_DIGITS: usize = 7;
/// A `*` can stand for gigabytes, which are given out in steps of about this size.
const STEP_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Listing {
    /// Buffered text. What lies before index `at` has been decoded.
    text: Vec<u8>,
    at: usize,
    /// The offset that the next byte has, once the first line has shown it.
    offset: Option<u64>,
    last_row: Vec<u8>,
    /// Whether a `*` has said that the last row repeats up to the next offset.
    repeats: bool,
    /// Whether the last line had no line break, so that it may have been cut.
    may_be_truncated: bool,
}

/// The offset and the bytes of one line.
fn parse(line: &str) -> Option<(u64, Vec<u8>)> {
    let (offset, rest) = line.split_at(line.find([':', ' ']).unwrap_or(line.len()));
    let digits = match rest.strip_prefix(": ") {
        Some(xxd_columns) => xxd_columns.split_once("  ")?.0,
        None if rest.is_empty() => rest,
        None => rest.strip_prefix("  ")?.split_once('|')?.0,
    };
    if offset.len() < MIN_OFFSET_DIGITS {
        return None;
    }
    let offset = u64::from_str_radix(offset, 16).ok()?;
    Some((offset, hex::decode(digits.replace(' ', "")).ok()?))
}

impl Listing {
    /// The error for this `cause`, or `UnexpectedEof` if the line may merely be truncated.
    fn fault(&self, cause: &str) -> io::Error {
        if self.may_be_truncated {
            io::ErrorKind::UnexpectedEof.into()
        } else {
            io::Error::other(cause)
        }
    }
}

impl Decoder for Listing {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        self.text.drain(..std::mem::take(&mut self.at));
        if self.text.len() > MAX_LINE_BYTES {
            return Err(self.fault("a line is too long"));
        }
        self.text.extend(text);
        self.resume(out)?;
        Ok(())
    }

    /// Appends a line break if the last line lacks one. The next `resume` then decodes that line.
    fn finish(&mut self, _: &mut Vec<u8>) -> io::Result<()> {
        if self.at < self.text.len() {
            self.may_be_truncated = true;
            self.text.push(b'\n');
        } else if self.repeats {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }

    /// Decodes the whole lines that are left.
    fn resume(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let start = self.at;
        while let Some(length) = memchr::memchr2(b'\r', b'\n', &self.text[self.at..]) {
            match String::from_utf8_lossy(&self.text[self.at..][..length]).trim_start() {
                "" => {}
                "*" if !self.last_row.is_empty() => self.repeats = true,
                line => {
                    let (offset, row) = match parse(line) {
                        // An offset alone can end a listing, but cannot begin one.
                        Some((offset, row)) if self.offset.is_some() || !row.is_empty() => {
                            (offset, row)
                        }
                        _ => return Err(self.fault("a line is not a part of it")),
                    };
                    let mut expected = self.offset.unwrap_or(offset);
                    while self.repeats && expected < offset && out.len() < STEP_BYTES {
                        out.extend(&self.last_row);
                        expected = expected.saturating_add(self.last_row.len() as u64);
                    }
                    self.offset = Some(expected);
                    if self.repeats && expected < offset {
                        // The step is full, so the next call reads this line again.
                        return Ok(true);
                    }
                    if expected != offset {
                        return Err(self.fault("a line is missing, or out of order"));
                    }
                    out.extend(&row);
                    self.offset = Some(offset.saturating_add(row.len() as u64));
                    self.last_row = row;
                    self.repeats = false;
                }
            }
            self.at += length + 1;
        }
        Ok(self.at > start)
    }
}
