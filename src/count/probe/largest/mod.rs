//! `--largest`: the biggest single occurrences of the paths that match a pattern.

mod pools;
mod repeats;
mod watcher;

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use self::pools::{Pool, Pools};
use self::watcher::{Finder, Part};
use super::{Occurrence, Probe};
use crate::base::path::Label;
use crate::base::pattern::Pattern;
use crate::base::text::counted;
use crate::count::plan::Paths;
use crate::count::tally::{NodeId, Place, Placement, Step};
use crate::profile::{Content, Draft, Origin, Outlier, Profile};
use crate::schema::Role;

/// The most candidates that are kept for all pools together, unless more are to be listed.
const MAX_CANDIDATES: usize = 50_000;

/// Bigger occurrences come first, and earlier ones among equals.
type Rank = (Reverse<u64>, Place, u64);

pub struct Largest {
    pools: Pools,
    limit: usize,
    input: usize,
    /// The input itself, and then its open messages.
    open: Vec<OpenMessage>,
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
    pool: Pool,
    trail: Arc<Trail>,
    is_cut: bool,
}

#[derive(Default)]
struct OpenMessage {
    trail: Option<Arc<Trail>>,
    /// How often each of its fields has occurred, by its [`numbering`].
    counts: AHashMap<u32, u64>,
    name: Option<Name>,
}

/// The value of a field that names its message. The lower preference wins.
pub struct Name {
    preference: u8,
    text: Box<str>,
}

/// An occurrence and those around it.
struct Trail {
    parent: Option<Arc<Trail>>,
    node: NodeId,
    index: u64,
    name: OnceLock<Box<str>>,
}

impl Trail {
    fn set_name(&self, name: Option<Name>) {
        if let Some(name) = name.filter(|name| !name.text.is_empty()) {
            self.name.get_or_init(|| name.text);
        }
    }

    fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |trail| trail.parent.as_deref())
    }
}

impl Drop for Trail {
    /// Trails can be thousands of levels long, so they are dropped without recursion.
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
    fn outlier<'t>(&'t self, draft: &Draft) -> Outlier {
        let (Reverse(bytes), place, _) = self.rank;
        let is_entry = |it: &&Trail| {
            draft.paths[it.node]
                .message
                .is_some_and(|id| draft.paths.plan.definitions[id].role == Role::MapEntry)
        };
        // A map's value goes by its key, whatever its own name.
        let key_of = |trail: &'t Trail| trail.parent.as_deref().filter(is_entry)?.name.get();
        Outlier {
            input: draft.paths.tally.findings.inputs[place.input].path.clone(),
            offset: place.offset,
            path: indexed_path(draft, &self.trail),
            label: self
                .trail
                .outwards()
                .find_map(|trail| key_of(trail).or(trail.name.get()))
                .map(|it| it.to_string()),
            bytes,
        }
    }
}

impl Largest {
    pub fn new(pattern: Pattern, limit: usize) -> Self {
        Self {
            pools: Pools::new(pattern, false),
            limit,
            input: 0,
            open: vec![OpenMessage::default()],
            candidates: Vec::new(),
            candidates_seen: 0,
            next_pruning: 0,
            horizon: None,
        }
    }

    fn innermost(&mut self) -> &mut OpenMessage {
        self.open.last_mut().expect("the input itself is never closed")
    }

    fn offer(&mut self, paths: &Paths, seen: Sighting, trail: Arc<Trail>, is_cut: bool) {
        let Some(pool) = self.pools.of(paths, trail.node) else { return };
        // A cut guess is an occurrence only if it is entered after all.
        let pool =
            if is_cut && !paths[trail.node].is_known { Pool::At(NodeId::ROOT) } else { pool };
        self.candidates_seen += 1;
        let Sighting { bytes, offset, hash } = seen;
        let rank = (Reverse(bytes), Place { input: self.input, offset }, self.candidates_seen);
        self.candidates.push(Candidate { rank, hash, pool, trail, is_cut });
        if self.candidates.len() >= self.next_pruning {
            self.prune();
        }
    }

    fn prune(&mut self) {
        self.candidates.sort_unstable_by_key(|candidate| candidate.rank);
        let mut ahead = AHashMap::from([(Pool::CERTAIN, 0)]);
        self.candidates.retain(|candidate| {
            let is_beaten_for_certain = ahead[&Pool::CERTAIN] >= self.limit;
            let rivals = ahead.entry(candidate.pool).or_default();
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
    pub fn finish(mut self, draft: &mut Draft) {
        self.prune();
        let (pattern, rows) = (&self.pools.pattern, &draft.profile.rows);
        let mut progress = vec![pattern.start()];
        for row in &rows[1..] {
            progress.push(pattern.step(progress[row.parent], &row.label));
        }
        let stands = |candidate: &&Candidate| {
            draft.row_of(candidate.trail.node).is_some_and(|row| {
                pattern.matches(progress[row])
                    && !(candidate.is_cut && rows[row].content == Content::Opaque)
            })
        };
        let outlier = |candidate: &Candidate| candidate.outlier(draft);
        let vouched =
            self.candidates.iter().take_while(|it| self.horizon.is_none_or(|at| it.rank < at));
        let largest: Vec<_> = vouched.filter(stands).take(self.limit).map(outlier).collect();
        let has_match = progress[1..].iter().any(|&it| pattern.matches(it));
        if self.horizon.is_some() && largest.len() < self.limit && has_match {
            draft.profile.warnings.push(format!(
                "--largest lists only {}: too many unknown fields might have matched {pattern}",
                counted(largest.len(), "occurrence"),
            ));
        }
        draft.profile.largest = Some(largest);
    }
}

/// `items[499].name`. An index locates an occurrence, so the values of splits are left out.
fn indexed_path(draft: &Draft, trail: &Trail) -> String {
    let (rows, mut path) = (&draft.profile.rows, String::new());
    if trail.parent.is_none() && draft.paths[trail.node].depth == 0 {
        return format!("[{}]", trail.index);
    }
    for trail in Vec::from_iter(trail.outwards()).into_iter().rev() {
        let mut row = &rows[draft.row_of(trail.node).unwrap_or(Profile::ROOT)];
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
        if is_repeated || trail.index > 0 {
            path.push_str(&format!("[{}]", trail.index));
        }
    }
    path
}

impl Probe for Largest {
    type Watcher = Finder;

    fn watcher(&self) -> Finder {
        Finder::new(Pools::new(self.pools.pattern.clone(), self.pools.are_values), self.limit)
    }

    fn add(&mut self, paths: &Paths, placement: &Placement, part: Part) {
        let open = self.innermost();
        let mut trails = Vec::<Option<Arc<Trail>>>::with_capacity(part.links.len());
        for link in part.links {
            let trail = placement.of(link.node).map(|node| {
                let (parent, before) = match link.parent {
                    Some(parent) => (trails[parent].clone(), None),
                    None => (open.trail.clone(), open.counts.get(&numbering(paths, node))),
                };
                let index = link.index + before.unwrap_or(&0);
                let trail = Trail { parent, node, index, name: OnceLock::new() };
                trail.set_name(link.name);
                Arc::new(trail)
            });
            trails.push(trail);
        }
        for (numbering, count) in part.counts {
            *open.counts.entry(numbering).or_default() += count;
        }
        let is_preferred =
            |new: &Name| open.name.as_ref().is_none_or(|it| new.preference <= it.preference);
        open.name = part.name.filter(is_preferred).or(open.name.take());
        for (seen, link) in part.candidates {
            if let Some(trail) = trails[link].clone() {
                self.offer(paths, seen, trail, false);
            }
        }
    }

    fn open(&mut self, paths: &Paths, node: NodeId) {
        let parent = self.innermost();
        let count = parent.counts.entry(numbering(paths, node)).or_default();
        let trail =
            Trail { parent: parent.trail.clone(), node, index: *count, name: OnceLock::new() };
        *count += 1;
        self.open.push(OpenMessage { trail: Some(Arc::new(trail)), ..OpenMessage::default() });
    }

    fn close(&mut self, paths: &Paths, occurrence: &Occurrence, is_cut: bool) {
        if let Some(OpenMessage { trail: Some(trail), name, .. }) = self.open.pop() {
            trail.set_name(name);
            self.offer(paths, Sighting::of(occurrence), trail, is_cut);
        }
    }

    fn end_input(&mut self) {
        (self.input, self.open) = (self.input + 1, vec![OpenMessage::default()]);
    }
}
