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

/// The brackets of some patterns. All passes over an input share one, so that they have the same paths.
#[derive(Debug)]
pub struct SoughtValues {
    brackets: Vec<Token>,
    /// The first value that has given each list of answers, which has one for each bracket.
    first_by_answers: Mutex<AHashMap<Vec<bool>, Arc<str>>>,
}

impl SoughtValues {
    /// The result is `None` if the patterns name no value, or if they ask for `(other)` as it is.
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
        Some(Self { brackets, first_by_answers: Mutex::default() })
    }

    /// The first value that the same brackets match as `text`.
    fn first_like(&self, text: &str) -> Arc<str> {
        let answers = self.brackets.iter().map(|bracket| bracket.matches_value(text)).collect();
        lock(&self.first_by_answers).entry(answers).or_insert_with(|| text.into()).clone()
    }

    /// Whether a bracket spells `value` out.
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
        // A long value that a bracket spells out keeps its row, since both are cut alike.
        if let Some(sought) = self.sought_in(split)
            && path::is_cut(&value)
            && !sought.spells_out(&value)
            && let Some(text) = raw.and_then(|raw| split.key.show(&self.definitions, raw))
            && path::is_cut_to(&text, &value)
        {
            return sought.first_like(&text);
        }
        value
    }

    /// What `value` counts as if it comes after its `split` is full.
    pub fn value_when_full(&self, split: &Split, value: &str) -> Arc<str> {
        match self.sought_in(split) {
            Some(sought) if !path::is_cut(value) => sought.first_like(value),
            _ => OTHER.into(),
        }
    }
}
