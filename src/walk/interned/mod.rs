//! Keys that are interned: given as a number that earlier messages have defined.
//!
//! Their names depend on all that came before. So a thread first scans its piece for what it
//! defines and uses, then takes a short turn at the input's table, and then walks with the names.

mod table;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use self::table::NameTable;
use super::waiting::wait_until;
use crate::dialect::{Interning, Mention};

/// The table of one input, at which its pieces take turns in order.
#[derive(Default)]
pub struct SharedNames {
    next_piece: AtomicU64,
    table: Mutex<NameTable>,
}

/// The interned keys of some messages.
#[derive(Default)]
pub struct Names {
    /// The uses, in rising order of position.
    uses: Vec<Use>,
    texts: Vec<Arc<[u8]>>,
}

struct Use {
    /// The position of the payload of the message whose key this is.
    position: u64,
    /// The hash of the name, or `UNDEFINED`.
    hash: u64,
    /// The index of the name's text, if it has one.
    text: usize,
}

// In place of a hash: there is no interned key, or its number has no name.
const NO_USE: u64 = 0;
const UNDEFINED: u64 = 1;

/// One thread's view of the names.
#[derive(Default)]
pub struct Resolver {
    /// The table and the number of the piece, until the piece has had its turn.
    turn: Option<(Arc<SharedNames>, u64)>,
    names: Arc<Names>,
    /// The index of the next use that the walk can reach.
    next_use: usize,
    /// The position up to which messages have been scanned.
    scanned_until: u64,
}

impl Resolver {
    pub fn begin_piece(&mut self, shared: &Arc<SharedNames>, number: u64) {
        self.turn = Some((shared.clone(), number));
        self.begin_buffer();
    }

    /// Forgets the names, since positions start over in bytes that were inflated.
    pub fn begin_buffer(&mut self) {
        (self.next_use, self.scanned_until) = (self.names.uses.len(), 0);
    }

    /// The names that were last resolved, for the pieces of a message too large for a batch.
    pub fn names(&self) -> Arc<Names> {
        self.names.clone()
    }

    pub fn resume(&mut self, names: Arc<Names>) {
        (self.names, self.next_use) = (names, 0);
    }

    #[inline]
    pub fn has_scanned(&self, position: u64) -> bool {
        position < self.scanned_until
    }

    /// Resolves the names in `messages`, which lie in `bytes`, whose first byte is at `position`.
    /// Returns how many are missing after the table had to forget some.
    pub fn resolve<'a>(
        &mut self,
        interning: &Interning,
        (bytes, position): (&'a [u8], u64),
        messages: impl Iterator<Item = &'a [u8]>,
        has_stopped: impl Fn() -> bool,
    ) -> u64 {
        let position_of =
            |part: &[u8]| position + (part.as_ptr().addr() - bytes.as_ptr().addr()) as u64;
        let mut mentions = Vec::with_capacity(self.names.uses.len());
        for message in messages {
            (interning.scan)(message, &mut mentions);
            self.scanned_until = position_of(message) + message.len() as u64;
        }
        let Some(shared) = self.wait_for_turn(has_stopped) else { return 0 };
        let mut table = shared.table.lock().unwrap_or_else(PoisonError::into_inner);
        let mut names = Arc::into_inner(std::mem::take(&mut self.names)).unwrap_or_default();
        names.uses.clear();
        names.texts.clear();
        let (turn, mut lost) = (table.begin_turn(), 0);
        for mention in mentions {
            match mention {
                Mention::Clear { sequence } => table.clear(sequence),
                Mention::Define { sequence, id, name } => table.define(sequence, id, name),
                Mention::Use { sequence, id, message } => {
                    let (hash, text) =
                        table.name(sequence, id).map_or((UNDEFINED, usize::MAX), |name| {
                            if name.handed_out.0 != turn {
                                name.handed_out = (turn, names.texts.len());
                                names.texts.push(name.text.clone());
                            }
                            (name.hash.max(UNDEFINED + 1), name.handed_out.1)
                        });
                    names.uses.push(Use { position: position_of(message), hash, text });
                    lost += u64::from(hash == UNDEFINED && table.has_forgotten());
                }
            }
        }
        self.resume(Arc::new(names));
        lost
    }

    fn wait_for_turn(&self, has_stopped: impl Fn() -> bool) -> Option<Arc<SharedNames>> {
        let (shared, number) = self.turn.as_ref()?;
        wait_until(|| shared.next_piece.load(Ordering::Acquire) == *number || has_stopped());
        Some(shared.clone())
    }

    /// Lets the next piece have its turn. This one resolves no more names.
    pub fn pass_turn(&mut self, has_stopped: impl Fn() -> bool) {
        if let Some(shared) = self.wait_for_turn(has_stopped) {
            shared.next_piece.fetch_add(1, Ordering::Release);
            self.turn = None;
        }
    }

    /// If the message whose payload is at `position` has an interned key: its name, if it has one.
    #[inline]
    pub fn key_at(&mut self, position: u64) -> Option<Option<&[u8]>> {
        self.skip_to(position);
        let next = self.names.uses.get(self.next_use).filter(|next| next.position == position)?;
        Some(self.names.texts.get(next.text).map(|text| &**text))
    }

    /// A number that stands for the interned key, if any, in the field of `length` bytes at
    /// `position`. There is none if the field holds several.
    #[inline(always)]
    pub fn name_within(&mut self, position: u64, length: usize) -> Option<u64> {
        self.skip_to(position);
        let is_within = |it: &Use| it.position < position + length as u64;
        match &self.names.uses[self.next_use..] {
            [_, second, ..] if is_within(second) => None,
            [first, ..] => Some(if is_within(first) { first.hash } else { NO_USE }),
            [] => Some(NO_USE),
        }
    }

    #[inline(always)]
    fn skip_to(&mut self, position: u64) {
        while self.names.uses.get(self.next_use).is_some_and(|next| next.position < position) {
            self.next_use += 1;
        }
    }
}
