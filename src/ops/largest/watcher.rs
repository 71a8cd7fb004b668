//! One thread's search for candidates.

use std::sync::Arc;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::contests::{Contest, Contests};
use super::{MessageName, Sighting, numbering};
use crate::base::wire::LENGTH;
use crate::count::dialect::{Answers, Interest, Slot};
use crate::count::plan::{self, NAMING_FIELDS, Paths};
use crate::count::probe::{Occurrence, Watcher};
use crate::count::tally::{NodeId, Step};

/// A longer name is cut to this many bytes.
const MAX_LABEL_BYTES: usize = 1024;

/// The candidates among a run of fields of one open message.
#[derive(Default)]
pub struct SeenCandidates {
    pub links: Vec<Link>,
    /// Each candidate, and its index in `links`.
    pub candidates: Vec<(Sighting, usize)>,
    /// How often each field of the open message occurred, by its [`numbering`].
    pub counts: Vec<(u32, u64)>,
    /// The name that these fields give the open message.
    pub name: Option<MessageName>,
}

/// A candidate, or a message around one.
pub struct Link {
    /// The index in [`SeenCandidates::links`] of the message around it, unless that is the open message.
    pub parent: Option<usize>,
    pub node: NodeId,
    /// How often its field has occurred in that message, as far as this part shows.
    pub index: u64,
    pub name: Option<MessageName>,
}

pub struct Finder {
    contests: Contests,
    limit: usize,
    by_node: Vec<NodeState>,
    /// The floor of each contest, by its index.
    floors: Vec<Floor>,
    /// The open message and those entered in it. Levels past `depth` are kept for their buffers.
    levels: Vec<EnteredMessage>,
    depth: usize,
    serials: u64,
    /// The fields of the open message that have occurred.
    top_level: Vec<NodeId>,
    /// The start of a leaf that is too large for a batch.
    streamed: Vec<u8>,
    streamed_hash: Xxh3Default,
    answers: Option<Arc<Answers>>,
    part: SeenCandidates,
}

struct NodeState {
    contest: Option<u32>,
    /// If the field names its message: its place in [`NAMING_FIELDS`], from 1.
    preference: Option<u8>,
    /// Whether the field is a single number that can neither be listed nor name its message.
    is_ignored: bool,
    /// The node that numbers the occurrences of this field.
    numbered_at: NodeId,
    /// The serial of the message in which the field last occurred, and how often it did there.
    last_message: u64,
    occurrences: u64,
}

/// A size that `limit` occurrences of a contest have reached, so that no later one of that size can
/// be listed. It rises in steps, which takes far less memory than the sizes themselves.
#[derive(Clone, Copy, Default)]
struct Floor {
    bytes: u64,
    /// The number of larger occurrences since the last step, and the least of them.
    above: usize,
    least_above: u64,
}

#[derive(Default)]
struct EnteredMessage {
    node: NodeId,
    serial: u64,
    index: u64,
    /// The preferred naming field so far, whose payload is `name`.
    naming: Option<(u8, NodeId)>,
    name: Vec<u8>,
    /// A link is made only when a candidate needs it.
    link: Option<usize>,
}

impl EnteredMessage {
    fn take_name(&mut self, paths: &Paths) -> Option<MessageName> {
        let (preference, node) = self.naming.take()?;
        let text = plan::show(&paths.plan.definitions, paths.field_of(node)?, &self.name)?;
        Some(MessageName { preference, text: text.into() })
    }
}

impl Finder {
    pub fn new(contests: Contests, limit: usize) -> Self {
        let levels = vec![EnteredMessage { serial: 1, ..EnteredMessage::default() }];
        Self {
            contests,
            limit,
            by_node: Vec::new(),
            floors: Vec::new(),
            levels,
            depth: 0,
            serials: 1,
            top_level: Vec::new(),
            streamed: Vec::new(),
            streamed_hash: Xxh3Default::new(),
            answers: None,
            part: SeenCandidates::default(),
        }
    }

    #[cold]
    fn catch_up(&mut self, paths: &Paths) {
        for id in paths.tally.ids_from(self.by_node.len()) {
            let numbered_at = match paths.tally[id].step {
                Step::Value(_) => self.by_node[paths.tally[id].parent.index()].numbered_at,
                _ => paths.first_encoding(id),
            };
            let field =
                paths.field_of(id).filter(|field| !field.repeated && field.message().is_none());
            let preference =
                field.and_then(|field| NAMING_FIELDS.iter().position(|&name| name == &*field.name));
            let contest = self.contests.of(paths, id).map(|contest| contest.index() as u32);
            let tag = paths.tally[id].tag;
            let is_number = tag.number() > 0 && tag.wire_type() != LENGTH && !tag.starts_group();
            self.by_node.push(NodeState {
                contest,
                is_ignored: is_number && contest.is_none() && preference.is_none(),
                preference: preference.map(|index| 1 + index as u8),
                numbered_at,
                last_message: 0,
                occurrences: 0,
            });
        }
        self.floors.resize(2 * self.by_node.len(), Floor::default());
    }

    /// The index of this occurrence of `node` in the innermost message.
    #[inline]
    fn next_index(&mut self, paths: &Paths, node: NodeId) -> u64 {
        if node.index() >= self.by_node.len() {
            self.catch_up(paths);
        }
        let serial = self.levels[self.depth].serial;
        let numbered_at = self.by_node[node.index()].numbered_at;
        let state = &mut self.by_node[numbered_at.index()];
        let index = if state.last_message == serial { state.occurrences } else { 0 };
        state.last_message = serial;
        state.occurrences = index + 1;
        if self.depth == 0 && index == 0 {
            self.top_level.push(numbered_at);
        }
        index
    }

    /// Whether `occurrence` may be among the largest.
    #[inline]
    fn qualifies(&mut self, occurrence: &Occurrence) -> bool {
        let Some(contest) = self.by_node[occurrence.node.index()].contest else { return false };
        let bytes = Sighting::of(occurrence).bytes;
        let floor =
            self.floors[Contest::CERTAIN.index()].bytes.max(self.floors[contest as usize].bytes);
        // A record's framing, which has no header, may be seen after fields that it wins a tie with.
        if bytes < floor || bytes == floor && occurrence.header > 0 {
            return false;
        }
        let floor = &mut self.floors[contest as usize];
        floor.least_above = if floor.above == 0 { bytes } else { floor.least_above.min(bytes) };
        floor.above += 1;
        if floor.above == self.limit {
            floor.bytes = floor.least_above;
            floor.above = 0;
        }
        true
    }

    /// The name that the dialect has for the message at `node` whose payload is at `position`.
    fn tracked_name(&self, paths: &Paths, node: NodeId, position: u64) -> Option<MessageName> {
        let answers = self.answers.as_ref()?;
        let mut tracked = paths.plan.tracked.iter();
        let labels = tracked.find_map(|tracked| (tracked.tracking.slots_for)(Interest::Labels))?;
        let is_label = |slot: Slot| {
            labels.has(slot) && paths[node].is_tracked && paths[node].message.is_some()
        };
        let text = answers
            .at(0, position)
            .filter(|answer| is_label(answer.slot))
            .find_map(|answer| answers.text_of(answer))?;
        Some(MessageName {
            preference: 0,
            text: crate::base::text::lossless(&text[..text.len().min(MAX_LABEL_BYTES)]).into(),
        })
    }

    /// The link of the innermost message, unless that is the open one.
    fn innermost_link(&mut self) -> Option<usize> {
        let entered = &mut self.levels[1..=self.depth];
        let linked = entered.iter().rposition(|level| level.link.is_some());
        let mut parent = linked.and_then(|index| entered[index].link);
        for level in &mut entered[linked.map_or(0, |index| index + 1)..] {
            self.part.links.push(Link { parent, node: level.node, index: level.index, name: None });
            level.link = Some(self.part.links.len() - 1);
            parent = level.link;
        }
        parent
    }

    fn look_at_leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let node = occurrence.node;
        let index = self.next_index(paths, node);
        let level = &mut self.levels[self.depth];
        if let Some(preference) = self.by_node[node.index()].preference
            && level.naming.is_none_or(|(earlier, _)| preference <= earlier)
        {
            let payload = payload.unwrap_or(&self.streamed);
            level.naming = Some((preference, node));
            level.name.clear();
            level.name.extend_from_slice(&payload[..payload.len().min(MAX_LABEL_BYTES)]);
        }
        if self.qualifies(occurrence) {
            let parent = self.innermost_link();
            let name = self.tracked_name(paths, node, occurrence.position);
            self.part.links.push(Link { parent, node, index, name });
            let hash = || payload.map_or_else(|| self.streamed_hash.digest(), xxh3_64);
            let hash = if self.contests.are_values { hash() } else { 0 };
            self.add_candidate(occurrence, hash, self.part.links.len() - 1);
        }
    }

    fn add_candidate(&mut self, occurrence: &Occurrence, hash: u64, link: usize) {
        self.part.candidates.push((Sighting { hash, ..Sighting::of(occurrence) }, link));
    }
}

impl Watcher for Finder {
    type Seen = SeenCandidates;

    #[inline]
    fn enter(&mut self, paths: &Paths, &Occurrence { node, .. }: &Occurrence) {
        let index = self.next_index(paths, node);
        self.depth += 1;
        self.serials += 1;
        if self.depth == self.levels.len() {
            self.levels.push(EnteredMessage::default());
        }
        let level = &mut self.levels[self.depth];
        level.node = node;
        level.serial = self.serials;
        level.index = index;
        level.naming = None;
    }

    #[inline(always)]
    fn leaf(&mut self, paths: &Paths, occurrence: &Occurrence, payload: Option<&[u8]>) {
        let node = occurrence.node;
        if !self.by_node.get(node.index()).is_some_and(|state| state.is_ignored) {
            self.look_at_leaf(paths, occurrence, payload);
        }
    }

    #[inline]
    fn leave(&mut self, paths: &Paths, occurrence: &Occurrence) {
        if self.qualifies(occurrence)
            && let Some(link) = self.innermost_link()
        {
            self.add_candidate(occurrence, 0, link);
        }
        if let Some(link) = self.levels[self.depth].link.take() {
            let tracked = self.tracked_name(paths, occurrence.node, occurrence.position);
            self.part.links[link].name = tracked.or(self.levels[self.depth].take_name(paths));
        }
        self.depth -= 1;
    }

    /// Nothing in a message is larger than it, so one that is under the floor holds no candidate.
    #[inline]
    fn skips_up_to(&self) -> usize {
        self.floors
            .get(Contest::CERTAIN.index())
            .map_or(0, |floor| floor.bytes.try_into().unwrap_or(usize::MAX))
    }

    fn skip(&mut self, paths: &Paths, node: NodeId, count: u64) {
        self.next_index(paths, node);
        let numbered_at = self.by_node[node.index()].numbered_at;
        self.by_node[numbered_at.index()].occurrences += count - 1;
    }

    fn wants_payload(&mut self, paths: &Paths, node: NodeId, _: u64) -> bool {
        self.catch_up(paths);
        self.streamed.clear();
        self.streamed_hash.reset();
        let state = &self.by_node[node.index()];
        state.preference.is_some() || self.contests.are_values && state.contest.is_some()
    }

    fn feed(&mut self, _: NodeId, bytes: &[u8]) {
        self.streamed_hash.update(bytes);
        self.streamed.extend(bytes.iter().take(MAX_LABEL_BYTES - self.streamed.len()));
    }

    fn take_answers(&mut self, answers: Option<&Arc<Answers>>) {
        self.answers = answers.cloned();
    }

    fn open(&mut self, paths: &Paths, node: NodeId, position: u64) {
        self.part.name = self.tracked_name(paths, node, position);
    }

    fn seen_bytes(&self) -> usize {
        if self.depth > 0 { 0 } else { size_of_val(&self.part.links[..]) }
    }

    /// A message's name may come after the candidates in it, so a part ends only between fields.
    fn take_seen(&mut self, paths: &Paths) -> Option<SeenCandidates> {
        if self.depth > 0 || self.top_level.is_empty() && self.part.name.is_none() {
            return None;
        }
        let count = |node: NodeId| (numbering(paths, node), self.by_node[node.index()].occurrences);
        let counts = self.top_level.drain(..).map(count).collect();
        self.serials += 1;
        self.levels[0].serial = self.serials;
        Some(SeenCandidates {
            counts,
            name: self.part.name.take().or(self.levels[0].take_name(paths)),
            ..std::mem::take(&mut self.part)
        })
    }
}
