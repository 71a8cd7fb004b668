//! Whether a trace could have been recorded without the matches, by a change to the config of its
//! recording. A config can leave out a field, a kind of data, or events by their name, but not one
//! thread or one window of time. The rest of a trace is known to keep its meaning only if a config
//! could make the same drop.

use super::matches::Matches;
use crate::base::path::Label;
use crate::base::pattern::Pattern;
use crate::base::placeholder::{NO_STATE, UNSET};
use crate::count::dialect::{Dialect, Mending};
use crate::profile::{Profile, ROOT, RowId};
use crate::schema::short_name;

/// The rows of a profile that hold the packets of traces.
pub struct TracePackets<'p> {
    profile: &'p Profile,
    pub mending: &'static Mending,
    /// The row of `Trace.packet` in each place where a trace lies.
    packet_rows: Vec<RowId>,
}

impl<'p> TracePackets<'p> {
    /// The result is `None` if the profile has no packets.
    pub fn of(profile: &'p Profile) -> Option<Self> {
        let mut mending = None;
        let mut packet_rows = Vec::new();
        for (id, row) in profile.rows.iter().enumerate() {
            if let Some(field) = row.field()
                && !row.is_value()
                && let Some(Dialect { mending: Some(found), .. }) = Dialect::of_root(&field.owner)
                && field.number == found.packet_field.number()
            {
                mending = Some(found);
                packet_rows.push(id);
            }
        }
        Some(Self { profile, mending: mending?, packet_rows })
    }

    pub fn are_all_dropped(&self, matches: &Matches) -> bool {
        self.packet_rows.iter().all(|&id| matches.is_dropped[id])
    }

    /// Whether a trace nested in another message is partly dropped. Only a root trace can be
    /// mended.
    pub fn drops_from_nested_trace(&self, matches: &Matches) -> bool {
        let rows = &self.profile.rows;
        self.packet_rows.iter().any(|&id| {
            let loses_a_part =
                !matches.is_dropped[id] && matches.is_dropped[id..rows[id].end].contains(&true);
            loses_a_part && !rows[rows[id].parent].is_root_message()
        })
    }

    /// Why no config could leave out just what `pattern` matches, if none could.
    pub fn objection_to(&self, pattern: &Pattern) -> Option<String> {
        let rows = &self.profile.rows;
        for matched in rows.matches(pattern) {
            // Skip a match outside all packets. `top..end` is the subtree of a packet row.
            if !self.packet_rows.iter().any(|&top| (top..rows[top].end).contains(&matched)) {
                continue;
            }
            let field = rows[matched].field();
            if let Some(field) = field
                && (self.mending.is_essential)(field)
            {
                let owner = short_name(&field.owner);
                return Some(format!("no config could leave out just {owner}.{}", field.name));
            }
            let is_event = field.is_some_and(|field| (self.mending.is_event)(field));
            // This tests each value that the pattern asks for, from the match up to its packet.
            let mut id = matched;
            while id != ROOT && !self.packet_rows.contains(&id) {
                if let Label::Value(value) = &rows[id].label
                    && chooses(pattern, value)
                    && let Some(part) = self.unrecordable_part(id, value, is_event)
                {
                    return Some(format!("no config could leave out {part}"));
                }
                id = rows[id].parent;
            }
        }
        None
    }

    /// Describes what is dropped if a pattern selects the `value` in the row `id`, such as "data by
    /// its thread". The result is `None` if a config could leave that out. `is_event` says whether
    /// whole events would be dropped, and not just fields in them.
    fn unrecordable_part(&self, id: RowId, value: &str, is_event: bool) -> Option<String> {
        // The values that have no key are the types of an `Any`.
        let key = self.profile.key_of(id).unwrap_or("type");
        let is_by_name = value == NO_STATE || is_one_of(key, self.mending.name_keys);
        if value == UNSET {
            return Some(format!("just the data that has no {key}"));
        }
        if is_one_of(key, self.mending.kind_keys) || (is_by_name && is_event) {
            return None;
        }
        if is_by_name {
            return Some("a field of only some events".into());
        }
        Some(format!("data by its {key}"))
    }
}

/// Whether `pattern` asks for `value`, and does not merely pass through its row.
fn chooses(pattern: &Pattern, value: &str) -> bool {
    pattern.tokens().iter().any(|token| token.matches_value(value))
}

/// Whether `key` is one of `names`. It ignores a `~regex` suffix, and a package before a name such
/// as `TrackEvent.name`.
fn is_one_of(key: &str, names: &[&str]) -> bool {
    let (key, _) = key.split_once('~').unwrap_or((key, ""));
    let is_field_with_package =
        |name: &str| name.contains('.') && key.ends_with(&format!(".{name}"));
    names.iter().any(|&name| key == name || is_field_with_package(name))
}
