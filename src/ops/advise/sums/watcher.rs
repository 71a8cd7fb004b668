//! One thread's sums for the advice: what each field would take if it were written otherwise.

use std::ops::AddAssign;

use ahash::AHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::base::wire::varint_len;
use crate::count::plan::{Action, Paths};
use crate::count::probe::{Occurrence, Watcher};
use crate::count::tally::{NodeId, Step};
use crate::schema::{Field, Kind, MessageId, Scalar};

/// A field of the schema: its message and its number.
pub type FieldKey = (MessageId, u32);

/// The bytes that each edit would save, which are negative where it would cost.
#[derive(Debug, Clone, Copy, Default)]
pub struct Savings {
    pub by_packing: i64,
    pub by_zigzag: i64,
    pub by_fixed_width: i64,
    pub by_short_tag: i64,
    pub by_minimal_lengths: i64,
    pub variety: Variety,
}

/// Whether a leaf has had one value.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Variety {
    #[default]
    Unseen,
    Constant {
        hash: u64,
        count: u64,
        bytes: u64,
    },
    Varied,
}

impl AddAssign for Variety {
    fn add_assign(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            (
                Self::Constant { hash, count, bytes },
                Self::Constant { hash: same, count: more, bytes: further },
            ) if hash == same => {
                Self::Constant { hash, count: count + more, bytes: bytes + further }
            }
            _ => Self::Varied,
        };
    }
}

impl AddAssign for Savings {
    fn add_assign(&mut self, other: Self) {
        self.by_packing += other.by_packing;
        self.by_zigzag += other.by_zigzag;
        self.by_fixed_width += other.by_fixed_width;
        self.by_short_tag += other.by_short_tag;
        self.by_minimal_lengths += other.by_minimal_lengths;
        self.variety += other.variety;
    }
}

/// The occurrences of one repeated number in one message.
#[derive(Debug, Clone, Copy, Default)]
pub struct Repeats {
    headers: u64,
    payloads: u64,
    has_single: bool,
}

impl AddAssign for Repeats {
    fn add_assign(&mut self, other: Self) {
        self.headers += other.headers;
        self.payloads += other.payloads;
        self.has_single |= other.has_single;
    }
}

impl Repeats {
    pub fn saved_by_packing(self, number: u32) -> i64 {
        let packed = varint_len(u64::from(number) << 3) + varint_len(self.payloads);
        if self.has_single { self.headers as i64 - packed as i64 } else { 0 }
    }
}

/// What depends on the order of the input.
#[derive(Default)]
pub struct SeenValues {
    /// The node, hash and length of each string or bytes value.
    pub values: Vec<(NodeId, u64, u64)>,
    /// The repeated numbers that lie directly in the open message.
    pub repeats: Vec<(FieldKey, Repeats)>,
}

impl SeenValues {
    /// In place of the length of a value: a root message begins.
    pub const NEXT_MESSAGE: u64 = u64::MAX;
}

/// What is measured at one node.
#[derive(Clone, Copy, Default)]
struct Watch {
    /// An index into [`Summer::fields`], or `None` for whatever is no field of the schema.
    field: Option<u32>,
    payload: PayloadKind,
    /// Whether the field holds no message.
    is_leaf: bool,
    /// The number of tags in an occurrence, which is 2 for a group.
    tags: u8,
    /// For a repeated number, an index into [`Summer::repeats`].
    repeats: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PayloadKind {
    #[default]
    Unread,
    Integers(Scalar),
    Text,
}

/// The sizes that the integers of one occurrence would have.
#[derive(Default)]
struct Reencoded {
    zigzag: u64,
    count: u64,
    /// The varint that the last bytes cut: its value so far, and its bits.
    partial: (u64, u32),
}

impl Reencoded {
    #[inline]
    fn feed(&mut self, scalar: Scalar, bytes: &[u8]) {
        let (mut value, mut bits) = self.partial;
        for &byte in bytes {
            value |= u64::from(byte & 0x7f).unbounded_shl(bits);
            bits = bits.saturating_add(7);
            if byte < 0x80 {
                let signed =
                    if scalar == Scalar::Int32 { (value as i32).into() } else { value as i64 };
                self.zigzag += varint_len((signed << 1 ^ signed >> 63) as u64);
                self.count += 1;
                value = 0;
                bits = 0;
            }
        }
        self.partial = (value, bits);
    }
}

/// The width of the fixed type that holds the same values as a varint type.
pub fn fixed_width(scalar: Scalar) -> Option<u64> {
    match scalar {
        Scalar::Int32 | Scalar::Uint32 | Scalar::Sint32 => Some(4),
        Scalar::Int64 | Scalar::Uint64 | Scalar::Sint64 => Some(8),
        _ => None,
    }
}

/// The occurrences of a repeated number in the message that it was last in.
struct OpenRepeats {
    sums: Repeats,
    /// An index into [`Summer::fields`].
    field: u32,
    /// The serial of that message, or `u64::MAX` for none.
    message: u64,
}

/// The watcher that sums, for each field of the schema, what each edit would save.
#[derive(Default)]
pub struct Summer {
    fields: Vec<(FieldKey, Savings)>,
    by_key: AHashMap<FieldKey, u32>,
    watches: Vec<Watch>,
    repeats: Vec<OpenRepeats>,
    /// The serials of the entered messages. That of the open message around them is 0.
    entered: Vec<u64>,
    serials: u64,
    /// The indexes into `repeats` of those in the open message.
    top_level: Vec<u32>,
    /// What has been fed of a leaf that is too large for a batch.
    streamed: Reencoded,
    streamed_hash: Xxh3Default,
    values: Vec<(NodeId, u64, u64)>,
}

impl Summer {
    /// The fields that have been met, with their sums.
    pub fn finish(mut self) -> Vec<(FieldKey, Savings)> {
        (0..self.repeats.len()).for_each(|index| self.end_repeats(index));
        self.fields
    }

    /// A number for the field that `node` is, from 0 in the order in which they were met.
    #[inline]
    pub fn field_index(&mut self, paths: &Paths, node: NodeId) -> Option<u32> {
        self.watch(paths, node).field
    }

    #[inline(always)]
    fn watch(&mut self, paths: &Paths, node: NodeId) -> Watch {
        if node.index() >= self.watches.len() {
            self.catch_up(paths);
        }
        self.watches[node.index()]
    }

    #[cold]
    pub fn catch_up(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.watches.len()) {
            let parent = paths.tally[id].parent;
            let watch = match (paths.field_of(id), paths[parent].message, &paths.tally[id].step) {
                (Some(field), Some(message), _) => self.watch_field(paths, id, message, field),
                // The value of a split stands for the field above it.
                (_, _, Step::Value(_)) => self.watches[parent.index()],
                _ => Watch::default(),
            };
            self.watches.push(watch);
        }
    }

    fn watch_field(
        &mut self,
        paths: &Paths,
        id: NodeId,
        message: MessageId,
        field: &Field,
    ) -> Watch {
        let index = *self.by_key.entry((message, field.number)).or_insert_with_key(|&key| {
            self.fields.push((key, Savings::default()));
            self.fields.len() as u32 - 1
        });
        let (payload, is_number) = match field.kind {
            _ if paths[id].action != Action::Skip => (PayloadKind::Unread, false),
            Kind::Scalar(Scalar::String | Scalar::Bytes) => (PayloadKind::Text, false),
            Kind::Scalar(scalar) if fixed_width(scalar).is_some() => {
                (PayloadKind::Integers(scalar), true)
            }
            Kind::Scalar(_) | Kind::Enum(_) => (PayloadKind::Unread, true),
            Kind::Message(_) | Kind::Undefined { .. } => (PayloadKind::Unread, false),
        };
        let repeats = (is_number && field.repeated).then(|| {
            let shared =
                self.watches.get(paths.first_encoding(id).index()).and_then(|watch| watch.repeats);
            shared.unwrap_or_else(|| {
                self.repeats.push(OpenRepeats {
                    sums: Repeats::default(),
                    field: index,
                    message: u64::MAX,
                });
                self.repeats.len() as u32 - 1
            })
        });
        let tags = 1 + u8::from(paths.tally[id].tag.starts_group());
        let is_leaf = is_number || paths.is_text(id);
        Watch { field: Some(index), payload, is_leaf, tags, repeats }
    }

    fn add_repeat(&mut self, index: u32, occurrence: &Occurrence) {
        let serial = self.entered.last().copied().unwrap_or(0);
        if self.repeats[index as usize].message != serial {
            self.end_repeats(index as usize);
            self.repeats[index as usize].message = serial;
            self.top_level.extend((serial == 0).then_some(index));
        }
        let &Occurrence { header: headers, prefix, payload: payloads, .. } = occurrence;
        self.repeats[index as usize].sums += Repeats { headers, payloads, has_single: prefix == 0 };
    }

    fn end_repeats(&mut self, index: usize) {
        let OpenRepeats { sums: repeats, field, .. } = &mut self.repeats[index];
        let ((_, number), savings) = &mut self.fields[*field as usize];
        savings.by_packing += std::mem::take(repeats).saved_by_packing(*number);
    }

    /// Counts one occurrence of a leaf or a message.
    #[inline(always)]
    pub fn count(&mut self, paths: &Paths, occurrence: &Occurrence, bytes: Option<&[u8]>) {
        let watch = self.watch(paths, occurrence.node);
        let Some(field) = watch.field else { return };
        if let Some(index) = watch.repeats {
            self.add_repeat(index, occurrence);
        }
        let &Occurrence { node, header, prefix, payload, .. } = occurrence;
        let savings = &mut self.fields[field as usize].1;
        savings.by_short_tag += (header - prefix) as i64 - i64::from(watch.tags);
        let with_shortest_prefix =
            |payload| (payload + if prefix > 0 { varint_len(payload) } else { 0 }) as i64;
        let minimal = with_shortest_prefix(payload);
        savings.by_minimal_lengths += (prefix + payload) as i64 - minimal;

        let hash = || bytes.map_or_else(|| self.streamed_hash.digest(), xxh3_64);
        if savings.variety != Variety::Varied {
            savings.variety += match watch.is_leaf {
                true => Variety::Constant { hash: hash(), count: 1, bytes: header + payload },
                false => Variety::Varied,
            };
        }
        match watch.payload {
            PayloadKind::Integers(scalar) => {
                let mut reencoded = Reencoded::default();
                match bytes {
                    // A single value need be read only for the sake of its sign.
                    _ if prefix == 0 && !matches!(scalar, Scalar::Int32 | Scalar::Int64) => {
                        reencoded.zigzag = payload;
                        reencoded.count = 1;
                    }
                    Some(bytes) => reencoded.feed(scalar, bytes),
                    None => reencoded = std::mem::take(&mut self.streamed),
                }
                let width = fixed_width(scalar).unwrap_or(0);
                savings.by_zigzag += minimal - with_shortest_prefix(reencoded.zigzag);
                savings.by_fixed_width += minimal - with_shortest_prefix(reencoded.count * width);
            }
            PayloadKind::Text => self.values.push((node, hash(), payload)),
            PayloadKind::Unread => {}
        }
    }
}

impl Watcher for Summer {
    type Seen = SeenValues;

    #[inline]
    fn enter(&mut self, _: &Paths, occurrence: &Occurrence) {
        // Only a root message has no header.
        self.values.extend((occurrence.header == 0).then_some((
            NodeId::ROOT,
            0,
            SeenValues::NEXT_MESSAGE,
        )));
        self.serials += 1;
        self.entered.push(self.serials);
    }

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        self.count(paths, occurrence, payload);
    }

    #[inline(always)]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        self.entered.pop();
        self.count(paths, occurrence, None);
    }

    fn wants_payload(&mut self, paths: &Paths, node: NodeId, _: u64) -> bool {
        self.streamed = Reencoded::default();
        self.streamed_hash.reset();
        self.watch(paths, node).is_leaf
    }

    fn feed(&mut self, node: NodeId, bytes: &[u8]) {
        if let PayloadKind::Integers(scalar) = self.watches[node.index()].payload {
            self.streamed.feed(scalar, bytes);
        }
        self.streamed_hash.update(bytes);
    }

    fn seen_bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }

    fn take_seen(&mut self, _: &Paths) -> Option<SeenValues> {
        let repeats = self.top_level.drain(..).map(|index| {
            let OpenRepeats { sums: repeats, field, message } = &mut self.repeats[index as usize];
            *message = u64::MAX;
            (self.fields[*field as usize].0, std::mem::take(repeats))
        });
        let repeats = repeats.collect();
        let next = Vec::with_capacity(self.values.len());
        Some(SeenValues { repeats, values: std::mem::replace(&mut self.values, next) })
    }
}
