//! Finding the interned entries that only dropped data used.
//!
//! An entry, such as the name of an event, is written once with an id, by which later packets of
//! its sequence refer to it. The id is in force until the sequence clears its state. The survey
//! numbers the entries in the order of the trace, and notes what uses each. The mender numbers them
//! in the same way, and drops those that only dropped data used. If in doubt, an entry is kept.

use std::collections::hash_map::Entry;

use ahash::AHashMap;

use super::super::fields::*;
use super::decider::EditedPacket;
use super::edits::{Edits, FieldWithOffsets};
use crate::base::wire::{self, LENGTH, Tag, VARINT};

const SOURCE_LOCATION_TABLE: InternTable = InternTable(4);
const LOG_BODY_TABLE: InternTable = InternTable(20);
const TYPE_NAME_TABLE: InternTable = InternTable(27);
const UNSYMBOLIZED_LOCATION_TABLE: InternTable = InternTable(28);
const STRING_VALUE_TABLE: InternTable = InternTable(29);

/// A track event refers to these tables only through fields that this file knows.
const TABLES_OF_KNOWN_FIELDS: [InternTable; 5] =
    [CATEGORY_TABLE, EVENT_NAME_TABLE, ANNOTATION_TABLE, TYPE_NAME_TABLE, STRING_VALUE_TABLE];
/// Any extension of a track event may refer to these tables, so every integer in a field of unknown
/// meaning counts as a use of the entry with that id.
const TABLES_OF_ANY_FIELD: [InternTable; 4] =
    [SOURCE_LOCATION_TABLE, LOG_BODY_TABLE, HISTOGRAM_TABLE, UNSYMBOLIZED_LOCATION_TABLE];

// In `DebugAnnotation`.
const TYPE_NAME_ID: Tag = Tag::new(13, VARINT);
const PROTO_VALUE: Tag = Tag::new(14, LENGTH);
const STRING_VALUE_ID: Tag = Tag::new(17, VARINT);
/// Among the integer fields of `TrackEvent` up to this field number, only `NAME_ID` and
/// `CATEGORY_ID` hold interned ids.
const LAST_PLAIN_INTEGER: u32 = 31;
/// With more ids than this in force at once, later entries all stay.
const MAX_IDS: usize = 500_000;

/// What uses an entry. If several things do, the variant that is declared last wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum User {
    /// The entry was unused before the trim, which leaves it alone.
    Nobody,
    Dropped,
    /// The end of a slice that is matched, but that may still be kept because its begin is.
    MatchedEnd,
    Kept,
}

/// For each table and id in force, the index of its entry in `InternedUses::users`. It is `None`
/// for an id that was used before it was defined, and the entry that later defines it is kept.
type IdsInForce = AHashMap<(InternTable, u64), Option<usize>>;

/// The entries of `InternedData` that may be dropped, each with its table.
fn entries(
    data: FieldWithOffsets<'_>,
) -> impl Iterator<Item = (InternTable, FieldWithOffsets<'_>)> {
    data.fields().filter_map(|entry| {
        let mut tables = TABLES_OF_KNOWN_FIELDS.into_iter().chain(TABLES_OF_ANY_FIELD);
        let table = tables.find(|table| u32::from(table.0) == entry.tag.number())?;
        Some((table, entry))
    })
}

#[derive(Default)]
pub struct InternedUses {
    ids_by_sequence: AHashMap<u64, IdsInForce>,
    /// The total number of ids in `ids_by_sequence`.
    id_count: usize,
    /// The user of each entry of the trace, in order.
    users: Vec<User>,
}

impl InternedUses {
    pub fn take(&mut self, packet: &EditedPacket) {
        let sequence = packet.view.sequence();
        if packet.view.clears_state {
            self.id_count -= self.ids_by_sequence.remove(&sequence).map_or(0, |ids| ids.len());
        }
        if packet.view.has(INTERNED_DATA) {
            for (table, entry) in packet.whole.tagged(INTERNED_DATA).flat_map(entries) {
                let id = last_integer(entry.payload, ENTRY_ID.number()).unwrap_or(0);
                self.define(sequence, table, id);
            }
        }
        let Some(in_force) = self.ids_by_sequence.get_mut(&sequence) else { return };
        let count_before = in_force.len();
        let has_room = self.id_count < MAX_IDS;
        let mut finder =
            UseFinder { edits: &packet.edits, in_force, users: &mut self.users, has_room };
        for field in packet.whole.messages() {
            let user = finder.user_of(field, User::Kept);
            match field.tag {
                TRACK_EVENT if user == User::Dropped && packet.ends_slice => {
                    finder.mark_event(field, User::MatchedEnd);
                }
                TRACK_EVENT => finder.mark_event(field, user),
                INTERNED_DATA | DEFAULTS | CLOCK_SNAPSHOT | TRACK_DESCRIPTOR => {}
                // Other kinds of packet use the names of track events too, as a GPU's stages do.
                _ => {
                    finder.mark_numbers(field, &TABLES_OF_KNOWN_FIELDS, user, 0);
                    finder.mark_numbers(field, &TABLES_OF_ANY_FIELD, user, 0);
                }
            }
        }
        self.id_count += in_force.len() - count_before;
    }

    /// Records the next entry of the trace. If its id is already in force, or `MAX_IDS` is reached,
    /// its uses cannot be tracked, so it is kept.
    fn define(&mut self, sequence: u64, table: InternTable, id: u64) {
        let mut user = User::Kept;
        if self.id_count < MAX_IDS {
            let in_force = self.ids_by_sequence.entry(sequence).or_default();
            if let Entry::Vacant(new) = in_force.entry((table, id)) {
                new.insert(Some(self.users.len()));
                self.id_count += 1;
                user = User::Nobody;
            }
        }
        self.users.push(user);
    }

    /// Which matched ends are kept is not recorded. So if any is, all entries they use are kept.
    pub fn finish(self, keeps_a_matched_end: bool) -> UnusedEntries {
        let is_dropped = |user| match user {
            User::Nobody | User::Kept => false,
            User::MatchedEnd => !keeps_a_matched_end,
            User::Dropped => true,
        };
        UnusedEntries(self.users.into_iter().map(is_dropped).collect())
    }
}

/// Marks the entries that one packet uses.
struct UseFinder<'u> {
    edits: &'u Edits,
    in_force: &'u mut IdsInForce,
    users: &'u mut [User],
    /// Whether `in_force` may grow.
    has_room: bool,
}

impl UseFinder<'_> {
    /// What a use within `field` counts as: `Dropped` if the field is dropped, and otherwise the
    /// same as in the message around it, which is `outer`.
    fn user_of(&self, field: FieldWithOffsets, outer: User) -> User {
        if self.edits.is_dropped(field) { User::Dropped } else { outer }
    }

    /// Notes what may be a use of an entry, and returns whether the id is in force.
    fn mark_if_defined(&mut self, table: InternTable, id: u64, user: User) -> bool {
        let Some(&index) = self.in_force.get(&(table, id)) else { return false };
        if let Some(index) = index {
            self.users[index] = self.users[index].max(user);
        }
        true
    }

    /// Notes what is sure to be a use of an entry. If the id is not defined yet and the use may
    /// stay, then the entry that later defines it stays too.
    fn mark(&mut self, table: InternTable, id: u64, user: User) {
        if !self.mark_if_defined(table, id, user) && user != User::Dropped && self.has_room {
            self.in_force.insert((table, id), None);
        }
    }

    fn mark_event(&mut self, event: FieldWithOffsets, outer: User) {
        for field in event.fields() {
            let user = self.user_of(field, outer);
            match field.tag {
                NAME_ID => self.mark(EVENT_NAME_TABLE, field.varint(), user),
                LEGACY_EVENT => {
                    if let Some(id) = last_integer(field.payload, LEGACY_NAME_ID) {
                        self.mark(EVENT_NAME_TABLE, id, user);
                    }
                }
                ANNOTATIONS => self.mark_annotation(field, user, 0),
                NAME | CATEGORIES => {}
                tag if tag.number() == CATEGORY_ID.number() => {
                    for id in wire::varints(field.payload) {
                        self.mark(CATEGORY_TABLE, id, user);
                    }
                }
                tag if tag.wire_type() == VARINT && tag.number() <= LAST_PLAIN_INTEGER => {}
                _ => self.mark_numbers(field, &TABLES_OF_ANY_FIELD, user, 0),
            }
        }
    }

    fn mark_annotation(&mut self, annotation: FieldWithOffsets, outer: User, level: usize) {
        for field in annotation.fields() {
            let user = self.user_of(field, outer);
            match field.tag {
                ANNOTATION_NAME_ID => self.mark(ANNOTATION_TABLE, field.varint(), user),
                TYPE_NAME_ID => self.mark(TYPE_NAME_TABLE, field.varint(), user),
                STRING_VALUE_ID => self.mark(STRING_VALUE_TABLE, field.varint(), user),
                PROTO_VALUE => self.mark_numbers(field, &TABLES_OF_ANY_FIELD, user, level),
                tag if NESTED_ANNOTATIONS.contains(&tag) && level < MAX_LEVELS => {
                    self.mark_annotation(field, user, level + 1);
                }
                _ => {}
            }
        }
    }

    /// Counts every integer in a `field` of unknown meaning as a possible id in each of `tables`.
    fn mark_numbers(
        &mut self,
        field: FieldWithOffsets,
        tables: &[InternTable],
        user: User,
        level: usize,
    ) {
        if field.tag.wire_type() == VARINT {
            for &table in tables {
                self.mark_if_defined(table, field.varint(), user);
            }
        } else if field.tag.wire_type() == LENGTH && level < MAX_LEVELS {
            for inner in field.fields() {
                self.mark_numbers(inner, tables, self.user_of(inner, user), level + 1);
            }
        }
    }
}

/// For each entry of the trace, whether it is dropped. Entries past the end of the list are kept.
#[derive(Default)]
pub struct UnusedEntries(Vec<bool>);

impl UnusedEntries {
    /// Drops the unused entries of `packet`. `count` is the running number of entries in the trace.
    pub fn drop_from(&self, packet: &mut EditedPacket, count: &mut usize) {
        if !packet.view.has(INTERNED_DATA) {
            return;
        }
        for data in packet.whole.tagged(INTERNED_DATA) {
            let mut has_dropped = false;
            for (_, entry) in entries(data) {
                if self.0.get(*count) == Some(&true) {
                    packet.edits.drop_field(entry);
                    has_dropped = true;
                }
                *count += 1;
            }
            if has_dropped && data.fields().all(|entry| packet.edits.is_dropped(entry)) {
                packet.edits.drop_field(data);
            }
        }
    }
}
