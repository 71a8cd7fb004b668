//! Markdown that is fit for a pull-request comment. Text from the input stands only in code spans.

mod changes;
mod commands;
mod sizes;

use std::io::{self, Write};

pub use self::changes::diff;
pub use self::commands::{advice, check, trim};
pub use self::sizes::report;
use super::Rendering;
use super::view::{Line, View};
use super::wording::Subject;
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text::{self, counted, grouped};
use crate::profile::{PathTree, ROOT};

/// How every result begins.
pub const TITLE: &str = "### Size ";
/// The last line of every result, by which a saved one is recognised. Readers do not show it.
pub const MARK: &str = "<!-- written by protoprofile, which may replace this file -->";
/// A GitHub comment holds 65,536 characters. Only a request for all rows goes past this.
const MAX_TABLE_BYTES: usize = 50_000;

/// A code span that `text` can neither end nor break a table cell with.
fn code(text: &str) -> String {
    format!(
        "`{}`",
        text::escape(&text::printable(text), |character| matches!(character, '`' | '|'))
    )
}

fn title(lead: &str, subject: Subject, summary: &str, out: &mut dyn Write) -> io::Result<()> {
    let name = subject.root_type.map_or(subject.name().into(), code);
    writeln!(out, "{TITLE}{lead} {name}\n\n{summary}\n")
}

/// Writes as many `rows` as fit in `room` bytes. A heading that begins with `>` is that of a column
/// of numbers.
fn table(
    headings: &[&str],
    mut rows: impl ExactSizeIterator<Item = Vec<String>>,
    room: usize,
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut room = if rendering.rows == Some(0) { usize::MAX } else { room };
    let names = Vec::from_iter(headings.iter().map(|heading| heading.trim_start_matches('>')));
    let rules = Vec::from_iter(
        headings.iter().map(|heading| if heading.starts_with('>') { "--:" } else { ":--" }),
    );
    writeln!(out, "| {} |\n|{}|", names.join(" | "), rules.join("|"))?;
    while let Some(row) = rows.next() {
        let line = format!("| {} |", row.join(" | "));
        let Some(left) = room.checked_sub(line.len() + 1) else {
            let cut = counted(rows.len() + 1, "more row");
            return writeln!(
                out,
                "\n{cut} would not fit in a comment; `{}` has them all.",
                as_json(rendering)
            );
        };
        room = left;
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn as_json(rendering: &Rendering) -> String {
    rendering.word(&Setting::Format.with("json"))
}

/// The full path of a line's row or, for the rest of a level, how many lie there.
fn name<T>(tree: &PathTree<T>, line: &Line) -> String {
    match line {
        Line::Row { row, .. } => code(&tree.path_of(*row)),
        Line::Rest { rows, .. } => match tree[rows[0]].parent {
            ROOT => format!("{} more", grouped(rows.len() as u64)),
            parent => {
                format!("{} more in {}", grouped(rows.len() as u64), code(&tree.path_of(parent)))
            }
        },
    }
}

fn closed_note(view: &View, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    if !view.has_closed_rows() {
        return Ok(());
    }
    let note = remark![
        "What lies beneath rows under 1% is left out; `",
        Setting::Rows.with(0),
        "` gives every row."
    ];
    writeln!(out, "\n{}", rendering.word(&note))
}

/// A warning may quote the input, so all of it is a code span.
pub fn warnings(warnings: &[String], rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    const MOST: usize = 10;
    const MOST_CHARACTERS: usize = 1_000;
    for warning in warnings.iter().take(MOST) {
        let kept: String = warning.replace('`', "'").chars().take(MOST_CHARACTERS).collect();
        writeln!(out, "\n**Warning:** {}", code(&kept))?;
    }
    match warnings.len().saturating_sub(MOST) {
        0 => Ok(()),
        more => writeln!(
            out,
            "\n{}; `{}` lists them all.",
            counted(more, "more warning"),
            as_json(rendering)
        ),
    }
}
