//! The plan of a run: the part of the schema that it needs, with its options resolved.

use std::sync::Arc;

use super::Run;
use crate::base::error::Result;
use crate::count::dialect;
use crate::count::plan::{ANY, Plan};
use crate::schema::Root;

impl Run<'_> {
    pub(super) fn named_root(&self) -> Result<Option<Root>> {
        let Some(name) = self.options.named_type() else { return Ok(None) };
        self.schema.root(name).map(Some)
    }

    /// The plan before any input has been seen.
    pub(crate) fn plan(&self) -> Result<Plan> {
        self.plan_for(self.named_root()?, self.options.detects_types())
    }

    /// The plan for the `first` root type, the pinned types and `stored_types`. If `detects` is
    /// set, the plan also has every type that may be detected in a later input.
    pub(super) fn plan_for(&self, first: Option<Root>, detects: bool) -> Result<Plan> {
        let mut known = Vec::from_iter(first);
        for name in &self.pinned_types()?.type_names {
            known.push(self.schema.root(name)?);
        }
        known.extend(self.stored_types.iter().flat_map(|stored| stored.roots.clone()));
        // A bytes field or an `Any` may hold a type from outside the root's own format.
        for root in &mut known {
            if !self.options.bytes_as.is_empty() || &**root.name() == ANY {
                *root = self.schema.with_all_builtins(root.clone());
            }
        }
        // `bytes_as` may name a built-in type that the user's files lack, so its schema is needed
        // too. A name that is no type is ignored here, since `Plan::new` reports it.
        let inner_names = self.options.bytes_as.iter().filter_map(|spec| spec.split_once('='));
        let inner = inner_names
            .filter_map(|(_, name)| self.schema.builtin_unless_user_defined(name.trim()));
        let needed = Vec::from_iter(known.iter().cloned().chain(inner));
        let definitions = if detects {
            let extended = dialect::roots().filter(|root| root.is_extended_by_users);
            let extended = Vec::from_iter(extended.map(|root| root.name));
            self.schema.definitions_for_roots(&needed, Some(&extended))
        } else if known.is_empty() {
            Arc::default()
        } else {
            self.schema.definitions_for_roots(&needed, None)
        };
        let mut roots =
            Vec::from_iter(known.iter().filter_map(|root| definitions.message_named(root.name())));
        roots.sort();
        roots.dedup();
        Plan::new(definitions, roots, &self.options.paths())
    }
}
