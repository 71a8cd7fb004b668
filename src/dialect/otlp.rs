//! OpenTelemetry's export requests.

use super::{Dialect, SplitHint};

pub const DIALECT: Dialect = Dialect {
    roots: &[
        "opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest",
        "opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest",
        "opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest",
    ],
    hints: &[
        SplitHint {
            type_name: "opentelemetry.proto.common.v1.KeyValue",
            subject: "Attributes",
            split: "KeyValue.key",
        },
        SplitHint {
            type_name: "opentelemetry.proto.trace.v1.Span",
            subject: "Spans",
            split: "Span.name",
        },
        SplitHint {
            type_name: "opentelemetry.proto.metrics.v1.Metric",
            subject: "Metrics",
            split: "Metric.name",
        },
    ],
    ..Dialect::PLAIN
};
