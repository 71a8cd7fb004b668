//! The text form of a path: `resource.attributes["http.url"].value`.

use std::fmt;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::text;

/// The row of record prefixes, checksums, envelopes and the wrappers of compressed packets.
pub const FRAMING: &str = "(framing)";
/// The row of a message's unreadable bytes.
pub const DAMAGED: &str = "(damaged)";
/// The row of gRPC messages that could not be inflated.
pub const COMPRESSED: &str = "(compressed)";

/// The row of the files in a folder or archive that hold no messages.
pub const NOT_PROTOBUF: &str = "(not protobuf)";
/// The row of the data that a message keeps in other files.
pub const EXTERNAL: &str = "(external)";
/// Shown as the root type of files that have none, when other files in the result do have one.
pub const NO_SCHEMA: &str = "(no schema)";

/// The longest value of a split. `shortened_value` shortens longer ones.
pub const MAX_VALUE_BYTES: usize = 1024;

/// `text` as the value of a split. A long one is shortened, and ends in a hash of all of it so that
/// values stay distinct. Saved reports hold the result, so the hash must never change.
pub fn shortened_value(text: &str) -> Arc<str> {
    if text.len() <= MAX_VALUE_BYTES {
        return text.into();
    }
    let ending = format!("…{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
    format!("{}{ending}", &text[..text.floor_char_boundary(MAX_VALUE_BYTES - ending.len())]).into()
}

/// Whether [`shortened_value`] has made `value` from a longer text.
pub fn is_shortened(value: &str) -> bool {
    // A text is shortened to a whole character, and so may fall a few bytes short.
    let is_long = value.len() + char::MAX.len_utf8() > MAX_VALUE_BYTES;
    let is_hash = |ending: &str| ending.len() == 16 && hex::decode(ending).is_ok();
    is_long && value.rsplit_once('…').is_some_and(|(_, ending)| is_hash(ending))
}

/// Whether `text` is too long for a value, and [`shortened_value`] shortens it to `shortened`.
pub fn shortens_to(text: &str, shortened: &str) -> bool {
    text.len() > MAX_VALUE_BYTES && *shortened_value(text) == *shortened
}

/// One step of a path.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Label {
    /// A field's name or number. It begins a segment.
    Field(Arc<str>),
    /// One value of a split. It belongs to the segment before it.
    Value(Arc<str>),
}

impl Label {
    /// The name or the value, without brackets and escapes.
    pub fn text(&self) -> &str {
        let (Self::Field(text) | Self::Value(text)) = self;
        text
    }

    pub fn append_to(&self, path: &mut String) {
        if matches!(self, Self::Field(_)) && !path.is_empty() {
            path.push('.');
        }
        path.push_str(&self.to_string());
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => out.write_str(name),
            Self::Value(value) => write!(out, "[{}]", text::quote(value)),
        }
    }
}

pub fn join<'a>(labels: impl IntoIterator<Item = &'a Label>) -> String {
    let mut path = String::new();
    for label in labels {
        label.append_to(&mut path);
    }
    path
}

pub fn parse(path: &str) -> Result<Vec<Label>> {
    parse_with(path, parse_value)
}

/// Parses a path or a pattern. They differ in what brackets may hold, so `parse_bracket` reads
/// those: it is given the text after a `[`, and also returns the text after the `]`.
pub fn parse_with<T: From<Label>>(
    path: &str,
    parse_bracket: impl Fn(&str) -> Result<(T, &str)>,
) -> Result<Vec<T>> {
    let mut labels = Vec::new();
    let mut rest = path;
    while !rest.is_empty() || labels.is_empty() {
        if let Some(bracketed) = rest.strip_prefix('[') {
            let (value, after) = parse_bracket(bracketed)?;
            labels.push(value);
            rest = after;
            continue;
        }
        if !labels.is_empty() {
            rest = rest.strip_prefix('.').ok_or(Error::usage("a dot must follow ]"))?;
        }
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        if name.is_empty() {
            return Err(Error::usage("a field name is missing"));
        }
        labels.push(Label::Field(text::printable(name).into()).into());
        rest = after;
    }
    Ok(labels)
}

/// The value that `text` begins with, and what follows its `]`. The text begins after the `[`.
pub fn parse_value(text: &str) -> Result<(Label, &str)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let value = strings.next().and_then(Result::ok);
    match (value, text[strings.byte_offset()..].strip_prefix(']')) {
        (Some(text), Some(rest)) => Ok((Label::Value(shortened_value(&text)), rest)),
        _ => Err(Error::usage(
            r#"brackets hold one string in double quotes, as in items["lamp"]; in a shell, put single quotes around it all"#,
        )),
    }
}

/// The index that each node of a tree would have if all paths were sorted as text, found without
/// building the paths. `nodes` gives each node's parent index and label. The first is the root.
///
/// As text, the sibling `a1` comes between `a.x` and `a["x"]`. So each node is sorted among its
/// siblings under three keys: `a` for itself, `a.` for its fields and `a[` for its values.
pub fn ranks<'a>(nodes: impl Iterator<Item = (usize, &'a Label)>) -> Vec<usize> {
    /// A node itself, or the paths beneath it that go on with a dot or a bracket.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Next {
        Nothing,
        Field,
        Value,
    }
    let nodes: Vec<_> = nodes.collect();
    let mut children = vec![Vec::new(); nodes.len()];
    for (node, &(parent, _)) in nodes.iter().enumerate().skip(1) {
        children[parent].push(node);
    }
    let mut ranks = vec![0; nodes.len()];
    let mut ranked = 0;
    // A stack of what is left to rank, with the earliest on top. The root's `None` stands for its
    // fields and its values together, since no dot precedes a top-level field.
    let mut pending = vec![(0, None)];
    while let Some((node, next)) = pending.pop() {
        if next == Some(Next::Nothing) {
            ranked += 1;
            ranks[node] = ranked;
            continue;
        }
        let mut keyed = Vec::new();
        for &child in &children[node] {
            let label = nodes[child].1;
            let kind = match label {
                Label::Field(_) => Next::Field,
                Label::Value(_) => Next::Value,
            };
            if next.is_some_and(|next| next != kind) {
                continue;
            }
            keyed.push((label.to_string(), child, Next::Nothing));
            if !children[child].is_empty() {
                keyed.push((format!("{label}."), child, Next::Field));
                keyed.push((format!("{label}["), child, Next::Value));
            }
        }
        keyed.sort_unstable();
        pending.extend(keyed.into_iter().rev().map(|(_, child, next)| (child, Some(next))));
    }
    ranks
}

/// Builds the path of each node of a tree that is visited in depth-first order, in one reused
/// string.
#[derive(Default)]
pub struct PathStack {
    path: String,
    /// Where each label ends in `path`.
    ends: Vec<usize>,
}

impl PathStack {
    /// The path of the next node, which lies `level` steps beneath the top-level ones.
    pub fn visit(&mut self, level: usize, label: &Label) -> &str {
        self.ends.truncate(level);
        self.path.truncate(self.ends.last().copied().unwrap_or(0));
        label.append_to(&mut self.path);
        self.ends.push(self.path.len());
        &self.path
    }

    /// The path that was visited last, shortened to its first `labels` labels.
    pub fn ancestor(&self, labels: usize) -> &str {
        &self.path[..self.ends[..labels].last().copied().unwrap_or(0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_survive_the_round_trip() {
        for path in ["a", "a.1002.(damaged)", r#"a["x.y]\""]["z"].b"#, r#"["root"].b"#] {
            assert_eq!(join(&parse(path).unwrap()), path);
        }
    }

    #[test]
    fn a_long_value_is_cut_alike_wherever_it_comes_from() {
        let long = "é".repeat(600);
        let shortened = shortened_value(&long);
        assert_eq!((shortened.len(), &shortened[1000..]), (1023, "éé…d96d1358948d8988"));
        assert_eq!(shortened_value(&shortened), shortened);
        assert_eq!(parse(&format!("a[\"{long}\"]")).unwrap()[1], Label::Value(shortened));
    }

    #[test]
    fn ranks_follow_the_text_of_the_paths() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let mut nodes = vec![(0, Label::Field("".into()))];
        let mut paths = vec![String::new()];
        while nodes.len() < 500 {
            let parent = rng.usize(..nodes.len());
            let text = rng.choice(["a", "a1", "aB", "a_", "1"]).unwrap();
            let label =
                if rng.bool() { Label::Field(text.into()) } else { Label::Value(text.into()) };
            let mut path = paths[parent].clone();
            label.append_to(&mut path);
            if !paths.contains(&path) {
                nodes.push((parent, label));
                paths.push(path);
            }
        }
        let expected = paths.iter().map(|path| paths.iter().filter(|&other| other < path).count());
        assert_eq!(
            ranks(nodes.iter().map(|(parent, label)| (*parent, label))),
            Vec::from_iter(expected)
        );
    }

    #[test]
    fn malformed_paths_are_refused() {
        for path in ["", ".a", "a.", "a..b", "a[x]", "a[\"x\"", "a[\"x\"]b", "a[3]"] {
            assert!(parse(path).is_err(), "{path}");
        }
    }
}
