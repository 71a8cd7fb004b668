//! What the bytes of a message show of its format. That a schema fits is not enough, since many
//! messages of other formats fit it too.
//!
//! Detection sees only the start of an input, which is called the sample.

use super::reading::last_integer;
use crate::base::wire::{self, LENGTH, Tag};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    #[default]
    None,
    /// Other formats could look so too, so many fields must fit as well.
    Weak,
    Strong,
    /// The input is of this format, however many of its fields the schema lacks.
    Conclusive,
}

impl Evidence {
    pub(super) fn strong_if(is_strong: bool) -> Self {
        if is_strong { Self::Strong } else { Self::None }
    }

    /// This evidence, or weak evidence if there is none and `is_weak` holds.
    pub(super) fn or_weak_if(self, is_weak: bool) -> Self {
        if self == Self::None && is_weak { Self::Weak } else { self }
    }
}

/// A built-in root type, which detection tries even if the user has not named it.
#[derive(Debug)]
pub struct KnownRoot {
    pub name: &'static str,
    pub evidence: fn(PartialPayload) -> Evidence,
    /// Whether users' schemas may only extend this type, as with Perfetto's `Trace`. It then stays
    /// a candidate when the user gives a schema.
    pub is_extended_by_users: bool,
}

impl KnownRoot {
    pub(super) const fn new(name: &'static str, evidence: fn(PartialPayload) -> Evidence) -> Self {
        Self { name, evidence, is_extended_by_users: false }
    }
}

/// The payload of a message or a string, which may be cut short by the end of the sample.
#[derive(Debug, Clone, Copy)]
pub struct PartialPayload<'a>(pub &'a [u8]);

impl<'a> PartialPayload<'a> {
    /// The fields, of which the last may be cut.
    pub(super) fn fields(self) -> impl Iterator<Item = (Tag, Self)> {
        let mut fields = wire::fields(self.0);
        std::iter::from_fn(move || {
            if let Some(field) = fields.next() {
                return Some((field.tag, Self(field.payload)));
            }
            let (tag, payload) = fields.truncated_field()?;
            // Nothing follows a field that is cut.
            fields = wire::fields(&[]);
            Some((tag, Self(payload)))
        })
    }

    /// The payloads of a length-prefixed field.
    pub(super) fn all(self, number: u32) -> impl Iterator<Item = Self> {
        self.fields()
            .filter(move |(tag, _)| *tag == Tag::new(number, LENGTH))
            .map(|(_, payload)| payload)
    }

    /// Whether any payload at the `path` of field numbers passes the `test`.
    pub(super) fn any(self, path: &[u32], test: impl Fn(Self) -> bool + Copy) -> bool {
        match path {
            [] => test(self),
            [first, rest @ ..] => self.all(*first).any(|inner| inner.any(rest, test)),
        }
    }

    pub(super) fn has(self, number: u32, wire_type: u32) -> bool {
        self.fields().any(|(tag, _)| tag == Tag::new(number, wire_type))
    }

    /// Whether any payload of the field with this `number` is text.
    pub(super) fn has_text(self, number: u32) -> bool {
        self.all(number).any(Self::is_text)
    }

    /// Whether the field with this `number` occurs, and its first payload is empty.
    pub(super) fn first_is_empty(self, number: u32) -> bool {
        self.all(number).next().is_some_and(|first| first.0.is_empty())
    }

    pub(super) fn integer(self, number: u32) -> Option<u64> {
        last_integer(self.0, number)
    }

    /// Whether these `seconds` since 1970 fall from 2001 to 2100.
    pub(super) fn is_recent(seconds: u64) -> bool {
        (1_000_000_000..4_100_000_000).contains(&seconds)
    }

    /// The declared length of the first payload of a field, which may reach past the sample.
    pub(super) fn declared_length(self, number: u32) -> Option<u64> {
        let tag = Tag::new(number, LENGTH);
        let before = wire::fields(self.0).take_while(|field| field.tag != tag);
        let offset: usize = before.map(|field| field.bytes).sum();
        let header = wire::header(&self.0[offset..]).ok()?;
        if header.tag == tag { Some(header.payload) } else { None }
    }

    /// Whether a fixed64 field holds a recent time, in nanoseconds.
    pub(super) fn has_time(self, number: u32) -> bool {
        self.fields().any(|(tag, payload)| {
            let nanos = payload.0.try_into().map_or(0, u64::from_le_bytes);
            tag == Tag::new(number, wire::FIXED64) && Self::is_recent(nanos / 1_000_000_000)
        })
    }

    pub(super) fn is_text(self) -> bool {
        !self.0.is_empty() && crate::base::text::is_plain(self.0)
    }

    pub(super) fn is_text_without_spaces(self) -> bool {
        self.is_text() && !self.0.contains(&b' ')
    }

    /// Whether it is a name such as those of operators: `Conv`, `MatMul`, `_Arg`.
    pub(super) fn is_identifier(self) -> bool {
        self.0.first().is_some_and(|first| !first.is_ascii_digit())
            && self.0.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }
}
