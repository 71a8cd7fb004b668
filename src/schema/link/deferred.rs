//! A run uses a few dozen of the thousand built-in messages, so those are linked on first use.

use std::sync::{Arc, OnceLock};

use super::field::{Declared, define_field, oneof_names};
use crate::schema::definitions::{Definitions, MessageId};
use crate::schema::descriptor::{DescriptorParts, message};
use crate::schema::listing::{EntryKind, ListedType};
use crate::schema::message_type::{Message, Role};

/// A message that is just as a built-in schema has it.
#[derive(Debug, Clone)]
pub struct Deferred {
    listed: ListedType,
    linked: OnceLock<Box<Message>>,
}

impl Deferred {
    pub(super) fn new(listed: ListedType) -> Self {
        Self { listed, linked: OnceLock::new() }
    }

    pub fn full_name(&self) -> &'static str {
        self.listed.full_name()
    }

    pub fn role(&self) -> Role {
        if self.listed.entry.kind == EntryKind::MapEntry { Role::MapEntry } else { Role::Plain }
    }

    /// The message, whose id in `definitions` is `id`.
    pub fn linked(&self, definitions: &Definitions, id: MessageId) -> &Message {
        self.linked.get_or_init(|| {
            let whole = self.listed.descriptor();
            let full_name = Arc::<str>::from(self.full_name());
            let file = Arc::<str>::from(self.listed.file_name());
            let oneofs = oneof_names(whole);
            let declared = whole.all(message::FIELD).map(|descriptor| Declared {
                descriptor,
                owner: Some(id),
                scope: full_name.clone(),
                file: file.clone(),
                line: None,
                oneofs: oneofs.clone(),
                syntax: self.listed.entry.syntax,
            });
            let defined = declared.filter_map(|declared| define_field(definitions, declared));
            let mut fields = Vec::from_iter(defined.map(|(_, field)| Arc::new(field)));
            fields.sort_by_key(|field| field.number);
            let withheld = DescriptorParts::of(whole).withheld_numbers().collect();
            Box::new(Message { full_name, fields, withheld, role: self.role() })
        })
    }
}
