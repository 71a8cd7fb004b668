//! Where trimmed bytes go: to the meters and to a writer. It recomputes TFRecord checksums, and
//! encodes the lines of a text dump again.

use std::io::{self, Write};

use super::output::unwritable;
use crate::base::error::Result;
use crate::count::cost::{CompressedSize, Meters};
use crate::input::Framing;
use crate::input::framing::{self, Framer};

pub struct Sink<'a> {
    meters: Meters,
    out: Option<&'a mut (dyn Write + Send)>,
    /// The first failure to write. Nothing is written after it.
    written: io::Result<()>,
    bytes: u64,
    framer: Framer,
    /// The CRC of the last message, if its framing has one.
    checksum: Option<u32>,
    /// The bytes of the current line of a text dump, which are encoded when it ends.
    line: Option<Vec<u8>>,
}

impl<'a> Sink<'a> {
    pub fn new(meters: Meters, out: Option<&'a mut (dyn Write + Send)>) -> Self {
        let framer = Framer::new(Framing::None, &[]);
        Self { meters, out, written: Ok(()), bytes: 0, framer, checksum: None, line: None }
    }

    /// The size of the result, raw and by each codec.
    pub fn finish(self) -> Result<(u64, Vec<CompressedSize>)> {
        self.written.map_err(unwritable)?;
        let (compressed_sizes, _) = self.meters.finish()?;
        Ok((self.bytes, compressed_sizes))
    }

    fn write_unmeasured(&mut self, bytes: &[u8]) {
        if let Some(out) = &mut self.out
            && self.written.is_ok()
        {
            self.written = out.write_all(bytes);
        }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.meters.add(bytes, &mut []);
        self.checksum = self.checksum.map(|crc| crc32c::crc32c_append(crc, bytes));
        match &mut self.line {
            Some(line) => line.extend_from_slice(bytes),
            None => self.write_unmeasured(bytes),
        }
    }

    /// Writes bytes that are not a message, such as trailers or a line that cannot be decoded.
    pub fn write_other(&mut self, bytes: &[u8]) {
        self.write(bytes);
        // Outside a line of a dump, these bytes are an undecoded line, which must end.
        if self.framer.notation.is_some() && self.line.is_none() && !bytes.is_empty() {
            self.write_unmeasured(b"\n");
        }
    }

    /// Writes what follows a record's message: its new checksum, or else the `old` bytes.
    pub fn write_suffix(&mut self, old: &[u8]) {
        match self.checksum.take() {
            Some(crc) => self.write(&framing::stored_checksum(crc)),
            None => self.write(old),
        }
    }

    pub fn begin_input(&mut self, framer: Framer) {
        self.framer = framer;
        self.meters.begin_input(framer);
    }

    pub fn end_input(&mut self) {
        self.checksum = None;
        self.meters.end_unit();
    }

    pub fn begin_message(&mut self) {
        self.checksum = if self.framer.framing() == Framing::TfRecord { Some(0) } else { None };
        self.meters.begin_message();
    }

    pub fn end_message(&mut self) {
        self.meters.end_message();
    }

    pub fn begin_line(&mut self) {
        self.line = Some(Vec::new());
    }

    pub fn end_line(&mut self) {
        if let Some(line) = self.line.take()
            && let Some(notation) = self.framer.notation
        {
            self.write_unmeasured((notation.encode_line(&line) + "\n").as_bytes());
        }
    }
}
