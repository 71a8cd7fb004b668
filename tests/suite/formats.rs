//! The keys of the smaller built-in formats, Snappy as a cost, and wrapped fields.

use protoprofile::{Cost, Input, Profiler};

use crate::support::*;

fn series(name: &str) -> Vec<u8> {
    nest(1, &[nest(1, &[blob(1, "__name__"), blob(2, name)]), nest(4, &[num(1, 900), num(15, 17)])])
}

fn request_2(names: [&str; 2], series: &[u8]) -> Vec<u8> {
    let symbols = ["", "job", "__name__", names[0], names[1]].map(|symbol| blob(4, symbol));
    let series = series.iter().flat_map(|&name| blob(5, blob(1, [1, 1, 2, 3 + name])));
    [symbols.concat(), series.collect()].concat()
}

fn resources(entries: &[(&str, usize)]) -> Vec<u8> {
    let entry = |&(name, bytes): &(&str, usize)| {
        nest(3, &[blob(2, name), blob(6, blob(2, blob(4, blob(2, blob(1, "x".repeat(bytes))))))])
    };
    let strings = [blob(1, num(1, 1)), blob(2, "string"), entries.iter().flat_map(entry).collect()];
    nest(2, &[blob(2, "com.example"), nest(3, &strings)])
}

#[test]
fn each_request_of_version_2_has_its_own_symbols() {
    let stream = [request_2(["up", "load"], &[0, 1, 1]), request_2(["load", "heap"], &[0, 1])]
        .map(|one| delimited(&one));
    let found = profile(&detecting().split_by("metric"), &stream.concat().repeat(40));
    assert_eq!(values(&found, "timeseries"), counts([("heap", 40), ("load", 120), ("up", 40)]));
}

#[test]
fn one_word_serves_every_format_of_a_folder_beside_other_tracked_keys() {
    let scratch = Scratch::empty();
    scratch.save("out/one", series("old")).save("out/two", request_2(["new", ""], &[0]));
    scratch.save("out/trace", read_fixture("trace.pb"));
    scratch.run("out out.sizes --by metric --by event --by service --by op").exits(0);
    let shown = scratch.run("out.sizes --format top").exits(0).out;
    assert_says(&shown, &["[\"old\"]", "[\"new\"]", "[\"layout\"]"]);
}

#[test]
fn tables_of_strings_may_come_after_what_refers_to_them() {
    let attribute = |key, value| nest(1, &[num(3, key), blob(2, num(8, value))]);
    let profiles = blob(2, blob(2, blob(2, num(1, 1))));
    let inline = nest(1, &[blob(1, "service.name"), blob(2, blob(1, "till"))]);
    let resources = [attribute(1, 2), attribute(1, 3), attribute(2, 3), inline]
        .map(|one| nest(1, &[blob(1, one), profiles.clone()]));
    let dictionary = nest(2, &["", "service.name", "cart", "pay"].map(|text| blob(5, text)));
    let export = [resources.concat(), dictionary].concat();
    let found = profile(&detecting().split_by("service"), &export);
    assert_eq!(
        values(&found, "resource_profiles"),
        counts([("(unset)", 1), ("cart", 1), ("pay", 1), ("till", 1)])
    );
    let found = profile(&detecting().split_by("attribute"), &export);
    assert_eq!(
        values(&found, "resource_profiles.resource.attributes"),
        counts([("cart", 1), ("service.name", 3)])
    );

    let sample = |key, text| blob(2, nest(3, &[num(1, key), num(2, text)]));
    let strings = ["", "thread", "main", "span"].map(|text| blob(6, text));
    let pprof = [sample(1, 2).repeat(30), sample(3, 99), strings.concat()].concat();
    let by = |key| values(&profile(&detecting().split_by(key), &pprof), "sample.label");
    assert_eq!(by("label"), counts([("span", 1), ("thread", 30)]));
    assert_eq!(by("Label.str"), counts([("(unset)", 1), ("main", 30)]));
}

#[test]
fn a_weight_goes_to_the_operator_behind_its_dequantizer_and_a_constant_by_its_output() {
    let node = |operator, input, output, more| {
        nest(1, &[blob(1, input), blob(2, output), blob(4, operator), more])
    };
    let graph = [
        node("DequantizeLinear", "w", "real", vec![]),
        node("Conv", "real", "y", vec![]),
        node("DequantizeLinear", "last", "out", vec![]),
        node("Constant", "", "mask", blob(5, blob(5, num(2, 1)))),
        nest(5, &[num(2, 3), blob(8, "w")]),
        nest(5, &[num(2, 3), blob(8, "last")]),
    ];
    let model = [num(1, 9), nest(7, &graph)].concat();
    let by = |key, path| values(&profile(&detecting().split_by(key), &model), path);
    assert_eq!(by("op", "graph.initializer"), counts([("Conv", 1), ("DequantizeLinear", 1)]));
    assert_eq!(by("tensor", "graph.node.attribute.t"), counts([("mask", 1)]));
}

#[test]
fn events_have_tags_and_their_graphs_are_entered() {
    let summary = |tag| blob(5, blob(1, blob(1, tag)));
    let events = [
        blob(3, "brain.Event:2"),
        blob(4, blob(1, blob(2, "Conv"))),
        summary("loss"),
        summary("loss"),
    ];
    let found =
        profile(&detecting().split_by("tag"), &events.map(|event| tfrecord(&event)).concat());
    assert_eq!(values(&found, "summary.value"), counts([("loss", 2)]));
    assert_eq!(row(&found, "graph_def.node.op").payload_bytes, 4);
}

#[test]
fn a_key_of_numbers_reads_without_a_schema() {
    let tile = nest(3, &[blob(1, "roads"), num(15, 2)]);
    assert_eq!(
        values(&profile(&detecting().split_by("layer"), &tile), "layers"),
        counts([("roads", 1)])
    );
    assert_eq!(values(&profile(&detecting().split_by("3.1"), &tile), "3"), counts([("roads", 1)]));
}

#[test]
fn a_diff_of_two_bundles_leads_to_the_resource_that_grew() {
    let scratch = Scratch::empty();
    scratch.save("old/base/resources.pb", resources(&[("title", 5), ("terms", 100)]));
    scratch.save("new/base/resources.pb", resources(&[("title", 5), ("terms", 900)]));
    let shown = scratch.run("diff old new").exits(0).out;
    let next = shown.lines().last().unwrap().strip_prefix("  protoprofile ").unwrap();
    let shown = scratch.run(next).exits(0).out;
    assert!(shown.contains("[\"terms\"]") && !shown.contains("title"), "{shown}");
}

#[test]
fn a_short_name_keeps_its_meaning_beside_later_schemas() {
    let root = |name| {
        detecting()
            .root_type(name)
            .profile(Input::bytes(b""))
            .unwrap()
            .root_type()
            .map(String::from)
    };
    assert_eq!(root("TimeSeries").unwrap(), "prometheus.TimeSeries");
    assert_eq!(root("StatefulSet").unwrap(), "k8s.io.api.apps.v1.StatefulSet");
}

#[test]
fn snappy_costs_what_a_block_takes() {
    for count in [3, 300_000] {
        let request =
            Vec::from_iter((0..count).flat_map(|index| series(&format!("m{}", index % 7919))));
        let block = snap::raw::Encoder::new().compress_vec(&request).unwrap();
        let found = detecting().cost(Cost::SNAPPY).profile(Input::bytes(&block)).unwrap();
        assert_adds_up(&found);
        // Each piece of 4 MiB states its own length.
        assert!(
            found.compressed_bytes().unwrap().abs_diff(block.len() as u64)
                <= 4 * (request.len() as u64 >> 22)
        );
    }
}

#[test]
fn a_wrapped_field_is_measured_as_the_message_in_it() {
    let profiler = shelf().bytes_as("Shelf.inventory=Book");
    let inner = blob(1, "t".repeat(40));
    let shelf_with = |inventory: &[u8]| {
        [num(1, 1), nest(8, &[blob(5, inventory), num(1, 2)])].concat().repeat(3)
    };
    let wanted = content(&profile(&profiler, &shelf_with(&inner)));
    let envelope = [b"k8s\0".into(), blob(1, blob(2, "Book")), blob(2, &inner)].concat();
    for wrapped in [gzip(&inner), zstd(&inner), gzip(&envelope), envelope.clone()] {
        assert_eq!(content(&profile(&profiler.clone(), &shelf_with(&wrapped))), wanted);
    }
    let found = profile(&profiler.clone().cost(Cost::GZIP), &shelf_with(&envelope));
    assert_eq!(found.total_bytes(), found.input_bytes());
    assert_eq!(profile(&profiler, &shelf_with(&gzip(&inner)[..12])).damage().len(), 3);

    let scratch = Scratch::new();
    let trim = format!("trim in.pb {SHELF} --as Shelf.inventory=Book --drop **.title");
    scratch.save("in.pb", shelf_with(&envelope)).run(&trim).exits(0);
    scratch.run(&format!("{trim} --write out.bin")).refuses(&["envelope", "--as"]);
}

#[test]
fn a_bytes_field_may_hold_a_built_in_type_beside_the_users() {
    let profiler =
        Profiler::new(&LIBRARY).root_type("Shelf").bytes_as("Shelf.inventory=WriteRequest");
    assert_eq!(
        row(&profile(&profiler, &blob(5, series("up"))), "inventory.timeseries.histograms").count,
        1
    );
}
