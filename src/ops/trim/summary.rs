//! What a trim has removed, and what it has kept although the patterns asked to drop it.

use std::fmt;

use crate::base::text::counted;
use crate::count::cost::CompressedSize;
use crate::profile::Sizes;

#[derive(Debug, Default)]
pub struct Summary {
    /// What was removed for each pattern. Bytes that several patterns match count in each.
    pub dropped: Vec<NamedAmount>,
    /// The entries of tables that only those matches used.
    pub also_dropped: Vec<NamedAmount>,
    pub kept: Vec<(NamedAmount, KeptReason)>,
}

impl Summary {
    /// Moves the matches that a mender kept from `self.dropped` to `self.kept`. `kept` has an
    /// element for each pattern.
    pub(super) fn move_to_kept(&mut self, kept: &[Sizes]) {
        for (dropped, kept) in self.dropped.iter_mut().zip(kept) {
            if kept.bytes == 0 {
                continue;
            }
            dropped.count = dropped.count.saturating_sub(kept.count);
            dropped.bytes = dropped.bytes.saturating_sub(kept.bytes);
            let name = dropped.name.clone();
            self.kept.push((
                NamedAmount { name, count: kept.count, bytes: kept.bytes },
                KeptReason::Needed,
            ));
        }
    }

    /// The warning that some table entries stay, although only the matches are known to use them.
    pub(super) fn warning_about_tables(&self) -> Option<String> {
        let mut first_reason = None;
        let mut bytes = 0;
        for (portion, why) in &self.kept {
            if matches!(why, KeptReason::MayBeNeeded | KeptReason::PastDepth) {
                first_reason.get_or_insert(why);
                bytes += portion.bytes;
            }
        }
        let why = first_reason?;
        let bytes = counted(bytes, "byte");
        Some(format!("what only the matches used stays in the tables ({bytes}), since {why}"))
    }
}

/// How often something occurs, and its size. The name is a pattern, a path or a table's field.
#[derive(Debug, PartialEq)]
pub struct NamedAmount {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
}

/// Why something has stayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum KeptReason {
    Needed,
    /// Unknown fields or damage could refer to these entries of a table.
    MayBeNeeded,
    /// These entries of a table lie deeper than the walk has looked.
    PastDepth,
    Damaged,
}

impl fmt::Display for KeptReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Needed => "the rest needs it",
            Self::MayBeNeeded => "unknown or damaged fields may refer to it",
            Self::PastDepth => "it lies past the limit on depth",
            Self::Damaged => "it is damaged, and may hold a match",
        })
    }
}

/// The size by one codec, before and after.
#[derive(Debug)]
pub struct CompressedSavings {
    pub before: CompressedSize,
    pub bytes_after: u64,
}
