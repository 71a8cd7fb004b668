//! A document as text for a terminal. Figures come first and the name last, so that a long name
//! never pushes the figures out of line.

use std::borrow::Cow;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::document::{
    Block, ColumnKind, Document, Layout, NextStep, Space, Span, Table, Text, TextStyle,
};
use super::rendering::{Rendering, Terminal};
use super::units;
use crate::base::similar_warnings::fold_warnings;
use crate::base::text::printable;

const TITLE_PREFIX: &str = "Size of ";
/// A title that would be longer than this takes two lines.
const MAX_TITLE_BYTES: usize = 78;
/// The column of names is at least this wide, however narrow the terminal. Indents are capped so
/// that at least half of this width is left for the name.
const MIN_NAME_WIDTH: usize = 16;
/// The lines of the window that the typed command and the next prompt take.
const OTHER_LINES: usize = 2;

impl Terminal {
    /// `sentence` wrapped to the window's width. No line breaks between a flag and its value, or
    /// inside quotes, so that they can be copied.
    pub fn wrapped(&self, sentence: &str) -> String {
        let Some(columns) = self.columns else { return sentence.to_owned() };
        let mut lines = Vec::<String>::new();
        for phrase in unbreakable_phrases(sentence) {
            match lines.last_mut() {
                Some(line) if line.width() + 1 + phrase.width() <= columns => {
                    *line += &format!(" {phrase}");
                }
                Some(_) => lines.push(format!("  {phrase}")),
                None => lines.push(phrase),
            }
        }
        lines.join("\n")
    }
}

/// The words of `sentence`. A flag with its value, and a quotation, each count as one.
fn unbreakable_phrases(sentence: &str) -> Vec<String> {
    let is_unfinished = |phrase: &str| {
        let is_flag = phrase.starts_with('-')
            && phrase.chars().all(|letter| letter == '-' || letter.is_alphabetic());
        // An apostrophe within a word opens no quotation.
        let is_quoted = phrase.starts_with('\'') || phrase.contains(" '");
        // A mark that the sentence never closes, as in the name `a"b.pb`, opens none either.
        let is_odd_in = |text: &str, mark: char| text.matches(mark).count() % 2 == 1;
        let is_open =
            |mark| is_odd_in(phrase, mark) && (mark == '\'' || !is_odd_in(sentence, mark));
        is_flag || is_open('`') || is_open('"') || (is_quoted && is_open('\''))
    };
    let mut phrases = Vec::<String>::new();
    for word in sentence.split(' ') {
        match phrases.last_mut() {
            Some(phrase) if is_unfinished(phrase) => *phrase += &format!(" {word}"),
            _ => phrases.push(word.to_owned()),
        }
    }
    phrases
}

/// Writes the document that `build` makes, with as many rows as fit the window. The height of the
/// title and the notes is not known beforehand, so this renders into a buffer with fewer and fewer
/// rows until the text fits.
pub fn write_fitting<'r>(
    build: impl Fn(Space) -> Document<'r>,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Terminal { columns, lines, .. } = rendering.terminal;
    // Without a window, or with a number of rows that was asked for, there is nothing to fit.
    let (Some(columns), Some(lines), None) = (columns, lines, rendering.rows) else {
        return write(build(Space::UNLIMITED), warnings, rendering, out);
    };
    let mut without_color = rendering.clone();
    without_color.terminal.has_color = false;
    let height = lines.saturating_sub(OTHER_LINES);
    let mut rows = height;
    while rows > 0 {
        let mut trial = Vec::new();
        write(build(Space::Screen { rows: Some(rows) }), warnings, &without_color, &mut trial)?;
        let height_of = |line: &str| line.width().div_ceil(columns.max(1)).max(1);
        let used: usize = String::from_utf8_lossy(&trial).lines().map(height_of).sum();
        if used <= height {
            break;
        }
        rows = rows.saturating_sub(used - height);
    }
    write(build(Space::Screen { rows: Some(rows) }), warnings, rendering, out)
}

pub fn write(
    document: Document,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut printer = Printer { terminal: rendering.terminal, out };
    let mut notes = Vec::new();
    if let Some(title) = document.title {
        let subject = plain_text(&title.subject);
        let summary = title.summary.trim_end_matches('.');
        let room = MAX_TITLE_BYTES
            .min(rendering.terminal.columns.unwrap_or(usize::MAX).saturating_sub(": ".len()));
        let is_long = TITLE_PREFIX.len() + subject.len() + summary.len() > room;
        let gap = if is_long { '\n' } else { ' ' };
        let summary = rendering.terminal.wrapped(summary);
        writeln!(
            printer.out,
            "{TITLE_PREFIX}{}:{gap}{summary}\n",
            printer.paint(TextStyle::Bold, &subject)
        )?;
        notes.extend(title.damage);
    }
    for (index, block) in document.blocks.into_iter().enumerate() {
        if index > 0 {
            writeln!(printer.out)?;
        }
        printer.block(block)?;
    }
    notes.extend(document.notes);
    printer.footnotes(TextStyle::Faint, &notes)?;
    if !rendering.hides_warnings {
        let warnings = fold_warnings(warnings);
        let lines = warnings.iter().map(|warning| format!("Warning: {}", printable(warning)));
        printer.footnotes(TextStyle::Plain, &Vec::from_iter(lines))?;
    }
    printer.next_steps(&document.next_steps, rendering)
}

/// `text` without its colour. It has line breaks only between the items of a list.
pub fn plain_text(text: &Text) -> String {
    let mut plain = String::new();
    for span in &text.spans {
        match span {
            Span::Words(words) | Span::Stressed(words) => plain += words,
            Span::Quote(input) => plain += &printable(input),
            Span::Count(number) => plain += &units::compact(*number),
            Span::Break => plain += "\n",
        }
    }
    plain
}

/// A cell of a grid. Its fields are compact, since all cells are kept until the widths are known.
struct GridCell {
    text: Box<str>,
    width: u32,
    level: u16,
    text_style: TextStyle,
}

impl GridCell {
    fn new(text: &Text) -> Self {
        let plain = plain_text(text);
        let level = u16::try_from(text.level).unwrap_or(u16::MAX);
        Self { width: plain.width() as u32, text: plain.into(), level, text_style: text.text_style }
    }
}

struct Printer<'o> {
    terminal: Terminal,
    out: &'o mut dyn Write,
}

impl Printer<'_> {
    fn paint<'t>(&self, text_style: TextStyle, text: &'t str) -> Cow<'t, str> {
        if !self.terminal.has_color || text.is_empty() {
            return text.into();
        }
        let style = match text_style {
            TextStyle::Plain => Style::new(),
            TextStyle::Bold => Style::new().bold(),
            TextStyle::Faint => Style::new().dimmed(),
            TextStyle::Red => AnsiColor::Red.on_default(),
            TextStyle::Green => AnsiColor::Green.on_default(),
            TextStyle::Yellow => AnsiColor::Yellow.on_default(),
            TextStyle::Blue => AnsiColor::Blue.on_default(),
        };
        format!("{style}{text}{style:#}").into()
    }

    fn line(&mut self, text: &Text) -> io::Result<()> {
        writeln!(
            self.out,
            "{}",
            self.paint(text.text_style, &self.terminal.wrapped(&plain_text(text)))
        )
    }

    fn block(&mut self, block: Block) -> io::Result<()> {
        match block {
            Block::Paragraph(paragraph) => self.line(&paragraph),
            Block::Folded { inner, .. } => self.block(*inner),
            Block::Table(mut table) => {
                let conclusion = table.conclusion.take();
                match table.layout {
                    Layout::Grid => self.grid(table, self.terminal.columns)?,
                    Layout::GridOfWholeNames => self.grid(table, None)?,
                    Layout::Entries { gap, indent } => self.entries(table, gap, indent)?,
                }
                match conclusion {
                    Some(conclusion) => self.line(&conclusion),
                    None => Ok(()),
                }
            }
        }
    }

    fn grid(&mut self, table: Table, window_width: Option<usize>) -> io::Result<()> {
        // Each column of figures is as wide as its widest cell, and the names get what is left.
        let mut widths = vec![0; table.columns.len() - 1];
        let headings =
            table.columns.into_iter().map(|column| column.heading.in_style(TextStyle::Faint));
        let mut rows = Vec::new();
        for row in [Vec::from_iter(headings)].into_iter().chain(table.rows) {
            let row = Vec::from_iter(row.iter().map(GridCell::new));
            for (width, cell) in widths.iter_mut().zip(&row) {
                *width = (*width).max(cell.width as usize);
            }
            rows.push(row);
        }
        // A space follows each figure, and one more comes before the name.
        let figures_width = widths.iter().sum::<usize>() + widths.len() + 1;
        let room = window_width.unwrap_or(usize::MAX).saturating_sub(figures_width);
        let room = room.max(MIN_NAME_WIDTH);
        for row in rows {
            for (width, cell) in widths.iter().zip(&row) {
                let padding = " ".repeat(width - cell.width as usize);
                write!(self.out, "{padding}{} ", self.paint(cell.text_style, &cell.text))?;
            }
            let name = &row[widths.len()];
            let indent = (2 * usize::from(name.level)).min(room - MIN_NAME_WIDTH / 2);
            let short = shortened(&name.text, room - indent);
            let painted = self.paint(name.text_style, &short);
            writeln!(self.out, " {}{painted}", " ".repeat(indent))?;
        }
        Ok(())
    }

    /// Writes each row as [`Layout::Entries`] says: its names side by side, and each line of its
    /// details beneath them.
    fn entries(&mut self, table: Table, gap: &str, indent: usize) -> io::Result<()> {
        let margin = format!("\n{}", " ".repeat(indent));
        let mut indented = self.terminal;
        indented.columns = indented.columns.map(|columns| columns.saturating_sub(indent));
        for row in table.rows {
            let mut used_width = 0;
            for (column, cell) in table.columns.iter().zip(&row) {
                for line in plain_text(cell).lines() {
                    let needed = used_width + gap.len() + line.width();
                    let fits = self.terminal.columns.is_none_or(|columns| needed <= columns);
                    // A name that does not fit gets a new line, if that gives it more room.
                    if column.kind == ColumnKind::Detail || (!fits && used_width > indent) {
                        write!(self.out, "{margin}")?;
                        used_width = indent;
                    } else if used_width > 0 {
                        write!(self.out, "{gap}")?;
                        used_width += gap.len();
                    }
                    let lines = indented.wrapped(line).replace('\n', &margin);
                    write!(self.out, "{}", self.paint(cell.text_style, &lines))?;
                    used_width += line.width();
                }
            }
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn footnotes(&mut self, text_style: TextStyle, lines: &[String]) -> io::Result<()> {
        if !lines.is_empty() {
            writeln!(self.out)?;
        }
        for line in lines {
            writeln!(self.out, "{}", self.paint(text_style, &self.terminal.wrapped(line)))?;
        }
        Ok(())
    }

    /// If the run can be repeated, the best step comes last, as a whole command.
    fn next_steps(&mut self, steps: &[NextStep], rendering: &Rendering) -> io::Result<()> {
        let mut sentences = Vec::new();
        for NextStep { lead, settings } in steps {
            sentences.push(printable(&format!("{lead} with {}", rendering.word(settings))));
        }
        let (Some(best), Some(rerun)) = (steps.first(), &rendering.rerun) else {
            return self.footnotes(TextStyle::Faint, &sentences);
        };
        sentences.remove(0);
        sentences.push(printable(&format!("{}:", best.lead)));
        self.footnotes(TextStyle::Faint, &sentences)?;
        let command = format!("{rerun} {}", rendering.word(&best.settings));
        writeln!(self.out, "  {}", printable(&command))
    }
}

/// `text` cut to `width`. The middle is dropped, since similar names differ at their start or end.
fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let head = take_width(text.chars(), width / 2);
    let reversed_tail = take_width(text.chars().rev(), (width - 1) / 2);
    format!("{head}…{}", String::from_iter(reversed_tail.chars().rev()))
}

fn take_width(characters: impl Iterator<Item = char>, width: usize) -> String {
    let mut taken = String::new();
    let mut used = 0;
    for character in characters {
        used += character.width().unwrap_or(0);
        if used > width {
            break;
        }
        taken.push(character);
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Format;
    use crate::output::document::{grid_columns, quote, words};

    /// A table with as many rows of this `name` as there is space for, and a long note.
    fn written(name: &Text, terminal: Terminal) -> String {
        let build = |space| {
            let Space::Screen { rows } = space else { unreachable!() };
            let rows = vec![vec![words("1 B"), name.clone()]; rows.unwrap_or(1)];
            let table = Table::new(grid_columns(&["size"], words("field")), rows);
            let notes = vec!["a note that takes three lines of 20 columns".into()];
            Document { blocks: vec![Block::Table(table)], notes, ..Document::default() }
        };
        let rendering = Rendering { terminal, ..Rendering::new(Format::Tree) };
        let mut out = Vec::new();
        write_fitting(build, &[], &rendering, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_row_fits_the_terminal_and_a_pipe_loses_nothing() {
        let name = quote("名前".repeat(40)).at_level(40);
        let window = Terminal { columns: Some(80), ..Terminal::default() };
        assert!(written(&name, window).lines().all(|line| line.width() <= 80));
        assert!(written(&name, Terminal::default()).contains(&"名前".repeat(40)));
    }

    #[test]
    fn a_sentence_breaks_between_what_can_be_copied() {
        let window = Terminal { columns: Some(20), ..Terminal::default() };
        let wrapped = window.wrapped("the input's cure is --drop 'a b' or `cut -f 2`");
        assert_eq!(wrapped, "the input's cure is\n  --drop 'a b' or\n  `cut -f 2`");
    }

    #[test]
    fn rows_give_way_to_notes_that_wrap() {
        let window = Terminal { has_color: true, columns: Some(20), lines: Some(12) };
        let shown = written(&words("fourteen chars").in_style(TextStyle::Red), window);
        assert_eq!(shown.matches("\x1b[31mfourteen chars").count(), 5);
    }
}
