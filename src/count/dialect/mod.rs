//! What is known about particular formats, a file or folder each. The rest of the crate asks
//! here, and names no format.

mod aapt;
mod advisor;
mod core_ml;
mod description;
mod descriptor_set;
mod evidence;
mod external;
mod gtfs_realtime;
mod hint;
mod keys;
mod kubernetes;
mod mending;
mod onnx;
mod otlp;
mod perfetto;
mod pprof;
mod prometheus;
mod prometheus_scrape;
mod reading;
mod sentencepiece;
mod series;
mod string_table;
mod table;
mod tensorboard;
mod tensorflow;
mod tracking;
mod vector_tile;
mod weights;

pub use self::advisor::{Advisor, ConfigAdvice, ConfigEdit, MeasuredInput, NamedSize, Purpose};
pub use self::description::{
    CompressedPackets, Dialect, EmbeddedSchema, ModelFormat, ReportReader, SelfReport,
};
pub use self::evidence::{Evidence, KnownRoot, PartialPayload};
pub use self::external::{DataReference, ExternalDataFormat};
pub use self::hint::Hint;
pub use self::keys::{KeySpec, KindRule, NamedKey};
pub use self::mending::{MatchedPacket, Mender, Mending, TrimSurvey};
pub use self::series::{MetricsFormat, Series};
pub use self::table::{Addressing, Table};
pub use self::tracking::{
    AlsoTrack, MessagesToScan, OmittableValues, PLACEHOLDERS, ReadAhead, Slot, Slots, SurveyPass,
    Text, TrackedValues, Tracker, TrackerRequest, Tracking,
};
pub use self::weights::{Abridger, Usage, Weight, WeightData, Weights};

/// The dialects, in the order in which a tie between their roots is decided.
pub const ALL: [&Dialect; 15] = [
    &perfetto::DIALECT,
    &pprof::DIALECT,
    &onnx::DIALECT,
    &descriptor_set::DIALECT,
    &otlp::DIALECT,
    &prometheus::DIALECT,
    &tensorflow::DIALECT,
    &prometheus_scrape::DIALECT,
    &tensorboard::DIALECT,
    &aapt::DIALECT,
    &kubernetes::DIALECT,
    &vector_tile::DIALECT,
    &core_ml::DIALECT,
    &gtfs_realtime::DIALECT,
    &sentencepiece::DIALECT,
];

pub fn roots() -> impl Iterator<Item = &'static KnownRoot> {
    ALL.into_iter().flat_map(|dialect| dialect.roots)
}

/// Each named key, with its dialect.
pub fn named_keys() -> impl Iterator<Item = (&'static Dialect, &'static NamedKey)> {
    ALL.into_iter().flat_map(|dialect| dialect.keys.iter().map(move |key| (dialect, key)))
}

/// The tables of the root type that has this full name, if it has any.
pub fn tables_of(root: &str) -> Option<&'static [Table]> {
    let mut all = ALL.into_iter().filter_map(|dialect| dialect.tables.as_ref());
    all.find(|tables| tables.roots.contains(&root)).map(|tables| tables.all)
}

/// How to read the series of the root type that has this full name, if it holds metrics.
pub fn metrics_of(root: &str) -> Option<&'static MetricsFormat> {
    ALL.into_iter().flat_map(|dialect| dialect.metrics).find(|metrics| metrics.root == root)
}

impl Dialect {
    /// The dialect that has a root type of this name.
    pub fn of_root(full_name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|dialect| dialect.roots.iter().any(|root| root.name == full_name))
    }
}
