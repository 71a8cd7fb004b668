//! Each limit, from both sides.

use protoprofile::{ErrorKind, Framing, Input, Profile, Profiler};

use crate::support::*;

fn nested(number: u32, levels: usize) -> Vec<u8> {
    (0..levels).fold(num(1, 1), |inner, _| blob(number, inner))
}

fn once(profiler: &Profiler, bytes: &[u8]) -> Profile {
    profiler.clone().framing(Framing::None).profile(Input::bytes(bytes)).unwrap()
}

#[test]
fn nesting_stops_past_4096_levels() {
    assert_eq!(once(&shelf(), &nested(8, 4096)).paths().count(), 4097);
    for bytes in [nested(8, 4097), tag(50, 3).repeat(100_000)] {
        let error = shelf().profile(Input::bytes(&bytes)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_says(&error.to_string(), &["depth(N)"]);
        assert_eq!(once(&shelf().depth(3), &bytes).total_bytes(), bytes.len() as u64);
    }
}

#[test]
fn a_deep_stack_keeps_its_outermost_frames() {
    let stacks = stacks(&once(&shelf(), &nested(8, 300)));
    let deepest = stacks.keys().find(|stack| stack.ends_with(";92 frames omitted")).unwrap();
    assert_eq!((deepest.split(';').count(), stacks[deepest][4]), (512, 1));
}

#[test]
fn paths_stop_past_a_million() {
    let fields: Vec<_> = (1000..1_001_001).flat_map(|number| num(number, 0)).collect();
    assert_says(&refusal(&shelf().framing(Framing::None), &fields), &["1,000,000", "depth(N)"]);
}

#[test]
fn a_guess_past_its_limits_is_bytes() {
    let raw = shelf().raw();
    let type_of = |bytes: &[u8]| row(&once(&raw, bytes), "2").type_name;
    assert_eq!([99, 100].map(|levels| type_of(&nested(2, levels))), ["message?", "bytes"]);
    let wide = |paths| blob(2, (1..=paths).flat_map(|number| num(number, 0)).collect::<Vec<_>>());
    assert_eq!([100_000, 100_001].map(|paths| type_of(&wide(paths))), ["message?", "bytes"]);
}

#[test]
fn split_values_fold_past_ten_thousand() {
    let books: Vec<_> = (0..10_003).flat_map(|index| book(&index.to_string(), 0)).collect();
    let found = once(&shelf().split_by("Book.title"), &[books, book("7", 0)].concat());
    assert_eq!(
        (row(&found, r#"books["(other)"]"#).count, row(&found, r#"books["7"]"#).count),
        (3, 2)
    );
    assert_says(&found.warnings().concat(), &["10,000 values at books"]);
}

#[test]
fn a_length_of_exabytes_is_only_a_cut() {
    for length in [1 << 62, u64::MAX] {
        for number in [2, 4, 5, 50] {
            let found = profile(
                &shelf(),
                &[book("a", 0), tag(number, 2), varint(length), vec![0x0f]].concat(),
            );
            assert_eq!(found.damage().len(), 1);
        }
    }
}

#[test]
fn a_compression_bomb_stays_opaque() {
    let bomb = zstd(&vec![0; 1 << 20]).repeat(257);
    let found = once(&detecting(), &nest(1, &[blob(133, &bomb)]));
    assert_eq!(row(&found, "packet.zstd_compressed_packets").max, bomb.len() as u64);
    assert_says(&found.warnings().concat(), &["256 MiB"]);
}

#[test]
fn only_the_first_hundred_damaged_places_are_listed() {
    let found = profile(&shelf().framing(Framing::None), &blob(2, [0x0f]).repeat(1000));
    assert!(found.damage().iter().map(|it| it.offset).eq((0..100).map(|index| 3 * index + 2)));
    assert_eq!(row(&found, "books.(damaged)").count, 1000);
}

#[test]
fn guesses_that_are_too_wide_together_spare_the_narrow_ones() {
    let wide: Vec<_> = (1..=90_000).flat_map(|number| num(number, 0)).collect();
    let fields: Vec<_> = (1..=12).map(|number| blob(number, &wide)).collect();
    let found = once(&shelf().raw(), &[fields.concat(), blob(13, num(1, 1))].concat());
    assert_eq!(
        ["1", "12", "13"].map(|path| row(&found, path).type_name),
        ["bytes", "bytes", "message?"]
    );
    assert_says(&found.warnings().concat(), &["over 10,000 paths"]);
}

#[test]
fn more_busy_paths_than_slots_are_counted_exactly() {
    let fields = |round: u64| (1000..21_000).flat_map(move |number| num(number, round << 4));
    let found = once(&shelf(), &(0..12).flat_map(fields).collect::<Vec<_>>());
    // Eight rounds have values of one byte, and four of two.
    let is_exact = |row: &protoprofile::PathSizes| (row.count, row.payload_bytes) == (12, 16);
    assert_eq!(found.paths().filter(is_exact).count(), 20_000);
}

#[test]
fn the_paths_of_refuted_guesses_leave_no_trace() {
    let wide: Vec<_> = (1..=60_000).flat_map(|number| num(number, 0)).collect();
    let round = |number| [blob(number, &wide), book("Emma", 9), blob(number, [0xff])].concat();
    let found = profile(&shelf(), &(50..55).flat_map(round).collect::<Vec<_>>());
    assert_eq!((found.paths().count(), row(&found, "books.cover").count), (8, 5));
    assert_eq!(row(&found, "52").type_name, "bytes");
}

#[test]
fn long_values_are_cut_and_stay_distinct() {
    let long = |ending| book(&format!("{}{ending}", "é".repeat(2000)), 0);
    let found =
        profile(&shelf().split_by("Book.title").depth(1), &[long(1), long(2), long(1)].concat());
    let values: Vec<_> = found.paths().skip(1).map(|row| (row.path.len(), row.count)).collect();
    assert_eq!(values, [(1032, 2), (1032, 1)]);
}

#[test]
fn a_traces_descriptors_are_limited_after_inflating_and_in_what_they_build() {
    let scope = blob(2, "p".repeat(100_000));
    let types = (0..9000).flat_map(|index| nest(4, &[blob(1, format!("M{index}"))]));
    for set in [blob(1, "").repeat(5_000_000), blob(1, [scope, types.collect()].concat())] {
        let bytes =
            [nest(1, &[num(8, 1), num(9999, 1)]), nest(1, &[blob(72, blob(2, gzip(&set)))])];
        let found = once(&detecting().root_type("perfetto.protos.Trace"), &bytes.concat());
        assert_says(&found.warnings().concat(), &["descriptors", "too large"]);
    }
}

#[test]
fn a_list_that_doubtful_fields_crowd_out_says_so() {
    let scratch = Scratch::new();
    let unknown: Vec<_> = (2000..62_000).flat_map(|number| num(number, 300)).collect();
    scratch.save("in.pb", nest(1, &[unknown, num(8, 1)]));
    let run = scratch.run("in.pb --type perfetto.protos.Trace --largest packet.timestamp").exits(0);
    assert_says(&run.err, &["lists only 0 occurrences"]);
}

/// Runs the program with at most `kib` of address space.
#[cfg(target_os = "linux")]
fn run_within(scratch: &Scratch, kib: u32, arguments: &str) -> Run {
    let script = format!("ulimit -v {kib}; exec '{PROGRAM}' {arguments}");
    finish(std::process::Command::new("sh").args(["-c", &script]).current_dir(scratch.path("")))
}

#[cfg(target_os = "linux")]
#[test]
fn the_keys_in_a_large_compressed_packet_are_resolved_in_bounded_memory() {
    let names = nest(1, &[nest(12, &[nest(2, &[num(1, 1), blob(2, "paint")])])]);
    let packets = [names, nest(1, &[nest(11, &[num(10, 1)])]).repeat(2_000_000)].concat();
    let scratch = Scratch::new();
    scratch.save("in.pb", nest(1, &[blob(50, zlib(&packets))]));
    for (key, pattern) in [("event", "packet"), ("TrackEvent.name", "packet.track_event")] {
        let arguments = format!("in.pb --type Trace --by {key} --threads 1 --format json");
        let found = run_within(&scratch, 150_000, &arguments).json();
        let rows = found["fields"].as_array().unwrap();
        let named = rows.iter().find(|row| row["path"] == format!(r#"{pattern}["paint"]"#));
        assert_eq!(named.unwrap()["count"], 2_000_000);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_address_space_means_fewer_threads_or_exit_2() {
    let scratch = Scratch::new();
    let under =
        |kib, arguments| run_within(&scratch, kib, &format!("{arguments} {SHELF} --threads 16"));
    scratch.save("in.pb", book("Emma", 9).repeat(200_000));
    for kib in [150_000, 400_000, 900_000] {
        assert_eq!(under(kib, "in.pb --format json").json()["total_bytes"], 3_800_000);
    }
    scratch.save("wide.pb", (1000..900_000).flat_map(|number| num(number, 0)).collect::<Vec<_>>());
    under(150_000, "wide.pb out.pprof").refuses(&["out of memory"]);
    assert!(!scratch.path("out.pprof").exists());
}
