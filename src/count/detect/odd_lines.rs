//! Texts that are mostly lines of messages, but have odd lines too, such as a header.

use std::cmp::Reverse;

use super::lines::{MIN_MESSAGE_DIGITS, SAMPLED_LINES, soundness_of_line};
use super::sample::{Head, Soundness};
use crate::input::dump::{Lines, Notation};

/// The search ends when the odd lines outnumber the messages by more than this, as in most texts.
const MAX_EXCESS_ODD_LINES: usize = 20;

/// A text of which most lines are messages in one notation.
pub struct MessageLines {
    pub notation: &'static Notation,
    /// The line number, from 1, of the first odd line, which is one that is no message.
    pub first_odd: Option<usize>,
    /// The bytes of the lines that are messages.
    sound_bytes: usize,
}

impl MessageLines {
    /// The result is `None` unless most lines or most bytes are messages in one of the `notations`.
    pub fn of(text: &Head, notations: &[&'static Notation]) -> Option<Self> {
        let all = notations.iter().filter_map(|notation| Self::in_notation(text, notation));
        all.min_by_key(|lines| Reverse(lines.sound_bytes))
    }

    fn in_notation(text: &Head, notation: &'static Notation) -> Option<Self> {
        if notation.lines == Lines::Joined {
            return None;
        }
        let mut sound_bytes = 0;
        let mut first_odd = None;
        let mut sound_lines = 0;
        let mut odd_lines = 0;
        let mut odd_bytes = 0;
        let mut most_digits = 0;
        let lines = text.bytes.split_inclusive(|&byte| byte == b'\n');
        for (index, line) in lines.take(SAMPLED_LINES).enumerate() {
            let Some(parts) = notation.split_line(line) else { continue };
            let is_whole = text.is_whole || line.ends_with(b"\n");
            if soundness_of_line(line, is_whole, notation) == Soundness::Broken {
                first_odd.get_or_insert(index + 1);
                odd_lines += 1;
                odd_bytes += line.len();
                if odd_lines > sound_lines + MAX_EXCESS_ODD_LINES {
                    return None;
                }
            } else {
                sound_bytes += line.len();
                sound_lines += 1;
                most_digits = most_digits.max(parts.digits.len());
            }
        }
        let is_most = sound_lines >= odd_lines || sound_bytes > odd_bytes;
        if !is_most || most_digits < MIN_MESSAGE_DIGITS {
            return None;
        }
        Some(Self { notation, first_odd, sound_bytes })
    }
}
