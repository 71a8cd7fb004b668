//! A plain, slow model of the walk, written from the manual and sharing no code with the walk.
//! It parses everything into lists, and reads a path again whenever it needs to.

mod parse;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use self::parse::{Ending, Occurrence, Span};
use crate::random::{ANY, Field, Kind, RandomSchema};

/// Count, bytes, payload bytes, min, median and max, by path and type.
pub type Table = BTreeMap<(String, String), [u64; 6]>;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub expand: bool,
    pub depth: Option<usize>,
    /// The index of a message type, and the number of the field that it is split by.
    pub by: Option<(usize, u32)>,
    pub form: KeyForm,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum KeyForm {
    Field,
    /// The oneof that the field is in, if it is in one.
    Oneof,
    /// The field's first digit or letter, by a regular expression.
    Initial,
}

impl Options {
    /// The text of `--by`.
    pub fn key(&self, schema: &RandomSchema) -> Option<String> {
        let (index, number) = self.by?;
        Some(match self.form {
            KeyForm::Oneof if schema.is_in_oneof(index, &schema.field(index, number.into())?) => {
                format!("M{index}.choice")
            }
            KeyForm::Initial => format!("M{index}.f{number}~^([0-9a-z])"),
            _ => format!("M{index}.f{number}"),
        })
    }
}

/// Where a root message lies, and how many bytes of framing go with it.
pub struct Record {
    pub start: usize,
    /// `usize::MAX` if the message has no declared length.
    pub end: usize,
    pub framing: usize,
}

#[derive(Default)]
pub struct Expected {
    pub table: Table,
    /// The samples of the pprof.
    pub stacks: BTreeMap<String, [u64; 5]>,
    /// The offset and path of each damaged place.
    pub damage: Vec<(u64, String)>,
    /// Every field, largest first: its bytes, its offset and its path with every index.
    pub largest: Vec<(Reverse<u64>, u64, String)>,
}

/// A path, and what is known of the messages at it.
#[derive(Clone, Default)]
struct Place {
    path: String,
    /// The frames of the pprof, short of the one for the type.
    stack: String,
    type_name: String,
    /// The values of the splits, in their brackets.
    values: String,
    message: Option<usize>,
    /// The type of the `value` of an `Any`.
    packed_type: Option<usize>,
    is_unknown: bool,
    depth: usize,
}

/// An occurrence, and its path with an index after each field.
type Located = (Occurrence, String);

pub struct Model<'a> {
    schema: &'a RandomSchema,
    data: &'a [u8],
    options: Options,
    /// Header and payload sizes.
    sizes: BTreeMap<(String, String), Vec<(usize, usize)>>,
    samples: BTreeMap<String, Vec<usize>>,
    expected: Expected,
}

/// Count, total, min, median and max.
fn figures(mut sizes: Vec<usize>) -> [u64; 5] {
    sizes.sort();
    let count = sizes.len();
    [count, sizes.iter().sum(), sizes[0], sizes[count / 2], sizes[count - 1]].map(|it| it as u64)
}

fn child(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn bracketed(value: &str) -> String {
    let escaped = |character: char| match character {
        '\u{7f}'..='\u{9f}' => format!("\\u{:04x}", character as u32),
        _ => character.into(),
    };
    format!("[{}]", serde_json::json!(value).to_string().chars().map(escaped).collect::<String>())
}

impl Place {
    fn frames(&self) -> String {
        format!("{}{}{}", self.stack, self.type_name.rsplit('.').next().unwrap(), self.values)
    }
}

impl<'a> Model<'a> {
    pub fn run(
        schema: &'a RandomSchema,
        data: &'a [u8],
        records: &[Record],
        options: Options,
    ) -> Expected {
        let (sizes, samples, expected) = Default::default();
        let mut model = Self { schema, data, options, sizes, samples, expected };
        let root = Place { type_name: "M0".into(), message: Some(0), ..Place::default() };
        let span = |it: &Record| (Span { start: it.start, end: it.end, group: None }, "".into());
        model.messages(&root, records.iter().map(span).collect());
        records.iter().for_each(|record| model.extra(&root, "(framing)", record.framing));

        let mut expected = model.expected;
        for (key, sizes) in model.sizes {
            let (headers, payloads): (Vec<_>, _) = sizes.into_iter().unzip();
            let [count, total, min, median, max] = figures(payloads);
            let bytes = total + headers.iter().sum::<usize>() as u64;
            expected.table.insert(key, [count, bytes, total, min, median, max]);
        }
        for (stack, sizes) in model.samples {
            let [count, total, min, median, max] = figures(sizes);
            expected.stacks.insert(stack, [count, max, min, median, total]);
        }
        expected.damage.sort();
        expected.largest.sort();
        expected
    }

    fn extra(&mut self, holder: &Place, name: &str, bytes: usize) {
        if bytes > 0 {
            let key = (child(&holder.path, name), "bytes".into());
            self.sizes.entry(key).or_default().push((0, bytes));
            self.samples.entry(format!("{};{name}", holder.frames())).or_default().push(bytes);
        }
    }

    fn damaged(&mut self, holder: &Place, at: usize, end: usize) {
        self.expected.damage.push((at as u64, holder.path.clone()));
        self.extra(holder, "(damaged)", end.min(self.data.len()) - at);
    }

    fn is_message(&self, occurrences: &[Located]) -> bool {
        let voters = occurrences.iter().filter(|(it, _)| !it.is_cut).map(|(it, _)| it.payload);
        let voters: Vec<_> = voters.collect();
        let is_text = |span: &Span| {
            let bytes = &self.data[span.start..span.end];
            str::from_utf8(bytes).is_ok() && bytes.iter().all(|&byte| byte >= 0x20)
        };
        let parses = |&span: &Span| matches!(parse::message(self.data, span).1, Ending::Whole);
        voters.is_empty() || voters.iter().all(parses) && !voters.iter().all(is_text)
    }

    fn has_room(&self, place: &Place) -> bool {
        self.options.depth.is_none_or(|limit| place.depth < limit)
    }

    /// The path that `it` has as a field of a message at `parent`.
    fn place_of(&self, parent: &Place, it: &Occurrence) -> Place {
        let declared = parent.message.and_then(|index| self.schema.field(index, it.number));
        let (field, message) = match declared {
            Some(Field { kind: Kind::Message(index), .. }) if [2, 3].contains(&it.wire_type) => {
                (declared, Some(index))
            }
            Some(Field { kind: Kind::Scalar { wire_type, .. }, repeated, number })
                if it.wire_type == u64::from(wire_type) || repeated && it.wire_type == 2 =>
            {
                (declared, parent.packed_type.filter(|_| number == 2))
            }
            _ => (None, None),
        };
        let name = match field {
            Some(field) => RandomSchema::field_name(parent.message.unwrap(), field.number),
            None => it.number.to_string(),
        };
        let type_name = match (message, field) {
            (Some(index), _) => RandomSchema::type_name(index),
            (_, Some(Field { kind: Kind::Scalar { name, .. }, .. })) => name.into(),
            _ => {
                ["varint", "fixed64", "bytes", "group", "", "fixed32"][it.wire_type as usize].into()
            }
        };
        let unknown = if field.is_none() && !parent.is_unknown { "#unknown;" } else { "" };
        Place {
            path: child(&parent.path, &name),
            stack: format!("{};{unknown}#{name};", parent.frames()),
            type_name,
            message,
            is_unknown: field.is_none(),
            depth: parent.depth + 1,
            ..Place::default()
        }
    }

    /// Counts the fields of every occurrence of the message at `place`.
    fn messages(&mut self, place: &Place, spans: Vec<(Span, String)>) {
        let mut children = BTreeMap::<(String, String), (Place, Vec<(Located, usize)>)>::new();
        let mut header_bytes = vec![0; spans.len()];
        for (holder, (span, indexed)) in spans.iter().enumerate() {
            let (fields, ending) = parse::message(self.data, *span);
            if let Ending::Unreadable { at } = ending {
                self.damaged(place, at, span.end);
            }
            let mut indexes = BTreeMap::<_, usize>::new();
            for it in fields {
                let inner = self.place_of(place, &it);
                let name = inner.path.rsplit('.').next().unwrap();
                let key = (inner.path.clone(), inner.type_name.clone());
                let index = indexes.entry(key.clone()).or_default();
                let located = (it, child(indexed, &format!("{name}[{index}]")));
                *index += 1;
                children.entry(key).or_insert((inner, Vec::new())).1.push((located, holder));
            }
        }
        for (mut inner, found) in children.into_values() {
            let (occurrences, holders): (Vec<_>, Vec<_>) = found.into_iter().unzip();
            let is_guess = inner.is_unknown && inner.type_name == "bytes" && self.options.expand;
            if is_guess && self.has_room(&inner) && self.is_message(&occurrences) {
                inner.type_name = "message?".into();
            }
            let is_entered = self.has_room(&inner)
                && (inner.message.is_some() || ["group", "message?"].contains(&&*inner.type_name));
            let mut counted = Vec::new();
            for ((it, indexed), holder) in occurrences.into_iter().zip(holders) {
                if is_entered || it.is_whole {
                    header_bytes[holder] += it.header_bytes();
                    let bytes = Reverse((it.next - it.offset) as u64);
                    self.expected.largest.push((bytes, it.offset as u64, indexed.clone()));
                    counted.push((it, indexed));
                } else {
                    self.damaged(place, it.offset, spans[holder].0.end);
                }
            }
            self.fields(&inner, counted, is_entered);
        }
        self.samples.entry(place.frames()).or_default().extend(header_bytes);
    }

    /// Counts the `occurrences` of one field, or of one value of its split.
    fn fields(&mut self, place: &Place, occurrences: Vec<Located>, is_entered: bool) {
        if occurrences.is_empty() {
            return;
        }
        let sizes = occurrences.iter().map(|(it, _)| (it.header_bytes(), it.payload_bytes()));
        self.sizes.entry((place.path.clone(), place.type_name.clone())).or_default().extend(sizes);
        let is_any = place.message == Some(ANY) && self.options.expand && is_entered;
        let key = match self.options.by {
            _ if !place.values.is_empty() => None,
            Some((index, number)) if place.message == Some(index) => Some(number),
            _ => is_any.then_some(1),
        };
        if let Some(number) = key {
            let key = self.schema.field(place.message.unwrap(), number.into()).unwrap();
            let mut by_value = BTreeMap::<_, Vec<_>>::new();
            for located in occurrences {
                let message = place.message.unwrap();
                let span = located.0.payload;
                let value = match self.options.form {
                    _ if is_any => self.value(message, key, span),
                    KeyForm::Oneof if self.schema.is_in_oneof(message, &key) => {
                        self.member(message, span)
                    }
                    KeyForm::Initial => self.value(message, key, span).map(|text| {
                        let initial = text
                            .chars()
                            .next()
                            .filter(|it| it.is_ascii_digit() || it.is_ascii_lowercase());
                        initial.map_or("(no match)".into(), String::from)
                    }),
                    _ => self.value(message, key, span),
                };
                let value = value.unwrap_or("(unset)".into());
                let type_name = value.rsplit('/').next().filter(|_| is_any).map(str::to_owned);
                by_value.entry(type_name.unwrap_or(value)).or_default().push(located);
            }
            for (value, occurrences) in by_value {
                let packed_type = self.schema.index_of(&value).filter(|_| is_any);
                let path = place.path.clone() + &bracketed(&value);
                let values = bracketed(&value);
                let place = Place { path, values, packed_type, ..place.clone() };
                self.fields(&place, occurrences, is_entered);
            }
        } else if is_entered {
            let spans = occurrences.into_iter().map(|(it, indexed)| (it.payload, indexed));
            self.messages(place, spans.collect());
        } else {
            let payloads = occurrences.iter().map(|(it, _)| it.payload_bytes());
            self.samples.entry(place.frames()).or_default().extend(payloads);
        }
    }

    /// The name of the last member of the oneof that occurs in a message.
    fn member(&self, message: usize, span: Span) -> Option<String> {
        parse::message(self.data, span).0.into_iter().rev().find_map(|it| {
            let field = self.schema.field(message, it.number).filter(|field| !field.repeated)?;
            let fits = match field.kind {
                Kind::Scalar { wire_type, .. } => it.wire_type == u64::from(wire_type),
                Kind::Message(_) => [2, 3].contains(&it.wire_type),
            };
            (fits && it.is_whole).then(|| format!("f{}", field.number))
        })
    }

    /// The text of `key` in a message: its last occurrence or, if it is repeated, all of them.
    fn value(&self, message: usize, key: Field, span: Span) -> Option<String> {
        let Kind::Scalar { name, wire_type, .. } = key.kind else { return None };
        let is_key = |it: &Occurrence| {
            it.is_whole
                && it.number == u64::from(key.number)
                && (it.wire_type == u64::from(wire_type) || key.repeated && it.wire_type == 2)
        };
        let found = parse::message(self.data, span).0.into_iter().filter(is_key);
        let mut payloads =
            Vec::from_iter(found.map(|it| &self.data[it.payload.start..it.payload.end]));
        let has_presence = key.repeated
            || message == ANY
            || !self.schema.is_proto3()
            || self.schema.is_in_oneof(message, &key);
        if payloads.is_empty() && !has_presence {
            payloads.push(if name == "string" { b"" } else { b"\0" });
        } else if !key.repeated {
            payloads = vec![payloads.pop()?];
        }
        let texts = match name {
            "string" => {
                let text = |it: std::str::Utf8Chunk| {
                    format!("{}{}", it.valid(), it.invalid().escape_ascii())
                };
                Vec::from_iter(payloads.iter().map(|it| it.utf8_chunks().map(text).collect()))
            }
            _ => {
                let run = payloads.concat();
                let numbers = run
                    .split_inclusive(|&it| it < 0x80)
                    .filter_map(|it| Some(parse::varint(it, 0, it.len())?.0));
                Vec::from_iter(numbers.map(|number| match name {
                    "int32" => (number as i32).to_string(),
                    "uint64" => number.to_string(),
                    _ => (number != 0).to_string(),
                }))
            }
        };
        (!texts.is_empty()).then(|| texts.join(","))
    }
}
