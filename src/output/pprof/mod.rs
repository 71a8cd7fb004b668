//! The pprof. The field numbers are those of `profile.proto`.

mod stacks;

use std::io::{self, BufWriter, Write};

use ahash::AHashMap;
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use self::stacks::Stacks;
use super::rendering::Rendering;
use crate::base::text::counted;
use crate::base::wire;
use crate::profile::Profile;

pub const SAMPLE_TYPES: [(&str, &str); 5] = [
    ("protos", "count"),
    ("max_size", "bytes"),
    ("min_size", "bytes"),
    ("median", "bytes"),
    ("total_size", "bytes"),
];
/// The last sample type, and so the one that pprof shows, if costs were measured.
const COMPRESSED_SIZE: (&str, &str) = ("compressed_size", "bytes");
const MAPPING_ID: u64 = 1;

/// The fields of `Profile`.
mod field {
    pub const SAMPLE_TYPE: u32 = 1;
    pub const SAMPLE: u32 = 2;
    pub const MAPPING: u32 = 3;
    pub const LOCATION: u32 = 4;
    pub const FUNCTION: u32 = 5;
    pub const STRING_TABLE: u32 = 6;
}

/// The fields of `Profile` that are no messages, and come last.
#[derive(Message)]
struct Rest {
    #[prost(string, repeated, tag = "6")]
    strings: Vec<String>,
    #[prost(int64, optional, tag = "9")]
    time_nanos: Option<i64>,
    #[prost(uint64, repeated, packed = "false", tag = "13")]
    comments: Vec<u64>,
}

#[derive(Message)]
struct ValueType {
    #[prost(uint64, tag = "1")]
    name: u64,
    #[prost(uint64, tag = "2")]
    unit: u64,
}

#[derive(Message)]
struct PprofSample {
    #[prost(uint32, repeated, tag = "1")]
    location_ids: Vec<u32>,
    #[prost(uint64, repeated, tag = "2")]
    values: Vec<u64>,
}

/// Without a name and these three flags, pprof looks for a binary to symbolise, and complains.
#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "5")]
    filename: u64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
    #[prost(bool, tag = "8")]
    has_filenames: bool,
    #[prost(bool, tag = "9")]
    has_line_numbers: bool,
}

#[derive(Message)]
struct PprofLocation {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(message, required, tag = "4")]
    line: SourceLine,
}

#[derive(Message)]
struct SourceLine {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(uint32, tag = "2")]
    line: u32,
}

/// `system_name` is left out: with it, pprof takes names for C++ and strips their brackets.
#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    name: u64,
    #[prost(uint64, tag = "4")]
    filename: u64,
    #[prost(uint32, tag = "5")]
    start_line: u32,
}

pub fn write(
    profile: &Profile,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let stacks = Stacks::new(profile, rendering);
    validate(&stacks, rendering.focus.is_none().then(|| profile.total_bytes()))?;
    let comments = comments(profile, warnings);
    if rendering.is_uncompressed {
        return encode(profile, &stacks, &comments, rendering, out);
    }
    // The usual level takes a twentieth of the whole run on a large trace, to save a few kB.
    let mut compressed = BufWriter::new(GzEncoder::new(out, Compression::new(2)));
    encode(profile, &stacks, &comments, rendering, &mut compressed)?;
    compressed.into_inner()?.finish().map(drop)
}

/// What pprof requires of samples, and that no byte is lost. A failure is a bug.
fn validate(stacks: &Stacks, total_bytes: Option<u64>) -> io::Result<()> {
    let is_sound = |sample: &stacks::SampledStack| {
        let mut frames = stacks.frames_of(sample).peekable();
        frames.peek().is_some()
            && frames.all(|id| (1..=stacks.frames.len()).contains(&(id as usize)))
            && [sample.figures.total, sample.figures.max]
                .iter()
                .all(|&value| i64::try_from(value).is_ok())
    };
    let sum: u64 = stacks.samples.iter().map(|sample| sample.figures.total).sum();
    if stacks.samples.iter().all(is_sound)
        && stacks.frames.iter().all(|frame| !frame.name.is_empty())
        && total_bytes.is_none_or(|total| total == sum)
    {
        return Ok(());
    }
    Err(io::Error::other("the pprof would not be valid; this is a bug in protoprofile"))
}

#[derive(Default)]
struct Strings<'a> {
    in_order: Vec<&'a str>,
    indexes: AHashMap<&'a str, u64>,
}

impl<'a> Strings<'a> {
    fn index(&mut self, text: &'a str) -> u64 {
        *self.indexes.entry(text).or_insert_with(|| {
            self.in_order.push(text);
            self.in_order.len() as u64 - 1
        })
    }
}

fn encode(
    profile: &Profile,
    stacks: &Stacks,
    comments: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    fn put(number: u32, message: &impl Message, out: &mut dyn Write) -> io::Result<()> {
        // Every field of `Profile` has a tag of one byte.
        out.write_all(&[wire::Tag::new(number, wire::LENGTH).0 as u8])?;
        out.write_all(&message.encode_length_delimited_to_vec())
    }
    let mut strings = Strings::default();
    strings.index("");
    for (name, unit) in SAMPLE_TYPES.into_iter().chain(profile.cost.map(|_| COMPRESSED_SIZE)) {
        put(
            field::SAMPLE_TYPE,
            &ValueType { name: strings.index(name), unit: strings.index(unit) },
            out,
        )?;
    }
    // Perfetto's UI knows a pprof by a whole sample in its first 128 bytes. The first is the shortest.
    for sample in &stacks.samples {
        let sizes = sample.figures;
        let mut values = vec![sizes.count, sizes.max, sizes.min, sizes.median, sizes.total];
        values.extend(profile.cost.map(|_| sample.compressed_bytes));
        put(
            field::SAMPLE,
            &PprofSample { location_ids: stacks.frames_of(sample).collect(), values },
            out,
        )?;
    }
    let filename = strings.index(profile.root_type().unwrap_or("protobuf"));
    let mapping = Mapping {
        id: MAPPING_ID,
        filename,
        has_functions: true,
        has_filenames: true,
        has_line_numbers: true,
    };
    put(field::MAPPING, &mapping, out)?;
    for (id, frame) in (1..).zip(&stacks.frames) {
        let (file, line) = frame.source.as_ref().map_or(("", 0), |(file, line)| (file, *line));
        put(
            field::LOCATION,
            &PprofLocation {
                id,
                mapping_id: MAPPING_ID,
                line: SourceLine { function_id: id, line },
            },
            out,
        )?;
        let name = strings.index(&frame.name);
        let filename = strings.index(file);
        put(field::FUNCTION, &Function { id, name, filename, start_line: line }, out)?;
    }
    let rest = Rest {
        comments: comments.iter().map(|comment| strings.index(comment)).collect(),
        time_nanos: rendering.time_nanos,
        strings: strings.in_order.into_iter().map(str::to_owned).collect(),
    };
    out.write_all(&rest.encode_to_vec())
}

/// pprof prints these in its header.
fn comments(profile: &Profile, warnings: &[String]) -> Vec<String> {
    let mut comments = vec![format!("Root type: {}", profile.root_type().unwrap_or("none"))];
    comments.extend(profile.cost.map(|basis| format!("Compressed with: {basis}")));
    if let places @ 1.. = profile.remarks.damage_count() {
        comments.push(format!("Warning: the input is damaged in {}", counted(places, "place")));
    }
    let warnings = warnings.iter().map(|warning| crate::base::text::printable(warning));
    comments.extend(warnings.map(|warning| format!("Warning: {warning}")));
    comments
}

/// Whether an uncompressed pprof holds sizes, as ours and those of Perfetto's tool do.
pub fn is_size_profile(pprof: &[u8]) -> bool {
    let payloads = |number| {
        wire::fields(pprof)
            .filter(move |field| field.tag.number() == number)
            .map(|field| field.payload)
    };
    let types = payloads(field::SAMPLE_TYPE).take(SAMPLE_TYPES.len());
    let indexes =
        Vec::from_iter(types.map_while(|bytes| Some(ValueType::decode(bytes).ok()?.name)));
    let mut names = [None; SAMPLE_TYPES.len()];
    let last_index = indexes.iter().copied().max().unwrap_or(0);
    for (index, string) in (0..=last_index).zip(payloads(field::STRING_TABLE)) {
        let named = names.iter_mut().zip(&indexes).filter(|&(_, &own)| own == index);
        named.for_each(|(name, _)| *name = Some(string));
    }
    names == SAMPLE_TYPES.map(|(name, _)| Some(name.as_bytes()))
}
