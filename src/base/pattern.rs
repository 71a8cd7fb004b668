//! Patterns over paths, and matching them one label at a time while a tree is descended.
//!
//! A match begins with [`Pattern::start`] at the root, takes a [`Pattern::step`] for each label,
//! and asks [`Pattern::matches`]. The other steps are for a label that is not known, such as one in
//! unseen bytes.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::error::{Error, Result};
use crate::base::path::{self, Label};
use crate::base::placeholder::is_placeholder;

/// One segment of a pattern, or one pair of brackets.
#[derive(Debug, Clone)]
pub enum Token {
    /// A field of this name, or this value.
    Exactly(Label),
    /// The field that has this number, whether or not it has a name.
    Number(u32),
    /// The values in which this finds a match.
    Matching(Regex),
    /// `*`
    AnySegment,
    /// `**`
    AnySegments,
}

/// A pattern over paths, parsed from text such as `**.spans.attributes["url"]`.
///
/// `*` is one segment and `**` any number. A segment without brackets covers all its split values.
/// `[~"REGEX"]` covers those that it matches, but none that the program makes, such as `(unset)`.
#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    tokens: Vec<Token>,
}

/// How much of a pattern a path has matched, as a set of states: bit `n` is set if the first `n`
/// tokens can match the path. With `**`, several bits can be set at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MatchProgress(u128);

impl MatchProgress {
    const MAX_TOKENS: usize = u128::BITS as usize - 1;

    /// The most tokens that the path can have used.
    pub fn tokens_used(self) -> usize {
        self.0.checked_ilog2().unwrap_or(0) as usize
    }

    /// Whether nothing beneath the path can match.
    pub fn cannot_match_beneath(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Each set bit, as a separate progress.
    pub fn alternatives(self) -> impl Iterator<Item = MatchProgress> {
        (0..u128::BITS).map(move |bit| MatchProgress(self.0 & (1 << bit))).filter(|one| one.0 != 0)
    }
}

pub fn regex(text: &str) -> Result<Regex> {
    Regex::new(text).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
        Error::usage(format!("the regular expression is not valid: {cause}"))
    })
}

impl Token {
    /// Whether it is the name of a field.
    pub fn is_name(&self) -> bool {
        matches!(self, Self::Exactly(Label::Field(_)))
    }

    /// Whether it asks for this `value` of a split.
    pub fn matches_value(&self, value: &str) -> bool {
        match self {
            Self::Exactly(Label::Value(wanted)) => **wanted == *value,
            Self::Matching(regex) => !is_placeholder(value) && regex.is_match(value),
            _ => false,
        }
    }

    /// Whether it asks for a value of a split.
    fn is_value(&self) -> bool {
        matches!(self, Self::Exactly(Label::Value(_)) | Self::Matching(_))
    }
}

impl From<Label> for Token {
    fn from(label: Label) -> Self {
        match &label {
            Label::Field(name) if &**name == "*" => Self::AnySegment,
            Label::Field(name) if &**name == "**" => Self::AnySegments,
            Label::Field(name) => name.parse().map_or(Self::Exactly(label.clone()), Self::Number),
            Label::Value(_) => Self::Exactly(label),
        }
    }
}

/// What lies before and after the first `"]` in `text` whose quote is not escaped.
fn split_at_closing(text: &str) -> Option<(&str, &str)> {
    let backslashes_before = |at: usize| at - text[..at].trim_end_matches('\\').len();
    let (at, closing) =
        text.match_indices("\"]").find(|&(at, _)| backslashes_before(at).is_multiple_of(2))?;
    Some((&text[..at], &text[at + closing.len()..]))
}

/// The token in the brackets whose `[` precedes `text`, and what follows their `]`. A regular
/// expression is unescaped as a JSON string if it is valid as one and holds no `\b`. Otherwise it
/// is used exactly as written, so both `"\\d"` and `"\d"` match a digit.
fn parse_bracket(text: &str) -> Result<(Token, &str)> {
    let Some(quoted) = text.strip_prefix('~') else {
        return path::parse_value(text).map(|(label, rest)| (Token::Exactly(label), rest));
    };
    let Some((expression, rest)) = quoted.strip_prefix('"').and_then(split_at_closing) else {
        let message = r#"a regular expression stands in double quotes, as in items[~"^lamp"]"#;
        return Err(Error::usage(message));
    };
    // `\b` is a backspace in JSON, but people mean a word boundary.
    let unescaped = serde_json::from_str::<String>(&format!("\"{expression}\""))
        .ok()
        .filter(|value| !value.contains('\u{8}'));
    Ok((Token::Matching(regex(unescaped.as_deref().unwrap_or(expression))?), rest))
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let tokens = path::parse_with(text, parse_bracket)?;
        let has_star = |token: &Token| match token {
            Token::Exactly(Label::Field(name)) => name.contains('*'),
            _ => false,
        };
        if tokens.iter().any(has_star) {
            return Err(Error::usage(
                "* and ** stand for whole segments, as in items.* or **.name",
            ));
        }
        if tokens.len() > MatchProgress::MAX_TOKENS {
            let limit = MatchProgress::MAX_TOKENS;
            return Err(Error::usage(format!("a pattern has at most {limit} parts; use **")));
        }
        Ok(Self { text: text.to_owned(), tokens })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Pattern {
    /// Parses a pattern, or `.` for the root message.
    pub fn or_root(text: &str) -> Result<Self> {
        if text == "." { Ok(Self::root().clone()) } else { text.parse() }
    }

    /// The pattern of the root message.
    pub(crate) fn root() -> &'static Self {
        static ROOT: LazyLock<Pattern> =
            LazyLock::new(|| Pattern { text: ".".into(), tokens: Vec::new() });
        &ROOT
    }

    pub(crate) fn is_root(&self) -> bool {
        self.tokens.is_empty()
    }

    pub(crate) fn everything() -> Self {
        Self { text: "**".into(), tokens: vec![Token::AnySegments] }
    }

    pub(crate) fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The part of the pattern that leads up to its first value, if it has one. Its `text` is
    /// empty.
    pub(crate) fn before_first_value(&self) -> Option<Self> {
        let end = self.tokens.iter().position(Token::is_value)?;
        Some(Self { text: String::new(), tokens: self.tokens[..end].to_vec() })
    }

    /// What to add when saying that the pattern matches nothing.
    pub(crate) fn any_depth_hint(&self) -> &'static str {
        match self.tokens.first() {
            Some(Token::AnySegments) | None => "",
            Some(_) => "; to match at any depth, begin with **.",
        }
    }

    /// The values that the pattern spells out.
    pub(crate) fn named_values(&self) -> impl Iterator<Item = &str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Exactly(Label::Value(value)) => Some(&**value),
            _ => None,
        })
    }

    pub(crate) fn names_a_value(&self) -> bool {
        self.tokens.iter().any(Token::is_value)
    }

    /// The progress at the root, where no token has been used: bit 0.
    pub(crate) fn start(&self) -> MatchProgress {
        self.with_empty_wildcards(1)
    }

    pub(crate) fn matches(&self, progress: MatchProgress) -> bool {
        (progress.0 >> self.tokens.len()) & 1 == 1
    }

    /// The progress of the child `label`. A field has a `number`, if that is known.
    pub(crate) fn step(
        &self,
        progress: MatchProgress,
        label: &Label,
        number: Option<u32>,
    ) -> MatchProgress {
        self.advance(progress, matches!(label, Label::Value(_)), |token| match (token, label) {
            (_, Label::Value(value)) => token.matches_value(value),
            (Token::Number(wanted), Label::Field(name)) => {
                number.or_else(|| name.parse().ok()) == Some(*wanted)
            }
            (token, _) => matches!(token, Token::Exactly(wanted) if wanted == label),
        })
    }

    /// The progress of a field that could turn out to have any name and any number.
    pub(crate) fn step_any_field(&self, progress: MatchProgress) -> MatchProgress {
        self.advance(progress, false, |token| token.is_name() || matches!(token, Token::Number(_)))
    }

    /// The progress of a field that could turn out to have any number.
    pub(crate) fn step_any_number(&self, progress: MatchProgress) -> MatchProgress {
        self.advance(progress, false, |token| matches!(token, Token::Number(_)))
    }

    /// Whether a field beneath the path could be, or lead to, a match.
    pub(crate) fn can_go_deeper(&self, progress: MatchProgress) -> bool {
        !self.step_any_field(progress).cannot_match_beneath()
    }

    /// Whether a field beneath the path could lead to a match if the fields there have only
    /// numbers. Such fields are never split, so the rest of the pattern must need neither a name
    /// nor a value.
    pub(crate) fn can_go_deeper_without_names(&self, progress: MatchProgress) -> bool {
        let deeper = self.step_any_number(progress);
        let needs_schema = |token: &Token| token.is_name() || token.is_value();
        self.remaining_tokens(deeper).any(|rest| !rest.iter().any(needs_schema))
    }

    /// Whether a child of the path that has only a number could lead to a match, were its name
    /// known. `is_taken(name)` says whether another field of the same message has that name, in
    /// which case this child cannot have it.
    pub(crate) fn seeks_a_name(
        &self,
        progress: MatchProgress,
        is_taken: impl Fn(&str) -> bool,
    ) -> bool {
        self.remaining_tokens(progress).any(|rest| match rest.first() {
            Some(Token::Exactly(Label::Field(name))) => !is_taken(name),
            Some(Token::AnySegment | Token::AnySegments) => rest.iter().any(Token::is_name),
            _ => false,
        })
    }

    /// The tokens that are left to match, for each bit that is set in `progress`.
    fn remaining_tokens(&self, progress: MatchProgress) -> impl Iterator<Item = &[Token]> {
        let counts = (0..=self.tokens.len()).filter(move |used| (progress.0 >> used) & 1 == 1);
        counts.map(|used| &self.tokens[used..])
    }

    /// The progress of a split value that is not known, and so could be anything.
    pub(crate) fn step_any_value(&self, progress: MatchProgress) -> MatchProgress {
        self.advance(progress, true, Token::is_value)
    }

    /// The progress of a value whose text is not known in full, so that any regular expression may
    /// match it.
    pub(crate) fn step_any_regex(&self, progress: MatchProgress) -> MatchProgress {
        self.advance(progress, true, |token| matches!(token, Token::Matching(_)))
    }

    /// The progress after one more label, which uses up a token that `takes` it. A field must use a
    /// token or lie in `**`. A value may also be passed over, which is how a segment without
    /// brackets covers its values.
    fn advance(
        &self,
        from: MatchProgress,
        is_value: bool,
        takes: impl Fn(&Token) -> bool,
    ) -> MatchProgress {
        let mut next = if is_value { from.0 } else { 0 };
        for (used, token) in self.tokens.iter().enumerate() {
            // Bit `used` is set if `token` can be the next to match. A left shift consumes it.
            let here = from.0 & (1 << used);
            next |= match token {
                Token::AnySegment if !is_value => here << 1,
                Token::AnySegments => here,
                _ if here != 0 && takes(token) => here << 1,
                _ => 0,
            };
        }
        self.with_empty_wildcards(next)
    }

    /// A `**` may match no segment, so this also sets the bit after each `**` whose bit is set.
    fn with_empty_wildcards(&self, mut progress: u128) -> MatchProgress {
        for (used, token) in self.tokens.iter().enumerate() {
            if matches!(token, Token::AnySegments) {
                progress |= (progress & (1 << used)) << 1;
            }
        }
        MatchProgress(progress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, path: &str) -> bool {
        let pattern: Pattern = pattern.parse().unwrap();
        let labels = path::parse(path).unwrap();
        pattern
            .matches(labels.iter().fold(pattern.start(), |at, label| pattern.step(at, label, None)))
    }

    #[test]
    fn wildcards_stand_for_segments() {
        assert!(matches("*.name", "items.name") && !matches("*.name", "a.b.name"));
        assert!(matches("**.name", "name") && matches("**.name", "a.b.name"));
        assert!(matches("a.**", "a") && !matches("**.name", "name.first"));
    }

    #[test]
    fn a_segment_without_brackets_covers_its_values() {
        assert!(matches("items.image", r#"items["lamp"].image"#));
        assert!(matches("*.image", r#"items["lamp"]["SOLD"].image"#));
        assert!(matches(r#"**.items["lamp"]"#, r#"parent.items["lamp"]"#));
        assert!(!matches(r#"items["desk"].image"#, r#"items["lamp"].image"#));
        assert!(!matches(r#"items["lamp"]"#, "items"));
    }

    #[test]
    fn an_escaped_quote_does_not_end_a_regular_expression() {
        assert!(matches(r#"items[~"^[^\"]+$"].name"#, r#"items["lamp"].name"#));
        assert!(matches(r#"items[~"\\\\"]"#, r#"items["a\\b"]"#));
    }

    #[test]
    fn a_regular_expression_matches_no_placeholder() {
        assert!(matches(r#"items[~"n"]"#, r#"items["(anonymous)"]"#));
        assert!(!matches(r#"items[~"n"]"#, r#"items["(unset)"]"#));
        assert!(matches(r#"items["(unset)"]"#, r#"items["(unset)"]"#));
    }

    #[test]
    fn a_star_inside_a_name_is_refused() {
        assert!("items.im*".parse::<Pattern>().is_err());
    }
}
