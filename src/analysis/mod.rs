//! Questions asked of profiles: plain data in, plain data out.
//!
//! The library uses a part of `snapshot`, `top` and `view`, and the command line all of them.

#[cfg(feature = "cli")]
pub mod advice;
#[cfg(feature = "cli")]
pub mod budget;
mod comparison;
pub mod diff;
#[cfg(feature = "cli")]
pub mod hint;
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub mod snapshot;
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub mod top;
#[cfg(feature = "cli")]
pub mod trim;
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub mod view;

pub use self::comparison::{Comparison, PathChange};
