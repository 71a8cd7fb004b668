//! All that a dialect can say about its format.

use std::hash::{Hash, Hasher};

use super::advisor::Advisor;
use super::evidence::KnownRoot;
use super::external::ExternalDataFormat;
use super::hint::Hint;
use super::keys::NamedKey;
use super::mending::Mending;
use super::series::MetricsFormat;
use super::table::Tables;
use super::tracking::Tracking;
use super::weights::Weights;
use crate::base::wire::{self, Tag};
use crate::count::cost::Cost;
use crate::input::recording::Recording;
use crate::schema::Field;

#[derive(Debug)]
pub struct Dialect {
    pub roots: &'static [KnownRoot],
    /// What users call its inputs.
    pub noun: &'static str,
    pub keys: &'static [NamedKey],
    /// The keys whose values are categories. An event may have several, as in `ipc,toplevel`.
    pub category_keys: &'static [&'static str],
    pub compact_forms: &'static [CompactForm],
    pub hints: &'static [Hint],
    /// Whether its root messages are requests, which are sent and so compressed one by one.
    pub is_sent_singly: bool,
    /// The codecs that its protocol provides. Every receiver takes the first.
    pub sent_with: &'static [Cost],
    /// Whether its own tools write JSON, which is then read in a folder without being asked for.
    pub is_written_as_json: bool,
    /// Whether its writers put any bytes in a `string`, so that those do not count against its type.
    pub has_binary_strings: bool,
    /// For a format whose JSON files may mix root types: each first key of a message, with the full
    /// name of the type that it shows, such as `resourceSpans` for OTLP's request of traces. The
    /// schema of the last type must define all the others.
    pub json_types: &'static [(&'static str, &'static str)],
    /// The full names of the bytes fields that its JSON has in hex, each with its length in bytes.
    pub hex_ids: &'static [(&'static str, usize)],
    /// For Kubernetes: gives the full name of the type for an object's `apiVersion` and `kind`.
    pub type_of_kind: Option<fn(&str, &str) -> String>,
    /// A package whose readers take only the packing that a field declares, and the caveat that
    /// `advise` gives when it suggests packing a field there.
    pub packing_caveat: Option<(&'static str, &'static str)>,
    /// The full names of the fields, or of the messages, that the rest of an input depends on. A
    /// trim that drops one cannot keep the meaning of the rest.
    pub needed_by_rest: &'static [&'static str],
    // Each of the rest is a feature that few formats have, and is explained at its type.
    pub mending: Option<Mending>,
    pub tables: Option<Tables>,
    pub advisor: Option<Advisor>,
    /// Those of its root types that hold metrics.
    pub metrics: &'static [MetricsFormat],
    pub models: Option<ModelFormat>,
    pub weights: Option<Weights>,
    pub compressed_packets: Option<CompressedPackets>,
    pub embedded_schema: Option<EmbeddedSchema>,
    pub tracking: Option<Tracking>,
    pub self_report: Option<SelfReport>,
    pub external: Option<ExternalDataFormat>,
}

/// A format's models. Their parts refer to each other by name, so a trim can show only for a few
/// fields that the model computes the same without them.
#[derive(Debug)]
pub struct ModelFormat {
    /// How the full names of a model's types begin.
    pub type_prefixes: &'static [&'static str],
    /// The names of those few fields, in whichever message they are. Each can go only as a whole: a
    /// `value_info` that has lost its dimensions says that a tensor is a scalar.
    pub droppable_fields: &'static [&'static str],
}

/// Each dialect is one static, so its address tells it from the others.
impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Dialect {}

impl Hash for Dialect {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self, hasher);
    }
}

impl Dialect {
    /// A dialect that says nothing, which the others begin from.
    pub(super) const PLAIN: Self = Self {
        roots: &[],
        noun: "",
        keys: &[],
        category_keys: &[],
        compact_forms: &[],
        hints: &[],
        is_sent_singly: false,
        sent_with: &[],
        is_written_as_json: false,
        has_binary_strings: false,
        json_types: &[],
        hex_ids: &[],
        type_of_kind: None,
        packing_caveat: None,
        needed_by_rest: &[],
        mending: None,
        tables: None,
        advisor: None,
        metrics: &[],
        models: None,
        weights: None,
        compressed_packets: None,
        embedded_schema: None,
        tracking: None,
        self_report: None,
        external: None,
    };

    /// Whether one file of its JSON may hold messages of several root types.
    pub fn mixes_root_types(&self) -> bool {
        !self.json_types.is_empty()
    }

    /// Whether its inputs tell how long they ran.
    pub fn has_time(&self) -> bool {
        self.self_report.is_some()
    }
}

/// A message that holds many events of some kinds, in place of one message for each.
/// `CompactSched`, for example, stands in for the `event` fields of its bundle whose kind is
/// `sched_switch` or `sched_waking`.
#[derive(Debug)]
pub struct CompactForm {
    pub type_name: &'static str,
    /// The name and the number of the field beside it that would hold each event.
    pub in_place_of: (&'static str, u32),
    /// The same for the field of each kind in such an event.
    pub kinds: &'static [(&'static str, u32)],
    /// The key that splits events by those names.
    pub key: &'static str,
}

/// How to find the reports that a trace has about its own recording, such as its statistics.
#[derive(Debug)]
pub struct SelfReport {
    /// The field of the root whose messages may hold reports.
    pub root_field: Tag,
    /// The fields of such a message that are reports.
    pub fields: &'static [Tag],
    /// Whether a report with this tag and payload is worth reading.
    pub is_relevant: fn(Tag, &[u8]) -> bool,
    pub reader: fn() -> Box<dyn ReportReader>,
}

impl SelfReport {
    /// Only this much of a `root_field` is looked into. Real reports are far smaller.
    pub const MAX_BYTES: usize = 64 << 10;

    /// The start of the `payload` of a `root_field`, if a relevant report lies there.
    #[inline]
    pub fn within<'a>(&self, payload: &'a [u8]) -> Option<&'a [u8]> {
        let start = &payload[..payload.len().min(Self::MAX_BYTES)];
        let is_relevant = |field: wire::Field| {
            self.fields.contains(&field.tag) && (self.is_relevant)(field.tag, field.payload)
        };
        if wire::fields(start).any(is_relevant) { Some(start) } else { None }
    }
}

/// Reads the reports of one input, in order.
pub trait ReportReader: Send {
    /// Takes the payload of a [`SelfReport::root_field`]. The same one may come more than once in a
    /// row.
    fn take(&mut self, payload: &[u8]);

    fn finish(self: Box<Self>) -> Recording;
}

/// How a field of the root, such as a trace's packet, can hold more of its kind in compressed form.
#[derive(Debug)]
pub struct CompressedPackets {
    /// The field of the root.
    pub wrapper: Tag,
    /// The fields of a wrapper that hold compressed bytes. Both have tags of two bytes.
    pub compressed: [Tag; 2],
    /// The full name of the wrapper's type.
    pub wrapper_type: &'static str,
    /// What users call a wrapper.
    pub noun: &'static str,
}

impl CompressedPackets {
    /// Whether `field` is one of a wrapper's compressed fields.
    pub fn is_compressed(&self, field: &Field) -> bool {
        &*field.owner == self.wrapper_type
            && self.compressed.iter().any(|tag| tag.number() == field.number)
    }
}

/// How an input brings descriptors of its own, which name unknown fields after the walk.
#[derive(Debug)]
pub struct EmbeddedSchema {
    /// A field of the root, and the field in it that carries descriptors.
    pub carrier: [Tag; 2],
    /// The fields of a carrier that are descriptor sets, plain or compressed.
    pub sets: &'static [Tag],
    /// The warning for descriptors that cannot be used.
    pub warning: &'static str,
}
