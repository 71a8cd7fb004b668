//! Finding out from the start of an input how it is wrapped, and what type it holds.

mod abridge;
mod buried;
mod follow;
mod framing;
mod layers;
mod line_breaks;
mod lines;
mod named_type;
mod names;
mod odd_lines;
mod opening;
mod outline;
mod ranking;
mod reading;
mod record_types;
mod root;
mod sample;
mod score;
mod skipped;
mod textual;
mod wrappers;

pub(crate) use self::opening::open;
pub(crate) use self::ranking::TypeChoice;
pub(crate) use self::reading::Reading;
pub(crate) use self::record_types::RecordTypes;
pub(crate) use self::root::Candidates;
pub(crate) use self::score::Score;
pub(crate) use self::skipped::{Doubt, SkippedFile};
pub(crate) use self::textual::Membership;
pub(crate) use self::wrappers::Wrappers;
