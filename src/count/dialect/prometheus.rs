//! Prometheus's remote-write requests.

use super::{Dialect, Evidence, Hint, KnownRoot, PartialPayload};
use crate::base::setting::Setting::{Format, SplitBy};

pub const DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("prometheus.WriteRequest", evidence)],
    is_sent_singly: true,
    hints: &[
        Hint {
            type_name: "prometheus.TimeSeries",
            subject: "Series",
            lead: "See which metrics",
            runs: &[&[(SplitBy, "TimeSeries.labels[\"__name__\"].value"), (Format, "top")]],
        },
        Hint {
            type_name: "prometheus.Label",
            subject: "Labels",
            lead: "See which",
            runs: &[&[(SplitBy, "Label.name"), (Format, "top")]],
        },
    ],
    ..Dialect::PLAIN
};

/// Each series has a label for the name of its metric.
fn evidence(request: PartialPayload) -> Evidence {
    const TIMESERIES_LABELS_NAME: &[u32] = &[1, 1, 1];
    Evidence::graded(request.any(TIMESERIES_LABELS_NAME, |name| name.0 == b"__name__"), false)
}
