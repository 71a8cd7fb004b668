//! What a walk leaves for the steps after it.

use crate::base::remark::Remark;
use crate::count::detect::Reading;
use crate::count::plan::Plan;
use crate::count::tally::Tally;
use crate::input::FileFacts;

/// A finished walk, whose paths have no names yet.
pub struct FinishedWalk {
    pub plan: Plan,
    pub tally: Tally,
    /// How the input that decided the type was read.
    pub(super) reading: Option<Reading>,
    /// The paths of the inputs that no known type fits, and that were only assumed to be protobuf.
    pub(super) unrecognised: Vec<String>,
    /// `Some` if saved profiles were merged into the tally. It lists the other, walked inputs.
    pub(super) walked_beside_saved: Option<Vec<FileFacts>>,
    pub(super) notes: Vec<Remark>,
    pub(super) warnings: Vec<Remark>,
}

impl FinishedWalk {
    pub(super) fn new(plan: Plan, tally: Tally) -> Self {
        Self {
            plan,
            tally,
            reading: None,
            unrecognised: Vec::new(),
            walked_beside_saved: None,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn is_merged(&self) -> bool {
        self.walked_beside_saved.is_some()
    }

    /// The files whose bytes this run has read.
    pub(super) fn walked_files(&self) -> &[FileFacts] {
        self.walked_beside_saved.as_ref().unwrap_or(&self.tally.findings.inputs)
    }
}
