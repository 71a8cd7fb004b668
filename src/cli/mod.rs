//! The command line: the only part that knows arguments, the terminal and exit codes.

mod arg_order;
mod args;
mod commands;
mod console;
mod destination;
mod files;
mod guards;
mod members;
mod memory;
mod settings;
mod signals;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
pub use self::memory::Allocator;
use crate::base::error::{Error, Result};

/// How a command that ran to its end went. A later one outranks an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done,
    Damaged,
    OverBudget,
}

const NOTHING_DONE: u8 = 2;

/// The whole program.
pub fn main() -> ExitCode {
    signals::install();
    // On Windows, wildcards are for the program to expand.
    let outcome = match Cli::try_parse_from(arg_order::normalise(wild::args_os().collect())) {
        Ok(cli) => run(cli),
        Err(usage) if usage.use_stderr() => usage.exit(),
        Err(help) => destination::to_standard_output(help.print()).map(|()| Status::Done),
    };
    ExitCode::from(match outcome {
        Ok(Status::Done) => 0,
        Ok(Status::OverBudget) => 1,
        Ok(Status::Damaged) => 3,
        Err(error) => {
            console::fatal(&error);
            NOTHING_DONE
        }
    })
}

fn run(cli: Cli) -> Result<Status> {
    match cli.command {
        None if cli
            .input
            .iter()
            .chain(&cli.second)
            .chain(&cli.surplus)
            .any(|it| files::is_proto(it))
            && cli.second.is_some() =>
        {
            Err(Error::usage(
                "a .proto file is neither INPUT nor OUTPUT; give --proto before each one, or give it their folder",
            ))
        }
        None if !cli.surplus.is_empty() => Err(Error::usage(
            "too many files: the form is INPUT OUTPUT; for one profile of many, use `protoprofile report FILE...`",
        )),
        None => commands::report::run(cli.input.as_slice(), cli.second, &cli.report),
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
