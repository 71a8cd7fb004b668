//! `completions` and `man`.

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

/// One page for all commands.
pub fn man() -> Result<Status> {
    let command = Cli::command().disable_help_subcommand(true);
    let page = Man::new(command.clone());
    pending::print(|out| {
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
            let is_new = |arg: &&clap::Arg| {
                command.get_arguments().all(|shared| shared.get_id() != arg.get_id())
            };
            for arg in subcommand.get_arguments().filter(is_new) {
                let name = arg
                    .get_long()
                    .map_or(arg.get_id().as_str().to_uppercase(), |long| format!("\\-\\-{long}"));
                writeln!(out, ".br\n\\fB{name}\\fR: {}.", arg.get_help().unwrap_or_default())?;
            }
        }
        writeln!(
            out,
            ".SH EXAMPLES AND EXIT CODES\n.nf\n{}\n.fi",
            command.get_after_help().unwrap_or_default()
        )
    })?;
    Ok(Status::Done)
}
