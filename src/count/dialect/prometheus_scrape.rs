//! The response of a target that Prometheus scrapes.

use super::reading::payloads;
use super::series::{MetricsFormat, Series, hash_of_fields};
use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload};
use crate::count::cost::Cost;

const FAMILY: &str = "io.prometheus.client.MetricFamily";
// In a family.
const NAME: u32 = 1;
const TYPE: u32 = 3;
const METRIC: u32 = 4;

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new(FAMILY, evidence)],
    noun: "Prometheus scrapes",
    sent_with: &[Cost::GZIP],
    metrics: &[MetricsFormat {
        root: FAMILY,
        noun: "label",
        field: "io.prometheus.client.MetricFamily.metric",
        read: read_series,
    }],
    keys: &[
        NamedKey::new(
            "metric",
            "families of metrics, by their name",
            &[KeySpec::Field("io.prometheus.client.MetricFamily.name")],
        ),
        NamedKey::new(
            "label",
            "labels, by their name",
            &[KeySpec::Field("io.prometheus.client.LabelPair.name")],
        ),
    ],
    hints: &[
        Hint::by("io.prometheus.client.Metric", "Metrics", "See which metrics", "metric"),
        Hint::by("io.prometheus.client.LabelPair", "Labels", "See which", "label"),
    ],
    ..Dialect::PLAIN
};

fn read_series<'m>(family: &'m [u8], take: &mut dyn FnMut(Series<'m>)) {
    const LABEL: u32 = 1;
    let metric = hash_of_fields(0, family, &[NAME]);
    for series in payloads(family, METRIC) {
        take(Series::with_pairs(metric, series, LABEL));
    }
}

/// A family has a name and a type, and metrics whose value lies in the field for that type.
fn evidence(family: PartialPayload) -> Evidence {
    /// For each type, the field of a metric that holds its value. The types are, from 0: a counter,
    /// a gauge, a summary, an untyped value and two kinds of histogram.
    const VALUE_FIELDS: [u32; 6] = [3, 2, 4, 5, 7, 7];
    let value_field =
        family.integer(TYPE).and_then(|kind| VALUE_FIELDS.get(usize::try_from(kind).ok()?));
    let Some(&value_field) = value_field else { return Evidence::None };
    let has_value = family.any(&[METRIC, value_field], |value| value.fields().next().is_some());
    Evidence::strong_if(has_value && family.any(&[NAME], PartialPayload::is_text_without_spaces))
}
