//! The value that a message is counted under. It is its key's text, unless that is too long or its
//! split is full.

use std::sync::Arc;

use super::{Leaf, OTHER, Plan, SoughtValues, Split};
use crate::base::path;

impl Plan {
    /// What is sought of the values of `split`, unless those are named only after the walk.
    fn sought_in(&self, split: &Split) -> Option<&SoughtValues> {
        let sought = self.sought_values.as_deref()?;
        let is_named_later =
            split.holds_ids() || split.is_timeline || matches!(split.key.leaf, Leaf::Kind(..));
        if is_named_later || !split.is_requested() {
            return None;
        }
        Some(sought)
    }

    /// The value of a message in the input of this index, whose key has these `raw` bytes or is absent.
    pub fn value(&self, split: &Split, raw: Option<&[u8]>, input: usize) -> Arc<str> {
        let value = split.value(&self.definitions, raw, input);
        // A pattern that spells a long value out has it in its cut form.
        if let Some(sought) = self.sought_in(split)
            && path::is_cut(&value)
            && !sought.names(&value)
            && let Some(text) = raw.and_then(|raw| split.key.show(&self.definitions, raw))
            && path::is_cut_to(&text, &value)
        {
            return sought.first_like(&text);
        }
        value
    }

    /// What `value` counts as if it comes after its `split` is full.
    pub fn value_when_full(&self, split: &Split, value: &str) -> Arc<str> {
        match self.sought_in(split) {
            Some(sought) if !path::is_cut(value) => sought.first_like(value),
            _ => OTHER.into(),
        }
    }
}
