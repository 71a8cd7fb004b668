//! The event files of TensorBoard.

use super::{Dialect, Evidence, Hint, KeySpec, KnownRoot, NamedKey, PartialPayload};
use crate::base::wire::{FIXED64, Tag};

pub static DIALECT: Dialect = Dialect {
    roots: &[KnownRoot::new("tensorflow.Event", evidence)],
    noun: "TensorBoard events",
    keys: &[NamedKey::new(
        "tag",
        "summaries, by their tag",
        &[KeySpec::Field("tensorflow.Summary.Value.tag")],
    )],
    hints: &[Hint::by("tensorflow.Summary.Value", "Summaries", "See which", "tag")],
    ..Dialect::PLAIN
};

/// The first event of a file gives its version. The others have a time in seconds, and most a tag.
fn evidence(event: PartialPayload) -> Evidence {
    const WALL_TIME: Tag = Tag::new(1, FIXED64);
    const FILE_VERSION: &[u32] = &[3];
    /// This is `summary.value.tag`.
    const SUMMARY_TAG: &[u32] = &[5, 1, 1];
    let is_recent = |time: PartialPayload| {
        let seconds = time.0.try_into().map_or(0.0, f64::from_le_bytes);
        PartialPayload::is_recent(seconds as u64)
    };
    let has_time = event.fields().any(|(tag, time)| tag == WALL_TIME && is_recent(time));
    let is_summary = has_time && event.any(SUMMARY_TAG, PartialPayload::is_text);
    let gives_version = event.any(FILE_VERSION, |version| version.0.starts_with(b"brain.Event:"));
    Evidence::strong_if(is_summary || gives_version)
}
