//! Two ways of typing a command line that clap cannot be told about.

use std::ffi::OsString;
use std::path::Path;

use clap::{ColorChoice, CommandFactory, ValueEnum};

use super::args::Cli;

/// Moves a command in front of the options that precede it, and gives a bare `--color` its value
/// so that it cannot take a file.
pub fn normalise(mut words: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let options =
        || [&cli].into_iter().chain(cli.get_subcommands()).flat_map(|it| it.get_arguments());
    let takes_next = |word: &str| {
        let mut with_values = options().filter(|it| it.get_action().takes_values());
        match word.strip_prefix("--") {
            Some(long) => with_values.any(|it| it.get_long() == Some(long)),
            // In `-qn`, the first letter that takes a value takes the rest, or else the next word.
            None => {
                let shorts: Vec<_> = with_values.filter_map(|it| it.get_short()).collect();
                word.find(&shorts[..]) == Some(word.len() - 1)
            }
        }
    };
    let (mut at, mut positions) = (1, Vec::new());
    while let Some(word) =
        words.get(at).map(|it| it.to_string_lossy().into_owned()).filter(|it| it != "--")
    {
        let is_choice =
            |next: &OsString| ColorChoice::from_str(&next.to_string_lossy(), false).is_ok();
        if word == "--color" && !words.get(at + 1).is_some_and(is_choice) {
            words[at] = "--color=always".into();
        } else if word.starts_with('-') && word != "-" {
            at += usize::from(takes_next(&word));
        } else {
            positions.push(at);
        }
        at += 1;
    }
    // After an option, a file that is named like a command is still INPUT.
    if let Some(&first) = positions.first()
        && cli.find_subcommand(&words[first]).is_some()
        && (positions.len() > 2 || !Path::new(&words[first]).exists())
    {
        words[1..=first].rotate_right(1);
    }
    words
}
