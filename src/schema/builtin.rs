//! The schemas that are compiled in. `descriptors/README.md` gives their origin.

use std::sync::{Arc, OnceLock};

use super::Definitions;
use super::link::EncodedSet;

pub struct Builtin {
    /// What the full names of its types begin with.
    prefixes: &'static [&'static str],
    /// The others that it imports.
    imports: &'static [&'static Builtin],
    pub encoded: &'static [u8],
    linked: OnceLock<Arc<Definitions>>,
}

macro_rules! builtin {
    ($file:literal, $prefixes:expr, $imports:expr) => {
        Builtin {
            prefixes: &$prefixes,
            imports: &$imports,
            encoded: include_bytes!(concat!("../../descriptors/", $file, ".binpb")),
            linked: OnceLock::new(),
        }
    };
}

pub(super) static WELL_KNOWN: Builtin = builtin!("well_known", ["google.protobuf."], []);
static PERFETTO: Builtin = builtin!("perfetto", ["perfetto.protos."], []);
static PPROF: Builtin = builtin!("pprof", ["perftools.profiles."], []);
static OTLP: Builtin = builtin!("otlp", ["opentelemetry.proto."], []);
static ONNX: Builtin = builtin!("onnx", ["onnx."], []);
static OTLP_PROFILES: Builtin = builtin!(
    "otlp_profiles",
    ["opentelemetry.proto.profiles.", "opentelemetry.proto.collector.profiles."],
    [&OTLP]
);
static PROMETHEUS: Builtin = builtin!("prometheus", ["prometheus."], []);
static TENSORFLOW: Builtin = builtin!("tensorflow", ["tensorflow."], [&WELL_KNOWN]);

static REMOTE_WRITE_2: Builtin = builtin!("remote_write_2", ["io.prometheus.write.v2."], []);
static SCRAPE: Builtin = builtin!("prometheus_scrape", ["io.prometheus.client."], [&WELL_KNOWN]);
static AAPT: Builtin = builtin!("aapt", ["aapt.pb."], []);
static KUBERNETES: Builtin = builtin!("kubernetes", ["k8s.io."], []);
static VECTOR_TILE: Builtin = builtin!("vector_tile", ["vector_tile."], []);
static CORE_ML: Builtin = builtin!("core_ml", ["CoreML.Specification."], []);
static GTFS_REALTIME: Builtin = builtin!("gtfs_realtime", ["transit_realtime."], []);
static SENTENCEPIECE: Builtin = builtin!("sentencepiece", ["sentencepiece."], []);

/// A short name means a type of one rank only if it means none of the ranks before. New schemas get
/// a rank after the others, since scripts rely on `TensorProto` being ONNX's.
pub(super) static RANKS: [&[&Builtin]; 3] = [
    &[&PERFETTO, &PPROF, &OTLP, &ONNX, &WELL_KNOWN],
    &[&OTLP_PROFILES, &PROMETHEUS, &TENSORFLOW],
    &[
        &REMOTE_WRITE_2,
        &SCRAPE,
        &AAPT,
        &KUBERNETES,
        &VECTOR_TILE,
        &CORE_ML,
        &GTFS_REALTIME,
        &SENTENCEPIECE,
    ],
];

pub fn is_well_known(full_name: &str) -> bool {
    WELL_KNOWN.may_define(full_name)
}

impl Builtin {
    fn may_define(&self, full_name: &str) -> bool {
        self.prefixes.iter().any(|prefix| full_name.starts_with(prefix))
    }

    /// The only one that can define `full_name`.
    pub fn home_of(full_name: &str) -> Option<&'static Self> {
        RANKS.into_iter().rev().flatten().copied().find(|builtin| builtin.may_define(full_name))
    }

    pub(super) fn with_imports(&self) -> impl Iterator<Item = EncodedSet<'_>> {
        [self]
            .into_iter()
            .chain(self.imports.iter().copied())
            .map(|one| EncodedSet::BuiltIn(one.encoded))
    }

    /// Its types and those that it imports, linked on first use.
    pub fn definitions(&self) -> &Arc<Definitions> {
        self.linked.get_or_init(|| {
            let mut definitions = Definitions::default();
            definitions.link(self.with_imports());
            Arc::new(definitions)
        })
    }
}
