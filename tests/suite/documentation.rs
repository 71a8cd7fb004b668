//! The commands in the README and the docs are run, and the docs' links are followed.

use std::path::{Path, PathBuf};

use crate::support::*;

const README: &str = include_str!("../../README.md");

fn blocks<'a>(text: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = text.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_readmes_commands_work() {
    let scratch = Scratch::new();
    scratch.save("fixtures/trace.pb", read_fixture("trace.pb"));
    let mut commands = 0;
    for line in blocks(README, "sh").into_iter().flat_map(str::lines) {
        let arguments =
            line.strip_prefix("protoprofile ").or(line.strip_prefix("cargo run --release -- "));
        commands += arguments.map(|arguments| scratch.run(arguments).exits(0)).iter().count();
    }
    assert!(commands >= 10, "{commands}");
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().unwrap() == "md");
    pages.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))).collect()
}

#[test]
fn the_commands_that_pages_begin_with_print_what_is_shown() {
    let scratch = Scratch::new();
    let mut commands = 0;
    for page in pages() {
        for block in blocks(&std::fs::read_to_string(&page).unwrap(), "console") {
            let (command, shown) = block.split_once('\n').unwrap();
            let printed =
                scratch.run(command.strip_prefix("$ protoprofile ").unwrap()).exits(0).out;
            assert_eq!(printed, shown, "{command}");
            commands += 1;
        }
    }
    assert!(commands >= 10, "{commands}");
}

#[test]
fn the_commands_of_the_tasks_work() {
    let scratch = Scratch::new();
    scratch
        .save("trace.pftrace", crate::trace_keys::threads().concat())
        .save("export.pb", crate::keys::export());
    scratch
        .save("old.onnx", crate::keys::model(["Gather", "Add"]))
        .save("new.onnx", crate::keys::model(["Gather", "MatMul"]));
    let commands = Vec::from_iter(
        blocks(include_str!("../../docs/tasks.md"), "sh").into_iter().flat_map(str::lines),
    );
    for command in &commands {
        let run = scratch.run(command.strip_prefix("protoprofile ").unwrap()).exits(0);
        assert!(
            !run.err.contains("split nothing") && !run.err.contains("matches no"),
            "{command}: {}",
            run.err
        );
    }
    assert!(commands.len() >= 12);
}

#[test]
fn the_budget_file_in_the_docs_works() {
    let scratch = Scratch::new();
    scratch.save("protoprofile.toml", blocks(include_str!("../../docs/audits.md"), "toml")[1]);
    let run =
        scratch.save("out/shelf.pb", read_fixture("shelf.pb")).run("check --baseline shelf.pb");
    assert_says(&run.exits(0).out, &["7 limits checked"]);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for after in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = &after[..after.find(')').unwrap()];
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = std::fs::read(path).expect(link);
            let text = String::from_utf8_lossy(&target).to_lowercase().replace(' ', "-");
            let text = text.replace([':', '`'], "");
            assert!(anchor.is_empty() || text.contains(&format!("#-{anchor}\n")), "{link}");
        }
    }
}
