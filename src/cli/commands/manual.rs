//! `completions` and `man`, which describe the command line itself.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use crate::cli::args::Cli;
use crate::cli::failure::Result;
use crate::cli::{Status, pending};

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    // The generator panics if it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "protoprofile", &mut script);
    pending::print(|out| out.write_all(&script)).map(|()| Status::Done)
}

pub fn man() -> Result<Status> {
    pending::print(write_manual).map(|()| Status::Done)
}

/// Writes one page for all commands, in roff. `clap_mangen` alone would give each its own page.
fn write_manual(out: &mut dyn Write) -> io::Result<()> {
    let command = Cli::command().disable_help_subcommand(true);
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    writeln!(out, ".SH SYNOPSIS\n.nf\nprotoprofile [OPTIONS] INPUT [OUTPUT]")?;
    for subcommand in command.get_subcommands() {
        let usage = subcommand.clone().render_usage().to_string();
        writeln!(out, "protoprofile {}", usage.trim_start_matches("Usage: "))?;
    }
    writeln!(out, ".fi")?;
    page.render_description_section(out)?;
    page.render_options_section(out)?;
    writeln!(out, ".SH COMMANDS")?;
    for subcommand in command.get_subcommands() {
        let about = subcommand.get_about().unwrap_or_default();
        writeln!(out, ".TP\n.B {}\n{about}.", subcommand.get_name())?;
        for arg in subcommand.get_arguments() {
            let is_same = |listed: &clap::Arg| {
                listed.get_id() == arg.get_id() && listed.get_help() == arg.get_help()
            };
            // An option that the top-level command shares is already in the OPTIONS section.
            if command.get_arguments().any(is_same) {
                continue;
            }
            let name = match (arg.get_long(), arg.get_short()) {
                (Some(long), _) => format!("\\-\\-{long}"),
                (None, Some(short)) => format!("\\-{short}"),
                (None, None) => arg.get_id().as_str().to_uppercase(),
            };
            write!(out, ".br\n\\fB{name}\\fR: {}", arg.get_help().unwrap_or_default())?;
            for default in arg.get_default_values() {
                write!(out, " [default: {}]", default.display())?;
            }
            writeln!(out, ".")?;
        }
    }
    let examples = command.get_after_help().unwrap_or_default();
    writeln!(out, ".SH EXAMPLES AND EXIT CODES\n.nf\n{examples}\n.fi")
}
