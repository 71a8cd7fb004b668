//! Ways to look at each field of a walk, on every thread. The main job has no probe, and pays
//! nothing for the others.
//!
//! A probe has two halves. Each thread has a [`Watcher`], which is shown the fields of that
//! thread's pieces and keeps what it needs of them. The one [`Probe`] takes what they have kept, in
//! input order. It also sees the start and end of each message that is too large for a batch, since
//! no one watcher sees all of that.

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
