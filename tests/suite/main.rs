//! The integration tests, as one program so that they link once.

mod advice;
mod audits;
mod costs;
mod documentation;
mod golden;
mod guards;
mod inputs;
mod inside;
mod limits;
mod model;
mod order;
mod output;
mod properties;
mod proto_files;
mod random;
mod released;
mod reports;
mod root_types;
mod schemas;
mod shapes;
mod support;
mod trim;
mod wrappers;
