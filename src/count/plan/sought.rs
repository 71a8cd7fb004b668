//! Telling whether `trim` drops a value that can have no row of its own, because its split is full
//! or it is too long to keep.
//!
//! Patterns can tell two values apart only if some bracket, such as `["a"]` or `[~"^a"]`, matches
//! one and not the other. So such a value is counted under the first value that the same brackets
//! matched, and is dropped or kept with that one.

use std::sync::{Arc, Mutex};

use ahash::AHashMap;

use super::OTHER;
use crate::base::locking::lock;
use crate::base::path::Label;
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
    pub(super) fn first_like(&self, text: &str) -> Arc<str> {
        let answers = self.brackets.iter().map(|bracket| bracket.matches_value(text)).collect();
        lock(&self.first_by_answers).entry(answers).or_insert_with(|| text.into()).clone()
    }

    /// Whether a bracket spells `value` out.
    pub(super) fn names(&self, value: &str) -> bool {
        let mut brackets = self.brackets.iter();
        brackets
            .any(|bracket| matches!(bracket, Token::Exactly(Label::Value(own)) if **own == *value))
    }
}
