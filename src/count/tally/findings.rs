//! What a walk finds besides counts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ahash::AHashMap;

use super::histogram::Histogram;
use super::node::NodeId;
use crate::base::compression::Compression;
use crate::base::remark::{MAX_LISTED_DAMAGE, Remark};
use crate::base::text::counted;
use crate::base::wire::{Fault, Header, Tag};
use crate::count::cost::CostBasis;
use crate::input::files::BaselineRules;
use crate::input::{ArchiveFacts, FileFacts, Framing, Wrapper};

/// An offset in one of the inputs, after decompression.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputPosition {
    /// An index into [`Findings::inputs`].
    pub input: usize,
    pub offset: u64,
}

/// Why bytes are damaged.
#[derive(Debug, Clone)]
pub enum DamageCause {
    Wire(Fault),
    Overrun {
        tag: Tag,
        declared: u64,
        left: u64,
    },
    OpenGroup(Tag),
    TruncatedField {
        tag: Tag,
        declared: u64,
        arrived: u64,
    },
    /// The input ends inside a tag, a varint or a skipped group.
    TruncatedElsewhere,
    TruncatedBetweenFields,
    Other(String),
}

impl DamageCause {
    pub fn explain(&self) -> String {
        const CORRUPT: &str = "the data is corrupt here, or is not of this type";
        const CUT: &str = "it was probably cut short, or is still being written";
        match self {
            Self::Wire(fault) => format!("{fault}; {CORRUPT}"),
            Self::Overrun { tag, declared, left } => format!(
                "field {} needs {}, but its message has {left} left; {CORRUPT}",
                tag.number(),
                counted(*declared, "byte"),
            ),
            Self::OpenGroup(tag) => format!("group {} is never closed; {CORRUPT}", tag.number()),
            Self::TruncatedField { tag, declared, arrived } => format!(
                "field {} needs {}, but the input ends after {arrived}; {CUT}",
                tag.number(),
                counted(*declared, "byte"),
            ),
            Self::TruncatedElsewhere => format!("the input ends inside a field; {CUT}"),
            Self::TruncatedBetweenFields => {
                format!("the input ends before this message does; {CUT}")
            }
            Self::Other(cause) => cause.clone(),
        }
    }
}

/// The bytes from an unreadable field to the end of its message.
#[derive(Debug, Clone)]
pub struct Unreadable {
    pub offset: u64,
    pub bytes: u64,
    pub cause: DamageCause,
}

#[derive(Debug, Clone)]
pub struct DamageSite {
    pub position: InputPosition,
    /// The line number, for damage in JSON or text format. The offset is then one in the text.
    pub line: Option<u64>,
    /// The message that holds the damage.
    pub message_node: NodeId,
    /// How many bytes could not be read. A saved profile does not keep this.
    pub bytes: u64,
    pub reason: String,
}

/// The messages that were open when a truncated input ended. They are counted only after guesses
/// are resolved, because a truncated guess that turns out not to be a message is damage.
#[derive(Debug, Clone)]
pub struct Truncation {
    pub input: usize,
    /// The part that the input lies in.
    pub part: NodeId,
    /// The open messages, from the root inwards.
    pub messages: Vec<OpenMessage>,
    /// The truncated field at the very end, which may have no bytes.
    pub tail: Unreadable,
    /// Why the input's decoder stopped, if it did.
    pub decoding_fault: Option<String>,
}

/// A message whose end has not been reached.
#[derive(Debug, Clone)]
pub struct OpenMessage {
    /// The node is `None` beneath a refuted guess.
    pub node: Option<NodeId>,
    pub tag: Tag,
    pub offset: u64,
    pub header: u64,
    /// The part of the header that is a length prefix.
    pub prefix: u64,
    /// The length of the payload that the header gives.
    pub declared: u64,
    /// The bytes of its fields, after inflating.
    pub payload: u64,
    /// The sum of the header sizes of its fields.
    pub child_headers: u64,
}

impl OpenMessage {
    pub fn new(node: Option<NodeId>, offset: u64, header: Header) -> Self {
        let Header { tag, bytes, prefix, payload: declared } = header;
        let header = bytes as u64;
        let prefix = prefix as u64;
        Self { node, tag, offset, header, prefix, declared, payload: 0, child_headers: 0 }
    }
}

/// A value that came after its split was full, and may be large enough to need a row. Its
/// occurrences are among those of `(other)`.
#[derive(Debug, Clone)]
pub struct OverflowValue {
    pub split: NodeId,
    pub text: Arc<str>,
    pub bytes: u64,
    /// The sizes of its payloads, or `None` if they were dropped to save memory.
    pub payloads: Option<Histogram>,
}

/// A saved profile that has gone into a merge, by the hashes of its bytes and of its file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MergedProfile {
    pub content_hash: u64,
    pub name_hash: u64,
}

/// What messages say about data that they keep in other files.
#[derive(Debug, Clone, Copy, Default)]
pub struct ExternalData {
    pub bytes: u64,
    pub references: u64,
    /// The references whose length is stated, or could be found from the data file.
    pub references_with_length: u64,
}

impl std::ops::AddAssign for ExternalData {
    fn add_assign(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.references = self.references.saturating_add(other.references);
        self.references_with_length =
            self.references_with_length.saturating_add(other.references_with_length);
    }
}

#[derive(Debug, Clone, Default)]
pub struct Findings {
    pub inputs: Vec<FileFacts>,
    pub archives: Vec<ArchiveFacts>,
    /// For the path of each data file that is not counted, the ranges that models refer to, as a
    /// map from start to end. With these, a range that two models share is reported once.
    pub left_out_ranges: BTreeMap<String, BTreeMap<u64, u64>>,
    /// Where the inputs say that their data files are. A saved profile does not keep this.
    pub data_paths: BTreeSet<PathBuf>,
    /// How the inputs were chosen and read, if they are the baseline of a check.
    pub baseline_rules: Option<BaselineRules>,
    /// The saved profiles that were merged into this result, so that none is counted twice.
    pub merged_profiles: BTreeSet<MergedProfile>,
    pub external: ExternalData,
    /// How the costs of the nodes were measured, if they were.
    pub cost: Option<CostBasis>,
    /// The first damaged places, in input order.
    pub damage: Vec<DamageSite>,
    pub damage_count: u64,
    pub truncations: Vec<Truncation>,
    /// The descriptor sets that the inputs bring with them, inflated and in input order.
    pub descriptor_sets: Vec<Vec<u8>>,
    /// Whether any descriptor set was left out because it was corrupt or past the size limit.
    pub lacks_descriptor_sets: bool,
    /// The splits that met more values than they may have.
    pub full_splits: Vec<NodeId>,
    pub overflow_values: Vec<OverflowValue>,
    /// Whether the limit on paths left out fields of some windows of time. If so, no window may
    /// show its fields.
    pub omits_window_fields: bool,
    /// The names of the values that were counted by id.
    pub id_names: AHashMap<NodeId, Arc<str>>,
    /// What inputs have said about themselves.
    pub notes: BTreeSet<String>,
    /// Each warning, with how often it applied.
    pub warnings: BTreeMap<Remark, u64>,
    /// For each sequence of wrappers, as text: the index of the first input that has it, and the
    /// number of inputs that have it.
    pub wrappers: BTreeMap<String, (usize, u64)>,
    /// The codecs that whole inputs are stored in.
    pub codecs: Vec<Compression>,
    /// The framings of the inputs that have records.
    pub framings: Vec<Framing>,
    /// Whether a bytes field was compressed or in an envelope, and counts as the message in it.
    pub has_opened_fields: bool,
}

impl Findings {
    /// What the inputs hold as stored.
    pub fn input_bytes(&self) -> u64 {
        self.inputs.iter().map(|input| input.input_bytes).sum()
    }

    /// Puts the inputs in the order of their paths, as the command line reads them.
    pub fn sort_inputs(&mut self) {
        let mut inputs: Vec<_> = std::mem::take(&mut self.inputs).into_iter().enumerate().collect();
        inputs.sort_by(|(_, one), (_, other)| {
            (Path::new(&one.path), one).cmp(&(Path::new(&other.path), other))
        });
        let mut new_indexes = vec![0; inputs.len()];
        for (new_index, (old_index, input)) in inputs.into_iter().enumerate() {
            new_indexes[old_index] = new_index;
            self.inputs.push(input);
        }
        for damage in &mut self.damage {
            damage.position.input = new_indexes[damage.position.input];
        }
        for truncation in &mut self.truncations {
            truncation.input = new_indexes[truncation.input];
        }
        self.damage.sort_by_key(|damage| damage.position);
        self.truncations.sort_by_key(|truncation| truncation.input);
    }

    /// Lists `damage` if it is among the first in input order. It goes after any at the same
    /// position.
    pub fn list_damage(&mut self, damage: DamageSite) {
        let index = self.damage.partition_point(|other| other.position <= damage.position);
        self.damage.insert(index, damage);
        self.damage.truncate(MAX_LISTED_DAMAGE);
    }

    pub fn warn(&mut self, warning: impl Into<Remark>, times: u64) {
        *self.warnings.entry(warning.into()).or_default() += times;
    }

    pub fn add_input(&mut self, facts: FileFacts, wrappers: &[Wrapper]) {
        if !wrappers.is_empty() {
            let description = Wrapper::list(wrappers, ", then ");
            let (_, count) = self.wrappers.entry(description).or_insert((self.inputs.len(), 0));
            *count += 1;
        }
        for wrapper in wrappers {
            match *wrapper {
                Wrapper::Codec(codec) if !self.codecs.contains(&codec) => self.codecs.push(codec),
                Wrapper::Framing(framing) if !self.framings.contains(&framing) => {
                    self.framings.push(framing)
                }
                _ => {}
            }
        }
        self.inputs.push(facts);
    }

    /// Adds what one thread has found. Findings that depend on input order are not merged here,
    /// since they reach the fold through the thread's journal.
    pub(super) fn merge(&mut self, of_thread: Self) {
        self.damage_count += of_thread.damage_count;
        self.has_opened_fields |= of_thread.has_opened_fields;
        self.notes.extend(of_thread.notes);
        for (warning, times) in of_thread.warnings {
            self.warn(warning, times);
        }
    }
}
