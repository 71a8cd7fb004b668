//! The one timeline, which sums each window over packets and ftrace events.

use serde_json::json;

use crate::support::*;

const MILLISECOND: u64 = 1_000_000;
const START: u64 = 10_000 * MILLISECOND;
const KEYS: &str = "--by time:100ms --by thread";

/// An ftrace event of `thread`, with its tag and length.
fn event(millis: u64, thread: u64, text_bytes: usize) -> Vec<u8> {
    let print = blob(3, blob(2, "x".repeat(text_bytes)));
    nest(2, &[num(1, START + millis * MILLISECOND), num(2, thread), print])
}

fn packet(millis: u64, payload: Vec<u8>) -> Vec<u8> {
    nest(1, &[num(8, START + millis * MILLISECOND), num(10, 1), payload])
}

/// A trace of `windows` tenths of a second. Packets are largest in the first, but ftrace has a burst
/// in the fourth.
fn trace(windows: u64) -> Scratch {
    let mut events = Vec::from_iter((0..windows).map(|window| event(window * 100, 7, 10)));
    events.extend([event(310, 8, 5000), event(320, 9, 100)]);
    let packets = [
        packet(0, blob(69, num(2, 1))),
        packet(50, blob(11, blob(23, "n".repeat(1000)))),
        packet(350, blob(11, blob(23, "tick"))),
        nest(1, &[num(10, 2), nest(1, &[num(1, 0), events.concat()])]),
    ];
    let scratch = Scratch::empty();
    scratch.save("in.pftrace", packets.concat());
    scratch
}

fn names(table: &str) -> Vec<&str> {
    let rows = table.split("\n\n").nth(1).unwrap().lines();
    rows.map(|row| row.rsplit("  ").next().unwrap()).collect()
}

#[test]
fn a_window_has_its_packets_and_its_events_in_either_order_of_the_keys() {
    let scratch = trace(5);
    let [small, burst, other] = [event(300, 7, 10), event(310, 8, 5000), event(320, 9, 100)];
    let tick = packet(350, blob(11, blob(23, "tick")));
    let expected = json!({
        "window": "0.3",
        "bytes": small.len() + burst.len() + other.len() + tick.len(),
        "values": [
            {"value": "8", "bytes": burst.len()},
            {"value": "9", "bytes": other.len()},
            {"value": "7", "bytes": small.len()},
        ],
    });
    for keys in [KEYS, "--by thread --by time:100ms"] {
        let report = scratch.json_in_any_batches(&format!("in.pftrace {keys}"));
        assert_eq!(column(&report["timeline"], "window"), ["0", "0.1", "0.2", "0.3", "0.4"]);
        assert_eq!(report["timeline"][3], expected, "{keys}");
    }
}

#[test]
fn text_and_markdown_open_on_the_timeline_also_from_stored_results() {
    let scratch = trace(5);
    let shown = scratch.run(&format!("in.pftrace {KEYS} -n 2")).exits(0).out;
    let [heading, rest] = ["time:100ms, then thread", "(3 smaller windows)"];
    assert_eq!(
        names(&shown),
        [
            heading,
            "0 s",
            "(no thread)",
            "[\"7\"]",
            "0.3 s",
            "[\"8\"]",
            "[\"9\"]",
            rest,
            "(no time)"
        ]
    );
    assert_says(&shown, &["--focus '**[\"0.3\"]'"]);
    for stored in ["in.sizes", "in.json"] {
        scratch.run(&format!("in.pftrace {stored} {KEYS}")).exits(0);
        assert_eq!(names(&scratch.run(&format!("{stored} -n 2")).exits(0).out), names(&shown));
    }
    let markdown = scratch.run(&format!("in.pftrace {KEYS} --format markdown")).exits(0).out;
    assert_says(&markdown, &["| 0.3 s |", "| &emsp;`[\"8\"]` |"]);
}

#[test]
fn a_depth_that_hides_ftrace_events_gives_no_timeline_but_the_depth_that_would() {
    let scratch = trace(5);
    let shown = scratch.run(&format!("in.pftrace {KEYS} --depth 1")).exits(0).out;
    assert_says(shown.lines().nth(2).unwrap(), &["needs --depth 3"]);
    let report = scratch.json_in_any_batches(&format!("in.pftrace {KEYS} --depth 2"));
    assert!(report.get("timeline").is_none());
    assert_says(&report["warnings"].to_string(), &["needs --depth 3"]);
    assert_says(&scratch.run(&format!("in.pftrace {KEYS} --depth 3")).exits(0).out, &["0.3 s"]);
}

#[test]
fn only_programs_see_ftrace_under_ftrace() {
    let scratch = trace(5);
    scratch.save("twice.pftrace", scratch.read("in.pftrace").repeat(2));
    for command in ["in.pftrace --focus packet", "diff in.pftrace twice.pftrace"] {
        let run = |format| scratch.run(&format!("{command} {KEYS} --format {format}")).exits(0).out;
        assert_eq!(run("tree").matches("(ftrace)").count(), 1, "{command}");
        assert_eq!(run("html").matches("(ftrace)").count(), 1, "{command}");
        assert_says(&run("markdown"), &["`packet[\"(ftrace)\"].ftrace_events`"]);
        assert_says(&run("csv"), &[r#"packet[""(ftrace)""][""(ftrace)""]"#]);
    }
}

#[test]
fn a_long_timeline_fits_a_window_and_keeps_its_burst() {
    use protoprofile::{Format, Render, Rendering};

    let bytes = trace(2000).read("in.pftrace");
    let profiler = detecting().split_by("time:100ms").split_by("thread");
    let mut rendering = Rendering::new(Format::Tree);
    rendering.terminal.columns = Some(80);
    rendering.terminal.lines = Some(24);
    let mut out = Vec::new();
    profile(&profiler, &bytes).render(&rendering, &mut out).unwrap();
    let shown = String::from_utf8(out).unwrap();
    assert!(shown.lines().count() <= 22 && shown.lines().all(|line| line.chars().count() <= 80));
    assert!(names(&shown).windows(2).any(|pair| pair == ["0.3 s", "[\"8\"]"]), "{shown}");
}

#[test]
fn a_long_timeline_merges_with_a_saved_profile_whichever_comes_first() {
    let scratch = Scratch::empty();
    let event = nest(11, &[num(9, 3), num(11, 1), blob(22, "category"), blob(23, "tick")]);
    let packets = Vec::from_iter((0..9000).map(|millis| packet(millis, event.clone())));
    scratch.save("long.pftrace", packets.concat());
    scratch.save("short.pftrace", packets[..5].concat());
    for saved in ["a.sizes", "z.sizes"] {
        scratch.run(&format!("short.pftrace {saved} --by time:1ms")).exits(0);
        let run = scratch.run(&format!("report {saved} long.pftrace --by time:1ms")).exits(0);
        assert_says(&run.out, &["1ms"]);
    }
}
