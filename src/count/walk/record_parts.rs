//! Counting each record in the part of the type that it names.

use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::fold::Entry;
use super::handler::Handler;
use crate::count::detect::RecordTypes;
use crate::count::probe::Probe;
use crate::count::tally::{NodeId, Part, Step};
use crate::input::framing::TypeHint;

/// Damaged records may each have another header, so only this many are remembered.
const MAX_HEADERS: usize = 10_000;
const UNTYPED_RECORDS: &str =
    "the header of some records names no one type of the schema, so their fields go by number";

/// One thread's parts for the records of one input.
#[derive(Default)]
pub struct RecordParts {
    /// The part of the input's own type, which also has all that names no type.
    own: NodeId,
    types: Option<Arc<RecordTypes>>,
    by_hash: AHashMap<u64, NodeId>,
}

impl RecordParts {
    pub fn new(own: NodeId, types: Option<Arc<RecordTypes>>) -> Self {
        Self { own, types, by_hash: AHashMap::new() }
    }

    pub fn have_headers(&self) -> bool {
        self.types.is_some()
    }
}

impl<P: Probe> Handler<'_, '_, P> {
    #[inline]
    pub fn use_own_part(&mut self) {
        self.part = self.record_parts.own;
    }

    /// Goes on in the part for a header with this `hash`. Its `hint` is read only if it is new.
    pub fn use_part_of_header(&mut self, hash: u64, hint: impl FnOnce() -> Option<TypeHint>) {
        let Some(types) = &self.record_parts.types else { return };
        if let Some(&part) = self.record_parts.by_hash.get(&hash) {
            self.part = part;
            return;
        }
        let Some(hint) = hint() else { return };
        let root = types.of(&hint).unwrap_or_else(|error| {
            self.counter.note(Entry::Failed(error));
            None
        });
        self.add_part(hash, root.as_ref().map(|root| &**root.name()));
    }

    /// Goes on in the part for the type with this full name.
    pub fn use_part_of_type(&mut self, type_name: &[u8]) {
        let hash = xxh3_64(type_name);
        match self.record_parts.by_hash.get(&hash) {
            Some(&part) => self.part = part,
            None => self.add_part(hash, str::from_utf8(type_name).ok()),
        }
    }

    #[cold]
    fn add_part(&mut self, hash: u64, type_name: Option<&str>) {
        let paths = &mut self.counter.paths;
        let Step::Part(own) = &paths.tally[self.record_parts.own].step else { return };
        let definitions = &paths.plan.definitions;
        let root = type_name.and_then(|name| definitions.message_named(name));
        let type_name = root.map(|root| &definitions[root].full_name);
        let part = Part { file: own.file.clone(), ..paths.plan.part(type_name, "") };
        if type_name.is_none() && own.type_name.is_some() {
            paths.tally.findings.notes.insert(UNTYPED_RECORDS.into());
        }
        let Some(node) = self.counter.child(NodeId::ROOT, &Step::Part(part.into())) else { return };
        self.part = node;
        if self.record_parts.by_hash.len() < MAX_HEADERS {
            self.record_parts.by_hash.insert(hash, node);
        }
    }
}
