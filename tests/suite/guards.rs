//! Slips on the command line: none costs a file, and each is pointed out.

use crate::support::*;

#[test]
fn no_schema_file_is_written() {
    let scratch = Scratch::new();
    for arguments in [
        "shelf.pb --proto library.proto person.proto --force",
        "shelf.pb --proto library.proto -o person.proto --force",
        "shelf.pb -o new.proto",
    ] {
        let run = scratch.run(arguments).exits(2);
        assert!(run.err.contains(".proto") && !run.err.contains("--force"), "{}", run.err);
    }
    assert_eq!(scratch.read("person.proto"), read_fixture("person.proto"));
}

#[test]
fn an_output_with_an_inputs_ending_needs_force() {
    let scratch = Scratch::new();
    scratch.run("report -o shelf.pb shelf_next.pb").refuses(&["--force"]);
    assert_eq!(scratch.read("shelf.pb"), read_fixture("shelf.pb"));
    scratch.run("report -o shelf.pb shelf_next.pb --force").exits(0);
    scratch.run("report -o shelf.pb shelf_next.pb").refuses(&["ends like the input shelf_next.pb"]);
}

#[test]
fn options_may_precede_the_command_and_colour_takes_no_file() {
    let scratch = Scratch::new();
    let after = scratch.run("advise shelf.pb -n 1 --proto library.proto").exits(0).out;
    assert_eq!(scratch.run("-n 1 --proto library.proto advise shelf.pb").exits(0).out, after);
    assert!(scratch.run("--color trace.pb").exits(0).out.contains('\x1b'));
    assert!(!scratch.run("--color never trace.pb").exits(0).out.contains('\x1b'));
}

#[test]
fn every_format_but_csv_carries_the_warnings() {
    let scratch = Scratch::new();
    for (command, formats) in [
        ("trace.pb", "tree top json markdown html"),
        ("diff trace.pb trace.pb", "tree json markdown html"),
    ] {
        for format in formats.split(' ') {
            let run = scratch.run(&format!("{command} -q --focus '**.nothing' --format {format}"));
            assert_says(&run.out, &["**.nothing", "matches no path"]);
            assert!(!run.out.contains("begin with"), "{}", run.out);
        }
    }
}

#[test]
fn a_budget_for_a_value_that_never_occurs_earns_a_warning() {
    let scratch = Scratch::new();
    let budget = "type = 'Shelf'\nprotos = ['library.proto']\nby = ['Book.title']\n\
                  [[budget]]\npath = 'books[\"Emna\"]'\nmax_bytes = 1";
    let run = scratch.save("protoprofile.toml", budget).run("check shelf.pb").exits(0);
    assert_says(&run.err, &["warning", "Emna"]);
}

#[test]
fn a_value_of_a_repeated_key_is_unseen_among_other_values() {
    let scratch = Scratch::new();
    let schema = "message Team { repeated User users = 1; }
        message User { repeated string roles = 1; optional string name = 2; }";
    let budget = |key: &str, value: &str| {
        format!(
            "type = 'Team'\nprotos = ['team.proto']\nby = ['User.{key}']\n\
             [[budget]]\npath = 'users[{value}]'\nmax_bytes = 20"
        )
    };
    let admin = nest(1, &[blob(1, "admin"), blob(2, "A")]);
    let both = nest(1, &[blob(1, "dev"), blob(1, "admin"), blob(2, "A,B")]);
    let many = nest(1, &[blob(1, "r".repeat(1000)), blob(1, "admin")]);
    scratch.save("team.proto", schema).save("team.pb", [&admin[..], &both].concat());
    scratch.save("cut.pb", [admin, many].concat());

    scratch.save("protoprofile.toml", budget("roles", "\"admin\""));
    scratch.run("check team.pb").refuses(&["dev,admin", "(^|,)admin(,|$)"]);
    scratch.run("check cut.pb").refuses(&["not seen"]);
    for (value, code) in [("~\"(^|,)admin(,|$)\"", 1), ("~\"^admin$\"", 0)] {
        scratch.save("protoprofile.toml", budget("roles", value)).run("check team.pb").exits(code);
    }
    // A comma in a single string makes no group.
    scratch.save("protoprofile.toml", budget("name", "\"A\"")).run("check team.pb").exits(0);

    let trim = "trim team.pb --proto team.proto --type Team --by User.roles --write out.pb";
    scratch.run(&format!("{trim} --drop 'users[\"admin\"]'")).refuses(&["dev,admin"]);
}

#[test]
fn a_key_that_shows_one_of_several_values_leaves_the_others_unseen() {
    let scratch = Scratch::new();
    let schema = "message Shop { repeated Order orders = 1; }
        message Order { repeated Item items = 1; repeated string tags = 2; }
        message Item { optional string sku = 1; }";
    let order = |names: &[&str]| {
        let of_name = |name: &&str| [blob(1, blob(1, name)), blob(2, format!("team-{name}"))];
        blob(1, Vec::from_iter(names.iter().flat_map(of_name)).concat())
    };
    scratch.save("shop.proto", schema);
    scratch.save("single.pb", [order(&["x"]), order(&["y"]), order(&[])].concat());
    scratch.save("several.pb", [order(&["x"]), order(&["y", "x", "z"])].concat());
    for key in ["Order.items.sku", "Order.items.sku~(x)", "Order.tags~team-(.)"] {
        let head = format!("type = 'Shop'\nprotos = ['shop.proto']\nby = ['{key}']");
        let budget = "[[budget]]\npath = 'orders[\"x\"]'\nmax_bytes = 20";
        scratch.save("protoprofile.toml", format!("{head}\n{budget}"));
        scratch.run("check single.pb").exits(0);
        scratch.run("check several.pb").refuses(&["several values of the key"]);
        let trim = format!("trim several.pb --proto shop.proto --type Shop --by '{key}'");
        scratch.run(&format!("{trim} --drop 'orders[\"x\"]' --write out.pb")).refuses(&["several"]);
    }
}

#[test]
fn a_saved_report_of_damaged_input_earns_a_warning() {
    let scratch = Scratch::new();
    scratch.run(&format!("shelf_cut.pb cut.json {SHELF}")).exits(3);
    assert_says(
        &scratch.run(&format!("diff cut.json shelf.pb {SHELF}")).err,
        &["cut.json", "damaged"],
    );
}

#[test]
fn the_help_of_a_command_lists_only_its_formats() {
    let help = Scratch::new().run("check --help").out;
    assert!(help.contains("markdown") && !help.contains("pprof"), "{help}");
}

#[cfg(target_os = "linux")]
#[test]
fn links_and_open_files_are_written_through() {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink("target.csv", scratch.path("link.csv")).unwrap();
    scratch.run("trace.pb link.csv").exits(0);
    assert!(
        scratch.path("link.csv").is_symlink() && scratch.read("target.csv").starts_with(b"path,")
    );
    for output in ["/dev/stderr", "/dev/fd/2"] {
        let log = std::fs::File::options()
            .append(true)
            .open(scratch.save("log", "earlier\n").path("log"));
        finish(
            scratch.command(&format!("trace.pb -q --format csv -o {output}")).stderr(log.unwrap()),
        );
        assert!(scratch.read("log").starts_with(b"earlier\npath,"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_name_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let scratch = Scratch::new();
    let budget = "inputs = ['out/*.pb']\ntype = 'Shelf'\nprotos = ['library.proto']\n[[budget]]\nmax_bytes = 7";
    scratch.save("protoprofile.toml", budget).save("out/empty.pb", "");
    let name = std::ffi::OsStr::from_bytes(b"out/caf\xe9.pb");
    std::fs::write(scratch.path(name), book("Emma", 0)).unwrap();
    assert_says(&scratch.run("check").exits(1).out, &["1 of 2 limits"]);
}

#[test]
fn a_field_that_an_edition_requires_is_not_trimmed() {
    let scratch = Scratch::empty();
    let schema = "edition = '2023';
        message M { string id = 1 [features.field_presence = LEGACY_REQUIRED]; string b = 2; }";
    let options = blob(8, blob(21, num(1, 3)));
    let id = nest(2, &[blob(1, "id"), num(3, 1), num(4, 1), num(5, 9), options]);
    let file = nest(1, &[blob(1, "m.proto"), nest(4, &[blob(1, "M"), id]), blob(12, "editions")]);
    scratch.save("m.proto", schema).save("m.binpb", file);
    scratch.save("m.pb", [blob(1, "abc"), blob(2, "d")].concat());
    for schema in ["--proto m.proto", "--descriptor-set m.binpb"] {
        let trim = format!("trim m.pb {schema} --type M --drop id --write out.pb");
        scratch.run(&trim).refuses(&["needs M.id"]);
    }
}

#[test]
fn a_report_of_several_types_fits_a_key_for_any_of_them() {
    let scratch = Scratch::new();
    let flags = "--descriptor-set library.binpb --by Book.title";
    scratch.run(&format!("report shelf.pb trace.pb {flags} -o mixed.json")).exits(0);
    scratch.run(&format!("mixed.json {flags}")).exits(0);
    scratch.run("trace.pb trace.json").exits(0);
    scratch.run("trace.json --type Trace").exits(0);
    scratch.run("trace.json --type .Trace").refuses(&["not as .Trace"]);
}

#[test]
fn a_file_that_is_named_as_text_format_and_cannot_be_read_is_unseen() {
    for ending in ["pbtxt", "txtpb", "textpb", "textproto", "prototxt"] {
        let scratch = Scratch::new();
        let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']";
        scratch.save(
            "protoprofile.toml",
            format!("{head}\n[[budget]]\npath = 'books'\nmax_bytes = 99"),
        );
        scratch.save("out/a.pb", book("Emma", 1)).save(&format!("out/b.{ending}"), [0xff; 3000]);
        scratch.run("check out").refuses(&["not seen"]);
    }
}

#[test]
fn a_long_name_of_an_occurrence_ends_with_a_whole_character() {
    let scratch = Scratch::empty();
    let schema = "message R { repeated I item = 1; } message I { optional string name = 1; }";
    scratch.save("r.proto", schema).save("r.pb", blob(1, blob(1, "名".repeat(400))));
    let report = scratch.json_in_any_batches("r.pb --proto r.proto --type R --largest item");
    assert_eq!(report["largest"][0]["label"], "名".repeat(341));
}
