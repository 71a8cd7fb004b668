//! Counting each record in the part of the type that it names.

use std::cell::OnceCell;
use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::counter::Counter;
use super::fold::Entry;
use crate::base::error::{Error, ErrorKind};
use crate::count::detect::RecordTypes;
use crate::count::dialect::{Dialect, Evidence, KnownRoot, PartialPayload};
use crate::count::probe::Probe;
use crate::count::tally::{NodeId, Part, Step};
use crate::input::framing::TypeHint;
use crate::schema::short_name;

/// Each damaged record may have a different header, so only this many headers are cached.
const MAX_HEADERS: usize = 10_000;
const UNTYPED_RECORDS: &str =
    "the header of some records names no one type of the schema, so their fields go by number";

/// One thread's parts for the records of one input.
#[derive(Default)]
pub struct RecordParts {
    /// The part of the input's own type. A record that names no type counts there too.
    pub default_part: NodeId,
    types: Option<Arc<RecordTypes>>,
    /// The part for each header or type name that has been seen, by its hash.
    by_hash: AHashMap<u64, NodeId>,
    /// The input's own type and its dialect, if that dialect's files may mix root types.
    mixable: OnceCell<Option<(&'static KnownRoot, &'static Dialect)>>,
}

impl RecordParts {
    pub fn new(default_part: NodeId, types: Option<Arc<RecordTypes>>) -> Self {
        Self { default_part, types, ..Self::default() }
    }

    pub fn headers_name_types(&self) -> bool {
        self.types.is_some()
    }

    /// Fails the run if `message` would count as the input's own type, but is clearly another root
    /// type of the same dialect. OTLP's signals begin alike, so logs could be counted as spans.
    pub fn refuse_other_type(&self, counter: &mut Counter<impl Probe>, message: &[u8]) {
        let mixable = self.mixable.get_or_init(|| {
            let name =
                counter.paths.plan.definitions.name_of(counter.paths[self.default_part].message?);
            let dialect = Dialect::of_root(name).filter(|dialect| dialect.mixes_root_types())?;
            Some((dialect.roots.iter().find(|root| root.name == name)?, dialect))
        });
        let Some((own, dialect)) = mixable else { return };
        let evidence = |root: &KnownRoot| (root.evidence)(PartialPayload(message));
        if evidence(own) == Evidence::None
            && let Some(other) =
                dialect.roots.iter().find(|root| evidence(root) >= Evidence::Strong)
        {
            let cause = format!(
                "an input that is read as {} has a record of {}; give each signal a file of its own",
                short_name(own.name),
                short_name(other.name),
            );
            counter.note(Entry::Failed(Error::new(ErrorKind::Input, cause)));
        }
    }

    /// The part for the record header with this `hash`, or `None` if the caller should keep its
    /// current part. `hint` is called only if the hash is not cached.
    pub fn of_header(
        &mut self,
        counter: &mut Counter<impl Probe>,
        hash: u64,
        hint: impl FnOnce() -> Option<TypeHint>,
    ) -> Option<NodeId> {
        let types = self.types.as_ref()?;
        if let Some(&part) = self.by_hash.get(&hash) {
            return Some(part);
        }
        let root = types.of(&hint()?).unwrap_or_else(|error| {
            counter.note(Entry::Failed(error));
            None
        });
        self.add(counter, hash, root.as_ref().map(|root| &**root.name()))
    }

    /// The part for the type with this full name.
    pub fn of_type(
        &mut self,
        counter: &mut Counter<impl Probe>,
        type_name: &[u8],
    ) -> Option<NodeId> {
        let hash = xxh3_64(type_name);
        match self.by_hash.get(&hash) {
            Some(&part) => Some(part),
            None => self.add(counter, hash, str::from_utf8(type_name).ok()),
        }
    }

    /// Finds or adds the part for a type in the input's file, and remembers it by `hash`.
    #[cold]
    fn add(
        &mut self,
        counter: &mut Counter<impl Probe>,
        hash: u64,
        type_name: Option<&str>,
    ) -> Option<NodeId> {
        let paths = &mut counter.paths;
        let Step::Part(own) = &paths.tally[self.default_part].step else { return None };
        let definitions = &paths.plan.definitions;
        let root = type_name.and_then(|name| definitions.message_named(name));
        let type_name = root.map(|root| &definitions[root].full_name);
        // `own.file` is already truncated, so it is copied, and the plan gets an empty name.
        let part = Part { file: own.file.clone(), ..paths.plan.part(type_name, "") };
        if type_name.is_none() && own.type_name.is_some() {
            paths.tally.findings.notes.insert(UNTYPED_RECORDS.into());
        }
        let node = counter.child(NodeId::ROOT, &Step::Part(part.into()))?;
        if self.by_hash.len() < MAX_HEADERS {
            self.by_hash.insert(hash, node);
        }
        Some(node)
    }
}
