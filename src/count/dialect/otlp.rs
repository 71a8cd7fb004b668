//! OpenTelemetry's export requests.

use super::description::Dialect;
use super::evidence::{Evidence, KnownRoot, PartialPayload};
use super::hint::Hint;
use super::keys::{KeySpec, NamedKey};
use super::reading::{last_payload, payloads};
use super::series::{Metrics, Series, hash_of_fields};
use super::string_table::{Lookup, Reference, StringTable, Strings};
use super::table::{Table, Tables};
use super::tracking::{Slot, Tracking};
use crate::base::wire::{FIXED64, LENGTH, VARINT};
use crate::count::cost::Cost;

const TRACES_REQUEST: &str = "opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest";
const METRICS_REQUEST: &str =
    "opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest";
const LOGS_REQUEST: &str = "opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest";
const PROFILES_REQUEST: &str =
    "opentelemetry.proto.collector.profiles.v1development.ExportProfilesServiceRequest";
const PROFILES_ROOTS: &[&str] =
    &[PROFILES_REQUEST, "opentelemetry.proto.profiles.v1development.ProfilesData"];
const KEY: &str = "opentelemetry.proto.common.v1.KeyValue.key";
const TABLED_KEY: &str = "opentelemetry.proto.profiles.v1development.KeyValueAndUnit.key_strindex";
// The keys that profiles keep in their dictionary.
const SERVICE: Slot = Slot(0);
const ATTRIBUTE: Slot = Slot(1);

pub static DIALECT: Dialect = Dialect {
    roots: &[
        KnownRoot::new(TRACES_REQUEST, traces),
        KnownRoot::new(METRICS_REQUEST, metrics),
        KnownRoot::new(LOGS_REQUEST, logs),
        KnownRoot::new(PROFILES_REQUEST, profiles),
    ],
    noun: "OTLP",
    is_sent_singly: true,
    sent_with: &[Cost::GZIP, Cost::ZSTD],
    metrics: &[Metrics {
        root: METRICS_REQUEST,
        noun: "attribute",
        field: "opentelemetry.proto.metrics.v1.ScopeMetrics.metrics",
        read: read_series,
    }],
    is_written_as_json: true,
    json_types: &[
        ("resourceSpans", TRACES_REQUEST),
        ("resource_spans", TRACES_REQUEST),
        ("resourceMetrics", METRICS_REQUEST),
        ("resource_metrics", METRICS_REQUEST),
        ("resourceLogs", LOGS_REQUEST),
        ("resource_logs", LOGS_REQUEST),
        ("resourceProfiles", PROFILES_REQUEST),
        ("resource_profiles", PROFILES_REQUEST),
        ("dictionary", PROFILES_REQUEST),
    ],
    hex_ids: &[
        ("opentelemetry.proto.trace.v1.Span.trace_id", 16),
        ("opentelemetry.proto.trace.v1.Span.span_id", 8),
        ("opentelemetry.proto.trace.v1.Span.parent_span_id", 8),
        ("opentelemetry.proto.trace.v1.Span.Link.trace_id", 16),
        ("opentelemetry.proto.trace.v1.Span.Link.span_id", 8),
        ("opentelemetry.proto.logs.v1.LogRecord.trace_id", 16),
        ("opentelemetry.proto.logs.v1.LogRecord.span_id", 8),
        ("opentelemetry.proto.metrics.v1.Exemplar.trace_id", 16),
        ("opentelemetry.proto.metrics.v1.Exemplar.span_id", 8),
        ("opentelemetry.proto.profiles.v1development.Profile.profile_id", 16),
        ("opentelemetry.proto.profiles.v1development.Link.trace_id", 16),
        ("opentelemetry.proto.profiles.v1development.Link.span_id", 8),
    ],
    keys: &[
        NamedKey {
            name: "service",
            about: "resources, by their service.name",
            otherwise: Some("attribute"),
            splits: &SERVICES,
        },
        NamedKey::new(
            "attribute",
            "attributes, by their key",
            &[KeySpec::Field(KEY), KeySpec::Field(TABLED_KEY)],
        ),
        NamedKey::new(
            "span",
            "spans, by their name",
            &[KeySpec::Field("opentelemetry.proto.trace.v1.Span.name")],
        ),
        NamedKey::new(
            "metric",
            "metrics, by their name",
            &[KeySpec::Field("opentelemetry.proto.metrics.v1.Metric.name")],
        ),
    ],
    hints: &[
        Hint::by("opentelemetry.proto.common.v1.KeyValue", "Attributes", "See which", "attribute"),
        Hint::by("opentelemetry.proto.trace.v1.Span", "Spans", "See which", "span"),
        Hint::by("opentelemetry.proto.metrics.v1.Metric", "Metrics", "See which", "metric"),
        Hint::by("opentelemetry.proto.trace.v1.Span", "Spans", "See whose", "service"),
        Hint::by("opentelemetry.proto.metrics.v1.Metric", "Metrics", "See whose", "service"),
        Hint::by("opentelemetry.proto.logs.v1.LogRecord", "Log records", "See whose", "service"),
        Hint::by(
            "opentelemetry.proto.profiles.v1development.Profile",
            "Profiles",
            "See whose",
            "service",
        ),
    ],
    tracking: Some(Tracking::plain(
        PROFILES_ROOTS,
        &[(KEY, ATTRIBUTE), (TABLED_KEY, ATTRIBUTE)],
        |wanted, _| DICTIONARY.tracker(wanted),
    )),
    needed: &["opentelemetry.proto.profiles.v1development.ProfilesDictionary.string_table"],
    tables: Some(Tables { roots: PROFILES_ROOTS, all: TABLES }),
    ..Dialect::PLAIN
};

const TABLES: &[Table] = &[
    Table::of_strings(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.string_table",
        &[
            "opentelemetry.proto.common.v1.KeyValue.key_strindex",
            "opentelemetry.proto.common.v1.AnyValue.string_value_strindex",
            "opentelemetry.proto.profiles.v1development.ValueType.type_strindex",
            "opentelemetry.proto.profiles.v1development.ValueType.unit_strindex",
            "opentelemetry.proto.profiles.v1development.Mapping.filename_strindex",
            "opentelemetry.proto.profiles.v1development.Function.name_strindex",
            "opentelemetry.proto.profiles.v1development.Function.system_name_strindex",
            "opentelemetry.proto.profiles.v1development.Function.filename_strindex",
            "opentelemetry.proto.profiles.v1development.KeyValueAndUnit.key_strindex",
            "opentelemetry.proto.profiles.v1development.KeyValueAndUnit.unit_strindex",
        ],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.attribute_table",
        &[
            "opentelemetry.proto.profiles.v1development.Profile.attribute_indices",
            "opentelemetry.proto.profiles.v1development.Sample.attribute_indices",
            "opentelemetry.proto.profiles.v1development.Mapping.attribute_indices",
            "opentelemetry.proto.profiles.v1development.Location.attribute_indices",
        ],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.stack_table",
        &["opentelemetry.proto.profiles.v1development.Sample.stack_index"],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.link_table",
        &["opentelemetry.proto.profiles.v1development.Sample.link_index"],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.location_table",
        &["opentelemetry.proto.profiles.v1development.Stack.location_indices"],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.mapping_table",
        &["opentelemetry.proto.profiles.v1development.Location.mapping_index"],
    ),
    Table::by_index(
        "opentelemetry.proto.profiles.v1development.ProfilesDictionary.function_table",
        &["opentelemetry.proto.profiles.v1development.Line.function_index"],
    ),
];

/// The references are, in this order: a resource's service, the attributes of a resource, those of a
/// scope, and those in the dictionary itself.
const DICTIONARY: StringTable = StringTable {
    strings: &[2, 5],
    references: &[
        Reference { path: &[1], slot: SERVICE, lookup: Lookup::With(service_name) },
        Reference { path: &[1, 1, 1], slot: ATTRIBUTE, lookup: Lookup::Index(3) },
        Reference { path: &[1, 2, 1, 3], slot: ATTRIBUTE, lookup: Lookup::Index(3) },
        Reference { path: &[2, 6], slot: ATTRIBUTE, lookup: Lookup::Index(1) },
    ],
};

/// The key of an attribute and its value may each be a string or an index.
fn service_name<'a>(profiles: &'a [u8], strings: &Strings<'a>) -> Option<&'a [u8]> {
    let text =
        |message, index_field| strings.named_by(message, index_field).or(last_payload(message, 1));
    let attributes = payloads(profiles, 1).flat_map(|resource| payloads(resource, 1));
    let name = attributes.filter(|attribute| text(attribute, 3) == Some(b"service.name")).last()?;
    text(last_payload(name, 2)?, 8)
}

const SERVICES: [KeySpec; 4] = [
    KeySpec::Field(
        r#"opentelemetry.proto.trace.v1.ResourceSpans.resource.attributes["service.name"].value.string_value"#,
    ),
    KeySpec::Field(
        r#"opentelemetry.proto.metrics.v1.ResourceMetrics.resource.attributes["service.name"].value.string_value"#,
    ),
    KeySpec::Field(
        r#"opentelemetry.proto.logs.v1.ResourceLogs.resource.attributes["service.name"].value.string_value"#,
    ),
    KeySpec::Tracked("opentelemetry.proto.profiles.v1development.ResourceProfiles", SERVICE),
];

/// Every signal lists resources, then scopes, then its spans, metrics, records or profiles.
const ITEM: &[u32] = &[1, 2, 2];

/// Each data point is of one series. Only points of equal metrics, scopes and resources can merge,
/// wherever in the request they lie.
fn read_series<'m>(request: &'m [u8], take: &mut dyn FnMut(Series<'m>)) {
    const RESOURCE_ATTRIBUTES: u32 = 1;
    const SCOPE_NAME_AND_VERSION: &[u32] = &[1, 2];
    const SCOPE_ATTRIBUTES: u32 = 3;
    for of_resource in payloads(request, 1) {
        let resource = last_payload(of_resource, 1).unwrap_or_default();
        let resource_hash = Series::with_pairs(0, resource, RESOURCE_ATTRIBUTES).identity();
        for of_scope in payloads(of_resource, 2) {
            let scope = last_payload(of_scope, 1).unwrap_or_default();
            let name_hash = hash_of_fields(resource_hash, scope, SCOPE_NAME_AND_VERSION);
            let scope_hash = Series::with_pairs(name_hash, scope, SCOPE_ATTRIBUTES).identity();
            for metric in payloads(of_scope, 2) {
                read_points(metric, scope_hash, take);
            }
        }
    }
}

fn read_points<'m>(metric: &'m [u8], scope_hash: u64, take: &mut dyn FnMut(Series<'m>)) {
    const NAME_AND_UNIT: &[u32] = &[1, 3];
    const DATA_POINTS: u32 = 1;
    /// For a gauge, a sum, two kinds of histogram and a summary: its field in the metric, and the
    /// field of its points that has their attributes.
    const KINDS: [(u32, u32); 5] = [(5, 7), (7, 7), (9, 9), (10, 1), (11, 7)];
    let metric_hash = hash_of_fields(scope_hash, metric, NAME_AND_UNIT);
    for (kind, attributes) in KINDS {
        for point in payloads(metric, kind).flat_map(|data| payloads(data, DATA_POINTS)) {
            take(Series::with_pairs(metric_hash ^ u64::from(kind), point, attributes));
        }
    }
}

/// A span has a trace id of 16 bytes, and an id of 8. Without the second, the first must be no text.
fn traces(request: PartialPayload) -> Evidence {
    const TRACE_ID: &[u32] = &[1];
    const SPAN_ID: u32 = 2;
    let has_ids = |span: PartialPayload| {
        if span.has(SPAN_ID, LENGTH) {
            span.any(TRACE_ID, |id| id.0.len() == 16) && span.any(&[SPAN_ID], |id| id.0.len() == 8)
        } else {
            span.any(TRACE_ID, |id| id.0.len() == 16 && !id.is_text())
        }
    };
    Evidence::strong_if(request.any(ITEM, has_ids))
}

/// A metric has a name, and points with a time.
fn metrics(request: PartialPayload) -> Evidence {
    const KINDS_OF_DATA: [u32; 5] = [5, 7, 9, 10, 11];
    let has_points = |is_point: fn(PartialPayload) -> bool| {
        request.any(ITEM, |metric| {
            metric.any(&[1], PartialPayload::is_text)
                && KINDS_OF_DATA.iter().any(|&kind| metric.any(&[kind, 1], is_point))
        })
    };
    Evidence::strong_if(has_points(|point| point.has(3, FIXED64))).or_weak_if(has_points(|_| true))
}

/// A record has the time at which it happened or was seen.
fn logs(request: PartialPayload) -> Evidence {
    const TIME: u32 = 1;
    const SEVERITY: u32 = 2;
    const BODY: u32 = 5;
    const OBSERVED_TIME: u32 = 11;
    let has_time = |record: PartialPayload| {
        record.has_time(TIME)
            || record.has_time(OBSERVED_TIME)
            || (record.has(TIME, FIXED64) && record.has(BODY, LENGTH))
    };
    let has_severity =
        |record: PartialPayload| record.has(BODY, LENGTH) && record.has(SEVERITY, VARINT);
    Evidence::strong_if(request.any(ITEM, has_time)).or_weak_if(request.any(ITEM, has_severity))
}

/// A profile has samples, and a time or a dictionary whose first string is empty.
fn profiles(request: PartialPayload) -> Evidence {
    // In a profile.
    const SAMPLES: u32 = 2;
    const TIME: u32 = 3;
    // In the request, and in its dictionary.
    const DICTIONARY: u32 = 2;
    const STRING_TABLE: u32 = 5;
    let has_samples = request.any(ITEM, |profile| profile.has(SAMPLES, LENGTH));
    let has_strings = request.any(&[DICTIONARY], |tables| {
        tables.all(STRING_TABLE).next().is_some_and(|first| first.0.is_empty())
    });
    let has_time = request.any(ITEM, |profile| profile.has_time(TIME));
    let has_stacks = request.any(&[1, 2, 2, SAMPLES], |sample| sample.has(1, VARINT));
    Evidence::strong_if(has_samples && (has_strings || has_time)).or_weak_if(has_stacks)
}
