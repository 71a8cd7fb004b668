//! A table as CSV. No cell from the input can run as a formula in a spreadsheet.

use std::io::{self, Write};

use super::document::{Span, Table, Text};

pub fn write(table: Table, out: &mut dyn Write) -> io::Result<()> {
    let headings = Vec::from_iter(table.columns.into_iter().map(|column| column.heading));
    write_line(&headings, out)?;
    for row in table.rows {
        write_line(&row, out)?;
    }
    Ok(())
}

/// Each of the `cells` has at most one span.
fn write_line(cells: &[Text], out: &mut dyn Write) -> io::Result<()> {
    let mut line = String::with_capacity(128);
    for cell in cells {
        match cell.spans.first() {
            Some(Span::Words(words) | Span::Stressed(words)) => line += words,
            Some(Span::Quote(input)) => push_inert(input, &mut line),
            Some(Span::Count(number)) => line += &number.to_string(),
            Some(Span::Break) | None => {}
        }
        line.push(',');
    }
    line.pop();
    writeln!(out, "{line}")
}

/// Adds `input` as a cell. A leading `'` keeps a spreadsheet from running it as a formula.
fn push_inert(input: &str, line: &mut String) {
    let is_formula = input.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    if input.contains([',', '"', ';', '\t', '\r', '\n']) {
        *line += &format!("\"{guard}{}\"", input.replace('"', "\"\""));
    } else {
        *line += guard;
        *line += input;
    }
}
