//! Finding the type that an option names. Types reachable from the roots are tried first.

use super::resolved::Plan;
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::schema::MessageId;

impl Plan {
    /// The type named by the longest prefix of `labels` that names one, and the remaining labels.
    pub(super) fn type_and_fields<'a>(
        &self,
        labels: &'a [Label],
    ) -> Result<(MessageId, &'a [Label])> {
        if labels.len() < 2 {
            return Err(Error::usage("expected Type.field"));
        }
        for length in (1..labels.len()).rev() {
            if let Some(message) = self.find_type(&path::join(&labels[..length]))? {
                return Ok((message, &labels[length..]));
            }
        }
        // Guess which labels were meant as the type, for the error. By convention, only types are
        // capitalised. If none is, take all but the last label.
        let is_type = |label: &Label| label.to_string().starts_with(char::is_uppercase);
        let last = labels.iter().rposition(is_type).unwrap_or(labels.len() - 2);
        Err(self.no_such_type(&path::join(&labels[..=last])))
    }

    fn reachable_types_and_roots(&self) -> impl Iterator<Item = MessageId> {
        let reachable = self.reachable();
        reachable.iter().chain(self.roots.iter().filter(|id| !reachable.contains(id))).copied()
    }

    fn find_type(&self, name: &str) -> Result<Option<MessageId>> {
        match self.definitions.find(name, self.reachable_types_and_roots())? {
            None => self.definitions.find(name, self.definitions.message_ids()),
            found => Ok(found),
        }
    }

    pub(super) fn require_type(&self, name: &str) -> Result<MessageId> {
        self.find_type(name)?.ok_or_else(|| self.no_such_type(name))
    }

    fn no_such_type(&self, name: &str) -> Error {
        if self.definitions.message_ids().next().is_none() {
            return Error::usage(remark![
                "the input is read without a schema; give one, and ",
                Setting::RootType
            ]);
        }
        let candidates = self.reachable_types_and_roots().chain(self.definitions.message_ids());
        self.definitions.no_such_type(name, candidates)
    }
}
