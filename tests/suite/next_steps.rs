//! The command that a tree ends with.

use crate::support::*;

/// The command that ends the tree of a run, and what that prints.
fn follow(scratch: &Scratch, arguments: &str) -> (String, String) {
    let shown = scratch.run(arguments).exits(0).out;
    let last = shown.lines().last().unwrap();
    let next =
        last.strip_prefix("  protoprofile ").unwrap_or_else(|| panic!("{arguments}: {shown}"));
    let run = scratch.run(next).exits(0);
    assert!(
        !run.err.contains("split nothing") && !run.err.contains("matches no"),
        "{next}: {}",
        run.err
    );
    (next.into(), run.out)
}

#[test]
fn every_tree_ends_with_a_command_that_works() {
    let scratch = Scratch::new();
    scratch.save("it's -1/diff", read_fixture("shelf.pb")).save("diff", num(1, 1));
    scratch.run("shelf.pb shelf.sizes").exits(0);
    for arguments in [
        "trace.pb --depth 1 -n 1 --cost zstd:5 --cost-unit file --no-expand",
        "trace.pb --by event --focus packet",
        "shelf.pb --proto library.proto -I . --as Shelf.inventory=Book --framing none",
        "report shelf.pb trace.pb --include '*.pb' --proto library.proto",
        "\"it's -1\" --by file",
        "report diff",
        "report_v1.json",
        "shelf.sizes",
        "library.binpb",
    ] {
        follow(&scratch, arguments);
    }
}

#[test]
fn the_key_names_the_repeated_message_with_most_of_the_bytes() {
    let scratch = Scratch::new();
    let books = (0..50).flat_map(|index| book(&format!("key {index}"), 20));
    scratch.save("in.pb", [books.collect(), book("the large one", 90_000)].concat());
    for (flags, key) in [(SHELF, "--by Book.title"), ("--raw", "--by 2.1"), ("", "--by 2.1")] {
        let (command, shown) = follow(&scratch, &format!("in.pb {flags}"));
        assert_says(&command, &[key]);
        assert_says(shown.lines().nth(3).unwrap(), &["the large one"]);
    }
    scratch.save("in.pb", [9, 9, 90].map(|size| blob(2, blob(2, vec![0xff; size]))).concat());
    assert_says(&follow(&scratch, "in.pb").0, &["--largest 2"]);
}

#[test]
fn no_command_leads_to_like_rows_or_to_no_values() {
    let scratch = Scratch::new();
    scratch.save("in.pb", Vec::from_iter((10..99).flat_map(|id| book(&format!("key {id}"), 20))));
    assert!(follow(&scratch, &format!("in.pb {SHELF}")).0.ends_with("Shelf --format top"));
    let unset = scratch.run(&format!("in.pb {SHELF} --by Book.pages")).exits(0).out;
    assert!(!unset.contains("protoprofile"), "{unset}");
    let packet = nest(1, &[num(8, 1), num(10, 1), nest(11, &[num(9, 3), blob(23, "paint")])]);
    scratch.save("in.pb", packet.repeat(9));
    assert_says(&follow(&scratch, "in.pb").0, &["--by source"]);
}

#[test]
fn the_command_stays_lenient_and_keeps_a_value_from_being_a_flag() {
    let scratch = Scratch::new();
    scratch.save("cut.pb", [read_fixture("trace.pb"), vec![0x0a, 9]].concat());
    assert_says(&follow(&scratch, "cut.pb --lenient --exclude=-x").0, &["--exclude=-x --lenient"]);
}

#[test]
fn recursion_is_cut_short_and_summed() {
    let scratch = Scratch::new();
    let nested = (0..400)
        .fold(Vec::new(), |inner, id| [num(1, id), book("a", 400), blob(8, inner)].concat());
    scratch.save("in.pb", nested);
    assert!(scratch.run(&format!("in.pb {SHELF}")).out.lines().count() <= 300);
    assert!(scratch.run(&format!("in.pb {SHELF} -n 20")).out.lines().count() > 1000);
    assert!(follow(&scratch, &format!("in.pb {SHELF}")).0.ends_with("Shelf --format top"));
    assert_says(&scratch.run("in.pb --raw").err, &["100 levels deep", "--depth 50"]);
    assert_says(&scratch.run("in.pb --raw --depth 50").exits(0).out, &["message?"]);
}

#[test]
fn a_pipe_gets_the_flags_alone() {
    let scratch = Scratch::new();
    let trace = std::fs::File::open(scratch.path("trace.pb")).unwrap();
    let shown = finish(scratch.command("-").stdin(trace)).exits(0).out;
    assert!(shown.contains("with --by source") && !shown.contains("protoprofile"), "{shown}");
}

#[test]
fn tensors_are_listed_only_if_one_stands_out() {
    let tensor = |name: &str, bytes| [blob(8, name), blob(9, vec![0xff; bytes])].concat();
    let command = |largest_bytes, unnamed: usize| {
        let weights = [blob(5, tensor("a", 400)), blob(5, tensor("b", largest_bytes))].concat();
        let node = nest(1, &[blob(4, "ConstantOfShape"), nest(5, &[blob(5, tensor("", 4))])]);
        let scratch = Scratch::empty();
        scratch.save("in.pb", [num(1, 8), nest(7, &[weights, node.repeat(unnamed)])].concat());
        follow(&scratch, "in.pb --type ModelProto").0
    };
    assert_says(&command(4000, 2), &["--by tensor"]);
    assert_says(&command(400, 20), &["--by op"]);
    assert_says(&command(4000, 500), &["--by op"]);
}

#[test]
fn an_empty_input_says_that_it_is_empty() {
    let scratch = Scratch::new();
    scratch.save("in.pb", "");
    let outcome = scratch.run(&format!("in.pb {SHELF}")).exits(0);
    assert_says(&outcome.err, &["in.pb is empty"]);
    assert!(!outcome.out.contains("protoprofile"), "{}", outcome.out);
}
