//! JSON in records that each have a four-byte length prefix, and may be compressed. The
//! OpenTelemetry Collector's file exporter writes these when it compresses.

use std::io::{self, BufRead, Read};

use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::input::syntax::Syntax;
use crate::input::{Source, reader_from_fn};

const LENGTH_BYTES: usize = 4;
/// This much of a record shows whether it is JSON.
const SAMPLE_BYTES: u64 = 256;

/// The first bytes of the JSON in the first record of `source`, or `None` if it is no such record.
pub fn begins_json_records(source: &mut Source) -> Option<Vec<u8>> {
    /// Enough for one zstd block, since zstd gives no output until it has a whole block.
    const BLOCK_BYTES: usize = 160 << 10;
    const MAGIC_BYTES: usize = 10;
    let (&length, body) = source.peek(LENGTH_BYTES + MAGIC_BYTES).split_first_chunk()?;
    let length = u32::from_be_bytes(length) as usize;
    let codec = Codec::by_magic(body);
    if length > MAX_INFLATED_BYTES || (codec.is_none() && !body.starts_with(b"{")) {
        return None;
    }
    let body = &source.peek(LENGTH_BYTES + length.min(BLOCK_BYTES))[LENGTH_BYTES..];
    let is_whole = body.len() == length;
    if codec.is_none() && is_whole && !body.trim_ascii_end().ends_with(b"}") {
        return None;
    }
    let plain = match codec {
        Some(codec) => codec.reader(body).ok()?,
        None => Box::new(body),
    };
    let mut start = Vec::new();
    plain.take(SAMPLE_BYTES).read_to_end(&mut start).ok()?;
    if Syntax::of(&start) == Some(Syntax::Json) { Some(start) } else { None }
}

/// The JSON in the records of `source`, with a line break after each.
pub fn json_of_records(source: Source<'_>) -> Source<'_> {
    source.decoded("record".into(), |mut records| {
        Ok(reader_from_fn(move |json| {
            if records.peek(1).is_empty() {
                return Ok(false);
            }
            *json = next_record(&mut records)?;
            Ok(true)
        }))
    })
}

fn next_record(records: &mut Source) -> io::Result<Vec<u8>> {
    let mut length = [0; LENGTH_BYTES];
    records.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length) as usize;
    if length > MAX_INFLATED_BYTES {
        return Err(io::Error::other("a record's length is absurd"));
    }
    let body = records.peek(length).get(..length).ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut json = Vec::new();
    match Codec::by_magic(body) {
        Some(codec) => codec
            .inflate(body, &mut json, MAX_INFLATED_BYTES)
            .map_err(|cause| io::Error::other(cause.to_string()))?,
        None => json.extend_from_slice(body),
    }
    records.consume(length);
    if !json.ends_with(b"\n") {
        json.push(b'\n');
    }
    Ok(json)
}
