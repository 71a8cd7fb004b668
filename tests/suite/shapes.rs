//! Messages that are counted by their shape give what counting each field gives. A visitor sees
//! every field, so its profile is made without shapes.

use fastrand::Rng;
use protoprofile::test_hooks::last_shortcuts;
use protoprofile::{FileChoice, FileSet, Framing, Input, Location, ReportRequest};

use crate::support::*;

/// Shapes must have counted at least this many fields or records of the last profile.
#[track_caller]
fn assert_shape_hits(fewest: u64) {
    let hits = last_shortcuts().shape_hits;
    assert!(hits >= fewest, "only {hits} were counted by their shapes");
}

/// A book whose shape is one of `kinds`, with other values each time.
fn book_of_some_shape(rng: &mut Rng, kinds: u64) -> Vec<u8> {
    let shape = &mut Rng::with_seed(rng.u64(..kinds));
    let mut random_bytes = |count| (0..count).map(|_| rng.u8(..)).collect::<Vec<_>>();
    let mut fields = [
        blob(1, vec![b'a' + random_bytes(1)[0] % 26; shape.usize(..50)]),
        [tag(7, 1), random_bytes(8)].concat(),
        nest(3, &[blob(1, random_bytes(shape.usize(..4))), num(2, 1 << shape.u32(..30))]),
        num(30, 1 << shape.u32(..30) | u64::from(random_bytes(1)[0] & 1)),
        [tag(2, 2), padded(60, shape.usize(..4)), vec![0; 60]].concat(),
    ];
    shape.shuffle(&mut fields);
    let mut bytes = fields[..shape.usize(1..=5)].concat();
    // A changed bit makes a near miss, which may be damage.
    if rng.u8(..50) == 0 {
        let at = rng.usize(..bytes.len());
        bytes[at] ^= 1 << rng.u8(..8);
    }
    blob(2, bytes)
}

#[test]
fn shapes_count_what_fields_do_with_any_instructions() {
    let scratch = Scratch::new();
    // The last has more shapes than the table holds, for long enough that the table starts over.
    for (kinds, books) in [(3, 3000), (300, 30_000), (40_000, 1_500_000)] {
        let rng = &mut Rng::with_seed(kinds);
        let common = |rng: &mut Rng| if rng.u8(..3) == 0 { 3 } else { kinds };
        let book = |_| {
            let kinds = common(rng);
            book_of_some_shape(rng, kinds)
        };
        let bytes: Vec<_> = (0..books).flat_map(book).collect();
        let profiler = shelf().framing(Framing::None).expand(false);
        let by_field = profiler.visit(Input::bytes(&bytes).named("in.pb"), |_| ()).unwrap();
        assert_eq!(last_shortcuts().shape_hits, 0);
        let by_shape = profiler.threads(1).profile(Input::bytes(&bytes).named("in.pb")).unwrap();
        assert_shape_hits(books / 10);
        assert_eq!(
            (content(&by_shape), by_shape.damage()),
            (content(&by_field), by_field.damage())
        );
        assert_eq!(stacks(&by_shape), stacks(&by_field));

        let command = format!("in.pb - {SHELF} --framing none --no-expand");
        let portable = finish(
            scratch.save("in.pb", &bytes).command(&command).env("PROTOPROFILE_PORTABLE", "1"),
        );
        assert_eq!(Pprof::decode(&portable.bytes).stacks(), stacks(&by_field));
    }
}

#[test]
fn a_shape_holds_only_one_value_of_a_split() {
    let rng = &mut Rng::with_seed(1);
    let bytes: Vec<_> = (0..20_000).flat_map(|_| book_of_some_shape(rng, 6)).collect();
    for (key, depth) in
        [("title", 9), ("title", 1), ("author.born", 9), ("author.born", 1), ("pages", 2)]
    {
        let profiler = shelf().framing(Framing::None).expand(false).threads(1).depth(depth);
        let profiler = profiler.split_by(format!("Book.{key}")).small_batches(20_000);
        let by_field = profiler.visit(Input::bytes(&bytes), |_| ()).unwrap();
        assert_eq!(
            stacks(&profiler.profile(Input::bytes(&bytes)).unwrap()),
            stacks(&by_field),
            "{key}"
        );
        assert_shape_hits(100);
    }
}

#[test]
fn records_count_by_their_shapes_in_any_framing() {
    let rng = &mut Rng::with_seed(2);
    let books = Vec::from_iter((0..20_000).map(|_| book_of_some_shape(rng, 40)));
    // Each book has a tag of one byte, without which it is a delimited record.
    let delimited = Vec::from_iter(books.iter().flat_map(|book| &book[1..]).copied());
    let frame = |book: &Vec<u8>| [&[0][..], &(book.len() as u32).to_be_bytes(), book].concat();
    let grpc = Vec::from_iter(books.iter().flat_map(frame));
    for (framing, bytes, root) in
        [(Framing::Delimited, delimited, "Book"), (Framing::Grpc, grpc, "Shelf")]
    {
        let plain = shelf().root_type(root).framing(framing).expand(false).small_batches(20_000);
        for profiler in [plain.clone(), plain.clone().split_by("Book.title"), plain.depth(1)] {
            let by_field = profiler.visit(Input::bytes(&bytes), |_| ()).unwrap();
            let by_shape = profiler.threads(2).profile(Input::bytes(&bytes)).unwrap();
            assert_shape_hits(100);
            assert_eq!(
                (content(&by_shape), by_shape.damage()),
                (content(&by_field), by_field.damage())
            );
            assert_eq!(stacks(&by_shape), stacks(&by_field));
        }
    }
}

#[test]
fn a_record_that_holds_a_compressed_field_has_no_shape() {
    let book = blob(1, "Emma".repeat(20));
    let record = blob(5, zstd::encode_all(&book[..], 1).unwrap());
    let bytes = [&[record.len() as u8][..], &record].concat().repeat(500);
    let profiler = shelf().framing(Framing::Delimited).bytes_as("Shelf.inventory=Book").depth(1);
    assert_eq!(
        row(&profile(&profiler, &bytes), "inventory").payload_bytes,
        500 * book.len() as u64
    );
}

#[test]
fn outliers_keep_their_indexes_where_shapes_pass_over_their_siblings() {
    let small = nest(2, &[blob(1, "Emma"), num(4, 1)]);
    let book = |index: usize| match index % 1000 {
        999 => nest(2, &[blob(2, vec![0; index / 100])]),
        _ => small.clone(),
    };
    let bytes = Vec::from_iter((0..30_000).flat_map(book));
    let scratch = Scratch::new();
    let command = format!("in.pb {SHELF} --largest books -n 2 --format json");
    let report: serde_json::Value =
        serde_json::from_slice(&finish(&mut scratch.save("in.pb", &bytes).command(&command)).bytes)
            .unwrap();
    assert_eq!(
        [0, 1].map(|rank| &report["largest"][rank]["path"]),
        ["books[29999]", "books[28999]"]
    );

    // Only the library shows that the same request uses shapes.
    let files =
        FileSet::find([Location::bytes("in.pb", &bytes[..])], FileChoice::default()).unwrap();
    let largest = Some(("books".parse().unwrap(), 2));
    let mut request = ReportRequest::default();
    request.largest = largest;
    shelf().threads(1).report(&files, &request).unwrap();
    assert_shape_hits(10_000);
}

#[test]
fn a_guess_that_is_refuted_after_it_was_in_a_shape_is_bytes() {
    let with = |payload: &[u8]| nest(2, &[blob(1, "Emma"), blob(50, payload)]);
    let bytes = [with(&num(1, 1)).repeat(500), with(&[0xff; 2]), with(&num(1, 1)).repeat(500)];
    shelf().threads(1).profile(Input::bytes(&bytes.concat())).unwrap();
    assert_shape_hits(100);
    let found = profile(&shelf(), &bytes.concat());
    assert_eq!(paths(&found), ["books", "books.title", "books.50"]);
    assert_eq!(row(&found, "books.50").count, 1001);
}

/// A packet of a few shapes. Now and then it is one that misleads a guess at where packets begin,
/// is compressed, looks compressed, is damaged, or is followed by a field that is no packet.
fn packet_among_decoys(rng: &mut Rng) -> Vec<u8> {
    let plain = |rng: &mut Rng| {
        let event = nest(11, &[num(9, rng.u64(1..3)), blob(23, vec![b'a'; 30 * rng.usize(..4)])]);
        nest(1, &[num(8, rng.u64(..300)), event, num(10, 1)])
    };
    match rng.u16(..1500) {
        0..5 => blob(1, blob(36, Vec::from_iter((0..rng.usize(..300)).flat_map(|_| plain(rng))))),
        5..15 => blob(1, blob(50, zlib(&nest(1, &[num(8, 7)])))),
        15..30 => blob(1, blob(50, vec![0x78; zlib(&nest(1, &[num(8, 7)])).len()])),
        30..35 => blob(1, [0x5a, 9, 0x48, 1]),
        35..40 => num(2, rng.u64(..)),
        40..45 => group(3, blob(1, [0xff; 3]).repeat(20)),
        _ => plain(rng),
    }
}

#[test]
fn guesses_at_where_packets_begin_change_no_count() {
    let profiler = detecting().root_type("perfetto.protos.Trace").framing(Framing::None);
    let mut failed_claims = 0;
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let mut trace = Vec::from_iter((0..30_000).flat_map(|_| packet_among_decoys(rng)));
        match seed % 3 {
            0 => trace.truncate(trace.len() - 3),
            1 => trace.extend([vec![0x0f], trace.clone()].concat()),
            _ => {}
        }
        let by_field = profiler.visit(Input::bytes(&trace), |_| ()).unwrap();
        for (threads, batch_bytes) in [(1, 10_000), (2, 30_000), (5, 12_000), (3, 1 << 18)] {
            let profiler = profiler.clone().threads(threads).small_batches(batch_bytes);
            let by_shape = profiler.profile(Input::bytes(&trace)).unwrap();
            assert_eq!(stacks(&by_shape), stacks(&by_field), "{seed} {threads}");
            assert_eq!(by_shape.damage(), by_field.damage(), "{seed} {threads}");
            // Among several threads, whether a claim is tried depends on their timing.
            assert!(threads > 1 || last_shortcuts().confirmed_claims > 0, "{seed}");
            failed_claims += last_shortcuts().failed_claims;
        }
    }
    assert!(failed_claims > 0, "no decoy misled a claim");
}

#[test]
fn a_claim_never_reaches_past_its_message() {
    let rng = &mut Rng::with_seed(1);
    let mut books = |count| Vec::from_iter((0..count).flat_map(|_| book_of_some_shape(rng, 4)));
    let stream = [3000, 1, 700, 5000, 2000].map(|count| delimited(&books(count))).concat();
    let profiler = shelf().framing(Framing::Delimited).expand(false).small_batches(16_000);
    let by_field = profiler.visit(Input::bytes(&stream), |_| ()).unwrap();
    for threads in [1, 3] {
        let by_shape = profiler.clone().threads(threads).profile(Input::bytes(&stream)).unwrap();
        assert!(threads > 1 || last_shortcuts().confirmed_claims > 0);
        assert_eq!(stacks(&by_shape), stacks(&by_field));
    }
}

#[test]
fn generic_events_of_one_layout_keep_their_names_at_any_depth() {
    let rng = &mut Rng::with_seed(1);
    let event = |_| {
        let name = ["ab", "cd", "ef"][rng.usize(..3)];
        let fields = match rng.u8(..3) {
            0 => [blob(1, name), blob(3, "xy")],
            1 => [blob(3, name), blob(1, "xy")],
            _ => [blob(1, "xy"), blob(1, name)],
        };
        nest(2, &[num(1, 9), num(2, 1), nest(327, &fields)])
    };
    let events = Vec::from_iter((0..3000).map(event));
    let trace = Vec::from_iter(events.chunks(30).flat_map(|some| nest(1, &[nest(1, some)])));
    for depth in [3, 4, 9] {
        let profiler =
            detecting().root_type("perfetto.protos.Trace").split_by("ftrace").depth(depth);
        let by_field = profiler.visit(Input::bytes(&trace), |_| ()).unwrap();
        let by_shape = profiler.expand(false).profile(Input::bytes(&trace)).unwrap();
        assert_shape_hits(100);
        assert_eq!(stacks(&by_shape), stacks(&by_field));
        assert!(row(&by_shape, r#"packet.ftrace_events.event["cd"]"#).count > 500);
    }
}
