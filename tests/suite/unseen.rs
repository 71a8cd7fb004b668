//! A gate in both directions: growth that is hidden never passes, and an unchanged input always does.

use base64::Engine;
use fastrand::Rng;

use crate::support::*;

const SHELVES: &str = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']\n";
const TRACES: &str = "type = 'perfetto.protos.Trace'\n";
const TITLES: &str = "by = ['Book.title']\n";

type Files = Vec<(&'static str, Vec<u8>)>;

/// One way to keep a gate from seeing some of a field.
struct Hiding {
    name: &'static str,
    /// The start of the budget file.
    head: String,
    path: &'static str,
    /// The files in which the field has so many bytes in plain view, and so many more hidden.
    files: fn(usize, usize) -> Files,
    /// Whether the hidden bytes stand for no more than their size. If not, no gate passes on them.
    has_bound: bool,
}

fn one(parts: &[Vec<u8>]) -> Files {
    vec![("a.pb", parts.concat())]
}

/// A file that is in plain view, and another that is there only if it has something to hide.
fn beside(seen: usize, hidden: usize, name: &'static str, content: Vec<u8>) -> Files {
    let mut files = one(&[book("Emma", seen)]);
    if hidden > 0 {
        files.push((name, content));
    }
    files
}

fn cover(bytes: usize) -> Vec<u8> {
    blob(2, vec![0xff; bytes])
}

fn packet(fields: &[Vec<u8>]) -> Vec<u8> {
    blob(1, [&[num(8, 1), num(10, 1)], fields].concat().concat())
}

fn gpu_event(bytes: usize) -> Vec<u8> {
    nest(11, &[num(9, 3), num(3, 1), blob(23, "x".repeat(bytes))])
}

/// A packet that interns the category `gpu`, and has an event of it.
fn first_packet(bytes: usize) -> Vec<u8> {
    let category = blob(12, nest(1, &[num(1, 1), blob(2, "gpu")]));
    packet(&[num(13, 3), category, gpu_event(bytes)])
}

fn in_messages() -> Vec<Hiding> {
    let way = |name, head: &str, path, files| Hiding {
        name,
        head: format!("{SHELVES}{head}"),
        path,
        files,
        has_bound: true,
    };
    vec![
        way("an unknown Any", "", "**.cover", |seen, hidden| {
            let any = nest(4, &[blob(1, "types/v2.Book"), blob(2, cover(hidden))]);
            one(&[book("Emma", seen), any])
        }),
        way("an Any without a type", "", "**.cover", |seen, hidden| {
            one(&[book("Emma", seen), nest(4, &[blob(2, cover(hidden))])])
        }),
        way("damage in a message", "", "books.cover", |seen, hidden| {
            one(&[book("Emma", seen), nest(2, &[vec![7], cover(hidden)])])
        }),
        way("damage at the top", "", "books.cover", |seen, hidden| {
            one(&[book("Emma", seen), vec![7], book("Emma", hidden)])
        }),
        way("a key in damage", TITLES, r#"books["Emma"].cover"#, |seen, hidden| {
            one(&[book("Emma", seen), nest(2, &[cover(hidden), vec![7], blob(1, "Emma")])])
        }),
        way("another wire type", "", "books.pages", |seen, hidden| {
            one(&[
                nest(2, &[num(30, 1).repeat(seen / 3), blob(30, vec![1; hidden])]),
                book("", 99_000),
            ])
        }),
        way("a refuted guess", "", "11.1", |seen, hidden| {
            let field = |bytes| blob(11, blob(1, vec![0xff; bytes]));
            let refutation = if hidden > 0 { blob(11, "hello") } else { Vec::new() };
            one(&[book("Emma", 99_000), field(seen), field(hidden), refutation])
        }),
        way("a cut value", TITLES, r#"books[~"Emma$"]"#, |seen, hidden| {
            one(&[book("Emma", seen), book(&format!("{}Emma", "x".repeat(1100)), hidden)])
        }),
        way("a full split", TITLES, r#"books[~"^Emma"].cover"#, |seen, hidden| {
            let others = (0..10_000).flat_map(|number| book(&number.to_string(), 0));
            one(&[book("Emma", seen), others.collect(), book("Emma, again", hidden)])
        }),
        Hiding {
            head: "type = 'Shelf'\nprotos = ['partial.proto']\n".into(),
            ..way("a missing import", "", "**.cover", |seen, hidden| {
                one(&[book("Emma", seen), blob(9, cover(hidden))])
            })
        },
        Hiding {
            has_bound: false,
            ..way("an unknown codec", "", "books.cover", |seen, hidden| {
                let compressed = grpc(1, b"\x04\x22\x4d\x18 lz4 ?").repeat(hidden.min(1));
                one(&[grpc(0, &book("Emma", seen)), compressed])
            })
        },
        Hiding {
            has_bound: false,
            ..way("a corrupt stream", "", "books.cover", |seen, hidden| {
                let mut rest = gzip(&book("Emma", hidden));
                if hidden > 0 {
                    rest[10] = 0xff;
                }
                one(&[gzip(&book("Emma", seen)), rest])
            })
        },
    ]
}

fn in_files() -> Vec<Hiding> {
    let way = |name, has_bound, files| Hiding {
        name,
        head: SHELVES.into(),
        path: "books.cover",
        files,
        has_bound,
    };
    let json: fn(usize, usize) -> Files = |seen, hidden| {
        let cover = base64::engine::general_purpose::STANDARD.encode(vec![0xff; hidden]);
        beside(seen, hidden, "b.json", format!(r#"{{"books":[{{"cover":"{cover}"}}]}}"#).into())
    };
    vec![
        way("JSON", true, json),
        Hiding {
            head: format!("{SHELVES}encoding = 'binary'\n"),
            ..way("skipped JSON", true, json)
        },
        way("a name that the schema lacks", true, |seen, hidden| {
            let title = "x".repeat(30_000);
            let cover = "/".repeat(hidden);
            let text = format!("books {{ title: '{title}' new_cover: '{cover}' }}");
            beside(seen, 1, "b.txtpb", text.into())
        }),
        way("a value that does not fit", true, |seen, hidden| {
            let json = format!(r#"{{"books":[{{"cover":"!{}"}}]}}"#, "/".repeat(hidden));
            beside(seen, 1, "b.json", json.into())
        }),
        way("JSON after a line of a log", true, |seen, hidden| {
            let line = format!(r#"{{"books":[{{"cover":"{}"}}]}}"#, "AAAA".repeat(hidden / 3));
            beside(seen, hidden, "b.log", format!("12:00 started\n{line}\n").into())
        }),
        way("another format", true, |seen, hidden| {
            beside(seen, hidden, "b.pb", [PNG, &book("Emma", hidden)].concat())
        }),
        way("a zip", false, |seen, hidden| {
            beside(seen, hidden, "b.zip", zipped(&[("b.pb", book("Emma", hidden))]))
        }),
        way("xz", false, |seen, hidden| beside(seen, hidden, "b.xz", b"\xfd7zXZ\0\0\x04".into())),
        way("Git LFS", false, |seen, hidden| {
            let pointer = format!("version https://git-lfs.github.com/spec/v1\nsize {hidden}\n");
            beside(seen, hidden, "b.bin", pointer.into())
        }),
    ]
}

fn in_traces() -> Vec<Hiding> {
    let head = format!("{TRACES}by = ['category']\n");
    let way =
        |name, path, has_bound, files| Hiding { name, head: head.clone(), path, files, has_bound };
    vec![
        way("lost state", r#"packet["gpu"]"#, true, |seen, hidden| {
            one(&[first_packet(seen), packet(&[num(13, 2), num(42, 1), gpu_event(hidden)])])
        }),
        way("a corrupt packet", r#"packet["gpu"]"#, false, |seen, hidden| {
            one(&[first_packet(seen), blob(1, blob(50, "no zlib")).repeat(hidden.min(1))])
        }),
        way("missing descriptors", "packet.track_event.dump", true, |seen, hidden| {
            let dump = |bytes| packet(&[nest(11, &[num(9, 3), blob(9900, vec![0xff; bytes])])]);
            let owner = blob(2, ".perfetto.protos.TrackEvent");
            let extension = nest(7, &[blob(1, "dump"), owner, num(3, 9900), num(4, 1), num(5, 12)]);
            let file = nest(1, &[blob(1, "dump.proto"), extension]);
            let described = [blob(1, blob(72, blob(1, file))), dump(seen)].concat();
            vec![("a.pb", described), ("b.pb", dump(hidden))]
        }),
    ]
}

fn hold_to_a_growth_gate(ways: Vec<Hiding>) {
    let rng = &mut Rng::with_seed(29);
    for way in ways {
        for baseline in ["old", "old.sizes", "old.json"] {
            hold_once(&way, baseline, rng);
        }
    }
}

fn hold_once(way: &Hiding, baseline: &str, rng: &mut Rng) {
    let scratch = Scratch::new();
    scratch.save(
        "partial.proto",
        "syntax = 'proto3'; import 'absent.proto'; message Book { string title = 1; bytes cover = 2; }
         message Shelf { repeated Book books = 2; absent.Person keeper = 9; }",
    );
    let budget = format!("[[budget]]\npath = '{}'\nsum = true\nmax_growth = '5%'\n", way.path);
    scratch.save("protoprofile.toml", format!("{}{budget}", way.head));
    let build = |folder: &str, seen, hidden| {
        for (name, content) in (way.files)(seen, hidden) {
            scratch.save(&format!("{folder}/{name}"), content);
        }
    };
    let seen = rng.usize(500..5000);
    let hidden = if way.has_bound && rng.bool() { rng.usize(1..2000) } else { 0 };
    build("old", seen, hidden);
    build("same", seen, hidden);
    // Some of what was in plain view goes out of it, so that the matches alone would shrink.
    let moved = rng.usize(..seen - 10);
    build("grown", seen - moved, hidden + moved + rng.usize(2000..20_000));
    if baseline != "old" {
        scratch.run(&format!("check old --lenient --save-baseline {baseline}")).exits(0);
    }
    let gate = |folder| scratch.run(&format!("check {folder} --lenient --baseline {baseline}"));
    let case = format!("{}, against {baseline}", way.name);
    let same = gate("same");
    assert_eq!(same.code, 0, "{case}: {}{}", same.out, same.err);
    let grown = gate("grown");
    assert!(
        grown.code == 1 || grown.err.contains("not seen"),
        "{case}: {}{}",
        grown.out,
        grown.err
    );
    assert_ne!(grown.code, 0, "{case}");
}

#[test]
fn growth_that_a_message_hides_does_not_pass() {
    hold_to_a_growth_gate(in_messages());
}

#[test]
fn growth_that_a_file_hides_does_not_pass() {
    hold_to_a_growth_gate(in_files());
}

#[test]
fn growth_that_a_trace_hides_does_not_pass() {
    hold_to_a_growth_gate(in_traces());
}

fn check(scratch: &Scratch, budgets: &str, arguments: &str) -> Run {
    scratch.save("protoprofile.toml", format!("{SHELVES}[[budget]]\n{budgets}"));
    scratch.run(&format!("check {arguments}"))
}

fn with_unknown_any(cover_bytes: usize, any_bytes: usize) -> Vec<u8> {
    let any = nest(4, &[blob(1, "types/v2.Book"), blob(2, vec![0xff; any_bytes])]);
    [book("Emma", cover_bytes), any].concat()
}

#[test]
fn a_limit_is_applied_without_and_with_what_was_not_seen() {
    let scratch = Scratch::new();
    scratch.save("a.pb", with_unknown_any(98, 48));
    let limited = |most| check(&scratch, &format!("path = '**.cover'\nmax_bytes = {most}"), "a.pb");
    assert_says(&limited(150).exits(0).out, &["100 B", "also with the 50 B not seen"]);
    limited(149).refuses(&[":5:", r#"extras["v2.Book"].value (50 bytes)"#, "add that type"]);
    limited(99).exits(1);
    check(&scratch, "path = 'books.cover'\nmax_bytes = 100", "a.pb").exits(0);
    check(&scratch, "path = '**.cover'\nmax_each = 98", "a.pb").exits(0);
    check(&scratch, "path = '**.title'\nmax_each = 47", "a.pb").refuses(&["not seen"]);
}

#[test]
fn a_breach_outranks_what_was_not_seen_and_both_are_listed() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", with_unknown_any(10, 500)).save("out/b.pb", book("Emma", 500));
    let budget = "path = '**.cover'\nmax_bytes = 100";
    assert_says(&check(&scratch, budget, "out").exits(1).out, &["FAIL out/b.pb", "?    out/a.pb"]);
    let run = check(&scratch, budget, "out --format json").exits(1);
    let results = &serde_json::from_str::<serde_json::Value>(&run.out).unwrap()["results"];
    assert_eq!(column(results, "passed"), ["false", "false"]);
    assert_eq!(column(results, "unseen_bytes"), ["503", "0"]);
}

#[test]
fn a_number_matches_a_field_that_has_a_name() {
    let scratch = Scratch::new();
    scratch.save("a.pb", book("Emma", 98));
    scratch.run(&format!("a.pb a.json {SHELF}")).exits(0);
    check(&scratch, "path = '2.2'\nmax_bytes = 99", "a.pb").exits(1);
    check(&scratch, "path = 'books.2'\nmax_growth = 0", "a.pb --baseline a.json").exits(0);
    let largest = scratch.run(&format!("a.pb {SHELF} --largest 2.cover --format json")).json();
    assert_eq!(column(&largest["largest"], "path"), ["books[0].cover"]);
}

#[test]
fn a_profile_of_an_older_schema_does_not_hide_a_field_that_has_a_name_now() {
    let scratch = Scratch::new();
    let schema = "syntax = 'proto3'; package library; message Book { string title = 1; }
                  message Shelf { repeated Book books = 2; }";
    scratch.save("old.proto", schema).save("a.pb", book(&"x".repeat(900), 500));
    scratch.run("a.pb a.sizes --proto old.proto --type Shelf").exits(0);
    check(&scratch, "path = '**.cover'\nmax_bytes = 100", "a.sizes").refuses(&["books.2"]);
}

#[test]
fn an_archive_with_members_that_are_not_known_is_refused() {
    let scratch = Scratch::new();
    let twice = tarred(&[("a.pb", book("Emma", 1)), ("a.pb", book("Emma", 2))]);
    check(scratch.save("twice.tar", twice), "max_bytes = '1 MB'", "twice.tar")
        .refuses(&["a.pb twice"]);
    let mut corrupt = tarred(&[("a.pb", book("Emma", 1)), ("b.pb", book("Emma", 5000))]);
    corrupt[1024] ^= 1;
    scratch.save("corrupt.tar", corrupt);
    check(&scratch, "path = 'books'\nmax_bytes = 99", "corrupt.tar --lenient")
        .refuses(&["corrupt"]);
}

#[test]
fn a_size_is_an_error_if_a_match_may_not_have_been_seen() {
    let found = profile(&shelf(), &with_unknown_any(98, 48));
    assert_eq!(found.bytes_at(&"books.cover".parse().unwrap()).unwrap(), 100);
    let error = found.bytes_at(&"**.cover".parse().unwrap()).unwrap_err();
    assert_says(&error.to_string(), &["v2.Book", "50 bytes"]);
}

#[test]
fn a_small_file_that_became_a_link_to_a_large_one_has_grown() {
    let scratch = Scratch::new();
    let large = ("a.pb", book("Emma", 5000));
    scratch.save("old.tar", tarred(&[large.clone(), ("b.pb", book("Emma", 10))]));
    scratch.save("new.tar", tarred_with_links(&[large], &[("b.pb", "a.pb")]));
    check(&scratch, "files = '**'\nmax_growth = 0", "new.tar --baseline old.tar").exits(1);
    check(&scratch, "files = '**'\nmax_growth = 0", "old.tar --baseline new.tar").exits(0);
}

#[test]
fn an_empty_file_is_no_unit_to_divide_by() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("Emma", 900)).save("out/_SUCCESS", "");
    check(&scratch, "path = 'books'\nper = '.'\nsum = true\nmax_bytes = 600", "out").exits(1);
}

#[test]
fn budgets_that_measure_alike_keep_their_own_files_and_limits() {
    let scratch = Scratch::new();
    scratch.save("out/a.pb", book("Emma", 10)).save("out/b.pb", book("Emma", 90));
    let budgets = [
        "files = 'a.pb'\npath = 'books.cover'\nmax_bytes = 12",
        "files = 'a.pb'\npath = 'books.title'\nmax_bytes = 6",
        "files = 'b.pb'\npath = 'books.cover'\nmax_bytes = 92",
    ];
    let report = check(&scratch, &budgets.join("\n[[budget]]\n"), "out --format json").json();
    assert_eq!(column(&report["results"], "actual_bytes"), ["12", "6", "92"]);
}
