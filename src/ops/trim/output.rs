//! The file that a trim writes, compressed as a whole if that was asked for.

use std::io::{self, Write};

use flate2::write::GzEncoder;

use crate::base::compression::{Compression, MAX_INFLATED_BYTES};
use crate::base::error::{Error, Result};
use crate::count::cost::Cost;

pub struct CountingWriter<'w> {
    out: &'w mut (dyn Write + Send),
    bytes: u64,
}

impl Write for CountingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out.write(bytes)?;
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub enum OutputWriter<'w> {
    Plain(CountingWriter<'w>),
    Gzip(Box<GzEncoder<CountingWriter<'w>>>),
    Zstd(zstd::Encoder<'static, CountingWriter<'w>>),
    /// A block begins with its length, so all of it is held until the end.
    SnappyBlock(Vec<u8>, CountingWriter<'w>),
}

impl<'w> OutputWriter<'w> {
    /// If `cost` has the same codec as `compression`, its level is used in place of the default.
    pub fn new(
        out: &'w mut (dyn Write + Send),
        compression: Compression,
        cost: Option<Cost>,
    ) -> Result<Self> {
        let level = |usual: Cost| match cost {
            Some(cost) if cost.codec == usual.codec => cost.level,
            _ => usual.level,
        };
        let out = CountingWriter { out, bytes: 0 };
        match compression {
            Compression::Auto | Compression::None => Ok(Self::Plain(out)),
            Compression::Gzip => {
                let level = flate2::Compression::new(level(Cost::GZIP).into());
                Ok(Self::Gzip(GzEncoder::new(out, level).into()))
            }
            Compression::Zstd => zstd::Encoder::new(out, level(Cost::ZSTD).into())
                .map(Self::Zstd)
                .map_err(unwritable),
            Compression::Snappy => Ok(Self::SnappyBlock(Vec::new(), out)),
            other => Err(Error::usage(format!(
                "a trimmed file can be gzip, zstd or snappy, but not {other}"
            ))),
        }
    }

    /// Ends any compressed stream, and returns the number of bytes that were written.
    pub fn finish(self) -> Result<u64> {
        let out = match self {
            Self::Plain(out) => Ok(out),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
            Self::SnappyBlock(plain, out) => write_block(&plain, out),
        };
        let mut out = out.map_err(unwritable)?;
        out.flush().map_err(unwritable)?;
        Ok(out.bytes)
    }

    fn inner(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(out) => out,
            Self::Gzip(encoder) => encoder,
            Self::Zstd(encoder) => encoder,
            Self::SnappyBlock(plain, _) => plain,
        }
    }
}

impl Write for OutputWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Self::SnappyBlock(plain, _) = self
            && plain.len() + bytes.len() > MAX_INFLATED_BYTES
        {
            return Err(io::Error::other("it is too large for one Snappy block"));
        }
        self.inner().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}

fn write_block<'w>(plain: &[u8], mut out: CountingWriter<'w>) -> io::Result<CountingWriter<'w>> {
    out.write_all(&snap::raw::Encoder::new().compress_vec(plain)?)?;
    Ok(out)
}

pub fn unwritable(cause: io::Error) -> Error {
    Error::io("cannot write the result", cause)
}
