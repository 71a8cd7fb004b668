//! A table as CSV. No cell can run as a formula.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::document::{Span, Table, Text};

pub fn write(table: Table, out: &mut dyn Write) -> io::Result<()> {
    let headings = Vec::from_iter(table.columns.into_iter().map(|column| column.heading));
    writeln!(out, "{}", line(&headings))?;
    for row in table.rows {
        writeln!(out, "{}", line(&row))?;
    }
    Ok(())
}

/// Each of the `cells` has at most one span.
fn line(cells: &[Text]) -> String {
    let mut line = String::with_capacity(128);
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            line.push(',');
        }
        match cell.spans.first() {
            Some(Span::Words(words) | Span::Stressed(words)) => line.push_str(words),
            Some(Span::Quote(input)) => line.push_str(&inert(input)),
            // Writing to a string cannot fail.
            Some(Span::Count(number)) => write!(line, "{number}").unwrap_or_default(),
            Some(Span::Break) | None => {}
        }
    }
    line
}

fn inert(input: &str) -> String {
    let is_formula = input.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    if input.contains([',', '"', ';', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", input.replace('"', "\"\""))
    } else {
        format!("{guard}{input}")
    }
}
