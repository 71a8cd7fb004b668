//! Finding the references by which a message keeps data in other files.

use crate::base::wire::{self, LENGTH, Tag};
use crate::count::dialect::{self, DataReference, External};
use crate::schema::{Definitions, MessageId, short_name};

/// Where a schema's messages can refer to external data.
#[derive(Debug)]
pub struct Externals {
    pub external: &'static External,
    /// The type whose messages each refer to one range of a file.
    pub holder: MessageId,
    /// The holder, and the types that it can lie in.
    around: Vec<MessageId>,
}

impl Externals {
    pub fn among(definitions: &Definitions) -> Option<Self> {
        let mut known = dialect::ALL.iter().flat_map(|dialect| &dialect.external);
        let (external, holder) = known
            .find_map(|external| Some((external, definitions.message_named(external.holder)?)))?;
        // No built-in schema refers to the holder of another.
        let package = external.holder.trim_end_matches(short_name(external.holder));
        let may_refer = |&id: &MessageId| {
            !definitions.is_built_in(id) || definitions.name_of(id).starts_with(package)
        };
        let around = definitions.around([holder], definitions.message_ids().filter(may_refer));
        Some(Self { external, holder, around })
    }

    /// Whether the field `tag` of a `message` is a part of a reference.
    pub fn is_reference(&self, message: Option<MessageId>, tag: Tag) -> bool {
        message == Some(self.holder) && tag == self.external.reference
    }

    pub fn may_lie_in(&self, message: Option<MessageId>) -> bool {
        message.is_some_and(|id| self.around.contains(&id))
    }

    /// The references anywhere in the `payload` of a `message`, in order.
    pub fn within(
        &self,
        definitions: &Definitions,
        message: Option<MessageId>,
        payload: &[u8],
    ) -> Vec<DataReference> {
        if message == Some(self.holder) {
            return Vec::from_iter(self.reference_of(payload));
        }
        let mut found = Vec::new();
        let mut open = vec![(message, wire::fields(payload))];
        while let Some((message, fields)) = open.last_mut() {
            let Some(field) = fields.next() else {
                open.pop();
                continue;
            };
            let known = definitions.field_for(*message, field.tag);
            let inner =
                known.filter(|_| field.tag.wire_type() == LENGTH).and_then(|known| known.message());
            if inner == Some(self.holder) {
                found.extend(self.reference_of(field.payload));
            } else if self.may_lie_in(inner) {
                open.push((inner, wire::fields(field.payload)));
            }
        }
        found
    }

    fn reference_of(&self, holder: &[u8]) -> Option<DataReference> {
        let mut reference = DataReference::default();
        for entry in wire::fields(holder).filter(|field| field.tag == self.external.reference) {
            (self.external.read)(entry.payload, &mut reference);
        }
        reference.location.is_some().then_some(reference)
    }
}
