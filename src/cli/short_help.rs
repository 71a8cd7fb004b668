//! What `-h` and the bare command show: the options that most runs need, in a line each.

use clap::{Arg, Command};

/// Each option by its id, with words that fit one line of 80 columns.
const OPTIONS: [(&str, &str); 16] = [
    ("budget", "The budget file"),
    ("baseline", "What growth is measured from"),
    ("save_baseline", "Save a baseline, and check nothing"),
    ("drop", "Remove these paths, such as '**.events'"),
    ("write", "Save what is left of the input"),
    ("per", "Divide each side by its count of these paths"),
    ("protos", "A .proto file, or a folder of them"),
    ("descriptor_sets", "A compiled schema, as from protoc -o"),
    ("root_types", "The root message, if not the best fit"),
    ("by", "Split by Type.field, or by a word such as file"),
    ("cost", "Measure with gzip, zstd or snappy"),
    ("focus", "Show only these paths, such as '**.events'"),
    ("largest", "List the biggest occurrences of these paths"),
    ("rows", "Rows shown; 0 is all"),
    ("output", "Write to this file, in the format of its ending"),
    ("help", "Print this; --help has every option"),
];

const EXAMPLES: &str = "\
Examples:
  protoprofile trace.pb out.pprof && go tool pprof -top out.pprof
  protoprofile order.pb --proto shop.proto --type Order";

/// Changes only what `cli` prints as its help. It takes the same arguments as before.
pub fn shorten(cli: Command) -> Command {
    let mut cli = cli.after_help(EXAMPLES);
    // clap adds the `--help` option only in `build`, and that option is shortened too.
    cli.build();
    cli.mut_args(shorten_option)
        .mut_subcommand("check", |check| {
            check.after_help("--help lists the keys of a budget file.")
        })
        .mut_subcommands(|command| command.mut_args(shorten_option))
}

fn shorten_option(option: Arg) -> Arg {
    if option.is_positional() {
        return option;
    }
    match OPTIONS.iter().find(|(id, _)| option.get_id() == id) {
        Some((_, words)) => option.help(words).help_heading(None).hide_default_value(true),
        None => option.hide(true),
    }
}
