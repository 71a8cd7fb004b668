//! Finding how much data a message keeps in other files.

use crate::base::wire::{self, Tag};
use crate::count::dialect::{self, External};
use crate::count::tally::ExternalData;
use crate::schema::{Definitions, MessageId};

/// References that lie deeper than this are not sought.
const MAX_LEVELS: usize = 200;

#[derive(Debug)]
pub struct Externals {
    pub external: &'static External,
    pub holder: MessageId,
    /// The holder, and the types that it can lie in.
    around: Vec<MessageId>,
}

impl Externals {
    pub fn among(definitions: &Definitions) -> Option<Self> {
        let mut known = dialect::ALL.iter().flat_map(|dialect| &dialect.external);
        let (external, holder) =
            known.find_map(|it| Some((it, definitions.message_named(it.holder)?)))?;
        let mut around = vec![holder];
        loop {
            let holds_one = |id: &MessageId| {
                let mut inner = definitions[*id].fields.iter().filter_map(|field| field.message());
                !around.contains(id) && inner.any(|it| around.contains(&it))
            };
            match Vec::from_iter(definitions.message_ids().filter(holds_one)) {
                more if more.is_empty() => return Some(Self { external, holder, around }),
                more => around.extend(more),
            }
        }
    }

    /// Whether the field `tag` of a `message` says where data is kept.
    pub fn is_reference(&self, message: Option<MessageId>, tag: Tag) -> bool {
        message == Some(self.holder) && tag == self.external.reference
    }

    pub fn may_lie_in(&self, message: Option<MessageId>) -> bool {
        message.is_some_and(|id| self.around.contains(&id))
    }

    /// What the references anywhere in the `payload` of a `message` say.
    pub fn within(
        &self,
        definitions: &Definitions,
        message: Option<MessageId>,
        payload: &[u8],
    ) -> ExternalData {
        let (mut found, mut open) =
            (ExternalData::default(), vec![(message, wire::fields(payload))]);
        while let Some((message, fields)) = open.last_mut() {
            let Some((message, field)) = fields.next().map(|field| (*message, field)) else {
                open.pop();
                continue;
            };
            let inner = definitions.field_for(message, field.tag).and_then(|it| it.message());
            if self.is_reference(message, field.tag) {
                found += (self.external.read)(field.payload);
            } else if self.may_lie_in(inner) && open.len() < MAX_LEVELS {
                open.push((inner, wire::fields(field.payload)));
            }
        }
        found
    }
}
