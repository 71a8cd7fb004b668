//! What to say about a pattern that matches no row.

use super::{Profile, RowId};
use crate::base::pattern::{Pattern, Token};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::dialect;
use crate::count::plan::likely_name;
use crate::schema::short_name;

impl Profile {
    /// The warning that `pattern`, which was given as `setting`, matches nothing.
    pub(crate) fn no_match(&self, pattern: &Pattern, setting: Setting) -> Remark {
        remark![setting.with(pattern), " matches no path", self.hint_for_no_match(pattern)]
    }

    /// What to add when saying that `pattern` matches nothing.
    pub(crate) fn hint_for_no_match(&self, pattern: &Pattern) -> Remark {
        let messages = self.unsplit_messages(pattern);
        if messages.is_empty() {
            return pattern.hint_for_no_match().into();
        }
        let mut keys = self.named_keys_of(&messages);
        if keys.is_empty() {
            let key = messages.iter().find_map(|&id| self.text_key_of(id));
            keys.push(key.unwrap_or("Type.field".into()));
        }
        let settings = keys.iter().map(|key| Setting::SplitBy.with(key));
        remark!["; a value needs its key, so add ", Remark::join(settings, " or ")]
    }

    /// The rows that the first value in `pattern` would lie in, if no key has given them values.
    fn unsplit_messages(&self, pattern: &Pattern) -> Vec<RowId> {
        let Some(start) = pattern.before_first_value() else { return Vec::new() };
        if self.options.field_keys().next().is_some() {
            return Vec::new();
        }
        let rows = &self.rows;
        let mut messages = match start.tokens() {
            [Token::AnyNumber] => Vec::from_iter(rows.ids()),
            _ => rows.matches(&start),
        };
        messages.retain(|&id| !rows.children(id).any(|child| rows[child].is_value()));
        messages
    }

    fn named_keys_of(&self, messages: &[RowId]) -> Vec<String> {
        let mut words = Vec::new();
        for (_, key) in dialect::named_keys() {
            let word = key.name.to_owned();
            if !key.is_timeline()
                && !words.contains(&word)
                && messages.iter().any(|&id| key.splits_type(&self.rows[id].type_name))
            {
                words.push(word);
            }
        }
        words
    }

    /// The key for the text field that is most likely to name the message in row `id`.
    fn text_key_of(&self, id: RowId) -> Option<String> {
        let fields = self.rows.children(id).filter_map(|child| self.rows[child].field());
        let field = likely_name(fields)?;
        Some(format!("{}.{}", short_name(&field.owner), field.name))
    }
}
