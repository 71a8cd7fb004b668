//! What to say about a pattern that matches no row.

use std::sync::Arc;

use super::{Profile, RowId};
use crate::base::pattern::{Pattern, Token};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect;
use crate::count::plan::likely_name;
use crate::schema::{Field, short_name};

impl Profile {
    /// The warning that `pattern`, which was given as `setting`, matches nothing.
    pub(crate) fn no_match(&self, pattern: &Pattern, setting: Setting) -> Remark {
        remark![setting.with(pattern), " matches no path", self.hint_for_no_match(pattern)]
    }

    /// What to add when saying that `pattern` matches nothing.
    pub(crate) fn hint_for_no_match(&self, pattern: &Pattern) -> Remark {
        let messages = self.unsplit_messages(pattern);
        if messages.is_empty() {
            return pattern.any_depth_hint().into();
        }
        let type_names = Vec::from_iter(messages.iter().map(|&id| &*self.rows[id].type_name));
        let children = messages.iter().flat_map(|&id| self.rows.children(id));
        let keys = keys_to_split(&type_names, children.filter_map(|id| self.rows[id].field()));
        let settings = keys.iter().map(|key| Setting::SplitBy.with(key));
        remark!["; a value needs its key, such as ", Remark::join(settings, " or ")]
    }

    /// The rows that a key would have to split for `pattern` to match: for `item["a"]`, the row
    /// `item`. It is empty if the pattern has no value, or the profile is already split by a field.
    fn unsplit_messages(&self, pattern: &Pattern) -> Vec<RowId> {
        let Some(start) = pattern.before_first_value() else { return Vec::new() };
        if self.options.field_keys().next().is_some() {
            return Vec::new();
        }
        let rows = &self.rows;
        let mut messages = match start.tokens() {
            [Token::AnySegments] => Vec::from_iter(rows.ids()),
            _ => rows.matches(&start),
        };
        messages.retain(|&id| !rows.children(id).any(|child| rows[child].is_value()));
        messages
    }
}

/// The keys to suggest for splitting messages of these `type_names`: the named keys that apply, or
/// else `Type.field` for whichever of their `fields` is most likely to hold a name.
pub(super) fn keys_to_split<'f>(
    type_names: &[&str],
    fields: impl Iterator<Item = &'f Arc<Field>>,
) -> Vec<String> {
    let mut keys = Vec::new();
    for (_, key) in dialect::named_keys() {
        let name = key.name.to_owned();
        let splits_one = type_names.iter().any(|type_name| key.splits_type(type_name));
        if splits_one && !key.is_timeline() && !keys.contains(&name) {
            keys.push(name);
        }
    }
    if keys.is_empty() {
        keys.push(match likely_name(fields) {
            Some(field) => format!("{}.{}", short_name(&field.owner), field.name),
            None => "Type.field".into(),
        });
    }
    keys
}
