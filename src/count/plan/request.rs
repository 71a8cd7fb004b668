//! From the text of one key that the user splits by to its splits.

use std::collections::BTreeSet;
use std::sync::Arc;

use regex::Regex;

use super::key::{KeyPath, Leaf};
use super::window::{self, Width};
use super::{FILE_KEY, Plan, Split, SplitKind};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::{pattern, text};
use crate::count::dialect::{
    self, Dialect, Interest, KeySpec, NamedKey, Slot, Slots, Tracking, Wanted,
};
use crate::schema::{Definitions, Field, Kind, MessageId, Role, Scalar};

/// One key that the user splits by.
#[derive(Debug)]
pub struct Request {
    /// The key's text, with every name in full.
    pub name: String,
    /// The types that it splits. There are none if it goes by numbers.
    pub types: Vec<MessageId>,
    /// The type that its text begins with, which may hold the one that it splits.
    pub named_type: Option<MessageId>,
    /// The key that is worth trying if this one leaves nearly all unset.
    pub otherwise: Option<String>,
}

/// A word that [`Profiler::split_by`](crate::Profiler::split_by) takes in place of a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyWord {
    /// The word, such as `category`.
    pub name: &'static str,
    /// What it splits, and by what.
    pub about: &'static str,
    /// The inputs that it is for, unless it is for any.
    pub format: Option<&'static str>,
}

/// Every named key, those of one format together. A word comes once for each format that has it.
pub fn named_keys() -> impl Iterator<Item = KeyWord> {
    let file = KeyWord { name: FILE_KEY, about: "files, by their name", format: None };
    let of_dialects = dialect::named_keys().map(|(dialect, key)| KeyWord {
        name: key.name,
        about: key.about,
        format: Some(dialect.noun),
    });
    [file].into_iter().chain(of_dialects)
}

/// The keys that a dialect's tracker is asked for.
#[derive(Debug)]
pub struct Tracked {
    pub tracking: &'static Tracking,
    /// Those of its scopes that the schema has.
    pub scopes: Vec<MessageId>,
    pub wanted: Wanted,
}

/// A path without a schema that leads to splits. The root is the first.
#[derive(Debug, Default)]
pub struct NumberedPath {
    /// The number of each child, and its index.
    pub children: Vec<(u32, usize)>,
    pub splits: Vec<Split>,
}

enum Target {
    Type(MessageId),
    Path(Vec<u32>),
}

/// Parts `spec` into its key and its regular expression. A tilde in a bracket belongs to the key.
fn without_regex(spec: &str) -> (&str, Option<&str>) {
    let mut tildes = spec.match_indices('~').map(|(at, _)| at);
    let end = tildes.find(|&at| {
        !spec[..at].contains('[') || path::parse(spec[..at].trim_start_matches('.')).is_ok()
    });
    end.map_or((spec, None), |at| (&spec[..at], Some(&spec[at + 1..])))
}

/// Whether the key in `spec` is made of the numbers of fields, and so needs no schema.
pub fn is_numbered(spec: &str) -> bool {
    let (key, _) = without_regex(spec);
    key.trim_start_matches('.').split('.').all(|part| part.parse::<u32>().is_ok())
}

impl Plan {
    pub(super) fn add_request(&mut self, spec: &str) -> Result<()> {
        let (key, expression) = without_regex(spec);
        let regex = expression.map(pattern::regex).transpose()?;
        let (key, width) = window::without_width(key)?;
        let labels = path::parse(key.strip_prefix('.').unwrap_or(key))?;
        let numbers: Option<Vec<u32>> =
            labels.iter().map(|label| label.to_string().parse().ok()).collect();
        let (mut request, splits) = match (&labels[..], numbers) {
            (_, Some(numbers)) => self.numbered_request(numbers)?,
            ([Label::Field(word)], _) => self.named_request(word)?,
            _ => self.field_request(&labels)?,
        };
        if let Some(width) = width {
            self.set_width(width)?;
            request.name += &width.suffix();
        }
        request.name += &expression.map(|expression| format!("~{expression}")).unwrap_or_default();
        if self.requests.iter().all(|earlier| earlier.name != request.name) {
            splits.into_iter().for_each(|(target, split)| self.add_split(target, split, &regex));
            self.requests.push(request);
        }
        Ok(())
    }

    fn set_width(&mut self, Width { nanos }: Width) -> Result<()> {
        let mut timed =
            self.tracked.iter_mut().filter(|tracked| tracked.tracking.read_ahead.is_some());
        let Some(tracked) = timed.next() else { return Ok(()) };
        match std::mem::replace(&mut tracked.wanted.window_nanos, nanos) {
            earlier if earlier == 0 || earlier == nanos => Ok(()),
            _ => Err(Error::usage(
                "an earlier key has windows of another width; give each a run of its own",
            )),
        }
    }

    fn split_by(&self, key: KeyPath) -> Split {
        Split::new(key, SplitKind::Requested(self.requests.len()))
    }

    fn add_split(&mut self, target: Target, mut split: Split, regex: &Option<Regex>) {
        split.regex.clone_from(regex);
        let numbers = match target {
            Target::Type(message) => return self.splits[message.index()].push(split),
            Target::Path(numbers) => numbers,
        };
        let paths = &mut self.numbered;
        let mut at = 0;
        for number in numbers {
            let known = paths[at].children.iter().find(|&&(child, _)| child == number);
            at = known.map(|&(_, index)| index).unwrap_or_else(|| {
                let index = paths.len();
                paths[at].children.push((number, index));
                paths.push(NumberedPath::default());
                index
            });
        }
        paths[at].splits.push(split);
    }

    fn numbered_request(&self, mut numbers: Vec<u32>) -> Result<(Request, Vec<(Target, Split)>)> {
        let name = Vec::from_iter(numbers.iter().map(u32::to_string)).join(".");
        let Some(key) = numbers.pop().filter(|_| !numbers.is_empty()) else {
            return Err(Error::usage("expected a path and then the key's number, as in 3.1"));
        };
        let split = self.split_by(KeyPath::direct(Leaf::Number(key)));
        Ok((
            Request { name, types: Vec::new(), named_type: None, otherwise: None },
            vec![(Target::Path(numbers), split)],
        ))
    }

    fn named_request(&mut self, word: &str) -> Result<(Request, Vec<(Target, Split)>)> {
        let keys = Vec::from_iter(dialect::named_keys().filter(|(_, key)| key.name == word));
        let Some(&(_, key)) = keys.first() else {
            let names = Vec::from_iter(BTreeSet::from_iter(named_keys().map(|key| key.name)));
            let nearest =
                text::nearest(word, names.iter().copied(), |name| name).unwrap_or_default();
            return Err(Error::usage(format!(
                "expected Type.field or a named key; the nearest is {nearest}, and all are {}",
                names.join(", ")
            )));
        };
        let NamedKey { name, otherwise, .. } = *key;
        let mut splits = Vec::new();
        for &(dialect, key) in &keys {
            splits.extend(key.splits.iter().filter_map(|&spec| self.split_of(dialect, spec)));
        }
        if splits.is_empty() {
            let formats = Vec::from_iter(keys.iter().map(|(dialect, _)| dialect.noun)).join(" or ");
            return Err(Error::usage(format!(
                "this key is for {formats}, and the input is not read as that"
            )));
        }
        let types = splits.iter().map(|&(message, _)| message).collect();
        let request = Request {
            name: name.into(),
            types,
            named_type: None,
            otherwise: otherwise.map(Into::into),
        };
        Ok((request, splits.into_iter().map(|(id, split)| (Target::Type(id), split)).collect()))
    }

    /// The result is `None` if the schema lacks what `spec` names.
    fn split_of(&mut self, dialect: &'static Dialect, spec: KeySpec) -> Option<(MessageId, Split)> {
        let of_field = |name: &str| {
            let labels = path::parse(name).ok()?;
            let (named, rest) = (1..labels.len()).rev().find_map(|at| {
                Some((self.definitions.message_named(&path::join(&labels[..at]))?, &labels[at..]))
            })?;
            Some((named, self.split_by(KeyPath::resolve(&self.definitions, named, rest).ok()?)))
        };
        let (message, mut split) = match spec {
            KeySpec::Field(name) | KeySpec::Enum(name, _) | KeySpec::IdField(name) => {
                of_field(name)
            }
            KeySpec::Interned(name, slot) => of_field(name)
                .map(|(message, split)| (message, Split { slot: Some(slot), ..split })),
            KeySpec::Kind(name, rule) => self.definitions.message_named(name).map(|message| {
                let leaf = Leaf::Kind(rule, self.definitions[message].fields.clone());
                (message, self.split_by(KeyPath::direct(leaf)))
            }),
            KeySpec::Tracked(name, slot)
            | KeySpec::IdTracked(name, slot)
            | KeySpec::Timed(name, slot) => {
                let is_timeline = matches!(spec, KeySpec::Timed(..));
                let plain = self.split_by(KeyPath::direct(Leaf::Tracked));
                let split = Split { slot: Some(slot), is_timeline, ..plain };
                self.definitions.message_named(name).map(|message| (message, split))
            }
        }?;
        if let (KeySpec::Enum(_, name), Leaf::Scalar(field)) = (spec, &mut split.key.leaf)
            && let Some(names) = self.definitions.enum_named(name)
        {
            *field = Arc::new(Field { kind: Kind::Enum(names), ..(**field).clone() });
        }
        let has_ids = matches!(spec, KeySpec::IdField(_) | KeySpec::IdTracked(..));
        match dialect.tracking.as_ref().filter(|_| has_ids || split.slot.is_some()) {
            Some(tracking) => {
                let tracker = self.track(tracking, Slots::of(split.slot.as_slice()), has_ids);
                split.ids_of = has_ids.then_some(tracker.unwrap_or(usize::MAX));
            }
            None => self.resolve_interned(&mut split),
        }
        Some((message, split))
    }

    /// Has the values of `split` looked up, if its field may hold an index in place of a text.
    fn resolve_interned(&mut self, split: &mut Split) {
        let Leaf::Scalar(field) = &mut split.key.leaf else { return };
        let Some((tracking, slot)) = interned(field) else { return };
        if self.track(tracking, Slots::of(&[slot]), false).is_none() {
            return;
        }
        split.slot = Some(slot);
        let text = Kind::Scalar(Scalar::String);
        if field.kind != text {
            *field = Arc::new(Field { kind: text, has_presence: true, ..(**field).clone() });
        }
    }

    fn field_request(&mut self, labels: &[Label]) -> Result<(Request, Vec<(Target, Split)>)> {
        let (named, rest) = self.type_and_fields(labels)?;
        let definitions = self.definitions.clone();
        let (message, key, spelled) = match map_key(&definitions, named, rest) {
            Some((entry, key)) => (entry, key, rest.to_vec()),
            None => {
                let key = KeyPath::resolve(&definitions, named, rest)?;
                let spelled = key.labels();
                (named, key, spelled)
            }
        };
        let mut split = self.split_by(key);
        self.resolve_interned(&mut split);
        let name = format!("{}.{}", definitions[named].full_name, path::join(&spelled));
        let request =
            Request { name, types: vec![message], named_type: Some(named), otherwise: None };
        Ok((request, vec![(Target::Type(message), split)]))
    }

    /// Returns the index of the tracker, unless the schema lacks all that it scans.
    fn track(&mut self, tracking: &'static Tracking, slots: Slots, has_ids: bool) -> Option<usize> {
        let scopes = Vec::from_iter(
            tracking.scopes.iter().filter_map(|name| self.definitions.message_named(name)),
        );
        let index = self.tracker_of(Some(*scopes.first()?)).unwrap_or_else(|| {
            self.tracked.push(Tracked { tracking, scopes, wanted: Wanted::default() });
            self.tracked.len() - 1
        });
        let wanted = &mut self.tracked[index].wanted;
        wanted.slots = wanted.slots.with(slots);
        wanted.has_ids |= has_ids;
        Some(index)
    }

    /// The index of the tracker that scans messages of this type.
    pub fn tracker_of(&self, message: Option<MessageId>) -> Option<usize> {
        let message = message?;
        self.tracked.iter().position(|tracked| tracked.scopes.contains(&message))
    }

    /// Also tracks what is of `interest`.
    pub fn track_also(&mut self, interest: Interest) {
        for tracking in dialect::ALL.iter().flat_map(|dialect| &dialect.tracking) {
            let Some(slots) = (tracking.slots_for)(interest) else { continue };
            let Some(index) = self.track(tracking, Slots::default(), false) else { continue };
            let wanted = &mut self.tracked[index].wanted;
            if matches!(interest, Interest::Labels) {
                wanted.labels = slots.without(wanted.slots);
            }
            wanted.slots = wanted.slots.with(slots);
        }
    }
}

/// The tracker's key for `field`, if its values may be interned.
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
    let key = definitions[entry].field(1).filter(|_| definitions[entry].role == Role::MapEntry)?;
    Some((entry, KeyPath::direct(Leaf::Scalar(key.clone()))))
}
