//! What each result shows, and which formats it has. `parts`, `sizes` and `changes` are shared.

mod advice;
mod changes;
mod check;
mod diff;
mod hint;
mod outliers;
mod parts;
mod report;
mod sizes;
mod timeline;
mod trim;
mod types;
