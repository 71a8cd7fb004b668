//! Builds a shell command that reads the same input again. A report's hint appends flags to it,
//! such as `--by category`, to suggest what to run next.

use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args};

use crate::cli::args::{ReadingArgs, is_command};
use crate::cli::files;
use crate::{Flags, Pattern, Setting, Wording};

/// The `command`, its `inputs`, and the flags that the user typed about how to read them, as one
/// line for a shell. It is `None` if something cannot be read again, such as a pipe.
pub fn line(
    command: Option<&str>,
    inputs: &[PathBuf],
    reading: &ReadingArgs,
    matches: &ArgMatches,
) -> Option<String> {
    if !inputs.iter().chain(&reading.schema.descriptor_sets).all(|path| can_be_read_again(path)) {
        return None;
    }
    let mut words = vec!["protoprofile".to_owned()];
    if let Some(command) = command {
        words.push(command.to_owned());
    }
    for input in inputs {
        words.push(input_word(input)?);
    }
    // This command is built only to list the flags of `ReadingArgs`.
    let reading_flags = ReadingArgs::augment_args(clap::Command::new(""));
    for flag in reading_flags.get_arguments() {
        let id = flag.get_id().as_str();
        // `--depth` is left out, since it could hide the rows that a hint is about.
        if id != "depth" && matches.value_source(id) == Some(ValueSource::CommandLine) {
            for value in matches.get_raw(id)? {
                words.push(spelled(flag, value.to_str()?)?);
            }
        }
    }
    if let Ok(Some(per)) = matches.try_get_one::<Pattern>("per") {
        words.push(Flags.setting(Setting::Per, Some(&per.to_string())));
    }
    if matches.get_flag("lenient") {
        words.push(Flags.setting(Setting::Lenient, None));
    }
    Some(words.join(" "))
}

fn can_be_read_again(path: &Path) -> bool {
    let is_stream = files::is_standard_stream(path) || path.starts_with("/dev");
    !is_stream && (path.is_file() || path.is_dir())
}

/// A path as a word that is taken neither for a flag nor for a command.
fn input_word(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    if text.starts_with('-') || is_command(text) {
        return Some(Flags::quote(&format!("./{text}")));
    }
    Some(Flags::quote(text))
}

fn spelled(flag: &Arg, value: &str) -> Option<String> {
    let name = match flag.get_long() {
        Some(long) => format!("--{long}"),
        None => format!("-{}", flag.get_short()?),
    };
    if !flag.get_action().takes_values() {
        return Some(name);
    }
    let needs_equals = flag.is_require_equals_set() || value.starts_with('-');
    let separator = if needs_equals { '=' } else { ' ' };
    Some(format!("{name}{separator}{}", Flags::quote(value)))
}
