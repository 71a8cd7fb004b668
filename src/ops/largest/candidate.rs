//! An occurrence that may be listed, and how it gets its path and its label.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use super::groups::Group;
use super::seen::MessageName;
use crate::base::path::Label;
use crate::count::tally::{NodeId, Place};
use crate::profile::{NamedTally, Origin, Outlier, ROOT};
use crate::schema::Role;

pub struct Candidate {
    pub rank: Rank,
    /// The hash of its payload if values are sought, and otherwise 0.
    pub hash: u64,
    pub group: Group,
    pub ancestry: Arc<Ancestry>,
    /// Whether the input ends inside it.
    pub is_cut: bool,
}

/// The order of the list: bigger occurrences come first, and earlier ones among equals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub bytes: Reverse<u64>,
    pub place: Place,
    /// Tells apart the occurrences in one compressed record, which share a place.
    pub serial: u64,
}

/// An occurrence and the messages around it.
pub struct Ancestry {
    parent: Option<Arc<Ancestry>>,
    pub node: NodeId,
    /// How often its field has occurred before in its parent.
    pub index: u64,
    /// A message's name may come after the candidates in it, so it is set late.
    name: OnceLock<Box<str>>,
}

impl Ancestry {
    pub fn new(parent: Option<Arc<Self>>, node: NodeId, index: u64) -> Arc<Self> {
        Arc::new(Self { parent, node, index, name: OnceLock::new() })
    }

    pub fn set_name(&self, name: Option<MessageName>) {
        if let Some(name) = name
            && !name.text.is_empty()
        {
            self.name.get_or_init(|| name.text);
        }
    }

    /// The occurrence itself, and then each message around it.
    pub fn outwards(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ancestry| ancestry.parent.as_deref())
    }

    /// The name of the nearest message that has one. A map's value goes by its key, whatever its
    /// own name.
    fn label(&self, named: &NamedTally) -> Option<String> {
        for ancestry in self.outwards() {
            if let Some(parent) = &ancestry.parent
                && is_map_entry(named, parent.node)
                && let Some(key) = parent.name.get()
            {
                return Some(key.to_string());
            }
            if let Some(name) = ancestry.name.get() {
                return Some(name.to_string());
            }
        }
        None
    }

    /// A path such as `items[499].name`. An index locates an occurrence, so the values of splits are
    /// left out.
    fn indexed_path(&self, named: &NamedTally) -> String {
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
                Origin::Unknown => row.count > rows[row.parent].count,
                Origin::Extra => false,
            };
            row.label.append_to(&mut path);
            if is_repeated || ancestry.index > 0 {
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

fn is_map_entry(named: &NamedTally, node: NodeId) -> bool {
    let Some(message) = named.paths[node].message else { return false };
    named.paths.plan.definitions[message].role == Role::MapEntry
}

impl Candidate {
    pub fn bytes(&self) -> u64 {
        self.rank.bytes.0
    }

    pub fn outlier(&self, named: &NamedTally) -> Outlier {
        let place = self.rank.place;
        Outlier {
            input: named.paths.tally.findings.inputs[place.input].path.clone(),
            offset: place.offset,
            path: self.ancestry.indexed_path(named),
            label: self.ancestry.label(named),
            bytes: self.bytes(),
            row_path: named.row_of(self.ancestry.node).map(|row| named.profile.rows.path_of(row)),
        }
    }
}
