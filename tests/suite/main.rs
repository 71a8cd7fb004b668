//! The integration tests, as one program so that they link once.

mod advice;
mod audits;
mod documentation;
mod golden;
mod inputs;
mod inside;
mod limits;
mod model;
mod order;
mod output;
mod properties;
mod random;
mod released;
mod reports;
mod schemas;
mod shapes;
mod support;
