//! One file for each command. Each turns its flags into a request, and delivers the result.

pub mod advise;
pub mod check;
pub mod diff;
pub mod manual;
pub mod report;
pub mod trim;
pub mod types;

use protoprofile::Render;

use crate::args::RunArgs;
use crate::destination::Destination;
use crate::failure::Result;
use crate::pending::PendingOutput;
use crate::permissions::Readers;
use crate::{Status, console};

/// Tells the user what `result` has to say, and writes it to its `destination`.
fn deliver(result: &impl Render, destination: &Destination, run: &RunArgs) -> Result<Status> {
    let warnings = result.warnings_for(&destination.rendering)?;
    console::say_remarks(result.remarks(), &warnings, run);
    let mut output = PendingOutput::open(&destination.place, &Readers::AsBefore)?;
    output.write(|out| result.render(&destination.rendering, out))?;
    output.commit()?;
    let is_damaged = result.remarks().damage_count() > 0;
    Ok(if is_damaged && !run.lenient { Status::Damaged } else { Status::Done })
}
