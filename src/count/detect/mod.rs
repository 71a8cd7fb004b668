//! Finding out from the start of an input how it is wrapped, and what type it holds.
//!
//! `opening` runs the steps in order. `layers` takes off compression and dumps, which are base64 or
//! hex. `framing` finds the records, and `textual` finds JSON and text format. The result is a
//! `Reading`: one way to interpret the input. `root` then chooses its type. Most of that works on
//! the head, which is the first 64 KiB, and looks further only to settle a doubt.
//!
//! Where several readings are possible, each is tried, and the one with the best `Fit` wins. Fits
//! are compared by the number of fields that a type recognises, and then by the `Soundness` of the
//! head. From worst to best, that is `Broken`, `Unproven` if it is mostly one truncated field,
//! `Likely` if half of it parses, and `Exact` if it parses to the end of the input.

mod abridge;
mod buried;
mod codec_layer;
mod dump_layer;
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

pub(crate) use self::layers::Wrappers;
pub(crate) use self::opening::open;
pub(crate) use self::ranking::TypeChoice;
pub(crate) use self::reading::Reading;
pub(crate) use self::record_types::RecordTypes;
pub(crate) use self::root::Candidates;
pub(crate) use self::score::Score;
pub(crate) use self::skipped::{Doubt, SkippedFile};
pub(crate) use self::textual::Membership;
