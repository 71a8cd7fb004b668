//! A document as Markdown for a pull-request comment. Text from the input appears only in code
//! spans, so that it cannot act as markup.

use std::io::{self, Write};

use super::document::{Block, Column, ColumnKind, Document, Span, Table, Text};
use super::rendering::Rendering;
use crate::base::setting::Setting;
use crate::base::text::{self, counted, with_commas};

/// How every result begins.
pub const TITLE: &str = "### Size ";
/// The last line of every result, by which a saved one is recognised. It is hidden when rendered.
pub const GENERATOR_MARKER: &str = "<!-- written by protoprofile, which may replace this file -->";
const MAX_WARNINGS: usize = 10;
const MAX_WARNING_CHARACTERS: usize = 1_000;

pub fn write(
    document: Document,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{TITLE}{}", document.topic)?;
    if let Some(title) = document.title {
        write!(out, " {}\n\n{}", inline(&title.subject), title.summary)?;
        if let Some(damage) = title.damage {
            write!(out, " **{damage}**")?;
        }
    }
    writeln!(out)?;
    for block in document.blocks {
        write_block(block, rendering, out)?;
    }
    for note in document.notes {
        writeln!(out, "\n{note}")?;
    }
    // A warning may quote the input, so all of it is a code span.
    for warning in warnings.iter().take(MAX_WARNINGS) {
        let start: String = warning.chars().take(MAX_WARNING_CHARACTERS).collect();
        writeln!(out, "\n**Warning:** {}", code(&start.replace('`', "'")))?;
    }
    if warnings.len() > MAX_WARNINGS {
        let more = counted(warnings.len() - MAX_WARNINGS, "more warning");
        writeln!(out, "\n{more}; {} lists them all.", json_setting(rendering))?;
    }
    writeln!(out, "\n{GENERATOR_MARKER}")
}

fn write_block(block: Block, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Table(table) => write_table(table, rendering, out),
        Block::Paragraph(paragraph) => writeln!(out, "\n{}", inline(&paragraph)),
        Block::Folded { summary, inner } => {
            writeln!(out, "\n<details><summary>{summary}</summary>")?;
            write_block(*inner, rendering, out)?;
            writeln!(out, "\n</details>")
        }
    }
}

fn write_table(table: Table, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    // Every table that is written as Markdown has an iterator with an exact size hint.
    let (row_count, _) = table.rows.size_hint();
    if let Some(conclusion) = &table.conclusion {
        writeln!(out, "\n{}", inline(conclusion))?;
        if row_count == 0 {
            return Ok(());
        }
    }
    write_headings(&table.columns, out)?;
    // A limit of 0 asks for all rows.
    let mut room = if rendering.rows == Some(0) { usize::MAX } else { table.max_bytes };
    for (index, row) in table.rows.enumerate() {
        let line = table_line(&table.columns, &row);
        if line.len() > room {
            let cut = counted(row_count.saturating_sub(index), "more row");
            let json = json_setting(rendering);
            return writeln!(out, "\n{cut} would not fit in a comment; {json} has them all.");
        }
        room -= line.len();
        write!(out, "{line}")?;
    }
    Ok(())
}

fn write_headings(columns: &[Column], out: &mut dyn Write) -> io::Result<()> {
    let mut headings = String::from("|");
    let mut alignments = String::from("|");
    for column in columns {
        alignments += match column.kind {
            ColumnKind::Bar => continue,
            ColumnKind::Figure => "--:|",
            ColumnKind::Name | ColumnKind::Detail => ":--|",
        };
        let mut heading = inline(&column.heading);
        if let Some(first_letter) = heading.get_mut(..1) {
            first_letter.make_ascii_uppercase();
        }
        headings += &format!(" {heading} |");
    }
    writeln!(out, "\n{headings}\n{alignments}")
}

fn table_line(columns: &[Column], cells: &[Text]) -> String {
    let mut line = String::from("|");
    for (column, cell) in columns.iter().zip(cells) {
        if column.kind != ColumnKind::Bar {
            line += &format!(" {}{} |", "&emsp;".repeat(cell.level), inline(cell).trim());
        }
    }
    line + "\n"
}

fn inline(text: &Text) -> String {
    let mut markdown = String::new();
    for span in &text.spans {
        markdown += &match span {
            // Markdown could take two tildes, as in `~1 kB` and `~2 kB`, for a strikethrough.
            Span::Words(words) => words.replace('~', "\\~"),
            Span::Stressed(words) => format!("**{words}**"),
            Span::Quote(input) => code(input),
            Span::Count(number) => with_commas(*number),
            Span::Break => ", ".into(),
        };
    }
    markdown
}

/// `input` as a code span. Backticks and pipes are escaped, as they would end the span or cell.
fn code(input: &str) -> String {
    let inert = text::escape(&text::printable(input), |character| matches!(character, '`' | '|'));
    format!("`{inert}`")
}

fn json_setting(rendering: &Rendering) -> String {
    code(&rendering.word(&Setting::Format.with("json")))
}
