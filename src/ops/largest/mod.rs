//! The biggest single occurrences of the paths that match a pattern.
//!
//! On each thread, `watcher` picks out the occurrences that may be among the largest. [`Largest`]
//! takes those candidates in input order, completes the indexes in their paths, as in `items[499]`,
//! and keeps the best. Whether a candidate matches may be known only after the walk, so they
//! compete within `groups`.

mod candidate;
mod groups;
mod names;
mod repeats;
mod seen;
mod watcher;

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;

use self::candidate::{Ancestry, Candidate, Rank};
use self::groups::{Group, Groups};
use self::names::Name;
pub use self::repeats::RepeatedValue;
use self::seen::{Extent, FieldKey, Link, SeenCandidates};
use self::watcher::CandidateWatcher;
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::plan::Paths;
use crate::count::probe::{Occurrence, Probe};
use crate::count::tally::{InputPosition, NodeId, NodeMapping};
use crate::input::Wrapper;
use crate::input::framing::{Framer, LineSource};
use crate::profile::{Content, NamedTally, OffsetIn, Outlier};

/// The most candidates that are kept for all groups together, unless `limit` is higher.
const MAX_CANDIDATES: usize = 50_000;
/// Repeats are sought among this many of the largest values.
const COMPARED_VALUES: usize = 4096;
/// After the first pruning, no other happens until there are at least this many candidates.
const LEAST_TO_PRUNE: usize = 1024;

pub struct Largest {
    groups: Groups,
    /// How many occurrences are to be listed.
    limit: usize,
    /// For each input so far, what its offsets refer to, such as the file or the decompressed data.
    offsets_in: Vec<OffsetIn>,
    /// The input itself, and then its open messages.
    open: Vec<OpenMessage>,
    candidates: Vec<Candidate>,
    candidates_seen: u64,
    /// The number of candidates at which those that cannot be listed are next dropped.
    next_pruning: usize,
    /// The best rank that was dropped because of `MAX_CANDIDATES`. The list stops before this rank,
    /// since an occurrence could be missing after it.
    best_dropped: Option<Rank>,
}

/// A message that is too large for a batch, or the input itself.
#[derive(Default)]
struct OpenMessage {
    ancestry: Option<Arc<Ancestry>>,
    /// How often each of its fields has occurred.
    counts: AHashMap<FieldKey, u64>,
    /// The number of records so far, if this is the input itself. For a message it stays 0.
    records: u64,
    name: Option<Name>,
}

impl OpenMessage {
    fn offer_name(&mut self, name: Name) {
        if self.name.as_ref().is_none_or(|old| name.source.replaces(old.source)) {
            self.name = Some(name);
        }
    }

    /// The ancestry of each of the `links` that a thread has found in this message. A thread counts
    /// indexes from 0 in each batch, so the counts of the earlier batches are added here.
    fn ancestries_of(
        &self,
        links: Vec<Link>,
        paths: &Paths,
        mapping: &NodeMapping,
    ) -> Vec<Option<Arc<Ancestry>>> {
        let mut ancestries = Vec::<Option<Arc<Ancestry>>>::with_capacity(links.len());
        for link in links {
            let Some(node) = mapping.of(link.node) else {
                ancestries.push(None);
                continue;
            };
            let ancestry = match link.parent {
                Some(parent) => Ancestry::new(ancestries[parent].clone(), node, link.index),
                None if paths[node].depth == 0 => {
                    Ancestry::of_root(node, self.records + link.index, link.line)
                }
                None => {
                    let before = self.counts.get(&FieldKey::of(paths, node)).unwrap_or(&0);
                    Ancestry::new(self.ancestry.clone(), node, before + link.index)
                }
            };
            ancestry.set_name(link.name);
            ancestries.push(Some(ancestry));
        }
        ancestries
    }
}

impl Largest {
    pub fn new(pattern: Pattern, limit: usize) -> Self {
        Self {
            groups: Groups::new(pattern, false),
            limit,
            offsets_in: Vec::new(),
            open: vec![OpenMessage::default()],
            candidates: Vec::new(),
            candidates_seen: 0,
            next_pruning: 0,
            best_dropped: None,
        }
    }

    /// A search for the largest strings and bytes, to be ended by [`Self::repeats`].
    pub fn of_values() -> Self {
        let mut largest = Self::new(Pattern::everything(), COMPARED_VALUES);
        largest.groups.seeks_values = true;
        largest
    }

    /// The values that repeat. Those with the most bytes in copies come first.
    pub fn repeats(mut self, named: &NamedTally) -> Vec<RepeatedValue> {
        self.prune();
        repeats::repeated_values(&self.candidates, named, &self.offsets_in)
    }

    /// Adds the list to the profile.
    pub fn finish(mut self, named: &mut NamedTally) {
        self.prune();
        let pattern = &self.groups.pattern;
        // How much of the pattern each row's path matches. A parent comes before its children.
        let mut progress = vec![pattern.start()];
        for row in &named.profile.rows[1..] {
            progress.push(pattern.step(progress[row.parent], &row.label, row.number()));
        }
        let is_match = Vec::from_iter(progress.into_iter().map(|reached| pattern.matches(reached)));
        let largest = self.outliers(named, &is_match);
        let is_cut_short = self.best_dropped.is_some() && largest.len() < self.limit;
        if is_cut_short && is_match[1..].contains(&true) {
            let listed = counted(largest.len(), "occurrence");
            let rest = format!(
                " lists only {listed}: too many unknown fields might have matched {pattern}"
            );
            named.profile.remarks.warnings.push(remark![Setting::Largest, rest]);
        }
        named.profile.largest = Some(largest);
    }

    /// The best of the candidates whose rows match. `is_match` has an element for each row.
    fn outliers(&self, named: &NamedTally, is_match: &[bool]) -> Vec<Outlier> {
        let mut largest = Vec::<Outlier>::new();
        // The index of each listed occurrence, by the address of its ancestry. The list is in order
        // of size, so a message is in it before any of its fields.
        let mut index_by_address = AHashMap::<_, usize>::new();
        for candidate in &self.candidates {
            let may_follow_a_gap = self.best_dropped.is_some_and(|rank| candidate.rank >= rank);
            if largest.len() == self.limit || may_follow_a_gap {
                break;
            }
            let Some(row) = named.row_of(candidate.ancestry.node) else { continue };
            // A truncated field that did not turn out to be a message is damage.
            let is_damage =
                candidate.is_truncated && named.profile.rows[row].content == Content::Opaque;
            if is_match[row] && !is_damage {
                // Add its size to the nearest listed message that encloses it.
                let mut addresses = candidate.ancestry.outwards().map(std::ptr::from_ref);
                if let Some(&outer) = addresses.find_map(|address| index_by_address.get(&address)) {
                    largest[outer].listed_bytes_within += candidate.bytes();
                }
                index_by_address.insert(Arc::as_ptr(&candidate.ancestry), largest.len());
                largest.push(candidate.outlier(named, &self.offsets_in));
            }
        }
        largest
    }

    fn innermost(&mut self) -> &mut OpenMessage {
        self.open.last_mut().expect("the input itself is never closed")
    }

    /// The rank of the next candidate in input order.
    fn next_rank(&mut self, extent: Extent) -> Rank {
        self.candidates_seen += 1;
        let position = InputPosition { input: self.offsets_in.len() - 1, offset: extent.offset };
        Rank { bytes: Reverse(extent.bytes), position, serial: self.candidates_seen }
    }

    fn keep(&mut self, candidate: Candidate) {
        self.candidates.push(candidate);
        if self.candidates.len() >= self.next_pruning {
            self.prune();
        }
    }

    /// Ranks the candidates, and drops those that cannot be listed or for which there is no room.
    fn prune(&mut self) {
        self.candidates.sort_unstable_by_key(|candidate| candidate.rank);
        let mut counts = AHashMap::from([(Group::CERTAIN, 0)]);
        self.candidates.retain(|candidate| {
            // After `limit` certain matches, nothing of a worse rank can be listed.
            let is_list_full = counts[&Group::CERTAIN] >= self.limit;
            let in_group = counts.entry(candidate.group).or_default();
            *in_group += 1;
            // A truncated candidate stays even in a full group, since each may turn out to be
            // damage.
            !is_list_full && (*in_group <= self.limit || candidate.is_truncated)
        });
        let room = self.limit.max(MAX_CANDIDATES);
        if let Some(first_dropped) = self.candidates.get(room)
            && self.best_dropped.is_none_or(|rank| first_dropped.rank < rank)
        {
            self.best_dropped = Some(first_dropped.rank);
        }
        self.candidates.truncate(room);
        self.next_pruning = (2 * self.candidates.len()).max(LEAST_TO_PRUNE);
    }
}

/// What the offsets of an input refer to, once these `wrappers` (outermost first) are removed.
fn offset_in(framer: Framer, wrappers: &[Wrapper]) -> OffsetIn {
    if framer.line_source == LineSource::MessageList {
        return OffsetIn::List;
    }
    if framer.notation.is_some() {
        return OffsetIn::Text;
    }
    for wrapper in wrappers.iter().rev() {
        match wrapper {
            Wrapper::Codec(_) => return OffsetIn::Decompressed,
            Wrapper::Dump(_) | Wrapper::Text(_) => return OffsetIn::Binary,
            Wrapper::Framing(_) => {}
        }
    }
    OffsetIn::File
}

impl Probe for Largest {
    type Watcher = CandidateWatcher;

    fn watcher(&self) -> CandidateWatcher {
        let groups = Groups::new(self.groups.pattern.clone(), self.groups.seeks_values);
        CandidateWatcher::new(groups, self.limit)
    }

    fn begin_input(&mut self, framer: Framer, wrappers: &[Wrapper]) {
        self.offsets_in.push(offset_in(framer, wrappers));
    }

    fn add(&mut self, paths: &Paths, mapping: &NodeMapping, seen: SeenCandidates) {
        let open = self.innermost();
        let ancestries = open.ancestries_of(seen.links, paths, mapping);
        open.records += seen.records;
        for (field, count) in seen.counts {
            *open.counts.entry(field).or_default() += count;
        }
        if let Some(name) = seen.name {
            open.offer_name(name);
        }
        for candidate in seen.candidates {
            let Some(ancestry) = ancestries[candidate.link].clone() else { continue };
            let Some(group) = self.groups.group_of(paths, ancestry.node) else { continue };
            let rank = self.next_rank(candidate.extent);
            self.keep(Candidate {
                rank,
                hash: candidate.hash,
                group,
                ancestry,
                is_truncated: false,
            });
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        let parent = self.innermost();
        let count = if paths[node].depth == 0 {
            &mut parent.records
        } else {
            parent.counts.entry(FieldKey::of(paths, node)).or_default()
        };
        let ancestry = Ancestry::new(parent.ancestry.clone(), node, *count);
        *count += 1;
        self.open.push(OpenMessage { ancestry: Some(ancestry), ..OpenMessage::default() });
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_truncated: bool) {
        let Some(OpenMessage { ancestry: Some(ancestry), name, .. }) = self.open.pop() else {
            return;
        };
        ancestry.set_name(name);
        let Some(mut group) = self.groups.group_of(paths, ancestry.node) else { return };
        if is_truncated && !paths[ancestry.node].is_known {
            group = Group::TRUNCATED_GUESSES;
        }
        let rank = self.next_rank(Extent::of(occurrence));
        self.keep(Candidate { rank, hash: 0, group, ancestry, is_truncated });
    }

    fn end_input(&mut self) {
        self.open = vec![OpenMessage::default()];
    }
}
