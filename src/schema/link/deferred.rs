//! A run uses a few dozen of the thousand built-in messages, so those get their fields on first use.

use std::sync::{Arc, OnceLock};

use super::field::{Declared, define_field, oneof_names};
use crate::schema::definitions::{Definitions, Message, MessageId};
use crate::schema::descriptor::{Descriptor, message};
use crate::schema::syntax::Syntax;

/// What it takes to link the fields of a built-in message.
#[derive(Debug, Clone)]
pub struct Deferred {
    declared: Descriptor<'static>,
    file: Arc<str>,
    syntax: Syntax,
    linked: OnceLock<Box<Message>>,
}

impl Deferred {
    pub(super) fn new(declared: Descriptor<'static>, file: Arc<str>, syntax: Syntax) -> Self {
        Self { declared, file, syntax, linked: OnceLock::new() }
    }

    /// The message, whose id in `definitions` is `id`, with its fields.
    pub fn linked(&self, definitions: &Definitions, id: MessageId) -> &Message {
        self.linked.get_or_init(|| {
            let mut message = definitions.messages[id.index()].clone();
            let oneofs = oneof_names(self.declared);
            let declared = self.declared.all(message::FIELD).map(|descriptor| Declared {
                descriptor,
                owner: Some(id),
                scope: message.full_name.clone(),
                file: self.file.clone(),
                line: None,
                oneofs: oneofs.clone(),
                syntax: self.syntax,
            });
            let defined = declared.filter_map(|declared| define_field(definitions, declared));
            message.fields = defined.map(|(_, field)| Arc::new(field)).collect();
            message.fields.sort_by_key(|field| field.number);
            message.into()
        })
    }
}
