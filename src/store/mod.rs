//! The results that users store: saved profiles and JSON reports. Every later release reads them.

pub mod json_layout;
mod method;
pub mod report;
pub mod saved;

pub use self::method::{MeasurementMethod, type_or_raw};
