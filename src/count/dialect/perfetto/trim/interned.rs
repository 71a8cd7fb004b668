//! Finding the interned entries that only dropped events used.

use ahash::AHashMap;

use super::super::fields::*;
use super::edits::Placed;
use super::fates::Packet;
use crate::base::wire::{self, LENGTH, VARINT};

const TYPE_NAME_TABLE: InternTable = InternTable(27);
const STRING_VALUE_TABLE: InternTable = InternTable(29);
/// The tables whose ids lie in fields that are known here.
const EXACT_TABLES: [InternTable; 5] =
    [CATEGORY_TABLE, EVENT_NAME_TABLE, ANNOTATION_TABLE, TYPE_NAME_TABLE, STRING_VALUE_TABLE];
/// Source locations, log bodies, histogram names and unsymbolized locations. Any extension may refer
/// to these, so every number in an event's other messages is taken for a use.
const LOOSE_TABLES: [InternTable; 4] =
    [InternTable(4), InternTable(20), HISTOGRAM_TABLE, InternTable(28)];
/// With more ids than this in force at once, later entries all stay.
const MAX_IDS: usize = 500_000;
const MAX_LEVELS: usize = 100;

// The bits that say who has used an entry.
const BY_KEPT: u8 = 1;
const BY_DROPPED: u8 = 2;
/// The end of a slice goes by the order of the file, but may yet stay by the order of time.
const BY_DROPPED_END: u8 = 4;

/// The entries of `packet` that may go, each with its table.
fn entries<'a>(packet: &Packet<'a>) -> impl Iterator<Item = (InternTable, Placed<'a>)> + use<'a> {
    packet.tagged(INTERNED_DATA).flat_map(Placed::fields).filter_map(|entry| {
        let table = InternTable(entry.tag.number().try_into().ok()?);
        (EXACT_TABLES.contains(&table) || LOOSE_TABLES.contains(&table)).then_some((table, entry))
    })
}

#[derive(Default)]
pub struct InternedUses {
    /// For each sequence, the index of the entry that each id stands for. An id that was used before
    /// it was defined has none.
    in_force: AHashMap<u64, AHashMap<(InternTable, u64), Option<usize>>>,
    ids: usize,
    /// The users of each entry of the trace, in order.
    users: Vec<u8>,
    /// Whether some uses could not be seen.
    pub has_missed: bool,
}

/// The uses of one packet.
struct UseFinder<'u, 'p> {
    packet: &'u Packet<'p>,
    in_force: &'u mut AHashMap<(InternTable, u64), Option<usize>>,
    users: &'u mut [u8],
    has_room: bool,
}

impl UseFinder<'_, '_> {
    /// Who `field` is used by, where it lies in something that is used by `outer`.
    fn user_of(&self, field: Placed, outer: u8) -> u8 {
        if self.packet.edits.is_cut(field) { BY_DROPPED } else { outer }
    }

    fn mark(&mut self, table: InternTable, id: u64, user: u8) {
        match self.in_force.get(&(table, id)) {
            Some(&Some(index)) => self.users[index] |= user,
            None if self.has_room && user != BY_DROPPED && EXACT_TABLES.contains(&table) => {
                _ = self.in_force.insert((table, id), None)
            }
            _ => {}
        }
    }

    fn event(&mut self, event: Placed, outer: u8) {
        for field in event.fields() {
            let user = self.user_of(field, outer);
            match (field.tag.number(), field.tag.wire_type()) {
                (CATEGORY_IIDS, _) => {
                    wire::varints(field.payload).for_each(|id| self.mark(CATEGORY_TABLE, id, user))
                }
                (NAME_IID, VARINT) => self.mark(EVENT_NAME_TABLE, field.varint(), user),
                _ if field.tag == LEGACY_EVENT => {
                    last_integer(field.payload, 1)
                        .into_iter()
                        .for_each(|id| self.mark(EVENT_NAME_TABLE, id, user));
                }
                _ if field.tag == ANNOTATIONS => self.annotation(field, user, 0),
                _ if field.tag == NAME || field.tag == CATEGORIES => {}
                // The fields of Perfetto's own that hold a bare id of a loose table come after these.
                (..=31, VARINT) => {}
                _ => self.loosely(field, user, 0),
            }
        }
    }

    fn annotation(&mut self, annotation: Placed, outer: u8, level: usize) {
        for field in annotation.fields() {
            let user = self.user_of(field, outer);
            match (field.tag.number(), field.tag.wire_type()) {
                (1, VARINT) => self.mark(ANNOTATION_TABLE, field.varint(), user),
                (13, VARINT) => self.mark(TYPE_NAME_TABLE, field.varint(), user),
                (17, VARINT) => self.mark(STRING_VALUE_TABLE, field.varint(), user),
                (11 | 12, LENGTH) if level < MAX_LEVELS => self.annotation(field, user, level + 1),
                (14, LENGTH) => self.loosely(field, user, level),
                _ => {}
            }
        }
    }

    fn loosely(&mut self, field: Placed, user: u8, level: usize) {
        match field.tag.wire_type() {
            VARINT => {
                LOOSE_TABLES.into_iter().for_each(|table| self.mark(table, field.varint(), user))
            }
            LENGTH if level < MAX_LEVELS => field
                .fields()
                .for_each(|inner| self.loosely(inner, self.user_of(inner, user), level + 1)),
            _ => {}
        }
    }
}

impl InternedUses {
    pub fn take(&mut self, packet: &Packet) {
        let sequence = packet.stamp.sequence;
        if packet.stamp.clears_state {
            self.ids -= self.in_force.remove(&sequence).map_or(0, |ids| ids.len());
        }
        for (table, entry) in entries(packet) {
            let id = last_integer(entry.payload, ENTRY_ID).unwrap_or(0);
            let in_force = (self.ids < MAX_IDS).then(|| self.in_force.entry(sequence).or_default());
            let new = in_force.filter(|in_force| !in_force.contains_key(&(table, id)));
            self.users.push(if new.is_some() { 0 } else { BY_KEPT });
            if let Some(in_force) = new {
                in_force.insert((table, id), Some(self.users.len() - 1));
                self.ids += 1;
            }
        }
        self.has_missed |=
            COMPRESSED_PACKETS.into_iter().any(|tag| packet.tagged(tag).next().is_some());
        let Some((in_force, whole)) = self.in_force.get_mut(&sequence).zip(packet.whole) else {
            return;
        };
        let before = in_force.len();
        let mut finder =
            UseFinder { packet, in_force, users: &mut self.users, has_room: self.ids < MAX_IDS };
        for field in whole.fields().filter(|field| field.tag.wire_type() == LENGTH) {
            match (field.tag, finder.user_of(field, BY_KEPT)) {
                (TRACK_EVENT, BY_DROPPED) if packet.ends_slice => {
                    finder.event(field, BY_DROPPED_END)
                }
                (TRACK_EVENT, user) => finder.event(field, user),
                (INTERNED_DATA | DEFAULTS | CLOCK_SNAPSHOT | TRACK_DESCRIPTOR, _) => {}
                (_, user) => finder.loosely(field, user, 0),
            }
        }
        self.ids += in_force.len() - before;
    }

    /// If time `keeps_more_ends` than the order of the file does, all that those used must stay.
    pub fn finish(self, keeps_more_ends: bool) -> UnusedEntries {
        let keeping = if keeps_more_ends { BY_KEPT | BY_DROPPED_END } else { BY_KEPT };
        UnusedEntries(
            self.users
                .into_iter()
                .map(|users| users != 0 && users & keeping == 0 && !self.has_missed)
                .collect(),
        )
    }
}

/// For each entry of the trace, whether it goes.
pub struct UnusedEntries(Vec<bool>);

impl UnusedEntries {
    /// Cuts those of `packet`. `count` is the number of entries before it, and is moved on.
    pub fn cut(&self, packet: &mut Packet, count: &mut usize) {
        let mut has_cut = false;
        for (_, entry) in entries(packet) {
            if self.0.get(*count) == Some(&true) {
                packet.edits.set_cut(entry, true);
                has_cut = true;
            }
            *count += 1;
        }
        for data in packet.tagged(INTERNED_DATA).filter(|_| has_cut) {
            if data.fields().all(|entry| packet.edits.is_cut(entry)) {
                packet.edits.set_cut(data, true);
            }
        }
    }
}
