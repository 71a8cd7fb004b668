//! Ways to look at each field of a walk, on every thread. The main job has no probe, and pays
//! nothing for the others.
//!
//! A probe has two halves. Each thread has a [`Watcher`], which sees whole fields and sums them
//! up. The one [`Probe`] takes those sums in input order, and itself sees the messages that
//! were too large for any one thread.

mod byte_stream;
mod costs;
mod halves;
mod occurrence;
mod pair;
mod visit;

pub(crate) use self::byte_stream::{ByteStream, Listener, Mark, with_their_bytes};
pub(crate) use self::costs::CostListener;
pub(crate) use self::halves::{Probe, Seen, Watcher};
pub(crate) use self::occurrence::{ByteRole, Occurrence, TextLine};
pub use self::visit::Visit;
pub(crate) use self::visit::Visitor;
