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

use clap::Parser;

use self::args::{Cli, Command};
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
    let outcome = match Cli::try_parse_from(arg_order::normalise(words)) {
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

fn run(cli: Cli) -> Result<Status> {
    let mut paths = cli.input.iter().chain(&cli.second).chain(&cli.surplus);
    let names_proto_file = paths.any(|path| files::is_proto(path));
    match cli.command {
        None if names_proto_file && cli.second.is_some() => Err(Failure::new(
            "a .proto file is neither INPUT nor OUTPUT; give --proto before each one, or give it their folder",
        )),
        None if !cli.surplus.is_empty() => Err(Failure::new(
            "too many files: the form is INPUT OUTPUT; for one profile of many, use `protoprofile report FILE...`",
        )),
        None => commands::report::run(cli.input.as_slice(), cli.second.as_deref(), &cli.report),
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
