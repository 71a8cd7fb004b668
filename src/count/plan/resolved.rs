//! A plan, and what a walk asks of it.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use super::external::ExternalReferenceFinder;
use super::options::PathOptions;
use super::request::{NumberedPath, RequestedKey, TrackerSetup};
use super::rule::Rule;
use super::split::Split;
use crate::base::path;
use crate::base::wire::Tag;
use crate::count::dialect::Dialect;
use crate::count::tally::Part;
use crate::schema::{Definitions, Field, MessageId};

/// A schema with the options of a run looked up in it. It does not change during a walk.
#[derive(Debug)]
pub struct Plan {
    pub definitions: Arc<Definitions>,
    /// The root types known before the walk. A short type name is first looked up among these and
    /// the types that they contain.
    pub roots: Vec<MessageId>,
    /// The options, with every name in full.
    pub options: PathOptions,
    /// Whether unknown fields are tried as messages.
    pub guesses_unknown_fields: bool,
    /// Whether the windows of a timeline lose their fields once there are many paths.
    pub may_omit_timeline_fields: bool,
    /// The tests on split values in a trim's patterns, such as `["a"]`.
    pub sought_values: Option<Arc<super::SoughtValues>>,
    pub reference_finder: ExternalReferenceFinder,
    pub tracked: Vec<TrackerSetup>,
    /// The keys that the user splits by, in the order in which they were given.
    pub requests: Vec<RequestedKey>,
    /// The cache for [`Self::reachable`]. It is filled on demand, since that links all those types.
    pub(super) reachable: OnceLock<Vec<MessageId>>,
    /// The paths on the way to keys given as field numbers, such as `3.2.1`. The root is first.
    pub(super) numbered: Vec<NumberedPath>,
    /// The splits of each type, by the index of its id.
    pub(super) splits: Vec<Vec<Split>>,
    /// The type that the user has given a bytes field, by the field's owner and number.
    pub(super) bytes_as: AHashMap<(MessageId, u32), MessageId>,
    /// The types that contain a `bytes_as` field at any depth, sorted by id.
    pub(super) around_bytes_as: Vec<MessageId>,
}

impl Plan {
    /// The types that fields can lead to from the roots, in order of definition.
    pub fn reachable(&self) -> &[MessageId] {
        self.reachable.get_or_init(|| {
            let embedded = || self.bytes_as.values().copied();
            let mut all = self.definitions.reachable(self.roots.iter().copied().chain(embedded()));
            all.extend(embedded());
            all.sort();
            all.dedup();
            all
        })
    }

    /// The keys in the order that the user gave, which is how their values nest in a path. The
    /// result is empty if the order of `options.by` gives the same paths. `options.by` is sorted by
    /// the first type that each key splits, so it may swap two keys that share a later type.
    pub fn nesting(&self) -> Vec<String> {
        let sorted_index =
            |request: &RequestedKey| self.options.by.iter().position(|key| *key == request.name);
        let mut is_swapped = false;
        for (index, earlier) in self.requests.iter().enumerate() {
            for later in &self.requests[index..] {
                let share_a_type = later.types.iter().any(|id| earlier.types.contains(id));
                is_swapped |= share_a_type && sorted_index(later) < sorted_index(earlier);
            }
        }
        if !is_swapped {
            return Vec::new();
        }
        self.requests.iter().map(|request| request.name.clone()).collect()
    }

    pub fn has_timeline(&self) -> bool {
        self.tracked.iter().any(|tracked| tracked.wanted.window_nanos > 0)
    }

    /// Whether there is a key, and every type that any key splits is also split by time.
    pub fn splits_only_timeline_types(&self) -> bool {
        let has_windows =
            |id: &MessageId| self.splits[id.index()].iter().any(|split| split.is_timeline);
        let splits_only_those = |request: &RequestedKey| {
            !request.types.is_empty() && request.types.iter().all(has_windows)
        };
        !self.requests.is_empty() && self.requests.iter().all(splits_only_those)
    }

    /// The part for root messages of a type, in the file of this name.
    pub fn part(&self, type_name: Option<&Arc<str>>, file: &str) -> Part {
        let root = type_name.and_then(|name| self.definitions.message_named(name));
        let is_split = root.is_some_and(|root| self.is_split_as_root(root));
        let file = if self.options.is_by_file() { Some(path::shortened_value(file)) } else { None };
        Part { file, type_name: type_name.cloned(), is_split }
    }

    /// Whether `root` has splits, and occurs nowhere but at the root.
    fn is_split_as_root(&self, root: MessageId) -> bool {
        if self.splits_of(Some(root)).is_empty() {
            return false;
        }
        let embedded = Vec::from_iter(self.bytes_as.values().copied());
        let reachable = self.definitions.reachable(embedded.iter().copied().chain([root]));
        !embedded.contains(&root) && !reachable.contains(&root)
    }

    /// Whether a `message` can contain a `bytes_as` field, whose payload may be in a wrapper.
    #[inline]
    pub fn may_hold_wrapped(&self, message: Option<MessageId>) -> bool {
        message.is_some_and(|id| self.around_bytes_as.binary_search(&id).is_ok())
    }

    pub fn may_have_external_data(&self, root: Option<MessageId>) -> bool {
        self.reference_finder.may_lie_in(root)
    }

    /// The dialect of a root type. Returns `None` if `options.expand` is off.
    pub fn dialect_of(&self, root: Option<MessageId>) -> Option<&'static Dialect> {
        if !self.options.expand {
            return None;
        }
        Dialect::of_root(&self.definitions[root?].full_name)
    }

    /// The types that the options name, and those on the way to their keys.
    pub fn named_types(&self) -> impl Iterator<Item = MessageId> {
        let keys = self.splits.iter().flatten().filter(|split| split.is_requested());
        let owners = self
            .requests
            .iter()
            .flat_map(|request| request.types.iter().copied().chain(request.named_type));
        let embedded = self.bytes_as.iter().flat_map(|(&(owner, _), &inner)| [owner, inner]);
        keys.flat_map(|split| split.key.types_on_the_way()).chain(owners).chain(embedded)
    }

    /// The index of the tracker that scans messages of this type.
    pub fn tracker_of(&self, message: Option<MessageId>) -> Option<usize> {
        let message = message?;
        self.tracked.iter().position(|tracked| tracked.scanned_types.contains(&message))
    }

    /// The splits of a type, outermost first. That of an `Any` or a MessageSet item comes first.
    pub fn splits_of(&self, message: Option<MessageId>) -> &[Split] {
        message.map_or(&[], |id| &self.splits[id.index()])
    }

    /// The splits at a path that has this rule.
    #[inline]
    pub fn splits_at(&self, rule: &Rule) -> &[Split] {
        match rule.numbered {
            Some(index) => &self.numbered[usize::from(index)].splits,
            None => self.splits_of(rule.message),
        }
    }

    /// The field that `tag` is in `message`, and the type of its payload if that is a message.
    pub fn field(
        &self,
        message: Option<MessageId>,
        tag: Tag,
    ) -> Option<(&Arc<Field>, Option<MessageId>)> {
        let field = self.definitions.field_for(message, tag)?;
        Some((field, self.payload_type(message?, field)))
    }

    pub fn payload_type(&self, message: MessageId, field: &Field) -> Option<MessageId> {
        field.message().or_else(|| self.bytes_as.get(&(message, field.number)).copied())
    }

    /// The split whose value gives the payload of an `Any`, or of a MessageSet's item, its type.
    pub(super) fn typing_split_of(&self, message: MessageId) -> Option<&Split> {
        self.splits[message.index()].first().filter(|split| !split.is_requested())
    }
}
