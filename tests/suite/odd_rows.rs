//! Lines of hex or base64 that could be taken for something else, or have other lines among them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use protoprofile::Encoding;
use serde_json::{Value, json};

use crate::support::*;

fn rows() -> [Vec<u8>; 3] {
    [book("Emma", 0), book("Persuasion", 90), book("Sanditon", 7)]
}

/// Checks that `text` is read as the three [`rows`].
fn assert_is_the_rows(text: &str) {
    let wanted = content(&profile(&shelf(), &rows().map(|row| delimited(&row)).concat()));
    let found = profile(&shelf(), text.as_bytes());
    assert_eq!((found.messages(), content(&found)), (3, wanted), "{text}");
}

#[test]
fn an_id_is_no_part_of_a_message_whatever_it_is() {
    let [a, b, c] = rows().map(hex::encode);
    // As hex, 0801 is the field `id` of a shelf.
    assert_is_the_rows(&format!("0801\t{a}\n0802\t{b}\n0803\t{c}\n"));
    assert_is_the_rows(&format!("0801\t{a}\n\t{b}\n0803\t{c}\n"));
    assert_is_the_rows(&format!("1|{a}\n|{b}\n3|{c}\n"));
    assert_is_the_rows(&format!("zoë|{a}\nrené|{b}\n東|{c}\n"));
}

#[test]
fn no_column_is_read_as_what_it_is_not() {
    let [a, b, c] = rows().map(hex::encode);
    let mut tables =
        vec![format!("1|{a}|\n2|{b}|\n3|{c}|{a}\n"), format!("{a}|0801\n{b}|0802\n{c}|0803\n")];
    for separator in [",", ";", ":", " ", ": ", "  "] {
        tables.push(format!("0801{separator}{a}\n0802{separator}{b}\n0803{separator}{c}\n"));
    }
    for table in tables {
        assert_says(&refusal(&shelf(), table.as_bytes()), &["a table of text"]);
    }
}

#[test]
fn tabs_may_part_the_bytes_of_a_listing() {
    let message = book("Persuasion", 9);
    let wanted = content(&profile(&shelf(), &message));
    for (cell_bytes, cells_in_line) in [(1, 100), (4, 2), (1, 2)] {
        let cells = Vec::from_iter(message.chunks(cell_bytes).map(hex::encode));
        let lines = Vec::from_iter(cells.chunks(cells_in_line).map(|line| line.join("\t")));
        let text = lines.join("\n");
        assert_eq!(content(&profile(&shelf(), text.as_bytes())), wanted, "{text}");
    }
}

#[test]
fn a_null_is_no_message() {
    for [a, b, c] in [rows().map(hex::encode), rows().map(|row| BASE64_STANDARD.encode(row))] {
        assert_is_the_rows(&format!("{a}\nNULL\n{b}\nnull\n{c}\n"));
        assert_is_the_rows(&format!("1\t{a}\n2\tNULL\n3\t{b}\n4\t{c}\n"));
        assert_is_the_rows(&format!("1|\n2|{a}\n3|\n4|{b}\n5|{c}\n"));
    }
}

#[test]
fn a_short_line_ends_a_message_in_wrapped_hex() {
    let mut text = String::new();
    for row in rows() {
        text.extend(row.chunks(30).map(|line| hex::encode(line) + "\n"));
    }
    assert_is_the_rows(&text);
}

#[test]
fn an_odd_line_is_named() {
    let [a, b, c] = rows().map(hex::encode);
    let with_header = format!("id|hex(body)\n1|{a}\n2|{b}\n3|{c}\n");
    assert_says(&refusal(&shelf(), with_header.as_bytes()), &["hex", "line 1 "]);
    assert_eq!(profile(&shelf().encoding(Encoding::Hex), with_header.as_bytes()).messages(), 3);
    let with_footer = format!("{a}\n{b}\n(2 rows)\n");
    assert_says(&refusal(&shelf(), with_footer.as_bytes()), &["hex", "line 3 "]);
    let cut_json = "7, \"loans\": [1]}\n{\"id\": 7, \"loans\": [1]}\n";
    assert_says(&refusal(&shelf(), cut_json.as_bytes()), &["JSON", "line 2"]);
}

#[test]
fn a_member_with_messages_among_other_text_is_closed() {
    let [a, b, _] = rows().map(hex::encode);
    let [first, second, _] = rows().map(|row| BASE64_STANDARD.encode(row));
    let long = BASE64_STANDARD.encode(book("Emma", 384));
    let wrapped =
        Vec::from_iter(long.as_bytes().chunks(76).map(String::from_utf8_lossy)).join("\n");
    let object = r#"{"id": "7", "books": [{"title": "Emma"}]}"#;
    let sum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    let cases = [
        (format!("id|hex(body)\n1|{a}\n2|{b}\n"), json!("text")),
        (format!("{}\n{b}\n", &a[3..]), json!("text")),
        (format!("{}\n{second}\n", &first[3..]), json!("text")),
        (format!("dumping...\n{first}\n{second}\n"), json!("text")),
        (format!("id,body\n1,{a}\n2,{b}\n"), json!("text")),
        (format!("12:00 {object}\n12:01 {object}\n"), json!("text")),
        (String::from_iter(object.chars().flat_map(|letter| [letter, '\0'])), json!("text")),
        (format!("base64 -d <<END\n{wrapped}\nEND\n"), json!("text")),
        (format!("{sum}  a.pb\n{sum}  b.pb\n"), Value::Null),
        (format!("sums:\n{sum}\n{sum}\n"), Value::Null),
        ("2027-01-02 10:00:00 INFO start\n".repeat(5000), Value::Null),
        ("name,count\nEmma,0801\nPersuasion,0802\n".into(), Value::Null),
        ("12:00 {\"level\": \"info\", \"text\": \"started\", \"id\": 7}\n".into(), Value::Null),
        (format!("def test():\n    shelf = {object}\n    assert shelf\n"), json!("text")),
    ];
    for (text, closed) in cases {
        let scratch = Scratch::new();
        scratch.save("out/a", text.as_str());
        let report = scratch.run(&format!("out {SHELF} --format json")).json();
        assert_eq!(report["files"][0]["messages"], 0, "{text}");
        assert_eq!(report["files"][0]["closed"], closed, "{text}");
    }
}
