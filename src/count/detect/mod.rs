//! Finding out from the start of an input how it is wrapped, and what type it holds.
//!
//! `opening` runs the steps in order. They work on the head, which is the first 64 KiB, and look
//! further only to settle a doubt.
//!
//! 1. `layers` takes off compression (`codec_layer`), and base64 or hex (`dump_layer`, with `lines`
//!    and `odd_lines` for a message on each line).
//! 2. `framing` finds the records, with `line_breaks` between them. `follow` tests their lengths
//!    beyond the head. `textual` finds JSON and text format, by their `names`.
//! 3. The result is a `Reading`: one way to interpret the input. Its messages are a `sample`.
//! 4. `root` chooses the type. The sample is summed up in an `outline`, each type gets a `score`
//!    against that, and `ranking` takes the best. `abridge` helps if one large field fills the head.
//!    `named_type` and `record_types` are for records whose header names a type.
//!
//! `skipped` and `buried` tell whether a file that was not read may hold messages all the same.
//!
//! Where several readings are possible, each is tried. The best is the one in which a type
//! recognises the most fields, and a tie goes to the one that parses best. See `framing::Fit`.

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
pub(crate) use self::textual::InputOrigin;
