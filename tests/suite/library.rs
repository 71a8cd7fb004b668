//! What a service does with the library alone: merge, save, load, walk, compare and visit.

use std::error::Error as _;
use std::io;

use prost_reflect::DescriptorPool;
use protoprofile::{Comparison, Cost, ErrorKind, Input, Node, Profile, Profiler, Schema};
use serde_json::Value;

use crate::properties::{configured, for_each_case, random_options};
use crate::random::spoil;
use crate::support::*;

fn json(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Value {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

fn saved(profile: &Profile) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.save(&mut bytes).unwrap();
    bytes
}

fn all_nodes(profile: &Profile) -> Vec<Node<'_>> {
    fn add<'p>(node: Node<'p>, nodes: &mut Vec<Node<'p>>) {
        nodes.push(node);
        node.children().for_each(|child| add(child, nodes));
    }
    let mut nodes = Vec::new();
    profile.top_level().for_each(|node| add(node, &mut nodes));
    nodes
}

#[test]
fn profiles_that_are_saved_loaded_and_merged_equal_one_run() {
    for_each_case(|rng, random, profiler, first| {
        let mut profiler = configured(profiler, random, random_options(rng, random));
        if rng.bool() {
            profiler = profiler.cost(Cost::GZIP);
        }
        let mut messages =
            [first, random.message(rng, Some(0), 3), random.message(rng, Some(0), 2)];
        spoil(rng, &mut messages[1]);
        let input = |index: usize| Input::bytes(&messages[index]).named(index.to_string());
        let [a, b, c] = [0, 1, 2].map(|index| profiler.profile(input(index)).unwrap());
        let loaded = Profile::load(Input::bytes(&saved(&Profile::merge([c, a]).unwrap()))).unwrap();
        let merged = Profile::merge([&b, &loaded]).unwrap();
        let direct = profiler.profile_all([0, 1, 2].map(input)).unwrap();
        let [mut merged, mut direct] = [merged, direct].map(|it| json(|out| it.write_json(out)));
        // A warning about the type says how the type was chosen, which a merge does not do.
        merged["warnings"] = Value::Null;
        direct["warnings"] = Value::Null;
        assert_eq!(merged, direct);
    });
}

#[test]
fn the_library_and_the_command_read_each_others_saved_profiles() {
    let scratch = Scratch::new();
    let bytes = book("Emma", 9);
    let own = shelf().profile(Input::bytes(&bytes)).unwrap();
    scratch.save("in.pb", &bytes).save("library.sizes", saved(&own));
    scratch.run(&format!("in.pb command.sizes {SHELF}")).exits(0);
    let loaded = Profile::load(Input::file(scratch.path("command.sizes"))).unwrap();
    assert_eq!(content(&loaded), content(&own));
    let shown = scratch.run("library.sizes --format json").json();
    assert_eq!(shown["fields"], json(|out| own.write_json(out))["fields"]);
}

#[test]
fn the_sum_of_no_profiles_can_be_added_to() {
    let own = shelf().depth(1).cost(Cost::ZSTD).profile(Input::bytes(&book("Emma", 0))).unwrap();
    let nothing = Profile::merge(Vec::<Profile>::new()).unwrap();
    assert_eq!((nothing.messages(), nothing.total_bytes()), (0, 0));
    let nothing = Profile::load(Input::bytes(&saved(&nothing))).unwrap();
    for parts in [[&nothing, &own], [&own, &nothing]] {
        assert_eq!(content(&Profile::merge(parts).unwrap()), content(&own));
    }
    assert_eq!(Comparison::new(&nothing, &own).unwrap().total().new_bytes, 8);
    assert_eq!(Comparison::new(&own, &nothing).unwrap().total().old_bytes, 8);
}

#[test]
fn what_a_visit_did_not_guess_at_stays_opaque_in_a_sum() {
    let bytes = blob(50, num(1, 1));
    let guessed = shelf().profile(Input::bytes(&bytes)).unwrap();
    let visited = shelf().visit(Input::bytes(&bytes), |_| ()).unwrap();
    assert_eq!(paths(&guessed), ["50", "50.1"]);
    let sum = Profile::merge([guessed, visited]).unwrap();
    assert_eq!((paths(&sum), row(&sum, "50").count), (vec!["50".into()], 2));
}

#[test]
fn profiles_that_do_not_go_together_are_refused() {
    let of = |profiler: Profiler| profiler.profile(Input::bytes(&book("Emma", 0))).unwrap();
    let whole = of(shelf());
    let shallow = of(shelf().depth(1));
    let raw = of(shelf().raw());
    let refused = |error: protoprofile::Error, words| assert_says(&error.to_string(), words);
    refused(Profile::merge([&whole, &shallow]).unwrap_err(), &["profile 2", "depth(1)"]);
    refused(Comparison::new(&shallow, &whole).unwrap_err(), &["old profile", "depth(1)"]);
    refused(Comparison::new(&whole, &raw).unwrap_err(), &["library.Shelf", "no type"]);
    let foreign = Profile::load(Input::bytes(&book("Emma", 0)).named("upload")).unwrap_err();
    assert_eq!(foreign.to_string(), "upload: this is not a saved profile");
}

#[test]
fn the_tree_has_the_rows_of_the_table() {
    for_each_case(|rng, random, profiler, bytes| {
        let profiler = configured(profiler, random, random_options(rng, random));
        let found = profiler.profile(Input::bytes(&bytes)).unwrap();
        let mut by_path = std::collections::BTreeMap::<_, u64>::new();
        for node in all_nodes(&found) {
            let sizes = node.sizes();
            let above = node.parent().map(|it| it.sizes().path);
            assert_eq!(labels(&sizes.path).len(), above.map_or(0, |it| labels(&it).len()) + 1);
            *by_path.entry(sizes.path).or_default() += sizes.bytes;
        }
        assert_eq!(by_path, crate::properties::bytes_by_path(&found));
    });
}

#[test]
fn a_node_needs_no_parsing() {
    let bytes = [book("a.b[\"c", 0), num(50, 1), vec![0x0f]].concat();
    let found = profile(&shelf().split_by("Book.title"), &bytes);
    let nodes = all_nodes(&found).into_iter().map(|it| (it.name(), it.is_value(), it.number()));
    let expected = [
        ("books", false, Some(2)),
        ("a.b[\"c", true, Some(2)),
        ("title", false, Some(1)),
        ("50", false, Some(50)),
        ("(damaged)", false, None),
    ];
    assert_eq!(Vec::from_iter(nodes), expected);
}

#[test]
fn a_comparison_is_the_diff_of_the_command() {
    let old = [book("Emma", 0), num(1, 7)].concat();
    let new = book("Emma", 100);
    let scratch = Scratch::new();
    scratch.save("old.pb", &old).save("new.pb", &new);
    let of = |profiler: Profiler, bytes| profiler.profile(Input::bytes(bytes)).unwrap();
    let [before, after] = [&old, &new].map(|bytes| of(shelf().cost(Cost::GZIP), bytes));
    let comparison = Comparison::new(&before, &after).unwrap();
    let expected = scratch.run(&format!("diff old.pb new.pb {SHELF} --cost gzip --format json"));
    assert_eq!(json(|out| comparison.write_json(out)), expected.json());
    assert_eq!(comparison.total().new_compressed_bytes, after.compressed_bytes());

    // Only one side has a cost, so raw bytes are compared.
    let comparison = Comparison::new(&before, &of(shelf(), &new)).unwrap();
    let changes = comparison
        .changes()
        .map(|it| (it.path, it.old_bytes, it.new_bytes, it.old_compressed_bytes));
    let expected = [("books", 8, 110), ("books.cover", 0, 102), ("id", 2, 0)];
    assert_eq!(Vec::from_iter(changes), expected.map(|it| (it.0.into(), it.1, it.2, None)));
}

#[test]
fn a_visit_has_the_number_and_the_payload_in_batches_of_any_size() {
    for_each_case(|rng, random, profiler, mut bytes| {
        spoil(rng, &mut bytes);
        let profiler = configured(profiler, random, random_options(rng, random));
        let [whole, small] = [usize::MAX, rng.usize(1..60)].map(|batch_bytes| {
            let mut seen = Vec::new();
            let profiler = profiler.clone().small_batches(batch_bytes);
            let visited = profiler.visit(Input::reader(&bytes[..]), |field| {
                let mut at_tag = &bytes[field.offset as usize..];
                if let Some(payload) = field.payload {
                    let start = field.header_bytes as usize;
                    assert_eq!(payload, &at_tag[start..][..field.payload_bytes as usize]);
                }
                if let Some(number) = field.number {
                    let tag = prost::decode_length_delimiter(&mut at_tag).unwrap();
                    assert_eq!(tag >> 3, number as usize);
                }
                seen.push((field.offset, field.number, field.payload.is_some()));
            });
            visited.map(|_| seen).unwrap()
        });
        assert_eq!(whole, small);
    });
}

#[test]
fn a_visit_shows_the_payloads_of_leaves_up_to_a_limit() {
    let shown = |profiler: Profiler, bytes: Vec<u8>| {
        let mut seen = Vec::new();
        let visit = |it: &protoprofile::Visit| seen.push((it.number, it.payload.map(<[u8]>::len)));
        profiler.visit(Input::bytes(&bytes), visit).map(|_| seen).unwrap()
    };
    let limit = 16 << 20;
    let large = [limit, limit + 1].map(|size| blob(5, vec![0xff; size])).concat();
    assert_eq!(shown(shelf(), large), [(Some(5), Some(limit)), (Some(5), None)]);
    assert_eq!(shown(shelf(), book("Emma", 0)), [(Some(1), Some(4)), (Some(2), None)]);
    let cut = [book("Emma", 0), group(6, num(1, 1)), vec![0x0f]].concat();
    assert_eq!(shown(shelf().depth(1), cut), [(Some(2), Some(6)), (Some(6), None), (None, None)]);
}

#[test]
fn the_descriptors_of_prost_reflect_are_schemas() {
    let pool = DescriptorPool::decode(&read_fixture("library.binpb")[..]).unwrap();
    let title = blob(1, "Emma");
    let schema = Schema::try_from(&pool).unwrap();
    assert_eq!(paths(&profile(&Profiler::new(&schema).root_type("Book"), &title)), ["title"]);
    let schema = Schema::try_from(&pool.get_message_by_name("library.Person").unwrap()).unwrap();
    assert_eq!(paths(&profile(&Profiler::new(&schema), &title)), ["name"]);
    assert_eq!(Schema::try_from(&DescriptorPool::new()).unwrap_err().kind(), ErrorKind::Schema);
}

#[test]
fn an_error_keeps_its_cause() {
    struct Broken;
    impl io::Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    let errors = [
        shelf().profile(Input::file(fixture("missing"))).unwrap_err(),
        Schema::new().add_proto_files([fixture("missing.proto")], [fixture("")]).unwrap_err(),
        shelf().profile(Input::reader(Broken)).unwrap_err(),
        Profile::load(Input::reader(Broken)).unwrap_err(),
    ];
    let kinds = errors.map(|it| Some(it.clone().source()?.downcast_ref::<io::Error>()?.kind()));
    use io::ErrorKind::{ConnectionReset, NotFound};
    assert_eq!(kinds, [NotFound, NotFound, ConnectionReset, ConnectionReset].map(Some));
}
