//! How a walk does its work. None of these settings changes the result.

use super::vectors::Vectors;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    pub batch_bytes: usize,
    pub vectors: Vectors,
}
