//! Seeded properties of the walk. `support::profile` adds two to each of them: the bytes add up,
//! and streams, threads and batch sizes all agree.

use std::cell::Cell;
use std::collections::BTreeMap;

use fastrand::Rng;
use protoprofile::{Encoding, Framing, Input, Profile, Profiler};

use crate::model::{KeyForm, Model, Options, Record, Table};
use crate::random::{RandomSchema, spoil};
use crate::support::*;

/// Runs `check` on random schemas and sound messages. `PROTOPROFILE_SEEDS` asks for more.
pub fn for_each_case(check: impl Fn(&mut Rng, &RandomSchema, Profiler, Vec<u8>)) {
    let seeds = std::env::var("PROTOPROFILE_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let random = RandomSchema::new(rng);
        let schema = schema_of(&random.descriptor_set());
        let profiler = Profiler::new(&schema)
            .root_type("M0")
            .framing(Framing::None)
            .encoding(Encoding::Binary);
        // Repeats make paths common enough for the fast path, and for its shapes.
        let bytes = random.message(rng, Some(0), 3).repeat(rng.usize(1..12));
        check(rng, &random, profiler, bytes);
    }
}

fn table(profile: &Profile) -> Table {
    let rows = profile.paths().map(|it| {
        ((it.path, it.type_name), [it.count, it.bytes, it.payload_bytes, it.min, it.median, it.max])
    });
    rows.collect()
}

const UNFRAMED: [Record; 1] = [Record { start: 0, end: usize::MAX, framing: 0 }];

pub fn random_options(rng: &mut Rng, random: &RandomSchema) -> Options {
    Options {
        expand: rng.u8(..4) > 0,
        depth: (rng.u8(..3) == 0).then(|| rng.usize(1..4)),
        by: random.key(rng).filter(|_| rng.bool()),
        form: rng.choice([KeyForm::Field, KeyForm::Oneof, KeyForm::Initial]).unwrap(),
    }
}

pub fn configured<'s>(
    mut profiler: Profiler<'s>,
    random: &RandomSchema,
    options: Options,
) -> Profiler<'s> {
    if let Some(depth) = options.depth {
        profiler = profiler.depth(depth);
    }
    if let Some(key) = options.key(random) {
        profiler = profiler.split_by(key);
    }
    profiler.expand(options.expand)
}

fn assert_matches_model(
    (rng, random): (&mut Rng, &RandomSchema),
    profiler: Profiler,
    bytes: &[u8],
    records: &[Record],
) -> Profile {
    let options = random_options(rng, random);
    let found = profile(&configured(profiler, random, options), bytes);
    let expected = Model::run(random, bytes, records, options);
    assert_eq!(table(&found), expected.table, "{options:?}");
    assert_eq!(stacks(&found), expected.stacks, "{options:?}");
    let mut places: Vec<_> = found.damage().iter().map(|it| (it.offset, it.path.clone())).collect();
    places.sort();
    assert_eq!(places, expected.damage, "{options:?}");
    found
}

#[test]
fn sound_messages_match_the_model() {
    for_each_case(|rng, random, profiler, bytes| {
        assert_eq!(assert_matches_model((rng, random), profiler, &bytes, &UNFRAMED).damage(), []);
    });
}

#[test]
fn damaged_messages_match_the_model() {
    for_each_case(|rng, random, profiler, mut bytes| {
        spoil(rng, &mut bytes);
        assert_matches_model((rng, random), profiler, &bytes, &UNFRAMED);
    });
}

#[test]
fn records_match_the_model() {
    for_each_case(|rng, random, profiler, _| {
        type Frame = fn(&[u8]) -> Vec<u8>;
        let framings: [(_, Frame, _); 3] = [
            (Framing::Delimited, delimited, 0),
            (Framing::Grpc, |message| grpc(0, message), 0),
            (Framing::TfRecord, tfrecord, 4),
        ];
        let (framing, frame, suffix) = rng.choice(framings).unwrap();
        let mut bytes = Vec::new();
        let mut records = Vec::new();
        for _ in 0..rng.usize(1..5) {
            let mut message = random.message(rng, Some(0), 2);
            if rng.u8(..4) == 0 {
                spoil(rng, &mut message);
            }
            for record in vec![frame(&message); rng.usize(1..12)] {
                bytes.extend(&record);
                let end = bytes.len() - suffix;
                let framing = record.len() - message.len();
                records.push(Record { start: end - message.len(), end, framing });
            }
        }
        let found =
            assert_matches_model((rng, random), profiler.framing(framing), &bytes, &records);
        assert_eq!(found.messages(), records.len() as u64);
    });
}

#[test]
fn the_largest_occurrences_match_the_model() {
    let scratch = Scratch::new();
    for_each_case(|rng, random, _, bytes| {
        let options = random_options(rng, random);
        let limit = rng.usize(1..30);
        let flags = [
            options.depth.map(|depth| format!("--depth {depth}")),
            options.key(random).map(|key| format!("--by '{key}'")),
            (!options.expand).then(|| "--no-expand".into()),
        ];
        scratch.save("set.binpb", random.descriptor_set()).save("in.pb", &bytes);
        let command = format!(
            "in.pb --descriptor-set set.binpb --type M0 --framing none --encoding binary {}",
            flags.into_iter().flatten().collect::<Vec<_>>().join(" "),
        );
        let plain = scratch.run(&format!("{command} --format json")).json();
        let found = scratch.json_in_any_batches(&format!("{command} --largest '**' -n {limit}"));
        let listed = found["largest"].as_array().unwrap().iter().map(|it| {
            let number = |key: &str| it[key].as_u64().unwrap();
            (number("bytes"), number("offset"), it["path"].as_str().unwrap().replace("[0]", ""))
        });
        let expected = Model::run(random, &bytes, &UNFRAMED, options).largest.into_iter();
        let expected = expected.map(|(bytes, at, path)| (bytes.0, at, path.replace("[0]", "")));
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(expected.take(limit)));
        let rows = found["fields"].as_array().unwrap();
        assert!(rows.iter().all(|row| plain["fields"].as_array().unwrap().contains(row)));
    });
}

#[test]
fn any_bytes_add_up_in_any_framing_at_any_depth() {
    for_each_case(|rng, _, profiler, message| {
        let (framing, record) = match rng.u8(..7) {
            0 => (Framing::Delimited, delimited(&message)),
            1 => (Framing::Grpc, [grpc(0, &message), grpc(0x80, b"grpc-status:0")].concat()),
            2 => (Framing::TfRecord, tfrecord(&message)),
            3 => (Framing::Confluent, [&[0, 0, 0, 0, 9, 0][..], &message].concat()),
            4 => (Framing::K8s, [b"k8s\0".to_vec(), blob(2, &message)].concat()),
            5 => (Framing::Auto, (0..rng.usize(..200)).map(|_| rng.u8(..)).collect()),
            _ => (Framing::None, message),
        };
        let mut bytes = record.repeat(2);
        spoil(rng, &mut bytes);
        let found = profile(&profiler.framing(framing).depth(rng.usize(1..6)), &bytes);
        assert_eq!(found.total_bytes(), bytes.len() as u64);
    });
}

#[test]
fn a_split_moves_no_byte() {
    let cases_with_values = Cell::new(0);
    for_each_case(|rng, random, profiler, mut bytes| {
        let Some((index, number)) = random.key(rng) else { return };
        spoil(rng, &mut bytes);
        let profiler = profiler.expand(false);
        let split = profile(&profiler.clone().split_by(format!("M{index}.f{number}")), &bytes);
        let (mut summed, mut has_value) = (BTreeMap::<String, u64>::new(), false);
        for row in split.paths() {
            let (values, names): (Vec<_>, Vec<_>) =
                labels(&row.path).into_iter().partition(|label| label.starts_with('['));
            has_value |= values.iter().any(|&value| value != r#"["(unset)"]"#);
            if !row.path.ends_with(']') {
                *summed.entry(names.concat()).or_default() += row.bytes;
            }
        }
        cases_with_values.set(cases_with_values.get() + u32::from(has_value));
        assert_eq!(summed, bytes_by_path(&profiler.profile(Input::bytes(&bytes)).unwrap()));
    });
    assert!(cases_with_values.get() >= 15, "{cases_with_values:?}");
}

pub fn bytes_by_path(profile: &Profile) -> BTreeMap<String, u64> {
    let mut bytes = BTreeMap::new();
    profile.paths().for_each(|row| *bytes.entry(row.path).or_default() += row.bytes);
    bytes
}

#[test]
fn the_visitor_sees_what_the_profile_counts() {
    for_each_case(|rng, _, profiler, mut bytes| {
        spoil(rng, &mut bytes);
        let mut seen = BTreeMap::<String, u64>::new();
        let profiler = profiler.small_batches(rng.usize(1..2000));
        let found = profiler.visit(Input::reader(&bytes[..]), |field| {
            let size = field.header_bytes + field.payload_bytes;
            assert!(field.offset + size <= bytes.len() as u64);
            *seen.entry(field.path.into()).or_default() += size;
        });
        // A split message is visited once, at its value.
        let mut counted = bytes_by_path(&found.unwrap());
        for path in seen.keys().filter(|path| path.ends_with(']')) {
            counted.remove(path.strip_suffix(labels(path).last().unwrap()).unwrap());
        }
        assert_eq!(seen, counted);
    });
}

#[test]
fn a_mapped_file_equals_its_bytes() {
    let scratch = Scratch::new();
    let rng = &mut Rng::with_seed(1);
    let mut bytes = Vec::new();
    while bytes.len() < 10_000_000 {
        let books: Vec<_> =
            (0..rng.usize(..3000)).map(|_| book("title", rng.usize(..400))).collect();
        bytes.extend(
            [nest(8, &books), book("atlas", rng.usize(..600_000)), blob(50, "hi".repeat(140_000))]
                .concat(),
        );
    }
    bytes.truncate(9_999_999);
    scratch.save("large.pb", &bytes);
    let mapped =
        shelf().threads(4).profile(Input::file(scratch.path("large.pb")).named("input")).unwrap();
    let in_memory = profile(&shelf(), &bytes);
    assert_eq!((table(&mapped), mapped.damage()), (table(&in_memory), in_memory.damage()));
    assert_eq!((mapped.input_bytes(), &*row(&mapped, "50").type_name), (9_999_999, "bytes"));
}
