//! Sizes by path alone, summed over types: what a profile and a JSON report have in common.

use std::cmp::Reverse;
use std::sync::Arc;

use ahash::AHashMap;

use super::view::{self, Relation, Tree};
use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::pattern::Pattern;
use crate::base::text;
use crate::count::cost::CostBasis;
use crate::count::plan::PathOptions;
use crate::count::tally::FileFacts;
use crate::profile::StoredReport;
use crate::profile::{GUESSED_MESSAGE, Profile, Row};
use crate::schema::short_name;

#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub root_type: Option<String>,
    pub options: PathOptions,
    pub input_bytes: u64,
    pub cost: Option<CostBasis>,
    /// The inputs. A report that is too old to list them has none.
    pub files: Vec<FileFacts>,
    /// The root has the total, the number of root messages and the size of the largest.
    pub nodes: Vec<Node>,
    by_label: AHashMap<(usize, Label), usize>,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub parent: usize,
    pub label: Label,
    pub sizes: Sizes,
    type_name: Arc<str>,
    children: Vec<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Sizes {
    pub count: u64,
    pub bytes: u64,
    pub compressed_bytes: u64,
    /// The size of the largest payload.
    pub max: u64,
}

impl Sizes {
    fn of(row: &Row) -> Self {
        let Row { count, bytes, compressed_bytes, .. } = *row;
        Self { count, bytes, compressed_bytes, max: row.payloads.figures().max }
    }

    pub fn measured(&self, is_compressed: bool) -> u64 {
        if is_compressed { self.compressed_bytes } else { self.bytes }
    }

    pub fn add(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.compressed_bytes = self.compressed_bytes.saturating_add(more.compressed_bytes);
        self.max = self.max.max(more.max);
    }
}

impl Snapshot {
    /// A snapshot like this one that has only a root, of these `sizes`.
    fn bare(&self, root_type: Option<String>, sizes: Sizes) -> Self {
        let type_name = root_type.as_deref().unwrap_or(GUESSED_MESSAGE).into();
        let root = Node {
            parent: 0,
            label: Label::Field("".into()),
            sizes,
            type_name,
            children: Vec::new(),
        };
        Self {
            root_type,
            options: self.options.clone(),
            cost: self.cost,
            nodes: vec![root],
            ..Self::default()
        }
    }

    /// What an input that does not exist would give.
    pub fn empty_like(&self) -> Self {
        self.bare(self.root_type.clone(), Sizes::default())
    }

    pub fn of(profile: &Profile) -> Self {
        let like = Self { options: profile.options.clone(), cost: profile.cost, ..Self::default() };
        let mut snapshot =
            like.bare(profile.root_type().map(str::to_owned), Sizes::of(&profile.rows[0]));
        (snapshot.input_bytes, snapshot.files) = (profile.input_bytes(), profile.files.clone());
        let mut node_of = vec![0];
        for row in &profile.rows[1..] {
            node_of.push(snapshot.add(
                node_of[row.parent],
                &row.label,
                &row.type_name,
                Sizes::of(row),
            ));
        }
        snapshot.sorted()
    }

    pub fn of_report(report: StoredReport) -> Result<Self> {
        if report.partial {
            return Err(Error::usage(
                "this report is partial; save it again without -n or --focus",
            ));
        }
        let compressed_bytes = report.cost.map_or(0, |it| it.compressed_bytes);
        let max = report.message_bytes.unwrap_or_default().max;
        let total =
            Sizes { count: report.messages, bytes: report.total_bytes, compressed_bytes, max };
        let like = Self {
            options: report.options,
            cost: report.cost.map(|it| it.basis),
            ..Self::default()
        };
        let mut snapshot = like.bare(report.root, total);
        (snapshot.input_bytes, snapshot.files) = (report.input_bytes, report.files);
        for row in report.fields {
            let labels =
                path::parse(&row.path).map_err(|error| error.within(text::quote(&row.path)))?;
            let type_name = row.type_name.into();
            let node = labels
                .iter()
                .fold(0, |node, label| snapshot.add(node, label, &type_name, Sizes::default()));
            let sizes = Sizes {
                count: row.count,
                bytes: row.bytes,
                compressed_bytes: row.compressed_bytes,
                max: row.max,
            };
            snapshot.nodes[node].sizes.add(sizes);
        }
        Ok(snapshot.sorted())
    }

    pub fn total(&self) -> Sizes {
        self.nodes[0].sizes
    }

    pub fn find(&self, parent: usize, label: &Label) -> Option<usize> {
        self.by_label.get(&(parent, label.clone())).copied()
    }

    /// The outermost matches of `pattern`, and their sizes together.
    pub fn matches(&self, pattern: &Pattern) -> (Vec<usize>, Sizes) {
        let relations = view::relations(self, Some(pattern)).into_iter().enumerate();
        let outermost = relations.filter(|it| it.1 == Relation::Outermost).map(|it| it.0);
        let (matches, mut sizes) =
            (if pattern.is_root() { vec![0] } else { outermost.collect() }, Sizes::default());
        matches.iter().for_each(|&node| sizes.add(self.nodes[node].sizes));
        (matches, sizes)
    }

    /// Gives two sides the same top level. It is an error if their paths do not compare.
    pub fn align(&mut self, other: &mut Self) -> Result<()> {
        let is_blank = |side: &Self| side.total().bytes == 0 && side.root_type.is_none();
        if is_blank(self) {
            *self = other.empty_like();
        } else if is_blank(other) && self.root_type.is_some() {
            *other = self.empty_like();
        }
        match (self.has_type_rows(), other.has_type_rows()) {
            (true, false) => *other = other.with_type_row(),
            (false, true) => *self = self.with_type_row(),
            (false, false) if !self.options.is_by_file() => {
                require_type(self.root_type.as_deref(), other.root_type.as_deref())?;
            }
            _ => {}
        }
        self.options.require(&other.options)
    }

    /// Whether the top-level rows are types.
    pub fn has_type_rows(&self) -> bool {
        self.root_type.is_none()
            && !self.options.is_by_file()
            && self.files.iter().any(|it| it.root.is_some())
    }

    /// The same sizes beneath a row for their type, as they would lie among files of other types.
    pub fn with_type_row(&self) -> Self {
        let mut nested = Self {
            input_bytes: self.input_bytes,
            files: self.files.clone(),
            ..self.bare(None, self.total())
        };
        let label = Label::Value(self.root_type.as_deref().unwrap_or(path::NO_SCHEMA).into());
        for child in self.children(0) {
            let Node { sizes, label: own, .. } = &self.nodes[child];
            let parent = match *own == Label::Field(path::NOT_PROTOBUF.into()) {
                true => 0,
                false => {
                    nested.add(0, &label, &self.nodes[0].type_name, Sizes { count: 0, ..*sizes })
                }
            };
            nested.copy(parent, self, child);
        }
        nested.find(0, &label).inspect(|&node| nested.nodes[node].sizes.count = self.total().count);
        nested.sorted()
    }

    /// What one of the `files` of a snapshot that is split by file would give alone.
    pub fn of_file(&self, file: &FileFacts) -> Self {
        let (label, others) =
            (Label::Value(path::value(&file.name)), Label::Field(path::NOT_PROTOBUF.into()));
        let node = self.find(0, &label).or_else(|| self.find(self.find(0, &others)?, &label));
        let mut own =
            self.bare(file.root.clone(), node.map(|it| self.nodes[it].sizes).unwrap_or_default());
        (own.input_bytes, own.files) = (file.input_bytes, vec![file.clone()]);
        node.into_iter()
            .flat_map(|it| self.children(it))
            .for_each(|child| own.copy(0, self, child));
        own
    }

    /// Each `Type.field` over all its paths, by its headers and, for a leaf, its payloads. With
    /// `--by file` they lie beneath their files.
    pub fn by_field(&self, focus: Option<&Pattern>) -> Self {
        let relations = view::relations(self, focus);
        let mut flat = Self {
            input_bytes: self.input_bytes,
            files: self.files.clone(),
            ..self.bare(self.root_type.clone(), self.total())
        };
        // For each node: the row that its fields go beneath, and its own name.
        let mut places = vec![(0, String::new())];
        for (id, node) in self.nodes.iter().enumerate().skip(1) {
            let ((group, above), owner) =
                (&places[node.parent], &*self.nodes[node.parent].type_name);
            let mut name = match &node.label {
                Label::Value(_) if node.parent == 0 && self.options.is_by_file() => {
                    places.push((
                        flat.add(0, &node.label, &node.type_name, node.sizes),
                        String::new(),
                    ));
                    continue;
                }
                Label::Field(name) if name.starts_with('(') => String::new(),
                Label::Field(_) if ![GUESSED_MESSAGE, "group"].contains(&owner) => {
                    short_name(owner).into()
                }
                _ => above.clone(),
            };
            if !(name.is_empty() && matches!(node.label, Label::Value(_))) {
                node.label.append_to(&mut name);
            }
            let mut own = node.sizes;
            for beneath in self.children(id).map(|child| self.nodes[child].sizes) {
                own.bytes = own.bytes.saturating_sub(beneath.bytes);
                own.compressed_bytes =
                    own.compressed_bytes.saturating_sub(beneath.compressed_bytes);
            }
            if own.bytes > 0 && relations[id].is_covered() {
                flat.add(*group, &Label::Field(name.as_str().into()), &node.type_name, own);
            }
            places.push((*group, name));
        }
        flat.sorted()
    }

    /// Adds `sizes` to a child of `parent`, and returns it.
    fn add(&mut self, parent: usize, label: &Label, type_name: &Arc<str>, sizes: Sizes) -> usize {
        let nodes = &mut self.nodes;
        let id = *self.by_label.entry((parent, label.clone())).or_insert_with(|| {
            let (id, label, type_name) = (nodes.len(), label.clone(), type_name.clone());
            nodes[parent].children.push(id);
            nodes.push(Node {
                parent,
                label,
                sizes: Sizes::default(),
                type_name,
                children: Vec::new(),
            });
            id
        });
        nodes[id].sizes.add(sizes);
        id
    }

    /// Adds the node `top` of `other`, with all beneath it, as a child of `parent`.
    fn copy(&mut self, parent: usize, other: &Self, top: usize) {
        let mut pending = vec![(parent, top)];
        while let Some((parent, id)) = pending.pop() {
            let Node { label, type_name, sizes, children, .. } = &other.nodes[id];
            let copy = self.add(parent, label, type_name, *sizes);
            pending.extend(children.iter().rev().map(|&child| (copy, child)));
        }
    }

    fn sorted(mut self) -> Self {
        for node in 0..self.nodes.len() {
            let mut children = std::mem::take(&mut self.nodes[node].children);
            children
                .sort_by_key(|&id| (Reverse(self.nodes[id].sizes.bytes), &self.nodes[id].label));
            self.nodes[node].children = children;
        }
        self
    }
}

/// An error unless two sides were read as the same type, so that their paths compare.
pub fn require_type(own: Option<&str>, other: Option<&str>) -> Result<()> {
    let [own, other] = [own, other].map(|root| root.unwrap_or("no type (--raw)"));
    match own == other {
        true => Ok(()),
        false => Err(Error::usage(format!("it was read as {own}, but the other side as {other}"))),
    }
}

impl Tree for Snapshot {
    fn node_count(&self) -> usize {
        self.nodes.len()
    }

    fn parent(&self, node: usize) -> usize {
        self.nodes[node].parent
    }

    fn label(&self, node: usize) -> &Label {
        &self.nodes[node].label
    }

    fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].children.iter().copied()
    }

    fn weight(&self, node: usize) -> u64 {
        self.nodes[node].sizes.bytes
    }
}
