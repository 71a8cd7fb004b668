//! Measuring how much of the matches stays in a trace. A mender keeps a match, or a part of one, if
//! the rest of the trace needs it.
//!
//! If a packet shrinks by less than the size of the matches in it, the difference has stayed.

use super::dropped_paths::Decision;
use super::matches::Matches;
use crate::count::probe::{ByteRole, Mark};
use crate::profile::{RowId, Sizes};

pub struct KeptMatches<'a> {
    matches: &'a Matches,
    /// For each pattern, the matched bytes that have stayed. A match adds to `count` only if its
    /// packet did not shrink at all.
    pub kept: Vec<Sizes>,
    /// The rows of the dropped messages that have been entered and not left.
    open: Vec<RowId>,
    /// The bytes of the current packet that any pattern matches.
    matched_bytes: u64,
    /// What each pattern matches in the current packet.
    matched: Vec<Sizes>,
}

impl<'a> KeptMatches<'a> {
    pub fn new(matches: &'a Matches) -> Self {
        let nothing = vec![Sizes::default(); matches.is_dropped_by.len()];
        Self {
            matches,
            kept: nothing.clone(),
            open: Vec::new(),
            matched_bytes: 0,
            matched: nothing,
        }
    }

    /// Takes the next `mark` of the current packet, whose node has this `decision`.
    #[inline]
    pub fn take(&mut self, mark: Mark, decision: &Decision) {
        if !decision.is_dropped {
            return;
        }
        let Some(row) = decision.row else { return };
        self.matched_bytes += u64::from(mark.length);
        let begins_field = matches!(mark.role, ByteRole::Enter | ByteRole::Leaf);
        let parent = self.open.last().copied();
        for (sizes, is_dropped) in self.matched.iter_mut().zip(&self.matches.is_dropped_by) {
            if is_dropped[row] {
                let is_nested_in_match = parent.is_some_and(|parent| is_dropped[parent]);
                sizes.bytes += u64::from(mark.length);
                sizes.count += u64::from(begins_field && !is_nested_in_match);
            }
        }
        if mark.role == ByteRole::Enter {
            self.open.push(row);
        } else if mark.role == ByteRole::Leave {
            self.open.pop();
        }
    }

    /// Ends a packet that has shrunk by `gone_bytes`. If several patterns match in it, they share
    /// what has stayed in proportion to their bytes.
    pub fn end_packet(&mut self, gone_bytes: u64) {
        let stayed = self.matched_bytes.saturating_sub(gone_bytes);
        for (kept, matched) in self.kept.iter_mut().zip(&mut self.matched) {
            let matched = std::mem::take(matched);
            if stayed > 0 {
                let share = u128::from(stayed) * u128::from(matched.bytes);
                kept.bytes += (share / u128::from(self.matched_bytes)) as u64;
            }
            if gone_bytes == 0 {
                kept.count += matched.count;
            }
        }
        self.matched_bytes = 0;
        self.open.clear();
    }
}
