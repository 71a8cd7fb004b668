//! Finding the entries of a message's tables that nothing refers to once some fields are dropped.
//!
//! Entries may refer to each other: in a pprof, a sample names locations, which name functions,
//! which name strings. So an entry is still of use only if a chain of references that stay leads to
//! it. Here, the root message is the one that has the tables, even if it lies in another.

use std::ops::Range;
use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use crate::base::wire;
use crate::count::dialect::{Addressing, Table};
use crate::schema::{Definitions, MessageId, Root};

/// Whether a field holds the entries of a table or refers to them, with the table's index.
#[derive(Clone, Copy)]
enum Role {
    Entry(usize),
    Reference(usize),
}

/// The tables of one root type, with the built-in schema that has them. The user's schema is not
/// used. A field that only the user's schema defines could refer to a table, so it must count as
/// unknown.
pub struct TableSchema {
    pub tables: &'static [Table],
    definitions: Arc<Definitions>,
    root: MessageId,
    /// The role of each field, by its message type and field number.
    roles: AHashMap<(MessageId, u32), Role>,
}

impl TableSchema {
    pub fn new(root_name: &str, tables: &'static [Table]) -> Option<Self> {
        let Root { definitions, message: root } = Root::builtin(root_name)?;
        let field_called = |full_name: &str| {
            let (owner, name) = full_name.rsplit_once('.')?;
            let owner = definitions.message_named(owner)?;
            Some((owner, definitions[owner].field_named(name)?.number))
        };
        let mut roles = AHashMap::new();
        for (index, table) in tables.iter().enumerate() {
            roles.insert(field_called(table.field)?, Role::Entry(index));
            for reference in table.references {
                roles.insert(field_called(reference)?, Role::Reference(index));
            }
        }
        Some(Self { tables, definitions, root, roles })
    }
}

pub struct Entry {
    /// The index of its table.
    pub table: usize,
    /// Where its field lies in the root message.
    pub range: Range<usize>,
    pub tag: wire::Tag,
    /// How deep it lies in the root message, whose own fields are at 1.
    pub depth: usize,
    pub outcome: Outcome,
    always_stays: bool,
    /// Whether a pattern drops it, or a message around it.
    is_dropped: bool,
}

/// What a trim means for an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// No dropped field or removed entry referred to it.
    Untouched,
    /// A pattern drops it, but not the message that holds its table.
    DroppedByPattern,
    /// Only dropped fields or removed entries referred to it, so it can be removed.
    Unused,
    /// It loses a reference, but is still needed.
    Shared,
    /// It would be `Unused`, but unknown or damaged bytes that stay might refer to it.
    InDoubt,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reference {
    /// The entry that the reference lies in, if any.
    from: Option<usize>,
    table: usize,
    /// The index or the id of the entry that it refers to.
    key: u64,
    is_dropped: bool,
}

/// Where a field or a message lies in the root message.
#[derive(Clone, Copy)]
struct Location {
    offset: usize,
    depth: usize,
    /// The entry that it is or lies in, if any.
    entry: Option<usize>,
    is_dropped: bool,
}

struct Reader<'r> {
    schema: &'r TableSchema,
    dropped: &'r [Range<usize>],
    entries: Vec<Entry>,
    /// The number of entries in each table so far.
    entry_counts: Vec<u64>,
    /// Maps a table's index and an entry's index or id in that table to an index in `entries`.
    entry_by_key: AHashMap<(usize, u64), usize>,
    references: AHashSet<Reference>,
    /// Whether bytes stay that are unknown or damaged, and so could refer to any entry.
    is_in_doubt: bool,
}

/// The entries of the tables of a root `message`, in order. `dropped` has the byte ranges of the
/// message that patterns drop, and must be sorted.
pub fn entries(schema: &TableSchema, message: &[u8], dropped: &[Range<usize>]) -> Vec<Entry> {
    let mut reader = Reader {
        schema,
        dropped,
        entries: Vec::new(),
        entry_counts: vec![0; schema.tables.len()],
        entry_by_key: AHashMap::new(),
        references: AHashSet::new(),
        is_in_doubt: false,
    };
    let top = Location { offset: 0, depth: 0, entry: None, is_dropped: false };
    reader.read_message(schema.root, message, top);
    reader.entries_with_outcomes()
}

impl Reader<'_> {
    fn is_dropped(&self, offset: usize) -> bool {
        let next = self.dropped.partition_point(|range| range.end <= offset);
        self.dropped.get(next).is_some_and(|range| range.contains(&offset))
    }

    fn read_message(&mut self, type_id: MessageId, message: &[u8], location: Location) {
        /// This bounds the recursion. Only the values of OTLP's attributes can nest, and real ones
        /// come nowhere near it.
        const MAX_DEPTH: usize = 200;
        let schema = self.schema;
        let mut offset = location.offset;
        for field in wire::fields(message) {
            let is_dropped = location.is_dropped || self.is_dropped(offset);
            let mut here = Location { offset, depth: location.depth + 1, is_dropped, ..location };
            match schema.definitions.field_for(Some(type_id), field.tag) {
                Some(known) if location.depth < MAX_DEPTH && !field.tag.starts_group() => {
                    let role = schema.roles.get(&(type_id, known.number)).copied();
                    if let Some(Role::Entry(table)) = role {
                        here.entry = Some(self.add_entry(table, &field, here, location));
                    }
                    if let Some(Role::Reference(table)) = role {
                        // The payload of a single integer reads as a packed run of one.
                        for key in wire::varints(field.payload) {
                            let from = location.entry;
                            self.references.insert(Reference { from, table, key, is_dropped });
                        }
                    }
                    if let Some(inner) = known.message() {
                        here.offset += field.bytes - field.payload.len();
                        self.read_message(inner, field.payload, here);
                    }
                }
                _ => self.is_in_doubt |= !is_dropped,
            }
            offset += field.bytes;
        }
        // The fields end early if the message is damaged.
        if offset < location.offset + message.len() && !location.is_dropped {
            self.is_in_doubt = true;
        }
    }

    /// Adds the entry that lies at `location`, in the message at `outer`, and returns its index.
    fn add_entry(
        &mut self,
        table: usize,
        field: &wire::Field,
        location: Location,
        outer: Location,
    ) -> usize {
        let position = self.entry_counts[table];
        self.entry_counts[table] += 1;
        let key = match self.schema.tables[table].addressing {
            Addressing::Index => position,
            Addressing::Id => {
                const ID_FIELD: u32 = 1;
                let ids = wire::fields(field.payload).filter(|id| id.tag.number() == ID_FIELD);
                ids.last().and_then(|id| id.varint()).unwrap_or(0)
            }
        };
        let is_dropped_alone = location.is_dropped && !outer.is_dropped;
        let index = self.entries.len();
        self.entry_by_key.entry((table, key)).or_insert(index);
        self.entries.push(Entry {
            table,
            range: location.offset..location.offset + field.bytes,
            tag: field.tag,
            depth: location.depth,
            outcome: if is_dropped_alone { Outcome::DroppedByPattern } else { Outcome::Untouched },
            always_stays: position == 0 && self.schema.tables[table].keeps_first,
            is_dropped: location.is_dropped,
        });
        index
    }

    /// Each reference whose target exists, with the target's index in `entries`.
    fn links(&self) -> impl Iterator<Item = (&Reference, usize)> {
        self.references.iter().filter_map(|reference| {
            let &entry = self.entry_by_key.get(&(reference.table, reference.key))?;
            Some((reference, entry))
        })
    }

    /// For each entry, whether a chain of references that stay leads to it. A chain may begin
    /// outside the tables, at an entry that always stays, or at an entry that was already unused,
    /// since a trim keeps such entries.
    fn still_used(&self) -> Vec<bool> {
        let mut was_used = vec![false; self.entries.len()];
        let mut targets_of = vec![Vec::new(); self.entries.len()];
        let mut pending = Vec::new();
        for (reference, target) in self.links() {
            was_used[target] = true;
            if reference.is_dropped {
                continue;
            }
            match reference.from {
                Some(from) => targets_of[from].push(target),
                None => pending.push(target),
            }
        }
        for (index, entry) in self.entries.iter().enumerate() {
            if !was_used[index] || entry.always_stays {
                pending.push(index);
            }
        }
        let mut is_used = vec![false; self.entries.len()];
        while let Some(index) = pending.pop() {
            is_used[index] = true;
            // `append` empties the list, so a cycle of references is followed only once.
            pending.append(&mut targets_of[index]);
        }
        is_used
    }

    fn entries_with_outcomes(mut self) -> Vec<Entry> {
        let is_used = self.still_used();
        let mut has_lost_a_user = vec![false; self.entries.len()];
        for (reference, target) in self.links() {
            let user_goes =
                reference.is_dropped || reference.from.is_some_and(|from| !is_used[from]);
            // The key 0 stands for no entry.
            has_lost_a_user[target] |= user_goes && reference.key != 0;
        }
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if entry.is_dropped || !has_lost_a_user[index] {
                continue;
            }
            entry.outcome = if is_used[index] {
                Outcome::Shared
            } else if self.is_in_doubt {
                Outcome::InDoubt
            } else {
                Outcome::Unused
            };
        }
        self.entries
    }
}
