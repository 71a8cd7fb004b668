//! Archives are folders.

use crate::support::*;

type Files = Vec<(&'static str, Vec<u8>)>;

fn files(cover_bytes: usize) -> Files {
    vec![
        ("a.pb", book("Emma", 100)),
        ("res/.hidden", book("Emma", 1)),
        ("res/b.pb", [book("Sanditon", cover_bytes), book("Lady Susan", 7)].concat()),
        ("res/data.json.gz", gzip(b"{\"a\": 1}\n")),
        ("res/icon.png", [PNG, &vec![0xff; cover_bytes]].concat()),
        ("res/inner.zip", zipped(&[("x.pb", book("x", 1))])),
    ]
}

#[test]
fn an_archive_gives_the_report_of_its_folder() {
    // The larger members are too large to be handed on whole.
    for cover_bytes in [10, 3_000_000] {
        let scratch = Scratch::new();
        let files = files(cover_bytes);
        files.iter().for_each(|(name, bytes)| _ = scratch.save(&format!("out/{name}"), bytes));
        let tar = tarred(&files);
        scratch
            .save("out.zip", zipped(&files))
            .save("out.tar", &tar)
            .save("out.tgz", gzip(&tar))
            .save("out.tzst", zstd(&tar));
        let flags = format!("{SHELF} --by file --cost zstd:1 --format json --threads 3");
        let folder = scratch.run(&format!("out {flags}")).json();
        assert_eq!(column(&folder["files"], "messages"), ["1", "1", "1", "0", "0", "0"]);
        assert_eq!(
            top_level(&folder)["(not protobuf)"] as usize,
            files[3..].iter().map(|it| it.1.len()).sum::<usize>()
        );
        for name in ["out.zip", "out.tar", "out.tgz", "out.tzst"] {
            let report = scratch.run(&format!("{name} {flags}")).json();
            assert_eq!(report["fields"], folder["fields"], "{name}");
            assert_eq!(column(&report["files"], "name"), column(&folder["files"], "name"));
            let stored =
                serde_json::json!([{"name": name, "input_bytes": scratch.read(name).len()}]);
            assert_eq!(report["archives"], stored);
        }
        let stdin = std::fs::File::open(scratch.path("out.tgz")).unwrap();
        let piped = finish(scratch.command(&format!("- {flags}")).stdin(stdin)).json();
        assert_eq!(piped["fields"], folder["fields"]);
        let chosen = scratch.run(&format!("out.tgz {flags} --include '*.pb' --exclude res")).json();
        assert_eq!(column(&chosen["files"], "name"), ["a.pb"]);
    }
}

#[test]
fn a_cut_or_corrupt_archive_is_damage() {
    let scratch = Scratch::new();
    let files = files(5_000);
    for whole in [zipped(&files), tarred(&files), gzip(&tarred(&files))] {
        for cut in
            [whole.len() * 2 / 3, whole.len() - if whole.len() % 512 == 0 { 1024 } else { 4 }]
        {
            let run = scratch.save("cut", &whole[..cut]).run(&format!("cut {SHELF} --by file"));
            assert_says(&run.exits(3).out, &["a.pb"]);
        }
    }
    let mut flipped = zipped(&files);
    flipped[60] ^= 1;
    assert_says(
        &scratch.save("bad.zip", flipped).run(&format!("bad.zip {SHELF}")).exits(3).err,
        &["bad.zip:a.pb", "checksum"],
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let scratch = Scratch::new();
    let mut zip = zipped(&files(1));
    let stdin = std::fs::File::open(scratch.save("out.zip", &zip).path("out.zip")).unwrap();
    finish(scratch.command("-").stdin(stdin)).refuses(&["zip", "not a pipe"]);
    scratch.run("out.zip --include nothing").refuses(&["--include"]);
    let index = zip.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    zip[index + 8] |= 1;
    scratch.save("locked.zip", zip).run("locked.zip").refuses(&["a.pb", "encrypted"]);
}

#[test]
fn members_with_one_name_stay_apart() {
    let scratch = Scratch::new();
    let twice = vec![("a.pb", book("Emma", 1)); 3];
    let found = scratch
        .save("out.tar", tarred(&twice))
        .run(&format!("out.tar {SHELF} --by file --format json"))
        .json();
    assert_eq!(top_level(&found).len(), 3);
}

#[test]
fn an_archive_that_is_named_is_opened_even_if_a_named_folder_has_it_too() {
    let scratch = Scratch::new();
    scratch
        .save("out/a.pb", book("Emma", 1))
        .save("out/b.zip", zipped(&[("b.pb", book("Emma", 9))]));
    for inputs in ["out/b.zip out", "out out/b.zip", "out/b.zip ./out"] {
        let report = scratch.run(&format!("report {inputs} {SHELF} --format json")).json();
        assert_eq!(report["messages"], 2, "{inputs}");
    }
}
