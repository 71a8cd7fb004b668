//! One file for each command. Each turns its flags into a request, and delivers the result.

pub mod advise;
pub mod check;
pub mod diff;
pub mod manual;
pub mod report;
pub mod trim;
pub mod types;

use crate::Render;
use crate::cli::args::RunArgs;
use crate::cli::destination::Destination;
use crate::cli::failure::Result;
use crate::cli::pending::PendingOutput;
use crate::cli::permissions::ReadPermission;
use crate::cli::{Status, console, guards};

/// Prints the remarks of `result` to standard error, and writes the result to its `destination`.
fn deliver(result: &impl Render, destination: &Destination, run: &RunArgs) -> Result<Status> {
    guards::require_no_weights_at(&destination.target, result.remarks())?;
    let warnings = result.warnings_for(&destination.rendering)?;
    let said_lines = console::say_remarks(result.remarks(), &warnings, run);
    let mut rendering = destination.rendering.clone();
    // The remarks reduce the terminal's height that is left for the result, by at most a third.
    if let Some(lines) = &mut rendering.terminal.lines {
        *lines -= said_lines.min(*lines / 3);
    }
    let mut output = PendingOutput::open(&destination.target, &ReadPermission::AsBefore)?;
    output.write(|out| result.render(&rendering, out))?;
    output.commit()?;
    let is_damaged = result.remarks().damage_count() > 0;
    Ok(if is_damaged && !run.lenient { Status::Damaged } else { Status::Done })
}
