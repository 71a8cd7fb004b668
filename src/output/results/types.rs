//! What a list of types shows: their names or, with an input, how well each fits it.

use std::io::{self, Write};

use super::common;
use crate::base::remark::Remarks;
use crate::ops::types::TypeList;
use crate::output::document::{
    Block, Document, Layout, Space, Table, Text, TextStyle, count, grid_columns, quote, words,
};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::{json, terminal, units};

impl Render for TypeList {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = common::worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Tree => {
                let build = |space| document(self, rendering, space);
                terminal::write_fitting(build, &warnings, rendering, out)
            }
            Format::Json => json::types(self, &warnings, rendering, out),
            Format::Pprof
            | Format::Top
            | Format::Csv
            | Format::Markdown
            | Format::Html
            | Format::Sizes => common::unsupported_format::<Self>(rendering.format),
        }
    }
}

fn document<'r>(list: &'r TypeList, rendering: &Rendering, space: Space) -> Document<'r> {
    let has_scores = list.types.iter().any(|listed| listed.score.is_some());
    let table = if has_scores {
        ranking(list, space.rows_for_each(rendering.shown_rows(), 1))
    } else {
        names(list, rendering)
    };
    Document { blocks: vec![Block::Table(table)], ..Document::default() }
}

fn names<'r>(list: &'r TypeList, rendering: &Rendering) -> Table<'r> {
    let shown = list.types.iter().take(rendering.rows_for_programs());
    let rows = shown.map(|listed| vec![quote(&*listed.name)]);
    let layout = Layout::Entries { gap: "", indent: 0 };
    Table { layout, ..Table::new(grid_columns(&[], words("type")), rows) }
}

fn ranking<'r>(list: &TypeList, limit: usize) -> Table<'r> {
    let mut rows = Vec::new();
    for listed in &list.types {
        let Some(score) = listed.score else { continue };
        let fits = if score.fits {
            words("yes").in_style(TextStyle::Green)
        } else {
            words("no").in_style(TextStyle::Faint)
        };
        let against = words(units::share(score.against, score.known));
        rows.push(vec![fits, count(score.fields as u64), against, quote(&*listed.name)]);
    }
    let others = rows.split_off(limit.min(rows.len()));
    if !others.is_empty() {
        let name = common::more_rows(others.len(), Space::UNLIMITED);
        rows.push(vec![Text::default(), Text::default(), Text::default(), name]);
    }
    let columns = grid_columns(&["fits", "fields", "against"], words("type"));
    Table { layout: Layout::GridOfWholeNames, ..Table::new(columns, rows) }
}
