//! Diffs and budgets.

use serde_json::json;

use crate::support::*;

const HEAD: &str =
    "inputs = ['out/*.pb']\ndescriptor_sets = ['../library.binpb']\ntype = 'Shelf'\n";

/// The input is 1,119 bytes: two books, with covers of 100 and 1,000.
fn check(budget: impl AsRef<[u8]>, flags: &str) -> Run {
    let scratch = Scratch::new();
    scratch
        .save("ci [1]/out/new.pb", [book("ab", 100), book("cde", 1000)].concat())
        .save("old/new.pb", book("ab", 1000));
    scratch
        .save("ci [1]/sizes.toml", budget)
        .run(&format!("check --budget 'ci [1]/sizes.toml' {flags}"))
}

fn budget(body: &str) -> String {
    format!("{HEAD}[[budget]]\n{body}\n")
}

#[test]
fn a_saved_report_stands_for_its_input_on_either_side() {
    let scratch = Scratch::new();
    scratch.run(&format!("shelf_next.pb next.json {SHELF}")).exits(0);
    let diff = |sides| {
        scratch.run(&format!("diff {sides} --descriptor-set library.binpb --format json")).json()
    };
    for sides in ["report_v1.json shelf_next.pb", "shelf.pb next.json", "report_v1.json next.json"]
    {
        assert_eq!(diff(sides), diff("shelf.pb shelf_next.pb"));
    }
}

#[test]
fn the_stored_formats_of_version_1_still_open() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch.run(&format!("diff report_v1.json shelf.pb {SHELF} --format json")).json()["fields"],
        json!([])
    );
    let results = scratch
        .run("check --budget budget_v1.toml --baseline shelf.pb --format json")
        .json()["results"]
        .take();
    assert_eq!(results.as_array().unwrap().len(), 7);
}

#[test]
fn a_report_that_does_not_compare_is_refused() {
    let scratch = Scratch::new();
    for (flags, words) in [
        ("-n 1", "partial"),
        ("--depth 1", "--depth 1"),
        ("--by Book.title", "--by library.Book.title"),
    ] {
        scratch.run(&format!("shelf.pb old.json {SHELF} {flags}")).exits(0);
        scratch.run(&format!("diff old.json shelf.pb {SHELF}")).refuses(&["old.json", words]);
        scratch.run("check --baseline old.json").refuses(&["old.json", words]);
    }
    scratch.run(&format!("diff old.json shelf.pb {SHELF} --by library.Book.title")).exits(0);
    scratch
        .run("diff report_v1.json shelf.pb --proto library.proto --type Book")
        .refuses(&["library.Shelf", "Book"]);
    scratch
        .run("diff trace.pb shelf.pb --proto library.proto")
        .refuses(&["Trace", "library.Shelf"]);
    scratch
        .save("future.json", r#"{"version": 2, "input_bytes": 1}"#)
        .run("diff future.json shelf.pb")
        .refuses(&["newer"]);
}

#[test]
fn a_parent_stays_visible_when_changes_cancel() {
    let scratch = Scratch::new();
    scratch.save("old.pb", book("aaaaaa", 10)).save("new.pb", book("a", 15));
    assert_says(
        &scratch.run(&format!("diff old.pb new.pb {SHELF}")).out,
        &["0%  books\n", "cover", "title"],
    );
}

#[test]
fn a_size_equal_to_its_limit_passes() {
    for (limit, at, past) in [
        ("max_bytes =", "1119", "1118"),
        ("path = '**.cover'\nmax_bytes =", "'1.105 kB'", "'1.104 kB'"),
        ("path = '*.cover'\nmax_each =", "'1 kB'", "999"),
        ("path = 'books'\nmax_share =", "'100%'", "'99.99%'"),
        ("max_growth =", "109", "108"),
        ("path = 'books.title'\nmax_growth =", "'125%'", "'124%'"),
    ] {
        check(budget(&format!("{limit} {at}")), "--baseline old").exits(0);
        check(budget(&format!("{limit} {past}")), "--baseline old/new.pb").exits(1);
    }
}

#[test]
fn every_breach_is_reported_with_exact_bytes_where_needed() {
    let failed =
        check(budget("max_bytes = 1118\n[[budget]]\npath = 'books'\nmax_bytes = 5"), "").exits(1);
    assert_says(&failed.out, &["1,119 B, over max_bytes 1,118 B by 1 B", "books.cover", "2 of 2"]);
}

#[test]
fn a_breach_outranks_damage() {
    check(budget("max_bytes = 1"), "shelf_cut.pb").exits(1);
    check(budget("max_bytes = 1000"), "shelf_cut.pb").exits(3);
}

#[test]
fn a_budget_that_could_never_fail_is_an_error_with_its_line() {
    for (body, words) in [
        ("path = 'books.covr'\nmax_bytes = 1", [":5:", "cover"]),
        ("path = '**.covr'\nmax_bytes = 1", [":5:", "covr"]),
        ("path = 'books.2.1'\nmax_bytes = 1", [":5:", "books.2.1"]),
        ("path = 'books[\"Emma\"]'\nmax_bytes = 1", [":5:", "`by`"]),
        ("max_byte = 1", [":5:", "max_byte"]),
        ("path = 'books'", [":4:", "no limit"]),
        ("max_share = '5%'", [":5:", "`path`"]),
        ("path = 'books'\nmax_share = 40", [":6:", "percentage"]),
        ("max_bytes = '1,5 MB'", [":5:", "1,5 MB"]),
        ("max_growth = '5%'", [":5:", "--baseline"]),
    ] {
        check(budget(body), "").refuses(&words);
    }
    check(budget("max_bytes = 1").replace("out/", "gone/"), "").refuses(&[":1:", "gone/*.pb"]);
    check(budget("max_bytes = 1").replace("'Shelf'", "'Shlef'"), "")
        .refuses(&[":3:", "library.Shelf"]);
    check(HEAD, "").refuses(&["[[budget]]"]);
}

#[test]
fn a_valid_path_that_does_not_occur_is_zero_bytes() {
    for path in [
        "keeper.name",
        "**.(damaged)",
        "(framing)",
        "books.77.1",
        "extras[\"library.Book\"].value.title",
        "extras.value.pages",
    ] {
        check(budget(&format!("path = '{path}'\nmax_bytes = 0")), "").exits(0);
    }
}

#[test]
fn a_budget_file_saved_on_windows_works_like_a_clean_one() {
    let clean = budget("path = 'books'\nmax_bytes = '1 KiB'");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n").replace('/', "\\"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [windows.into_bytes(), utf16] {
        assert_eq!(check(saved, "").exits(1).out, check(&clean, "").out);
    }
}
