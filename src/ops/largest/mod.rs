//! The biggest single occurrences of the paths that match a pattern.

mod contests;
mod repeats;
mod watcher;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use self::contests::{Contest, Contests};
use self::watcher::{Finder, SeenCandidates};
use crate::base::path::Label;
use crate::base::pattern::Pattern;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::plan::Paths;
use crate::count::probe::{Occurrence, Probe};
use crate::count::tally::{NodeId, Place, Placement, Step};
use crate::profile::{Content, NamedTally, Origin, Outlier, ROOT};
use crate::schema::Role;

/// The most candidates that are kept for all contests together, unless more are to be listed.
const MAX_CANDIDATES: usize = 50_000;

/// The order of the list: bigger occurrences come first, and earlier ones among equals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    bytes: Reverse<u64>,
    place: Place,
    /// Tells apart the occurrences in one compressed record, which share a place.
    serial: u64,
}

pub struct Largest {
    contests: Contests,
    limit: usize,
    input: usize,
    /// The input itself, and then its open messages.
    open: Vec<EnclosingMessage>,
    candidates: Vec<Candidate>,
    candidates_seen: u64,
    /// The number of candidates at which those that cannot be listed are next dropped.
    next_pruning: usize,
    /// The best rank that was dropped for want of room. Nothing after it can be vouched for.
    horizon: Option<Rank>,
}

/// The size and place of an occurrence. The hash of its payload is 0 unless values are sought.
#[derive(Clone, Copy)]
pub struct Sighting {
    bytes: u64,
    offset: u64,
    hash: u64,
}

impl Sighting {
    fn of(occurrence: &Occurrence) -> Self {
        let bytes = occurrence.header + occurrence.payload + occurrence.external;
        Self { bytes, offset: occurrence.offset, hash: 0 }
    }
}

struct Candidate {
    rank: Rank,
    hash: u64,
    contest: Contest,
    ancestry: Arc<Ancestry>,
    is_cut: bool,
}

#[derive(Default)]
struct EnclosingMessage {
    ancestry: Option<Arc<Ancestry>>,
    /// How often each of its fields has occurred, by its [`numbering`].
    counts: AHashMap<u32, u64>,
    name: Option<MessageName>,
}

/// The value of a field that names its message. The lower preference wins.
pub struct MessageName {
    preference: u8,
    text: Box<str>,
}

/// An occurrence and those around it.
struct Ancestry {
    parent: Option<Arc<Ancestry>>,
    node: NodeId,
    index: u64,
    name: OnceLock<Box<str>>,
}

impl Ancestry {
    fn set_name(&self, name: Option<MessageName>) {
        if let Some(name) = name.filter(|name| !name.text.is_empty()) {
            self.name.get_or_init(|| name.text);
        }
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ancestry| ancestry.parent.as_deref())
    }
}

impl Drop for Ancestry {
    /// A chain of parents can be thousands of levels long, so it is dropped without recursion.
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.take().and_then(Arc::into_inner) {
            self.parent = parent.parent.take();
        }
    }
}

/// What the occurrences that share one run of indexes have in common, in any thread's paths.
fn numbering(paths: &Paths, node: NodeId) -> u32 {
    // No tag has wire type 6 or 7.
    match (&paths.tally[node].step, paths.tally[node].tag) {
        (Step::Extra(extra), _) => (*extra as u32) << 3 | 6,
        (_, tag) if paths[node].is_known => tag.0 | 7,
        (_, tag) => tag.0,
    }
}

impl Candidate {
    fn outlier<'t>(&'t self, named: &NamedTally) -> Outlier {
        let Rank { bytes: Reverse(bytes), place, .. } = self.rank;
        let is_entry = |ancestry: &&Ancestry| {
            named.paths[ancestry.node]
                .message
                .is_some_and(|id| named.paths.plan.definitions[id].role == Role::MapEntry)
        };
        // A map's value goes by its key, whatever its own name.
        let key_of =
            |ancestry: &'t Ancestry| ancestry.parent.as_deref().filter(is_entry)?.name.get();
        Outlier {
            input: named.paths.tally.findings.inputs[place.input].path.clone(),
            offset: place.offset,
            path: indexed_path(named, &self.ancestry),
            label: self
                .ancestry
                .outwards()
                .find_map(|ancestry| key_of(ancestry).or(ancestry.name.get()))
                .map(|name| name.to_string()),
            bytes,
            row_path: named.row_of(self.ancestry.node).map(|row| named.profile.rows.path_of(row)),
        }
    }
}

impl Largest {
    pub fn new(pattern: Pattern, limit: usize) -> Self {
        Self {
            contests: Contests::new(pattern, false),
            limit,
            input: 0,
            open: vec![EnclosingMessage::default()],
            candidates: Vec::new(),
            candidates_seen: 0,
            next_pruning: 0,
            horizon: None,
        }
    }

    fn innermost(&mut self) -> &mut EnclosingMessage {
        self.open.last_mut().expect("the input itself is never closed")
    }

    fn offer(&mut self, paths: &Paths, seen: Sighting, ancestry: Arc<Ancestry>, is_cut: bool) {
        let Some(contest) = self.contests.of(paths, ancestry.node) else { return };
        // A cut guess is an occurrence only if it is entered after all.
        let contest = if is_cut && !paths[ancestry.node].is_known {
            Contest::At(NodeId::ROOT)
        } else {
            contest
        };
        self.candidates_seen += 1;
        let Sighting { bytes, offset, hash } = seen;
        let place = Place { input: self.input, offset };
        let rank = Rank { bytes: Reverse(bytes), place, serial: self.candidates_seen };
        self.candidates.push(Candidate { rank, hash, contest, ancestry, is_cut });
        if self.candidates.len() >= self.next_pruning {
            self.prune();
        }
    }

    fn prune(&mut self) {
        self.candidates.sort_unstable_by_key(|candidate| candidate.rank);
        let mut ahead = AHashMap::from([(Contest::CERTAIN, 0)]);
        self.candidates.retain(|candidate| {
            let is_beaten_for_certain = ahead[&Contest::CERTAIN] >= self.limit;
            let rivals = ahead.entry(candidate.contest).or_default();
            *rivals += 1;
            !is_beaten_for_certain && (*rivals <= self.limit || candidate.is_cut)
        });
        let room = self.limit.max(MAX_CANDIDATES);
        let dropped = self.candidates.get(room).map(|first| first.rank);
        self.horizon = self.horizon.into_iter().chain(dropped).min();
        self.candidates.truncate(room);
        self.next_pruning = (2 * self.candidates.len()).max(1024);
    }

    /// Adds the list to the profile.
    pub fn finish(mut self, named: &mut NamedTally) {
        self.prune();
        let pattern = &self.contests.pattern;
        let rows = &named.profile.rows;
        let mut progress = vec![pattern.start()];
        for row in &rows[1..] {
            progress.push(pattern.step(progress[row.parent], &row.label, row.number()));
        }
        let is_listed = |candidate: &&Candidate| {
            named.row_of(candidate.ancestry.node).is_some_and(|row| {
                pattern.matches(progress[row])
                    && !(candidate.is_cut && rows[row].content == Content::Opaque)
            })
        };
        let outlier = |candidate: &Candidate| candidate.outlier(named);
        let vouched = self
            .candidates
            .iter()
            .take_while(|candidate| self.horizon.is_none_or(|at| candidate.rank < at));
        let largest: Vec<_> = vouched.filter(is_listed).take(self.limit).map(outlier).collect();
        let has_match = progress[1..].iter().any(|&reached| pattern.matches(reached));
        if self.horizon.is_some() && largest.len() < self.limit && has_match {
            let listed = counted(largest.len(), "occurrence");
            let rest = format!(
                " lists only {listed}: too many unknown fields might have matched {pattern}"
            );
            named.profile.remarks.warnings.push(remark![Setting::Largest, rest]);
        }
        named.profile.largest = Some(largest);
    }
}

/// `items[499].name`. An index locates an occurrence, so the values of splits are left out.
fn indexed_path(named: &NamedTally, ancestry: &Ancestry) -> String {
    let rows = &named.profile.rows;
    let mut path = String::new();
    if ancestry.parent.is_none() && named.paths[ancestry.node].depth == 0 {
        return format!("[{}]", ancestry.index);
    }
    for ancestry in Vec::from_iter(ancestry.outwards()).into_iter().rev() {
        let mut row = &rows[named.row_of(ancestry.node).unwrap_or(ROOT)];
        while matches!(row.label, Label::Value(_)) {
            row = &rows[row.parent];
        }
        let is_repeated = match &row.origin {
            Origin::Root => continue,
            Origin::Known(field) => field.repeated,
            Origin::Unknown => row.count > rows[row.parent].count,
            Origin::Extra => false,
        };
        row.label.append_to(&mut path);
        if is_repeated || ancestry.index > 0 {
            path.push_str(&format!("[{}]", ancestry.index));
        }
    }
    path
}

impl Probe for Largest {
    type Watcher = Finder;

    fn watcher(&self) -> Finder {
        Finder::new(
            Contests::new(self.contests.pattern.clone(), self.contests.are_values),
            self.limit,
        )
    }

    fn add(&mut self, paths: &Paths, placement: &Placement, part: SeenCandidates) {
        let open = self.innermost();
        let mut ancestries = Vec::<Option<Arc<Ancestry>>>::with_capacity(part.links.len());
        for link in part.links {
            let ancestry = placement.of(link.node).map(|node| {
                let (parent, before) = match link.parent {
                    Some(parent) => (ancestries[parent].clone(), None),
                    None => (open.ancestry.clone(), open.counts.get(&numbering(paths, node))),
                };
                let index = link.index + before.unwrap_or(&0);
                let ancestry = Ancestry { parent, node, index, name: OnceLock::new() };
                ancestry.set_name(link.name);
                Arc::new(ancestry)
            });
            ancestries.push(ancestry);
        }
        for (numbering, count) in part.counts {
            *open.counts.entry(numbering).or_default() += count;
        }
        let is_preferred = |new: &MessageName| {
            open.name.as_ref().is_none_or(|old| new.preference <= old.preference)
        };
        open.name = part.name.filter(is_preferred).or(open.name.take());
        for (seen, link) in part.candidates {
            if let Some(ancestry) = ancestries[link].clone() {
                self.offer(paths, seen, ancestry, false);
            }
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        let parent = self.innermost();
        let count = parent.counts.entry(numbering(paths, node)).or_default();
        let ancestry = Ancestry {
            parent: parent.ancestry.clone(),
            node,
            index: *count,
            name: OnceLock::new(),
        };
        *count += 1;
        self.open.push(EnclosingMessage {
            ancestry: Some(Arc::new(ancestry)),
            ..EnclosingMessage::default()
        });
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_cut: bool) {
        if let Some(EnclosingMessage { ancestry: Some(ancestry), name, .. }) = self.open.pop() {
            ancestry.set_name(name);
            self.offer(paths, Sighting::of(occurrence), ancestry, is_cut);
        }
    }

    fn end_input(&mut self) {
        self.input += 1;
        self.open = vec![EnclosingMessage::default()];
    }
}
