//! One thread's search for the occurrences that may be among the largest. It sees every field, so
//! it does as little for each as it can. `seen.rs` says what a link and the open message are.

use std::sync::Arc;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::groups::{Group, Groups};
use super::names::{MAX_NAME_BYTES, Name, NameSource, is_string, shortened_name};
use super::seen::{Extent, FieldKey, Link, SeenCandidate, SeenCandidates};
use crate::base::wire::LENGTH;
use crate::count::dialect::{AlsoTrack, TrackedValues};
use crate::count::plan::{self, Action, Paths};
use crate::count::probe::{Occurrence, TextLine, Watcher};
use crate::count::tally::{NodeId, Step};

pub struct CandidateWatcher {
    groups: Groups,
    /// How many occurrences are to be listed.
    limit: usize,
    by_node: Vec<NodeState>,
    /// The threshold of each group, by its index.
    thresholds: Vec<Threshold>,
    /// A stack: the open message, then the entered messages up to index `depth`. Later elements are
    /// kept only to reuse their buffers.
    levels: Vec<EnteredMessage>,
    depth: usize,
    /// Each message that is entered gets the next serial.
    last_serial: u64,
    /// The `counted_at` of each field of the open message that has occurred since `take_seen`.
    fields_of_open_message: Vec<NodeId>,
    /// The first bytes and the hash of a leaf that is too large for a batch.
    streamed_start: Vec<u8>,
    streamed_hash: Xxh3Default,
    /// What a dialect's tracker has found for this piece, such as the names of its events.
    tracked_values: Option<Arc<TrackedValues>>,
    /// The number of the line of text that is being walked, and the id that begins it (or empty).
    line: Option<u64>,
    line_id: Vec<u8>,
    seen: SeenCandidates,
}

struct NodeState {
    /// The index of its group, if it may match.
    group: Option<u32>,
    /// How the field may name its message.
    name_source: Option<NameSource>,
    is_root: bool,
    /// Whether its occurrences need their indexes: it may be listed, or may hold something that is.
    needs_index: bool,
    /// A field has a node for each wire type and split value. This is the one whose state counts
    /// the occurrences of them all.
    counted_at: NodeId,
    /// The serial of the message in which the field last occurred, and how often it did there.
    last_message: u64,
    occurrences: u64,
}

/// A size that `limit` occurrences of a group have reached, so that no later occurrence of at most
/// this size can be listed. After every `limit` larger occurrences, it rises to the smallest of
/// them. That takes far less memory than keeping the `limit` largest sizes.
#[derive(Clone, Copy, Default)]
struct Threshold {
    bytes: u64,
    /// The number of larger occurrences since it last rose, and the least size among them.
    larger_count: usize,
    least_larger: u64,
}

impl Threshold {
    fn count_larger(&mut self, bytes: u64, limit: usize) {
        if self.larger_count == 0 || bytes < self.least_larger {
            self.least_larger = bytes;
        }
        self.larger_count += 1;
        if self.larger_count == limit {
            self.bytes = self.least_larger;
            self.larger_count = 0;
        }
    }
}

#[derive(Default)]
struct EnteredMessage {
    node: NodeId,
    serial: u64,
    index: u64,
    /// The best field so far that names the message. Its payload is `name`.
    naming_field: Option<NamingField>,
    name: Vec<u8>,
    /// Its index in `seen.links`. A link is made only when a candidate needs it.
    link: Option<usize>,
}

#[derive(Clone, Copy)]
struct NamingField {
    node: NodeId,
    source: NameSource,
}

impl EnteredMessage {
    fn offer_name(&mut self, field: NamingField, payload: &[u8]) {
        if self.naming_field.is_none_or(|earlier| field.source.replaces(earlier.source)) {
            self.naming_field = Some(field);
            self.name.clear();
            self.name.extend_from_slice(shortened_name(payload));
        }
    }

    fn take_name(&mut self, paths: &Paths) -> Option<Name> {
        let NamingField { node, source } = self.naming_field.take()?;
        let text = plan::show(&paths.plan.definitions, paths.field_of(node)?, &self.name)?;
        Some(Name { source, text: text.into() })
    }
}

impl CandidateWatcher {
    pub fn new(groups: Groups, limit: usize) -> Self {
        Self {
            groups,
            limit,
            by_node: Vec::new(),
            thresholds: Vec::new(),
            // Serials begin at 1, since a `last_message` of 0 means that a field has not occurred.
            levels: vec![EnteredMessage { serial: 1, ..EnteredMessage::default() }],
            depth: 0,
            last_serial: 1,
            fields_of_open_message: Vec::new(),
            streamed_start: Vec::new(),
            streamed_hash: Xxh3Default::new(),
            tracked_values: None,
            line: None,
            line_id: Vec::new(),
            seen: SeenCandidates::default(),
        }
    }

    /// Gives a state to each node that the walk has made since the last call.
    #[cold]
    fn add_new_nodes(&mut self, paths: &Paths) {
        for node in paths.tally.ids_from(self.by_node.len()) {
            let counted_at = match paths.tally[node].step {
                Step::Value(_) => self.by_node[paths.tally[node].parent.index()].counted_at,
                _ => paths.first_encoding(node),
            };
            let group = self.groups.group_of(paths, node).map(|group| group.index() as u32);
            let mut name_source = None;
            if self.groups.may_lead_to_match(paths.tally[node].parent) {
                name_source = NameSource::of_field(paths, node);
            }
            let tag = paths.tally[node].tag;
            let is_number = tag.number() > 0 && tag.wire_type() != LENGTH && !tag.starts_group();
            let is_text = paths.is_text(node) && paths[node].action == Action::Skip;
            let may_hold_fields = !is_number && !is_text;
            self.by_node.push(NodeState {
                group,
                name_source,
                is_root: paths[node].depth == 0,
                needs_index: group.is_some() || may_hold_fields,
                counted_at,
                last_message: 0,
                occurrences: 0,
            });
        }
        self.thresholds.resize(2 * self.by_node.len(), Threshold::default());
    }

    /// Counts an occurrence of `node`, and returns its index in the innermost message. The index of
    /// a root message is its record's, whatever its type.
    #[inline]
    fn next_index(&mut self, paths: &Paths, node: NodeId) -> u64 {
        if node.index() >= self.by_node.len() {
            self.add_new_nodes(paths);
        }
        if self.depth == 0 && self.by_node[node.index()].is_root {
            return self.seen.records;
        }
        let serial = self.levels[self.depth].serial;
        let counted_at = self.by_node[node.index()].counted_at;
        let state = &mut self.by_node[counted_at.index()];
        let index = if state.last_message == serial { state.occurrences } else { 0 };
        state.last_message = serial;
        state.occurrences = index + 1;
        if self.depth == 0 && index == 0 {
            self.fields_of_open_message.push(counted_at);
        }
        index
    }

    /// Whether `occurrence` may be among the largest. If so, it counts toward its group's
    /// threshold.
    #[inline]
    fn admit(&mut self, occurrence: &Occurrence) -> bool {
        let Some(group) = self.by_node[occurrence.node.index()].group else { return false };
        let bytes = Extent::of(occurrence).bytes;
        let certain_bytes = self.thresholds[Group::CERTAIN.index()].bytes;
        let group_threshold = &mut self.thresholds[group as usize];
        let threshold = certain_bytes.max(group_threshold.bytes);
        // The earlier occurrence wins a tie, and that is normally the one seen first. The exception
        // is a record's framing, which has no header: it may be seen after fields that follow it.
        let loses_tie = bytes == threshold && occurrence.header > 0;
        if bytes < threshold || loses_tie {
            return false;
        }
        group_threshold.count_larger(bytes, self.limit);
        true
    }

    /// The name that the dialect has for the message at `node` whose payload is at `position`.
    fn tracked_name(&self, paths: &Paths, node: NodeId, position: u64) -> Option<Name> {
        let tracked_values = self.tracked_values.as_ref()?;
        if !paths[node].is_tracked || paths[node].message.is_none() {
            return None;
        }
        let mut tracked = paths.plan.tracked.iter();
        let labels =
            tracked.find_map(|tracked| (tracked.tracking.slots_for)(AlsoTrack::OccurrenceNames))?;
        let mut label_values =
            tracked_values.at(0, position).filter(|value| labels.has(value.slot));
        let name = label_values.find_map(|value| tracked_values.text_of(value))?;
        Some(Name::from_outside(name))
    }

    /// The link of the innermost message, unless that is the open one. The entered messages that
    /// have no link yet get one.
    fn innermost_link(&mut self) -> Option<usize> {
        let mut deepest_linked = self.depth;
        while deepest_linked > 0 && self.levels[deepest_linked].link.is_none() {
            deepest_linked -= 1;
        }
        for depth in deepest_linked + 1..=self.depth {
            let parent = self.levels[depth - 1].link;
            let level = &mut self.levels[depth];
            level.link = Some(self.seen.links.len());
            self.seen.links.push(Link {
                parent,
                node: level.node,
                index: level.index,
                line: self.line,
                name: None,
            });
        }
        self.levels[self.depth].link
    }

    /// Counts a leaf, and keeps it if it is a candidate. `payload` is `None` if it was streamed.
    fn count_leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let node = occurrence.node;
        let index = self.next_index(paths, node);
        if !self.admit(occurrence) {
            return;
        }
        let parent = self.innermost_link();
        let name = if self.is_labelled_by_start(paths, node) {
            Some(Name::of_string(payload.unwrap_or(&self.streamed_start)))
        } else {
            self.tracked_name(paths, node, occurrence.position)
        };
        let link = self.seen.links.len();
        self.seen.links.push(Link { parent, node, index, line: self.line, name });
        let mut hash = 0;
        if self.groups.seeks_values {
            hash = payload.map_or_else(|| self.streamed_hash.digest(), xxh3_64);
        }
        self.seen.candidates.push(SeenCandidate { link, extent: Extent::of(occurrence), hash });
    }

    /// Whether `node` is a string that is labelled by its own first bytes. A `name` or `key` field
    /// is not, since it labels its message already. In a search for repeated values no string is,
    /// since all copies would get the same label.
    fn is_labelled_by_start(&self, paths: &Paths, node: NodeId) -> bool {
        let is_name = matches!(self.by_node[node.index()].name_source, Some(NameSource::Field(_)));
        is_string(paths, node) && !is_name && !self.groups.seeks_values
    }

    /// The id that begins the line of text, as the name of the root message at `node`.
    fn name_from_line(&self, node: NodeId) -> Option<Name> {
        if self.line_id.is_empty() || !self.by_node[node.index()].is_root {
            return None;
        }
        Some(Name::from_outside(&self.line_id))
    }
}

impl Watcher for CandidateWatcher {
    type Seen = SeenCandidates;

    #[inline]
    fn enter(&mut self, paths: &Paths, occurrence: &Occurrence) {
        let index = self.next_index(paths, occurrence.node);
        self.depth += 1;
        self.last_serial += 1;
        if self.depth == self.levels.len() {
            self.levels.push(EnteredMessage::default());
        }
        let level = &mut self.levels[self.depth];
        level.node = occurrence.node;
        level.serial = self.last_serial;
        level.index = index;
        level.naming_field = None;
    }

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let node = occurrence.node;
        if node.index() >= self.by_node.len() {
            self.add_new_nodes(paths);
        }
        let NodeState { name_source, needs_index, .. } = self.by_node[node.index()];
        if let Some(source) = name_source
            && source.accepts_size(occurrence.payload)
        {
            let name = payload.unwrap_or(&self.streamed_start);
            self.levels[self.depth].offer_name(NamingField { node, source }, name);
        }
        if needs_index {
            self.count_leaf(paths, occurrence, payload);
        }
    }

    #[inline]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        if self.admit(occurrence)
            && let Some(link) = self.innermost_link()
        {
            let extent = Extent::of(occurrence);
            self.seen.candidates.push(SeenCandidate { link, extent, hash: 0 });
        }
        if let Some(link) = self.levels[self.depth].link.take() {
            let own_name = self.levels[self.depth].take_name(paths);
            let tracked_name = self.tracked_name(paths, occurrence.node, occurrence.position);
            let id = self.name_from_line(occurrence.node);
            self.seen.links[link].name = id.or(tracked_name).or(own_name);
        }
        self.depth -= 1;
    }

    /// Nothing in a message is larger than it, so a message under the threshold holds no candidate.
    #[inline]
    fn skips_up_to(&self) -> usize {
        let Some(threshold) = self.thresholds.get(Group::CERTAIN.index()) else { return 0 };
        threshold.bytes.try_into().unwrap_or(usize::MAX)
    }

    fn skip(&mut self, paths: &Paths, node: NodeId, count: u64) {
        self.next_index(paths, node);
        let counted_at = self.by_node[node.index()].counted_at;
        // `next_index` has counted the first of them.
        self.by_node[counted_at.index()].occurrences += count - 1;
    }

    fn wants_payload(&mut self, paths: &Paths, node: NodeId, size: u64) -> bool {
        self.add_new_nodes(paths);
        self.streamed_start.clear();
        self.streamed_hash.reset();
        let state = &self.by_node[node.index()];
        let needs_hash_or_start =
            state.group.is_some() && (self.groups.seeks_values || is_string(paths, node));
        needs_hash_or_start || state.name_source.is_some_and(|source| source.accepts_size(size))
    }

    fn feed(&mut self, _: NodeId, bytes: &[u8]) {
        if self.groups.seeks_values {
            self.streamed_hash.update(bytes);
        }
        // One byte more than a name keeps shows whether its last character is whole.
        let room = MAX_NAME_BYTES + 1 - self.streamed_start.len();
        self.streamed_start.extend(bytes.iter().take(room));
    }

    fn set_tracked_values(&mut self, tracked_values: Option<&Arc<TrackedValues>>) {
        self.tracked_values = tracked_values.cloned();
    }

    fn open(&mut self, paths: &Paths, node: NodeId, position: u64) {
        self.seen.name = self.tracked_name(paths, node, position);
    }

    fn set_line(&mut self, line: Option<TextLine>) {
        self.line = line.and_then(|line| line.number);
        self.line_id.clear();
        if let Some(TextLine { id: Some(id), .. }) = line {
            self.line_id.extend_from_slice(shortened_name(id));
        }
    }

    fn end_record(&mut self) {
        self.seen.records += 1;
    }

    fn seen_bytes(&self) -> usize {
        if self.depth > 0 { 0 } else { size_of_val(&self.seen.links[..]) }
    }

    /// It returns `None` while a message is entered, since that message's name may still come after
    /// the candidates in it.
    fn take_seen(&mut self, paths: &Paths) -> Option<SeenCandidates> {
        let has_news = !self.fields_of_open_message.is_empty()
            || self.seen.name.is_some()
            || self.levels[0].naming_field.is_some()
            || self.seen.records > 0
            || !self.seen.links.is_empty();
        if self.depth > 0 || !has_news {
            return None;
        }
        let mut seen = std::mem::take(&mut self.seen);
        for node in self.fields_of_open_message.drain(..) {
            seen.counts.push((FieldKey::of(paths, node), self.by_node[node.index()].occurrences));
        }
        let own_name = self.levels[0].take_name(paths);
        seen.name = seen.name.or(own_name);
        // With a new serial, the fields of the open message are counted from 0 again.
        self.last_serial += 1;
        self.levels[0].serial = self.last_serial;
        Some(seen)
    }
}
