//! The keys of traces: interned values, slices, threads and processes.

use std::collections::BTreeMap;

use crate::support::*;

const FTRACE: &str = "packet.ftrace_events.event";

fn packet(sequence: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    nest(1, &[fields.concat(), num(10, sequence), num(8, 1)])
}

fn interned(table: u32, id: u64, name: &str) -> Vec<u8> {
    blob(12, nest(table, &[num(1, id), blob(2, name)]))
}

fn event(fields: &[Vec<u8>]) -> Vec<u8> {
    nest(11, fields)
}

/// The counts of the values, which must be the same when shapes count the trace many times over.
fn by(key: &str, path: &str, packets: &[Vec<u8>]) -> BTreeMap<String, u64> {
    let profiler = detecting().root_type("perfetto.protos.Trace").split_by(key);
    let once = values(&profile(&profiler, &packets.concat()), path);
    let many = values(&profile(&profiler, &packets.concat().repeat(40)), path);
    assert_eq!(many, once.iter().map(|(value, count)| (value.clone(), 40 * count)).collect());
    once
}

#[test]
fn a_name_is_read_as_trace_processor_reads_it() {
    let cleared = num(13, 1);
    let needs_state = num(13, 2);
    let lost = num(42, 1);
    let machine = num(98, 7);
    let named = || event(&[num(10, 1)]);
    let packets = [
        packet(1, &[cleared.clone(), lost.clone(), interned(2, 1, "paint"), named()]),
        packet(1, &[event(&[num(10, 1), blob(23, "beaten")])]),
        packet(1, &[event(&[num(10, 0), blob(23, "plain")])]),
        packet(1, &[event(&[blob(6, num(1, 1))])]),
        packet(1, &[machine.clone(), cleared, interned(2, 1, "remote"), named()]),
        packet(1, &[lost, needs_state.clone(), interned(2, 2, "late"), named()]),
        packet(1, &[event(&[num(10, 2)])]),
        packet(1, &[named()]),
        packet(1, &[machine, needs_state, named()]),
    ];
    let expected =
        counts([("(no state)", 1), ("(unset)", 1), ("paint", 4), ("plain", 1), ("remote", 2)]);
    assert_eq!(by("TrackEvent.name", "packet.track_event", &packets), expected);
    assert_eq!(by("TracePacket.track_event.name", "packet", &packets), expected);
}

#[test]
fn categories_annotations_and_histograms_are_interned_too() {
    let annotation = |id| nest(4, &[num(1, id), nest(11, &[num(1, 2)])]);
    let packets = [
        packet(
            1,
            &[
                interned(1, 1, "gpu"),
                interned(1, 2, "ipc"),
                interned(3, 1, "url"),
                interned(3, 2, "inner"),
                interned(25, 1, "Load"),
            ],
        ),
        packet(1, &[event(&[num(3, 1), annotation(1), annotation(2), blob(28, num(4, 1))])]),
        packet(1, &[event(&[num(3, 2), annotation(2), annotation(2), blob(28, blob(2, "own"))])]),
        packet(1, &[event(&[blob(22, "own"), blob(3, [2, 9, 1]), blob(4, blob(10, "plain"))])]),
    ];
    assert_eq!(
        by("TrackEvent.categories", "packet.track_event", &packets),
        counts([("gpu", 1), ("ipc", 1), ("ipc,gpu,own", 1)])
    );
    assert_eq!(
        by("DebugAnnotation.name", "packet.track_event.debug_annotations", &packets),
        counts([("inner", 3), ("plain", 1), ("url", 1)])
    );
    assert_eq!(
        by(
            "DebugAnnotation.name",
            r#"packet.track_event.debug_annotations["url"].dict_entries"#,
            &packets
        ),
        counts([("inner", 1)])
    );
    assert_eq!(
        by("ChromeHistogramSample.name", "packet.track_event.chrome_histogram_sample", &packets),
        counts([("Load", 1), ("own", 1)])
    );
}

#[test]
fn an_end_goes_with_the_begin_on_its_track() {
    let begin = |name: &str, more: Vec<u8>| {
        event(&[num(9, 1), blob(23, name), blob(22, name.to_uppercase()), more])
    };
    let end = |more: Vec<u8>| event(&[num(9, 2), more]);
    let legacy = |phase: u8| blob(6, num(2, phase.into()));
    let packets = [
        packet(1, &[blob(59, blob(11, num(11, 5))), begin("outer", vec![])]),
        packet(1, &[begin("async", num(11, 6))]),
        packet(2, &[event(&[blob(23, "old"), legacy(b'B')])]),
        packet(1, &[begin("inner", vec![])]),
        packet(2, &[event(&[legacy(b'E')])]),
        packet(1, &[end(vec![])]),
        packet(3, &[end(num(11, 6))]),
        packet(3, &[end(num(11, 5))]),
        packet(1, &[end(vec![])]),
    ];
    assert_eq!(
        by("event", "packet", &packets),
        counts([("(unset)", 1), ("async", 2), ("inner", 2), ("old", 2), ("outer", 2)])
    );
    assert_eq!(by("category", "packet", &packets)["OUTER"], 2);
}

/// The value of `event` for an end that follows some `begins`. The end alone has an annotation.
fn slice_of_end(begins: &[Vec<u8>], end: &[Vec<u8>]) -> String {
    let end = packet(1, &[event(&[end.concat(), blob(4, blob(10, "k"))])]);
    let profiler = detecting().root_type("perfetto.protos.Trace").split_by("event");
    let found = profile(&profiler, &[begins.concat(), end].concat());
    let has_end = |name: &String| {
        let path = format!("packet[\"{name}\"].track_event.debug_annotations");
        found.paths().any(|row| row.path == path)
    };
    values(&found, "packet").into_keys().find(has_end).unwrap()
}

#[test]
fn an_end_closes_the_slice_that_it_names() {
    let begin = |name: &str, category: &str| {
        packet(1, &[event(&[num(9, 1), num(11, 7), blob(23, name), blob(22, category)])])
    };
    let begins = [begin("a", "x"), begin("b", "y"), begin("c", "z")];
    let end = || [num(9, 2), num(11, 7)].concat();
    assert_eq!(slice_of_end(&begins, &[end()]), "c");
    assert_eq!(slice_of_end(&begins, &[end(), blob(23, "a")]), "a");
    assert_eq!(slice_of_end(&begins, &[end(), blob(22, "y")]), "b");

    // Closing `b` closes `c` with it.
    let closed = [begins.concat(), packet(1, &[event(&[end(), blob(23, "b")])])];
    assert_eq!(slice_of_end(&closed, &[end()]), "a");
}

#[test]
fn a_legacy_end_finds_its_track_by_ids_and_overrides() {
    let legacy = |phase: u8, more: Vec<u8>| nest(6, &[num(2, phase.into()), more]);
    let begin =
        |name: &str, phase, more| packet(1, &[event(&[blob(23, name), legacy(phase, more)])]);
    let thread = |tid| [num(18, 5), num(19, tid)].concat();
    let own_thread = nest(60, &[num(1, 7), nest(4, &[num(1, 5), num(2, 3)])]);
    let begins = [
        packet(1, &[num(13, 1), own_thread]),
        packet(1, &[event(&[num(9, 1), num(11, 7), blob(23, "own")])]),
        packet(2, &[event(&[num(9, 1), blob(23, "global")])]),
        begin("first", b'B', thread(1)),
        begin("second", b'B', thread(2)),
        begin("fetch", b'b', num(6, 1)),
        begin("load", b'b', num(6, 2)),
    ];
    assert_eq!(slice_of_end(&begins, &[legacy(b'E', thread(1))]), "first");
    assert_eq!(slice_of_end(&begins, &[legacy(b'E', num(19, 2))]), "second");
    assert_eq!(slice_of_end(&begins, &[legacy(b'e', num(11, 1))]), "fetch");
    // On track 0, an event lies on the thread of its sequence, unless it asks for that track.
    assert_eq!(slice_of_end(&begins, &[legacy(b'E', vec![])]), "own");
    assert_eq!(slice_of_end(&begins, &[num(9, 2), num(11, 0)]), "global");
}

#[test]
fn the_markers_of_drivers_are_atrace_too() {
    let zero = |flag, name: &str| nest(331, &[num(1, flag), blob(2, name), num(3, 9)]);
    let mali = |letter: u8, name: &str| nest(350, &[blob(1, name), num(3, letter.into())]);
    let kinds = [zero(1, "scan"), mali(b'B', "job"), zero(4, "level"), mali(b'E', ""), zero(2, "")];
    let events = kinds.map(|kind| nest(2, &[num(1, 1), num(2, 9), kind]));
    let found = by("atrace", FTRACE, &[packet(1, &[nest(1, &events)])]);
    assert_eq!(found, counts([("job", 2), ("level", 1), ("scan", 2)]));
}

#[test]
fn data_that_names_its_process_is_that_process_s() {
    let process = |pid, name: &str| nest(1, &[num(1, pid), blob(3, name)]);
    let log_line = |pid, tid| nest(1, &[num(2, pid), num(3, tid)]);
    let written = |data| packet(1, &[num(79, 1), data]);
    let packets = [
        written(nest(2, &[process(1, "probes"), process(10, "app"), process(20, "server")])),
        written(nest(39, &[log_line(10, 11), log_line(10, 12), log_line(20, 20)])),
        written(nest(9, &[blob(1, num(1, 10)), blob(1, num(1, 20))])),
        written(blob(37, blob(5, num(1, 20)))),
        written(nest(66, &[num(2, 10), num(3, 11)])),
        written(blob(56, num(1, 20))),
        written(blob(76, nest(4, &[num(1, 77), num(4, 10)]))),
        written(blob(76, blob(5, num(1, 77)))),
    ];
    assert_eq!(
        by("process", "packet", &packets),
        counts([("(several)", 3), ("app", 3), ("probes", 1), ("server", 1)])
    );
    let parts = |key, path| by(key, &format!("packet[\"(several)\"].{path}"), &packets);
    assert_eq!(parts("process", "android_log.events"), counts([("app", 2), ("server", 1)]));
    assert_eq!(parts("thread", "android_log.events"), counts([("11", 1), ("12", 1), ("20", 1)]));
    assert_eq!(parts("process", "process_stats.processes"), counts([("app", 1), ("server", 1)]));
    assert_eq!(parts("process", "profile_packet.process_dumps"), counts([("server", 1)]));
}

#[test]
fn an_event_on_the_track_of_a_process_is_that_process_s_even_if_the_track_comes_later() {
    let process = |uuid, pid, name: &str| {
        packet(9, &[nest(60, &[num(1, uuid), nest(3, &[num(1, pid), blob(6, name)])])])
    };
    let on_track = |uuid| packet(1, &[num(79, 10), event(&[num(9, 3), num(11, uuid)])]);
    let child = packet(9, &[nest(60, &[num(1, 3), num(5, 2)])]);
    let packets = [
        on_track(2),
        on_track(3),
        on_track(99),
        process(1, 10, "writer"),
        process(2, 20, "gpu"),
        child,
    ];
    assert_eq!(by("process", "packet", &packets), counts([("gpu", 4), ("writer", 2)]));
}

/// The fixture is of one packet of process statistics, saved with `--by process --depth 3`.
#[test]
fn a_profile_that_was_saved_before_statistics_were_split_still_opens() {
    let scratch = Scratch::empty();
    scratch.save("old.sizes", read_fixture("by_process_v1.sizes"));
    let report = scratch.run("old.sizes --format json").json();
    let last = report["fields"].as_array().unwrap().iter().rfind(|row| row["bytes"] == 6).unwrap();
    assert_eq!(last["path"], r#"packet["(unset)"].process_stats.processes"#);
}

fn printed(tid: u64, text: &str) -> Vec<u8> {
    nest(2, &[num(1, 1), num(2, tid), blob(3, blob(2, format!("{text}\n")))])
}

#[test]
fn atrace_markers_have_the_name_of_their_slice_or_counter() {
    let markers = [
        (1, "B|9|draw"),
        (2, "B|9|load"),
        (1, "C|9|heap|5"),
        (1, "E|9"),
        (2, "E"),
        (1, "S|9|fetch|1"),
        (2, "F|9|fetch|1"),
        (1, "G|9|net|get|4"),
        (2, "H|9|net|4"),
        (1, "hello"),
    ];
    let packets = [packet(1, &[nest(1, &markers.map(|(tid, text)| printed(tid, text)))])];
    assert_eq!(
        by("atrace", FTRACE, &packets),
        counts([("(unset)", 1), ("draw", 2), ("fetch", 2), ("get", 2), ("heap", 1), ("load", 2)])
    );
    assert_eq!(
        (by("ftrace", FTRACE, &packets), by("source", "packet", &packets)),
        (counts([("print", 10)]), counts([("ftrace_events", 1)]))
    );
}

/// Events of threads 11, 12 and 13 of process 10, whose names come last or never.
pub fn threads() -> Vec<Vec<u8>> {
    let track = |uuid, fields: &[Vec<u8>]| packet(9, &[nest(60, &[num(1, uuid), fields.concat()])]);
    let switch = nest(2, &[num(2, 13), nest(4, &[blob(5, "worker"), num(6, 12)])]);
    vec![
        packet(
            1,
            &[blob(59, blob(11, num(11, 1))), event(&[blob(23, "a"), blob(22, "gpu"), num(9, 3)])],
        ),
        packet(1, &[event(&[num(11, 77), blob(23, "b"), blob(22, "ipc")])]),
        packet(2, &[nest(1, &[printed(12, "B|10|draw"), printed(12, "E"), switch])]),
        track(1, &[nest(4, &[num(1, 10), num(2, 11), blob(5, "main")])]),
        track(2, &[nest(3, &[num(1, 10), blob(6, "browser")])]),
    ]
}

#[test]
fn learning_a_shape_with_several_names_loses_none() {
    let annotation = |id, length| nest(4, &[num(1, id), blob(6, "x".repeat(length))]);
    // A new shape comes every hundred packets, long after the names are known.
    let events =
        (0..5000).map(|n| packet(1, &[event(&[annotation(1, n / 100), annotation(2, 1)])]));
    let names = packet(1, &[interned(3, 1, "url"), interned(3, 2, "size")]);
    let trace = Vec::from_iter([names].into_iter().chain(events).flatten());
    let found = profile(&detecting().root_type("Trace").split_by("DebugAnnotation.name"), &trace);
    assert_eq!(
        values(&found, "packet.track_event.debug_annotations"),
        counts([("size", 5000), ("url", 5000)])
    );
}

#[test]
fn threads_and_processes_get_names_that_come_late() {
    assert_eq!(
        by("thread", "packet", &threads()),
        counts([("(ftrace)", 1), ("(unset)", 1), ("main", 3)])
    );
    let events = r#"packet["(ftrace)"].ftrace_events.event"#;
    assert_eq!(by("thread", events, &threads()), counts([("13", 1), ("worker", 2)]));
    assert_eq!(by("process", "packet", &threads()), counts([("(ftrace)", 1), ("browser", 4)]));
    assert_eq!(by("process~^[a-z]", events, &threads()), counts([("(no match)", 1), ("b", 2)]));
}

#[test]
fn every_named_key_works_with_costs_trim_budgets_and_saved_profiles() {
    let scratch = Scratch::new();
    scratch
        .save("a.pb", threads().concat())
        .save("b.pb", threads()[..3].concat())
        .save("m.onnx", crate::keys::model(["Gather", "Gather"]));
    for (inputs, key, pattern) in [
        ("a.pb b.pb", "source", r#"packet["track_event"]"#),
        ("a.pb b.pb", "event", r#"packet["a"]"#),
        ("a.pb b.pb", "category", r#"packet["ipc"]"#),
        ("a.pb b.pb", "ftrace", r#"**.event["print"]"#),
        ("a.pb b.pb", "atrace", r#"**.event["draw"]"#),
        ("a.pb b.pb", "thread", r#"packet["main"]"#),
        ("a.pb b.pb", "process", r#"packet["browser"]"#),
        ("m.onnx", "op", r#"graph.initializer["Gather"]"#),
        ("m.onnx", "dtype", r#"graph.initializer["FLOAT16"]"#),
    ] {
        let direct =
            scratch.json_in_any_batches(&format!("report {inputs} --by {key} --cost gzip"));
        inputs.split(' ').for_each(|it| {
            _ = scratch.run(&format!("{it} {it}.sizes --by {key} --cost gzip")).exits(0)
        });
        let merged = scratch
            .run(&format!(
                "report {}.sizes --by {key} --format json",
                inputs.replace(' ', ".sizes ")
            ))
            .json();
        assert_eq!(merged, direct, "{key}");

        let first = inputs.split(' ').next().unwrap();
        let trimmed = scratch.json_in_any_batches(&format!(
            "trim {first} --by {key} --drop '{pattern}' --write out --force"
        ));
        let matched = |figure: &str| {
            let needed = trimmed["kept"][0][figure].as_u64().unwrap_or(0);
            trimmed["dropped"][0][figure].as_u64().unwrap() + needed
        };
        let bytes = matched("bytes");
        let kept = scratch.read("out").len() as u64;
        let saved = scratch.read(first).len() as u64 - kept;
        assert_eq!(trimmed["trimmed_bytes"], kept, "{key}");
        // What a trace's other packets need stays, and what only the dropped ones needed goes.
        assert!(saved > 0 && (first == "a.pb" || (bytes..=bytes + 2).contains(&saved)), "{key}");
        for (most, code) in [(bytes, 0), (bytes - 1, 1)] {
            let root = direct["root"].as_str().unwrap();
            scratch.save("protoprofile.toml", format!("type = '{root}'\nby = ['{key}']\n[[budget]]\npath = '{pattern}'\nmax_bytes = {most}"));
            scratch.run(&format!("check {first}")).exits(code);
        }
        let largest =
            scratch.json_in_any_batches(&format!("{first} --by {key} --largest '{pattern}'"));
        assert_eq!(largest["largest"].as_array().unwrap().len() as u64, matched("count"));
        assert_eq!(
            scratch
                .run(&format!("diff {first}.sizes {first} --by {key} --cost gzip --format json"))
                .json()["fields"],
            serde_json::json!([])
        );
    }
}

#[test]
fn an_outlier_has_its_interned_name() {
    let big = event(&[num(10, 1), nest(4, &[blob(6, "x".repeat(99))])]);
    let scratch = Scratch::new();
    scratch.save("in.pb", [packet(1, &[interned(2, 1, "paint")]), packet(1, &[big])].concat());
    for pattern in ["packet", "packet.track_event", "**.debug_annotations", "packet --depth 1"] {
        assert_eq!(
            scratch.json_in_any_batches(&format!("in.pb --largest {pattern}"))["largest"][0]["label"],
            "paint",
            "{pattern}"
        );
    }
}

#[test]
fn slices_that_never_end_take_bounded_memory() {
    let begins = Vec::from_iter(
        (1..90_000)
            .flat_map(|track| packet(1, &[event(&[num(9, 1), num(11, track), blob(23, "open")])])),
    );
    let bytes = [begins, packet(1, &[event(&[num(9, 2), num(11, 1)])])].concat();
    let found = detecting().split_by("event").profile(protoprofile::Input::bytes(&bytes)).unwrap();
    assert_eq!(values(&found, "packet"), counts([("(unset)", 1), ("open", 89_999)]));
    assert_says(&found.warnings().concat(), &["open slices"]);
}

/// The SDK's order has a short way of its own through the scan.
#[test]
fn keys_do_not_depend_on_the_order_of_a_packets_fields() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut in_order = Vec::new();
    let mut shuffled = Vec::new();
    for sequence in [1, 300] {
        let names = [1, 200]
            .map(|id| [interned(1, id, &format!("c{id}")), interned(2, id, &format!("n{id}"))]);
        in_order.push(packet(sequence, &[num(13, 1), names.concat().concat()]));
    }
    shuffled.clone_from(&in_order);
    for _ in 0..500 {
        let id = |rng: &mut fastrand::Rng| [1, 200][rng.usize(..2)];
        let mut of_event = vec![
            num(9, rng.u64(1..4)),
            num(12, rng.u64(..300)),
            num(3, id(rng)),
            num(10, id(rng)),
            num(11, rng.u64(1..3)),
            num(16, rng.u64(..3_000_000)),
        ];
        of_event.retain(|_| rng.u8(..3) > 0);
        let stamp = num(8, rng.u64(..3_000_000_000));
        let sequence = num(10, [1, 300][rng.usize(..2)]);
        let writer = if rng.bool() { num(79, rng.u64(1..3)) } else { Vec::new() };
        let mut fields = [stamp, num(13, 2), nest(11, &of_event), num(3, 1000), sequence, writer];
        in_order.push(nest(1, &fields));
        of_event.reverse();
        fields[2] = nest(11, &of_event);
        fields.reverse();
        shuffled.push(nest(1, &fields));
    }
    for key in ["event", "category", "process", "time:100ms"] {
        let profiler = detecting().root_type("perfetto.protos.Trace").split_by(key);
        let values_of =
            |packets: &[Vec<u8>]| values(&profile(&profiler, &packets.concat()), "packet");
        let expected = values_of(&shuffled);
        assert!(expected.len() > 2, "{key}: {expected:?}");
        assert_eq!(values_of(&in_order), expected, "{key}");
    }
}

#[test]
fn an_ftrace_event_with_two_payloads_goes_by_the_first() {
    let print = blob(3, blob(2, "I|5|draw"));
    let switch = blob(4, num(2, 5));
    let events = [[print.clone(), switch.clone()], [switch, print]];
    let events = events.map(|kinds| nest(2, &[num(1, 9), num(2, 5), kinds.concat()]));
    let found = by("atrace", "packet.ftrace_events.event", &[packet(1, &[nest(1, &events)])]);
    assert_eq!(found, counts([("(unset)", 1), ("draw", 1)]));
}
