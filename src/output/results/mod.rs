//! What each result shows, and which formats it has.
//!
//! `report`, `diff`, `check`, `advice`, `trim` and `types` each render the result of one command.
//! The other files build pieces for them.

mod advice;
mod changes;
mod check;
mod common;
mod diff;
mod hint;
mod outliers;
mod report;
mod sizes;
mod timeline;
mod trim;
mod types;
