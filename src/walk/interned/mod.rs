//! Keys that are interned: given as a number that earlier messages have defined.
//!
//! Their names depend on all that came before. So a thread first scans its piece for what it
//! defines and uses, then takes a short turn at the input's table, and then walks with the names.

mod table;

use std::ops::Range;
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
    /// The position of each message's payload, in rising order, and where its name is in `text`.
    uses: Vec<(u64, Option<Range<usize>>)>,
    text: Vec<u8>,
}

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
        names.text.clear();
        let mut lost = 0;
        for mention in mentions {
            match mention {
                Mention::Clear { sequence } => table.clear(sequence),
                Mention::Define { sequence, id, name } => table.define(sequence, id, name),
                Mention::Use { sequence, id, message } => {
                    let name = table.name(sequence, id).map(|name| {
                        names.text.extend_from_slice(name);
                        names.text.len() - name.len()..names.text.len()
                    });
                    lost += u64::from(name.is_none() && table.has_forgotten());
                    names.uses.push((position_of(message), name));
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
        let Names { uses, text } = &*self.names;
        while uses.get(self.next_use)?.0 < position {
            self.next_use += 1;
        }
        let (at, name) = &uses[self.next_use];
        (*at == position).then(|| name.clone().map(|range| &text[range]))
    }
}
