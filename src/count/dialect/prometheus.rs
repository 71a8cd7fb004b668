//! Prometheus's remote-write requests, of both versions.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::reading::{PAIR_KEY, integers, payloads};
use super::series::{MetricsFormat, Series, SeriesLabel, field_bytes};
use super::string_table::{Lookup, Reference, StringTable, Strings};
use super::table::{Table, Tables};
use super::{
    Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload, Slot, Tracking,
};
use crate::base::wire::{VARINT, varint_len};
use crate::count::cost::Cost;

const REQUEST_1: &str = "prometheus.WriteRequest";
const REQUEST_2: &str = "io.prometheus.write.v2.Request";
const SERIES_2: &str = "io.prometheus.write.v2.TimeSeries";
const SYMBOLS_FIELD: &str = "io.prometheus.write.v2.Request.symbols";
const NAME_LABEL: &[u8] = b"__name__";
const METRIC: Slot = Slot(0);
// In a request of version 1.
const TIMESERIES_1: u32 = 1;
// In a request of version 2.
const SYMBOLS: u32 = 4;
const TIMESERIES_2: u32 = 5;
// In a series of either version.
const LABELS: u32 = 1;

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new(REQUEST_1, version_1), KnownRoot::new(REQUEST_2, version_2)],
    noun: "Prometheus remote write",
    is_sent_singly: true,
    sent_with: &[Cost::SNAPPY],
    metrics: &[
        MetricsFormat {
            root: REQUEST_1,
            noun: "label",
            field: "prometheus.WriteRequest.timeseries",
            read: read_series_1,
        },
        MetricsFormat {
            root: REQUEST_2,
            noun: "label",
            field: "io.prometheus.write.v2.Request.timeseries",
            read: read_series_2,
        },
    ],
    keys: &[
        NamedKey::new(
            "metric",
            "series, by the name of their metric",
            &[
                KeySpec::Field(r#"prometheus.TimeSeries.labels["__name__"].value"#),
                KeySpec::Tracked(SERIES_2, METRIC),
            ],
        ),
        NamedKey::new(
            "label",
            "the labels of version 1, by their name",
            &[KeySpec::Field("prometheus.Label.name")],
        ),
    ],
    hints: &[
        Hint::by("prometheus.TimeSeries", "Series", "See which metrics", "metric"),
        Hint::by(SERIES_2, "Series", "See which metrics", "metric"),
        Hint::by("prometheus.Label", "Labels", "See which", "label"),
    ],
    tracking: Some(Tracking::plain(&[REQUEST_2], &[], |wanted, _| SYMBOL_TABLE.tracker(wanted))),
    needed_by_rest: &[SYMBOLS_FIELD],
    tables: Some(Tables {
        roots: &[REQUEST_2],
        all: &[Table::of_strings(
            SYMBOLS_FIELD,
            &[
                "io.prometheus.write.v2.TimeSeries.labels_refs",
                "io.prometheus.write.v2.Exemplar.labels_refs",
                "io.prometheus.write.v2.Metadata.help_ref",
                "io.prometheus.write.v2.Metadata.unit_ref",
            ],
        )],
    }),
    ..Dialect::PLAIN
};

const SYMBOL_TABLE: StringTable = StringTable {
    strings: &[SYMBOLS],
    references: &[Reference {
        path: &[TIMESERIES_2],
        slot: METRIC,
        lookup: Lookup::With(metric_name),
    }],
};

/// The value of the `__name__` label of a version 2 series. Its labels are a flat list of indexes
/// into `symbols`: a name, its value, the next name, and so on.
fn metric_name<'a>(series: &'a [u8], symbols: &Strings<'a>) -> Option<&'a [u8]> {
    let mut indexes = integers(series, LABELS);
    loop {
        let name = indexes.next()?;
        let value = indexes.next()?;
        if symbols.at(name) == Some(NAME_LABEL) {
            return symbols.at(value);
        }
    }
}

fn read_series_1<'m>(request: &'m [u8], take: &mut dyn FnMut(Series<'m>)) {
    for series in payloads(request, TIMESERIES_1) {
        take(Series::with_pairs(0, series, LABELS));
    }
}

/// A label's size is that of its two indexes. The first label to use a symbol as its value is also
/// charged that symbol's bytes, since dropping all labels that use it would drop the symbol too.
/// A series with an index beyond the symbols is skipped.
fn read_series_2<'m>(request: &'m [u8], take: &mut dyn FnMut(Series<'m>)) {
    let symbols = Vec::from_iter(payloads(request, SYMBOLS));
    let hashes = Vec::from_iter(symbols.iter().map(|symbol| xxh3_64(symbol)));
    let mut is_counted = vec![false; symbols.len()];
    'series: for message in payloads(request, TIMESERIES_2) {
        let mut series = Series { metric: 0, bytes: field_bytes(message), labels: Vec::new() };
        let mut indexes = integers(message, LABELS);
        while let (Some(name), Some(value)) = (indexes.next(), indexes.next()) {
            if name.max(value) >= symbols.len() as u64 {
                continue 'series;
            }
            let mut bytes = varint_len(name) + varint_len(value);
            let name = name as usize;
            let value = value as usize;
            if !is_counted[value] {
                is_counted[value] = true;
                bytes += field_bytes(symbols[value]);
                series.bytes += field_bytes(symbols[value]);
            }
            let hash = xxh3_64_with_seed(&hashes[value].to_le_bytes(), hashes[name]);
            series.labels.push(SeriesLabel { name: symbols[name], hash, bytes });
        }
        take(series);
    }
}

/// Each series has a label for the name of its metric. Metadata is sent in requests of its own.
fn version_1(request: PartialPayload) -> Evidence {
    const METADATA: u32 = 3;
    let is_all_metadata = request.fields().all(|(tag, _)| tag.number() == METADATA)
        && request.any(&[METADATA], is_metadata);
    let is_name_label = |name: PartialPayload| name.0 == NAME_LABEL;
    Evidence::strong_if(
        is_all_metadata || request.any(&[TIMESERIES_1, LABELS, PAIR_KEY], is_name_label),
    )
}

/// Metadata has a type, a name such as `http_requests`, and a help text of several words.
fn is_metadata(entry: PartialPayload) -> bool {
    const TYPE: u32 = 1;
    const NAME: u32 = 2;
    const HELP: u32 = 4;
    entry.has(TYPE, VARINT)
        && entry.any(&[NAME], |name| name.is_identifier() && name.0.contains(&b'_'))
        && entry.any(&[HELP], |help| help.is_text() && help.0.contains(&b' '))
}

/// The first symbol is empty, and another is `__name__`, the label that names a metric.
fn version_2(request: PartialPayload) -> Evidence {
    let is_name_label = |symbol: PartialPayload| symbol.0 == NAME_LABEL;
    Evidence::strong_if(request.first_is_empty(SYMBOLS) && request.any(&[SYMBOLS], is_name_label))
}
