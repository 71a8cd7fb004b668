//! Time, loss and trims of traces. `tests/judge` also holds trims to trace_processor itself.

use serde_json::json;

use crate::support::*;

const SECOND: u64 = 1_000_000_000;
const TRACE: &str = "--type perfetto.protos.Trace";

fn packet(nanos: u64, fields: &[Vec<u8>]) -> Vec<u8> {
    nest(1, &[&[num(8, nanos), num(10, 1)], fields].concat())
}

fn instant(nanos: u64, category: &str) -> Vec<u8> {
    packet(nanos, &[nest(11, &[num(9, 3), blob(22, category), blob(23, "tick")])])
}

/// A trace that runs from second 10 for this many `seconds`.
fn recording(seconds: u64, packets: &[Vec<u8>]) -> Vec<u8> {
    recording_at(10, seconds, packets)
}

fn recording_at(start: u64, seconds: u64, packets: &[Vec<u8>]) -> Vec<u8> {
    let started = packet(start * SECOND, &[blob(69, num(2, 1))]);
    let disabled = packet((start + seconds) * SECOND, &[blob(69, num(5, 1))]);
    [started, packets.concat(), disabled].concat()
}

fn bundle(cpu: u64, events: &[(u64, u64, Vec<u8>)]) -> Vec<u8> {
    let events = events
        .iter()
        .map(|(nanos, tid, kind)| nest(2, &[num(1, *nanos), num(2, *tid), kind.clone()]));
    nest(1, &[num(10, 2), nest(1, &[num(1, cpu), Vec::from_iter(events).concat()])])
}

fn printed(text: &str) -> Vec<u8> {
    blob(3, blob(2, text))
}

fn with_trace(trace: Vec<u8>) -> Scratch {
    let scratch = Scratch::empty();
    scratch.save("in.pftrace", trace);
    scratch
}

fn trimmed(trace: Vec<u8>, arguments: &str) -> (Vec<u8>, String) {
    let scratch = with_trace(trace);
    let report = scratch
        .run(&format!("trim in.pftrace {TRACE} {arguments} --write out.pftrace --format json"))
        .json();
    let written = scratch.read("out.pftrace");
    assert_eq!(report["trimmed_bytes"], written.len());
    (written, report["warnings"].to_string())
}

#[test]
fn joined_traces_have_lost_the_ftrace_events_of_each() {
    let overruns = |phase, count| packet(0, &[nest(34, &[num(1, phase), blob(2, num(3, count))])]);
    let trace = |start: u64, lost: u64| {
        let started = packet(start * SECOND, &[blob(69, num(2, 1))]);
        [started, overruns(1, 7), overruns(2, 7 + lost)].concat()
    };
    let scratch = with_trace([trace(10, 50), trace(20, 3), trace(30, 0)].concat());
    assert_eq!(scratch.json_in_any_batches("in.pftrace")["trace"]["lost_ftrace_events"], 53);
}

#[test]
fn duration_and_loss_show_at_any_depth_and_survive_saving() {
    let buffer = nest(1, &[num(12, 200), num(1, 1000), num(13, 800)]);
    let overruns = |phase, count| packet(0, &[nest(34, &[num(1, phase), blob(2, num(3, count))])]);
    let events = instant(11 * SECOND, "a").repeat(500);
    let scratch = with_trace(recording(
        4,
        &[overruns(1, 7), events, overruns(2, 57), packet(0, &[blob(35, buffer)])],
    ));
    let expected = json!({
        "seconds": 4.0,
        "buffers": [{"size_bytes": 200, "written_bytes": 1000, "lost_bytes": 800}],
        "lost_ftrace_events": 50,
    });
    scratch.run("in.pftrace in.sizes").exits(0);
    scratch.run("in.pftrace in.json").exits(0);
    for arguments in [
        "in.pftrace",
        "in.pftrace --depth 1",
        "in.pftrace --by source --depth 1",
        "in.sizes",
        "in.json",
    ] {
        let report = scratch.json_in_any_batches(arguments);
        assert_eq!(report["trace"], expected, "{arguments}");
        assert_says(
            &report["warnings"].to_string(),
            &["800 bytes", "holds 0.80 s", "50 ftrace events"],
        );
    }
}

#[test]
fn windows_are_in_time_order_and_absurd_times_have_one_row() {
    let at = |millis: u64| instant(millis * 1_000_000, "a");
    let absurd = [instant(u64::MAX, "a"), instant(1 << 62, "a")].concat();
    let scratch =
        with_trace(recording(2, &[at(11_600).repeat(9), at(9_900), at(10_500).repeat(3), absurd]));
    let report = scratch.json_in_any_batches("in.pftrace --by time:0.5s --depth 1");
    assert_eq!(report["options"]["by"], json!(["time:500ms"]));
    let windows =
        ["-0.5", "0", "0.5", "1.5", "2", "(bad time)"].map(|start| format!("packet[\"{start}\"]"));
    assert_eq!(column(&report["fields"], "path")[1..], windows);
    scratch.run("in.pftrace --by time:1us").refuses(&["100ms"]);
    scratch.run("in.pftrace --by time --by time:2s").refuses(&["another width"]);
}

#[test]
fn top_has_a_table_for_each_key_also_from_stored_results() {
    let kernel = bundle(0, &[(10 * SECOND, 5, printed("B|5|draw"))]);
    let scratch = with_trace(recording(1, &[instant(10 * SECOND, "a"), kernel]));
    let keys = "--by time --by atrace";
    let shown = scratch.run(&format!("in.pftrace {keys} --format top")).exits(0).out;
    let names = Vec::from_iter(
        shown
            .lines()
            .skip(2)
            .filter_map(|line| line.rsplit("  ").next())
            .filter(|name| !name.is_empty()),
    );
    assert_eq!(
        names,
        ["atrace", "[\"draw\"]", "(no atrace)", "time", "[\"0\"]", "[\"1\"]", "(no time)"]
    );
    for stored in ["in.sizes", "in.json"] {
        scratch.run(&format!("in.pftrace {stored} {keys}")).exits(0);
        assert_eq!(scratch.run(&format!("{stored} --format top")).exits(0).out, shown, "{stored}");
        scratch
            .run(&format!("diff {stored} in.pftrace --by atrace --by time"))
            .refuses(&["the other way round"]);
    }
}

#[test]
fn sizes_are_divided_by_the_time_that_the_data_covers() {
    let scratch = with_trace(recording(4, &[instant(11 * SECOND, "a").repeat(100)]));
    let ring = packet(0, &[blob(35, nest(1, &[num(12, 250), num(1, 1000), num(13, 750)]))]);
    scratch.save("ring.pftrace", recording(8, &[ring]));
    scratch.save("bare.pftrace", [instant(5 * SECOND, "a"), instant(8 * SECOND, "a")].concat());
    scratch.run("in.pftrace in.json").exits(0);
    for (new, seconds) in [("ring", 2.0), ("bare", 3.0)] {
        let diff =
            scratch.run(&format!("diff in.json {new}.pftrace --per second --format json")).json();
        assert_eq!([&diff["old_units"], &diff["new_units"]], [4.0, seconds]);
    }
    let each_second = scratch.read("in.pftrace").len().div_ceil(4);
    for (most, code) in [(each_second, 0), (each_second - 1, 1)] {
        scratch.save(
            "rate.toml",
            format!(
                "type = 'perfetto.protos.Trace'\n[[budget]]\nper = 'second'\nmax_bytes = {most}"
            ),
        );
        scratch.run("check in.pftrace --budget rate.toml").exits(code);
    }
    scratch.save("moment.pftrace", instant(SECOND, "a"));
    scratch.run("check moment.pftrace --budget rate.toml").refuses(&["cannot be measured"]);
}

#[test]
fn a_trim_passes_deltas_on_and_keeps_only_the_names_in_use() {
    let clocks =
        nest(6, &[nest(1, &[num(1, 6), num(2, 0)]), nest(1, &[num(1, 64), num(2, 0), num(3, 1)])]);
    let start = nest(1, &[num(10, 1), num(13, 1), blob(59, num(58, 64)), clocks]);
    let name = |id, text: &str| nest(2, &[num(1, id), blob(2, text)]);
    let event = |id, category: &str| nest(11, &[num(9, 3), num(10, id), blob(22, category)]);
    let whole = [
        start.clone(),
        packet(5, &[nest(12, &[name(1, "shared"), name(2, "secret")]), event(2, "gone")]),
        packet(7, &[event(1, "gone")]),
        packet(11, &[event(1, "kept")]),
    ];
    let expected =
        [start, packet(5, &[nest(12, &[name(1, "shared")])]), packet(18, &[event(1, "kept")])];
    assert_eq!(
        trimmed(whole.concat(), "--by category --drop 'packet[\"gone\"]'").0,
        expected.concat()
    );
}

#[test]
fn a_slice_goes_whole_by_time() {
    let [outer, inner] = ["B|9|outer", "B|9|inner"].map(printed);
    let end = || printed("E|9");
    let whole = [
        bundle(0, &[(1, 9, outer.clone()), (3, 9, end()), (4, 9, end())]),
        bundle(1, &[(2, 9, inner)]),
    ];
    let expected = [bundle(0, &[(1, 9, outer), (4, 9, end())]), bundle(1, &[])];
    assert_eq!(trimmed(whole.concat(), "--by atrace --drop '**[\"inner\"]'").0, expected.concat());

    // The file has the end of each slice before its begin.
    let begin = |nanos, name: &str| packet(nanos, &[nest(11, &[num(9, 1), blob(23, name)])]);
    let end = |nanos| packet(nanos, &[nest(11, &[num(9, 2)])]);
    let whole = [end(2), begin(1, "gone"), end(4), begin(3, "kept")];
    for key in ["event", "TrackEvent.name"] {
        let (written, _) = trimmed(whole.concat(), &format!("--by {key} --drop '**[\"gone\"]'"));
        assert_eq!(written, whole[2..].concat(), "{key}");
    }
}

/// Holds that a trim is measured with a warning, and written only if it is lenient.
fn refused(trace: &[u8], arguments: &str, reason: &str) -> Vec<u8> {
    let scratch = with_trace(trace.to_vec());
    let trim = format!("trim in.pftrace {TRACE} {arguments}");
    let measured = scratch.run(&format!("{trim} --format json")).json();
    assert_says(&measured["warnings"].to_string(), &[reason]);
    scratch.run(&format!("{trim} --write out.pftrace")).refuses(&[reason, "--lenient"]);
    let (written, _) = trimmed(trace.to_vec(), &format!("{arguments} --lenient"));
    assert_eq!(measured["trimmed_bytes"], written.len());
    written
}

#[test]
fn what_no_config_could_leave_out_is_measured_and_not_written() {
    let thread = packet(0, &[nest(60, &[num(1, 7), nest(4, &[num(1, 4), num(2, 5)])])]);
    let on_thread = |nanos, kind| packet(nanos, &[nest(11, &[num(9, kind), num(11, 7)])]);
    let begin = on_thread(10 * SECOND, 1);
    let end = on_thread(11 * SECOND, 2);
    let other = instant(12 * SECOND, "a");
    let trace = recording(3, &[thread.clone(), begin.clone(), end, other.clone()]);

    let written = refused(&trace, "--by time --drop '**[\"1\"]'", "by its time");
    assert_eq!(written, recording(3, &[thread, begin, other.clone()]));
    let written = refused(&trace, "--by thread --drop '**[\"5\"]'", "by its thread");
    assert_eq!(written, recording(3, &[other]));
    refused(&trace, "--by process --drop '**[~\"4\"]'", "by its process");
    refused(&trace, "--by category --drop 'packet[\"(unset)\"]'", "has no category");
    refused(&trace, "--by category --drop 'packet[\"a\"].track_event.name'", "only some events");

    // A key that the pattern only passes through chooses nothing.
    let (written, warnings) = trimmed(trace, "--by time --by category --drop '**[\"a\"]'");
    assert!(!written.windows(4).any(|bytes| bytes == b"tick"));
    assert_eq!(warnings, "[]");
}

#[test]
fn a_slice_is_not_dropped_if_its_end_closes_one_that_stays() {
    let edge =
        |nanos, kind, name: &str| packet(nanos, &[nest(11, &[num(9, kind), blob(23, name)])]);
    let [begin, never_ended, end] = [edge(1, 1, "outer"), edge(2, 1, "inner"), edge(3, 2, "outer")];
    let trace = [begin.clone(), never_ended, end.clone()].concat();
    refused(&trace, "--by event --drop 'packet[\"outer\"]'", "closed only by");
    assert_eq!(trimmed(trace, "--by event --drop 'packet[\"inner\"]'").0, [begin, end].concat());
}

#[test]
fn an_unknown_field_that_is_no_message_hides_no_category() {
    let unknown = packet(1, &[blob(3000, b"\x0f\x0f")]);
    let trace = [unknown.clone(), instant(2, "a")].concat();
    assert_eq!(trimmed(trace, "--by category --drop '**[\"a\"]'").0, unknown);
}

#[test]
fn kinds_that_depend_on_each_other_go_together() {
    let trace = bundle(0, &[4, 20, 13].map(|kind| (1, 1, blob(kind, ""))));
    refused(&trace, "--by ftrace --drop '**[\"sched_waking\"]'", "(drop **.sched_switch too)");
    let (written, _) = trimmed(trace, "--drop **.sched_switch --drop **.sched_waking");
    assert_eq!(written, bundle(0, &[(1, 1, blob(13, ""))]));

    let trace = bundle(0, &[329, 330, 445, 446].map(|kind| (1, 1, blob(kind, ""))));
    refused(&trace, "--drop **.sys_enter", "(drop **.sys_exit too)");
    refused(&trace, "--drop **.trusty_smc_done", "(drop **.trusty_smc too)");
}

#[test]
fn of_a_kernel_event_only_the_names_of_tasks_can_go_alone() {
    let waking = |fields: &[Vec<u8>]| bundle(0, &[(1, 1, nest(20, fields))]);
    let trace = waking(&[blob(1, "worker"), num(2, 5)]);
    refused(&trace, "--drop **.sched_waking.pid", "just SchedWakingFtraceEvent.pid");
    assert_eq!(trimmed(trace, "--drop **.comm").0, waking(&[num(2, 5)]));
}

#[test]
fn the_chunks_of_a_v8_profile_go_all_or_not_at_all() {
    let sample =
        |name: &str| packet(1, &[nest(11, &[blob(23, name), blob(6, num(2, b'P'.into()))])]);
    let trace = [sample("Profile"), sample("ProfileChunk"), sample("ProfileChunk")].concat();
    refused(&trace, "--by event --drop 'packet[\"Profile\"]'", "V8 profile");
    assert_eq!(trimmed(trace, "--by event --drop 'packet[\"ProfileChunk\"]'").0, sample("Profile"));
}

#[test]
fn a_name_that_another_kind_of_packet_uses_stays() {
    let name = |id, text: &str| nest(2, &[num(1, id), blob(2, text)]);
    let event = |id| nest(11, &[num(9, 3), num(10, id)]);
    let gpu_stage = packet(3, &[blob(53, num(20, 1))]);
    let whole = [
        packet(1, &[nest(12, &[name(1, "blit"), name(2, "gone")]), event(1)]),
        packet(2, &[event(2)]),
        gpu_stage.clone(),
    ];
    let expected = [packet(1, &[nest(12, &[name(1, "blit")])]), gpu_stage];
    assert_eq!(trimmed(whole.concat(), "--drop packet.track_event").0, expected.concat());
}

#[test]
fn service_events_are_in_boot_time_whatever_the_clock_of_the_trace() {
    let slept = 7200 * SECOND;
    let clock = |id, nanos| nest(1, &[num(1, id), num(2, nanos)]);
    let snapshot = nest(6, &[clock(6, 10 * SECOND + slept), clock(3, 10 * SECOND), num(2, 3)]);
    let started = packet(10 * SECOND + slept, &[blob(69, num(2, 1))]);
    let trace = [nest(1, &[num(10, 1), snapshot]), started, instant(11 * SECOND, "a")].concat();
    let found = profile(&detecting().split_by("time"), &trace);
    assert_eq!(values(&found, "packet"), counts([("(unset)", 1), ("0", 1), ("1", 1)]));
}

#[test]
fn a_stray_packet_stretches_no_span() {
    let events =
        Vec::from_iter((0..=1000).map(|millis| instant(50 * SECOND + millis * 1_000_000, "a")));
    let strays = [instant(40 * SECOND, "a"), instant(60 * SECOND, "a")];
    let scratch = with_trace([strays.concat(), events.concat()].concat());
    scratch.save("copy.pftrace", scratch.read("in.pftrace"));
    let diff = scratch.run("diff in.pftrace copy.pftrace --per second --format json").json();
    assert_eq!(diff["new_units"], 0.982);
}

#[test]
fn what_the_rest_needs_is_written_only_on_request() {
    let scratch = with_trace([packet(1, &[blob(60, num(1, 7))]), instant(2, "a")].concat());
    scratch
        .save("m.proto", "syntax = 'proto2'; message M { required int32 id = 1; }")
        .save("m.pb", num(1, 5));
    for arguments in [
        "in.pftrace --drop packet.timestamp",
        "in.pftrace --drop **.uuid",
        "in.pftrace --by source --drop 'packet[\"track_descriptor\"]'",
        "m.pb --proto m.proto --type M --drop id",
    ] {
        scratch.run(&format!("trim {arguments}")).exits(0);
        scratch
            .run(&format!("trim {arguments} --write out.bin --force"))
            .refuses(&["needs", "--lenient"]);
        scratch.run(&format!("trim {arguments} --write out.bin --force --lenient")).exits(0);
    }
    let (written, _) = trimmed(
        scratch.read("in.pftrace"),
        "--by source --drop 'packet[\"track_descriptor\"]' --lenient",
    );
    assert_eq!(written, instant(2, "a"));
}

#[test]
fn a_long_timeline_shows_its_values_without_fields_unless_they_are_asked_for() {
    const WINDOWS: u64 = 1500;
    let unknown_fields = Vec::from_iter((3000..3040).map(|number| num(number, 1))).concat();
    let in_window = |window: u64| {
        let category = blob(22, ["a", "b"][window as usize % 2]);
        packet((10 + window) * SECOND, &[nest(11, &[num(9, 3), category, unknown_fields.clone()])])
    };
    let mut packets = Vec::from_iter((0..WINDOWS).map(in_window));
    packets.push(bundle(0, &[(11 * SECOND, 5, printed("B|5|draw"))]));
    packets.push(packet((9 + WINDOWS) * SECOND, &[blob(11, b"\x0f")]));
    let scratch = with_trace(recording(WINDOWS, &packets));
    let run = |more: &str| {
        scratch.run(&format!("in.pftrace {TRACE} --by time --by category {more}")).exits(3)
    };

    let overview = run("--format top -n 0");
    assert_says(&overview.err, &["the timeline is long", "--depth N", "damaged"]);
    let whole = run("--format top -n 0 --depth 9");
    assert!(!whole.err.contains("the timeline is long"));
    // Only the whole run sees the unknown fields, and warns of them.
    let tables = |shown: &str| shown.split("\nWarning").next().unwrap().to_owned();
    assert_eq!(tables(&overview.out), tables(&whole.out));

    let tree = run("-n 0 --threads 1").out;
    assert_says(&tree, &["1499 s", "[\"b\"]"]);
    assert!(!tree.contains("track_event"));
    assert_eq!(run("-n 0 --threads 3").out, tree);
    assert_says(&run("--focus '**.track_event'").out, &["track_event"]);
    assert_says(&run("--format csv").out, &["[\"\"1499\"\"][\"\"b\"\"].track_event.3039"]);
}

#[test]
fn the_gap_between_joined_traces_is_no_part_of_their_duration() {
    let started = packet(500 * SECOND, &[blob(69, num(2, 1))]);
    let disabled = packet(503 * SECOND, &[blob(69, num(5, 1))]);
    let scratch =
        with_trace([started, disabled, recording(4, &[instant(11 * SECOND, "a")])].concat());
    assert_eq!(
        scratch.run(&format!("in.pftrace {TRACE} --format json")).json()["trace"]["seconds"],
        7.0
    );
}

#[test]
fn nothing_stretches_the_time_that_a_rate_is_divided_by() {
    let ticks = |seconds: std::ops::RangeInclusive<u64>| {
        seconds.flat_map(|second| instant(second * SECOND, "a")).collect::<Vec<u8>>()
    };
    let stats = |buffers: &[Vec<u8>]| packet(0, &[nest(35, buffers)]);
    let full = nest(1, &[num(1, 900), num(2, 9), num(18, 30)]);
    let quiet = nest(1, &[num(1, 100), num(2, 1)]);
    let cases = [
        (recording(8, &[ticks(10..=18), stats(&[full, quiet])]), 2.0),
        ([ticks(10..=13), ticks(600..=602)].concat(), 5.0),
        (
            [recording_at(500, 3, &[ticks(500..=503)]), recording(4, &[ticks(10..=14)])].concat(),
            7.0,
        ),
    ];
    for (trace, seconds) in cases {
        let scratch = with_trace(trace.clone());
        let diff = format!("diff in.pftrace copy.pftrace {TRACE} --per second --format json");
        assert_eq!(scratch.save("copy.pftrace", trace).run(&diff).json()["new_units"], seconds);
    }
}

#[test]
fn no_rate_is_given_where_the_time_of_some_data_is_unknown() {
    let ticks =
        |start: u64| Vec::from_iter((start..=start + 4).map(|at| instant(at * SECOND, "a")));
    let ring = nest(1, &[num(1, 700), num(13, 400)]);
    let lossy = packet(0, &[nest(35, std::slice::from_ref(&ring))]);
    let lossy_and_quiet = packet(0, &[nest(35, &[ring, nest(1, &[num(1, 5)])])]);
    let first = recording(4, &ticks(10));
    let second = recording_at(90, 4, &ticks(90));
    let without_end = [packet(20 * SECOND, &[blob(69, num(2, 1))]), ticks(20).concat()].concat();
    let traces = [
        [first.clone(), lossy.clone(), second.clone()].concat(),
        [first.clone(), second, lossy].concat(),
        [first.clone(), without_end].concat(),
        [first.clone(), ticks(20).concat()].concat(),
        [ticks(600).concat(), first].concat(),
        [ticks(10).concat(), lossy_and_quiet].concat(),
    ];
    for trace in &traces {
        let scratch = with_trace(trace.clone());
        let diff = format!("diff in.pftrace copy.pftrace {TRACE} --per second");
        scratch.save("copy.pftrace", trace).run(&diff).refuses(&["the time that a trace covers"]);
    }

    let scratch = with_trace(traces[0].clone());
    scratch.run(&format!("in.pftrace a.sizes {TRACE}")).exits(0);
    scratch.save("b.sizes", scratch.read("a.sizes"));
    scratch.run("diff a.sizes b.sizes --per second").refuses(&["the time that a trace covers"]);
}

#[test]
fn a_category_in_a_group_is_not_passed_over_in_silence() {
    let group = instant(2, "toplevel,ipc");
    let others = [group.clone(), instant(3, "ipc.flow,gpu")].concat();
    let scratch = with_trace([instant(1, "ipc"), others.clone()].concat());
    let with_groups = r#"[~"(^|,)ipc(,|$)"]"#;
    let keys = [
        ("category", "packet"),
        ("category~(.*)", "packet"),
        ("TrackEvent.categories", "packet.track_event"),
    ];
    for (key, field) in keys {
        let check = |value: &str, max: usize| {
            let head = format!("type = 'perfetto.protos.Trace'\nby = ['{key}']");
            let budget = format!("{head}\n[[budget]]\npath = '{field}{value}'\nmax_bytes = {max}");
            scratch.save("protoprofile.toml", budget).run("check in.pftrace")
        };
        check(r#"["ipc"]"#, group.len()).refuses(&["toplevel,ipc", with_groups]);
        check(r#"["ipc"]"#, 2 * group.len()).exits(0);
        check(with_groups, group.len()).exits(1);
        check(r#"[~"^ipc$"]"#, group.len()).exits(0);
    }

    let trim = format!("trim in.pftrace {TRACE} --by category --write out.pftrace --force --drop");
    assert_says(&scratch.run(&format!(r#"{trim} 'packet["ipc"]'"#)).exits(0).err, &[with_groups]);
    assert_eq!(scratch.read("out.pftrace"), others);
    assert!(!scratch.run(&format!("{trim} 'packet{with_groups}'")).exits(0).err.contains("group"));
    assert_eq!(scratch.read("out.pftrace"), others[group.len()..]);
}

#[test]
fn a_budget_for_switches_does_not_pass_over_their_compact_form() {
    let compact = nest(1, &[nest(1, &[nest(4, &[blob(1, [1; 500])])])]);
    let scratch = with_trace([compact, bundle(0, &[(1, 1, blob(13, ""))])].concat());
    let check = |path: &str, max: usize| {
        let head = "type = 'perfetto.protos.Trace'\nby = ['ftrace']";
        let budget = format!("{head}\n[[budget]]\npath = '{path}'\nmax_bytes = {max}");
        scratch.save("protoprofile.toml", budget).run("check in.pftrace")
    };
    let paths = [
        r#"**["sched_switch"]"#,
        r#"**[~"^sched_"]"#,
        "**.sched_waking",
        "**.sched_switch.next_comm",
        "packet.1.2.4",
    ];
    for path in paths {
        check(path, 100).refuses(&["compact_sched", "compact form"]);
        check(path, 1000).exits(0);
    }
    for path in [r#"**["cpu_idle"]"#, "**.event", "**.event.*", "**.timestamp"] {
        check(path, 100).exits(0);
    }
}
