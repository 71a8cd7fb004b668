//! Compression, text dumps and framings.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use protoprofile::{Encoding, ErrorKind, Framing, Input};

use crate::support::*;

/// `wrapped` must be found to hold the shelf `messages` times, with or without a schema.
#[track_caller]
pub fn assert_holds_shelves(wrapped: &[u8], messages: usize, framing_bytes: u64, finding: &str) {
    let plain = read_fixture("shelf.pb").repeat(messages);
    for profiler in [shelf(), shelf().raw()] {
        let found = profile(&profiler, wrapped);
        assert_eq!(content(&found), content(&profile(&profiler, &plain)));
        assert_eq!(
            (found.messages(), found.input_bytes()),
            (messages as u64, wrapped.len() as u64)
        );
        assert_eq!(
            (found.total_bytes(), found.damage()),
            (plain.len() as u64 + framing_bytes, &[][..])
        );
        assert_says(&found.notes().concat(), &[finding]);
    }
}

#[test]
fn compression_is_found_with_any_number_of_members() {
    let shelf = read_fixture("shelf.pb");
    let (start, end) = shelf.split_at(101);
    assert_holds_shelves(&[gzip(start), gzip(end)].concat(), 1, 0, "gzip");
    assert_holds_shelves(&[zstd(start), zstd(end)].concat(), 1, 0, "zstd");
    assert_holds_shelves(&gzip(&zstd(&shelf)), 1, 0, "gzip, then zstd");
}

#[test]
fn text_dumps_are_found() {
    let shelf = read_fixture("shelf.pb");
    let base64 = BASE64_STANDARD.encode(&shelf);
    let lines = base64.as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\r\n"[..]);
    let utf16: Vec<_> =
        format!("\u{feff}{base64}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let runs = BASE64_STANDARD.encode(&shelf[..100]) + &BASE64_STANDARD.encode(&shelf[100..]);
    for text in [
        [b"\xef\xbb\xbf", &lines[..]].concat(),
        utf16,
        runs.into(),
        BASE64_URL_SAFE_NO_PAD.encode(&shelf).into(),
    ] {
        assert_holds_shelves(&text, 1, 0, "base64");
    }
    assert_holds_shelves(hex::encode_upper(&shelf).as_bytes(), 1, 0, "hex");
    assert_holds_shelves(
        BASE64_STANDARD.encode(gzip(&shelf)).as_bytes(),
        1,
        0,
        "base64, then gzip",
    );
    assert_holds_shelves(
        &gzip(hex::encode(delimited(&shelf).repeat(200)).as_bytes()),
        200,
        400,
        "gzip, then hex",
    );
}

#[test]
fn framings_are_found() {
    let shelf = read_fixture("shelf.pb");
    assert_holds_shelves(&delimited(&shelf).repeat(3), 3, 6, "delimited");
    assert_holds_shelves(&delimited(&shelf).repeat(300), 300, 600, "delimited");
    assert_holds_shelves(&tfrecord(&shelf).repeat(2), 2, 32, "tfrecord");
    let web = [grpc(0, &shelf), grpc(1, &gzip(&shelf)), grpc(0x80, b"grpc-status:0")];
    assert_holds_shelves(&web.concat(), 2, 28, "grpc");
    assert_holds_shelves(
        web.map(|frame| BASE64_STANDARD.encode(frame)).concat().as_bytes(),
        2,
        28,
        "base64, then grpc",
    );
    assert_holds_shelves(&[b"\0\0\0\0\x07\0", &shelf[..]].concat(), 1, 6, "confluent");
    assert_holds_shelves(&[b"\0\0\0\x01\x07\x04\x02\x00", &shelf[..]].concat(), 1, 8, "confluent");
    let envelope = [b"k8s\0".to_vec(), nest(1, &[blob(2, "Shelf")]), blob(2, &shelf), blob(3, "")];
    assert_holds_shelves(&envelope.concat(), 1, 18, "k8s");
}

#[test]
fn a_wrapper_can_be_forced() {
    let hex_and_message = b"08";
    assert_eq!(profile(&shelf().encoding(Encoding::Hex), hex_and_message).total_bytes(), 1);
    assert_eq!(profile(&shelf().encoding(Encoding::Binary), hex_and_message).total_bytes(), 2);
    assert_eq!(profile(&shelf().framing(Framing::Delimited), &[0; 4]).messages(), 4);
}

#[test]
fn a_message_that_is_all_text_stays_binary() {
    let message = blob(1, "a".repeat(49));
    assert_eq!(row(&profile(&shelf().root_type("Book"), &message), "title").max, 49);
    assert_eq!(row(&profile(&shelf().raw(), &message), "1").max, 49);
}

#[test]
fn an_empty_input_is_one_empty_message() {
    for profiler in [shelf(), detecting(), shelf().framing(Framing::Grpc)] {
        let found = profile(&profiler, b"");
        assert_eq!((found.messages(), found.total_bytes(), found.damage()), (1, 0, &[][..]));
    }
}

#[test]
fn a_cut_stream_keeps_what_arrived() {
    let books: Vec<_> = (0..30_000).flat_map(|index| book(&index.to_string(), 0)).collect();
    for compressed in [gzip(&books), zstd(&books)] {
        let found = profile(&shelf(), &compressed[..compressed.len() - 5]);
        assert!(row(&found, "books").count > 10_000);
        assert_eq!(found.damage().len(), 1);
        assert_says(&found.damage()[0].reason, &["stream is cut short"]);
    }
}

#[test]
fn a_cut_record_is_entered() {
    let records = tfrecord(&book("Emma", 0)).repeat(3);
    let found = profile(&shelf(), &records[..records.len() - 6]);
    assert_eq!(
        (found.messages(), row(&found, "books").count, row(&found, "books.(damaged)").bytes),
        (3, 3, 4)
    );
    assert_eq!((found.damage()[0].offset, &*found.damage()[0].path), (62, "books"));
}

#[test]
fn the_zeros_of_a_cut_grpc_frame_are_not_empty_records() {
    let frames = [grpc(0, &book("Emma", 0)), grpc(0, &book("Villette", 0))].concat();
    let found = profile(&shelf(), &frames[..frames.len() - 3]);
    assert_eq!((found.messages(), row(&found, "(framing)").bytes), (2, 10));
}

#[test]
fn a_wrong_length_checksum_is_damage() {
    let mut records = tfrecord(&book("Emma", 0)).repeat(2);
    records[24] += 1;
    assert_says(&profile(&shelf(), &records).damage()[0].reason, &["checksum"]);
}

#[test]
fn a_grpc_message_in_an_unknown_codec_stays_opaque() {
    let found = profile(
        &shelf(),
        &[grpc(0, &book("Emma", 0)), grpc(1, b"\x04\x22\x4d\x18 lz4 ?")].concat(),
    );
    assert_eq!((row(&found, "(compressed)").bytes, found.warnings().len()), (10, 1));
}

#[test]
fn what_is_not_binary_is_refused_with_the_way_out() {
    let utf16 =
        [b"\xff\xfe".to_vec(), book("Emma", 0).iter().flat_map(|&byte| [byte, 0]).collect()]
            .concat();
    for (bytes, words) in [
        (br#"{"log": {"version": "1.2", "entries": []}}"#.to_vec(), ["HAR", "jq -r"]),
        (b"id,the body\n7,CAE=\n".to_vec(), ["CSV", "duckdb"]),
        ([&b"PAR1\x15\x04"[..], &[0x87; 90]].concat(), ["Parquet", "duckdb"]),
        (utf16, ["UTF-16", "PowerShell"]),
    ] {
        assert_says(&refusal(&shelf(), &bytes), &words);
    }
}

#[test]
fn a_failing_reader_is_an_error_not_damage() {
    struct Failing;
    impl std::io::Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::other("unplugged"))
        }
    }
    let books = book("Emma", 100).repeat(9000);
    let error =
        shelf().profile(Input::reader(std::io::Read::chain(&books[..], Failing))).unwrap_err();
    assert_eq!(
        (error.kind(), &*error.remark().to_string()),
        (ErrorKind::Io, "cannot read (stream): unplugged")
    );
}
