//! Telling whether `trim` drops a value that can have no row of its own, because its split is full
//! or it is too long to keep.
//!
//! Patterns can tell two values apart only if some bracket, such as `["a"]` or `[~"^a"]`, matches
//! one and not the other. So such a value is counted under the first value that the same brackets
//! matched, and is dropped or kept with that one.

use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::{Leaf, OTHER, Plan, Split};
use crate::base::locking::lock;
use crate::base::path::{self, Label};
use crate::base::pattern::{Pattern, Token};

/// The brackets of a trim's patterns. All passes over an input share one `SoughtValues`, so that
/// they count each value at the same path.
#[derive(Debug)]
pub struct SoughtValues {
    brackets: Vec<Token>,
    /// The first value seen for each list of match results. A list has one result per bracket.
    first_by_matches: Mutex<AHashMap<Vec<bool>, Arc<str>>>,
}

impl SoughtValues {
    /// Returns `None` if the patterns test no value, or if one names `(other)` literally.
    pub fn of(patterns: &[Pattern]) -> Option<Self> {
        let mut brackets = Vec::new();
        for token in patterns.iter().flat_map(Pattern::tokens) {
            match token {
                Token::Exactly(Label::Value(value)) if &**value == OTHER => return None,
                Token::Exactly(Label::Value(_)) | Token::Matching(_) => {
                    brackets.push(token.clone())
                }
                _ => {}
            }
        }
        if brackets.is_empty() {
            return None;
        }
        Some(Self { brackets, first_by_matches: Mutex::default() })
    }

    /// The first value seen that matches exactly the same brackets as `text`. That may be `text`.
    fn representative(&self, text: &str) -> Arc<str> {
        let matches = self.brackets.iter().map(|bracket| bracket.matches_value(text)).collect();
        lock(&self.first_by_matches).entry(matches).or_insert_with(|| text.into()).clone()
    }

    /// Whether a bracket names `value` literally, as `["a"]` does and a regex does not.
    fn spells_out(&self, value: &str) -> bool {
        let mut brackets = self.brackets.iter();
        brackets
            .any(|bracket| matches!(bracket, Token::Exactly(Label::Value(own)) if **own == *value))
    }
}

impl Plan {
    /// The brackets to try on the values of `split`. There are none for a split that was not asked
    /// for, or whose values get their names only after the walk.
    fn sought_in(&self, split: &Split) -> Option<&SoughtValues> {
        let sought = self.sought_values.as_deref()?;
        let is_named_later =
            split.holds_ids() || split.is_timeline || matches!(split.key.leaf, Leaf::Kind(..));
        if is_named_later || !split.is_requested() {
            return None;
        }
        Some(sought)
    }

    /// The value that a message counts under. That is [`Split::value`], unless a trim must judge a
    /// text that is too long to keep.
    pub fn value(&self, split: &Split, raw: Option<&[u8]>, input: usize) -> Arc<str> {
        let value = split.value(&self.definitions, raw, input);
        // A long value is truncated. If a bracket names it literally, it keeps its row, since the
        // bracket's text is truncated in the same way.
        if let Some(sought) = self.sought_in(split)
            && path::is_shortened(&value)
            && !sought.spells_out(&value)
            && let Some(text) = raw.and_then(|raw| split.key.show(&self.definitions, raw))
            && path::shortens_to(&text, &value)
        {
            return sought.representative(&text);
        }
        value
    }

    /// What `value` counts as if it comes after its `split` is full.
    pub fn value_when_full(&self, split: &Split, value: &str) -> Arc<str> {
        match self.sought_in(split) {
            Some(sought) if !path::is_shortened(value) => sought.representative(value),
            _ => OTHER.into(),
        }
    }
}
