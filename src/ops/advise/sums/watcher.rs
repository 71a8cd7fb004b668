//! One thread's sums for the advice: the size that each field would have in other encodings.
//!
//! Packing is judged for a whole list, which is all occurrences of one repeated numeric field in
//! one message. The open message is the message that contains the whole batch. Its lists may go on
//! in other batches, so they are handed to the collector unfinished.

use ahash::AHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::integers::{Integers, fixed_width};
use super::savings::{FieldKey, NumberList, OneValue, Savings, Variety};
use crate::base::wire::varint_len;
use crate::count::plan::{Action, Paths};
use crate::count::probe::{Occurrence, Watcher};
use crate::count::tally::{NodeId, Step};
use crate::schema::{Field, Kind, MessageId, Scalar};

/// Each entered message gets a serial number, from 1. The open message has this one.
const OPEN_MESSAGE: u64 = 0;

/// What a thread cannot sum by itself, since it depends on the order of the input.
#[derive(Default)]
pub struct SeenValues {
    pub values: Vec<SeenValue>,
    /// The unfinished lists of the open message's own fields.
    pub lists: Vec<(FieldKey, NumberList)>,
}

pub enum SeenValue {
    /// A root message begins, so no later value repeats an earlier one.
    NextMessage,
    /// A string or bytes.
    Text { node: NodeId, hash: u64, length: u64 },
}

/// What is measured at one node.
#[derive(Clone, Copy, Default)]
struct NodeRule {
    /// An index into [`FieldWatcher::fields`], or `None` for a node that is not a known field.
    field: Option<u32>,
    payload: PayloadKind,
    /// Whether the field holds no message.
    is_leaf: bool,
    /// The number of tags in an occurrence, which is 2 for a group.
    tags: u8,
    /// For a repeated numeric field, an index into [`FieldWatcher::lists`].
    list: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PayloadKind {
    #[default]
    Unread,
    Integers(Scalar),
    Text,
}

/// The list of one repeated numeric field, in the message in which the field last occurred.
struct OpenList {
    numbers: NumberList,
    /// An index into [`FieldWatcher::fields`].
    field: u32,
    /// The serial of that message.
    message: Option<u64>,
}

/// Sums, for each field of the schema, what each edit would save.
#[derive(Default)]
pub struct FieldWatcher {
    fields: Vec<(FieldKey, Savings)>,
    field_indexes: AHashMap<FieldKey, u32>,
    rules_by_node: Vec<NodeRule>,
    lists: Vec<OpenList>,
    /// Indexes into `lists`, of the lists that `take_seen` must hand to the collector.
    lists_of_open_message: Vec<u32>,
    /// The serials of the messages in the batch that have been entered and not yet left.
    entered: Vec<u64>,
    last_serial: u64,
    /// The varints and the hash so far of a leaf that is too large for a batch.
    streamed_integers: Integers,
    streamed_hash: Xxh3Default,
    values: Vec<SeenValue>,
}

/// The size that `occurrence` would have without its tag, given `payload_bytes` and the shortest
/// length prefix.
#[inline(always)]
fn shortest_size(occurrence: &Occurrence, payload_bytes: u64) -> i64 {
    let prefix_bytes = if occurrence.prefix > 0 { varint_len(payload_bytes) } else { 0 };
    (prefix_bytes + payload_bytes) as i64
}

impl FieldWatcher {
    /// The fields that have been met, with their sums, in the order of [`Self::field_index`].
    pub fn finish(mut self) -> Vec<(FieldKey, Savings)> {
        for index in 0..self.lists.len() {
            self.end_list(index);
        }
        self.fields
    }

    /// The index of the field at `node`. Fields are numbered from 0 as they are met.
    #[inline]
    pub fn field_index(&mut self, paths: &Paths, node: NodeId) -> Option<u32> {
        self.rule_of(paths, node).field
    }

    #[inline(always)]
    fn rule_of(&mut self, paths: &Paths, node: NodeId) -> NodeRule {
        if node.index() >= self.rules_by_node.len() {
            self.add_new_nodes(paths);
        }
        self.rules_by_node[node.index()]
    }

    /// Gives a rule to each node that the walk has made since the last call.
    #[cold]
    pub fn add_new_nodes(&mut self, paths: &Paths) {
        for node in paths.tally.ids_from(self.rules_by_node.len()) {
            let parent = paths.tally[node].parent;
            let rule = if let Some(field) = paths.field_of(node)
                && let Some(message) = paths[parent].message
            {
                self.rule_for_field(paths, node, message, field)
            } else if let Step::Value(_) = paths.tally[node].step {
                // The node of a split's value counts as its parent, the field that is split.
                self.rules_by_node[parent.index()]
            } else {
                NodeRule::default()
            };
            self.rules_by_node.push(rule);
        }
    }

    fn rule_for_field(
        &mut self,
        paths: &Paths,
        node: NodeId,
        message: MessageId,
        field: &Field,
    ) -> NodeRule {
        let key = FieldKey { message, number: field.number };
        let index = *self.field_indexes.entry(key).or_insert_with(|| {
            self.fields.push((key, Savings::default()));
            self.fields.len() as u32 - 1
        });
        let mut rule = NodeRule {
            field: Some(index),
            payload: PayloadKind::Unread,
            is_leaf: paths.is_text(node),
            tags: if paths.tally[node].tag.starts_group() { 2 } else { 1 },
            list: None,
        };
        // The walk skips the payload of a leaf, and enters any other.
        if paths[node].action != Action::Skip {
            return rule;
        }
        match field.kind {
            Kind::Message(_) | Kind::Undefined { .. } => {}
            Kind::Scalar(Scalar::String | Scalar::Bytes) => rule.payload = PayloadKind::Text,
            Kind::Scalar(_) | Kind::Enum(_) => {
                rule.is_leaf = true;
                if let Kind::Scalar(scalar) = field.kind
                    && fixed_width(scalar).is_some()
                {
                    rule.payload = PayloadKind::Integers(scalar);
                }
                if field.repeated {
                    rule.list = Some(self.list_for(paths, node, index));
                }
            }
        }
        rule
    }

    /// The index of the list for `node`. The packed and the unpacked encoding of a field have a
    /// node each, and share one list.
    fn list_for(&mut self, paths: &Paths, node: NodeId, field: u32) -> u32 {
        if let Some(first_encoding) = self.rules_by_node.get(paths.first_encoding(node).index())
            && let Some(list) = first_encoding.list
        {
            return list;
        }
        self.lists.push(OpenList { numbers: NumberList::default(), field, message: None });
        self.lists.len() as u32 - 1
    }

    fn add_to_list(&mut self, index: u32, occurrence: &Occurrence) {
        let message = self.entered.last().copied().unwrap_or(OPEN_MESSAGE);
        if self.lists[index as usize].message != Some(message) {
            self.end_list(index as usize);
            self.lists[index as usize].message = Some(message);
            if message == OPEN_MESSAGE {
                self.lists_of_open_message.push(index);
            }
        }
        self.lists[index as usize].numbers += NumberList {
            header_bytes: occurrence.header,
            payload_bytes: occurrence.payload,
            has_unpacked: occurrence.prefix == 0,
        };
    }

    fn end_list(&mut self, index: usize) {
        let list = &mut self.lists[index];
        let (key, savings) = &mut self.fields[list.field as usize];
        savings.by_packing += std::mem::take(&mut list.numbers).saved_by_packing(*key);
    }

    /// Counts one occurrence. `payload` is `None` for a message, and for a leaf that was streamed.
    #[inline(always)]
    pub fn count(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let rule = self.rule_of(paths, occurrence.node);
        let Some(field) = rule.field else { return };
        if let Some(list) = rule.list {
            self.add_to_list(list, occurrence);
        }
        let (_, savings) = &mut self.fields[field as usize];
        let tag_bytes = occurrence.header - occurrence.prefix;
        // A short tag takes one byte, so `rule.tags` is also the size of the short tags.
        savings.by_short_tag += tag_bytes as i64 - i64::from(rule.tags);
        let shortest = shortest_size(occurrence, occurrence.payload);
        savings.by_unpadded_lengths += (occurrence.prefix + occurrence.payload) as i64 - shortest;

        let hash = || match payload {
            Some(payload) => xxh3_64(payload),
            None => self.streamed_hash.digest(),
        };
        if !rule.is_leaf {
            savings.variety = Variety::Varied;
        } else if savings.variety != Variety::Varied {
            let bytes = occurrence.header + occurrence.payload;
            savings.variety += Variety::Constant(OneValue { hash: hash(), count: 1, bytes });
        }
        match rule.payload {
            PayloadKind::Integers(scalar) => {
                let mut integers = Integers::default();
                let may_gain_by_zigzag = matches!(scalar, Scalar::Int32 | Scalar::Int64);
                // With no length prefix, this is one unpacked varint. Only zigzag needs its value.
                if occurrence.prefix == 0 && !may_gain_by_zigzag {
                    integers = Integers::single(occurrence.payload);
                } else if let Some(payload) = payload {
                    integers.feed(scalar, payload);
                } else {
                    integers = std::mem::take(&mut self.streamed_integers);
                }
                let fixed_bytes = integers.count * fixed_width(scalar).unwrap_or(0);
                savings.by_zigzag += shortest - shortest_size(occurrence, integers.zigzag_bytes);
                savings.by_fixed_width += shortest - shortest_size(occurrence, fixed_bytes);
            }
            PayloadKind::Text => self.values.push(SeenValue::Text {
                node: occurrence.node,
                hash: hash(),
                length: occurrence.payload,
            }),
            PayloadKind::Unread => {}
        }
    }
}

impl Watcher for FieldWatcher {
    type Seen = SeenValues;

    #[inline]
    fn enter(&mut self, _: &Paths, occurrence: &Occurrence) {
        // Only a root message has no header.
        if occurrence.header == 0 {
            self.values.push(SeenValue::NextMessage);
        }
        self.last_serial += 1;
        self.entered.push(self.last_serial);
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
        self.streamed_integers = Integers::default();
        self.streamed_hash.reset();
        self.rule_of(paths, node).is_leaf
    }

    fn feed(&mut self, node: NodeId, bytes: &[u8]) {
        if let PayloadKind::Integers(scalar) = self.rules_by_node[node.index()].payload {
            self.streamed_integers.feed(scalar, bytes);
        }
        self.streamed_hash.update(bytes);
    }

    fn seen_bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }

    fn take_seen(&mut self, _: &Paths) -> Option<SeenValues> {
        let mut lists = Vec::new();
        for index in self.lists_of_open_message.drain(..) {
            let list = &mut self.lists[index as usize];
            let (key, _) = self.fields[list.field as usize];
            lists.push((key, std::mem::take(&mut list.numbers)));
            list.message = None;
        }
        // The next batch is likely to have as many values.
        let next_values = Vec::with_capacity(self.values.len());
        let values = std::mem::replace(&mut self.values, next_values);
        Some(SeenValues { values, lists })
    }
}
