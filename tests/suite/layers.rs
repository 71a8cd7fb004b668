//! The layout of `src`: each layer uses only those before it, and the command line only the public API.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 9] =
    ["base", "input", "schema", "count", "profile", "store", "run", "ops", "output"];
const COUNT_LAYERS: [&str; 8] =
    ["cost", "tally", "dialect", "plan", "probe", "transcode", "detect", "walk"];

/// The lines of code of the module at `path` in `src`, without comments and unit tests.
fn code_of(path: &str) -> Vec<(PathBuf, String)> {
    let module = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(path);
    let mut lines = Vec::new();
    for entry in walkdir::WalkDir::new(module).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|ending| ending == "rs") {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let code = text.lines().take_while(|line| *line != "#[cfg(test)]");
            let code = code.filter(|line| !line.trim_start().starts_with("//"));
            lines.extend(code.map(|line| (entry.path().to_owned(), line.to_owned())));
        }
    }
    assert!(!lines.is_empty(), "{path} has no code");
    lines
}

#[test]
fn each_layer_uses_only_those_before_it() {
    for (index, layer) in LAYERS.iter().enumerate() {
        for (file, line) in code_of(layer) {
            for used in line.split("crate::").skip(1) {
                let is_allowed = LAYERS[..=index].iter().any(|earlier| used.starts_with(earlier));
                assert!(is_allowed, "{}: {line}", file.display());
            }
        }
    }
}

#[test]
fn each_part_of_the_count_uses_only_those_before_it() {
    for (index, part) in COUNT_LAYERS.iter().enumerate() {
        for (file, line) in code_of(&format!("count/{part}")) {
            let uses = |later: &&str| line.contains(&format!("count::{later}"));
            assert!(!COUNT_LAYERS[index + 1..].iter().any(uses), "{}: {line}", file.display());
        }
    }
}

#[test]
fn the_command_line_uses_only_the_public_api() {
    // Each private item is reached through its layer, or is a method that says `pub(crate)`.
    let library = LAYERS.into_iter().flat_map(code_of).map(|(_, line)| line);
    let library = Vec::from_iter(library);
    let methods = |start: &str| -> BTreeSet<String> {
        let methods = library.iter().filter(|line| line.contains("self"));
        let rests = methods.filter_map(|line| line.strip_prefix(start));
        rests.filter_map(|rest| Some(rest.split_once(['(', '<'])?.0.to_owned())).collect()
    };
    let hidden = &methods("    pub(crate) fn ") - &methods("    pub fn ");
    let own = Vec::from_iter(code_of("cli").into_iter().map(|(_, line)| line)).concat();
    for name in hidden.iter().filter(|name| !own.contains(&format!("fn {name}"))) {
        assert!(!own.contains(&format!(".{name}(")), "the command line calls {name}");
    }
    for (file, line) in code_of("cli") {
        let uses = |layer: &&str| line.contains(&format!("crate::{layer}::"));
        assert!(!LAYERS.iter().any(uses), "{}: {line}", file.display());
    }
}

#[test]
fn no_file_is_included_by_its_path() {
    for folder in ["", "../bindings"] {
        for (file, line) in code_of(folder) {
            assert!(!line.contains("#[path"), "{}: {line}", file.display());
        }
    }
}

#[test]
fn the_library_spells_no_flag() {
    // A way out may show the flags of another program.
    let of_other_programs = ["protoc --", "buf convert", "--from"];
    for (file, line) in LAYERS.into_iter().flat_map(code_of) {
        let has_flag = line.split("--").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
        let is_foreign = of_other_programs.iter().any(|command| line.contains(command));
        assert!(!has_flag || is_foreign, "{}: {line}", file.display());
    }
}
