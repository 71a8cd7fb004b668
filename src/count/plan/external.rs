//! Finding the references by which a message keeps data in other files. Each message of a referring
//! type may refer to one range of a file, such as ONNX's `TensorProto`.

use crate::base::wire::{self, LENGTH};
use crate::count::dialect::{self, DataReference, ExternalDataFormat};
use crate::schema::{Definitions, MessageId};

/// Where a schema's messages can refer to external data.
#[derive(Debug, Default)]
pub struct ExternalReferenceFinder {
    referring_types: Vec<ReferringType>,
    /// The referring types, and every type that can contain one at any depth.
    around: Vec<MessageId>,
}

#[derive(Debug)]
struct ReferringType {
    message: MessageId,
    external: &'static ExternalDataFormat,
}

impl ExternalReferenceFinder {
    pub fn among(definitions: &Definitions) -> Self {
        let mut found = Self::default();
        for external in dialect::ALL.iter().flat_map(|dialect| &dialect.external) {
            let Some(referring) = definitions.message_named(external.referring_type) else {
                continue;
            };
            // Of the built-in types, only those of the referring type's package can lead to it.
            let package = external.referring_type.split_inclusive('.').next().unwrap_or_default();
            let may_refer = |&id: &MessageId| {
                !definitions.is_built_in(id) || definitions.name_of(id).starts_with(package)
            };
            let candidates = definitions.message_ids().filter(may_refer);
            found.referring_types.push(ReferringType { message: referring, external });
            found.around.extend(definitions.types_containing([referring], candidates));
        }
        found
    }

    /// How a `message` refers to external data, if it is of a referring type.
    pub fn external_of(&self, message: Option<MessageId>) -> Option<&'static ExternalDataFormat> {
        let referring =
            self.referring_types.iter().find(|referring| Some(referring.message) == message)?;
        Some(referring.external)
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

/// What the `payload` of a message of a referring type refers to, if its data is external.
fn reference_in(payload: &[u8], external: &ExternalDataFormat) -> Option<DataReference> {
    let mut reference = DataReference::default();
    for field in wire::fields(payload).filter(|field| external.fields.contains(&field.tag)) {
        (external.read)(field.tag, field.payload, &mut reference);
    }
    if reference.is_external { Some(reference) } else { None }
}
