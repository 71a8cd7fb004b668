//! The inputs of the benchmark, made from a trace in a temporary folder.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use prost::encoding::{decode_varint, encode_varint};
use serde_json::json;

/// Perfetto compresses about this much into one packet.
const COMPRESSED_PACKET_BYTES: usize = 500_000;

pub struct Inputs {
    folder: tempfile::TempDir,
    bytes: usize,
}

pub fn field(number: u64, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_varint(number << 3 | 2, &mut bytes);
    encode_varint(payload.len() as u64, &mut bytes);
    bytes.extend(payload);
    bytes
}

/// The packets, each with its one byte of tag.
fn packets(mut trace: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let mut payload = trace.get(1..)?;
        let length = decode_varint(&mut payload).ok()? as usize;
        trace.split_off(..trace.len() - payload.len() + length)
    })
}

/// The packets that `trace` begins with, up to the first that passes `bytes`. That one may be large.
pub fn first_packets(trace: &[u8], bytes: usize) -> &[u8] {
    let mut end = 0;
    packets(trace).find(|packet| {
        end += packet.len();
        end >= bytes
    });
    &trace[..end]
}

pub fn packets_as_records(trace: &[u8]) -> Vec<u8> {
    packets(trace).flat_map(|packet| &packet[1..]).copied().collect()
}

impl Inputs {
    pub fn new(bytes: usize) -> io::Result<Self> {
        Ok(Self { folder: tempfile::tempdir()?, bytes })
    }

    /// The file is synced, so that writing it back does not compete with the runs.
    fn create(
        &self,
        name: &str,
        fill: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let path = self.folder.path().join(name);
        let file = File::create(&path)?;
        fill(&file).and_then(|()| file.sync_all()).map(|()| path)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        self.create(name, |mut file| file.write_all(bytes))
    }

    fn copies(&self, name: &str, unit: &[u8], count: usize) -> io::Result<PathBuf> {
        self.create(name, |mut file| (0..count).try_for_each(|_| file.write_all(unit)))
    }

    pub fn repeated(&self, name: &str, unit: &[u8], scale: usize) -> io::Result<PathBuf> {
        self.copies(name, unit, self.bytes.div_ceil(unit.len()) * scale)
    }

    /// zstd's window is kept too short to see that the trace repeats.
    pub fn compressed(&self, codec: &str, plain: &Path) -> io::Result<PathBuf> {
        let mut plain = File::open(plain)?;
        self.create(codec, |file| {
            if codec == "gzip" {
                let mut encoder = flate2::write::GzEncoder::new(file, Compression::default());
                return io::copy(&mut plain, &mut encoder).and_then(|_| encoder.try_finish());
            }
            let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.window_log(20)?;
            io::copy(&mut plain, &mut encoder).and_then(|_| encoder.do_finish())
        })
    }

    pub fn with_compressed_packets(&self, trace: &[u8]) -> io::Result<PathBuf> {
        let mut wrappers = Vec::new();
        let mut rest = trace;
        while let run @ [_, ..] = first_packets(rest, COMPRESSED_PACKET_BYTES) {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(run)?;
            wrappers.extend(field(1, &field(50, &encoder.finish()?)));
            rest = &rest[run.len()..];
        }
        self.copies("compressed-packets", &wrappers, self.bytes.div_ceil(trace.len()))
    }

    /// An OTLP export whose spans all lie in one top-level field.
    pub fn otlp_batch(&self) -> io::Result<PathBuf> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text = |longest| vec![b'a'; rng.usize(3..longest)];
        let mut spans = Vec::new();
        while spans.len() < self.bytes {
            let mut span =
                [field(1, &[0xee; 16]), field(2, &[0xee; 8]), field(5, &text(20))].concat();
            for _ in text(8) {
                span.extend(field(
                    9,
                    &[field(1, &text(20)), field(2, &field(1, &text(60)))].concat(),
                ));
            }
            spans.extend(field(2, &span));
        }
        self.write("otlp", &field(1, &field(2, &spans)))
    }

    /// OTLP exports in JSON, each on a line and about 1 kB as binary. They have a tenth of the usual size.
    pub fn otlp_json_lines(&self) -> io::Result<PathBuf> {
        let span = |index: u64| {
            let attribute = |key: &str| json!({"key": key, "value": {"stringValue": format!("{key} of {index}")}});
            json!({
            "name": "GET /cart",
            "startTimeUnixNano": (1_700_000_000_000_000_000 + index).to_string(),
            "attributes": (["http.route", "net.peer", "user"].map(attribute)),
            })
        };
        let spans = Vec::from_iter((0..9).map(span));
        let line = format!("{}\n", json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}));
        self.copies("json", line.as_bytes(), self.bytes / 10 / line.len())
    }

    /// A trace of small packets that hardly ever have the same tags and lengths.
    pub fn shapeless(&self) -> io::Result<PathBuf> {
        /// The varint fields of `TracePacket` and of `TrackEvent`.
        const NUMBERS: [&[u64]; 2] = [&[3, 8, 10, 13], &[1, 2, 3, 9, 10, 11, 12]];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut trace = Vec::new();
        while trace.len() < self.bytes {
            let [packet, event] = NUMBERS.map(|numbers| {
                let mut fields = Vec::new();
                for _ in 0..rng.usize(4..9) {
                    encode_varint(numbers[rng.usize(..numbers.len())] << 3, &mut fields);
                    encode_varint(rng.u64(..) >> rng.u32(20..64), &mut fields);
                }
                fields
            });
            trace.extend(field(1, &[packet, field(11, &event)].concat()));
        }
        self.write("shapeless", &trace)
    }

    /// A folder of `count` copies of `trace`, and one file of them all.
    pub fn small_files(
        &self,
        name: &str,
        trace: &[u8],
        count: usize,
    ) -> io::Result<(PathBuf, PathBuf)> {
        let folder = self.folder.path().join(name);
        std::fs::create_dir(&folder)?;
        (0..count).try_for_each(|index| std::fs::write(folder.join(index.to_string()), trace))?;
        Ok((folder, self.copies(&format!("{name}-joined"), trace, count)?))
    }

    pub fn zipped(&self, folder: &Path) -> io::Result<PathBuf> {
        self.create("zip", |file| {
            let mut zip = zip::ZipWriter::new(file);
            for entry in folder.read_dir()? {
                let path = entry?.path();
                let name = path.file_name().unwrap_or_default().display().to_string();
                zip.start_file(name, zip::write::SimpleFileOptions::default())?;
                io::copy(&mut File::open(path)?, &mut zip)?;
            }
            Ok(zip.finish().map(drop)?)
        })
    }
}
