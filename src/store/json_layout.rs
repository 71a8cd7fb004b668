//! The layout of every JSON document: a line for each top-level key and for each row of a table, so
//! that saved reports diff well as text. A table is an array under a top-level key, and its rows
//! are the objects in it. Strings are made harmless in a terminal or a log.

use std::cell::Cell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::base::text;

/// The nesting depths of the document's own keys, of a table, and of the keys of a row.
const DOCUMENT: usize = 1;
const TABLE: usize = 2;
const ROW: usize = 3;

pub fn write(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::with_formatter(&mut *out, JsonLayout::default());
    document.serialize(&mut serializer)?;
    writeln!(out)
}

/// A table whose rows are made while they are written, to save memory, since deep paths are long.
/// It can be serialized only once. The `Cell` lets `serialize` take the iterator through `&self`.
pub struct LazyRows<'r, T>(Cell<Option<Box<dyn Iterator<Item = T> + 'r>>>);

impl<'r, T> LazyRows<'r, T> {
    pub fn new(rows: impl Iterator<Item = T> + 'r) -> Self {
        Self(Cell::new(Some(Box::new(rows))))
    }
}

impl<T: Serialize> Serialize for LazyRows<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.take().into_iter().flatten())
    }
}

#[derive(Default)]
struct JsonLayout {
    depth: usize,
    /// Whether the document's current key holds an array, and whether that has had a row.
    is_in_table: bool,
    has_rows: bool,
}

impl JsonLayout {
    fn is_in_row(&self) -> bool {
        self.depth == ROW && self.is_in_table
    }
}

impl Formatter for JsonLayout {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        self.is_in_table |= self.depth == TABLE;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth == TABLE {
            self.is_in_table = false;
            if std::mem::take(&mut self.has_rows) {
                out.write_all(b"\n  ")?;
            }
        }
        self.depth -= 1;
        out.write_all(b"]")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        self.has_rows |= self.is_in_row();
        out.write_all(if self.is_in_row() { b"\n    {" } else { b"{" })
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        let ending: &[u8] = if self.depth == DOCUMENT { b"\n}" } else { b"}" };
        self.depth -= 1;
        out.write_all(ending)
    }

    fn begin_object_key<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        is_first: bool,
    ) -> io::Result<()> {
        if !is_first {
            out.write_all(if self.is_in_row() { b", " } else { b"," })?;
        }
        out.write_all(if self.depth == DOCUMENT { b"\n  " } else { b"" })
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.depth == DOCUMENT || self.is_in_row() { b": " } else { b":" })
    }

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        out.write_all(text::printable(fragment).as_bytes())
    }
}
