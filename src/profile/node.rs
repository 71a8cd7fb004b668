//! A profile as a tree that can be walked.

use std::fmt;

use super::{PathSizes, Profile, ROOT, Row, RowId};

/// One row of a profile's tree: a field at one path, or one value of a split.
///
/// The children of a message are its fields, and add up to its payloads. Those of a split are its
/// values, and add up to its bytes. A number that occurs with two wire types has a node for each.
#[derive(Clone, Copy)]
pub struct Node<'p> {
    profile: &'p Profile,
    id: RowId,
}

impl Profile {
    /// The nodes that have no parent, largest first. They add up to [`Self::total_bytes`].
    pub fn top_level(&self) -> impl Iterator<Item = Node<'_>> {
        Node { profile: self, id: ROOT }.children()
    }
}

impl<'p> Node<'p> {
    fn row(self) -> &'p Row {
        &self.profile.rows[self.id]
    }

    /// The field's name, the number of an unknown field, a name in round brackets such as
    /// `(framing)`, or a value without its quotes.
    pub fn name(self) -> &'p str {
        self.row().label.text()
    }

    /// Whether the node is one value of a split, one type of several, or one file.
    pub fn is_value(self) -> bool {
        self.row().is_value()
    }

    /// The field number, which for a value is that of the split field. Bytes that are no field,
    /// such as `(framing)`, have none.
    pub fn number(self) -> Option<u32> {
        let mut upwards = std::iter::successors(Some(self), |node| node.parent());
        upwards.find(|node| !node.is_value())?.row().number()
    }

    /// Its path, type and sizes.
    pub fn sizes(self) -> PathSizes {
        self.profile.sizes(self.profile.rows.path_of(self.id), &[self.id])
    }

    /// The node that it lies in, unless it is at the top level.
    pub fn parent(self) -> Option<Self> {
        let id = self.row().parent;
        if id == ROOT { None } else { Some(Self { id, ..self }) }
    }

    /// The nodes directly beneath it, largest first.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.profile.rows.children(self.id).map(move |id| Self { id, ..self })
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Node").field(&self.sizes()).finish()
    }
}
