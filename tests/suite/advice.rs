//! Each exact rule is proved by doing what it says: the same values are encoded again with
//! prost-reflect under the changed schema, and the field must shrink by the promised bytes.

mod formats;

use fastrand::Rng;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, Value};
use prost_types::FileDescriptorSet;
use protoprofile::{AdviceReport, AdviceRule, FileChoice, FileSet, Location, Profiler};

use crate::support::*;

/// The field under test, in `message Outer { repeated Inner inner = 1; }`.
#[derive(Clone, Copy)]
struct Declaration {
    kind: &'static str,
    number: u32,
    packed: bool,
}

impl Declaration {
    fn descriptor_set(self) -> Vec<u8> {
        let source = "message Outer { repeated Inner inner = 1; }";
        let source =
            format!("{source} message Inner {{ repeated {} x = {}; }}", self.kind, self.number);
        let mut file = protox_parse::parse("advice.proto", &source).unwrap();
        file.message_type[1].field[0].options =
            Some(prost_types::FieldOptions { packed: Some(self.packed), ..Default::default() });
        FileDescriptorSet { file: vec![file] }.encode_to_vec()
    }

    fn encode(self, lists: &[Vec<i64>]) -> Vec<u8> {
        let pool = DescriptorPool::decode(&self.descriptor_set()[..]).unwrap();
        let value = |&number: &i64| match self.kind {
            "int32" | "sint32" | "sfixed32" => Value::I32(number as i32),
            "uint32" | "fixed32" => Value::U32(number as u32),
            "uint64" | "fixed64" => Value::U64(number as u64),
            _ => Value::I64(number),
        };
        let inner = |list: &Vec<i64>| {
            let mut inner = DynamicMessage::new(pool.get_message_by_name("Inner").unwrap());
            inner.set_field_by_name("x", Value::List(list.iter().map(value).collect()));
            blob(1, inner.encode_to_vec())
        };
        lists.iter().flat_map(inner).collect()
    }

    fn bytes_of_field(self, encoded: &[u8]) -> i64 {
        let schema = schema_of(&self.descriptor_set());
        let found =
            Profiler::new(&schema).root_type("Outer").profile(protoprofile::Input::bytes(encoded));
        row(&found.unwrap(), "inner.x").bytes as i64
    }

    /// The saving and the edit that `rule` offers for the field.
    fn advice(self, encoded: &[u8], rule: &str) -> (i64, String) {
        let scratch = Scratch::new();
        scratch.save("set.binpb", self.descriptor_set()).save("input.pb", encoded);
        let found =
            advice(&scratch, "input.pb --descriptor-set set.binpb --type Outer --framing none");
        let found = found.into_iter().find(|it| it["rule"] == rule && it["field"] == "Inner.x");
        found.map_or((0, String::new()), |it| {
            (it["saves_bytes"].as_i64().unwrap(), it["edit"].as_str().unwrap().into())
        })
    }
}

/// The advice about fields.
fn advice(scratch: &Scratch, arguments: &str) -> Vec<serde_json::Value> {
    let found = scratch.run(&format!("advise {arguments} --format json")).json();
    found["advice"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["rule"] != "compress")
        .cloned()
        .collect()
}

fn random_lists(rng: &mut Rng) -> Vec<Vec<i64>> {
    // Now and then a list is larger than a batch.
    let longest = if rng.u8(..10) == 0 { 60_000 } else { 40 };
    let shift = rng.choice([0, 0, 20, 58]).unwrap();
    (0..rng.usize(1..6))
        .map(|_| (0..rng.usize(1..longest)).map(|_| rng.i64(..) >> shift).collect())
        .collect()
}

/// `change` gives the declaration before and after, and words that the edit must have.
fn prove(
    rule: &str,
    change: impl Fn(&mut Rng, Declaration) -> (Declaration, Declaration, &'static str),
) {
    let mut advised = 0;
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let any = Declaration {
            kind: "int64",
            number: rng.choice([2, 16, 3000]).unwrap(),
            packed: rng.bool(),
        };
        let (before, after, edit) = change(rng, any);
        let lists = random_lists(rng);
        let encoded = before.encode(&lists);
        let saved = before.bytes_of_field(&encoded) - after.bytes_of_field(&after.encode(&lists));
        let (promised, told) = before.advice(&encoded, rule);
        assert_eq!(promised, saved.max(0), "seed {seed}");
        assert!(promised == 0 || told.contains(edit), "{told}");
        advised += usize::from(promised > 0);
    }
    assert!(advised >= 10, "{advised}");
}

fn retype(
    rng: &mut Rng,
    any: Declaration,
    pairs: &[(&'static str, &'static str)],
) -> (Declaration, Declaration, &'static str) {
    let (from, to) = *rng.choice(pairs).unwrap();
    (Declaration { kind: from, ..any }, Declaration { kind: to, ..any }, to)
}

#[test]
fn pack_saves_what_it_promises() {
    prove("pack", |rng, any| {
        let any = Declaration { kind: rng.choice(["int32", "fixed64", "sint64"]).unwrap(), ..any };
        (Declaration { packed: false, ..any }, Declaration { packed: true, ..any }, "packed = true")
    });
}

#[test]
fn zigzag_saves_what_it_promises() {
    prove("zigzag", |rng, any| retype(rng, any, &[("int32", "sint32"), ("int64", "sint64")]));
}

#[test]
fn fixed_saves_what_it_promises() {
    let pairs = [
        ("int32", "sfixed32"),
        ("uint32", "fixed32"),
        ("sint32", "sfixed32"),
        ("int64", "sfixed64"),
        ("uint64", "fixed64"),
    ];
    prove("fixed", |rng, any| retype(rng, any, &pairs));
}

#[test]
fn renumber_saves_what_it_promises() {
    prove("renumber", |_, any| {
        (any, Declaration { number: if any.number > 15 { 1 } else { any.number }, ..any }, "to 1,")
    });
}

#[test]
fn padded_length_saves_what_it_promises() {
    let packed = Declaration { kind: "int64", number: 2, packed: true };
    let outer = DescriptorPool::decode(&packed.descriptor_set()[..])
        .unwrap()
        .get_message_by_name("Outer")
        .unwrap();
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let mut encoded = Vec::new();
        for list in random_lists(rng) {
            let run: Vec<_> = list.iter().flat_map(|&value| varint(value as u64)).collect();
            encoded.extend(nest(1, &[tag(2, 2), padded(run.len() as u64, rng.usize(..4)), run]));
        }
        let again = DynamicMessage::decode(outer.clone(), &encoded[..]).unwrap().encode_to_vec();
        let saved = packed.bytes_of_field(&encoded) - packed.bytes_of_field(&again);
        assert_eq!(packed.advice(&encoded, "padded-length").0, saved, "seed {seed}");
    }
}

#[test]
fn each_free_number_is_offered_once_to_the_field_that_gains_most() {
    let scratch = Scratch::new();
    scratch.save("m.proto", "message M { reserved 1 to 10; extensions 11 to 12; optional bool a = 13; repeated string b = 20; repeated string c = 21; }");
    scratch.save("m.pb", [num(14, 1), blob(20, "").repeat(5), blob(21, "").repeat(9)].concat());
    let found = advice(&scratch, "m.pb --proto m.proto --type M");
    assert_eq!(
        (found.len(), &found[0]["field"], &found[0]["saves_bytes"]),
        (1, &"M.c".into(), &9.into())
    );
    assert_says(found[0]["edit"].as_str().unwrap(), &["from 21 to 15"]);
}

#[test]
fn duplicates_are_the_bytes_of_repeats_small_or_large() {
    let scratch = Scratch::new();
    scratch.save("in.pb", [book("Emma", 300_000).repeat(3), book("Sanditon", 300_001)].concat());
    let found = advice(&scratch, &format!("in.pb {SHELF}"));
    let savings: Vec<_> = found
        .iter()
        .map(|it| (it["field"].as_str().unwrap(), it["saves_bytes"].as_u64().unwrap()))
        .collect();
    assert_eq!(savings, [("library.Book.cover", 600_000), ("library.Book.title", 8)]);
}

#[test]
fn duplicates_count_within_a_message_and_are_located_with_their_labels() {
    let scratch = Scratch::new();
    scratch.save("m.proto", "message Model { repeated Layer layers = 1; } message Layer { optional bytes weights = 1; optional string name = 2; }");
    let layer = |name: &str| nest(1, &[blob(1, [9; 500]), blob(2, name)]);
    let duplicates = |input: Vec<u8>| {
        let found = scratch
            .save("m.pb", input)
            .json_in_any_batches("advise m.pb --proto m.proto --type Model --framing delimited");
        found["advice"].as_array().unwrap().iter().find(|it| it["rule"] == "duplicates").cloned()
    };
    assert_eq!(duplicates(delimited(&layer("once")).repeat(50)), None);
    let found =
        duplicates(delimited(&[layer("encoder"), layer("decoder")].concat()).repeat(2)).unwrap();
    let places = found["repeats"][1]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{} {}", it["path"], it["label"]));
    assert_eq!(
        Vec::from_iter(places),
        [r#""layers[0].weights" "encoder""#, r#""layers[1].weights" "decoder""#]
    );
    assert_eq!(found["saves_bytes"], 1000);
}

#[test]
fn a_constant_is_the_same_in_each_of_a_hundred_messages() {
    let scratch = Scratch::new();
    let saving = |input: Vec<u8>| {
        let found =
            scratch.save("in.pb", input).json_in_any_batches(&format!("advise in.pb {SHELF}"));
        found["advice"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["rule"] == "constant")
            .map(|it| it["saves_bytes"].clone())
    };
    assert_eq!(saving(book("Emma", 0).repeat(100)), Some(600.into()));
    assert_eq!(saving(book("Emma", 0).repeat(99)), None);
    assert_eq!(saving([book("Emma", 0).repeat(200), book("Emmy", 0)].concat()), None);
    // A book without a title, or a second loan, is information.
    assert_eq!(saving([book("Emma", 0).repeat(200), blob(2, "")].concat()), None);
    let two_sections = [blob(8, num(7, 1).repeat(2)), blob(8, "")].concat();
    assert_eq!(saving([two_sections.repeat(99), num(7, 1)].concat()), None);
}

#[test]
fn only_plain_input_is_told_to_compress() {
    let scratch = Scratch::new();
    let bytes = book("Emma", 30).repeat(90);
    let saving = |name: &str| {
        let found = scratch.run(&format!("advise {name} {SHELF} --format json")).json();
        found["advice"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["rule"] == "compress")
            .map(|it| it["saves_bytes"].clone())
    };
    scratch.save("in.pb", &bytes).save("in.gz", gzip(&bytes));
    let smallest = zstd::bulk::compress(&bytes, 3).unwrap().len();
    assert_eq!((saving("in.pb"), saving("in.gz")), (Some((bytes.len() - smallest).into()), None));
}

#[test]
fn the_saving_of_very_many_tiny_messages_is_a_close_estimate() {
    let titles = ["Emma".repeat(30), "Persuasion".repeat(20), "Sanditon".repeat(9)];
    let records = titles.map(|title| grpc(0, &book(&title, 5))).concat();
    let advice_for = |copies| {
        let report = shelf().advise(&files_of(records.repeat(copies))).unwrap();
        let mut all = report.advice().iter();
        let advice = all.find(|advice| advice.rule == AdviceRule::Compress).unwrap();
        (advice.saves_bytes, advice.is_exact)
    };
    let (exact, is_exact) = advice_for(1000);
    assert!(is_exact);
    let (estimate, is_exact) = advice_for(40_000);
    assert!(!is_exact);
    assert!(estimate.abs_diff(40 * exact) < estimate / 200);
}

#[test]
fn pack_fits_editions_and_warns_of_perfettos_readers() {
    let scratch = Scratch::new();
    scratch
        .save("m.proto", "edition = '2023'; message M { repeated int32 a = 1; }")
        .save("m.pb", num(1, 5).repeat(9));
    assert_says(
        &scratch.run("advise m.pb --proto m.proto --type M").out,
        &["features.repeated_field_encoding = PACKED"],
    );
    scratch.save("t.pb", nest(1, &[num(8, 1), blob(11, num(3, 5).repeat(9))]));
    assert!(!scratch.run("advise t.pb -n 0").out.contains("pack"));
    assert_says(&scratch.run("advise t.pb --format csv").out, &["Perfetto's readers break"]);
}

#[test]
fn with_a_cost_advice_ranks_by_what_the_field_costs() {
    let scratch = Scratch::new();
    let rng = &mut Rng::with_seed(1);
    scratch.save(
        "m.proto",
        "message M { repeated string text = 1; repeated int64 id = 2 [packed = true]; }",
    );
    let ids: Vec<_> = (0..500).flat_map(|_| varint(rng.u64(1 << 63..))).collect();
    scratch.save("m.pb", [blob(1, "abc".repeat(300)).repeat(50), blob(2, ids)].concat());
    let first =
        |flags: &str| advice(&scratch, &format!("m.pb --proto m.proto --type M {flags}")).remove(0);
    assert_eq!(
        (&first("")["field"], &first("--cost gzip")["field"]),
        (&"M.text".into(), &"M.id".into())
    );
    assert!(first("--cost gzip")["field_compressed_bytes"].as_u64() > Some(4_000));
}

fn files_of(bytes: Vec<u8>) -> FileSet {
    FileSet::find([Location::bytes("in.pb", bytes)], FileChoice::default()).unwrap()
}

#[test]
fn a_program_can_read_advice() {
    let report = shelf().advise(&files_of(book("Emma", 0).repeat(100))).unwrap();
    let constant = report.advice().iter().find(|advice| advice.rule == AdviceRule::Constant);
    let constant = constant.unwrap();
    assert_eq!(report.total_bytes(), 100 * book("Emma", 0).len() as u64);
    assert_eq!((constant.field.as_str(), constant.saves_bytes), ("library.Book.title", 600));
    assert!(constant.is_exact && constant.breaks_readers && !constant.prevents_loss);
}

#[test]
fn a_program_can_read_types() {
    let schema =
        compiled("message B { optional string text = 1; } message A { optional int32 id = 1; }");
    let schema = schema.unwrap();
    let profiler = Profiler::new(&schema);
    let by_name = profiler.types(None).unwrap();
    let names = Vec::from_iter(by_name.types().iter().map(|listed| (&*listed.name, listed.score)));
    assert_eq!(names, [("A", None), ("B", None)]);

    let by_fit = profiler.types(Some(&files_of(blob(1, "hello")))).unwrap();
    let best = &by_fit.types()[0];
    let score = best.score.unwrap();
    assert_eq!((&*best.name, score.fields, score.known, score.against), ("B", 1, 1, 0));
}

fn data_source(name: &str, config: Vec<u8>) -> Vec<u8> {
    blob(2, nest(1, &[blob(1, name), config]))
}

fn ftrace_source(lines: &[Vec<u8>]) -> Vec<u8> {
    data_source("linux.ftrace", nest(100, lines))
}

fn packet(field: Vec<u8>) -> Vec<u8> {
    nest(1, &[num(8, 1), num(10, 1), field])
}

fn config_packet(fields: &[Vec<u8>]) -> Vec<u8> {
    packet(nest(33, fields))
}

fn instant(category: &str) -> Vec<u8> {
    packet(nest(11, &[num(9, 3), blob(22, category), blob(23, "tick")]))
}

/// An ftrace event of the kind that has this field `number`.
fn ftrace_event(number: u32, payload_bytes: usize) -> Vec<u8> {
    nest(2, &[num(1, 1), num(2, 1), blob(number, blob(1, "x".repeat(payload_bytes)))])
}

fn advise_trace(packets: &[Vec<u8>]) -> AdviceReport {
    detecting().root_type("perfetto.protos.Trace").advise(&files_of(packets.concat())).unwrap()
}

/// The words and the saving of each edit to a config that mentions `word`.
fn config_edits(packets: &[Vec<u8>], word: &str) -> Vec<(String, usize)> {
    let report = advise_trace(packets);
    let edits = report.advice().iter().filter(|advice| advice.rule == AdviceRule::Config);
    let edits = edits.filter(|advice| advice.edit.contains(word));
    edits.map(|advice| (advice.edit.clone(), advice.saves_bytes as usize)).collect()
}

#[test]
fn a_category_saves_the_events_that_only_it_keeps_on() {
    let lines = nest(113, &[blob(1, "*"), blob(2, "cc"), blob(2, "benchmark"), blob(2, "v*")]);
    let config = config_packet(&[data_source("track_event", lines)]);
    let events = ["cc", "cc,benchmark", "cc,off", "v8", "off"].map(instant);
    let remove = r#"in track_event_config, remove enabled_categories: "cc""#;
    let add = r#"in track_event_config, add disabled_categories: "v8""#;
    assert_eq!(
        config_edits(&[config, events.concat()], "categories"),
        [(remove.into(), events[0].len() + events[2].len()), (add.into(), events[3].len())]
    );
    assert_eq!(config_edits(&events, ""), [], "a trace without a config has none to edit");
}

#[test]
fn events_count_for_the_data_source_that_writes_them() {
    const HISTOGRAMS: &str = "disabled-by-default-histogram_samples";
    let lines = nest(113, &[blob(1, "*"), blob(2, "cc"), blob(2, HISTOGRAMS)]);
    let sources =
        [data_source("track_event", lines), data_source("org.chromium.histogram_sample", vec![])];
    let trace = [config_packet(&sources), instant(HISTOGRAMS), instant("cc"), instant("off")];
    let [(edit, saving)] = &config_edits(&trace, HISTOGRAMS)[..] else { panic!() };
    assert_says(edit, &[r#"remove the data_sources with name: "org.chromium.histogram_sample""#]);
    assert_eq!(*saving, instant(HISTOGRAMS).len());
    assert_eq!(config_edits(&trace, r#"name: "track_event""#)[0].1, instant("cc").len());
}

#[test]
fn packets_that_a_drivers_own_source_may_write_count_for_neither() {
    let counters = packet(blob(52, num(3, 1)));
    for (names, edits) in
        [(&["gpu.counters"][..], 1), (&["gpu.counters", "gpu.counters.adreno"], 0)]
    {
        let sources = Vec::from_iter(names.iter().map(|name| data_source(name, vec![])));
        let trace = [config_packet(&sources), counters.clone(), instant("cc")];
        assert_eq!(config_edits(&trace, "gpu.counters").len(), edits);
    }
}

#[test]
fn an_ftrace_line_saves_the_events_that_only_it_turns_on() {
    let lines =
        [blob(1, "power/cpu_idle"), blob(1, "kmem/rss_stat"), blob(2, "idle"), blob(2, "freq")];
    let [idle, frequency, rss] = [13, 11, 313].map(|kind| nest(2, &[num(1, 1), blob(kind, "")]));
    let bundle = packet(blob(1, [idle, frequency.clone(), rss.clone()].concat()));
    assert_eq!(
        config_edits(&[config_packet(&[ftrace_source(&lines)]), bundle], "ftrace_config"),
        [
            (r#"in ftrace_config, remove ftrace_events: "kmem/rss_stat""#.into(), rss.len()),
            (r#"in ftrace_config, remove atrace_categories: "freq""#.into(), frequency.len()),
        ]
    );
}

#[test]
fn without_switches_wakings_lose_their_compact_form() {
    let saving = |switch_bytes: usize, lines: &[&str]| {
        let columns = [blob(1, vec![1; switch_bytes]), blob(9, [1; 100])];
        let bundle = packet(nest(1, &[num(1, 0), nest(4, &columns)]));
        let lines = Vec::from_iter(lines.iter().map(|line| blob(1, line)));
        let edits = config_edits(&[config_packet(&[ftrace_source(&lines)]), bundle], "sched/");
        Vec::from_iter(edits.into_iter().map(|(_, saving)| saving))
    };
    let both = ["sched/sched_switch", "sched/sched_waking"];
    assert_eq!(saving(1000, &both), [102], "only the wakings' line saves anything");
    assert_eq!(saving(9000, &both), [9003 + 102 - 100 * 44, 102]);
    assert_eq!(saving(1000, &["sched/*"]), [1003 + 102]);
}

#[test]
fn compact_sched_is_not_advised_where_it_is_the_default() {
    let edits = |version: &str| {
        let config = config_packet(&[ftrace_source(&[blob(1, "sched/sched_switch")])]);
        let system_info = packet(blob(45, blob(4, version)));
        let switches = packet(blob(1, ftrace_event(4, 50).repeat(10)));
        config_edits(&[config, system_info, switches], "compact_sched")
    };
    let add = "in ftrace_config, add compact_sched { enabled: true }";
    assert_eq!(
        edits("Perfetto v41.0 (N/A)"),
        [(add.into(), 10 * (ftrace_event(4, 50).len() - 11))]
    );
    assert_eq!(edits("Perfetto v42.0 (N/A)"), []);
}

#[test]
fn a_buffer_that_lost_data_comes_first_and_compression_once() {
    let lines = [blob(1, "ftrace/print"), blob(3, "com.example")];
    let buffers = [blob(1, num(1, 64)), blob(1, num(1, 1024))].concat();
    let config = config_packet(&[buffers, ftrace_source(&lines)]);
    let prints = packet(blob(1, ftrace_event(3, 50).repeat(100)));
    let trace = |lost_bytes| {
        let statistics = packet(nest(35, &[blob(1, num(1, 9)), blob(1, num(13, lost_bytes))]));
        [config.clone(), prints.clone(), statistics].concat()
    };
    let scratch = Scratch::empty();
    scratch.save("a.pftrace", trace(1 << 20)).save("b.pftrace", trace(4 << 20));
    let text = scratch.run("advise a.pftrace b.pftrace --type perfetto.protos.Trace").exits(0).out;
    let lines = Vec::from_iter(
        text.lines().filter(|line| line.contains("no loss") || line.contains("%  ")),
    );
    assert_says(lines[0], &["in buffers (2 of 2), change size_kb: 1024 to size_kb: 5120"]);
    assert_says(lines[1], &["add compression_type", "no room in a buffer"]);
    assert_says(lines[2], &["linux.ftrace"]);
    assert_eq!(lines.len(), 3, "{text}");
    assert_says(&text, &["--by atrace"]);
}
