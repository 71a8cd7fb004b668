//! Counting bytes: from an open input to a tally of raw tags.
//!
//! Each module here uses only those that are listed before it.

pub mod cost;

pub mod tally;

pub mod dialect;

pub mod plan;

pub mod probe;

pub mod transcode;

pub mod detect;

pub mod walk;
