//! The timeline of a JSON report. It is only written: a reader rebuilds it from the report's `fields`.

use serde::Serialize;

use crate::profile::{Profile, Sizes};

#[derive(Serialize)]
pub struct WindowRow {
    window: String,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    compressed_bytes: Option<u64>,
    values: Vec<WindowValueRow>,
}

#[derive(Serialize)]
struct WindowValueRow {
    value: String,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    compressed_bytes: Option<u64>,
}

impl WindowRow {
    pub fn all_of(profile: &Profile) -> Option<Vec<Self>> {
        let compressed = |sizes: Sizes| profile.cost.map(|_| sizes.compressed_bytes);
        let mut rows = Vec::new();
        for window in profile.timeline()?.windows {
            let values = window.values.iter().map(|&(label, sizes)| WindowValueRow {
                value: label.text().into(),
                bytes: sizes.bytes,
                compressed_bytes: compressed(sizes),
            });
            rows.push(Self {
                window: window.start.text().into(),
                bytes: window.sizes.bytes,
                compressed_bytes: compressed(window.sizes),
                values: values.collect(),
            });
        }
        Some(rows)
    }
}
