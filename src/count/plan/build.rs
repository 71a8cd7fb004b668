//! Making a plan from the options as the user has typed them.

use std::sync::{Arc, OnceLock};

use ahash::AHashMap;

use super::external::ExternalReferenceFinder;
use super::key::{KeyPath, Leaf};
use super::options::{FILE_KEY, PathOptions};
use super::request::NumberedPath;
use super::resolved::Plan;
use super::split::{ANY, ANY_TYPE_URL, Split, SplitKind};
use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::schema::{Definitions, Field, Kind, MessageId, Role, Scalar, message_set};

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
            reference_finder: ExternalReferenceFinder::among(&definitions),
            definitions,
            roots,
            options: PathOptions { by: Vec::new(), bytes_as: Vec::new(), ..*asked },
            guesses_unknown_fields: asked.expand,
            may_omit_timeline_fields: false,
            sought_values: None,
            tracked: Vec::new(),
            requests: Vec::new(),
            numbered: vec![NumberedPath::default()],
            bytes_as: AHashMap::new(),
            around_bytes_as: Vec::new(),
        };
        // This call is only for validation: it fails for a depth of 0.
        PathOptions::default().depth_when_limited_to(asked.depth)?;
        if asked.expand {
            plan.add_implicit_splits();
            for spec in &asked.bytes_as {
                plan.add_bytes_as(spec)
                    .map_err(|error| error.about(Setting::BytesAs.with(spec)))?;
            }
            plan.around_bytes_as = plan.types_around_bytes_as();
        }
        for spec in asked.field_keys() {
            plan.add_request(spec).map_err(|error| error.about(Setting::SplitBy.with(spec)))?;
        }
        // Two runs that give the same paths must store equal options, so the keys are sorted by the
        // first type that they split. The sort is stable, because the order of the keys of one type
        // decides how their values nest in a path.
        let mut requests = Vec::from_iter(&plan.requests);
        requests.sort_by_key(|request| {
            request.types.first().map(|&id| &plan.definitions[id].full_name)
        });
        if asked.is_by_file() {
            plan.options.by.push(FILE_KEY.into());
        }
        plan.options.by.extend(requests.iter().map(|request| request.name.clone()));
        plan.options.bytes_as.sort();
        Ok(plan)
    }

    /// The types that have a field in `bytes_as`, or can contain a type that has one, sorted by id.
    fn types_around_bytes_as(&self) -> Vec<MessageId> {
        if self.bytes_as.is_empty() {
            return Vec::new();
        }
        let owners = self.bytes_as.keys().map(|&(owner, _)| owner);
        // An `Any` can hold every type.
        let holds_any_type = |id: &MessageId| self.typing_split_of(*id).is_some();
        let any_like = self.definitions.message_ids().filter(holds_any_type);
        self.definitions.types_containing(owners.chain(any_like), self.definitions.message_ids())
    }

    /// Splits each `Any` and each item of a MessageSet by the type of what it holds.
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

    /// Gives a bytes field the type that `spec` names, as in `Envelope.body=Request`.
    fn add_bytes_as(&mut self, spec: &str) -> Result<()> {
        let malformed = || Error::usage("expected Type.field=Type");
        let (field, inner) = spec.split_once('=').ok_or_else(malformed)?;
        let (owner, field) = field.trim().rsplit_once('.').ok_or_else(malformed)?;
        let owner = self.require_type(owner)?;
        let inner = self.require_type(inner.trim())?;
        let field = self.definitions.find_field(owner, field)?;
        let may_hold_message = match field.kind {
            Kind::Scalar(scalar) => matches!(scalar, Scalar::Bytes | Scalar::String),
            Kind::Undefined { declared, .. } => declared != Some(Scalar::Enum),
            Kind::Enum(_) | Kind::Message(_) => false,
        };
        if !may_hold_message {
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
                let clash = remark!["another ", Setting::BytesAs, " gives this field another type"];
                return Err(Error::usage(clash));
            }
        }
        // The inner type may make more types reachable, so the cached list is cleared.
        self.reachable.take();
        Ok(())
    }
}
