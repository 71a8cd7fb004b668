//! The wrappers that other tools write: more codecs, 4-byte lengths, lines and pasted bytes.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use protoprofile::{Compression, Framing};

use crate::inputs::assert_holds_shelves;
use crate::support::*;

const CONFLUENT: &[u8] = b"\0\0\0\0\x07\x02\x00";

#[test]
fn zlib_snappy_padded_gzip_and_any_zstd_are_found() {
    let shelf = read_fixture("shelf.pb");
    let mut framed = snap::write::FrameEncoder::new(Vec::new());
    framed.write_all(&shelf).unwrap();
    let mut wide = zstd::Encoder::new(Vec::new(), 1).unwrap();
    wide.window_log(28).and_then(|()| wide.write_all(&shelf)).unwrap();
    let skippable = [&b"\x5e\x2a\x4d\x18"[..], &100_000_u32.to_le_bytes(), &[7; 100_000]].concat();
    for (bytes, finding) in [
        (zlib(&shelf), "zlib"),
        (framed.into_inner().unwrap(), "snappy"),
        (snap::raw::Encoder::new().compress_vec(&shelf).unwrap(), "snappy"),
        ([gzip(&shelf), vec![0; 1000]].concat(), "gzip"),
        (wide.finish().unwrap(), "zstd"),
        ([skippable, zstd(&shelf)].concat(), "zstd"),
    ] {
        assert_holds_shelves(&bytes, 1, 0, finding);
    }
}

#[test]
fn compression_can_be_forced_or_refused() {
    let compressed = gzip(&book("Emma", 0));
    let as_it_is = shelf().compression(Compression::None).framing(Framing::None);
    assert_eq!(profile(&as_it_is, &compressed).total_bytes(), compressed.len() as u64);
    let wrong = profile(&shelf().compression(Compression::Zstd), &book("Emma", 0));
    assert_says(&wrong.damage()[0].reason, &["zstd"]);
}

#[test]
fn four_byte_lengths_are_found_around_plain_confluent_and_compressed_records() {
    let shelf = read_fixture("shelf.pb");
    let records = [
        (shelf.clone(), 4),
        ([CONFLUENT, &shelf].concat(), 11),
        (gzip(&shelf), 4),
        (zstd(&shelf), 4),
    ];
    for (record, framing) in records {
        let length = record.len() as u32;
        for (prefix, finding) in [(length.to_be_bytes(), "u32be"), (length.to_le_bytes(), "u32le")]
        {
            assert_holds_shelves(
                &[&prefix, &record[..]].concat().repeat(3),
                3,
                3 * framing,
                finding,
            );
        }
    }
}

#[test]
fn records_longer_than_the_sample_are_found_in_either_byte_order() {
    // The first length is smaller when its bytes are reversed, and the second is larger.
    for length in [0x05_0100_u32, 0x05_01f0] {
        let mut record = book("Emma", 100).repeat(length as usize / 110 - 1);
        record.extend(book("", 0).repeat((length as usize - record.len()) / 4 - 2));
        record.extend(blob(5, vec![0xff; length as usize - record.len() - 2]));
        for prefix in [&length.to_be_bytes()[..], &length.to_le_bytes(), &varint(length.into())] {
            let found = profile(&shelf().raw(), &[prefix, &record].concat().repeat(2));
            assert_eq!((found.messages(), found.damage()), (2, &[][..]), "{prefix:?}");
        }
    }
}

#[test]
fn each_line_is_a_message_unless_one_message_is_wrapped() {
    let shelf = read_fixture("shelf.pb");
    let lines = |line: String| format!("{line}\r\n").repeat(3).into_bytes();
    assert_holds_shelves(&lines(BASE64_STANDARD.encode(&shelf)), 3, 0, "lines");
    assert_holds_shelves(&lines(hex::encode([CONFLUENT, &shelf].concat())), 3, 21, "lines");
    assert_holds_shelves(&lines(BASE64_STANDARD.encode(grpc(0, &shelf))), 3, 15, "lines");
    // Each line of 32 digits parses on its own too.
    let wrapped = lines(hex::encode(book("Mansfield P.", 0)));
    assert_eq!(profile(&self::shelf(), &wrapped).messages(), 1);
    assert_eq!(profile(&self::shelf().framing(Framing::Lines), &wrapped).messages(), 3);
    // No tool wraps so that the last line is the longest.
    let two = [book("Mansfield P.", 0), book("Sense and Sensibility", 0)].map(hex::encode);
    assert_eq!(profile(&self::shelf(), two.join("\n").as_bytes()).messages(), 2);
}

#[test]
fn connects_closing_frame_and_empty_messages_are_grpc() {
    let frames = [grpc(0, b""), grpc(0, &book("Emma", 0)), grpc(2, b"{}")].concat();
    let found = profile(&shelf(), &frames);
    assert_eq!(
        (found.messages(), row(&found, "(framing)").bytes, found.damage()),
        (2, 17, &[][..])
    );
}

#[test]
fn pasted_bytes_are_read() {
    let shelf = read_fixture("shelf.pb");
    let base64 = BASE64_STANDARD.encode(&shelf);
    let spelled = |bytes: &[u8], before: &str, between| {
        Vec::from_iter(bytes.iter().map(|byte| format!("{before}{byte:02x}"))).join(between)
    };
    let listing = |line: &dyn Fn(usize, &[u8], String) -> String| -> String {
        let shown = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { '.' };
        let rows = shelf.chunks(16).enumerate();
        rows.map(|(index, row)| line(16 * index, row, row.iter().map(shown).collect())).collect()
    };
    for text in [
        format!("\"{base64}\"\n"),
        format!("data:application/grpc-web+proto;base64,{base64}"),
        format!("b'{}'", shelf.escape_ascii()),
        spelled(&shelf, "0x", ", "),
        spelled(&shelf, "\\x", ""),
        spelled(&shelf, "", ":"),
        spelled(&shelf, "", "-"),
        listing(&|at, row, text| {
            let pairs = Vec::from_iter(row.chunks(2).map(hex::encode)).join(" ");
            format!("{at:08x}: {pairs:39}  {text}\n")
        }),
        listing(&|at, row, text| format!("{at:08x}  {:48}  |{text}|\n", spelled(row, "", " ")))
            + &format!("{:08x}\n", shelf.len()),
    ] {
        assert_holds_shelves(text.as_bytes(), 1, 0, "found");
    }
}

#[test]
fn a_message_that_looks_like_a_dump_stays_a_message() {
    for seed in 0..100 {
        let digits = format!("{:032x}", Rng::with_seed(seed).u128(..));
        assert_eq!(row(&profile(&detecting(), &blob(1, digits)), "1").payload_bytes, 32);
    }
}

#[test]
fn other_formats_are_named_unless_the_bytes_are_asked_for() {
    let binary = |magic: &[u8]| [magic, &[0xf7; 200]].concat();
    for (bytes, what) in [
        (binary(b"\xfd7zXZ\0"), "xz"),
        (binary(b"BZh91AY&SY"), "bzip2"),
        (binary(b"\x04\x22\x4d\x18"), "LZ4"),
        (binary(b"SQLite format 3\0"), "SQLite"),
        (binary(b"PAR1"), "Parquet"),
        (binary(b"\x89MCAP0\r\n"), "MCAP"),
        (binary(b"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"), "Riegeli"),
        (binary(b"\0\0\0\x0e\x0a\x09OSMHeader\x18\x80\x01"), "OpenStreetMap"),
        (binary(b"\x89PNG\r\n\x1a\n"), "image"),
        (binary(b"\x7fELF\x02\x01\x01"), "executable"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n".into(), "LFS"),
        (b"Sorry, but that page could not be found on this server.\n".into(), "does not decode"),
    ] {
        assert_says(&refusal(&detecting(), &bytes), &[what, "framing(none)"]);
        let asked = profile(&detecting().framing(Framing::None), &bytes);
        assert_eq!(asked.total_bytes(), bytes.len() as u64, "{what}");
    }
}
