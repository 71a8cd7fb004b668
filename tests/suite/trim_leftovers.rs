//! `trim` leaves no match behind but what its summary lists, and no entry of a table that only
//! matches used.

use fastrand::Rng;
use prost::Message;
use serde_json::{Value, json};

use crate::support::*;

/// The schema lacks `Missing`, as it would without an import.
const CRATE: &str = "syntax = 'proto3';
    message Crate { repeated .Item item = 1; repeated .google.protobuf.Any extra = 2; repeated .Missing lost = 3; repeated .Crate inner = 4; }
    message Item { string name = 1; string secret = 2; }";
const ANY: &str = "syntax = 'proto3'; package google.protobuf; message Any { string type_url = 1; bytes value = 2; }";
const AS_CRATE: &str = "--descriptor-set crate.binpb --type Crate";

fn with_schema() -> Scratch {
    let files = [("any.proto", ANY), ("crate.proto", CRATE)];
    let file = files.map(|(name, text)| protox_parse::parse(name, text).unwrap()).to_vec();
    let scratch = Scratch::empty();
    scratch.save("crate.binpb", prost_types::FileDescriptorSet { file }.encode_to_vec());
    scratch
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

fn item(name: &str) -> Vec<u8> {
    blob(1, blob(1, name))
}

fn any(type_name: &str, payload: &[u8]) -> Vec<u8> {
    nest(2, &[blob(1, format!("type.googleapis.com/{type_name}")), blob(2, payload)])
}

/// The summary and the result of a trim that succeeds.
fn trimmed(scratch: &Scratch, input: &[u8], flags: &str) -> (Value, Vec<u8>) {
    let command = format!("trim in.pb {flags} --cost snappy --write out.pb --force");
    let summary =
        scratch.save("in.pb", input).json_in_batches_of(&[5 + input.len() / 50], &command);
    scratch.run(&command).exits(0);
    (summary, scratch.read("out.pb"))
}

/// A pattern, with the fields of a crate in which it matches some `text`.
struct Search {
    flags: &'static str,
    matching: fn(&mut Rng, &str) -> Vec<u8>,
}

const SEARCHES: [Search; 3] = [
    Search { flags: "--drop '**.secret'", matching: |_, text| blob(1, blob(2, text)) },
    Search {
        flags: r#"--by Item.name --drop '**.item[~"SECRET|BROKEN"]'"#,
        matching: |rng, text| {
            item(&format!("{}{text}{}", "x".repeat(rng.usize(..2) * 1100), rng.u16(..)))
        },
    },
    Search { flags: "--drop '**.9.2'", matching: |_, text| blob(9, blob(2, format!("\0{text}"))) },
];

/// A crate with matches in every kind of place. Those that lie in damage say `BROKEN`.
fn hiding(rng: &mut Rng, search: &Search, depth: usize) -> Vec<u8> {
    let mut fields =
        [item("a plain item of some length"), (search.matching)(rng, "SECRET")].concat();
    for _ in 0..rng.usize(..3).min(2 * depth) {
        let inner = hiding(rng, search, depth - 1);
        fields.extend(match rng.u8(..8) {
            0 => any("Crate", &inner),
            1 => any("Unheard", &inner),
            2 => blob(3, inner),
            3 => blob(9, b"\x07 is no message"),
            4 => blob(4, [vec![7], (search.matching)(rng, "BROKEN")].concat()),
            _ => blob(4, inner),
        });
    }
    fields
}

#[test]
fn a_result_has_no_match_but_those_that_the_summary_lists() {
    let scratch = with_schema();
    let mut written = 0;
    let mut written_on_advice = 0;
    let mut with_damage = 0;
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let search = &SEARCHES[seed as usize % SEARCHES.len()];
        let mut input = hiding(rng, search, 3);
        if rng.u8(..10) == 0 {
            input.splice(..0, (0..10_001).flat_map(|number| item(&number.to_string())));
        }
        input = grpc(0, &input);
        if rng.u8(..10) == 0 {
            input.extend(grpc(1, b"in a codec that nobody knows: SECRET"));
        }
        let option =
            rng.choice(["", "--lenient", "--lenient", "--depth 3", "--no-expand"]).unwrap();
        let mut command = format!(
            "trim in.pb {AS_CRATE} --framing grpc {} {option} --cost snappy --write out.pb --force --format json",
            search.flags
        );
        scratch.save("in.pb", &input);
        let mut run = scratch.run(&command);
        while let Some((_, advice)) = run.err.split_once("To drop it too, add ") {
            assert!(
                run.code == 2 && !command.contains(&format!(" {} ", advice.trim())),
                "seed {seed}: {}",
                run.err
            );
            command += &format!(" {} ", advice.trim());
            run = scratch.run(&command);
            written_on_advice += usize::from(run.code == 0);
        }
        if run.code != 0 {
            assert!([2, 3].contains(&run.code), "seed {seed}: {}", run.err);
            continue;
        }
        let result = scratch.read("out.pb");
        assert!(!holds(&result, "SECRET"), "seed {seed}: {command}");
        if holds(&result, "BROKEN") {
            assert!(
                column(&run.json()["kept"], "reason").contains(&"damaged".into()),
                "seed {seed}"
            );
            with_damage += 1;
        }
        written += 1;
    }
    assert!(
        written >= 40 && written_on_advice >= 10 && with_damage >= 3,
        "{written} {written_on_advice} {with_damage}"
    );
}

#[test]
fn unseen_bytes_are_refused_with_the_pattern_that_drops_them() {
    let scratch = with_schema();
    let seen = blob(1, blob(2, "one"));
    scratch.save("in.pb", [seen, blob(4, blob(3, blob(2, "two")))].concat());
    let command = format!("trim in.pb {AS_CRATE} --drop '**.secret'");
    let words = ["inner.lost (7 bytes)", "add --drop '**.lost'"];
    scratch.run(&format!("{command} --write out.pb --lenient")).refuses(&words);
    assert!(!scratch.path("out.pb").exists());
    assert_says(&scratch.run(&command).exits(0).err, &words);
}

#[test]
fn packets_without_state_must_be_dropped_too() {
    let event = nest(11, &[num(9, 3), num(3, 1), blob(23, "SECRET")]);
    let category = blob(12, nest(1, &[num(1, 1), blob(2, "gpu")]));
    let first = nest(1, &[num(8, 1), num(10, 1), num(13, 3), category, event.clone()]);
    let after_loss = nest(1, &[num(8, 2), num(10, 1), num(13, 2), num(42, 1), event]);
    let input = [first, after_loss].concat();
    let scratch = Scratch::empty();
    let flags = r#"--by category --drop 'packet["gpu"]'"#;
    scratch.save("in.pb", &input);
    scratch
        .run(&format!("trim in.pb {flags} --write out.pb"))
        .refuses(&[r#"--drop 'packet["(no state)"]'"#]);
    let (_, result) =
        trimmed(&scratch, &input, &format!(r#"{flags} --drop 'packet["(no state)"]'"#));
    assert!(!holds(&result, "SECRET"));
}

#[test]
fn values_that_have_no_row_are_judged_by_their_text() {
    let scratch = with_schema();
    let long = "x".repeat(2000);
    let kept = Vec::from_iter((0..10_050).flat_map(|number| item(&format!("kept {number}"))));
    let late = [item("late 1"), item(&format!("{long} late")), item("late 2"), item("named")];
    let input = [kept.clone(), late.concat(), item(&long)].concat();
    let flags =
        format!(r#"{AS_CRATE} --by Item.name --drop 'item[~"late"]' --drop 'item["named"]'"#);
    let (summary, result) = trimmed(&scratch, &input, &flags);
    assert!(result == [kept, item(&long)].concat());
    assert_eq!([&summary["dropped"][0]["count"], &summary["dropped"][1]["count"]], [3, 1]);
    assert!(!summary["warnings"].to_string().contains("(other)"));
}

#[test]
fn what_a_trace_needs_of_a_match_is_listed_as_kept() {
    let interned = blob(12, nest(2, &[num(1, 1), blob(2, "n".repeat(200))]));
    let packet = |category: &str, more: Vec<u8>| {
        nest(
            1,
            &[num(8, 1), num(10, 1), more, nest(11, &[num(9, 3), num(10, 1), blob(22, category)])],
        )
    };
    let first = packet("gpu", [num(13, 3), interned].concat());
    let input = [first.clone(), packet("cpu", num(13, 2))].concat();
    let (summary, result) =
        trimmed(&Scratch::empty(), &input, r#"--by category --drop 'packet["gpu"]'"#);
    let gone = input.len() - result.len();
    assert_eq!(summary["dropped"][0]["bytes"], gone);
    assert_eq!(
        summary["kept"],
        json!([{"name": r#"packet["gpu"]"#, "count": 0, "bytes": first.len() - gone, "reason": "needed"}])
    );
}

fn strings(number: u32, texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| blob(number, text)).collect()
}

fn pprof_sample(location: u8, label_value: u64) -> Vec<u8> {
    nest(2, &[blob(1, [location]), blob(2, [5]), nest(3, &[num(1, 3), num(2, label_value)])])
}

/// A location, and a function that has the same id and the string at `name`.
fn pprof_frame(id: u64, name: u64) -> Vec<u8> {
    [nest(4, &[num(1, id), blob(4, num(1, id))]), nest(5, &[num(1, id), num(2, name)])].concat()
}

const DROP_ANN: &str =
    r#"--type perftools.profiles.Profile --by 'Sample.label.str' --drop 'sample["ann"]'"#;

#[test]
fn a_pprof_loses_the_frames_and_strings_that_only_dropped_samples_used() {
    let sample_type = nest(1, &[num(1, 1), num(2, 2)]);
    let kept = [sample_type, pprof_sample(2, 5), pprof_frame(2, 7), pprof_frame(3, 8)].concat();
    let texts = ["", "cpu", "ns", "user", "ann", "bob", "hers", "his", "unreached", "spare"];
    let input = [kept.clone(), pprof_sample(1, 4), pprof_frame(1, 6), strings(6, &texts)].concat();
    let scratch = Scratch::empty();
    let (summary, result) = trimmed(&scratch, &input, DROP_ANN);
    let left = ["", "cpu", "ns", "user", "", "bob", "", "his", "unreached", "spare"];
    assert_eq!(result, [kept, strings(6, &left)].concat());
    let names = ["function", "location", "string_table"];
    assert_eq!(column(&summary["also_dropped"], "name"), names);
    assert_eq!(
        summary["kept"],
        json!([{"name": names[2], "count": 1, "bytes": 6, "reason": "needed"}])
    );
    let rows =
        ["dropped", "also_dropped"].map(|key| summary[key].as_array().unwrap().clone()).concat();
    let gone: u64 = rows.iter().map(|row| row["bytes"].as_u64().unwrap()).sum();
    assert_eq!(gone as usize, input.len() - result.len());

    let (summary, result) = trimmed(&scratch, &[input, num(99, 4)].concat(), DROP_ANN);
    assert!(holds(&result, "ann") && holds(&result, "hers"));
    assert!(column(&summary["kept"], "reason").contains(&"may_be_needed".into()));
    assert_says(&summary["warnings"].to_string(), &["stays in the tables"]);
}

#[test]
fn a_pprof_is_not_written_without_what_it_needs_to_load() {
    let start = [nest(1, &[num(1, 1), num(2, 2)]), pprof_sample(1, 0), pprof_frame(1, 1)].concat();
    let scratch = Scratch::empty();
    scratch.save("in.pb", [start, strings(6, &["", "cpu", "ns", "user"])].concat());
    let trim = |drops: &str| {
        scratch.run(&format!("trim in.pb --type perftools.profiles.Profile --write out.pb {drops}"))
    };
    for needed in ["function", "location", "'**.id'", "sample.value", "sample_type"] {
        trim(&format!("--drop {needed}")).refuses(&["needs", "--lenient"]);
    }
    trim("--drop function --drop location.line").exits(0);
}

#[test]
fn each_remote_write_request_loses_its_own_symbols() {
    let kept = nest(5, &[blob(1, [1, 3]), blob(4, blob(1, [4, 6])), blob(5, num(3, 7))]);
    let dropped = nest(5, &[blob(1, [1, 2, 4, 5]), blob(5, num(4, 8))]);
    let symbols = ["", "__name__", "logins", "up", "user", "ann", "bob", "help", "unit"];
    let left = ["", "__name__", "", "up", "user", "", "bob", "help", ""];
    let input = delimited(&[strings(4, &symbols), dropped, kept.clone()].concat()).repeat(3);
    let flags = r#"--framing delimited --by metric --drop 'timeseries["logins"]'"#;
    let (_, result) = trimmed(&Scratch::empty(), &input, flags);
    assert_eq!(result, delimited(&[strings(4, &left), kept].concat()).repeat(3));
}

#[test]
fn the_dictionary_of_an_otlp_profile_keeps_its_indexes() {
    let attribute = |key, value| nest(6, &[num(1, key), blob(2, num(8, value))]);
    let request = |sample: Vec<u8>, texts: &[&str], attributes: &[Vec<u8>]| {
        let dictionary = [strings(5, texts), blob(6, ""), attributes.concat()];
        [blob(1, blob(2, blob(2, blob(2, sample)))), nest(2, &dictionary)].concat()
    };
    let sample = [blob(2, [1, 2]), blob(4, [9])].concat();
    let texts = ["", "user", "ann", "zone", "north"];
    let input = request(sample.clone(), &texts, &[attribute(1, 2), attribute(3, 4)]);
    let scratch = Scratch::empty();
    let flags =
        "--type opentelemetry.proto.collector.profiles.v1development.ExportProfilesServiceRequest";

    let drop_user = format!(r#"{flags} --by attribute --drop '**.attribute_table["user"]'"#);
    let expected = request(sample, &["", "", "", "zone", "north"], &[blob(6, ""), attribute(3, 4)]);
    assert_eq!(trimmed(&scratch, &input, &drop_user).1, expected);

    let drop_uses = format!("{flags} --drop '**.samples.attribute_indices'");
    let expected = request(blob(4, [9]), &[""; 5], &[blob(6, ""), blob(6, "")]);
    assert_eq!(trimmed(&scratch, &input, &drop_uses).1, expected);
}

#[test]
fn a_pprof_in_another_message_loses_its_strings_too() {
    let kept = [nest(1, &[num(1, 1), num(2, 2)]), pprof_sample(2, 5), pprof_frame(2, 7)].concat();
    let texts = ["", "cpu", "ns", "user", "ann", "bob", "hers", "his"];
    let left = ["", "cpu", "ns", "user", "", "bob", "", "his"];
    let whole = [kept.clone(), pprof_sample(1, 4), pprof_frame(1, 6), strings(6, &texts)].concat();
    let in_crate = |pprof: &[u8]| {
        let packed = any("perftools.profiles.Profile", pprof);
        [packed.clone(), item("between"), blob(4, packed)].concat()
    };
    let scratch = with_schema();
    scratch.save("pprof.binpb", include_bytes!("../../descriptors/pprof.binpb"));
    let drop_ann = r#"--by 'Sample.label.str' --drop '**.sample["ann"]'"#;
    let flags = format!("{AS_CRATE} --descriptor-set pprof.binpb {drop_ann}");
    let (_, result) = trimmed(&scratch, &in_crate(&whole), &flags);
    assert_eq!(result, in_crate(&[kept, strings(6, &left)].concat()));
}

#[test]
fn a_trace_in_another_message_is_not_written_unmended() {
    let trace = nest(1, &[num(8, 1), num(10, 1), nest(11, &[num(9, 3), blob(23, "tick")])]);
    let scratch = with_schema();
    scratch.save("in.pb", [any("perfetto.protos.Trace", &trace), item("beside")].concat());
    scratch.save("trace.binpb", include_bytes!("../../descriptors/perfetto.binpb"));
    let trim = format!("trim in.pb {AS_CRATE} --descriptor-set trace.binpb --write out.pb --drop");
    scratch.run(&format!("{trim} '**.track_event'")).refuses(&["in another message", "--lenient"]);
    scratch.run(&format!("{trim} item")).exits(0);
}
