//! Parsing the command line. The words are first rewritten into a form that clap takes, since it
//! knows neither options before a command nor wildcards on Windows.

use std::ffi::OsString;
use std::path::Path;

use clap::{ArgMatches, ColorChoice, CommandFactory, FromArgMatches, ValueEnum};

use crate::cli::args::Cli;
use crate::cli::short_help;

/// The parsed arguments, and clap's matches, which tell typed values from defaults.
pub fn parse(words: Vec<OsString>) -> Result<(Cli, ArgMatches), clap::Error> {
    let mut cli = Cli::command();
    let mut words = normalise(&cli, words);
    if words.len() == 1 || words.iter().any(|word| word == "-h") {
        cli = short_help::shorten(cli);
    }
    if cfg!(windows) {
        words = expand_wildcards(&cli, words);
    }
    let matches = cli.try_get_matches_from(words)?;
    Ok((Cli::from_arg_matches(&matches)?, matches))
}

/// Moves a command in front of the options that precede it, so `-q diff a b` becomes `diff -q a b`.
/// Also turns a bare `--color` into `--color=always`, so that a file after it is not taken as its
/// value.
fn normalise(cli: &clap::Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let is_color_choice =
        |word: &OsString| ColorChoice::from_str(&word.to_string_lossy(), false).is_ok();
    let mut at = 1;
    let mut positional_indexes = Vec::new();
    while at < words.len() && words[at] != "--" {
        let word = words[at].to_string_lossy().into_owned();
        if word == "--color" && !words.get(at + 1).is_some_and(is_color_choice) {
            words[at] = "--color=always".into();
        } else if word.starts_with('-') && word != "-" {
            if takes_next_word(cli, &word) {
                at += 1;
            }
        } else {
            positional_indexes.push(at);
        }
        at += 1;
    }
    // In `-q diff out.pprof`, a file named `diff` is INPUT if it exists. With more than INPUT and
    // OUTPUT, the first word can only be a command.
    if let Some(&first) = positional_indexes.first()
        && cli.find_subcommand(&words[first]).is_some()
        && (positional_indexes.len() > 2 || !Path::new(&words[first]).exists())
    {
        words[1..=first].rotate_right(1);
    }
    words
}

/// Replaces each word that has `*` or `?` with the files that it matches, as Windows shells do not.
/// The value of an option stays as it is: it may be a pattern, and PowerShell drops its quotes.
fn expand_wildcards(cli: &clap::Command, words: Vec<OsString>) -> Vec<OsString> {
    let any_case = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
    let mut expanded = Vec::new();
    let mut is_value = false;
    for word in words {
        let text = word.to_string_lossy();
        let mut files = Vec::new();
        if !is_value
            && text.contains(['*', '?'])
            && let Ok(paths) = glob::glob_with(&text, any_case)
        {
            files.extend(paths.flatten().map(OsString::from));
        }
        is_value = text.starts_with('-') && takes_next_word(cli, &text);
        if files.is_empty() {
            expanded.push(word);
        } else {
            expanded.extend(files);
        }
    }
    expanded
}

/// Whether `word` is an option of any command, and the next word its value.
fn takes_next_word(cli: &clap::Command, word: &str) -> bool {
    let commands = [cli].into_iter().chain(cli.get_subcommands());
    let options = commands.flat_map(clap::Command::get_arguments);
    let mut with_values = options
        .filter(|option| option.get_action().takes_values() && !option.is_require_equals_set());
    match word.strip_prefix("--") {
        Some(long) => with_values.any(|option| option.get_long() == Some(long)),
        // In `-qn`, the first letter that takes a value takes the rest, or else the next word.
        None => {
            let letters = Vec::from_iter(with_values.filter_map(clap::Arg::get_short));
            word.find(&letters[..]) == Some(word.len() - 1)
        }
    }
}
