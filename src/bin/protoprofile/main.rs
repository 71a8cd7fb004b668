//! The command line: the only part that knows arguments, the terminal and exit codes.
//!
//! The Python wheel compiles this program as a module of its own crate, whose root then stands in
//! for this one. That is why the items here are visible to the whole crate.

pub(crate) mod arg_order;
pub(crate) mod args;
pub(crate) mod commands;
pub(crate) mod console;
pub(crate) mod destination;
pub(crate) mod failure;
pub(crate) mod files;
pub(crate) mod guards;
pub(crate) mod memory;
pub(crate) mod pending;
pub(crate) mod permissions;
pub(crate) mod progress;
pub(crate) mod rerun;
pub(crate) mod settings;
pub(crate) mod signals;
pub(crate) mod wording;

use std::ffi::OsString;
use std::process::ExitCode;

use self::args::{Cli, Command, PlainArgs};
use self::destination::OutputPlace;
use self::failure::{Failure, Result};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    Damaged,
    OverBudget,
}

/// The exit code of a [`Failure`].
pub(crate) const NOTHING_DONE: u8 = 2;

fn main() -> ExitCode {
    // On Windows, wildcards are for the program to expand.
    ExitCode::from(exit_code_of(wild::args_os().collect()))
}

/// Runs the command line that has these `words`, the first of which is the program.
pub(crate) fn exit_code_of(words: Vec<OsString>) -> u8 {
    signals::install();
    let outcome = match arg_order::parse(words) {
        Ok(cli) => run(cli),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => print_help(&help),
    };
    match outcome {
        Ok(Status::Done) => 0,
        Ok(Status::OverBudget) => 1,
        Ok(Status::Damaged) => 3,
        Err(failure) => {
            console::say_failure(&failure);
            NOTHING_DONE
        }
    }
}

fn print_help(help: &clap::Error) -> Result<Status> {
    let printed = pending::unless_closed(help.print(), ());
    printed.map_err(|cause| Failure::unwritable(OutputPlace::StandardOutput.name(), cause))?;
    Ok(Status::Done)
}

/// Runs one of the two forms that have no command name.
fn run_plain(args: &PlainArgs) -> Result<Status> {
    let mut paths = args.input.iter().chain(&args.second).chain(&args.surplus);
    if args.second.is_some() && paths.any(|path| files::is_proto(path)) {
        return Err(Failure::new(
            "a .proto file is neither INPUT nor OUTPUT; give --proto before each one, or give it their folder",
        ));
    } else if !args.surplus.is_empty() {
        return Err(Failure::new(
            "too many files: the form is INPUT OUTPUT; for one profile of many, use `protoprofile report FILE...`",
        ));
    }
    commands::report::run(args.input.as_slice(), args.second.as_deref(), &args.report)
}

fn run(cli: Cli) -> Result<Status> {
    match cli.command {
        None => run_plain(&cli.plain),
        Some(Command::Report { inputs, report }) => commands::report::run(&inputs, None, &report),
        Some(Command::Diff(args)) => commands::diff::run(&args),
        Some(Command::Check(args)) => commands::check::run(&args),
        Some(Command::Advise(args)) => commands::advise::run(&args),
        Some(Command::Trim(args)) => commands::trim::run(&args),
        Some(Command::Types(args)) => commands::types::run(&args),
        Some(Command::Completions { shell }) => commands::manual::completions(shell),
        Some(Command::Man) => commands::manual::man(),
    }
}
