//! Questions asked of profiles: plain data in, plain data out.

pub mod advice;
#[cfg(feature = "cli")]
pub mod budget;
pub mod diff;
pub mod hint;
pub mod snapshot;
pub mod top;
pub mod trim;
pub mod view;
