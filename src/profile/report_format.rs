//! What the writer and the reader of a JSON report share.

use serde::{Deserialize, Serialize};

use crate::count::cost::CostBasis;

/// The version of the JSON report that this release writes, and the newest that it reads.
pub const REPORT_VERSION: u64 = 1;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct MessageBytes {
    pub min: u64,
    pub median: u64,
    pub max: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct TotalCost {
    #[serde(flatten)]
    pub basis: CostBasis,
    pub compressed_bytes: u64,
}
