//! No file is lost, and none that is written tells more than its input.

use crate::support::*;

fn trim(scratch: &Scratch, arguments: &str) -> Run {
    scratch.run(&format!("trim {SHELF} --drop books.cover {arguments}"))
}

#[test]
fn a_glob_that_puts_an_input_in_the_place_of_output_loses_nothing() {
    let scratch = Scratch::new();
    scratch.run(&format!("shelf.pb a.sizes {SHELF}")).exits(0);
    scratch.run(&format!("shelf_next.pb b.SIZES {SHELF}")).exits(0);
    let saved = scratch.read("b.SIZES");
    scratch.run("a.sizes b.SIZES").refuses(&["--force"]);
    assert_eq!(scratch.read("b.SIZES"), saved);

    trim(&scratch, "--write shelf.pb shelf_next.pb").refuses(&["--force"]);
    scratch.save("one", book("Emma", 9)).save("two", book("Sanditon", 9));
    trim(&scratch, "--write one two").refuses(&["--force"]);
    assert_eq!(
        [scratch.read("shelf.pb"), scratch.read("one")],
        [read_fixture("shelf.pb"), book("Emma", 9)]
    );
    trim(&scratch, "--write one two --force").exits(0);
    assert_eq!(scratch.read("one"), book("Sanditon", 0));
}

#[test]
fn a_trim_replaces_no_file_unless_it_is_forced() {
    let scratch = Scratch::new();
    trim(&scratch, "shelf.pb --write small.bin").exits(0);
    scratch.run("shelf.pb own.sizes").exits(0);
    for name in ["small.bin", "own.sizes"] {
        let before = scratch.read(name);
        trim(&scratch, &format!("shelf_next.pb --write {name}")).refuses(&[name, "--force"]);
        assert_eq!(scratch.read(name), before);
    }
}

#[test]
fn every_result_that_can_have_a_marker_is_replaced() {
    let scratch = Scratch::new();
    scratch.save("protoprofile.toml", "[[budget]]\nmax_bytes = 9999");
    let commands = [
        format!("shelf.pb {SHELF}"),
        format!("diff shelf.pb shelf_next.pb {SHELF}"),
        format!("advise shelf.pb {SHELF}"),
        format!("trim shelf.pb --drop books {SHELF}"),
        "check shelf.pb".into(),
    ];
    for command in commands {
        for name in ["out.json", "out.md"] {
            scratch.run(&format!("{command} -o {name}")).exits(0);
            scratch.run(&format!("shelf.pb {name}")).exits(0);
        }
    }
    scratch.save("old.json", read_fixture("report_v1.json")).run("shelf.pb old.json").exits(0);
}

#[test]
fn what_a_person_may_have_written_is_not_replaced() {
    let scratch = Scratch::new();
    let result = |format| scratch.run(&format!("shelf.pb --format {format}")).exits(0).out;
    let markdown = result("markdown");
    let texts = [
        "### Size budget for Q3\n\nMine.\n".into(),
        format!("{markdown}\nMy notes.\n"),
        format!("My notes.\n\n{markdown}"),
        format!("{markdown}\nMy notes.\n\n{markdown}"),
        r#"{"version": 1, "passed": true, "results": []}"#.into(),
        r#"{"version": 1, "types": [{"name": "mine"}]}"#.into(),
        r#"{"version": 1, "root": "a", "total_bytes": 5, "fields": []}"#.into(),
        result("tree"),
        result("csv"),
    ];
    for text in texts {
        scratch.save("mine", &text).run("shelf.pb mine").refuses(&["--force"]);
        assert_eq!(scratch.read("mine"), text.as_bytes());
    }
}

#[test]
fn text_in_a_format_that_is_only_read_is_not_replaced() {
    let scratch = Scratch::new();
    for name in ["data.jsonl", "config.PBTXT", "protoprofile.toml", "words.binpb"] {
        let command = format!("shelf.pb --format csv -o {name}");
        scratch.save(name, "mine").run(&command).refuses(&["--force"]);
        assert_eq!(scratch.read(name), b"mine");
        scratch.run(&format!("{command} --force")).exits(0);
    }
}

#[test]
fn a_baseline_replaces_only_a_result() {
    let scratch = Scratch::new();
    scratch.save("protoprofile.toml", "[[budget]]\nmax_growth = 0").save("package.json", "{}");
    for _ in 0..2 {
        scratch.run("check shelf.pb --save-baseline main.sizes").exits(0);
    }
    scratch.run("check shelf.pb --save-baseline package.json").refuses(&["--force"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_written_leaves_the_data_as_it_was() {
    let scratch = Scratch::new();
    scratch.save("out.bin", "before");
    trim(&scratch, "shelf.pb --write out.bin --force -o /dev/full").refuses(&["/dev/full"]);
    assert_eq!(scratch.read("out.bin"), b"before");
    let mut names = scratch.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.all(|name| !name.to_string_lossy().starts_with(".protoprofile")));
}

#[cfg(unix)]
#[test]
fn a_trimmed_file_is_as_private_as_its_input() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    set_permissions(scratch.path("shelf.pb"), Permissions::from_mode(0o600)).unwrap();
    set_permissions(scratch.save("existing", "").path("existing"), Permissions::from_mode(0o666))
        .unwrap();
    for name in ["fresh", "existing"] {
        trim(&scratch, &format!("shelf.pb --write {name} --force")).exits(0);
        assert_eq!(scratch.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn the_ending_of_a_trimmed_file_chooses_its_compression() {
    let scratch = Scratch::new();
    scratch.save("in.pb", book("Emma", 300));
    for (name, magic) in
        [("out.gz", &b"\x1f\x8b"[..]), ("out.zst", b"\x28\xb5\x2f\xfd"), ("out", b"\x12")]
    {
        let report = trim(&scratch, &format!("in.pb --write {name} --format json")).json();
        let written = scratch.read(name);
        assert!(written.starts_with(magic), "{name}");
        assert_eq!(report["written_bytes"], written.len());
        assert_eq!(profile(&shelf(), &written).total_bytes(), 8);
    }
}

#[test]
fn a_wrong_checksum_is_not_replaced_by_a_right_one() {
    let scratch = Scratch::new();
    let mut records = tfrecord(&book("Emma", 30)).repeat(2);
    records[30] ^= 1;
    let run = trim(scratch.save("in.tfrecord", records), "in.tfrecord --write out").exits(3);
    assert_says(&run.err, &["checksum"]);
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_reader_that_has_seen_enough_ends_a_trim_quietly() {
    let scratch = Scratch::new();
    scratch.save("in.pb", book(&"Emma".repeat(100), 9).repeat(3000));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.command(&format!("trim in.pb {SHELF} --drop books.cover --write -"));
    let run = finish(command.stdout(writer)).exits(0);
    assert!(!run.err.contains("error"), "{}", run.err);
}

#[cfg(unix)]
#[test]
fn a_replaced_report_keeps_its_group_and_a_cycle_of_links_stays() {
    use std::fs::{Permissions, set_permissions};
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    let scratch = Scratch::new();
    let report = scratch.save("report.csv", "").path("report.csv");
    set_permissions(&report, Permissions::from_mode(0o640)).unwrap();
    // Only some users may change a file's group. For the others, it stays their own.
    chown(&report, None, Some(4242)).ok();
    let before = report.metadata().unwrap();
    scratch.run("trace.pb -o report.csv").exits(0);
    let after = report.metadata().unwrap();
    assert_eq!((after.gid(), after.mode()), (before.gid(), before.mode()));

    symlink("cycle.csv", scratch.path("cycle.csv")).unwrap();
    scratch.run("trace.pb -o cycle.csv").refuses(&["cycle.csv"]);
    assert!(scratch.path("cycle.csv").is_symlink());
}
