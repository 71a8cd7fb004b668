//! The command line, which the program and the Python wheel both run. It is the only part that knows
//! arguments, the terminal and exit codes, and it uses nothing but the library's public API.

mod arg_order;
mod args;
mod commands;
mod console;
mod destination;
mod failure;
mod files;
mod guards;
mod output_file;
mod pending;
mod permissions;
mod progress;
mod rerun;
mod settings;
mod short_help;
mod signals;
mod status;

use std::ffi::OsString;

use clap::ArgMatches;

use self::args::{Cli, Command, PlainArgs};
use self::destination::OutputTarget;
pub use self::failure::Failure;
use self::failure::Result;
pub use self::output_file::OutputFile;
pub use self::settings::pprof_time_nanos;
pub use self::signals::exit_at_once;
use self::status::{NOTHING_DONE, Status};

/// Runs the command line that has these `args`, the first of which is the program, and returns its
/// exit code.
///
/// It is meant to be all that a process does. It takes over the signals, and maps large inputs into
/// memory, so an input that shrinks while it is read ends the process.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    signals::install();
    let outcome = match arg_order::parse(args.into_iter().collect()) {
        Ok((cli, matches)) => run_command(cli, &matches),
        Err(usage) if usage.use_stderr() => {
            // There is nowhere to report a failure to write this.
            let _ = usage.print();
            return NOTHING_DONE;
        }
        // clap returns `--help` and `--version` as errors too.
        Err(help) => print_help(&help),
    };
    match outcome {
        Ok(status) => status as u8,
        Err(failure) => {
            console::say_failure(&failure);
            NOTHING_DONE
        }
    }
}

fn print_help(help: &clap::Error) -> Result<Status> {
    let printed = pending::ignoring_broken_pipe(help.print(), ());
    printed.map_err(|cause| Failure::unwritable(OutputTarget::StandardOutput.name(), cause))?;
    Ok(Status::Done)
}

/// Runs `protoprofile INPUT` or `protoprofile INPUT OUTPUT`, which have no command name.
fn run_plain(args: &PlainArgs, matches: &ArgMatches) -> Result<Status> {
    let mut paths = args.input.iter().chain(&args.second).chain(&args.surplus);
    if args.second.is_some() && paths.any(|path| files::is_proto(path)) {
        return Err(Failure::new(
            "a .proto file is neither INPUT nor OUTPUT; give --proto before each one, or give it their folder",
        ));
    }
    if !args.surplus.is_empty() {
        return Err(Failure::new(
            "too many files: the form is INPUT OUTPUT; for one profile of many, use `protoprofile report FILE...`",
        ));
    }
    commands::report::run(args.input.as_slice(), args.second.as_deref(), &args.report, matches)
}

fn run_command(cli: Cli, matches: &ArgMatches) -> Result<Status> {
    let matches = matches.subcommand().map_or(matches, |(_, of_command)| of_command);
    match cli.command {
        None => run_plain(&cli.plain, matches),
        Some(Command::Report { inputs, report }) => {
            commands::report::run(&inputs, None, &report, matches)
        }
        Some(Command::Diff(args)) => commands::diff::run(&args, matches),
        Some(Command::Check(args)) => commands::check::run(&args),
        Some(Command::Advise(args)) => commands::advise::run(&args),
        Some(Command::Trim(args)) => commands::trim::run(&args),
        Some(Command::Types(args)) => commands::types::run(&args),
        Some(Command::Completions { shell }) => commands::manual::completions(shell),
        Some(Command::Man) => commands::manual::man(),
    }
}
