//! An input on its way into a walk.

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::path;
use crate::base::remark::Remark;
use crate::count::detect::RecordTypes;
use crate::count::plan::Plan;
use crate::count::tally::{Extra, Step};
use crate::input::{FileFacts, Input, Opened, Provenance, Source};

pub type PendingInputs<'a> = Box<dyn Iterator<Item = NextInput<'a>> + Send + 'a>;

pub enum NextInput<'a> {
    Ready(Box<ReadyInput<'a>>),
    /// An input that the thread which takes it must first give to the [`Opener`].
    Closed(Box<Input<'a>>),
}

/// Opens an input. Returns `None` if the opener has handled it fully, leaving nothing to walk.
pub type Opener<'w, 'a> = &'w (dyn Fn(Input<'a>) -> Result<Option<ReadyInput<'a>>> + Sync);

/// Opens an input a second time, and decodes its wrappers, such as gzip.
pub type Reopen<'a> = Box<dyn FnOnce() -> Option<Source<'a>> + Send + 'a>;

/// An input whose wrappers and type are known.
pub struct ReadyInput<'a> {
    pub opened: Opened<'a>,
    pub counts_as: CountsAs,
    /// What is known of the input before it is read: its names and its type.
    pub facts: FileFacts,
    pub provenance: Provenance,
    /// What the user should know about how its type was chosen.
    pub warning: Option<Remark>,
    /// For reading ahead. It is `None` if the input can be read only once, or has no tracker.
    pub reopen: Option<Reopen<'a>>,
}

impl NextInput<'_> {
    /// Whether this input must be read before the next is fetched, as a large tar member must.
    pub fn blocks_next_input(&self) -> bool {
        match self {
            Self::Ready(ready) => ready.provenance.blocks_next_input(),
            Self::Closed(closed) => closed.provenance.blocks_next_input(),
        }
    }
}

/// What the bytes of an input count as.
#[derive(Clone)]
pub enum CountsAs {
    Messages {
        type_name: Option<Arc<str>>,
        /// The types of the records, if their headers name any.
        record_types: Option<Arc<RecordTypes>>,
    },
    NotProtobuf,
}

impl CountsAs {
    /// The steps from the root of a tally to where the file of this `name` counts.
    pub fn steps(&self, plan: &Plan, name: &str) -> Vec<Step> {
        match self {
            Self::Messages { type_name, .. } => {
                vec![Step::Part(plan.part(type_name.as_ref(), name).into())]
            }
            Self::NotProtobuf => {
                let mut steps = vec![Step::Extra(Extra::NotProtobuf)];
                if plan.options.is_by_file() {
                    steps.push(Step::Value(path::shortened_value(name)));
                }
                steps
            }
        }
    }
}
