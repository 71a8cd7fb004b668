//! Claims on the bytes ahead of the splitter, with which threads find the boundaries of small
//! fields in parallel.
//!
//! A thread claims the bytes between two guessed boundaries, and matches their fields to its shapes
//! without counting any. Claims are then settled in order. A claim holds, and is counted, only if
//! the splitter is exactly at its start. So a wrong guess costs time and never changes a count.

use std::sync::atomic::{AtomicU64, Ordering};

use super::splitter::Splitter;
use crate::base::waiting::{Turn, WaitingRoom};
use crate::base::wire;
use crate::input::Chunk;

/// The search for a claim's end starts 7/8 of the way into a batch. If it finds no boundary, as in
/// the middle of a large field, it starts again from 4/8 and then from 1/8.
const SOUGHT_EIGHTHS: [usize; 3] = [7, 4, 1];
/// Each search tries at most this many bytes that equal the tag, as the start of a field.
const MAX_STARTS: usize = 64;
/// A boundary is taken to lie after this many fields in a row that have the same tag.
const FIELDS_IN_A_ROW: usize = 12;

pub struct Claim<'a> {
    /// The number of earlier claims on the input.
    pub number: u64,
    pub offset: u64,
    pub bytes: Chunk<'a>,
}

/// What a thread does with its turn at the splitter.
pub enum NextStep<'a> {
    /// The thread takes the next piece, as no claim is open.
    Take,
    /// The thread matches the fields of this claim, out of turn.
    Match(Claim<'a>),
    /// The thread comes back when this many claims have been settled.
    WaitFor(u64),
}

/// The claims on one input. They are kept with its splitter.
#[derive(Default)]
pub struct Claims {
    made: u64,
    /// The offset at which the next claim begins. After a claim has failed, it is `None` until all
    /// open claims are settled.
    next_offset: Option<u64>,
}

/// The number of claims on one input that have been settled. It changes only during a turn.
#[derive(Default)]
pub struct SettledClaims(AtomicU64);

impl SettledClaims {
    /// Settles every claim, since the input has ended.
    pub fn end(&self, room: &WaitingRoom) {
        self.0.store(u64::MAX, Ordering::Release);
        room.wake_all();
    }

    pub fn wait_for(&self, count: u64, room: &WaitingRoom) {
        Turn { number: count, ended_turns: &self.0, room }.wait();
    }
}

impl Claims {
    fn are_settled(&self, settled: &SettledClaims) -> bool {
        settled.0.load(Ordering::Acquire) == self.made
    }

    /// Makes a claim if it can. That needs a `tag`: that of the fields the thread has shapes for.
    pub fn next_step<'a, R>(
        &mut self,
        splitter: &Splitter<'a, R>,
        settled: &SettledClaims,
        tag: Option<u8>,
    ) -> NextStep<'a> {
        let are_settled = self.are_settled(settled);
        if are_settled {
            self.next_offset = Some(splitter.position());
        }
        match tag.and_then(|tag| self.claim(splitter, tag)) {
            Some(claim) => NextStep::Match(claim),
            None if are_settled => NextStep::Take,
            None => NextStep::WaitFor(self.made),
        }
    }

    fn claim<'a, R>(&mut self, splitter: &Splitter<'a, R>, tag: u8) -> Option<Claim<'a>> {
        let offset = self.next_offset?;
        let window = splitter.dense_window_at(offset)?;
        let mut starts = SOUGHT_EIGHTHS.into_iter().map(|eighths| window.len() / 8 * eighths);
        let length = starts.find_map(|from| likely_boundary(&window, from, tag))?;
        let number = self.made;
        self.made += 1;
        self.next_offset = Some(offset + length as u64);
        Some(Claim { number, offset, bytes: window.first(length) })
    }

    /// Settles the oldest open claim. It `has_held` if the splitter is now exactly at its end.
    pub fn settle(&mut self, settled: &SettledClaims, has_held: bool, room: &WaitingRoom) {
        if !has_held {
            self.next_offset = None;
        }
        settled.0.fetch_add(1, Ordering::Release);
        room.wake_all();
    }
}

/// An index of `window`, past `from`, at which a field with this `tag` is likely to end.
fn likely_boundary(window: &[u8], from: usize, tag: u8) -> Option<usize> {
    let mut starts = memchr::memchr_iter(tag, &window[from..]).take(MAX_STARTS);
    starts.find_map(|start| end_of_fields_in_a_row(window, from + start, tag))
}

/// The end of `FIELDS_IN_A_ROW` consecutive fields with this `tag` from `start`, if there are such.
fn end_of_fields_in_a_row(window: &[u8], start: usize, tag: u8) -> Option<usize> {
    let mut at = start;
    for _ in 0..FIELDS_IN_A_ROW {
        if window.get(at) != Some(&tag) {
            return None;
        }
        at += wire::field(&window[at..]).ok()?.bytes;
    }
    Some(at)
}
