//! A reading under which the whole input is sound wins over one under which it is not.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use protoprofile::{Framing, Input, Profile};

use crate::support::*;

type Frame = fn(&[u8]) -> Vec<u8>;

fn u32be(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

fn u32le(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_le_bytes(), message].concat()
}

/// A shelf of about `bytes`, in books of a few sizes.
fn random_shelf(rng: &mut Rng, bytes: usize) -> Vec<u8> {
    let largest_cover = bytes / rng.usize(1..40);
    let mut shelf = if rng.bool() { num(1, rng.u64(..70_000)) } else { Vec::new() };
    while shelf.len() < bytes {
        let title = String::from_iter((0..rng.usize(..20)).map(|_| rng.alphabetic()));
        shelf.extend(book(&title, rng.usize(..=largest_cover)));
    }
    shelf
}

#[test]
fn a_sound_input_of_any_size_and_framing_is_never_damaged() {
    let frames: [Frame; 6] =
        [<[u8]>::to_vec, delimited, u32be, u32le, |message| grpc(0, message), tfrecord];
    let profilers = [shelf(), detecting(), shelf().raw()];
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let frame = frames[seed as usize % frames.len()];
        let mut bytes = Vec::new();
        for _ in 0..rng.usize(1..5) {
            let scale = 1 << rng.usize(2..20);
            let size = rng.usize(scale / 2..scale);
            bytes.extend(frame(&random_shelf(rng, size)));
        }
        let profiler = rng.choice(&profilers).unwrap().clone().threads(1);
        for input in [Input::bytes(&bytes), Input::reader(&bytes[..])] {
            let found =
                profiler.profile(input).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            assert_eq!(found.damage(), [], "seed {seed}");
            assert_eq!(found.total_bytes(), bytes.len() as u64, "seed {seed}");
        }
    }
}

fn titles(found: &Profile) -> u64 {
    assert_eq!(found.damage(), []);
    row(found, "books.title").count
}

#[test]
fn a_tombstone_of_kafka_is_framing() {
    let record = u32be(&book("Emma", 0));
    let found = profile(&shelf(), &[&record[..], &[0xff; 4], &record, &record].concat());
    assert_eq!([titles(&found), found.messages(), row(&found, "(framing)").bytes], [3, 3, 16]);
}

#[test]
fn a_grpc_message_may_be_in_snappy() {
    let message = book("Emma", 200);
    let mut framed = Vec::new();
    std::io::Write::write_all(&mut snap::write::FrameEncoder::new(&mut framed), &message).unwrap();
    let block = snap::raw::Encoder::new().compress_vec(&message).unwrap();
    assert_eq!(titles(&profile(&shelf(), &[grpc(1, &framed), grpc(1, &block)].concat())), 2);
}

#[test]
fn records_outrank_the_magic_number_of_another_format() {
    // As a little-endian length, the first two bytes are those of gzip.
    let bytes = u32le(&book("Emma", 0x8b1f - 14));
    assert!(bytes.starts_with(b"\x1f\x8b"));
    for profiler in [shelf(), shelf().framing(Framing::U32Le)] {
        assert_eq!(titles(&profile(&profiler, &bytes.repeat(2))), 2);
    }
}

#[test]
fn a_short_line_of_wrapped_base64_ends_a_row() {
    let mut dump = String::new();
    for cover_bytes in [100, 46, 7, 300] {
        let text = BASE64_STANDARD.encode(book("Emma", cover_bytes));
        for line in text.as_bytes().chunks(76) {
            dump += &format!("{}\n", str::from_utf8(line).unwrap());
        }
    }
    let found = profile(&shelf(), dump.as_bytes());
    assert_eq!([titles(&found), found.messages()], [4, 4]);
}

#[test]
fn what_cannot_be_read_as_fields_is_not_called_corrupt() {
    let noise = [num(1, 1), vec![0x87; 400]].concat();
    let message = refusal(&detecting(), &noise);
    assert_says(&message, &["not recognised", "cut"]);
    assert!(!message.contains("corrupt"), "{message}");
    assert_eq!(profile(&detecting().raw(), &noise).damage().len(), 1);
}
