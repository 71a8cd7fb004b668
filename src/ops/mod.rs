//! The questions that can be asked of files. Each is a method of [`Profiler`](crate::Profiler)
//! that takes a request and returns a value, which `output` renders.

pub mod advise;
pub mod check;
pub mod diff;
mod largest;
mod message_copy;
pub mod report;
pub mod trim;
pub mod types;

use crate::base::error::{Error, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::run::Run;

impl Run<'_> {
    /// Turns off external data for an `operation` that cannot count it. It fails if the user asked
    /// for external data.
    fn without_external_data(mut self, operation: &str) -> Result<Self> {
        if self.options.external == Some(true) {
            let message = format!("{operation} works on the bytes in the input, so it has no ");
            return Err(Error::usage(remark![message, Setting::External]));
        }
        self.options.external = Some(false);
        Ok(self)
    }
}
