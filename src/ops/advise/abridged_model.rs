//! Copying a model into memory during a walk, with each long payload shortened, so that its dialect
//! can read the weights of a model of any size.

use crate::base::wire::{self, Fault, LENGTH, Tag};
use crate::count::dialect::Abridger;
use crate::count::plan::Paths;
use crate::count::probe::{ByteRole, Listener, Mark, with_their_bytes};
use crate::input::framing::Framer;
use crate::ops::message_copy::{MessageCopy, put_field};

/// A length-prefixed field whose payload has not all arrived yet.
struct OpenLeaf {
    tag: Tag,
    bytes_left: u64,
    payload: Abridger,
}

/// Keeps the last root message of an input.
#[derive(Default)]
pub struct AbridgedModel {
    copy: MessageCopy,
    leaf: Option<OpenLeaf>,
    /// The bytes so far of a field that is cut off within its header or its numeric value.
    unfinished: Vec<u8>,
}

impl AbridgedModel {
    /// The model, or `None` if it is too large even when abridged, is malformed or has a group.
    pub fn finish(self) -> Option<Vec<u8>> {
        self.copy.finish()
    }

    /// Takes a whole field, or the next part of a large one.
    fn add_leaf(&mut self, bytes: &[u8]) {
        if self.leaf.is_some() {
            return self.add_payload(bytes);
        }
        let mut start = std::mem::take(&mut self.unfinished);
        start.extend_from_slice(bytes);
        match wire::header(&start) {
            Ok(header) if header.tag.wire_type() == LENGTH => {
                let payload = Abridger::default();
                self.leaf = Some(OpenLeaf { tag: header.tag, bytes_left: header.payload, payload });
                self.add_payload(&start[header.bytes..]);
            }
            Ok(header) if header.tag.starts_group() => self.copy.give_up(),
            _ => match wire::field(&start) {
                Ok(_) => self.copy.push(ByteRole::Leaf, &start),
                Err(Fault::Short) => self.unfinished = start,
                Err(_) => self.copy.give_up(),
            },
        }
    }

    fn add_payload(&mut self, bytes: &[u8]) {
        if let Some(leaf) = &mut self.leaf {
            leaf.payload.feed(bytes);
            leaf.bytes_left = leaf.bytes_left.saturating_sub(bytes.len() as u64);
        }
        if let Some(leaf) = self.leaf.take_if(|leaf| leaf.bytes_left == 0) {
            let mut field = Vec::new();
            put_field(leaf.tag, &leaf.payload.finish(), &mut field);
            self.copy.push(ByteRole::Leaf, &field);
        }
    }
}

impl Listener for AbridgedModel {
    fn begin_input(&mut self, _: Framer) {}

    fn hear(&mut self, _: &Paths, marks: &[Mark], heard: &[u8]) {
        for (Mark { role, .. }, bytes) in with_their_bytes(marks, heard) {
            match role {
                ByteRole::Begin => *self = Self::default(),
                ByteRole::Enter | ByteRole::Leave => self.copy.push(role, bytes),
                ByteRole::Leaf | ByteRole::Streamed if !bytes.is_empty() => self.add_leaf(bytes),
                _ => {}
            }
        }
    }

    fn end_input(&mut self) {}
}
