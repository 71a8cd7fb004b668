//! What a newcomer sees first: the help, the table of values, and what is suggested.

use protoprofile::{BudgetFile, FileSet, Format, Location, Render, Rendering, Terminal};

use crate::support::*;

#[test]
fn short_help_fits_a_window() {
    let scratch = Scratch::new();
    let bare = scratch.run("").exits(2).err;
    assert_eq!(bare, scratch.run("-h").exits(0).out);
    for command in ["", "report", "diff", "check", "advise", "trim", "types"] {
        let help = scratch.run(&format!("{command} -h")).exits(0).out;
        assert!(help.lines().count() <= 36, "{help}");
        assert!(help.lines().all(|line| line.len() <= 80), "{help}");
        assert_says(&scratch.run(&format!("{command} --help")).exits(0).out, &["--color"]);
    }
    assert!(!scratch.run("check --help").out.contains("trim"));
}

#[test]
fn a_named_key_shows_its_values() {
    let scratch = Scratch::new();
    for command in ["trace.pb --by event", "diff trace.pb trace.pb --by 'event~(.)'"] {
        let with = |flags: &str| scratch.run(&format!("{command} {flags}")).exits(0).out;
        assert_eq!(with(""), with("--format top"));
        assert_ne!(with(""), with("--format tree"));
        for flags in ["--depth 2", "--focus packet", "--by time"] {
            assert_eq!(with(flags), with(&format!("{flags} --format tree")));
        }
    }
    assert_says(&scratch.run("trace.pb --by file").out, &["packet"]);
}

#[test]
fn only_the_keys_of_this_input_are_suggested() {
    for key in ["categroy", "tensor"] {
        let error = Scratch::new().run(&format!("trace.pb --by {key}")).exits(2).err;
        assert_says(&error, &["category, event, file"]);
        assert!(!error.contains("dtype"), "{error}");
    }
}

#[test]
fn a_value_without_a_key_names_the_key() {
    let scratch = Scratch::new();
    for command in ["shelf.pb --focus", "shelf.pb --largest", "trim shelf.pb --drop"] {
        let run = scratch.run(&format!("{command} 'books[\"Emma\"]' {SHELF}"));
        assert_says(&run.err, &["such as --by Book.title"]);
    }
    let diff = format!("diff shelf.pb shelf.pb {SHELF} --per 'books[\"Emma\"]'");
    scratch.run(&diff).refuses(&["such as --by Book.title"]);
    let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n[[budget]]\nmax_bytes = 1";
    for path in [r#"books["Emma"]"#, r#"books[~"^E"].cover"#] {
        scratch.save("protoprofile.toml", format!("{head}\npath = '{path}'"));
        scratch.run("check shelf.pb").refuses(&[r#"to `by`, such as "Book.title""#]);
    }
    assert_says(&scratch.run("trace.pb --focus '**[\"paint\"]'").err, &["--by event"]);
}

#[test]
fn a_budget_names_only_a_value_that_its_key_can_have() {
    let scratch = Scratch::new();
    let schema = "enum Size { option allow_alias = true; SMALL = 0; TINY = 0; }
        message M { optional bool on = 1; optional Size size = 2; optional sint32 step = 3;
                    optional double weight = 4; }";
    scratch.save("m.proto", schema).save("m.pb", [8, 1]);
    let cases: [(&str, &[&str], &[&str]); 4] = [
        ("on", &["true", "false", "(unset)"], &["True", "1"]),
        ("size", &["SMALL", "7"], &["0", "TINY", "small", "07"]),
        ("step", &["-3", "0"], &["three", "+3", "3.0", "5000000000"]),
        ("weight", &["1", "0.5", "NaN"], &["1.0", ".5"]),
    ];
    for (key, possible, impossible) in cases {
        let check = |value: &str| {
            let head = format!("type = 'M'\nprotos = ['m.proto']\nby = ['M.{key}']");
            let budget = format!("[[budget]]\npath = '[\"{value}\"]'\nmax_bytes = 9");
            scratch.save("protoprofile.toml", format!("{head}\n{budget}")).run("check m.pb")
        };
        for value in possible {
            check(value).exits(0);
        }
        for value in impossible {
            check(value).refuses(&["no `by` gives it the value"]);
        }
    }
}

#[test]
fn a_warning_is_said_once_where_both_streams_meet() {
    let scratch = Scratch::new();
    let log = std::fs::File::create(scratch.path("log")).unwrap();
    let mut command = scratch.command("trace.pb --focus nothing");
    command.stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
    let said = String::from_utf8(scratch.read("log")).unwrap();
    assert_eq!(said.matches("matches no path").count(), if cfg!(unix) { 1 } else { 2 });
}

#[test]
fn an_absent_key_has_its_declared_default() {
    for (declared, default, shown) in [
        ("Tone", "HIGH", "HIGH"),
        ("string", r#""a,\x62" ']'"#, "a,b]"),
        ("bytes", r#""\000\xff""#, "00ff"),
        ("bool", "true", "true"),
        ("int32", "-0x10", "-16"),
        ("sint64", "-3", "-3"),
        ("fixed32", "010", "8"),
        ("uint64", "18446744073709551615", "18446744073709551615"),
        ("float", "1.5e-1", "0.15"),
        ("double", "-inf", "-inf"),
        ("Tone", "NO_SUCH_NAME", "(unset)"),
    ] {
        let source = format!(
            "enum Tone {{ LOW = 0; HIGH = -7; }} message Song {{ repeated Note notes = 1; }}
             message Note {{ optional {declared} key = 1 [default = {default}, deprecated = true]; }}"
        );
        let scratch = Scratch::empty();
        scratch.save("song.proto", source).save("song.pb", blob(1, num(2, 1)).repeat(9));
        let arguments = "song.pb --proto song.proto --type Song --by Note.key";
        let report = scratch.json_in_any_batches(arguments);
        assert_eq!(column(&report["fields"], "path")[1], format!("notes[\"{shown}\"]"));
    }
}

/// The text of a `result` in a window of 80 by 24, which it must fit.
fn in_a_window(result: &impl Render) -> String {
    let mut rendering = Rendering::new(Format::Tree);
    rendering.terminal = Terminal { has_color: false, columns: Some(80), lines: Some(24) };
    let mut out = Vec::new();
    result.render(&rendering, &mut out).unwrap();
    let text = String::from_utf8(out).unwrap();
    assert!(text.lines().count() <= 22, "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    text
}

#[test]
fn many_breaches_and_many_files_fit_a_window() {
    let scratch = Scratch::new();
    for index in 0..40 {
        let name = format!("out/some/deep/folder/shelf_{index}.pb");
        scratch.save(&name, book("Emma", 1000 + 100 * index));
    }
    let budget = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n\
                  [[budget]]\npath = 'books'\nmax_bytes = 100";
    scratch.save("budget.toml", budget);
    let budgets = BudgetFile::read(scratch.path("budget.toml")).unwrap();
    let files = FileSet::find([Location::path(scratch.path("out"))], Default::default()).unwrap();
    for baseline in [None, Some(&files)] {
        let text = in_a_window(&shelf().check(&budgets, &files, baseline).unwrap());
        assert_says(&text, &["shelf_39.pb", "40 of 40 limits", "more limits did not pass"]);
    }
    let by_file = shelf().split_by("file").report(&files, &Default::default()).unwrap();
    assert_says(&in_a_window(&by_file), &["shelf_39.pb", "more)"]);
}

#[test]
fn a_check_takes_the_flag_that_it_offers_for_more_rows() {
    let scratch = Scratch::new();
    scratch.save("protoprofile.toml", "[[budget]]\nmax_bytes = 100");
    for index in 0..9 {
        scratch.save(&format!("old/{index}.pb"), book("Emma", 1));
        scratch.save(&format!("new/{index}.pb"), book("Emma", 9));
    }
    let check = "check new --baseline old";
    assert_says(&scratch.run(check).exits(0).out, &["(2 more files)"]);
    assert!(!scratch.run(&format!("{check} -n 0")).exits(0).out.contains("more files"));
}

#[test]
fn a_narrow_window_holds_the_title_and_a_name_with_a_lone_quote() {
    use protoprofile::{Format, Render, Rendering};

    let mut rendering = Rendering::new(Format::Tree);
    rendering.terminal.columns = Some(30);
    let mut out = Vec::new();
    profile(&shelf(), &book("Emma", 0)).render(&rendering, &mut out).unwrap();
    let title = String::from_utf8(out).unwrap().lines().next().unwrap().to_owned();
    assert_eq!(title, "Size of library.Shelf:");
    let wrapped = rendering.terminal.wrapped(&format!("a\"b.pb is{}", " damaged".repeat(9)));
    assert!(wrapped.lines().all(|line| line.len() <= 30), "{wrapped}");
}
