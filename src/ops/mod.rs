//! Questions asked of profiles: plain data in, plain data out.
//!
//! The library uses a part of `snapshot`, `top` and `view`, and the command line all of them.

pub mod advice;
pub mod budget;
mod comparison;
pub mod diff;
pub mod hint;
pub mod snapshot;
pub mod top;
pub mod trim;
pub mod view;

pub use self::comparison::{Comparison, PathChange};
