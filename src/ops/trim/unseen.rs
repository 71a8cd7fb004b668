//! What a trim says about bytes that may hold a match, and that no pattern drops.

use std::cmp::Reverse;

use super::matches::Matches;
use super::summary::{KeptReason, NamedAmount};
use crate::base::path::{self, Label};
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::profile::unseen::{Reason, RowOrFile, Unseen};
use crate::profile::{Origin, Profile, RowId};

/// The unseen bytes of one pattern that would be in the result.
pub struct RemainingUnseen<'u> {
    profile: &'u Profile,
    matches: &'u Matches,
    pattern: &'u Pattern,
    unseen: Vec<&'u Unseen>,
}

fn row_of(unseen: &Unseen) -> Option<RowId> {
    match unseen.found_in {
        RowOrFile::Row(id) => Some(id),
        RowOrFile::File(_) => None,
    }
}

impl<'u> RemainingUnseen<'u> {
    pub fn new(
        profile: &'u Profile,
        matches: &'u Matches,
        pattern: &'u Pattern,
        all: &'u [Unseen],
    ) -> Self {
        let stays = |unseen: &&Unseen| !row_of(unseen).is_some_and(|id| matches.is_dropped[id]);
        Self { profile, matches, pattern, unseen: all.iter().filter(stays).collect() }
    }

    /// Takes out the damaged bytes. They are listed as kept, and only a lenient trim writes them.
    pub fn take_damage(&mut self) -> Vec<(NamedAmount, KeptReason)> {
        let mut damage = Vec::new();
        for unseen in self.unseen.extract_if(.., |unseen| unseen.reason == Reason::Damaged) {
            let name = match &unseen.found_in {
                RowOrFile::Row(id) => self.profile.rows.path_of(*id),
                RowOrFile::File(name) => name.clone(),
            };
            let portion =
                NamedAmount { name, count: unseen.sizes.count, bytes: unseen.sizes.bytes };
            damage.push((portion, KeptReason::Damaged));
        }
        damage
    }

    /// Takes out the groups of categories, such as `ipc,toplevel`, and returns the warning that they
    /// stay. Dropping `ipc` leaves that one, as a recording without `ipc` would.
    pub fn take_groups(&mut self) -> Option<Remark> {
        let is_group = |unseen: &mut &Unseen| match unseen.reason {
            Reason::InGroup { group, .. } => self.profile.is_category(group),
            _ => false,
        };
        let groups = Vec::from_iter(self.unseen.extract_if(.., is_group));
        let largest = groups.iter().max_by_key(|group| group.sizes.bytes)?;
        let bytes: u64 = groups.iter().map(|group| group.sizes.bytes).sum();
        Some(remark![
            Setting::Drop.with(self.pattern),
            format!(" leaves {} in groups: ", counted(bytes, "byte")),
            largest.describe(Some(self.profile)),
        ])
    }

    /// A sentence with the amount, the worst place and the way out, unless nothing is left.
    pub fn describe(&self) -> Option<Remark> {
        let worst = self.unseen.iter().max_by_key(|one| one.severity())?;
        let bytes: u64 = self.unseen.iter().map(|unseen| unseen.sizes.bytes).sum();
        let mut amount = counted(bytes, "byte");
        if self.unseen.len() > 1 {
            amount += &format!(" in {}", counted(self.unseen.len(), "place"));
        }
        let mut sentence = remark![
            Setting::Drop.with(self.pattern),
            format!(" may have matches in {amount} that would stay: "),
            worst.describe(Some(self.profile)),
        ];
        if let Some(pattern) = row_of(worst).and_then(|id| self.pattern_to_drop(id)) {
            sentence = remark![sentence, ". To drop it too, add ", Setting::Drop.with(pattern)];
        }
        Some(sentence)
    }

    /// A pattern that drops the row `id`, and nothing that was seen and is to stay. Of several, this
    /// is the one that drops the most unseen rows, and then the shortest. If there is none, it
    /// is the row's own path.
    fn pattern_to_drop(&self, id: RowId) -> Option<String> {
        let rows = &self.profile.rows;
        // A row such as `(damaged)` is no field, so no pattern drops it.
        if rows[id].origin == Origin::Extra {
            return None;
        }
        let mut is_unseen = vec![false; rows.len()];
        for id in self.unseen.iter().copied().filter_map(row_of) {
            is_unseen[id..rows[id].end].fill(true);
        }
        let mut harmless = Vec::new();
        for text in spellings(&rows.labels_of(id)) {
            let Ok(pattern) = text.parse::<Pattern>() else { continue };
            let matched = rows.matches(&pattern);
            let may_go = |&row: &RowId| is_unseen[row] || self.matches.is_dropped[row];
            if matched.contains(&id) && matched.iter().all(may_go) {
                let unseen_rows = matched.iter().filter(|&&row| is_unseen[row]).count();
                harmless.push((Reverse(unseen_rows), text.len(), text));
            }
        }
        match harmless.into_iter().min() {
            Some((_, _, text)) => Some(text),
            None => Some(rows.path_of(id)),
        }
    }
}

/// Patterns that match the path with these `labels`: all of it and its last few segments, each with
/// and without the values on the way.
fn spellings(labels: &[&Label]) -> Vec<String> {
    const MOST_SEGMENTS: usize = 4;
    let is_field = |label: &&Label| matches!(label, Label::Field(_));
    let last_field = labels.iter().rposition(is_field).unwrap_or(0);
    let (way, last_segment) = labels.split_at(last_field);
    let mut without_values = Vec::from_iter(way.iter().copied().filter(is_field));
    without_values.extend(last_segment);

    let mut spellings = Vec::new();
    for labels in [labels, &without_values] {
        spellings.push(path::join(labels.iter().copied()));
        let starts = (1..labels.len()).rev().filter(|&start| is_field(&labels[start]));
        for start in starts.take(MOST_SEGMENTS) {
            spellings.push(format!("**.{}", path::join(labels[start..].iter().copied())));
        }
    }
    spellings
}
