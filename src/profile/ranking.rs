//! Fields ranked over all the paths that they occur at.

use ahash::{AHashMap, AHashSet};

use super::{Content, GUESSED_MESSAGE, Origin, Profile, ROOT, RowId, Sizes, TypeKind};
use crate::base::path::{self, Label};
use crate::base::pattern::Pattern;
use crate::schema::short_name;

/// One `Type.field` over all its paths.
#[derive(Debug)]
pub struct RankedField<'p> {
    /// One of the field's rows.
    pub row: RowId,
    /// The row of its file, or the root if files are not told apart.
    pub file: RowId,
    /// The full name of the type that its name begins with.
    pub owner: &'p str,
    /// Whether another ranked field has the same `Type.field` name, but in another package.
    has_namesake: bool,
    /// The sum of [`own_sizes`] over its rows. Summed over all fields, this gives the total.
    pub sizes: Sizes,
    pub paths: u64,
}

impl RankedField<'_> {
    /// Its name, with the package if that is needed to tell it apart. It is made only when asked
    /// for, since the name of a deep field is long.
    pub fn name(&self, profile: &Profile) -> String {
        let package = if self.has_namesake { self.package() } else { "" };
        format!("{package}{}", field_name(profile, self.row))
    }

    /// What precedes the short name of its type, with the dot.
    pub fn package(&self) -> &str {
        &self.owner[..self.owner.len() - short_name(self.owner).len()]
    }
}

/// The full name of the type that the name of a row begins with, as `TracePacket.timestamp` does.
/// It is empty if the name begins with no type, as `(framing)` does. It is `None` for a value or a
/// nested unknown field, whose name continues that of its parent.
fn owner_of(profile: &Profile, id: RowId) -> Option<&str> {
    let row = &profile.rows[id];
    let parent = &profile.rows[row.parent];
    if id == ROOT {
        return Some(profile.root_type().unwrap_or_default());
    }
    if row.is_value() {
        return None;
    }
    match &row.origin {
        Origin::Known(field) => Some(&field.owner),
        // In a root with no type, an unknown field's name begins with its number.
        Origin::Unknown
            if parent.is_root_message() && parent.type_kind == TypeKind::GuessedMessage =>
        {
            Some("")
        }
        // In a root with a type or in a known field, it begins with that type.
        Origin::Unknown if parent.is_root_message() || parent.field().is_some() => {
            Some(&parent.type_name)
        }
        Origin::Unknown | Origin::Root => None,
        Origin::Extra => Some(""),
    }
}

/// `TracePacket.timestamp`, with the values of any split. An unknown field is named from the
/// nearest type above it: `TrackEvent.1002.3`.
pub fn field_name(profile: &Profile, mut id: RowId) -> String {
    let mut labels = Vec::new();
    let owner = loop {
        if id != ROOT {
            labels.push(&profile.rows[id].label);
        }
        match owner_of(profile, id) {
            Some(owner) => break owner,
            None => id = profile.rows[id].parent,
        }
    };
    let mut name = short_name(owner).to_owned();
    for label in labels.into_iter().rev() {
        label.append_to(&mut name);
    }
    if name.is_empty() { GUESSED_MESSAGE.into() } else { name }
}

/// The names of the rows as a trie of labels, in which equal names are one node. So names can be
/// grouped and sorted without building their strings. Node 0 is the empty name.
struct FieldNames<'p> {
    /// The parent and the label of each node.
    nodes: Vec<(usize, Label)>,
    /// The name of each row, by its id.
    of_rows: Vec<RowName<'p>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RowName<'p> {
    /// An index into [`FieldNames::nodes`]. The name there has no package.
    node: usize,
    /// The full name of the type that the name begins with.
    owner: &'p str,
}

impl<'p> FieldNames<'p> {
    fn new(profile: &'p Profile) -> Self {
        let mut nodes = vec![(0, Label::Field("".into()))];
        let mut ids = AHashMap::new();
        let mut child = |parent: usize, label: Label| {
            *ids.entry((parent, label)).or_insert_with_key(|key| {
                nodes.push(key.clone());
                nodes.len() - 1
            })
        };
        // Rows come depth first, so the parent of each has its name already.
        let mut of_rows = Vec::<RowName>::with_capacity(profile.rows.len());
        for (id, row) in profile.rows.iter().enumerate() {
            let mut name = match owner_of(profile, id) {
                None => of_rows[row.parent],
                Some("") => RowName { node: 0, owner: "" },
                Some(owner) => {
                    RowName { node: child(0, Label::Field(short_name(owner).into())), owner }
                }
            };
            if id != ROOT {
                name.node = child(name.node, row.label.clone());
            }
            of_rows.push(name);
        }
        Self { nodes, of_rows }
    }
}

/// The sizes of a row that no row beneath it holds. Unlike `flat_bytes`, they include the messages
/// that a split has left whole.
pub fn own_sizes(profile: &Profile, id: RowId) -> Sizes {
    let rows = &profile.rows;
    let row = &rows[id];
    // One row may sum the messages that a key splits and those that it leaves whole.
    let bytes = if row.content == Content::Values {
        row.bytes.saturating_sub(rows.children(id).map(|child| rows[child].bytes).sum())
    } else {
        row.flat_bytes()
    };
    Sizes {
        count: row.count,
        bytes,
        compressed_bytes: rows.flat_compressed_bytes(id),
        largest_payload: 0,
    }
}

/// The fields, largest first, with ties in order of name. With `for_each_file`, in a profile that
/// is split by file, a field has a separate entry for each file.
pub fn fields<'p>(
    profile: &'p Profile,
    focus: Option<&Pattern>,
    for_each_file: bool,
) -> Vec<RankedField<'p>> {
    let relations = profile.rows.relations(focus);
    let names = FieldNames::new(profile);
    let mut by_field = AHashMap::new();
    let mut file = ROOT;
    for id in profile.rows.ids() {
        let row = &profile.rows[id];
        // Rows are in depth-first order, so `file` holds until the next top-level row.
        if row.parent == ROOT && for_each_file && profile.options.is_by_file() {
            file = if row.is_value() { id } else { ROOT };
        }
        let sizes = own_sizes(profile, id);
        if relations[id].is_covered() && sizes.bytes > 0 {
            let name = names.of_rows[id];
            let empty_entry = RankedField {
                row: id,
                file,
                owner: name.owner,
                has_namesake: false,
                sizes: Sizes::default(),
                paths: 0,
            };
            let field = by_field.entry((name, file)).or_insert(empty_entry);
            field.sizes.add(sizes);
            field.paths += 1;
        }
    }
    let mut owners_by_node = AHashMap::<_, AHashSet<_>>::new();
    for (name, _) in by_field.keys() {
        owners_by_node.entry(name.node).or_default().insert(name.owner);
    }
    let name_ranks = path::ranks(names.nodes.iter().map(|(parent, label)| (*parent, label)));
    let node_of = |field: &RankedField| names.of_rows[field.row].node;
    let mut ranked = Vec::from_iter(by_field.into_values());
    for field in &mut ranked {
        field.has_namesake = owners_by_node[&node_of(field)].len() > 1;
    }
    ranked.sort_by_key(|field| {
        (field.sizes.largest_first(), name_ranks[node_of(field)], field.owner, field.file)
    });
    ranked
}
