//! The exit codes.

/// The exit code of a [`Failure`](super::Failure).
pub const NOTHING_DONE: u8 = 2;

/// How a command that ran to its end went, with its exit code.
#[derive(Clone, Copy)]
pub enum Status {
    Done = 0,
    OverBudget = 1,
    Damaged = 3,
}
