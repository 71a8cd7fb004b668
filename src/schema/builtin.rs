//! The schemas that are compiled in. `descriptors/README.md` gives their origin.

use std::sync::{Arc, LazyLock, OnceLock};

use super::definitions::Definitions;
use super::link::SetToLink;
use super::listing::{BuiltInType, list_types};

pub struct Builtin {
    /// What the full names of its types begin with.
    prefixes: &'static [&'static str],
    /// The built-in schemas that it imports.
    imports: &'static [&'static Builtin],
    types: LazyLock<Vec<BuiltInType>>,
    linked: OnceLock<Arc<Definitions>>,
}

/// Takes the name of a file in `descriptors/`, and then the `prefixes` and the `imports`.
macro_rules! builtin {
    ($file:literal, $prefixes:expr, $imports:expr) => {
        Builtin {
            prefixes: &$prefixes,
            imports: &$imports,
            types: LazyLock::new(|| {
                list_types(include_bytes!(concat!("../../descriptors/", $file, ".binpb")))
            }),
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

/// All the built-in schemas, in groups that are called ranks. If a short name fits types of several
/// ranks, it means the one in the earliest. So `TensorProto` is ONNX's and not TensorFlow's. A new
/// schema goes in a new last rank, so that the short names in users' scripts keep their meaning.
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

    /// The only built-in schema that can define `full_name`. Later ranks are tried first, since the
    /// prefixes of `OTLP_PROFILES` begin with that of `OTLP`.
    pub fn defining(full_name: &str) -> Option<&'static Self> {
        RANKS.into_iter().rev().flatten().copied().find(|builtin| builtin.may_define(full_name))
    }

    pub(super) fn set(&'static self) -> SetToLink<'static> {
        SetToLink::BuiltIn(&self.types)
    }

    /// Its own set, and then those that it imports.
    pub(super) fn sets_with_imports(&'static self) -> Vec<SetToLink<'static>> {
        let mut sets = vec![self.set()];
        sets.extend(self.imports.iter().map(|import| import.set()));
        sets
    }

    /// Its types and those that it imports, linked on first use.
    pub fn definitions(&'static self) -> &'static Arc<Definitions> {
        self.linked.get_or_init(|| {
            let mut definitions = Definitions::default();
            definitions.link(self.sets_with_imports());
            Arc::new(definitions)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all() -> impl Iterator<Item = &'static Builtin> {
        RANKS.into_iter().flatten().copied()
    }

    fn described(definitions: &Definitions) -> Vec<String> {
        let messages = definitions.message_ids().map(|id| format!("{:?}", definitions[id]));
        let enums = definitions.enums.iter().map(|enumeration| {
            let id = definitions.enum_named(&enumeration.full_name).unwrap();
            format!("{} {:?}", enumeration.full_name, Vec::from_iter(definitions.enum_values(id)))
        });
        messages.chain(enums).collect()
    }

    /// This fails if a built-in set has an extension or a MessageSet, which `list_types` ignores.
    #[test]
    fn a_listing_defines_what_linking_its_set_would() {
        let mut tested = 0;
        for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/descriptors")).unwrap()
        {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|ending| ending == "binpb") {
                let encoded = std::fs::read(&path).unwrap().leak();
                let mut plainly = Definitions::default();
                plainly.link([SetToLink::User(encoded)]);
                let mut listed = Definitions::default();
                listed.link([SetToLink::BuiltIn(list_types(encoded).leak())]);
                assert_eq!(described(&listed), described(&plainly), "{path:?}");
                tested += 1;
            }
        }
        assert_eq!(tested, all().count());
    }

    /// The linker assumes that two built-in types with one name are the same type.
    #[test]
    fn no_two_sets_define_one_name() {
        let mut names = ahash::AHashSet::new();
        for listed in all().flat_map(|builtin| builtin.types.iter()) {
            assert!(names.insert(&listed.full_name), "{}", listed.full_name);
        }
    }
}
