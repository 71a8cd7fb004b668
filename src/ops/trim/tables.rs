//! Clearing tables, such as the strings of a pprof, of the entries that only dropped fields used.
//! A survey finds those entries, and each later pass replaces them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;

use super::dropped_paths::{DropLookup, DroppedPaths};
use super::references::{self, Entry, Outcome, TableSchema};
use super::summary::{KeptReason, NamedAmount, Summary};
use crate::base::wire::{self, Tag};
use crate::count::dialect::{self, Addressing};
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::count::tally::NodeId;
use crate::input::framing::Framer;
use crate::profile::Profile;
use crate::schema::short_name;

/// A table entry to remove.
pub struct Removal {
    /// Its byte range in the listener's stream, which runs on through all inputs.
    range: Range<u64>,
    /// The tag of an empty entry to write in its place, so that later entries keep their indexes.
    placeholder: Option<Tag>,
}

/// A message with tables whose end has not come yet. It may be a root message, or lie in another.
struct OpenMessage {
    schema: Arc<TableSchema>,
    /// Its position in the stream.
    start: u64,
    /// How many messages are open around it.
    outer_messages: usize,
    /// What is left of the limit on depth here. An entry that lies deeper in the message gets no
    /// mark of its own, so it cannot be replaced.
    max_depth: usize,
    bytes: Vec<u8>,
    /// The ranges of `bytes` that patterns drop, in order.
    dropped: Vec<Range<usize>>,
}

pub struct TableSurvey<'a> {
    lookup: DropLookup<'a>,
    /// The types that have tables, by their full names.
    schemas: AHashMap<Arc<str>, Arc<TableSchema>>,
    position: u64,
    /// The number of messages of any type that have begun and not ended.
    depth: usize,
    open: Vec<OpenMessage>,
    removals: Vec<Removal>,
    /// Totals by table and by the reason for staying. The removed entries have the reason `None`.
    sums: BTreeMap<(&'static str, Option<KeptReason>), NamedAmount>,
}

impl<'a> TableSurvey<'a> {
    /// The result is `None` unless some message of `profile` has tables.
    pub fn new(profile: &Profile, dropped: &'a DroppedPaths) -> Option<Self> {
        let mut schemas = AHashMap::new();
        for row in profile.rows.iter() {
            if !schemas.contains_key(&row.type_name)
                && let Some(tables) = dialect::tables_of(&row.type_name)
                && let Some(schema) = TableSchema::new(&row.type_name, tables)
            {
                schemas.insert(row.type_name.clone(), Arc::new(schema));
            }
        }
        if schemas.is_empty() {
            return None;
        }
        Some(Self {
            lookup: DropLookup::new(dropped),
            schemas,
            position: 0,
            depth: 0,
            open: Vec::new(),
            removals: Vec::new(),
            sums: BTreeMap::new(),
        })
    }

    /// Returns the entries to remove, in order, and adds the removed and the kept ones to
    /// `summary`.
    pub fn finish(mut self, summary: &mut Summary) -> Vec<Removal> {
        for ((_, why), portion) in self.sums {
            match why {
                None => summary.also_dropped.push(portion),
                Some(why) => summary.kept.push((portion, why)),
            }
        }
        // The entries of a message are found at its end, and so after those of messages within it.
        // An entry within another removed entry needs no removal of its own.
        self.removals.sort_by_key(|removal| removal.range.start);
        self.removals.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        self.removals
    }

    fn begin_message(&mut self, paths: &Paths, node: NodeId) {
        if let Some(message) = paths[node].message
            && let Some(schema) = self.schemas.get(paths.plan.definitions.name_of(message))
            && !self.lookup.of(node).is_dropped
        {
            let depth_limit = paths.plan.options.depth.unwrap_or(usize::MAX);
            self.open.push(OpenMessage {
                schema: schema.clone(),
                start: self.position,
                outer_messages: self.depth,
                max_depth: depth_limit.saturating_sub(paths[node].depth.into()),
                bytes: Vec::new(),
                dropped: Vec::new(),
            });
        }
        self.depth += 1;
    }

    /// Ends all but the outermost `depth` messages.
    fn end_messages(&mut self, depth: usize) {
        self.depth = depth;
        while let Some(message) = self.open.pop_if(|message| message.outer_messages >= depth) {
            if message.dropped.is_empty() {
                continue;
            }
            for entry in references::entries(&message.schema, &message.bytes, &message.dropped) {
                self.take_entry(&message, &entry);
            }
        }
    }

    /// Plans the removal of `entry` if it goes, and adds it to the sums if a dropped field used it.
    fn take_entry(&mut self, message: &OpenMessage, entry: &Entry) {
        let table = &message.schema.tables[entry.table];
        let placeholder = match table.addressing {
            Addressing::Index => Some(entry.tag),
            Addressing::Id => None,
        };
        let range =
            message.start + entry.range.start as u64..message.start + entry.range.end as u64;
        let mut bytes = message.bytes_left_in(&entry.range);
        let why_kept = match entry.outcome {
            Outcome::Untouched => return,
            // A pattern drops all of a table's strings or none, so no index needs a placeholder.
            Outcome::DroppedByPattern if table.holds_strings => return,
            Outcome::DroppedByPattern => {
                self.removals.push(Removal { range, placeholder });
                return;
            }
            Outcome::Shared => Some(KeptReason::Needed),
            Outcome::InDoubt => Some(KeptReason::MayBeNeeded),
            Outcome::Unused if entry.depth > message.max_depth => Some(KeptReason::PastDepth),
            Outcome::Unused => {
                self.removals.push(Removal { range, placeholder });
                bytes = bytes.saturating_sub(empty_entry(placeholder).len() as u64);
                None
            }
        };
        let sum = self.sums.entry((table.field, why_kept)).or_insert_with(|| NamedAmount {
            name: short_name(table.field).into(),
            count: 0,
            bytes: 0,
        });
        sum.count += 1;
        sum.bytes += bytes;
    }
}

impl OpenMessage {
    fn push(&mut self, bytes: &[u8], is_dropped: bool) {
        let range = self.bytes.len()..self.bytes.len() + bytes.len();
        self.bytes.extend_from_slice(bytes);
        if !is_dropped {
            return;
        }
        match self.dropped.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.dropped.push(range),
        }
    }

    /// The bytes of `range` that no pattern drops.
    fn bytes_left_in(&self, range: &Range<usize>) -> u64 {
        let first = self.dropped.partition_point(|dropped| dropped.end <= range.start);
        let mut left = range.len();
        for dropped in self.dropped[first..].iter().take_while(|next| next.start < range.end) {
            left -= dropped.end.min(range.end) - dropped.start.max(range.start);
        }
        left as u64
    }
}

impl Listener for TableSurvey<'_> {
    fn begin_input(&mut self, _: Framer) {}

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        self.lookup.catch_up(paths);
        for (Mark { node, role, .. }, bytes) in with_their_bytes(marks, heard) {
            for message in &mut self.open {
                message.push(bytes, self.lookup.of(node).is_dropped);
            }
            self.position += bytes.len() as u64;
            match role {
                ByteRole::Begin | ByteRole::Enter => self.begin_message(paths, node),
                ByteRole::Leave => self.end_messages(self.depth.saturating_sub(1)),
                ByteRole::End => self.end_messages(0),
                _ => {}
            }
        }
    }

    fn end_input(&mut self) {
        self.end_messages(0);
    }
}

/// A field with this `tag` and a length of 0, or no bytes if there is no tag.
fn empty_entry(tag: Option<Tag>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(tag) = tag {
        wire::put_varint(tag.0.into(), &mut bytes);
        bytes.push(0);
    }
    bytes
}

/// The listener that passes the stream on without the removed entries.
pub struct ClearedTables<'a, L> {
    pub inner: L,
    /// The removals that have not begun yet.
    removals: &'a [Removal],
    position: u64,
    /// Where the last removal ends.
    removed_until: u64,
    /// How many messages in that removal have been entered and not left. A `Leave` mark may have no
    /// bytes, and so come after `removed_until`.
    open_messages: usize,
}

impl<'a, L> ClearedTables<'a, L> {
    pub fn new(removals: &'a [Removal], inner: L) -> Self {
        Self { inner, removals, position: 0, removed_until: 0, open_messages: 0 }
    }

    fn is_in_removal(&self) -> bool {
        self.position < self.removed_until || self.open_messages > 0
    }
}

impl<L: Listener> Listener for ClearedTables<'_, L> {
    fn begin_input(&mut self, framer: Framer) {
        self.inner.begin_input(framer);
    }

    fn hear(&mut self, paths: &Paths, marks: &[Mark], heard: &[u8]) {
        if self.removals.is_empty() && !self.is_in_removal() {
            return self.inner.hear(paths, marks, heard);
        }
        let mut kept_marks = Vec::with_capacity(marks.len());
        let mut kept_bytes = Vec::with_capacity(heard.len());
        for (mark, bytes) in with_their_bytes(marks, heard) {
            if let Some((next, later)) = self.removals.split_first()
                && next.range.start == self.position
                && !bytes.is_empty()
            {
                let placeholder = empty_entry(next.placeholder);
                let length = placeholder.len() as u32;
                // No pattern drops the root's node, so the editor keeps this leaf.
                kept_marks.push(Mark { node: NodeId::ROOT, length, role: ByteRole::Leaf });
                kept_bytes.extend(placeholder);
                self.removed_until = next.range.end;
                self.removals = later;
            }
            if !self.is_in_removal() {
                kept_marks.push(mark);
                kept_bytes.extend_from_slice(bytes);
            } else if mark.role == ByteRole::Enter {
                self.open_messages += 1;
            } else if mark.role == ByteRole::Leave {
                self.open_messages = self.open_messages.saturating_sub(1);
            }
            self.position += u64::from(mark.length);
        }
        self.inner.hear(paths, &kept_marks, &kept_bytes);
    }

    fn end_input(&mut self) {
        self.inner.end_input();
    }
}
