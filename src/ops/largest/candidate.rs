//! An occurrence that may be listed, and how it gets its path and its label.
//!
//! Its label is its own name, or else the name of the nearest enclosing message that has one.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use super::groups::Group;
use super::names::{Name, NameSource, is_map_entry};
use crate::base::path::Label;
use crate::base::text;
use crate::count::plan::{self, Action};
use crate::count::tally::{InputPosition, NodeId};
use crate::profile::{NamedTally, OffsetIn, Origin, Outlier, ROOT, RowId};
use crate::schema::{Kind, Scalar};

pub struct Candidate {
    pub rank: Rank,
    /// The hash of its payload in a search for repeated values, and otherwise 0.
    pub hash: u64,
    pub group: Group,
    pub ancestry: Arc<Ancestry>,
    /// Whether the input ends inside it.
    pub is_truncated: bool,
}

/// The order of the list: bigger occurrences come first, and earlier ones among equals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub bytes: Reverse<u64>,
    pub position: InputPosition,
    /// Its number in input order. It breaks ties in a compressed record, where offsets are equal.
    pub serial: u64,
}

/// An occurrence, linked to the chain of messages that enclose it.
pub struct Ancestry {
    parent: Option<Arc<Ancestry>>,
    pub node: NodeId,
    /// How often its field has occurred before in its parent. For a root message, it is the number
    /// of records before it.
    pub index: u64,
    /// The line number of a root message that was read from a line of text.
    line: Option<u64>,
    /// A message's name may come after the candidates in it, so it is set late.
    name: OnceLock<Name>,
}

impl Ancestry {
    pub fn new(parent: Option<Arc<Self>>, node: NodeId, index: u64) -> Arc<Self> {
        Arc::new(Self { parent, node, index, line: None, name: OnceLock::new() })
    }

    pub fn of_root(node: NodeId, record: u64, line: Option<u64>) -> Arc<Self> {
        Arc::new(Self { parent: None, node, index: record, line, name: OnceLock::new() })
    }

    pub fn set_name(&self, name: Option<Name>) {
        if let Some(name) = name
            && !name.text.is_empty()
        {
            self.name.get_or_init(|| name);
        }
    }

    /// The occurrence itself, and then each message around it.
    pub fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ancestry| ancestry.parent.as_deref())
    }

    /// The first name found from the occurrence outwards, and the occurrence that has it. A map's
    /// value is labelled by its key, even if the value has a name.
    fn nearest_name(&self, named: &NamedTally) -> Option<(&Self, &Name)> {
        for ancestry in self.outwards() {
            if let Some(parent) = &ancestry.parent
                && is_map_entry(&named.paths, parent.node)
                && let Some(key) = parent.name.get()
            {
                return Some((parent, key));
            }
            if let Some(name) = ancestry.name.get() {
                return Some((ancestry, name));
            }
        }
        None
    }

    fn label(&self, named: &NamedTally) -> Option<String> {
        self.nearest_name(named).map(|(_, name)| name.text.to_string())
    }

    /// A second label, for an occurrence whose label is just some short string and not a real name.
    /// It is the next different name further out, unless that name is the root message's.
    fn outer_label(&self, named: &NamedTally) -> Option<String> {
        let (labelled, label) = self.nearest_name(named)?;
        if label.source != NameSource::ShortText {
            return None;
        }
        let mut inner = labelled;
        loop {
            let (outer, name) = inner.parent.as_ref()?.nearest_name(named)?;
            if named.paths[outer.node].depth == 0 {
                return None;
            }
            // A short string may also name the message that holds it, so skip equal names.
            if name.text != label.text {
                return Some(name.text.to_string());
            }
            inner = outer;
        }
    }

    /// The root message that it is or lies in.
    fn root(&self, named: &NamedTally) -> Option<&Self> {
        self.outwards().find(|ancestry| named.paths[ancestry.node].depth == 0)
    }

    /// The key, if this is an entry of a map.
    fn key(&self, named: &NamedTally) -> Option<String> {
        let paths = &named.paths;
        if !is_map_entry(paths, self.node) || paths[self.node].action == Action::Skip {
            return None;
        }
        if let Some(key) = self.name.get() {
            return Some(key.text.to_string());
        }
        // A writer may omit a key (field 1) that is empty or 0. Eight zero bytes decode as 0 in
        // every numeric type.
        let definitions = &paths.plan.definitions;
        let key_field = definitions[paths[self.node].message?].field(1)?;
        let is_string = key_field.kind == Kind::Scalar(Scalar::String);
        let zero: &[u8] = if is_string { &[] } else { &[0; 8] };
        Some(plan::show(definitions, key_field, zero)?.into_owned())
    }

    /// A path such as `items[499].name`. An index locates an occurrence, so the values of splits
    /// are left out.
    fn path(&self, named: &NamedTally, entries: Entries) -> String {
        if self.parent.is_none() && named.paths[self.node].depth == 0 {
            return format!("[{}]", self.index);
        }
        let rows = &named.profile.rows;
        let mut path = String::new();
        for ancestry in Vec::from_iter(self.outwards()).into_iter().rev() {
            let mut row = &rows[named.row_of(ancestry.node).unwrap_or(ROOT)];
            while matches!(row.label, Label::Value(_)) {
                row = &rows[row.parent];
            }
            let is_repeated = match &row.origin {
                Origin::Root => continue,
                Origin::Known(field) => field.repeated,
                // An unknown field is taken as repeated if it occurs more often than its parent.
                Origin::Unknown => row.count > rows[row.parent].count,
                Origin::Extra => false,
            };
            row.label.append_to(&mut path);
            if entries == Entries::ByKey
                && let Some(key) = ancestry.key(named)
            {
                path.push_str(&format!("[{}]", text::quote(&key)));
            } else if is_repeated || ancestry.index > 0 {
                path.push_str(&format!("[{}]", ancestry.index));
            }
        }
        path
    }
}

impl Drop for Ancestry {
    /// A chain of parents can be thousands of levels long, so it is dropped without recursion.
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.take().and_then(Arc::into_inner) {
            self.parent = parent.parent.take();
        }
    }
}

/// How a path tells the entries of a map apart.
#[derive(Clone, Copy, PartialEq)]
enum Entries {
    ByIndex,
    ByKey,
}

/// The values of keys in the path of `row`, outermost first.
fn values_above(named: &NamedTally, mut row: RowId) -> Vec<String> {
    let rows = &named.profile.rows;
    let mut values = Vec::new();
    while row != ROOT {
        if rows[row].key.is_some()
            && let Label::Value(value) = &rows[row].label
        {
            values.push(value.to_string());
        }
        row = rows[row].parent;
    }
    values.reverse();
    values
}

impl Candidate {
    pub fn bytes(&self) -> u64 {
        self.rank.bytes.0
    }

    /// This candidate as an entry of the list. `offsets_in` has an element for each input.
    pub fn outlier(&self, named: &NamedTally, offsets_in: &[OffsetIn]) -> Outlier {
        let position = self.rank.position;
        let row = named.row_of(self.ancestry.node);
        let input = &named.paths.tally.findings.inputs[position.input];
        let root = self.ancestry.root(named);
        let is_in_stream = input.messages > 1 || offsets_in[position.input] == OffsetIn::Text;
        let record_label = match root {
            Some(root) if is_in_stream => root.label(named),
            _ => None,
        };
        let path = self.ancestry.path(named, Entries::ByIndex);
        let keyed_path = self.ancestry.path(named, Entries::ByKey);
        Outlier {
            input: input.path.clone(),
            record: root.map(|root| root.index),
            line: root.and_then(|root| root.line),
            record_label,
            offset: position.offset,
            offset_in: Some(offsets_in[position.input]),
            keyed_path: if keyed_path == path { None } else { Some(keyed_path) },
            path,
            label: self.ancestry.label(named),
            outer_label: self.ancestry.outer_label(named),
            values: values_above(named, row.unwrap_or(ROOT)),
            bytes: self.bytes(),
            listed_bytes_within: 0,
            is_in_stream,
            row_path: row.map(|row| named.profile.rows.path_of(row)),
        }
    }
}
