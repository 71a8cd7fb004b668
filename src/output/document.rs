//! What a result shows: a title, tables and notes. The terminal, Markdown and CSV write this model.

use crate::base::remark::Remark;

/// The space that a document is built for, which decides how much it holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    /// A terminal, a pipe or a file. If it must fit a terminal's height, all tables share `rows`.
    Screen { rows: Option<usize> },
    /// A pull-request comment, which is wide, cannot indent a tree, and is limited in bytes.
    Comment,
}

impl Space {
    /// A screen with no limit on rows, such as a pipe.
    pub const UNLIMITED: Self = Self::Screen { rows: None };

    /// What is left of the space after `taken` rows.
    pub fn minus_rows(self, taken: usize) -> Self {
        let Self::Screen { rows: Some(rows) } = self else { return self };
        Self::Screen { rows: Some(rows.saturating_sub(taken)) }
    }

    /// How many of the `wanted` rows each of `tables` tables has room for.
    pub fn rows_for_each(self, wanted: usize, tables: usize) -> usize {
        let Self::Screen { rows: Some(rows) } = self else { return wanted };
        wanted.min((rows / tables).max(1))
    }

    pub fn half(self) -> Self {
        let Self::Screen { rows: Some(rows) } = self else { return self };
        Self::Screen { rows: Some(rows / 2) }
    }
}

#[derive(Default)]
pub struct Document<'r> {
    /// The words between "Size" and the subject in a Markdown heading, such as `change in`.
    pub topic: &'static str,
    pub title: Option<Title>,
    pub blocks: Vec<Block<'r>>,
    /// Sentences that explain the tables. They never quote the input.
    pub notes: Vec<String>,
    /// The commands to suggest next, best first. Only a terminal shows them.
    pub next_steps: Vec<NextStep>,
}

pub struct Title {
    /// The type of the messages, or what they are called if they have none.
    pub subject: Text,
    pub summary: String,
    /// A sentence on how damaged the input is.
    pub damage: Option<String>,
}

pub enum Block<'r> {
    Table(Table<'r>),
    Paragraph(Text),
    /// A block that Markdown hides until its `summary` is clicked.
    Folded {
        summary: &'static str,
        inner: Box<Block<'r>>,
    },
}

/// A command to suggest. `lead` begins the sentence that suggests it, such as `See the largest`,
/// and `settings` are the options to add to the current command.
pub struct NextStep {
    pub lead: String,
    pub settings: Remark,
}

pub struct Table<'r> {
    pub columns: Vec<Column>,
    /// Each row has a cell for each column. Rows are made while they are written, since there may
    /// be a million.
    pub rows: Box<dyn Iterator<Item = Vec<Text>> + 'r>,
    pub layout: Layout,
    /// A sentence that sums the rows up. A terminal puts it last, and Markdown puts it first.
    pub conclusion: Option<Text>,
    /// The limit on the size of the rows in Markdown, unless all rows are asked for.
    pub max_bytes: usize,
}

/// A GitHub comment holds 65,536 characters, and a document's tables share this many.
pub const COMMENT_BYTES: usize = 50_000;

impl<'r> Table<'r> {
    pub fn new(
        columns: Vec<Column>,
        rows: impl IntoIterator<Item = Vec<Text>, IntoIter: 'r>,
    ) -> Self {
        Self {
            columns,
            rows: Box::new(rows.into_iter()),
            layout: Layout::Grid,
            conclusion: None,
            max_bytes: COMMENT_BYTES,
        }
    }
}

/// How a terminal lays out a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Aligned figures, and then one name, which is shortened to fit the window.
    Grid,
    /// A grid whose names are never shortened, since they are there to be copied.
    GridOfWholeNames,
    /// An entry of several lines for each row, and no headings. The `gap` comes before each name,
    /// and details have this `indent`.
    Entries { gap: &'static str, indent: usize },
}

pub struct Column {
    pub heading: Text,
    pub kind: ColumnKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ColumnKind {
    Figure,
    /// A picture of a figure, which only a terminal shows.
    Bar,
    Name,
    /// Sentences, which a terminal puts on lines of their own.
    Detail,
}

/// Columns of one `kind`. Their `headings` never quote the input.
pub fn columns(kind: ColumnKind, headings: &[&str]) -> Vec<Column> {
    headings.iter().map(|&heading| Column { heading: words(heading), kind }).collect()
}

/// The columns of a grid: one for each heading in `figures`, then a column of names.
pub fn grid_columns(figures: &[&str], name: Text) -> Vec<Column> {
    let mut all = columns(ColumnKind::Figure, figures);
    all.push(Column { heading: name, kind: ColumnKind::Name });
    all
}

/// The text of a cell or a paragraph. The default is blank.
#[derive(Clone, Default)]
pub struct Text {
    pub spans: Vec<Span>,
    pub text_style: TextStyle,
    /// How many levels a name is indented in a tree.
    pub level: usize,
}

#[derive(Clone)]
pub enum Span {
    /// The program's own words, which are written as they are.
    Words(String),
    /// The program's own words, which Markdown shows in bold.
    Stressed(String),
    /// Text from the input or the user. Each format escapes it, so that it cannot act as markup.
    Quote(String),
    /// A number, which each format writes in its own way.
    Count(u64),
    /// The end of one item of a list.
    Break,
}

/// The colour of a text in a terminal.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum TextStyle {
    #[default]
    Plain,
    Bold,
    Faint,
    Red,
    Green,
    Yellow,
    Blue,
}

pub fn words(words: impl Into<String>) -> Text {
    Text::of(Span::Words(words.into()))
}

pub fn stressed(words: impl Into<String>) -> Text {
    Text::of(Span::Stressed(words.into()))
}

pub fn quote(input: impl Into<String>) -> Text {
    Text::of(Span::Quote(input.into()))
}

pub fn count(number: u64) -> Text {
    Text::of(Span::Count(number))
}

/// A terminal gives each of the `items` a line, and Markdown puts commas between them.
pub fn list(items: Vec<Text>) -> Text {
    let spans = Vec::from_iter(items.into_iter().map(|item| item.spans)).join(&Span::Break);
    Text { spans, ..Text::default() }
}

impl Text {
    fn of(span: Span) -> Self {
        Self { spans: vec![span], ..Self::default() }
    }

    /// This text, and `more` after it.
    pub fn and(mut self, more: Self) -> Self {
        self.spans.extend(more.spans);
        self
    }

    pub fn in_style(self, text_style: TextStyle) -> Self {
        Self { text_style, ..self }
    }

    pub fn at_level(self, level: usize) -> Self {
        Self { level, ..self }
    }
}
