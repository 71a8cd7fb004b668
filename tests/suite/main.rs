//! The integration tests, as one program so that they link once.

// Without the command line, only the tests of the library are left to use the helpers.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod front_ends;
mod inputs;
mod inside;
mod layers;
mod model;
mod random;
mod released;
mod requests;
mod root_types;
mod sound_readings;
mod support;
mod wrapped_fields;
mod wrappers;

// These run the program.
#[cfg(feature = "cli")]
mod advice;
#[cfg(feature = "cli")]
mod archives;
#[cfg(feature = "cli")]
mod audits;
#[cfg(feature = "cli")]
mod baselines;
#[cfg(feature = "cli")]
mod costs;
#[cfg(feature = "cli")]
mod documentation;
#[cfg(feature = "cli")]
mod external;
#[cfg(feature = "cli")]
mod first_screen;
#[cfg(feature = "cli")]
mod folders;
#[cfg(feature = "cli")]
mod formats;
#[cfg(feature = "cli")]
mod gates;
#[cfg(feature = "cli")]
mod golden;
#[cfg(feature = "cli")]
mod growth;
#[cfg(feature = "cli")]
mod guards;
#[cfg(feature = "cli")]
mod keys;
#[cfg(feature = "cli")]
mod library;
#[cfg(feature = "cli")]
mod limits;
#[cfg(feature = "cli")]
mod members;
#[cfg(feature = "cli")]
mod misleading_starts;
#[cfg(feature = "cli")]
mod mixed_records;
#[cfg(feature = "cli")]
mod next_steps;
#[cfg(feature = "cli")]
mod odd_rows;
#[cfg(feature = "cli")]
mod order;
#[cfg(feature = "cli")]
mod outliers;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod properties;
#[cfg(feature = "cli")]
mod proto_files;
#[cfg(feature = "cli")]
mod recipe;
#[cfg(feature = "cli")]
mod replacing;
#[cfg(feature = "cli")]
mod reports;
#[cfg(feature = "cli")]
mod saved;
#[cfg(feature = "cli")]
mod schemas;
#[cfg(feature = "cli")]
mod shapes;
#[cfg(feature = "cli")]
mod texts;
#[cfg(feature = "cli")]
mod timeline;
#[cfg(feature = "cli")]
mod trace_keys;
#[cfg(feature = "cli")]
mod traces;
#[cfg(feature = "cli")]
mod trim;
#[cfg(feature = "cli")]
mod trim_leftovers;
#[cfg(feature = "cli")]
mod unmeasured;
#[cfg(feature = "cli")]
mod unseen;
#[cfg(feature = "cli")]
mod value_tables;
