//! Prometheus's remote-write requests.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("prometheus.WriteRequest", evidence)],
    hints: &[
        Hint {
            type_name: "prometheus.TimeSeries",
            subject: "Series",
            advice: "See which metrics with --by 'TimeSeries.labels[\"__name__\"].value'",
        },
        Hint {
            type_name: "prometheus.Label",
            subject: "Labels",
            advice: "See which with --by Label.name",
        },
    ],
    ..Dialect::PLAIN
};

/// Each series has a label for the name of its metric.
fn evidence(request: PartialPayload) -> Evidence {
    const TIMESERIES_LABELS_NAME: &[u32] = &[1, 1, 1];
    Evidence::graded(request.any(TIMESERIES_LABELS_NAME, |name| name.0 == b"__name__"), false)
}
