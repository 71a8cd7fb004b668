//! Budgets: reading them, making sure that each can fail, and holding inputs to them.

mod amount;
mod file;
mod reach;
mod screen;
mod verdict;

pub use self::file::{Budget, BudgetFile, Limit};
pub use self::reach::validate;
pub use self::screen::screen;
pub use self::verdict::{Measured, Verdict, judge, judge_sum};
