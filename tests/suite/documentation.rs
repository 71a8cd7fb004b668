//! The commands in the README and the docs are run, and the docs' links are followed.
//!
//! `PROTOPROFILE_BLESS=1 cargo test documentation` rewrites the output that the pages show.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files in this folder, at any depth.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.push(path);
        }
    }
    files
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(ROOT);
    let mut pages = files_in(&root.join("docs"));
    pages.retain(|path| path.extension().unwrap() == "md");
    pages.push(root.join("README.md"));
    pages.push(root.join("CHANGELOG.md"));
    pages
}

fn read(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap()
}

/// A copy of the folder in which the pages' commands run.
fn inputs_of_the_guides() -> Scratch {
    let scratch = Scratch::empty();
    let folder = fixture("guides");
    for path in files_in(&folder) {
        let name = path.strip_prefix(&folder).unwrap().to_str().unwrap();
        scratch.save(name, std::fs::read(&path).unwrap());
    }
    scratch
}

/// Runs the commands of a `console` block, and returns them with their standard output.
/// A command must succeed, unless `echo $?` follows it to show its exit code.
fn run_console_block(scratch: &Scratch, block: &str) -> String {
    let mut printed = String::new();
    let mut commands = block.lines().filter(|line| line.starts_with("$ ")).peekable();
    while let Some(command) = commands.next() {
        let run = scratch.run(command.strip_prefix("$ protoprofile ").expect(command));
        printed += &format!("{command}\n{}", run.out);
        if commands.next_if_eq(&"$ echo $?").is_some() {
            printed += &format!("$ echo $?\n{}\n", run.code);
        } else {
            run.exits(0);
        }
    }
    printed
}

/// Runs this program's part of a line in an `sh` block. Fixtures stand in for the servers, and
/// a line that needs any other program is passed over.
fn run_shell_line(scratch: &Scratch, line: &str) {
    let Some((before, arguments)) = line.split_once("protoprofile ") else { return };
    let mut command = scratch.command(arguments);
    if before.starts_with("psql ") {
        command.stdin(File::open(scratch.path("rows.txt")).unwrap());
    } else if before.starts_with("kcat ") {
        command.stdin(File::open(scratch.path("values.bin")).unwrap());
    } else if !before.is_empty() {
        return;
    }
    let run = finish(&mut command).exits(0);
    assert!(!run.err.contains("warning"), "{line}: {}", run.err);
}

#[test]
fn the_commands_work_and_print_what_the_pages_show() {
    let mut outputs = 0;
    for page in pages() {
        let scratch = inputs_of_the_guides();
        let text = read(&page);
        let mut parts = Vec::from_iter(text.split("```").map(String::from));
        for block in parts.iter_mut().skip(1).step_by(2) {
            if let Some(commands) = block.strip_prefix("console\n") {
                *block = format!("console\n{}", run_console_block(&scratch, commands));
                outputs += 1;
            } else if let Some(script) = block.strip_prefix("sh\n") {
                for line in script.lines() {
                    run_shell_line(&scratch, line);
                }
            }
        }
        let printed = parts.join("```");
        if std::env::var_os("PROTOPROFILE_BLESS").is_some() {
            std::fs::write(&page, printed).unwrap();
            continue;
        }
        for (printed, shown) in printed.lines().zip(text.lines()) {
            assert_eq!(printed, shown, "{}", page.display());
        }
    }
    assert!(outputs >= 20, "{outputs}");
}

fn first_block(page: &str, language: &str) -> String {
    let text = read(&Path::new(ROOT).join(page));
    let start = text.split_once(&format!("```{language}\n")).unwrap().1;
    start.split_once("```").unwrap().0.into()
}

#[cfg(unix)]
#[test]
fn the_script_that_merges_a_fleet_in_stages_works() {
    let scratch = inputs_of_the_guides();
    std::fs::create_dir(scratch.path("fleet")).unwrap();
    scratch.run("phone.pftrace fleet/phone.sizes").exits(0);
    scratch.run("tablet.pftrace fleet/tablet.sizes").exits(0);
    let program_folder = Path::new(PROGRAM).parent().unwrap().display();
    let script = first_block("docs/guides/fleet.md", "bash");
    let script = format!("PATH='{program_folder}':$PATH\n{script}");
    let mut shell = std::process::Command::new("sh");
    finish(shell.args(["-ec", &script]).current_dir(scratch.path(""))).exits(0);
    let merged = scratch.run("all.sizes --format json").json();
    let direct = scratch.run("report phone.pftrace tablet.pftrace --format json").json();
    assert_eq!(merged["fields"], direct["fields"]);
}

#[test]
fn the_budget_file_of_the_reference_works() {
    let scratch = inputs_of_the_guides();
    scratch.save("protoprofile.toml", first_block("docs/reference.md", "toml"));
    scratch.run("check --save-baseline main.sizes").exits(0);
    assert_says(&scratch.run("check --baseline main.sizes").exits(0).out, &["13 limits checked"]);
}

/// The anchors that GitHub gives to the headings of a page.
fn anchors(text: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    for line in text.split("```").step_by(2).flat_map(str::lines) {
        if line.starts_with('#') {
            let mut anchor = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            anchor.retain(|letter| letter.is_alphanumeric() || letter == '-' || letter == '_');
            anchors.push(anchor);
        }
    }
    anchors
}

#[test]
fn every_link_leads_to_a_file_and_to_one_heading() {
    for page in pages() {
        for after in read(&page).split("](").skip(1) {
            let link = after.split_once(')').unwrap().0;
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            if !anchor.is_empty() {
                let anchors = anchors(&read(&target));
                let headings = anchors.iter().filter(|found| *found == anchor).count();
                assert_eq!(headings, 1, "{}: {link}", page.display());
            }
        }
    }
}
