//! Unwrapping the bytes fields that the user has given a type with `--as`, when they are compressed
//! or in a Kubernetes envelope. The field is re-encoded with the plain message as its payload.

use super::resolved::Plan;
use super::split::TypedField;
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::wire::{self, LENGTH};
use crate::input::Framing;
use crate::input::framing::Framer;
use crate::schema::MessageId;

/// Messages that are nested deeper than this are not searched.
const MAX_LEVELS: usize = 100;
/// Wrappers nested deeper than this are taken as data: a gzip file can inflate to itself.
const MAX_WRAPPERS: usize = 3;

/// Removes the wrappers from such bytes fields, at any depth within one field.
pub struct BytesFieldOpener<'p> {
    plan: &'p Plan,
    /// How many more bytes may be inflated.
    room: usize,
    /// The bytes of the envelopes that have been taken off.
    pub envelopes: Vec<u8>,
}

/// Whether a payload that begins with `start` may be wrapped.
pub fn begins_wrapper(start: &[u8]) -> bool {
    Codec::by_magic(start).is_some() || Framer::new(Framing::K8s, start).is_proved_by(start)
}

impl<'p> BytesFieldOpener<'p> {
    pub fn new(plan: &'p Plan) -> Self {
        Self { plan, room: MAX_INFLATED_BYTES, envelopes: Vec::new() }
    }

    /// `bytes` are one whole field of a `message`. Returns that field without the wrappers in it,
    /// or `None` if it has none. `typed_field` gives the payload's type if `message` is an `Any` or
    /// a MessageSet item. `level` is the nesting depth.
    pub fn field(
        &mut self,
        message: MessageId,
        typed_field: Option<TypedField>,
        bytes: &[u8],
        level: usize,
    ) -> Option<Vec<u8>> {
        let wire::Field { tag, payload, .. } = wire::field(bytes).ok()?;
        if level >= MAX_LEVELS || (tag.wire_type() != LENGTH && !tag.starts_group()) {
            return None;
        }
        let (field, planned_type) = self.plan.field(Some(message), tag)?;
        let inner = planned_type.or_else(|| typed_field?.type_of(field.number))?;
        let is_typed_by_user = planned_type.is_some() && field.message().is_none();
        let mut opened = None;
        if is_typed_by_user && !tag.starts_group() {
            opened = self.without_wrappers(payload);
        }
        let rewritten = self.message(inner, opened.as_deref().unwrap_or(payload), level + 1);
        let content = rewritten.or(opened)?;

        let (header, rest) = bytes.split_at(wire::header(bytes).ok()?.bytes);
        let end_tag = &rest[payload.len()..];
        let mut written = header.to_vec();
        if !tag.starts_group() {
            wire::replace_last_varint(&mut written, content.len() as u64);
        }
        written.extend(content);
        written.extend(end_tag);
        Some(written)
    }

    /// Like `field`, for all the fields in the `payload` of a `message`.
    fn message(&mut self, message: MessageId, payload: &[u8], level: usize) -> Option<Vec<u8>> {
        if !self.plan.may_hold_wrapped(Some(message)) {
            return None;
        }
        let typed_field = self.typed_field_in(message, payload);
        let mut written = Vec::new();
        let mut copied_until = 0;
        let mut at = 0;
        for field in wire::fields(payload) {
            let bytes = &payload[at..at + field.bytes];
            if let Some(opened) = self.field(message, typed_field, bytes, level) {
                written.extend_from_slice(&payload[copied_until..at]);
                written.extend(opened);
                copied_until = at + field.bytes;
            }
            at += field.bytes;
        }
        if copied_until == 0 {
            return None;
        }
        written.extend_from_slice(&payload[copied_until..]);
        Some(written)
    }

    /// If `message` is an `Any` or a MessageSet item: its payload field, with the type it names.
    fn typed_field_in(&self, message: MessageId, payload: &[u8]) -> Option<TypedField> {
        let definitions = &self.plan.definitions;
        let split = self.plan.typing_split_of(message)?;
        let key = split.key.find(definitions, payload, &|_| None);
        split.typed_field(definitions, &split.value(definitions, key.as_deref(), 0))
    }

    /// What `payload` holds within all its wrappers, if it has any.
    fn without_wrappers(&mut self, payload: &[u8]) -> Option<Vec<u8>> {
        let mut content = self.without_wrapper(payload)?;
        for _ in 1..MAX_WRAPPERS {
            let Some(inner) = self.without_wrapper(&content) else { break };
            content = inner;
        }
        Some(content)
    }

    /// The content of `payload`, if it is exactly one valid compressed stream or envelope.
    fn without_wrapper(&mut self, payload: &[u8]) -> Option<Vec<u8>> {
        if let Some(codec) = Codec::by_magic(payload) {
            let mut inflated = Vec::new();
            let outcome = codec.inflate(payload, &mut inflated, self.room);
            self.room = self.room.saturating_sub(inflated.len());
            return outcome.ok().map(|()| inflated);
        }
        let (_, record) = Framer::new(Framing::K8s, payload).whole_records(payload, true).next()?;
        if record.bytes() != payload.len() as u64 {
            return None;
        }
        let body = record.body_at(0);
        self.envelopes.extend(payload[..body.start].iter().chain(&payload[body.end..]));
        Some(payload[body].to_vec())
    }
}
