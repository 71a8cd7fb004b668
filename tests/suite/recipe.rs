//! An audit from start to end: the first budget file, what a check says has changed, and the CI recipe.

use crate::support::*;

const PAGE: &str = include_str!("../../docs/guides/build.md");
const SHELVES: &str = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n";

/// The first block of code in this language in the guide to auditing a build.
fn block(language: &str) -> &'static str {
    let start = PAGE.split_once(&format!("```{language}\n")).unwrap().1;
    start.split_once("```").unwrap().0
}

#[test]
fn a_missing_budget_file_prints_the_first_one_of_the_docs() {
    let scratch = Scratch::empty();
    let run = scratch.run("check").exits(2);
    let starter = run.err.split_once("\n\n").unwrap().1;
    assert_eq!(starter, block("toml"));
    scratch.save("protoprofile.toml", starter).save("out/a.pb", book("Emma", 100));
    scratch.run("check --save-baseline main.sizes").exits(0);
    assert_says(&scratch.run("check --baseline main.sizes").exits(0).out, &["No file has changed"]);
}

#[test]
fn the_help_lists_every_key_of_a_budget_file() {
    let scratch = Scratch::empty();
    let help = scratch.run("check --help").exits(0).out;
    let words = Vec::from_iter(help.split([' ', ',', '\n', '[', ']']));
    for mistake in ["x = 1", "[[budget]]\nx = 1"] {
        let error = scratch.save("protoprofile.toml", mistake).run("check").exits(2).err;
        let keys = Vec::from_iter(error.split('`').skip(3).step_by(2));
        assert!(keys.len() >= 10 && keys.iter().all(|key| words.contains(key)), "{error}");
    }
}

#[test]
fn a_check_says_what_changed_in_the_files_that_its_budgets_cover() {
    let scratch = Scratch::new();
    let budget = "inputs = ['out']\n[[budget]]\nfiles = '*.pb'\nsum = true\nmax_growth = '99%'";
    scratch.save("protoprofile.toml", format!("{SHELVES}{budget}"));
    for number in 0..150 {
        scratch.save(&format!("out/{number}.pb"), book("Emma", 200));
    }
    scratch.save("out/logo.png", PNG).run("check --save-baseline main.sizes").exits(0);
    for number in 120..150 {
        scratch.save(&format!("out/{number}.pb"), book("Emma", 210));
    }
    std::fs::remove_file(scratch.path("out/0.pb")).unwrap();
    scratch.save("out/new.pb", num(1, 1)).save("out/logo.png", PNG.repeat(99));

    let changes = scratch.run("check --baseline main.sizes --format json").json()["changes"].take();
    assert_eq!(column(&changes["files"], "name").len(), 32);
    assert_eq!(
        changes["files"][0],
        serde_json::json!({"name": "0.pb", "old_bytes": 212, "new_bytes": null})
    );
    assert_eq!(
        column(&changes["fields"], "name"),
        ["Book.cover", "Book.title", "Shelf.books", "Shelf.id"]
    );
    assert_eq!(changes["fields"][0]["new_bytes"], 30 * 213);
    assert_eq!(changes["fields"][0]["old_bytes"], 31 * 203);
    let comment = scratch.run("check --baseline main.sizes --format markdown").exits(0).out;
    assert_says(&comment, &["32 files changed", "25 more files", "`Book.cover`"]);
    assert!(comment.lines().count() <= 30 && !comment.contains("logo"), "{comment}");
}

#[test]
fn a_diff_reads_its_other_side_as_the_baseline_was_read() {
    let scratch = Scratch::new();
    let budgets = "inputs = ['out/*.pb']\nby = ['Book.title']\nas = ['Shelf.inventory=Book']\n\
                   [[budget]]\nfiles = 's*'\nmax_growth = 0\n\
                   [[budget]]\nfiles = 'book.pb'\ntype = 'Book'\nmax_growth = 0";
    scratch.save("protoprofile.toml", format!("{SHELVES}{budgets}"));
    for name in ["shelf.pb", "skipped.pb", "other.pb", "shelf.bin", "deeper/shelf.pb"] {
        scratch.save(&format!("out/{name}"), read_fixture("shelf.pb"));
    }
    for baseline in ["main.sizes", "main.json"] {
        scratch.save("out/book.pb", blob(1, "Emma"));
        scratch.run(&format!("check --exclude skipped.pb --save-baseline {baseline}")).exits(0);
        let diff = format!("diff {baseline} out --descriptor-set library.binpb --format json");
        let unchanged = scratch.run(&diff).json();
        assert_eq!(column(&unchanged["fields"], "path"), [""; 0]);
        assert_eq!(unchanged["old_bytes"], unchanged["new_bytes"]);
        let grown = scratch.save("out/book.pb", blob(1, "Emma 2")).run(&diff).json();
        assert_eq!(column(&grown["files"], "name"), ["book.pb"]);
        let elsewhere = diff.replace(" out ", " text ");
        scratch.run(&elsewhere).refuses(&["no file in it is named as"]);
    }
}

#[test]
fn an_archive_that_a_budget_names_is_held_only_as_stored() {
    let scratch = Scratch::new();
    let bundle = |name, bytes| tarred(&[(name, book("Emma", bytes))]);
    for sum in ["false", "true"] {
        let budget = format!("[[budget]]\nfiles = 'app*.tar'\nsum = {sum}\nmax_growth = 0");
        scratch.save("protoprofile.toml", budget).save("app-1.tar", bundle("a.pb", 10));
        scratch.run("check app-1.tar --save-baseline main.sizes").exits(0);
        scratch.save("app-2.tar", bundle("b.pb", 20));
        let passed = scratch.run("check app-2.tar --baseline main.sizes --format json").json();
        assert_eq!(column(&passed["results"], "passed"), ["true"]);
        let diff = scratch.run("diff main.sizes app-2.tar --format json").json();
        assert_eq!(diff["old_archive_bytes"], diff["new_archive_bytes"]);
        scratch.save("app-2.tar", bundle("b.pb", 2000));
        scratch.run("check app-2.tar --baseline main.sizes").exits(1);
        scratch.save("old/b.pb", book("Emma", 2000));
        scratch.run("check app-2.tar --baseline old").refuses(&["no archive's size"]);
    }
}

/// The scripts of the recipe's steps, from the one after the build.
#[cfg(unix)]
fn scripts_of_the_recipe() -> Vec<String> {
    let steps = block("yaml").split_once("- run: make out\n").unwrap().1.split("      - ").skip(1);
    steps.map(|step| step.split_once("run: ").unwrap().1.trim_start_matches('|').into()).collect()
}

/// Runs `script` in the folder `work` as a workflow would, with a `gh` that keeps the comment.
#[cfg(unix)]
fn run_step(scratch: &Scratch, script: &str) -> Run {
    let commands =
        format!("protoprofile() {{ '{PROGRAM}' \"$@\"; }}\ngh() {{ cp \"$5\" ../comment.md; }}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-ec", &format!("{commands}\n{script}")]).current_dir(scratch.path("work"));
    shell.envs([("GITHUB_BASE_REF", "main"), ("NUMBER", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null")]);
    for role in ["AUTHOR", "COMMITTER"] {
        shell
            .env(format!("GIT_{role}_NAME"), "test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    finish(&mut shell)
}

#[cfg(unix)]
#[test]
fn the_ci_recipe_works_in_a_new_repository_for_a_folder_and_for_an_app_bundle() {
    type Build = fn(usize) -> (&'static str, Vec<u8>);
    let folder: Build = |bytes| ("work/out/a.pb", book("Emma", bytes));
    let bundle: Build = |bytes| {
        let noise =
            Vec::from_iter((0..bytes as u64).map(|seed| fastrand::Rng::with_seed(seed).u8(..)));
        let members = [("base/resources.pb", blob(2, blob(2, noise))), ("logo.png", PNG.to_vec())];
        ("work/out/app.aab", zipped(&members))
    };
    for (build, input) in [(folder, "out"), (bundle, "out/app.aab")] {
        let scratch = Scratch::empty();
        let make = |bytes| {
            let (name, content) = build(bytes);
            scratch.save(name, content);
        };
        let pull_request = || {
            let runs =
                scripts_of_the_recipe().into_iter().map(|script| run_step(&scratch, &script));
            let gate = Vec::from_iter(runs).pop().unwrap();
            (gate.code, String::from_utf8(scratch.read("comment.md")).unwrap())
        };
        let budget = block("toml").replace(r#"["out"]"#, &format!("['{input}']"));
        scratch.save("work/protoprofile.toml", budget);
        make(1000);
        let accept = "protoprofile check --save-baseline main.sizes; git add main.sizes; git commit -m sizes";
        let start =
            format!("git init -b main; git remote add origin .; {accept}; git checkout -b change");
        run_step(&scratch, &start).exits(0);

        let (code, comment) = pull_request();
        assert!(code == 0 && comment.contains("No file has changed"), "{comment}");
        make(2000);
        let (code, comment) = pull_request();
        assert!(code == 1 && comment.contains("+1.00 kB"), "{comment}");
        run_step(&scratch, accept).exits(0);
        let (code, comment) = pull_request();
        assert!(code == 0 && comment.contains("+1.00 kB"), "{comment}");
    }
}

#[test]
fn an_unchanged_fleet_passes_against_its_merge_by_file() {
    let scratch = Scratch::new();
    scratch
        .save("protoprofile.toml", format!("{SHELVES}[[budget]]\npath = 'books'\nmax_growth = 0"));
    std::fs::create_dir(scratch.path("fleet")).unwrap();
    let record = |host: &str, bytes| {
        scratch.save("a.pb", book("Emma", bytes));
        scratch.run(&format!("a.pb fleet/{host}.sizes {SHELF}")).exits(0);
    };
    record("north", 10);
    record("south", 500);
    scratch.run("fleet all.sizes --by file").exits(0);
    scratch.run("check fleet --baseline all.sizes").exits(0);
    record("north", 11);
    assert_says(&scratch.run("check fleet --baseline all.sizes").exits(1).out, &["1 of 2"]);
}

#[test]
fn a_baseline_among_the_inputs_is_none_of_them() {
    let scratch = Scratch::empty();
    scratch.save("protoprofile.toml", block("toml")).save("out/a.pb", book("Emma", 100));
    scratch.run("check --save-baseline out/main.sizes").exits(0);
    assert_says(&scratch.run("check --baseline out/main.sizes").exits(0).out, &["No file has"]);
    let diff = scratch.run("diff out/main.sizes out --format json").json();
    assert_eq!(diff["old_bytes"], diff["new_bytes"]);
}

#[test]
fn a_diff_refuses_other_places_than_the_baseline_was_saved_from() {
    let scratch = Scratch::empty();
    scratch.save("protoprofile.toml", block("toml"));
    scratch.save("out/app.aab", zipped(&[("a.pb", book("Emma", 100))]));
    scratch.run("check out/app.aab --save-baseline main.sizes").exits(0);
    scratch.run("diff main.sizes out").refuses(&["compare it with out/app.aab"]);
    scratch.save("all/x/a.pb", book("Emma", 1)).save("all/y/b.pb", book("Emma", 2));
    scratch.run("check all/x all/y --save-baseline main.sizes").exits(0);
    scratch.run("diff main.sizes all").refuses(&["other inputs", "all/x/a.pb"]);
}

#[test]
fn the_changes_are_in_the_sizes_that_files_are_stored_with() {
    let scratch = Scratch::empty();
    let content = book("Emma", 5000);
    scratch.save("protoprofile.toml", block("toml")).save("out/a.pb", gzip(&content));
    scratch.run("check --save-baseline main.sizes").exits(0);
    let run = scratch.save("out/a.pb", &content).run("check --baseline main.sizes --format json");
    let report: serde_json::Value = serde_json::from_str(&run.exits(1).out).unwrap();
    assert_eq!(report["changes"]["files"][0]["old_bytes"], gzip(&content).len());
    assert_eq!(report["changes"]["new_bytes"], content.len());
}

#[test]
fn a_file_keeps_its_baseline_when_a_namesake_goes() {
    let scratch = Scratch::empty();
    scratch.save("protoprofile.toml", "inputs = ['x', 'y']\n[[budget]]\nmax_growth = 0");
    for name in ["x/a.pb", "y/a.pb", "y/b.pb"] {
        scratch.save(name, book("Emma", 100));
    }
    scratch.run("check --save-baseline main.sizes").exits(0);
    std::fs::remove_file(scratch.path("y/a.pb")).unwrap();
    scratch.run("check --baseline main.sizes").exits(0);
}
