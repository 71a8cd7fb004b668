//! Turning the text of one `--by` key into its splits.
//!
//! A key is a path of numbers such as `3.1`, a word such as `category`, or a type and its fields
//! such as `Span.name`. A width such as `:100ms` may follow a key of time, and `~regex` may follow
//! any key but `file`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::key::{KeyPath, Leaf};
use super::options::FILE_KEY;
use super::request::{NumberedPath, RequestedKey, TrackerSetup, split_key_and_regex};
use super::resolved::Plan;
use super::split::{Split, SplitKind};
use super::window::{self, WindowWidth};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::{pattern, text};
use crate::count::dialect::{
    self, AlsoTrack, Dialect, KeySpec, Slot, Slots, TrackerRequest, Tracking,
};
use crate::schema::{Definitions, Field, Kind, MessageId, Role, Scalar};

/// Used as a tracker's index if the schema has none of the types that the tracker scans. No tracker
/// has this index, so the split's ids get no names.
const NO_TRACKER: usize = usize::MAX;
/// The number of the key in a map's entry.
const MAP_KEY: u32 = 1;

/// What a split applies to: a type, or a path of numbers where there is no schema.
enum SplitTarget {
    Type(MessageId),
    Path(Vec<u32>),
}

/// A key, and the splits that it makes.
type KeyAndSplits = (RequestedKey, Vec<(SplitTarget, Split)>);

impl Plan {
    /// Adds the splits for one `--by`, whose text is `spec`.
    pub(super) fn add_request(&mut self, spec: &str) -> Result<()> {
        let (key, expression) = split_key_and_regex(spec);
        let regex = expression.map(pattern::regex).transpose()?;
        let (key, width) = window::without_width(key)?;
        let labels = path::parse(key.strip_prefix('.').unwrap_or(key))?;
        let numbers: Option<Vec<u32>> =
            labels.iter().map(|label| label.to_string().parse().ok()).collect();
        let (mut request, splits) = match (&labels[..], numbers) {
            (_, Some(numbers)) => self.numbered_request(&numbers)?,
            ([Label::Field(word)], _) => self.named_request(word)?,
            _ => self.field_request(&labels)?,
        };
        if let Some(width) = width {
            self.set_width(width)?;
            request.name += &width.suffix();
        }
        if let Some(expression) = expression {
            request.name += &format!("~{expression}");
        }
        if self.requests.iter().any(|earlier| earlier.name == request.name) {
            return Ok(());
        }
        for (target, mut split) in splits {
            split.regex.clone_from(&regex);
            match target {
                SplitTarget::Type(message) => self.splits[message.index()].push(split),
                SplitTarget::Path(numbers) => self.numbered_path(&numbers).splits.push(split),
            }
        }
        self.requests.push(request);
        Ok(())
    }

    /// Gives the windows of time their `width`. A run has one tracker of time, and so one width.
    fn set_width(&mut self, width: WindowWidth) -> Result<()> {
        // Only a tracker that reads ahead knows when a trace begins. The key of time has already
        // added that tracker to the plan, unless the schema lacks the types that it scans.
        let knows_time = |tracked: &&mut TrackerSetup| tracked.tracking.read_ahead.is_some();
        let Some(tracked) = self.tracked.iter_mut().find(knows_time) else { return Ok(()) };
        let earlier = tracked.wanted.window_nanos;
        if earlier != 0 && earlier != width.nanos {
            let message = "an earlier key has windows of another width; give each a run of its own";
            return Err(Error::usage(message));
        }
        tracked.wanted.window_nanos = width.nanos;
        Ok(())
    }

    /// A split for the request that is being added, which will have the next index.
    fn new_split(&self, key: KeyPath) -> Split {
        Split::new(key, SplitKind::Requested(self.requests.len()))
    }

    /// The path of these `numbers`, which is added if it is new.
    fn numbered_path(&mut self, numbers: &[u32]) -> &mut NumberedPath {
        let paths = &mut self.numbered;
        let mut at = 0;
        for &number in numbers {
            if let Some(&(_, known)) =
                paths[at].children.iter().find(|&&(child, _)| child == number)
            {
                at = known;
                continue;
            }
            let added = paths.len();
            paths.push(NumberedPath::default());
            paths[at].children.push((number, added));
            at = added;
        }
        &mut paths[at]
    }

    /// A key such as `3.1`, for an input without a schema.
    fn numbered_request(&self, numbers: &[u32]) -> Result<KeyAndSplits> {
        let name = Vec::from_iter(numbers.iter().map(u32::to_string)).join(".");
        let Some((&key, path)) = numbers.split_last().filter(|(_, path)| !path.is_empty()) else {
            return Err(Error::usage("expected a path and then the key's number, as in 3.1"));
        };
        let split = self.new_split(KeyPath::direct(Leaf::Number(key)));
        let request = RequestedKey { name, ..RequestedKey::default() };
        Ok((request, vec![(SplitTarget::Path(path.to_vec()), split)]))
    }

    /// The named keys that split a type which the input may hold.
    fn words_of_input(&self) -> Vec<&'static str> {
        let types = self.definitions.reachable(self.roots.iter().copied());
        let mut words = BTreeSet::from([FILE_KEY]);
        for &id in types.iter().chain(&self.roots) {
            let name = self.definitions.name_of(id);
            let keys = dialect::named_keys().filter(|(_, key)| key.splits_type(name));
            words.extend(keys.map(|(_, key)| key.name));
        }
        Vec::from_iter(words)
    }

    /// A key such as `category`, which a dialect defines.
    fn named_request(&mut self, word: &str) -> Result<KeyAndSplits> {
        if word == FILE_KEY {
            return Err(Error::usage("this key takes no regular expression"));
        }
        let keys = Vec::from_iter(dialect::named_keys().filter(|(_, key)| key.name == word));
        let Some(&(_, first_key)) = keys.first() else { return Err(self.no_such_word(word)) };
        let mut splits = Vec::new();
        for &(dialect, key) in &keys {
            for &spec in key.splits {
                splits.extend(self.split_and_track(dialect, spec));
            }
        }
        if splits.is_empty() {
            let formats = Vec::from_iter(keys.iter().map(|(dialect, _)| dialect.noun)).join(" or ");
            return Err(Error::usage(format!(
                "this key is for {formats}, and the input is not read as that; it has {}, and any Type.field",
                self.words_of_input().join(", ")
            )));
        }
        let types = splits.iter().map(|&(message, _)| message).collect();
        let alternative = first_key.alternative.map(Into::into);
        let request = RequestedKey { name: word.into(), types, named_type: None, alternative };
        let splits = splits.into_iter().map(|(id, split)| (SplitTarget::Type(id), split));
        Ok((request, splits.collect()))
    }

    fn no_such_word(&self, word: &str) -> Error {
        let words = self.words_of_input();
        let mut nearest = String::new();
        if words.len() > 1
            && let Some(name) = text::nearest(word, words.iter().copied(), |name| name)
        {
            nearest = format!("the nearest is {name}, and ");
        }
        let words = words.join(", ");
        Error::usage(format!("expected Type.field or a named key; {nearest}this input has {words}"))
    }

    /// For a key written in full, such as `prometheus.Label.name`: the type to split, and the
    /// split. The type is the longest prefix of `field` that names a message.
    fn split_by_field(&self, field: &str) -> Option<(MessageId, Split)> {
        let labels = path::parse(field).ok()?;
        for length in (1..labels.len()).rev() {
            let (type_name, rest) = labels.split_at(length);
            if let Some(message) = self.definitions.message_named(&path::join(type_name)) {
                let key = KeyPath::resolve(&self.definitions, message, rest).ok()?;
                return Some((message, self.new_split(key)));
            }
        }
        None
    }

    /// The type that `spec` splits, and how. Returns `None` if the schema lacks what it names.
    fn split_for(&self, spec: KeySpec) -> Option<(MessageId, Split)> {
        match spec {
            KeySpec::Field(name) | KeySpec::IdField(name) => self.split_by_field(name),
            KeySpec::Enum(name, enum_name) => {
                let (message, mut split) = self.split_by_field(name)?;
                if let Leaf::Scalar(field) = &mut split.key.leaf
                    && let Some(names) = self.definitions.enum_named(enum_name)
                {
                    *field = Arc::new(Field { kind: Kind::Enum(names), ..Field::clone(field) });
                }
                Some((message, split))
            }
            KeySpec::Interned(name, slot) => {
                let (message, split) = self.split_by_field(name)?;
                Some((message, Split { slot: Some(slot), ..split }))
            }
            KeySpec::Kind(name, rule) => {
                let message = self.definitions.message_named(name)?;
                let leaf = Leaf::Kind(rule, self.definitions[message].fields.clone());
                Some((message, self.new_split(KeyPath::direct(leaf))))
            }
            KeySpec::Tracked(name, slot)
            | KeySpec::IdTracked(name, slot)
            | KeySpec::Timed(name, slot) => {
                let message = self.definitions.message_named(name)?;
                let mut split = self.new_split(KeyPath::direct(Leaf::Tracked));
                split.slot = Some(slot);
                split.is_timeline = matches!(spec, KeySpec::Timed(..));
                Some((message, split))
            }
        }
    }

    /// Makes the split for `spec`, and adds any tracker that it needs to the plan. An id is counted
    /// as it is, and gets its name when the input ends. An interned value is looked up during the
    /// walk.
    fn split_and_track(
        &mut self,
        dialect: &'static Dialect,
        spec: KeySpec,
    ) -> Option<(MessageId, Split)> {
        let (message, mut split) = self.split_for(spec)?;
        let has_ids = matches!(spec, KeySpec::IdField(_) | KeySpec::IdTracked(..));
        let needs_tracker = has_ids || split.slot.is_some();
        if needs_tracker && let Some(tracking) = &dialect.tracking {
            let tracker = self.track(tracking, Slots::of(split.slot.as_slice()), has_ids);
            if has_ids {
                split.ids_of = Some(tracker.unwrap_or(NO_TRACKER));
            }
        } else {
            // A key that needs no tracker of its own may still be of a field that is interned.
            self.resolve_interned(&mut split);
        }
        Some((message, split))
    }

    /// If the key's field may hold an interned id in place of text, has a tracker look the text up.
    fn resolve_interned(&mut self, split: &mut Split) {
        let Leaf::Scalar(field) = &mut split.key.leaf else { return };
        let Some((tracking, slot)) = interned(field) else { return };
        if self.track(tracking, Slots::of(&[slot]), false).is_none() {
            return;
        }
        split.slot = Some(slot);
        // The tracker's values are text. With presence, a missing index is unset and not empty.
        let text = Kind::Scalar(Scalar::String);
        if field.kind != text {
            *field = Arc::new(Field { kind: text, has_presence: true, ..(**field).clone() });
        }
    }

    /// A key such as `Span.name`.
    fn field_request(&mut self, labels: &[Label]) -> Result<KeyAndSplits> {
        let (named, rest) = self.type_and_fields(labels)?;
        let definitions = self.definitions.clone();
        // A map field splits its entries by their keys. Any other splits the named type.
        let (message, key, key_labels) = match map_key(&definitions, named, rest) {
            Some((entry, key)) => (entry, key, rest.to_vec()),
            None => {
                let key = KeyPath::resolve(&definitions, named, rest)?;
                let key_labels = key.labels();
                (named, key, key_labels)
            }
        };
        let mut split = self.new_split(key);
        self.resolve_interned(&mut split);
        let name = format!("{}.{}", definitions[named].full_name, path::join(&key_labels));
        let request =
            RequestedKey { name, types: vec![message], named_type: Some(named), alternative: None };
        Ok((request, vec![(SplitTarget::Type(message), split)]))
    }

    /// Asks a tracker for `slots`, adding it to the plan if it is new. Returns its index, or `None`
    /// if the schema has none of the types that it scans.
    fn track(&mut self, tracking: &'static Tracking, slots: Slots, has_ids: bool) -> Option<usize> {
        let scanned_types = Vec::from_iter(
            tracking.scanned_types.iter().filter_map(|name| self.definitions.message_named(name)),
        );
        let &first_type = scanned_types.first()?;
        let index = self.tracker_of(Some(first_type)).unwrap_or_else(|| {
            self.tracked.push(TrackerSetup {
                tracking,
                scanned_types,
                wanted: TrackerRequest::default(),
            });
            self.tracked.len() - 1
        });
        let wanted = &mut self.tracked[index].wanted;
        wanted.slots = wanted.slots.with(slots);
        wanted.has_ids |= has_ids;
        Some(index)
    }

    /// Tracks what a command needs although nothing is split by it, such as the names that label
    /// outliers.
    pub fn track_also(&mut self, also_track: AlsoTrack) {
        for tracking in dialect::ALL.iter().flat_map(|dialect| &dialect.tracking) {
            let Some(slots) = (tracking.slots_for)(also_track) else { continue };
            let Some(index) = self.track(tracking, Slots::default(), false) else { continue };
            let wanted = &mut self.tracked[index].wanted;
            if matches!(also_track, AlsoTrack::OccurrenceNames) {
                wanted.labels = slots.without(wanted.slots);
            }
            wanted.slots = wanted.slots.with(slots);
        }
    }
}

/// The tracking and the slot that give the text of `field`, if its values may be interned.
fn interned(field: &Field) -> Option<(&'static Tracking, Slot)> {
    let mut trackings = dialect::ALL.iter().flat_map(|dialect| &dialect.tracking);
    trackings.find_map(|tracking| {
        let &(_, slot) = tracking.interned.iter().find(|(name, _)| field.is_called(name))?;
        Some((tracking, slot))
    })
}

/// The entry type and its key, if `labels` name a map field of `message`.
fn map_key(
    definitions: &Definitions,
    message: MessageId,
    labels: &[Label],
) -> Option<(MessageId, KeyPath)> {
    let [Label::Field(name)] = labels else { return None };
    let entry = definitions[message].field_named(name)?.message()?;
    if definitions[entry].role != Role::MapEntry {
        return None;
    }
    let key = definitions[entry].field(MAP_KEY)?;
    Some((entry, KeyPath::direct(Leaf::Scalar(key.clone()))))
}
