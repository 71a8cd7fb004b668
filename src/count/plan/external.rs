//! Finding the references by which a message keeps data in other files. A holder is a type whose
//! messages may each refer to one range of a file, such as ONNX's `TensorProto`.

use crate::base::wire::{self, LENGTH};
use crate::count::dialect::{self, DataReference, External};
use crate::schema::{Definitions, MessageId};

/// Where a schema's messages can refer to external data.
#[derive(Debug, Default)]
pub struct Externals {
    holders: Vec<Holder>,
    /// The holder types, and every type that can contain one at any depth.
    around: Vec<MessageId>,
}

#[derive(Debug)]
struct Holder {
    message: MessageId,
    external: &'static External,
}

impl Externals {
    pub fn among(definitions: &Definitions) -> Self {
        let mut found = Self::default();
        for external in dialect::ALL.iter().flat_map(|dialect| &dialect.external) {
            let Some(holder) = definitions.message_named(external.holder) else { continue };
            // Of the built-in types, only those of the holder's own package can lead to it.
            let package = external.holder.split_inclusive('.').next().unwrap_or_default();
            let may_refer = |&id: &MessageId| {
                !definitions.is_built_in(id) || definitions.name_of(id).starts_with(package)
            };
            let candidates = definitions.message_ids().filter(may_refer);
            found.holders.push(Holder { message: holder, external });
            found.around.extend(definitions.types_containing([holder], candidates));
        }
        found
    }

    /// How a `message` refers to external data, if it is a holder.
    pub fn external_of(&self, message: Option<MessageId>) -> Option<&'static External> {
        let holder = self.holders.iter().find(|holder| Some(holder.message) == message)?;
        Some(holder.external)
    }

    /// Whether a reference to external data can occur within a message of this type.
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
        if let Some(external) = self.external_of(message) {
            return Vec::from_iter(reference_in(payload, external));
        }
        let mut found = Vec::new();
        let mut stack = vec![(message, wire::fields(payload))];
        while let Some((message, fields)) = stack.last_mut() {
            let Some(field) = fields.next() else {
                stack.pop();
                continue;
            };
            if field.tag.wire_type() != LENGTH {
                continue;
            }
            let inner =
                definitions.field_for(*message, field.tag).and_then(|known| known.message());
            if let Some(external) = self.external_of(inner) {
                found.extend(reference_in(field.payload, external));
            } else if self.may_lie_in(inner) {
                stack.push((inner, wire::fields(field.payload)));
            }
        }
        found
    }
}

/// What the payload of a `holder` refers to, if its data is external.
fn reference_in(holder: &[u8], external: &External) -> Option<DataReference> {
    let mut reference = DataReference::default();
    for field in wire::fields(holder).filter(|field| external.fields.contains(&field.tag)) {
        (external.read)(field.tag, field.payload, &mut reference);
    }
    if reference.is_external { Some(reference) } else { None }
}
