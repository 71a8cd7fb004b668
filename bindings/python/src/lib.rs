//! The compiled half of the Python module. The other half, in `protoprofile/`, has the functions
//! that users call. It brings their arguments into the plain forms that this half takes.

mod buffer;
mod job;
mod keywords;
mod options;
mod outcome;
mod questions;
mod refusal;
mod source;

use std::ffi::OsString;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(
    protoprofile,
    Error,
    PyException,
    "Nothing could be measured, or the input is damaged."
);

/// Runs the command line, and returns its exit code. It takes over the signals of the process.
#[pyfunction]
fn run_command(words: Vec<OsString>) -> u8 {
    /// The exit code of a Rust program that panics. Python's code, 1, would mean over budget.
    const PANICKED: u8 = 101;
    std::panic::catch_unwind(|| protoprofile::cli::run(words)).unwrap_or(PANICKED)
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        Error,
        options::LoadedSchema,
        outcome::Outcome,
        questions::{advise, baseline, check, diff, merge, profile, trim},
        run_command,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        protoprofile::guard_memory();
        Ok(())
    }
}
