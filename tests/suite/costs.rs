//! Costs after compression. `support::profile` checks that they add up, and that streams, threads
//! and batch sizes all agree.

use std::collections::BTreeMap;

use fastrand::Rng;
use protoprofile::{Cost, CostUnit, Framing, Input, Profile, Profiler};

use crate::properties::{configured, for_each_case, random_options};
use crate::random::spoil;
use crate::support::*;

fn any_cost(rng: &mut Rng) -> Cost {
    rng.choice(["gzip", "gzip:1", "zstd", "zstd:1", "zstd:13"]).unwrap().parse().unwrap()
}

/// Titles are most of the bytes and compress to little. Covers are random.
fn books(count: usize) -> Vec<u8> {
    let rng = &mut Rng::with_seed(1);
    let mut cover = || Vec::from_iter(std::iter::repeat_with(|| rng.u8(..)).take(40));
    (0..count).flat_map(|_| nest(2, &[blob(1, "Emma, ".repeat(40)), blob(2, cover())])).collect()
}

fn costed(profiler: Profiler, cost: Cost, bytes: &[u8]) -> Profile {
    profiler.cost(cost).profile(Input::bytes(bytes)).unwrap()
}

fn costs_by_path(profile: &Profile) -> BTreeMap<String, u64> {
    let mut costs = BTreeMap::new();
    profile
        .paths()
        .for_each(|it| *costs.entry(it.path).or_default() += it.compressed_bytes.unwrap());
    costs
}

#[test]
fn costs_add_up_on_any_bytes_in_any_framing() {
    for_each_case(|rng, random, profiler, message| {
        let (framing, record) = match rng.u8(..7) {
            0 => (Framing::Delimited, delimited(&message)),
            1 => (
                Framing::Grpc,
                [grpc(0, &message), grpc(1, &gzip(&message)), grpc(0x80, b"ok")].concat(),
            ),
            2 => (Framing::TfRecord, tfrecord(&message)),
            3 => (Framing::K8s, [b"k8s\0".to_vec(), blob(2, &message), blob(3, "")].concat()),
            4 => (Framing::Lines, (hex::encode(&message) + "\n").into()),
            _ => (Framing::None, message),
        };
        let mut bytes = record.repeat(2);
        if rng.bool() && framing != Framing::Lines {
            spoil(rng, &mut bytes);
        }
        let encoding = if framing == Framing::Lines {
            protoprofile::Encoding::Hex
        } else {
            protoprofile::Encoding::Binary
        };
        let profiler = configured(
            profiler.framing(framing).encoding(encoding),
            random,
            random_options(rng, random),
        );
        let cost = any_cost(rng);
        let plain = profiler.profile(Input::bytes(&bytes)).unwrap();
        let found = profile(&profiler.clone().cost(cost), &bytes);
        assert_eq!(
            crate::properties::bytes_by_path(&found),
            crate::properties::bytes_by_path(&plain)
        );
        let outer = costs_by_path(&costed(profiler.depth(1), cost, &bytes));
        let all = costs_by_path(&found);
        for (path, cost) in outer.iter().filter(|_| found.damage().is_empty()) {
            assert!(all.get(path).is_none_or(|it| it == cost), "{path} depends on the depth");
        }
    });
}

#[test]
fn random_bytes_cost_and_repeats_do_not() {
    for cost in [Cost::GZIP, Cost::ZSTD] {
        let found = profile(&shelf().cost(cost), &books(500));
        let costs = costs_by_path(&found);
        assert!((20_000..21_500).contains(&costs["books.cover"]), "{costs:?}");
        assert!(costs["books.title"] < 2_500, "{costs:?}");
        assert_eq!(paths(&found), ["books", "books.cover", "books.title"]);
        assert_eq!(stacks(&found).len(), 4);
    }
}

#[test]
fn totals_are_those_of_the_codecs_also_in_pieces() {
    for (count, tolerance) in [(300, 0), (40_000, 100)] {
        let bytes = books(count);
        let real = zstd::bulk::compress(&bytes, 3).unwrap().len() as u64;
        let found = costed(shelf(), Cost::ZSTD, &bytes).compressed_bytes().unwrap();
        assert!(found.abs_diff(real) <= real * tolerance / 10_000, "{found} for {real}");
        let piped = shelf().cost(Cost::ZSTD).threads(4).profile(Input::reader(&bytes[..])).unwrap();
        assert_eq!(
            costs_by_path(&piped),
            costs_by_path(&costed(shelf().threads(1), Cost::ZSTD, &bytes))
        );
    }
    // This is the size that Python's `gzip.compress(data, 6)` gives.
    assert_eq!(
        costed(shelf(), Cost::GZIP, &read_fixture("shelf.pb")).compressed_bytes(),
        Some(416)
    );
}

#[test]
fn messages_are_compressed_singly_where_they_are_sent_so() {
    let body = books(10);
    let gzip = Cost::GZIP;
    let one = costed(shelf(), gzip, &body).compressed_bytes().unwrap();
    let stream = [grpc(0, &body), grpc(1, &crate::support::gzip(&body))].concat().repeat(10);
    let found = profile(&shelf().cost(gzip), &stream);
    assert_eq!(
        (found.compressed_bytes(), costs_by_path(&found)["(framing)"]),
        (Some(20 * (5 + one)), 100)
    );
    let whole = costed(shelf().cost_unit(CostUnit::File), gzip, &stream);
    assert!(whole.compressed_bytes().unwrap() < 4 * one);
}

#[test]
fn compressed_packets_cost_what_they_hold() {
    let packets = read_fixture("trace.pb");
    let wrapped = nest(1, &[blob(50, zlib(&packets))]);
    let [plain, inflated] =
        [&packets, &wrapped].map(|it| costs_by_path(&profile(&detecting().cost(Cost::GZIP), it)));
    assert!(plain["packet"].abs_diff(inflated["packet"]) < 10, "{plain:?} {inflated:?}");
}

#[test]
fn a_cut_leaf_is_charged_to_the_damage() {
    let rng = &mut Rng::with_seed(2);
    let cover = Vec::from_iter(std::iter::repeat_with(|| rng.u8(..)).take(9_000));
    let bytes = [book("Emma", 3), nest(2, &[blob(2, cover)])].concat();
    let costs = costs_by_path(&profile(&shelf().cost(Cost::ZSTD), &bytes[..8_000]));
    assert!(costs["books.(damaged)"] > 7_900 && costs["books.cover"] < 10, "{costs:?}");
}

#[test]
fn diffs_and_budgets_see_a_change_in_compressed_bytes_alone() {
    let scratch = Scratch::new();
    let rng = &mut Rng::with_seed(3);
    let noise = Vec::from_iter(std::iter::repeat_with(|| rng.u8(..)).take(5_000));
    scratch.save("old.pb", book("", 5_000)).save("new.pb", nest(2, &[blob(1, ""), blob(2, noise)]));
    scratch.run(&format!("old.pb old.json {SHELF} --cost zstd")).exits(0);
    scratch.run(&format!("old.pb raw.json {SHELF}")).exits(0);
    let diff = |old: &str, flags: &str| {
        scratch.run(&format!("diff {old} new.pb {SHELF} {flags} --format json"))
    };
    assert_eq!(diff("old.json", "").json()["fields"], serde_json::json!([]));
    for old in ["old.pb", "old.json"] {
        let grown = &diff(old, "--cost zstd").json()["fields"][0];
        assert!(
            grown["old_compressed_bytes"].as_u64() < Some(50)
                && grown["new_compressed_bytes"].as_u64() > Some(5_000)
        );
    }
    diff("old.json", "--cost gzip").refuses(&["old.json", "--cost zstd"]);
    diff("raw.json", "--cost gzip").refuses(&["raw.json", "no compressed sizes"]);

    let check = |top: &str, budget: &str, arguments: &str| {
        let head = "type = 'Shelf'\ndescriptor_sets = ['library.binpb']";
        scratch.save(
            "protoprofile.toml",
            format!("{head}\n{top}\n[[budget]]\ncompressed = true\n{budget}"),
        );
        scratch.run(&format!("check {arguments}"))
    };
    for budget in
        ["max_bytes = 1000", "path = 'books.cover'\nmax_bytes = 1000", "max_growth = '5%'"]
    {
        check("cost = 'zstd'", budget, "old.pb --baseline old.json").exits(0);
        check("cost = 'zstd'", budget, "new.pb --baseline old.json").exits(1);
    }
    check("cost = 'zstd'", "max_growth = 0", "new.pb --baseline raw.json")
        .refuses(&["--cost zstd"]);
    check("", "max_bytes = 1", "old.pb").refuses(&["cost = "]);
    check("cost = 'lz4'", "max_bytes = 1", "old.pb")
        .refuses(&["protoprofile.toml:3", "gzip or zstd"]);
}

#[test]
fn a_pprof_ends_with_the_compressed_size_and_may_be_replaced() {
    let scratch = Scratch::new();
    for _ in 0..2 {
        scratch.run("trace.pb out.pprof --cost gzip --uncompressed").exits(0);
    }
    assert_says(&String::from_utf8_lossy(&scratch.read("out.pprof")), &["compressed_size"]);
    scratch.run("trace.pb --cost gzip:10").refuses(&["1 to 9"]);
    assert_says(
        &scratch.save("in.zst", zstd(&read_fixture("trace.pb"))).run("in.zst").out,
        &["--cost zstd"],
    );
}
