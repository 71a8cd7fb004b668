//! The tables of a document as plain text, for a front end that lays them out itself.

use serde::Serialize;

use super::document::{Block, Document};
use super::terminal::plain_text;

/// The tables of values by key that [`Format::Top`](crate::Format::Top) shows, cell by cell.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TextTables {
    /// A table for each key.
    pub tables: Vec<TextTable>,
    /// Sentences about the tables.
    pub notes: Vec<String>,
}

/// One of the [`TextTables`]. Its last column holds names, and a column with no heading holds bars.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TextTable {
    /// The heading of each column.
    pub headings: Vec<String>,
    /// Each row has a cell for each column.
    pub rows: Vec<Vec<String>>,
}

impl TextTables {
    pub(super) fn of(document: Document) -> Self {
        let mut all = Self::default();
        for block in document.blocks {
            all.add(block);
        }
        all.notes.extend(document.notes);
        all
    }

    fn add(&mut self, block: Block) {
        match block {
            Block::Table(table) => {
                let headings =
                    table.columns.iter().map(|column| plain_text(&column.heading)).collect();
                let rows = table.rows.map(|row| row.iter().map(plain_text).collect()).collect();
                self.tables.push(TextTable { headings, rows });
            }
            Block::Paragraph(sentence) => self.notes.push(plain_text(&sentence)),
            Block::Folded { inner, .. } => self.add(*inner),
        }
    }
}
