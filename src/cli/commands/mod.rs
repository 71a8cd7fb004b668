//! One file for each command.

pub mod advise;
pub mod check;
pub mod diff;
pub mod manual;
pub mod report;
pub mod trim;
pub mod types;
