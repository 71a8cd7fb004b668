//! Prometheus's remote-write requests.

use super::{Dialect, Evidence, Glimpse, KnownRoot, SplitHint};

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("prometheus.WriteRequest", evidence)],
    hints: &[SplitHint { type_name: "prometheus.Label", subject: "Labels", split: "Label.name" }],
    ..Dialect::PLAIN
};

/// Each series has a label for the name of its metric.
fn evidence(request: Glimpse) -> Evidence {
    const TIMESERIES_LABELS_NAME: &[u32] = &[1, 1, 1];
    Evidence::graded(request.any(TIMESERIES_LABELS_NAME, |name| name.0 == b"__name__"), false)
}
