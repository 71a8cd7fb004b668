//! Sizes by path alone, summed over types: what a profile and a saved report have in common.

use std::cmp::Reverse;

use ahash::AHashMap;
use serde::{Deserialize, Serialize};

use super::view::Tree;
use crate::cost::{Basis, Cost};
use crate::error::{Error, Result};
use crate::path::{self, Label};
use crate::plan::PathOptions;
use crate::profile::{Profile, Row};
use crate::text;

/// The version of the JSON formats that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub root_type: Option<String>,
    pub options: PathOptions,
    pub input_bytes: u64,
    pub total_bytes: u64,
    pub cost: Option<Basis>,
    /// Whether it is a saved report that lists damage.
    pub is_damaged: bool,
    pub nodes: Vec<Node>,
    by_label: AHashMap<(usize, Label), usize>,
}

#[derive(Debug, Clone)]
pub struct Node {
    pub parent: usize,
    pub label: Label,
    pub sizes: Sizes,
    children: Vec<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Sizes {
    pub count: u64,
    pub bytes: u64,
    #[serde(default)]
    pub compressed_bytes: u64,
    /// The size of the largest payload.
    pub max: u64,
}

impl Sizes {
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

/// The `cost` of a report.
#[derive(Serialize, Deserialize)]
pub struct TotalCost {
    #[serde(flatten)]
    pub basis: Basis,
    pub compressed_bytes: u64,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct SavedReport {
    root: Option<String>,
    input_bytes: u64,
    total_bytes: u64,
    #[serde(default)]
    options: PathOptions,
    cost: Option<TotalCost>,
    #[serde(default)]
    partial: bool,
    fields: Vec<SavedRow>,
    #[serde(default)]
    damage: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct SavedRow {
    path: String,
    #[serde(flatten)]
    sizes: Sizes,
}

impl Snapshot {
    fn new(
        root_type: Option<String>,
        options: PathOptions,
        input_bytes: u64,
        total_bytes: u64,
    ) -> Self {
        let sizes = Sizes { bytes: total_bytes, ..Sizes::default() };
        let root = Node { parent: 0, label: Label::Field("".into()), sizes, children: Vec::new() };
        Self {
            root_type,
            options,
            input_bytes,
            total_bytes,
            cost: None,
            is_damaged: false,
            nodes: vec![root],
            by_label: AHashMap::new(),
        }
    }

    /// What an input that does not exist would give.
    pub fn empty_like(other: &Self) -> Self {
        Self { cost: other.cost, ..Self::new(other.root_type.clone(), other.options.clone(), 0, 0) }
    }

    pub fn of(profile: &Profile) -> Self {
        let (root_type, options) =
            (profile.root_type().map(str::to_owned), profile.options.clone());
        let mut snapshot =
            Self::new(root_type, options, profile.input_bytes(), profile.total_bytes());
        snapshot.cost = profile.cost;
        snapshot.nodes[0].sizes.compressed_bytes = profile.compressed_bytes().unwrap_or(0);
        let mut node_of = vec![0];
        for row in &profile.rows[1..] {
            let node = snapshot.child(node_of[row.parent], &row.label);
            let Row { count, bytes, compressed_bytes, .. } = *row;
            let max = row.payloads.figures().max;
            snapshot.nodes[node].sizes.add(Sizes { count, bytes, compressed_bytes, max });
            node_of.push(node);
        }
        snapshot.sorted()
    }

    /// Whether a file that begins with `head` is meant as a saved report.
    pub fn is_saved(head: &[u8]) -> bool {
        let text = text::decode(head);
        text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
    }

    /// Reads a saved JSON report.
    pub fn parse(json: &[u8]) -> Result<Self> {
        let json = text::decode(json);
        let invalid = |cause| {
            Error::usage(format!(
                "this JSON is not a size report ({cause}); save one with --format json"
            ))
        };
        let Versioned { version } = serde_json::from_str(&json).map_err(invalid)?;
        if version != FORMAT_VERSION {
            return Err(Error::usage(format!(
                "this report has format version {version}, which needs a newer protoprofile"
            )));
        }
        let report: SavedReport = serde_json::from_str(&json).map_err(invalid)?;
        if report.partial {
            return Err(Error::usage(
                "this report is partial; save it again without -n or --focus",
            ));
        }
        let root_type = report.root.as_deref().map(text::printable);
        let mut snapshot =
            Self::new(root_type, report.options, report.input_bytes, report.total_bytes);
        snapshot.is_damaged = !report.damage.is_empty();
        if let Some(TotalCost { basis, compressed_bytes }) = report.cost {
            (snapshot.cost, snapshot.nodes[0].sizes.compressed_bytes) =
                (Some(basis), compressed_bytes);
        }
        for row in report.fields {
            let labels =
                path::parse(&row.path).map_err(|error| error.within(text::quote(&row.path)))?;
            let node = labels.iter().fold(0, |node, label| snapshot.child(node, label));
            snapshot.nodes[node].sizes.add(row.sizes);
        }
        Ok(snapshot.sorted())
    }

    pub fn find(&self, parent: usize, label: &Label) -> Option<usize> {
        self.by_label.get(&(parent, label.clone())).copied()
    }

    fn child(&mut self, parent: usize, label: &Label) -> usize {
        let nodes = &mut self.nodes;
        *self.by_label.entry((parent, label.clone())).or_insert_with(|| {
            let id = nodes.len();
            nodes[parent].children.push(id);
            nodes.push(Node {
                parent,
                label: label.clone(),
                sizes: Sizes::default(),
                children: Vec::new(),
            });
            id
        })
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

    /// An error unless compressed sizes were measured with `cost`.
    pub fn require_cost(&self, cost: Cost) -> Result<()> {
        match self.cost.map(|basis| basis.cost) {
            Some(own) if own == cost => Ok(()),
            Some(own) => Err(Error::usage(format!("it was made with --cost {own}, not {cost}"))),
            None => Err(Error::usage(format!(
                "it has no compressed sizes; save it again with --cost {cost}"
            ))),
        }
    }

    /// An error unless this was made with `root_type` and `options`, so that its paths compare.
    pub fn require(&self, root_type: Option<&str>, options: &PathOptions) -> Result<()> {
        if self.root_type.as_deref() != root_type {
            let name = |root: Option<&str>| root.unwrap_or("no type (--raw)").to_owned();
            let (theirs, ours) = (name(self.root_type.as_deref()), name(root_type));
            return Err(Error::usage(format!(
                "it was read as {theirs}, but the other side as {ours}"
            )));
        }
        if self.options != *options {
            let (theirs, ours) = (flags(&self.options), flags(options));
            return Err(Error::usage(format!(
                "it was made with {theirs}, but the other side with {ours}"
            )));
        }
        Ok(())
    }
}

fn flags(options: &PathOptions) -> String {
    let by = options.by.iter().map(|by| format!("--by {by}"));
    let bytes_as = options.bytes_as.iter().map(|spec| format!("--as {spec}"));
    let depth = options.depth.map(|depth| format!("--depth {depth}"));
    let expand = (!options.expand).then(|| "--no-expand".to_owned());
    let flags: Vec<_> = by.chain(bytes_as).chain(depth).chain(expand).collect();
    if flags.is_empty() { "the default options".into() } else { flags.join(" ") }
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
