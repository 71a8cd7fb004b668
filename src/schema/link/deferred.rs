//! Giving a built-in message its fields, which happens when it is first used.

use std::ops::Index;
use std::sync::Arc;

use super::field::{DeclaredField, define_field, oneof_names};
use crate::schema::definitions::{Definitions, MessageSlot};
use crate::schema::descriptor::{ScannedDescriptor, message};
use crate::schema::listing::BuiltInType;
use crate::schema::message_type::{Message, MessageId};

impl Index<MessageId> for Definitions {
    type Output = Message;

    fn index(&self, id: MessageId) -> &Message {
        match &self.messages[id.index()] {
            MessageSlot::User(message) => message,
            MessageSlot::BuiltIn { listed, linked } => {
                linked.get_or_init(|| Box::new(link(self, id, listed)))
            }
        }
    }
}

/// The `listed` message, whose id in `definitions` is `id`.
fn link(definitions: &Definitions, id: MessageId, listed: &BuiltInType) -> Message {
    let full_name = Arc::<str>::from(listed.full_name.as_str());
    let file = Arc::<str>::from(listed.file.name);
    let oneofs = oneof_names(listed.descriptor);
    let mut fields = Vec::new();
    for descriptor in listed.descriptor.all(message::FIELD) {
        let declared = DeclaredField {
            descriptor,
            owner: Some(id),
            scope: full_name.clone(),
            file: file.clone(),
            line: None,
            oneofs: oneofs.clone(),
            syntax: listed.file.syntax,
        };
        if let Some((_, field)) = define_field(definitions, declared) {
            fields.push(Arc::new(field));
        }
    }
    fields.sort_by_key(|field| field.number);
    let scanned = ScannedDescriptor::of(listed.descriptor);
    let reserved_ranges = scanned.reserved_ranges().collect();
    let reserved_names = scanned.reserved_names().collect();
    Message { full_name, fields, reserved_ranges, reserved_names, role: definitions.role_of(id) }
}
