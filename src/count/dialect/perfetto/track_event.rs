//! Reading the top level of a `TrackEvent`. Keys and trims both read events through this view.
//!
//! A legacy event is one in Chromium's older form. Its `LegacyEvent` has a letter, the phase, in
//! place of a type.

use super::fields::*;
use crate::base::wire::{self, Tag, VARINT};

const TYPE: Tag = Tag::new(9, VARINT);
const LEGACY_PHASE: u32 = 2;

/// What an event is, by its type or by its legacy phase.
#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    Begin,
    End,
    /// These two are legacy events. The track of their slice is derived from an id in the event.
    AsyncBegin,
    AsyncEnd,
    Counter,
    /// A legacy sample. V8 writes its CPU profiles as these.
    Sample,
    Other,
}

/// A name or a list of categories, as an event gives it.
#[derive(Clone, Copy)]
pub enum GivenName<'a> {
    Unset,
    Text(&'a [u8]),
    Interned(InternTable, u64),
    /// The ids of two to five interned categories.
    FewCategories(FewIds),
    /// The payload of the event, whose categories must be read again: they fit no variant above.
    CategoriesOf(&'a [u8]),
}

/// Up to five small ids packed into one number, to serve as a cache key for a list of categories.
/// The number is a 1, followed by 12 bits for each id: the ids 3 and 7 are `0x1_003_007`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FewIds(u64);

impl FewIds {
    const NONE: Self = Self(1);
    /// This stands for ids that are too many or too large.
    const TOO_MANY: Self = Self(u64::MAX);
    const BITS: u32 = 12;

    /// Appends `id`. Returns `TOO_MANY` if it needs over 12 bits, or if there is no room.
    #[inline(always)]
    fn with(self, id: u64) -> Self {
        if id >> Self::BITS == 0 && self.0.leading_zeros() > Self::BITS {
            Self(self.0 << Self::BITS | id)
        } else {
            Self::TOO_MANY
        }
    }

    pub fn ids(self) -> impl Iterator<Item = u64> {
        let indexes = (0..self.0.ilog2() / Self::BITS).rev();
        indexes.map(move |index| (self.0 >> (index * Self::BITS)) % (1 << Self::BITS))
    }

    #[inline(always)]
    fn as_categories(self, event: &[u8]) -> GivenName<'_> {
        let is_one_id = self.0 >> Self::BITS == 1;
        if self == Self::NONE {
            GivenName::Unset
        } else if is_one_id {
            GivenName::Interned(CATEGORY_TABLE, self.0 % (1 << Self::BITS))
        } else if self == Self::TOO_MANY {
            GivenName::CategoriesOf(event)
        } else {
            GivenName::FewCategories(self)
        }
    }
}

/// What the top level of a track event says. Reading it needs no state.
#[derive(Clone, Copy)]
pub struct TrackEvent<'a> {
    pub bytes: &'a [u8],
    pub kind: EventKind,
    pub has_type: bool,
    pub name: GivenName<'a>,
    pub categories: GivenName<'a>,
    /// An explicit 0 differs from no uuid, since it overrides the sequence's default.
    pub track_uuid: Option<u64>,
    /// The payload of its `LegacyEvent`, which is empty if it has none.
    pub legacy: &'a [u8],
    /// Whether messages in it may have interned names of their own.
    pub has_inner_names: bool,
    /// Whether it has a legacy time, which overrides the time of its packet.
    pub has_own_time: bool,
}

impl<'a> TrackEvent<'a> {
    #[inline(always)]
    pub fn of(bytes: &'a [u8]) -> Self {
        let mut event = Self {
            bytes,
            kind: EventKind::Other,
            has_type: false,
            name: GivenName::Unset,
            categories: GivenName::Unset,
            track_uuid: None,
            legacy: &[],
            has_inner_names: false,
            has_own_time: false,
        };
        // Perfetto's SDK begins an event with a type and a counter's value, which is skipped here.
        // Half of all events have no other fields.
        let mut rest = bytes;
        if let Some(event_type) = take_integer(&mut rest, TYPE) {
            event.set_type(event_type);
        }
        take_integer(&mut rest, EXTRA_COUNTER_VALUES);
        if !rest.is_empty() {
            event.read_any_fields(rest);
        }
        event
    }

    #[inline(always)]
    fn set_type(&mut self, event_type: u64) {
        // In `TrackEvent.Type`.
        const SLICE_BEGIN: u64 = 1;
        const SLICE_END: u64 = 2;
        const COUNTER: u64 = 4;
        self.has_type = true;
        self.kind = match event_type {
            SLICE_BEGIN => EventKind::Begin,
            SLICE_END => EventKind::End,
            COUNTER => EventKind::Counter,
            _ => EventKind::Other,
        };
    }

    #[inline(always)]
    fn read_any_fields(&mut self, mut rest: &'a [u8]) {
        // The SDK writes the ids of the categories and of the name next, so those are tried first.
        let mut category_ids = FewIds::NONE;
        while let Some(id) = take_integer(&mut rest, CATEGORY_ID) {
            category_ids = category_ids.with(id);
        }
        let mut name_id = take_integer(&mut rest, NAME_ID).unwrap_or(0);
        let mut category_text = None;
        let mut fields = wire::fields(rest);
        while let Some(field) = fields.next_quickly() {
            let integer = || field.varint().unwrap_or(0);
            match field.tag {
                TYPE => self.set_type(integer()),
                NAME_ID => name_id = integer(),
                NAME => self.name = GivenName::Text(field.payload),
                TRACK_UUID => self.track_uuid = Some(integer()),
                CATEGORY_ID => category_ids = category_ids.with(integer()),
                CATEGORIES if category_text.is_none() => category_text = Some(field.payload),
                LEGACY_EVENT => self.legacy = field.payload,
                ANNOTATIONS | HISTOGRAM_SAMPLE => self.has_inner_names = true,
                DELTA_MICROS | ABSOLUTE_MICROS => self.has_own_time = true,
                // A second text, or packed ids. `TOO_MANY` makes the result `CategoriesOf`.
                tag if tag == CATEGORIES || tag.number() == CATEGORY_ID.number() => {
                    category_ids = FewIds::TOO_MANY;
                }
                _ => {}
            }
        }
        // A field that is cut short may be an annotation.
        self.has_inner_names |= fields.truncated_field().is_some();
        self.categories = match category_text {
            None => category_ids.as_categories(self.bytes),
            Some(text) if category_ids == FewIds::NONE => GivenName::Text(text),
            Some(_) => GivenName::CategoriesOf(self.bytes),
        };
        if !self.legacy.is_empty() {
            self.read_legacy_phase();
            if name_id == 0 {
                name_id = last_integer(self.legacy, LEGACY_NAME_ID).unwrap_or(0);
            }
        }
        if name_id != 0 {
            self.name = GivenName::Interned(EVENT_NAME_TABLE, name_id);
        }
    }

    /// A legacy phase wins over a type.
    #[inline(always)]
    fn read_legacy_phase(&mut self) {
        let Some(phase) = last_integer(self.legacy, LEGACY_PHASE) else { return };
        self.kind = match phase as u8 {
            b'B' => EventKind::Begin,
            b'E' => EventKind::End,
            b'b' | b'S' => EventKind::AsyncBegin,
            b'e' | b'F' => EventKind::AsyncEnd,
            b'P' => EventKind::Sample,
            _ => EventKind::Other,
        };
    }

    #[inline(always)]
    pub fn is_end(&self) -> bool {
        matches!(self.kind, EventKind::End | EventKind::AsyncEnd)
    }

    /// Whether it begins or ends a slice.
    #[inline(always)]
    pub fn bounds_slice(&self) -> bool {
        !matches!(self.kind, EventKind::Counter | EventKind::Sample | EventKind::Other)
    }

    /// Whether an asynchronous event has the old phase `S` or `F`, whose id is unique only among
    /// events of the same name. Any other id is unique among events of the same categories.
    pub fn is_id_scoped_by_name(&self) -> bool {
        let phase = last_integer(self.legacy, LEGACY_PHASE).unwrap_or(0);
        matches!(phase as u8, b'S' | b'F')
    }
}
