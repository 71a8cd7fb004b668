//! The JSON formats. Scripts read them, so keys may be added but never changed. Each has a version
//! of its own. The report, which is also read back, is in `store`.

mod commands;
mod diff;
mod marked;

pub use self::commands::{advice, check, trim, types};
pub use self::diff::diff;
pub use self::marked::GENERATOR;
