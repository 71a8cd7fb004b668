//! The codecs: how each is recognised and read.

use std::fmt;
use std::io::{self, BufRead, Read};

use flate2::bufread::{GzDecoder, GzEncoder, ZlibDecoder, ZlibEncoder};

use super::memory::require_room_for_block;

/// The most that one compressed field, or one Snappy block, is inflated to.
pub const MAX_INFLATED_BYTES: usize = 256 << 20;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The largest window that the format's own tool writes, with `--long=31`.
const ZSTD_MAX_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

/// How the bytes of an input are compressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// The codec is found from the start of each input.
    #[default]
    Auto,
    /// The bytes are not compressed.
    None,
    /// gzip, with any number of members.
    Gzip,
    /// zlib, which HTTP calls `deflate`.
    Zlib,
    /// zstd, with any number of frames.
    Zstd,
    /// Snappy, framed or as one block.
    Snappy,
}

impl Compression {
    /// Each variant, with the name that users type for it.
    pub const NAMES: [(&str, Self); 6] = [
        ("auto", Self::Auto),
        ("none", Self::None),
        ("gzip", Self::Gzip),
        ("zlib", Self::Zlib),
        ("zstd", Self::Zstd),
        ("snappy", Self::Snappy),
    ];

    /// The compression for an output file, from its extension: `.gz` or `.zst`. Any other name
    /// gives `Auto`, with which a trim writes plain bytes, unless its input must stay Snappy.
    pub fn of_path(path: &std::path::Path) -> Self {
        match path.extension() {
            Some(ending) if ending.eq_ignore_ascii_case("gz") => Self::Gzip,
            Some(ending) if ending.eq_ignore_ascii_case("zst") => Self::Zstd,
            _ => Self::Auto,
        }
    }
}

super::as_text::named_by_list!(Compression, "compression");

/// Whether the first bytes of an input show that it is compressed with a given codec.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeaderMatch {
    No,
    /// They could begin either this format or a protobuf message, so only decoding can tell.
    Possible,
    Certain,
    /// There are too few bytes to tell. Ask again with this many in total.
    Needs(usize),
}

impl HeaderMatch {
    fn is_possible_or_certain(self) -> bool {
        matches!(self, Self::Possible | Self::Certain)
    }
}

type Compressed<'a> = Box<dyn BufRead + Send + 'a>;
type Plain<'a> = Box<dyn Read + Send + 'a>;

/// One compressed format. Snappy has two: framed, and a single block.
#[derive(Debug)]
pub struct Codec {
    pub compression: Compression,
    /// Tests the first bytes of an input for this format.
    pub match_header: fn(&[u8]) -> HeaderMatch,
    open: for<'a> fn(Compressed<'a>) -> io::Result<Plain<'a>>,
    compress: fn(&[u8]) -> io::Result<Vec<u8>>,
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// An index into [`CODECS`], which fits in a single byte.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CodecId(u8);

impl CodecId {
    pub fn codec(self) -> &'static Codec {
        &CODECS[usize::from(self.0)]
    }
}

/// The first [`CODECS_WITH_MAGIC`] of these begin with a magic number.
pub static CODECS: [Codec; 5] = [
    Codec {
        compression: Compression::Gzip,
        match_header: |head| magic(head, b"\x1f\x8b\x08"),
        open: |input| Ok(JoinedStreams::reader(input, GzDecoder::new, GzDecoder::into_inner)),
        compress: |plain| read_all(GzEncoder::new(plain, flate2::Compression::default())),
    },
    Codec {
        compression: Compression::Zstd,
        match_header: match_zstd_header,
        open: |input| {
            let mut decoder = zstd::Decoder::with_buffer(input)?;
            decoder.window_log_max(ZSTD_MAX_WINDOW_LOG)?;
            Ok(Box::new(decoder))
        },
        compress: |plain| zstd::bulk::compress(plain, zstd::DEFAULT_COMPRESSION_LEVEL),
    },
    Codec {
        compression: Compression::Snappy,
        match_header: |head| magic(head, b"\xff\x06\0\0sNaPpY"),
        open: |input| Ok(Box::new(snap::read::FrameDecoder::new(input))),
        compress: |plain| read_all(snap::read::FrameEncoder::new(plain)),
    },
    Codec {
        compression: Compression::Zlib,
        match_header: match_zlib_header,
        open: |input| Ok(JoinedStreams::reader(input, ZlibDecoder::new, ZlibDecoder::into_inner)),
        compress: |plain| read_all(ZlibEncoder::new(plain, flate2::Compression::default())),
    },
    Codec {
        compression: Compression::Snappy,
        match_header: match_snappy_block_header,
        open: |input| {
            Ok(Box::new(SnappyBlock { input: Some(input), plain: io::Cursor::default() }))
        },
        compress: |plain| Ok(snap::raw::Encoder::new().compress_vec(plain)?),
    },
];

const CODECS_WITH_MAGIC: usize = 3;

fn magic(head: &[u8], magic: &[u8]) -> HeaderMatch {
    if head.starts_with(magic) { HeaderMatch::Certain } else { HeaderMatch::No }
}

/// A zlib header is two bytes, which as one number are a multiple of 31.
fn match_zlib_header(head: &[u8]) -> HeaderMatch {
    let &[method, flags, ..] = head else { return HeaderMatch::No };
    // The low four bits are 8 for deflate. A window of at most 32 KiB leaves the top bit clear.
    let is_deflate = method & 0x8f == 8;
    let has_valid_check = u16::from_be_bytes([method, flags]).is_multiple_of(31);
    if is_deflate && has_valid_check { HeaderMatch::Possible } else { HeaderMatch::No }
}

/// A zstd stream may begin with skippable frames. Their magic number could also begin a protobuf
/// message, so this skips them and looks for the magic number of a real frame.
fn match_zstd_header(head: &[u8]) -> HeaderMatch {
    /// A skippable frame begins with its magic and its length, in four bytes each.
    const HEADER_BYTES: usize = 8;
    let mut at = 0_usize;
    let mut rest = head;
    while let &[0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d, ..] = rest {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        at = at.saturating_add(HEADER_BYTES).saturating_add(length);
        rest = head.get(at..).unwrap_or_default();
    }
    if at > 0 && rest.len() < HEADER_BYTES && !rest.starts_with(ZSTD_MAGIC) {
        return HeaderMatch::Needs(at.saturating_add(HEADER_BYTES));
    }
    magic(rest, ZSTD_MAGIC)
}

/// A block has no magic number. `head` may be one if it decodes, or fails only by ending early.
fn match_snappy_block_header(head: &[u8]) -> HeaderMatch {
    /// Fewer bytes than this may decode by chance until they run out, which proves nothing.
    const TELLING_BYTES: usize = 64;
    let length = snap::raw::decompress_len(head).unwrap_or(0);
    if !(1..=MAX_INFLATED_BYTES).contains(&length)
        || head.len() > snap::raw::max_compress_len(length)
    {
        return HeaderMatch::No;
    }
    // The decoder allocates the whole block's length, even for a part of it. If there is not enough
    // memory for that, the block cannot be tested, and so cannot be ruled out.
    if require_room_for_block(length).is_err() {
        return HeaderMatch::Possible;
    }
    match snap::raw::Decoder::new().decompress_vec(head) {
        Ok(_) => HeaderMatch::Possible,
        Err(error) if has_run_out(&error) && head.len() >= TELLING_BYTES => HeaderMatch::Possible,
        Err(_) => HeaderMatch::No,
    }
}

/// Whether a Snappy block has failed only because its bytes ended too early.
fn has_run_out(error: &snap::Error) -> bool {
    match *error {
        // The literal fits in the output, so it is the input that is too short.
        snap::Error::Literal { len, dst_len, .. } => len <= dst_len,
        snap::Error::CopyRead { .. } | snap::Error::HeaderMismatch { .. } => true,
        _ => false,
    }
}

/// Any part of a block may refer to any earlier one, so it is decoded whole on the first read.
struct SnappyBlock<'a> {
    input: Option<Compressed<'a>>,
    plain: io::Cursor<Vec<u8>>,
}

impl Read for SnappyBlock<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(mut input) = self.input.take() {
            let length = snap::raw::decompress_len(input.fill_buf()?)?;
            if length > MAX_INFLATED_BYTES {
                return Err(io::Error::other(InflateError::TooLarge.to_string()));
            }
            require_room_for_block(length)?;
            let mut block = Vec::new();
            input.take(snap::raw::max_compress_len(length) as u64 + 1).read_to_end(&mut block)?;
            match snap::raw::Decoder::new().decompress_vec(&block) {
                Ok(plain) => self.plain = io::Cursor::new(plain),
                Err(error) if has_run_out(&error) => {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                Err(error) => return Err(error.into()),
            }
        }
        self.plain.read(buffer)
    }
}

/// Reads gzip or zlib streams that follow one another. Zeros may follow each, as tapes and block
/// devices leave them. `begin` makes the decoder of one stream, and `end` takes the remaining input
/// back from that decoder.
struct JoinedStreams<'a, D> {
    decoder: Option<D>,
    begin: fn(Compressed<'a>) -> D,
    end: fn(D) -> Compressed<'a>,
}

impl<'a, D: Read + Send + 'a> JoinedStreams<'a, D> {
    fn reader(
        input: Compressed<'a>,
        begin: fn(Compressed<'a>) -> D,
        end: fn(D) -> Compressed<'a>,
    ) -> Plain<'a> {
        Box::new(Self { decoder: Some(begin(input)), begin, end })
    }
}

impl<D: Read> Read for JoinedStreams<'_, D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let count = decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(ended) = self.decoder.take() {
                let mut rest = (self.end)(ended);
                skip_zeros(&mut rest)?;
                if !rest.fill_buf()?.is_empty() {
                    self.decoder = Some((self.begin)(rest));
                }
            }
        }
        Ok(0)
    }
}

fn skip_zeros(input: &mut impl BufRead) -> io::Result<()> {
    loop {
        let zeros = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(());
        }
        input.consume(zeros);
    }
}

#[derive(Debug)]
pub enum InflateError {
    TooLarge,
    UnknownCodec,
    Corrupt(io::Error),
}

impl Codec {
    /// The codec whose magic `bytes` begin with.
    pub fn by_magic(bytes: &[u8]) -> Option<&'static Self> {
        // The other codecs never answer `Certain`, and testing for them takes time.
        CODECS[..CODECS_WITH_MAGIC]
            .iter()
            .find(|codec| (codec.match_header)(bytes) == HeaderMatch::Certain)
    }

    /// The codec of a field or record that is known to be compressed: gzip, zstd or zlib.
    pub fn of_field(payload: &[u8]) -> Option<&'static Self> {
        let mut codecs = CODECS.iter().filter(|codec| codec.compression != Compression::Snappy);
        codecs.find(|codec| (codec.match_header)(payload).is_possible_or_certain())
    }

    /// The form of Snappy that `bytes` are or may be in.
    pub fn of_snappy(bytes: &[u8]) -> Option<&'static Self> {
        let mut codecs = CODECS.iter().filter(|codec| codec.compression == Compression::Snappy);
        codecs.find(|codec| (codec.match_header)(bytes).is_possible_or_certain())
    }

    pub fn id(&self) -> CodecId {
        let is_same = |other: &Self| std::ptr::eq(other, self);
        CodecId(CODECS.iter().position(is_same).unwrap_or(0) as u8)
    }

    /// Inflates the body of a compressed record into `inflated`, and returns the codec that did it.
    /// A Snappy block has no magic number, so it is known only by inflating.
    pub fn inflate_record(
        body: &[u8],
        inflated: &mut Vec<u8>,
    ) -> Result<&'static Self, InflateError> {
        let mut failure = InflateError::UnknownCodec;
        for codec in &CODECS {
            let header_match = (codec.match_header)(body);
            if !header_match.is_possible_or_certain() {
                continue;
            }
            inflated.clear();
            match codec.inflate(body, inflated, MAX_INFLATED_BYTES) {
                Ok(()) => return Ok(codec),
                Err(error) if header_match == HeaderMatch::Certain => return Err(error),
                // Of the two codecs without a magic number, only zlib has a header, so only its
                // error is worth reporting.
                Err(error) if codec.compression == Compression::Zlib => failure = error,
                Err(_) => {}
            }
        }
        Err(failure)
    }

    /// `plain` in this codec, at its usual level.
    pub fn compress(&self, plain: &[u8]) -> io::Result<Vec<u8>> {
        (self.compress)(plain)
    }

    /// Reads every member or frame of `compressed`.
    pub fn reader<'a>(&self, compressed: impl BufRead + Send + 'a) -> io::Result<Plain<'a>> {
        (self.open)(Box::new(compressed))
    }

    /// Appends to `inflated`, which never grows past `limit` by more than a byte.
    pub fn inflate(
        &self,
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

impl fmt::Display for InflateError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(out, "it inflates to over {} MiB", MAX_INFLATED_BYTES >> 20),
            Self::UnknownCodec => write!(out, "it is not gzip, deflate, zstd or Snappy"),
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
        let codec = Codec::of_field(&whole).unwrap();
        assert!(codec.inflate(&whole, &mut Vec::new(), 1000).is_ok());
        for kept in 2..whole.len() {
            assert!(codec.inflate(&whole[..kept], &mut Vec::new(), 1000).is_err(), "{kept}");
        }
    }

    #[test]
    fn a_skippable_frame_alone_is_not_zstd() {
        assert_eq!(match_zstd_header(b"P*M\x18\x01\0\0\0x\x28\xb5\x2f\xfd"), HeaderMatch::Certain);
        assert_eq!(match_zstd_header(b"P*M\x18\x01\0\0\0x\x08\x01"), HeaderMatch::Needs(17));
        assert_eq!(
            match_zstd_header(b"P*M\x18\x01\0\0\0x\x08\x01\x08\x01\x08\x01\x08\x01"),
            HeaderMatch::No
        );
    }
}
