//! The schemas that are compiled in. `descriptors/README.md` gives their origin.

use std::sync::{Arc, OnceLock};

use super::Definitions;

pub(super) struct Builtin {
    /// What the full names of its types begin with.
    prefix: &'static str,
    pub encoded: &'static [u8],
    linked: OnceLock<Arc<Definitions>>,
}

pub(super) static WELL_KNOWN: Builtin =
    Builtin::new("google.protobuf.", include_bytes!("../../descriptors/well_known.binpb"));
static PERFETTO: Builtin =
    Builtin::new("perfetto.protos.", include_bytes!("../../descriptors/perfetto.binpb"));
static PPROF: Builtin =
    Builtin::new("perftools.profiles.", include_bytes!("../../descriptors/pprof.binpb"));
static OTLP: Builtin =
    Builtin::new("opentelemetry.proto.", include_bytes!("../../descriptors/otlp.binpb"));
static ONNX: Builtin = Builtin::new("onnx.", include_bytes!("../../descriptors/onnx.binpb"));

pub(super) static ALL: [&Builtin; 5] = [&PERFETTO, &PPROF, &OTLP, &ONNX, &WELL_KNOWN];

pub fn is_well_known(full_name: &str) -> bool {
    full_name.starts_with(WELL_KNOWN.prefix)
}

impl Builtin {
    const fn new(prefix: &'static str, encoded: &'static [u8]) -> Self {
        Self { prefix, encoded, linked: OnceLock::new() }
    }

    /// The only one that can define `full_name`.
    pub fn home_of(full_name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|builtin| full_name.starts_with(builtin.prefix))
    }

    /// Its types alone, linked on first use.
    pub fn definitions(&self) -> &Arc<Definitions> {
        self.linked.get_or_init(|| super::linked([self.encoded]))
    }
}
