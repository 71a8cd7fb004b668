//! The exit codes.

/// The exit code of a [`Failure`](super::Failure).
pub const NOTHING_DONE: u8 = 2;

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Done,
    Damaged,
    OverBudget,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::OverBudget => 1,
            Self::Damaged => 3,
        }
    }
}
