//! Growing any file under a budget, in any place, container or spelling, never passes.

use std::fs;

use fastrand::Rng;
use protoprofile::{BudgetFile, FileChoice, FileSet, Location, Profiler};

use crate::support::*;

const NAMES: [&str; 8] = [
    "a.pb",
    "B.PB",
    ".hidden.pb",
    ".cache/deep/c.pb",
    "sub/.git/d.pb",
    "sub/a.pb",
    "with space/é.binpb",
    "no_ending",
];
const CONTAINERS: [&str; 5] = ["folder", "linked", "zip", "tar", "tgz"];
const LFS_POINTER: &[u8] =
    b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9000000\n";

/// Stores `files` in a `container` called `side`.
fn store(scratch: &Scratch, side: &str, container: &str, files: &[(&str, Vec<u8>)]) {
    match container {
        "zip" => drop(scratch.save(side, zipped(files))),
        "tar" => drop(scratch.save(side, tarred(files))),
        "tgz" => drop(scratch.save(side, gzip(&tarred(files)))),
        _ => {
            for (index, (name, bytes)) in files.iter().enumerate() {
                let path = format!("{side}/{name}");
                scratch.save(&path, bytes);
                if container == "linked" {
                    let blob = scratch.path(format!("{side}/.blob{index}"));
                    fs::hard_link(scratch.path(&path), blob).unwrap();
                }
            }
        }
    }
}

/// A file that stands for a larger one than any in the baseline.
fn grown(rng: &mut Rng) -> Vec<u8> {
    let mut cover = vec![0; 20_000];
    rng.fill(&mut cover);
    let message = nest(2, &[blob(1, "Emma"), blob(2, cover)]);
    match rng.usize(..7) {
        0 => gzip(&message),
        1 => hex::encode(message).into(),
        2 => delimited(&message).repeat(2),
        3 => grpc(1, &zstd(&message)),
        4 => grpc(1, &[b"\x04\x22\x4d\x18", &message[..]].concat()),
        5 => LFS_POINTER.into(),
        _ => message,
    }
}

fn random_budget(rng: &mut Rng, grown_name: &str) -> String {
    let path = rng.choice(["", "path = 'books'\n", "path = '**.cover'\n"]).unwrap();
    let limit = rng.choice(["max_growth = '5%'", "max_growth = 100", "max_bytes = 15000"]).unwrap();
    let files = match rng.usize(..3) {
        0 => format!("files = '{grown_name}'\n"),
        _ => String::new(),
    };
    format!("type = 'Shelf'\n[[budget]]\n{path}{files}sum = {}\n{limit}", rng.bool())
}

#[test]
fn a_grown_file_never_passes() {
    let profiler = Profiler::new(&LIBRARY).threads(2);
    let mut breaches = 0;
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let scratch = Scratch::empty();
        let find = |side| {
            FileSet::find([Location::path(scratch.path(side))], FileChoice::default()).unwrap()
        };
        let count = rng.usize(1..4);
        let names = rng.choose_multiple(NAMES, count);
        let mut files = Vec::from_iter(names.iter().map(|&name| (name, book("Emma", 100))));
        let container = rng.choice(CONTAINERS).unwrap();
        store(&scratch, "same", container, &files);
        // A file that is no input must not make room for growth.
        let with_log = [&files[..], &[("build.log", b"a line of a log\n".repeat(5000))]].concat();
        let has_log = rng.bool() && matches!(container, "folder" | "linked");
        store(&scratch, "old", container, if has_log { &with_log } else { &files });
        files[0].1 = grown(rng);
        store(&scratch, "new", container, &files);

        let text = random_budget(rng, names[0]);
        let budgets = BudgetFile::parse("sizes.toml", text.as_bytes()).unwrap();
        let mut baseline = find("old");
        if rng.bool() {
            let mut saved = Vec::new();
            profiler.baseline_for(&budgets, &baseline).unwrap().save(&mut saved).unwrap();
            scratch.save("old.sizes", saved);
            baseline = find("old.sizes");
        }
        let passes = |side| {
            profiler.check(&budgets, &find(side), Some(&baseline)).map(|report| report.passed())
        };
        let case = format!("seed {seed}, {container} of {names:?}:\n{text}");
        assert!(passes("same").unwrap_or_else(|error| panic!("{error}, {case}")), "{case}");
        if let Ok(passed) = passes("new") {
            assert!(!passed, "{case}");
            breaches += 1;
        }
    }
    assert!(breaches > 200, "{breaches}");
}
