//! gzip, zlib and zstd, recognised by content.

use std::fmt;
use std::io::{self, BufRead, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

/// The most that one compressed field is inflated to.
pub const MAX_INFLATED_BYTES: usize = 256 << 20;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zlib,
    Zstd,
}

#[derive(Debug)]
pub enum InflateError {
    TooLarge,
    UnknownCodec,
    Corrupt(io::Error),
}

impl Codec {
    /// The codec around a whole file. zlib is left out: its two bytes could begin a message.
    pub fn of_file(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"\x1f\x8b\x08") {
            return Some(Self::Gzip);
        }
        // Parallel compressors write a skippable frame first.
        let first_frame = match *head {
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d, ref rest @ ..] => {
                rest.get(u32::from_le_bytes([a, b, c, d]) as usize..)?
            }
            _ => head,
        };
        first_frame.starts_with(ZSTD_MAGIC).then_some(Self::Zstd)
    }

    /// The codec of bytes that are known to be compressed.
    pub fn of_field(payload: &[u8]) -> Option<Self> {
        match *payload {
            [method, flags, ..]
                if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 =>
            {
                Some(Self::Zlib)
            }
            _ => Self::of_file(payload),
        }
    }

    /// Reads every member or frame of `compressed`.
    pub fn reader<'a>(
        self,
        compressed: impl BufRead + Send + 'a,
    ) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(compressed)),
            Self::Zlib => Box::new(ZlibDecoder::new(compressed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(compressed)?),
        })
    }

    /// Appends to `inflated`, which never grows past `limit` by more than a byte.
    pub fn inflate(
        self,
        compressed: &[u8],
        inflated: &mut Vec<u8>,
        limit: usize,
    ) -> Result<(), InflateError> {
        let room = limit.saturating_sub(inflated.len()) as u64;
        self.reader(compressed)
            .and_then(|reader| reader.take(room + 1).read_to_end(inflated))
            .map_err(InflateError::Corrupt)?;
        if inflated.len() > limit { Err(InflateError::TooLarge) } else { Ok(()) }
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Gzip => "gzip",
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
        })
    }
}

impl fmt::Display for InflateError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(out, "it inflates to over {} MiB", MAX_INFLATED_BYTES >> 20),
            Self::UnknownCodec => write!(out, "it is not gzip, deflate or zstd"),
            Self::Corrupt(cause) => write!(out, "it cannot be inflated ({cause})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_cut_zlib_stream_is_an_error() {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&[7; 1000]).unwrap();
        let whole = encoder.finish().unwrap();
        assert_eq!(Codec::of_field(&whole), Some(Codec::Zlib));
        assert!(Codec::Zlib.inflate(&whole, &mut Vec::new(), 1000).is_ok());
        for kept in 2..whole.len() {
            assert!(Codec::Zlib.inflate(&whole[..kept], &mut Vec::new(), 1000).is_err(), "{kept}");
        }
    }

    #[test]
    fn a_skippable_frame_alone_is_not_zstd() {
        assert_eq!(Codec::of_file(b"P*M\x18\x01\0\0\0x\x28\xb5\x2f\xfd"), Some(Codec::Zstd));
        assert_eq!(Codec::of_file(b"P*M\x18\x01\0\0\0x\x08\x01"), None);
    }
}
