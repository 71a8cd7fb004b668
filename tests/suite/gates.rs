//! Budgets over many files, and their baselines.

use crate::support::*;

const GROWTH: &str = "[[budget]]\npath = 'books'\nmax_growth = '5%'\n";

fn check(scratch: &Scratch, budgets: &str, flags: &str) -> Run {
    let head = "inputs = ['out/**/*.pb']\ntype = 'Shelf'\ndescriptor_sets = ['library.binpb']\n";
    scratch.save("protoprofile.toml", format!("{head}{budgets}")).run(&format!("check {flags}"))
}

#[test]
fn a_file_is_held_to_its_own_baseline_of_any_kind() {
    let scratch = Scratch::new();
    for folder in ["out", "old"] {
        scratch
            .save(&format!("{folder}/a.pb"), book("x", 1000))
            .save(&format!("{folder}/sub/b.pb"), book("x", 100));
    }
    scratch.save("reports/sub/.keep", "");
    for saving in [
        "old each.json --by file",
        "old each.sizes --by file",
        "old sum.json",
        "old sum.sizes",
        "old/a.pb reports/a.json",
        "old/sub/b.pb reports/sub/b.pb.sizes",
    ] {
        scratch.run(&format!("{saving} {SHELF}")).exits(0);
    }
    for (size, code) in [(100, 0), (120, 1)] {
        scratch.save("out/sub/b.pb", book("x", size));
        for baseline in ["old", "each.json", "each.sizes", "reports"] {
            let run = check(&scratch, GROWTH, &format!("--baseline {baseline}")).exits(code);
            assert!(
                run.out.contains("+20 B  books.cover") == (code == 1)
                    && !run.err.contains("no baseline"),
                "{}",
                run.out
            );
            check(&scratch, &format!("{GROWTH}sum = true"), &format!("--baseline {baseline}"))
                .exits(0);
        }
    }
    for baseline in ["--baseline sum.json", "--baseline sum.sizes"] {
        check(&scratch, GROWTH, baseline).refuses(&["--by file"]);
        check(&scratch, &format!("{GROWTH}sum = true"), baseline).exits(0);
        check(&scratch, &format!("{GROWTH}sum = true\nfiles = 'b.pb'"), baseline)
            .refuses(&["--by file"]);
    }
}

#[test]
fn a_new_file_borrows_no_baseline_and_a_sum_allows_a_new_name() {
    let scratch = Scratch::new();
    scratch
        .save("old/x.pb", book("x", 100))
        .save("old/big.png", [PNG, &[0xff; 9000]].concat())
        .save("out/new/x.pb", book("x", 100));
    assert_says(
        &check(&scratch, "[[budget]]\nmax_growth = 0", "--baseline old").exits(1).err,
        &["no baseline"],
    );
    check(&scratch, "[[budget]]\nmax_growth = 0\nsum = true", "--baseline old").exits(0);
    scratch.save("out/more.pb", book("x", 1));
    assert_says(
        &check(&scratch, "[[budget]]\nmax_growth = 0\nsum = true", "--baseline old").exits(1).out,
        &["2 files together"],
    );
}

#[test]
fn a_report_that_lists_no_files_stands_for_one_input() {
    let scratch = Scratch::new();
    let old = String::from_utf8(read_fixture("report_v1.json")).unwrap();
    scratch
        .save("old.json", old.replace("\"messages\": 1", "\"messages\": 2"))
        .save("out/a.pb", read_fixture("shelf.pb"));
    assert_says(
        &check(&scratch, GROWTH, "--baseline old.json").exits(0).err,
        &["may sum several files"],
    );
    scratch.save("old.json", old).save("out/b.pb", book("x", 1));
    check(&scratch, GROWTH, "--baseline old.json").refuses(&["lists no files", "--by file"]);
}

#[test]
fn a_budget_may_have_its_own_files_and_type() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("x", 100)).save("out/one.book.pb", blob(1, "Emma"));
    let own = "[[budget]]\nfiles = '*.book.pb'\ntype = 'Book'\npath = 'title'\nmax_bytes =";
    check(&scratch, &format!("{own} 6"), "").exits(0);
    assert_says(&check(&scratch, &format!("{own} 5"), "").exits(1).out, &["one.book.pb", "1 of 1"]);
    check(&scratch, "[[budget]]\nfiles = '*.bok.pb'\nmax_bytes = 1", "")
        .refuses(&[":5:", "nothing could fail"]);
    check(&scratch, &format!("{own} 6\n[[budget]]\ntype = 'Shelf'\nmax_bytes = 999"), "")
        .refuses(&["one type"]);
}

#[test]
fn each_root_message_can_be_limited() {
    let scratch = Scratch::new();
    scratch
        .save("out/a.pb", [grpc(0, &book("x", 10)), grpc(0, &book("x", 5000))].concat())
        .save("out/b.pb", book("x", 1));
    check(&scratch, "[[budget]]\nmax_each = 5009", "").exits(0);
    assert_says(
        &check(&scratch, "[[budget]]\nmax_each = 5008", "").exits(1).out,
        &["largest message"],
    );
}

#[test]
fn many_files_together_measure_as_each_does_alone() {
    let scratch = Scratch::new();
    let names = ["out/a.pb", "out/b.pb", "out/c.pb"];
    let inputs = [
        read_fixture("shelf.pb"),
        delimited(&read_fixture("shelf_next.pb")).repeat(9),
        gzip(&book("x", 999)),
    ];
    names.iter().zip(inputs).for_each(|(name, bytes)| _ = scratch.save(name, bytes));
    let paths = ["books", "**.name", "*.title", "extras", "extras.value.title", "(framing)"];
    let budgets = paths
        .map(|it| format!("[[budget]]\npath = '{it}'\nmax_share = '100%'\nmax_each = '1 MB'\n"))
        .concat();
    let budgets = budgets + "[[budget]]\nmax_bytes = '1 MB'\nmax_each = '1 MB'";
    let alone = names.map(|name| {
        check(&scratch, &budgets, &format!("{name} --format json")).json()["results"].take()
    });
    let alone: Vec<_> = alone.iter().flat_map(|it| it.as_array().unwrap()).collect();
    assert_eq!(
        Vec::from_iter(scratch.json_in_any_batches("check")["results"].as_array().unwrap()),
        alone
    );
}

#[test]
fn markdown_fits_a_comment() {
    let scratch = Scratch::new();
    (0..900).for_each(|index| _ = scratch.save(&format!("out/{index:060}.pb"), book("x", 9)));
    let out = check(&scratch, "[[budget]]\nmax_bytes = 1", "--format markdown").exits(1).out;
    assert!(
        out.len() < 65_536 && out.contains("900 of 900") && out.contains("more rows"),
        "{}",
        out.len()
    );
}

#[test]
fn every_breach_of_a_file_is_listed_although_only_the_first_have_causes() {
    let scratch = Scratch::new();
    let budget = "[[budget]]\npath = 'books'\nmax_bytes = 1\n";
    let settings = "protos = ['library.proto']\ntype = 'Shelf'\n";
    scratch.save("protoprofile.toml", format!("{settings}{}", budget.repeat(60)));
    let report = scratch.run("check shelf.pb --format json").exits(1).out;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let results = report["results"].as_array().unwrap();
    let explained = results.iter().filter(|result| !result["contributors"][0].is_null());
    assert_eq!([results.len(), explained.count()], [60, 50]);
}
