//! A run from start to end: its options, opening each input, the walk, and naming what was counted.

mod baselines;
mod data_files;
mod files;
mod finished;
mod naming;
mod open_inputs;
mod options;
mod pinned_types;
mod planning;
mod profiler;
mod remarks;
mod saving;
mod state;
mod stored;
mod stored_types;
mod suggestion;
mod walking;

pub use self::finished::FinishedWalk;
pub use self::options::Options;
pub use self::profiler::Profiler;
pub use self::state::Run;
pub use self::stored_types::StoredTypes;
