//! How well a sample fits a message type. Occurrences count, not bytes: by bytes, any file with
//! one large field fits any type that has a `bytes` field of that number.

use std::hash::{DefaultHasher, Hash, Hasher};

use ahash::AHashSet;

use super::sample::{HEAD_BYTES, Sample};
use crate::dialect::perfetto;
use crate::schema::{Definitions, Kind, MessageId, Root, Scalar};
use crate::text;
use crate::wire::{self, Fault};

const MAX_LEVELS: usize = 100;
/// A head holds too few fields for this many to be 1% of them.
const HOPELESS: u64 = HEAD_BYTES as u64 / 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Score {
    /// Fields of the schema that were recognised.
    pub distinct: usize,
    /// Occurrences whose number the type knows.
    pub known: u64,
    /// Wrong wire types, damage other than a cut, and strings that are not text.
    pub against: u64,
    /// The type is `Trace`, and most top-level fields are sound packets with Perfetto's stamps.
    pub is_trace: bool,
}

impl Score {
    pub fn fits(&self) -> bool {
        self.is_trace || self.distinct > 0 && self.against * 100 <= self.known
    }
}

struct Scorer<'d> {
    definitions: &'d Definitions,
    score: Score,
    recognised: AHashSet<(MessageId, u32)>,
    /// A hash of each path that was recognised, if those are wanted.
    paths: Option<AHashSet<u64>>,
}

pub fn score(root: &Root, sample: &Sample) -> Score {
    let mut score = Scorer::run(root, sample, None).score;
    score.is_trace = &**root.name() == perfetto::TRACE && is_trace(root, sample);
    score
}

/// Equal for two types if they give the sample the same paths.
pub fn paths(root: &Root, sample: &Sample) -> AHashSet<u64> {
    Scorer::run(root, sample, Some(AHashSet::new())).paths.unwrap_or_default()
}

fn is_trace(trace: &Root, sample: &Sample) -> bool {
    const STAMPS: [wire::Tag; 3] =
        [perfetto::TRUSTED_UID, perfetto::TIMESTAMP, perfetto::SEQUENCE_ID];
    let is_stamp = |tag| STAMPS.contains(&tag) || perfetto::COMPRESSED_PACKETS.contains(&tag);
    let definitions = &trace.definitions;
    let packet =
        definitions.field_for(Some(trace.message), perfetto::PACKET).and_then(|it| it.message());
    let Some(packet) = packet else { return false };
    let mut scorer = Scorer::new(definitions, None);
    let (mut fields, mut stamped) = (0, 0);
    for field in sample.messages.iter().flat_map(|message| wire::fields(&message.bytes)) {
        fields += 1;
        if field.tag == perfetto::PACKET && wire::fields(field.payload).any(|it| is_stamp(it.tag)) {
            scorer.score.against = 0;
            scorer.message(packet, field.payload, field.payload.len() as u64, 0, 0);
            stamped += usize::from(scorer.score.against == 0);
        }
    }
    stamped > fields / 2
}

impl<'d> Scorer<'d> {
    fn new(definitions: &'d Definitions, paths: Option<AHashSet<u64>>) -> Self {
        Self { definitions, score: Score::default(), recognised: AHashSet::new(), paths }
    }

    fn run(root: &'d Root, sample: &Sample, paths: Option<AHashSet<u64>>) -> Self {
        let mut scorer = Self::new(&root.definitions, paths);
        for message in &sample.messages {
            scorer.message(root.message, &message.bytes, message.declared, 0, 0);
        }
        scorer.score.distinct = scorer.recognised.len();
        scorer
    }

    /// `bytes` are the first of a message's `declared` bytes.
    fn message(
        &mut self,
        id: MessageId,
        mut bytes: &[u8],
        mut declared: u64,
        path: u64,
        level: usize,
    ) {
        while !bytes.is_empty() && self.score.against < HOPELESS {
            let (tag, payload, length, taken) = match (wire::field(bytes), wire::header(bytes)) {
                (Ok(field), _) => {
                    (field.tag, field.payload, field.payload.len() as u64, field.bytes)
                }
                (Err(Fault::Short), header) if declared > bytes.len() as u64 => {
                    let Ok(header) = header else { return };
                    let room = declared - header.bytes as u64;
                    if header.payload > room {
                        return self.count_against();
                    }
                    let length = if header.tag.starts_group() { room } else { header.payload };
                    (header.tag, &bytes[header.bytes..], length, bytes.len())
                }
                _ => return self.count_against(),
            };
            (bytes, declared) = (&bytes[taken..], declared - taken as u64);
            let Some(field) = self.definitions[id].field(tag.number()) else { continue };
            let is_string = field.kind == Kind::Scalar(Scalar::String);
            if !field.accepts(tag.wire_type()) || is_string && !text::is_readable(payload) {
                self.count_against();
                continue;
            }
            self.score.known += 1;
            self.recognised.insert((id, field.number));
            let path = self.paths.as_mut().map_or(0, |paths| {
                let mut hasher = DefaultHasher::new();
                (path, &field.name, field.number).hash(&mut hasher);
                paths.insert(hasher.finish());
                hasher.finish()
            });
            if let Some(inner) = field.message().filter(|_| level < MAX_LEVELS) {
                self.message(inner, payload, length, path, level + 1);
            }
        }
    }

    fn count_against(&mut self) {
        self.score.known += 1;
        self.score.against += 1;
    }
}
