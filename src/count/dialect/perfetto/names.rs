//! The names that a trace gives to slices and their categories.
//!
//! Nearly every event copies its name into an open slice. Cloning an `Arc` for that would take a
//! third of a turn at the tracker. So the first names of a trace are stored until the trace ends,
//! and are referred to by index. Only the names past a memory limit are reference-counted.

use std::sync::Arc;

use ahash::AHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::slices::SliceValue;
use crate::count::dialect::Text;

const MAX_LASTING_BYTES: usize = 4 << 20;
/// The memory that a lasting name takes in addition to its text.
const LASTING_NAME_BYTES: usize = 100;

/// Two names from one [`Names`] are equal if their texts are.
#[derive(Clone, PartialEq)]
pub enum Name {
    /// An index into `Names::lasting`.
    Lasting(usize),
    /// A reference-counted name, used once `Names::lasting` is full.
    Counted(Arc<Text>),
}

/// A number that is equal for equal names, and 0 for none. The top bit tells a hash from an index.
#[inline(always)]
pub fn number_of(name: &Option<Name>) -> u32 {
    match name {
        None => 0,
        Some(Name::Lasting(index)) => *index as u32 + 1,
        Some(Name::Counted(text)) => text.hash as u32 | 1 << 31,
    }
}

impl SliceValue for Option<Name> {
    #[inline(always)]
    fn held_bytes(&self) -> usize {
        match self {
            Some(Name::Counted(text)) => text.bytes.len(),
            _ => 0,
        }
    }
}

#[derive(Default)]
pub struct Names {
    lasting: Vec<Text>,
    index_by_hash: AHashMap<u64, usize>,
    bytes: usize,
}

impl Names {
    /// The name for `text`, which is added if it is new.
    #[inline]
    pub fn of(&mut self, text: &[u8]) -> Name {
        let hash = xxh3_64(text);
        match self.index_by_hash.get(&hash) {
            Some(&index) => Name::Lasting(index),
            None => self.add(hash, Text::new(text)),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, text: Text) -> Name {
        if self.bytes > MAX_LASTING_BYTES {
            return Name::Counted(text.into());
        }
        self.bytes += text.bytes.len() + LASTING_NAME_BYTES;
        self.index_by_hash.insert(hash, self.lasting.len());
        self.lasting.push(text);
        Name::Lasting(self.lasting.len() - 1)
    }

    #[inline(always)]
    pub fn text<'t>(&'t self, name: &'t Name) -> &'t Text {
        match name {
            Name::Lasting(index) => &self.lasting[*index],
            Name::Counted(text) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_past_the_limit_keep_their_text_and_their_equality() {
        let mut names = Names::default();
        let texts = Vec::from_iter((0..5000).map(|number| format!("{number:1000}")));
        let first = Vec::from_iter(texts.iter().map(|text| names.of(text.as_bytes())));
        assert!(matches!(first[..], [Name::Lasting(_), .., Name::Counted(_)]));
        for (text, name) in texts.iter().zip(&first) {
            assert_eq!(*names.text(name).bytes, *text.as_bytes());
            assert!(names.of(text.as_bytes()) == *name);
        }
    }
}
