//! What every other layer builds on: the wire format, text, paths and their patterns, codecs, and
//! the way in which the library tells its user something.

pub mod as_text;
pub mod compression;
pub mod error;
pub mod interner;
pub mod locking;
pub mod memory;
pub mod name_glob;
pub mod path;
pub mod pattern;
pub mod placeholder;
pub mod prefetch;
pub mod remark;
pub mod setting;
pub mod similar_warnings;
pub mod spawning;
pub mod text;
pub mod waiting;
pub mod wire;
