//! The compiled half of the Python module. The other half, in `protoprofile/`, has the functions
//! that users call. It brings their arguments into the plain forms that this half takes.

mod job;
mod keywords;
mod options;
mod outcome;
mod questions;
mod source;

#[expect(dead_code, reason = "Python has the `main` function")]
#[path = "../../../src/bin/protoprofile/main.rs"]
mod command_line;

use std::ffi::OsString;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

// The modules of the command line find each other at the root of their crate.
use self::command_line::*;

pyo3::create_exception!(
    protoprofile,
    Error,
    PyException,
    "Nothing could be measured, or the input is damaged."
);

/// Runs the command line, and returns its exit code. It takes over the signals of the process.
#[pyfunction]
fn run_command(words: Vec<OsString>) -> u8 {
    /// The exit code of a Rust program that panics. Python's own would read as a breached budget.
    const PANICKED: u8 = 101;
    std::panic::catch_unwind(|| exit_code_of(words)).unwrap_or(PANICKED)
}

#[pymodule]
mod _native {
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
}
