//! Reading the messages of an input before its walk, for keys that depend on what comes later.

use super::Reopen;
use crate::base::compression::MAX_INFLATED_BYTES;
use crate::base::wire::{self, Fault};
use crate::count::dialect::{Dialect, Tracker, Unwrapping};
use crate::count::plan::{Plan, Tracked};
use crate::input::{FileFacts, Framing, Opened, Source};

/// An input that cannot be read twice is looked into this far.
const MAX_HELD_BYTES: usize = 64 << 20;
const FIRST_PEEK_BYTES: usize = 64 << 10;

/// A tracker for each thing that the plan tracks, in an input that has just been `opened`.
pub fn trackers_for(
    plan: &Plan,
    facts: &FileFacts,
    opened: &mut Opened,
    mut reopen: Option<Reopen>,
) -> Vec<Box<dyn Tracker>> {
    let dialect = facts.root.as_deref().and_then(Dialect::of_root);
    let own = dialect.and_then(|dialect| dialect.tracking.as_ref());
    let unwrapping =
        dialect.and_then(|dialect| dialect.unwrapping.as_ref()).filter(|_| plan.options.expand);
    let mut read_ahead = |take: &mut dyn FnMut(&[u8]) -> bool| {
        let Some(number) = own.and_then(|own| own.read_ahead) else { return true };
        opened.framer.framing() == Framing::None
            && match reopen.take().and_then(|reopen| reopen()) {
                Some(mut again) => read(&mut again, true, number, unwrapping, take),
                None => read(&mut opened.source, false, number, unwrapping, take),
            }
    };
    let trackers = plan.tracked.iter().map(|Tracked { tracking, wanted, .. }| {
        match own.is_some_and(|own| own.scopes == tracking.scopes) {
            true => (tracking.tracker)(*wanted, &mut read_ahead),
            false => (tracking.tracker)(*wanted, &mut |_| true),
        }
    });
    trackers.collect()
}

/// Shows `take` the payload of each field of the root with this `number`, until it returns false.
/// Unless `source` may be used up, it stays where it is. Returns false if the limit cut that short.
fn read(
    source: &mut Source,
    may_use_up: bool,
    number: u32,
    unwrapping: Option<&Unwrapping>,
    take: &mut dyn FnMut(&[u8]) -> bool,
) -> bool {
    let most = if may_use_up { MAX_INFLATED_BYTES } else { MAX_HELD_BYTES };
    let mut wanted = FIRST_PEEK_BYTES;
    let mut at = 0;
    let mut inflated = Vec::new();
    loop {
        let window = source.peek(wanted);
        for field in wire::fields(&window[at..]) {
            at += field.bytes;
            let is_wrapper =
                unwrapping.is_some_and(|known| known.inflate(&field, &mut inflated).is_some());
            let mut show = |field: wire::Field| {
                field.tag.number() != number || field.varint().is_some() || take(field.payload)
            };
            let goes_on = if is_wrapper { wire::fields(&inflated).all(show) } else { show(field) };
            if !goes_on {
                return true;
            }
        }
        let is_damaged = !matches!(wire::field(&window[at..]), Err(Fault::Short));
        if is_damaged || window.len() < wanted {
            return true;
        }
        if may_use_up && at > 0 {
            source.skip(std::mem::take(&mut at) as u64);
            wanted = FIRST_PEEK_BYTES;
        } else if wanted >= most {
            return false;
        } else {
            wanted *= 2;
        }
    }
}
