//! What a list of outliers shows. An outlier is one of the largest occurrences of a path, and is
//! shown with its label and the way to find it in the input.

use std::collections::BTreeSet;

use crate::base::placeholder::OTHER;
use crate::base::text;
use crate::output::document::{Block, Layout, Table, Text, grid_columns, quote, words};
use crate::output::{phrases, units};
use crate::profile::{OffsetIn, Outlier, Profile};

/// The path of an occurrence and then its label, unless the path already shows that as a map's key.
fn path_and_label(outlier: &Outlier) -> Text {
    let path = outlier.shown_path();
    match outlier.label.as_deref().map(text::quote) {
        Some(label) if !path.contains(&label) => quote(format!("{path} {label}")),
        _ => quote(path),
    }
}

/// The path and label of an occurrence, followed by `in "name"` for each further name: the labels
/// of the message and the record around it, and the values of its splits.
fn description(outlier: &Outlier) -> Text {
    let mut description = path_and_label(outlier);
    let mut shown_names = Vec::from_iter(&outlier.label);
    for name in outlier.outer_label.iter().chain(&outlier.record_label).chain(&outlier.values) {
        if !shown_names.contains(&name) && name != OTHER {
            description = description.and(words(" in ")).and(quote(text::quote(name)));
            shown_names.push(name);
        }
    }
    description
}

/// The record that an occurrence lies in, and its place there, such as `line 7: items[2] "lamp"`.
pub fn in_its_record(outlier: &Outlier) -> Text {
    match phrases::record_of(outlier) {
        Some(record) => words(format!("{record}: ")).and(description(outlier)),
        None => description(outlier),
    }
}

/// The table of the `largest` occurrences of `profile`, and a sentence on what its offsets, lines
/// or records refer to. A column is there only if it helps to find some occurrence.
pub fn blocks<'r>(profile: &Profile, largest: &[Outlier]) -> Vec<Block<'r>> {
    let has_many_inputs = largest.iter().any(|outlier| outlier.input != largest[0].input);
    let shows_record = needs_record_numbers(profile, largest);
    let shows_line = largest.iter().any(|outlier| outlier.line.is_some());
    let shows_offset = largest.is_empty() || largest.iter().any(Outlier::has_exact_offset);

    let mut headings = vec!["size", "share"];
    if shows_record {
        headings.push("record");
    }
    if shows_line {
        headings.push("line");
    }
    if shows_offset {
        headings.push("offset");
    }
    let mut rows = Vec::new();
    for outlier in largest {
        let share = units::share(outlier.bytes, profile.total_bytes());
        let mut cells = vec![words(units::size(outlier.bytes)), words(share)];
        if shows_record {
            cells.push(figure(outlier.record));
        }
        if shows_line {
            cells.push(figure(outlier.line));
        }
        if shows_offset {
            cells.push(figure(outlier.has_exact_offset().then_some(outlier.offset)));
        }
        let mut name = description(outlier);
        if has_many_inputs {
            name = quote(&outlier.input).and(words(": ")).and(name);
        }
        cells.push(name);
        rows.push(cells);
    }
    let table = Table::new(grid_columns(&headings, words("occurrence")), rows);
    let mut blocks = vec![Block::Table(Table { layout: Layout::GridOfWholeNames, ..table })];

    let Some(first) = largest.first() else { return blocks };
    let input = if has_many_inputs { words("the file") } else { quote(&first.input) };
    let mut legend = if shows_offset {
        words("Offsets are in ").and(offset_bases(largest, &input))
    } else if shows_line {
        words("Lines are those of ").and(input)
    } else {
        words("Records are those of ").and(input)
    };
    legend = legend.and(words(if shows_record { ". Records count from 0." } else { "." }));
    blocks.push(Block::Paragraph(legend));
    blocks
}

/// Whether the number of its record helps to find some occurrence. It does not if a line is known,
/// or if each input is one message and offsets are exact.
fn needs_record_numbers(profile: &Profile, largest: &[Outlier]) -> bool {
    let has_several_records = profile.files.iter().any(|file| file.messages > 1)
        || largest.iter().any(|outlier| outlier.record.is_some_and(|record| record > 0));
    let lacks_offsets = !largest.iter().all(Outlier::has_exact_offset);
    (has_several_records || lacks_offsets)
        && largest.iter().any(|outlier| outlier.record.is_some() && outlier.line.is_none())
}

fn figure(number: Option<u64>) -> Text {
    number.map_or_else(Text::default, |number| words(number.to_string()))
}

/// What the offsets of the `largest` are counted in. `input` is what their file is called.
fn offset_bases(largest: &[Outlier], input: &Text) -> Text {
    let mut bases = Text::default();
    for basis in BTreeSet::from_iter(largest.iter().map(|outlier| outlier.offset_in)) {
        let phrase = match basis {
            None | Some(OffsetIn::File) => input.clone(),
            Some(OffsetIn::Decompressed) => words("the decompressed bytes of ").and(input.clone()),
            Some(OffsetIn::Binary) => {
                words("the binary that ").and(input.clone()).and(words(" stands for"))
            }
            Some(OffsetIn::Text | OffsetIn::List) => continue,
        };
        if !bases.spans.is_empty() {
            bases = bases.and(words(", or in "));
        }
        bases = bases.and(phrase);
    }
    bases
}
