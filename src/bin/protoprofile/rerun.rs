//! The start of a command that reads the same input again, to which a hint adds its flags.

use std::path::{Path, PathBuf};

use protoprofile::{Compression, CostUnit, Encoding, Framing};

use crate::args::{ReadingArgs, is_command};
use crate::files;
use crate::wording::quoted;

/// A path as a word that is taken neither for a flag nor for a command.
fn word_of(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    let is_mistakable = text.starts_with('-') || is_command(text);
    Some(quoted(&if is_mistakable { format!("./{text}") } else { text.to_owned() }))
}

/// `command` is the name of a command, if there is one. The result is `None` if something that was
/// read cannot be read again, such as a pipe. What only shapes the view is left out.
pub fn line(command: Option<&str>, inputs: &[PathBuf], reading: &ReadingArgs) -> Option<String> {
    let schema = &reading.schema;
    let is_lasting = |path: &PathBuf| {
        !files::is_standard_stream(path)
            && !path.starts_with("/dev")
            && (path.is_file() || path.is_dir())
    };
    if !inputs.iter().chain(&schema.descriptor_sets).all(is_lasting) {
        return None;
    }
    let mut words = Vec::from_iter(["protoprofile"].into_iter().chain(command).map(String::from));
    for input in inputs {
        words.push(word_of(input)?);
    }
    for (flag, paths) in [
        ("--descriptor-set", &schema.descriptor_sets),
        ("--proto", &schema.protos),
        ("-I", &schema.includes),
    ] {
        for path in paths {
            words.extend([flag.into(), word_of(path)?]);
        }
    }
    words.extend(flags_of(reading));
    Some(words.join(" "))
}

fn flags_of(reading: &ReadingArgs) -> Vec<String> {
    fn given<T: ToString>(flag: &str, values: impl IntoIterator<Item = T>) -> Vec<String> {
        values.into_iter().map(|value| format!("{flag} {}", quoted(&value.to_string()))).collect()
    }
    let wrappers = &reading.wrappers;
    let unit = CostUnit::NAMES.into_iter().find(|&(_, unit)| Some(unit) == reading.cost_unit);
    let switches = [
        (reading.raw, "--raw"),
        (reading.no_expand, "--no-expand"),
        (reading.external == Some(false), "--external=false"),
    ];
    let flags = [
        given("--type", &reading.root_types),
        switches.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.into()).collect(),
        given("--framing", Some(wrappers.framing).filter(|&one| one != Framing::Auto)),
        given("--encoding", Some(wrappers.encoding).filter(|&one| one != Encoding::Auto)),
        given("--compression", Some(wrappers.compression).filter(|&one| one != Compression::Auto)),
        given("--include", &reading.members.include),
        given("--exclude", &reading.members.exclude),
        given("--as", &reading.bytes_as),
        given("--by", &reading.by),
        given("--cost", reading.cost),
        given("--cost-unit", unit.map(|(name, _)| name)),
    ];
    flags.concat()
}
