//! OpenTelemetry's export requests.

use super::reading::{PAIR_KEY, PAIR_VALUE, last_payload, nested_payloads, payloads};
use super::series::{MetricsFormat, Series, hash_of_fields};
use super::string_table::{Lookup, Reference, StringTable, Strings};
use super::table::{Table, Tables};
use super::{
    Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload, Slot, Tracking,
};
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
const INDEXED_KEY: &str = "opentelemetry.proto.profiles.v1development.KeyValueAndUnit.key_strindex";
// The slots for keys whose values a request of profiles keeps in its string table.
const SERVICE_SLOT: Slot = Slot(0);
const ATTRIBUTE_SLOT: Slot = Slot(1);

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
    metrics: &[MetricsFormat {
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
            alternative: Some("attribute"),
            splits: &SERVICES,
        },
        NamedKey::new(
            "attribute",
            "attributes, by their key",
            &[KeySpec::Field(KEY), KeySpec::Field(INDEXED_KEY)],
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
        &[(KEY, ATTRIBUTE_SLOT), (INDEXED_KEY, ATTRIBUTE_SLOT)],
        |wanted, _| PROFILE_STRINGS.tracker(wanted),
    )),
    needed_by_rest: &["opentelemetry.proto.profiles.v1development.ProfilesDictionary.string_table"],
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

// Every kind of request is laid out alike. It has a group for each resource, which has a group for
// each scope, which has the items: spans, metrics, log records or profiles.
const BY_RESOURCE: u32 = 1;
const RESOURCE: u32 = 1;
const BY_SCOPE: u32 = 2;
const SCOPE: u32 = 1;
const ITEMS: u32 = 2;
const ITEM_PATH: &[u32] = &[BY_RESOURCE, BY_SCOPE, ITEMS];
const RESOURCE_ATTRIBUTES: u32 = 1;
const SCOPE_ATTRIBUTES: u32 = 3;
// In a request of profiles, and in its dictionary.
const DICTIONARY: u32 = 2;
const STRING_TABLE: u32 = 5;
const ATTRIBUTE_TABLE: u32 = 6;
/// In `KeyValue`, the index of a key that is in the dictionary.
const KEY_INDEX: u32 = 3;

const PROFILE_STRINGS: StringTable = StringTable {
    strings: &[DICTIONARY, STRING_TABLE],
    references: &[
        Reference { path: &[BY_RESOURCE], slot: SERVICE_SLOT, lookup: Lookup::With(service_name) },
        attribute_keys(&[BY_RESOURCE, RESOURCE, RESOURCE_ATTRIBUTES], KEY_INDEX),
        attribute_keys(&[BY_RESOURCE, BY_SCOPE, SCOPE, SCOPE_ATTRIBUTES], KEY_INDEX),
        attribute_keys(&[DICTIONARY, ATTRIBUTE_TABLE], PAIR_KEY),
    ],
};

const fn attribute_keys(path: &'static [u32], index_field: u32) -> Reference {
    Reference { path, slot: ATTRIBUTE_SLOT, lookup: Lookup::Index(index_field) }
}

/// The `service.name` of a resource. An attribute's key and value may each be a string, or an index
/// into `strings`.
fn service_name<'a>(of_resource: &'a [u8], strings: &Strings<'a>) -> Option<&'a [u8]> {
    // In `AnyValue`.
    const STRING: u32 = 1;
    const STRING_INDEX: u32 = 8;
    let key_of = |pair| strings.named_by(pair, KEY_INDEX).or(last_payload(pair, PAIR_KEY));
    let attributes = nested_payloads(of_resource, RESOURCE, RESOURCE_ATTRIBUTES);
    let attribute = attributes.filter(|pair| key_of(pair) == Some(b"service.name")).last()?;
    let value = last_payload(attribute, PAIR_VALUE)?;
    strings.named_by(value, STRING_INDEX).or(last_payload(value, STRING))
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
    KeySpec::Tracked("opentelemetry.proto.profiles.v1development.ResourceProfiles", SERVICE_SLOT),
];

// In a metric.
const METRIC_NAME: u32 = 1;
const METRIC_UNIT: u32 = 3;
/// One pair each for gauge, sum, histogram, exponential histogram and summary: its field number in
/// `Metric`, and the field number of the attributes in its data points.
const METRIC_KINDS: [(u32, u32); 5] = [(5, 7), (7, 7), (9, 9), (10, 1), (11, 7)];
/// In each of those kinds.
const DATA_POINTS: u32 = 1;

/// Calls `take` with the series of each data point. Only points of equal metrics, scopes and
/// resources can merge, wherever in the request they lie.
fn read_series<'m>(request: &'m [u8], take: &mut dyn FnMut(Series<'m>)) {
    const SCOPE_NAME_AND_VERSION: &[u32] = &[1, 2];
    for of_resource in payloads(request, BY_RESOURCE) {
        let resource = last_payload(of_resource, RESOURCE).unwrap_or_default();
        let resource_hash = Series::with_pairs(0, resource, RESOURCE_ATTRIBUTES).identity();
        for of_scope in payloads(of_resource, BY_SCOPE) {
            let scope = last_payload(of_scope, SCOPE).unwrap_or_default();
            let name_hash = hash_of_fields(resource_hash, scope, SCOPE_NAME_AND_VERSION);
            let scope_hash = Series::with_pairs(name_hash, scope, SCOPE_ATTRIBUTES).identity();
            for metric in payloads(of_scope, ITEMS) {
                read_points(metric, scope_hash, take);
            }
        }
    }
}

fn read_points<'m>(metric: &'m [u8], scope_hash: u64, take: &mut dyn FnMut(Series<'m>)) {
    let metric_hash = hash_of_fields(scope_hash, metric, &[METRIC_NAME, METRIC_UNIT]);
    for (kind, attributes) in METRIC_KINDS {
        for point in nested_payloads(metric, kind, DATA_POINTS) {
            take(Series::with_pairs(metric_hash ^ u64::from(kind), point, attributes));
        }
    }
}

/// A span has a trace id of 16 bytes, and a span id of 8. If it has no span id, its trace id must
/// not be text, since a name may have 16 bytes too.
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
    Evidence::strong_if(request.any(ITEM_PATH, has_ids))
}

/// A metric has a name, and points with a time.
fn metrics(request: PartialPayload) -> Evidence {
    const POINT_TIME: u32 = 3;
    let has_points = |is_point: fn(PartialPayload) -> bool| {
        request.any(ITEM_PATH, |metric| {
            metric.has_text(METRIC_NAME)
                && METRIC_KINDS.iter().any(|&(kind, _)| metric.any(&[kind, DATA_POINTS], is_point))
        })
    };
    let has_timed_points = has_points(|point| point.has(POINT_TIME, FIXED64));
    Evidence::strong_if(has_timed_points).or_weak_if(has_points(|_| true))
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
    Evidence::strong_if(request.any(ITEM_PATH, has_time))
        .or_weak_if(request.any(ITEM_PATH, has_severity))
}

/// A profile has samples, and a time or a dictionary whose first string is empty.
fn profiles(request: PartialPayload) -> Evidence {
    // In a profile.
    const SAMPLES: u32 = 2;
    const TIME: u32 = 3;
    // In a sample.
    const STACK_INDEX: u32 = 1;
    let has_samples = request.any(ITEM_PATH, |profile| profile.has(SAMPLES, LENGTH));
    let has_strings = request.any(&[DICTIONARY], |tables| tables.first_is_empty(STRING_TABLE));
    let has_time = request.any(ITEM_PATH, |profile| profile.has_time(TIME));
    let has_stack = |sample: PartialPayload| sample.has(STACK_INDEX, VARINT);
    let has_stacks = request.any(ITEM_PATH, |profile| profile.any(&[SAMPLES], has_stack));
    Evidence::strong_if(has_samples && (has_strings || has_time)).or_weak_if(has_stacks)
}
