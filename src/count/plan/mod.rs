//! The options of a walk, resolved against its schema.

mod external;
mod key;
mod options;
mod paths;
mod request;
mod rule;
mod split;
mod window;
mod wrapped;

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use self::external::Externals;
use self::key::KeyPath;
pub(crate) use self::key::Leaf;
pub(crate) use self::key::{NAMING_FIELDS, show};
pub(crate) use self::options::{FILE_KEY, PathOptions};
pub(crate) use self::paths::Paths;
use self::request::NumberedPath;
pub use self::request::{KeyWord, named_keys};
pub(crate) use self::request::{Request, Tracked, is_numbered};
pub(crate) use self::rule::{
    Action, Hook, MAX_GUESS_LEVELS, MAX_GUESS_PATHS, MAX_LEVELS, MAX_PATHS, Refers, Rule,
};
use self::split::ANY_TYPE_URL;
pub(crate) use self::split::{ANY, NO_MATCH, OTHER, Split, SplitKind, UNSET};
pub(crate) use self::window::is_timeline;
pub(crate) use self::wrapped::{OPENED_FIELDS, Unwrapper, begins_wrapper};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::wire::Tag;
use crate::count::dialect::Dialect;
use crate::count::tally::Part;
use crate::schema::{Definitions, Field, Kind, MessageId, Role, Scalar, message_set};

#[derive(Debug)]
pub struct Plan {
    pub definitions: Arc<Definitions>,
    /// The root types that were known before the walk. A short name is sought first from them.
    pub roots: Vec<MessageId>,
    /// The options, with every name in full.
    pub options: PathOptions,
    /// Whether unknown fields are tried as messages.
    pub guesses: bool,
    /// Whether the windows of a timeline lose their fields once there are many paths.
    pub may_close_windows: bool,
    pub externals: Externals,
    pub tracked: Vec<Tracked>,
    /// Finding these links every one of them, which most runs have no need of.
    reachable: OnceLock<Vec<MessageId>>,
    pub requests: Vec<Request>,
    numbered: Vec<NumberedPath>,
    /// The splits of each type, by the index of its id.
    splits: Vec<Vec<Split>>,
    bytes_as: AHashMap<(MessageId, u32), MessageId>,
    /// The result of [`Self::types_around_bytes_as`].
    around_bytes_as: Vec<MessageId>,
}

impl Plan {
    /// `asked` has names as the user typed them.
    pub fn new(
        definitions: Arc<Definitions>,
        roots: Vec<MessageId>,
        asked: &PathOptions,
    ) -> Result<Self> {
        let mut plan = Self {
            reachable: OnceLock::new(),
            splits: definitions.message_ids().map(|_| Vec::new()).collect(),
            externals: Externals::among(&definitions),
            definitions,
            roots,
            options: PathOptions { by: Vec::new(), bytes_as: Vec::new(), ..*asked },
            guesses: asked.expand,
            may_close_windows: false,
            tracked: Vec::new(),
            requests: Vec::new(),
            numbered: vec![NumberedPath::default()],
            bytes_as: AHashMap::new(),
            around_bytes_as: Vec::new(),
        };
        PathOptions::default().cut_to(asked.depth)?;
        if asked.expand {
            plan.add_implicit_splits();
            for spec in &asked.bytes_as {
                plan.add_bytes_as(spec)
                    .map_err(|error| error.about(Setting::BytesAs.with(spec)))?;
            }
            plan.around_bytes_as = plan.types_around_bytes_as();
        }
        for spec in asked.by.iter().filter(|&spec| spec != FILE_KEY) {
            plan.add_request(spec).map_err(|error| error.about(Setting::SplitBy.with(spec)))?;
        }
        // Only the order of the splits of one type changes paths.
        let mut requests = Vec::from_iter(&plan.requests);
        requests.sort_by_key(|request| {
            request.types.first().map(|&id| &plan.definitions[id].full_name)
        });
        plan.options.by.extend(asked.is_by_file().then(|| FILE_KEY.into()));
        plan.options.by.extend(requests.iter().map(|request| request.name.clone()));
        plan.options.bytes_as.sort();
        Ok(plan)
    }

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

    /// The keys in the order of their brackets, or none if the options have that order. They lack it
    /// only where a key splits several types, and another key splits one of the later ones.
    pub fn nesting(&self) -> Vec<String> {
        let place = |request: &Request| self.options.by.iter().position(|key| *key == request.name);
        let is_swapped = |(index, earlier): (usize, &Request)| {
            self.requests[index..].iter().any(|later| {
                place(later) < place(earlier)
                    && later.types.iter().any(|id| earlier.types.contains(id))
            })
        };
        let is_needed = self.requests.iter().enumerate().any(is_swapped);
        self.requests.iter().filter(|_| is_needed).map(|request| request.name.clone()).collect()
    }

    pub fn has_timeline(&self) -> bool {
        self.tracked.iter().any(|tracked| tracked.wanted.window_nanos > 0)
    }

    /// Whether there is a timeline, and no key splits a message that lies in one of its windows.
    pub fn keys_end_at_windows(&self) -> bool {
        let has_windows =
            |id: &MessageId| self.splits[id.index()].iter().any(|split| split.is_timeline);
        let splits_only_those =
            |request: &Request| !request.types.is_empty() && request.types.iter().all(has_windows);
        !self.requests.is_empty() && self.requests.iter().all(splits_only_those)
    }

    /// The part for root messages of a type, in the file of this name.
    pub fn part(&self, type_name: Option<&Arc<str>>, file: &str) -> Part {
        let root = type_name.and_then(|name| self.definitions.message_named(name));
        let is_split = root.filter(|_| !self.splits_of(root).is_empty()).is_some_and(|root| {
            let embedded = || self.bytes_as.values().copied();
            let reachable = self.definitions.reachable(embedded().chain([root]));
            !embedded().chain(reachable).any(|id| id == root)
        });
        let file = self.options.is_by_file().then(|| path::value(file));
        Part { file, type_name: type_name.cloned(), is_split }
    }

    /// Whether a bytes field that has been given a type can lie in a `message`.
    #[inline]
    pub fn may_hold_wrapped(&self, message: Option<MessageId>) -> bool {
        message.is_some_and(|id| self.around_bytes_as.binary_search(&id).is_ok())
    }

    pub fn may_have_external_data(&self, root: Option<MessageId>) -> bool {
        self.externals.may_lie_in(root)
    }

    /// The dialect of a root type, unless nothing is to be looked into.
    pub fn dialect_of(&self, root: Option<MessageId>) -> Option<&'static Dialect> {
        Dialect::of_root(&self.definitions[root?].full_name).filter(|_| self.options.expand)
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

    /// The splits of a type, in the order of their brackets. One that gives a payload its type is first.
    pub fn splits_of(&self, message: Option<MessageId>) -> &[Split] {
        message.map_or(&[], |id| &self.splits[id.index()])
    }

    /// The splits at a path that has this rule.
    #[inline]
    pub fn splits_at(&self, rule: &Rule) -> &[Split] {
        rule.numbered.map_or_else(
            || self.splits_of(rule.message),
            |index| &self.numbered[index as usize].splits,
        )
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

    /// The types that have a bytes field with a given type, or can hold one that has, in order.
    fn types_around_bytes_as(&self) -> Vec<MessageId> {
        if self.bytes_as.is_empty() {
            return Vec::new();
        }
        let owners = self.bytes_as.keys().map(|&(owner, _)| owner);
        // An `Any` can hold every type.
        let holds_any_type = |id: &MessageId| self.typing_split_of(*id).is_some();
        let holders = self.definitions.message_ids().filter(holds_any_type);
        self.definitions.around(owners.chain(holders), self.definitions.message_ids())
    }

    /// The split whose value gives the payload of an `Any`, or of a MessageSet's item, its type.
    fn typing_split_of(&self, message: MessageId) -> Option<&Split> {
        self.splits[message.index()].first().filter(|split| !split.is_requested())
    }

    fn add_implicit_splits(&mut self) {
        for id in self.definitions.message_ids() {
            let (number, kind) = match self.definitions.role_of(id) {
                Role::ItemOf(set) => (message_set::TYPE_ID, SplitKind::MessageSetItem(set)),
                _ if self.definitions.name_of(id) == ANY => (ANY_TYPE_URL, SplitKind::Any),
                _ => continue,
            };
            if let Some(field) = self.definitions[id].field(number) {
                // A payload without a type is `(unset)` in any syntax.
                let field = Arc::new(Field { has_presence: true, ..(**field).clone() });
                self.splits[id.index()]
                    .push(Split::new(KeyPath::direct(Leaf::Scalar(field)), kind));
            }
        }
    }

    fn add_bytes_as(&mut self, spec: &str) -> Result<()> {
        let malformed = || Error::usage("expected Type.field=Type");
        let (field, inner) = spec.split_once('=').ok_or_else(malformed)?;
        let (owner, field) = field.trim().rsplit_once('.').ok_or_else(malformed)?;
        let owner = self.require_type(owner)?;
        let inner = self.require_type(inner.trim())?;
        let field = self.definitions.find_field(owner, field)?;
        let is_opaque = match field.kind {
            Kind::Scalar(scalar) => matches!(scalar, Scalar::Bytes | Scalar::String),
            Kind::Undefined { declared, .. } => declared != Some(Scalar::Enum),
            Kind::Enum(_) | Kind::Message(_) => false,
        };
        if !is_opaque {
            let actual = self.definitions.type_name(&field.kind);
            return Err(Error::usage(format!("{} is of type {actual}, not bytes", field.name)));
        }
        match self.bytes_as.insert((owner, field.number), inner) {
            None => {
                let inner = &self.definitions[inner].full_name;
                self.options.bytes_as.push(format!("{}.{}={inner}", field.owner, field.name));
            }
            Some(earlier) if earlier == inner => {}
            Some(_) => {
                let message =
                    remark!["another ", Setting::BytesAs, " gives this field another type"];
                return Err(Error::usage(message));
            }
        }
        self.reachable.take();
        Ok(())
    }

    /// Parts `labels` after the longest run of them that names a type.
    fn type_and_fields<'a>(&self, labels: &'a [Label]) -> Result<(MessageId, &'a [Label])> {
        if labels.len() < 2 {
            return Err(Error::usage("expected Type.field"));
        }
        for length in (1..labels.len()).rev() {
            if let Some(message) = self.find_type(&path::join(&labels[..length]))? {
                return Ok((message, &labels[length..]));
            }
        }
        // By convention, packages and fields are in lower case.
        let is_type = |label: &Label| label.to_string().starts_with(char::is_uppercase);
        let last = labels.iter().rposition(is_type).unwrap_or(labels.len() - 2);
        Err(self.no_such_type(&path::join(&labels[..=last])))
    }

    fn near_types(&self) -> impl Iterator<Item = MessageId> {
        let reachable = self.reachable();
        reachable.iter().chain(self.roots.iter().filter(|id| !reachable.contains(id))).copied()
    }

    fn find_type(&self, name: &str) -> Result<Option<MessageId>> {
        match self.definitions.find(name, self.near_types())? {
            None => self.definitions.find(name, self.definitions.message_ids()),
            found => Ok(found),
        }
    }

    fn require_type(&self, name: &str) -> Result<MessageId> {
        self.find_type(name)?.ok_or_else(|| self.no_such_type(name))
    }

    fn no_such_type(&self, name: &str) -> Error {
        if self.definitions.message_ids().next().is_none() {
            return Error::usage(remark![
                "the input is read without a schema; give one, and ",
                Setting::RootType
            ]);
        }
        self.definitions.no_such_type(name, self.near_types().chain(self.definitions.message_ids()))
    }
}
