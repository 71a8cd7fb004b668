//! Every stored byte has a row, and a limit passes only if all that it covers was measured.

use crate::support::*;

const COVERS: &str = "[[budget]]\npath = 'books.cover'\nmax_bytes = 1000\n";

fn check(scratch: &Scratch, budgets: &str, arguments: &str) -> Run {
    let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n";
    scratch.save("protoprofile.toml", format!("{head}{budgets}")).run(&format!("check {arguments}"))
}

#[test]
fn only_the_git_folder_at_the_top_is_left_out() {
    let scratch = Scratch::new();
    for name in ["a.pb", ".b.pb", ".cache/c.pb", ".git/d.pb", "sub/.git/e.pb"] {
        scratch.save(&format!("out/{name}"), book("Emma", 0));
    }
    let run = scratch.run(&format!("out {SHELF} --format json"));
    assert_says(&run.err, &[".git is left out"]);
    assert_eq!(
        column(&run.json()["files"], "name"),
        [".b.pb", ".cache/c.pb", "a.pb", "sub/.git/e.pb"]
    );
}

#[test]
fn every_name_of_a_linked_file_is_matched_and_its_bytes_count_once() {
    let scratch = Scratch::new();
    let large = book("Emma", 5000);
    scratch.save("out/a.pb", &large);
    std::fs::hard_link(scratch.path("out/a.pb"), scratch.path("out/z.pb")).unwrap();
    scratch.save("out.tar", tarred_with_links(&[("a.pb", large.clone())], &[("z.pb", "a.pb")]));
    for input in ["out", "out.tar"] {
        for flags in ["", "--include z.pb", "--include a.pb"] {
            let report = scratch.run(&format!("{input} {SHELF} {flags} --format json")).json();
            assert_eq!(report["total_bytes"], large.len(), "{input} {flags}");
        }
        check(&scratch, &format!("{COVERS}files = 'z.pb'"), input).exits(1);
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_refused_unless_it_is_excluded() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("Emma", 0));
    std::os::unix::fs::symlink("nowhere", scratch.path("out/gone.pb")).unwrap();
    check(&scratch, COVERS, "out").refuses(&["gone.pb", "link"]);
    check(&scratch, COVERS, "out --exclude gone.pb").exits(0);
}

#[test]
fn an_archive_is_also_held_as_stored() {
    let scratch = Scratch::new();
    let members = [("a.pb", book("Emma", 10))];
    scratch.save("out.tar", tarred(&members)).save("out.tgz", gzip(&tarred(&members)));
    let budget = "[[budget]]\nmax_bytes = 1000\n";
    check(&scratch, budget, "out.tgz").exits(0);
    assert_says(&check(&scratch, budget, "out.tar").exits(1).out, &["out.tar as stored"]);
    check(&scratch, &format!("{budget}files = '*.pb'"), "out.tar").exits(0);
    let diff = scratch.run(&format!("diff out.tgz out.tar {SHELF} --format json")).json();
    assert_eq!(diff["new_archive_bytes"], scratch.read("out.tar").len());
}

#[test]
fn what_cannot_be_seen_into_is_refused_under_a_path() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("Emma", 0));
    for (content, cause) in [
        ([PNG, &[0; 1000]].concat(), "named as protobuf"),
        (grpc(1, b"\x04\x22\x4d\x18 lz4 ?"), "(compressed)"),
        ([book("Emma", 0), blob(2, blob(99, [0xff; 1001]))].concat(), "unknown"),
    ] {
        scratch.save("out/b.pb", content);
        check(&scratch, COVERS, "out").refuses(&["b.pb", cause]);
        check(&scratch, "[[budget]]\nmax_bytes = 2000", "out").exits(0);
    }
    check(scratch.save("images/a.png", PNG), COVERS, "images").refuses(&["reads as protobuf"]);
    scratch.save("old/a.pb", book("Emma", 0)).save("old/b.bin", book("Emma", 0));
    scratch.save("new/a.pb", book("Emma", 0)).save("new/b.bin", PNG);
    check(&scratch, COVERS, "new --baseline old").refuses(&["b.bin", "was protobuf"]);
}

#[test]
fn a_value_in_a_full_split_is_measured_or_refused() {
    let scratch = Scratch::new();
    let books = (0..12_000).flat_map(|number| book(&format!("title {number}"), 0));
    scratch.save("many.pb", [Vec::from_iter(books), book("last", 5000)].concat());
    for pattern in [r#"books["last"]"#, r#"books["last"].cover"#] {
        let budget =
            format!("by = ['Book.title']\n[[budget]]\npath = '{pattern}'\nmax_bytes = 1000");
        assert_ne!(check(&scratch, &budget, "many.pb").code, 0, "{pattern}");
    }
}

#[test]
fn a_name_is_no_command_to_a_ci_log() {
    let scratch = Scratch::new();
    let names = ["::error::x.pb", "##[error]x.pb", "a\n::stop-commands::x.pb"];
    scratch.save("out.zip", zipped(&names.map(|name| (name, book("Emma", 5000)))));
    for run in [check(&scratch, COVERS, "out.zip"), scratch.run("out.zip --by file")] {
        for line in run.out.lines().chain(run.err.lines()) {
            assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line}");
        }
    }
}

#[test]
fn a_report_whose_rows_do_not_add_up_is_refused() {
    let scratch = Scratch::new();
    let mut report = scratch.run(&format!("shelf.pb {SHELF} --format json")).json();
    report["fields"][0]["bytes"] = 9000.into();
    scratch.save("edited.json", report.to_string());
    scratch.run(&format!("diff edited.json shelf.pb {SHELF}")).refuses(&["edited.json", "add up"]);
}

#[test]
fn a_name_that_a_tar_repeats_counts_each_time() {
    let scratch = Scratch::new();
    scratch.save("same.tar", tarred(&vec![("a.pb", book("Emma", 0)); 3000]));
    let report = scratch.run(&format!("same.tar {SHELF} --format json")).json();
    assert_eq!(report["messages"], 3000);
    assert_eq!(std::collections::BTreeSet::from_iter(column(&report["files"], "name")).len(), 3000);
}
