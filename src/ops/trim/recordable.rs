//! Whether a pattern chooses data of a trace as a config could have: a field, a kind, or events by
//! their name. Only then can the rest be shown to keep its meaning.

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
    holders: Vec<RowId>,
}

impl<'p> TracePackets<'p> {
    /// The result is `None` if the profile has no packets.
    pub fn of(profile: &'p Profile) -> Option<Self> {
        let mut mending = None;
        let mut holders = Vec::new();
        for (id, row) in profile.rows.iter().enumerate() {
            if let Some(field) = row.field()
                && !row.is_value()
                && let Some(Dialect { mending: Some(own), .. }) = Dialect::of_root(&field.owner)
                && field.number == own.holder.number()
            {
                mending = Some(own);
                holders.push(id);
            }
        }
        Some(Self { profile, mending: mending?, holders })
    }

    pub fn are_all_dropped(&self, matches: &Matches) -> bool {
        self.holders.iter().all(|&id| matches.is_dropped[id])
    }

    /// Whether a part of a trace goes that lies in another message. Only root messages are mended.
    pub fn cuts_into_nested_trace(&self, matches: &Matches) -> bool {
        let rows = &self.profile.rows;
        self.holders.iter().any(|&id| {
            let loses_a_part =
                !matches.is_dropped[id] && matches.is_dropped[id..rows[id].end].contains(&true);
            loses_a_part && !rows[rows[id].parent].is_root_message()
        })
    }

    /// Why no config could leave out just what `pattern` matches, if none could.
    pub fn objection_to(&self, pattern: &Pattern) -> Option<String> {
        let rows = &self.profile.rows;
        for matched in rows.matches(pattern) {
            if !self.holders.iter().any(|&holder| (holder..rows[holder].end).contains(&matched)) {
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
            let mut id = matched;
            while id != ROOT && !self.holders.contains(&id) {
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

    /// What choosing the `value` in the row `id` would drop, unless a config could leave that out.
    /// `is_event` says whether whole events would go, and not just fields in them.
    fn unrecordable_part(&self, id: RowId, value: &str, is_event: bool) -> Option<String> {
        let index = self.profile.rows[id].key.map(usize::from);
        let key = index.and_then(|index| self.profile.options.by.get(index));
        let key = key.map_or("type", String::as_str);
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

/// Whether `pattern` asks for `value`, and does not merely pass through it.
fn chooses(pattern: &Pattern, value: &str) -> bool {
    pattern.tokens().iter().any(|token| token.matches_value(value))
}

/// Whether `key` is one of `names`. It may have a regular expression, and a field may have its package.
fn is_one_of(key: &str, names: &[&str]) -> bool {
    let (key, _) = key.split_once('~').unwrap_or((key, ""));
    let is_field_with_package =
        |name: &str| name.contains('.') && key.ends_with(&format!(".{name}"));
    names.iter().any(|&name| key == name || is_field_with_package(name))
}
