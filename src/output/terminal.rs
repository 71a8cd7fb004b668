//! Aligned columns, bars and colour. Numbers come first and the name last, so that a long name
//! never pushes the numbers out of line.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const BAR_CELLS: usize = 6;
/// A name keeps at least this many columns, however narrow the terminal.
const MIN_NAME_COLUMNS: usize = 16;
/// The command, a note on standard error and the next prompt share the window with a result.
const OTHER_LINES: usize = 3;

/// The window that text is written for. The default is a pipe or a file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terminal {
    /// Whether text has colours.
    pub has_color: bool,
    /// The width of the window. Without one, nothing is shortened.
    pub columns: Option<usize>,
    /// The height of the window. With one, a tree has as many rows as fit it.
    pub lines: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ink {
    Plain,
    Bold,
    Faint,
    Red,
    Green,
    Yellow,
    Blue,
}

impl Terminal {
    pub(super) fn paint(self, ink: Ink, text: &str) -> String {
        let style = match ink {
            _ if !self.has_color || text.is_empty() => Style::new(),
            Ink::Plain => Style::new(),
            Ink::Bold => Style::new().bold(),
            Ink::Faint => Style::new().dimmed(),
            Ink::Red => AnsiColor::Red.on_default(),
            Ink::Green => AnsiColor::Green.on_default(),
            Ink::Yellow => AnsiColor::Yellow.on_default(),
            Ink::Blue => AnsiColor::Blue.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    /// Writes what `render` does with the most room for rows that lets all of it fit the window.
    /// The room is `None` where there is no window.
    pub(super) fn fit(
        self,
        out: &mut dyn Write,
        render: impl Fn(Option<usize>, Self, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let Some((columns, lines)) = self.columns.zip(self.lines) else {
            return render(None, self, out);
        };
        let height = lines.saturating_sub(OTHER_LINES);
        let mut room = height;
        while room > 0 {
            let mut trial = Vec::new();
            render(Some(room), Self { has_color: false, ..self }, &mut trial)?;
            let wrapped = |line: &str| line.width().div_ceil(columns.max(1)).max(1);
            let used: usize = String::from_utf8_lossy(&trial).lines().map(wrapped).sum();
            if used <= height {
                break;
            }
            room = room.saturating_sub(used - height);
        }
        render(Some(room), self, out)
    }
}

/// A bar of a fixed width, filled to `fraction`.
pub fn bar(fraction: f64) -> String {
    let eighths = (fraction.clamp(0.0, 1.0) * (8 * BAR_CELLS) as f64).round() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    format!("{:BAR_CELLS$}", "█".repeat(eighths / 8) + tip)
}

pub type Cell = (Ink, String);

pub struct Table {
    /// The last cell of a row is its name, with the level that it is indented to.
    rows: Vec<(Vec<Cell>, usize, Cell)>,
}

impl Table {
    pub fn new(headings: &[&str], name: &str) -> Self {
        let heading = |text: &str| (Ink::Faint, text.to_owned());
        Self { rows: vec![(headings.iter().map(|text| heading(text)).collect(), 0, heading(name))] }
    }

    /// Missing cells at the end are blank.
    pub fn push(&mut self, cells: impl IntoIterator<Item = Cell>, level: usize, name: Cell) {
        self.rows.push((cells.into_iter().collect(), level, name));
    }

    pub fn write(&self, terminal: Terminal, out: &mut dyn Write) -> io::Result<()> {
        let width_of = |column| {
            let cells = self.rows.iter().filter_map(|(cells, ..)| cells.get(column));
            cells.map(|(_, text): &Cell| text.width()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.rows[0].0.len()).map(width_of).collect();
        let used = widths.iter().map(|width| width + 1).sum::<usize>() + 1;
        let room = terminal
            .columns
            .map_or(usize::MAX, |all| all.saturating_sub(used).max(MIN_NAME_COLUMNS));
        for (cells, level, (ink, name)) in &self.rows {
            for (column, width) in widths.iter().enumerate() {
                let (ink, text) =
                    cells.get(column).map_or((Ink::Plain, ""), |(ink, text)| (*ink, text));
                write!(out, "{}{} ", " ".repeat(width - text.width()), terminal.paint(ink, text))?;
            }
            let indent = (2 * level).min(room - MIN_NAME_COLUMNS / 2);
            let name = terminal.paint(*ink, &shortened(name, room - indent));
            writeln!(out, " {}{name}", " ".repeat(indent))?;
        }
        Ok(())
    }
}

/// `text` in `columns`, without its middle if need be: names differ at either end.
fn shortened(text: &str, columns: usize) -> String {
    fn fitting(characters: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
        let fits = |character: &char| {
            let left = room.checked_sub(character.width().unwrap_or(0));
            room = left.unwrap_or(0);
            left.is_some()
        };
        characters.take_while(fits).collect()
    }
    if text.width() <= columns {
        return text.to_owned();
    }
    let head = fitting(text.chars(), columns / 2);
    let tail = fitting(text.chars().rev(), (columns - 1) / 2);
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_fits_the_terminal_and_a_pipe_loses_nothing() {
        let mut table = Table::new(&["size"], "field");
        table.push([(Ink::Plain, "1 B".into())], 40, (Ink::Plain, "名前".repeat(40)));
        let written = |columns| {
            let mut out = Vec::new();
            table.write(Terminal { columns, ..Terminal::default() }, &mut out).unwrap();
            String::from_utf8(out).unwrap()
        };
        assert!(written(Some(80)).lines().all(|line| line.width() <= 80));
        assert!(written(None).contains(&"名前".repeat(40)));
    }

    #[test]
    fn rows_give_way_to_notes_that_wrap() {
        let window = Terminal { has_color: true, columns: Some(10), lines: Some(12) };
        let mut out = Vec::new();
        let render = |room: Option<usize>, terminal: Terminal, out: &mut dyn Write| {
            let rows = (terminal.paint(Ink::Red, "ten letter") + "\n").repeat(room.unwrap());
            writeln!(out, "{rows}\na note of three lines")
        };
        window.fit(&mut out, render).unwrap();
        assert_eq!(String::from_utf8(out).unwrap().matches("\x1b[31mten letter").count(), 5);
    }
}
