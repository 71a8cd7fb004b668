//! Writing a profile as a pprof. The field numbers are those of `profile.proto`.

mod stacks;

use std::io::{self, BufWriter, Write};

use ahash::RandomState;
use flate2::Compression;
use flate2::write::GzEncoder;
use indexmap::IndexSet;
use prost::Message;

use self::stacks::Stacks;
use super::rendering::Rendering;
use crate::base::text::{counted, printable};
use crate::base::wire;
use crate::profile::Profile;

/// The name and the unit of each value of a sample. `encode` writes the values in this order.
pub const SAMPLE_TYPES: [(&str, &str); 5] = [
    ("protos", "count"),
    ("max_size", "bytes"),
    ("min_size", "bytes"),
    ("median", "bytes"),
    ("total_size", "bytes"),
];
/// This is added if costs were measured. It comes last, since pprof shows the last type by default.
const COMPRESSED_SIZE: (&str, &str) = ("compressed_size", "bytes");
const MAPPING_ID: u64 = 1;

/// The field numbers of pprof's own `Profile` message.
pub mod field {
    pub const SAMPLE_TYPE: u32 = 1;
    pub const SAMPLE: u32 = 2;
    pub const MAPPING: u32 = 3;
    pub const LOCATION: u32 = 4;
    pub const FUNCTION: u32 = 5;
    pub const STRING_TABLE: u32 = 6;
}

/// The strings and numbers of pprof's `Profile`. They are written last, when all strings are known.
#[derive(Message)]
struct ScalarFields {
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

/// `system_name` is left out: with it, pprof treats names as C++ symbols and strips their brackets.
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
    let has_lost_bytes = rendering.focus.is_none() && stacks.total_bytes() != profile.total_bytes();
    if has_lost_bytes || !stacks.is_valid() {
        let message = "the pprof would not be valid; this is a bug in protoprofile";
        return Err(io::Error::other(message));
    }
    let comments = comments(profile, warnings);
    if rendering.is_uncompressed {
        return encode(profile, &stacks, &comments, rendering, out);
    }
    // Gzip's default level would take a twentieth of a large trace's run, to save a few kB.
    let mut compressed = BufWriter::new(GzEncoder::new(out, Compression::new(2)));
    encode(profile, &stacks, &comments, rendering, &mut compressed)?;
    compressed.into_inner()?.finish()?;
    Ok(())
}

/// The string table of a pprof.
#[derive(Default)]
struct Strings<'a>(IndexSet<&'a str, RandomState>);

impl<'a> Strings<'a> {
    fn index(&mut self, text: &'a str) -> u64 {
        let (index, _) = self.0.insert_full(text);
        index as u64
    }
}

fn write_field(number: u32, message: &impl Message, out: &mut dyn Write) -> io::Result<()> {
    // Every field of `Profile` has a tag of one byte.
    out.write_all(&[wire::Tag::new(number, wire::LENGTH).0 as u8])?;
    out.write_all(&message.encode_length_delimited_to_vec())
}

fn encode(
    profile: &Profile,
    stacks: &Stacks,
    comments: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut strings = Strings::default();
    // pprof requires the first string to be empty.
    strings.index("");
    let mut sample_types = Vec::from(SAMPLE_TYPES);
    if profile.cost.is_some() {
        sample_types.push(COMPRESSED_SIZE);
    }
    for (name, unit) in sample_types {
        let sample_type = ValueType { name: strings.index(name), unit: strings.index(unit) };
        write_field(field::SAMPLE_TYPE, &sample_type, out)?;
    }
    // Perfetto's UI recognises a pprof only if a whole sample lies in its first 128 bytes. So the
    // samples come early, and the first is the shortest.
    for sample in &stacks.samples {
        let sizes = sample.figures;
        let mut values = vec![sizes.count, sizes.max, sizes.min, sizes.median, sizes.total];
        if profile.cost.is_some() {
            values.push(sample.compressed_bytes);
        }
        let location_ids = stacks.frames_of(sample);
        write_field(field::SAMPLE, &PprofSample { location_ids, values }, out)?;
    }
    let mapping = Mapping {
        id: MAPPING_ID,
        filename: strings.index(profile.root_type().unwrap_or("protobuf")),
        has_functions: true,
        has_filenames: true,
        has_line_numbers: true,
    };
    write_field(field::MAPPING, &mapping, out)?;
    for (id, frame) in (1..).zip(&stacks.frames) {
        let line = SourceLine { function_id: id, line: frame.line };
        write_field(field::LOCATION, &PprofLocation { id, mapping_id: MAPPING_ID, line }, out)?;
        let name = strings.index(&frame.name);
        let filename = strings.index(frame.file.as_deref().unwrap_or_default());
        let function = Function { id, name, filename, start_line: frame.line };
        write_field(field::FUNCTION, &function, out)?;
    }
    let scalars = ScalarFields {
        comments: comments.iter().map(|comment| strings.index(comment)).collect(),
        time_nanos: rendering.time_nanos,
        strings: strings.0.into_iter().map(str::to_owned).collect(),
    };
    out.write_all(&scalars.encode_to_vec())
}

/// pprof prints these in its header.
fn comments(profile: &Profile, warnings: &[String]) -> Vec<String> {
    let mut comments = vec![format!("Root type: {}", profile.root_type().unwrap_or("none"))];
    if let Some(basis) = profile.cost {
        comments.push(format!("Compressed with: {basis}"));
    }
    let places = profile.remarks.damage_count();
    if places > 0 {
        comments.push(format!("Warning: the input is damaged in {}", counted(places, "place")));
    }
    comments.extend(warnings.iter().map(|warning| format!("Warning: {}", printable(warning))));
    comments
}

/// Whether an uncompressed pprof begins with `SAMPLE_TYPES`, as ours and Perfetto's do.
pub fn is_size_profile(pprof: &[u8]) -> bool {
    let nth_payload = |number, index| {
        let mut fields = wire::fields(pprof).filter(|field| field.tag.number() == number);
        fields.nth(index).map(|field| field.payload)
    };
    let name_of_type = |index| {
        let sample_type = ValueType::decode(nth_payload(field::SAMPLE_TYPE, index)?).ok()?;
        nth_payload(field::STRING_TABLE, usize::try_from(sample_type.name).ok()?)
    };
    let mut expected = SAMPLE_TYPES.iter().enumerate();
    expected.all(|(index, (name, _))| name_of_type(index) == Some(name.as_bytes()))
}
