//! From the library's errors to `protoprofile.Error`.

use std::io;

use protoprofile::cli::Failure;
use protoprofile::printable;
use pyo3::PyErr;

use crate::keywords::Keywords;

/// The message of a `protoprofile.Error`.
pub struct Refusal(pub String);

pub type Result<T> = std::result::Result<T, Refusal>;

impl From<protoprofile::Error> for Refusal {
    fn from(error: protoprofile::Error) -> Self {
        Self(error.remark().worded(&Keywords))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.to_string())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<Refusal> for PyErr {
    fn from(refusal: Refusal) -> Self {
        crate::Error::new_err(printable(&refusal.0))
    }
}
