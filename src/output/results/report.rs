//! What a profile shows: its tree, its outliers, its ranked fields or its values.

use std::io::{self, Write};

use super::sizes::{size_cells, size_columns};
use super::{common, hint, outliers, timeline};
use crate::base::error::{Error, Result};
use crate::base::memory::require_room_for_paths;
use crate::base::path::DAMAGED;
use crate::base::remark::{Remark, Remarks, remark};
use crate::base::setting::Setting;
use crate::count::plan::is_timeline;
use crate::output::cells::TextTables;
use crate::output::document::{
    Block, ColumnKind, Document, Space, Table, Text, TextStyle, columns, count, quote, words,
};
use crate::output::format::Format;
use crate::output::rendering::{Render, Rendering};
use crate::output::view::{self, Line, View};
use crate::output::{csv, html, markdown, pprof, terminal};
use crate::profile::values::{ValueTable, window_sort_key};
use crate::profile::{Origin, Profile, ROOT, Sizes, TypeKind, ranking};
use crate::store;

impl Render for Profile {
    const FORMATS: &[Format] = &[
        Format::Pprof,
        Format::Tree,
        Format::Top,
        Format::Json,
        Format::Csv,
        Format::Markdown,
        Format::Html,
        Format::Sizes,
    ];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        require_room_for_paths(self.rows.len())?;
        if !self.has_histograms && matches!(rendering.format, Format::Pprof | Format::Sizes) {
            let message = "a JSON report holds too little for a pprof or a saved profile; give the input itself";
            return Err(Error::usage(message));
        }
        let mut warnings = rendering.common_warnings(self)?;
        let is_narrowed = rendering.rows.is_some() || rendering.focus.is_some();
        if rendering.format == Format::Sizes && is_narrowed {
            let settings = remark![Setting::Rows, " and ", Setting::Focus];
            let start = "a saved profile holds every row, so ";
            warnings.push(remark![start, settings, " have no effect on it"]);
        }
        if let Some(focus) = common::unmatched_focus(&self.rows, rendering) {
            warnings.push(self.no_match(focus, Setting::Focus));
        }
        // Warn if the depth is too small for a timeline, unless a stored report already holds that
        // warning. The tree and Markdown formats have a paragraph about it instead.
        if !matches!(rendering.format, Format::Tree | Format::Markdown)
            && let Some(remark) = timeline::depth_remark(self)
            && !warnings.iter().any(|warning| rendering.word(warning) == rendering.word(&remark))
        {
            warnings.push(remark);
        }
        Ok(warnings)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = common::worded_warnings(self, rendering)?;
        let build = |space| overview(self, rendering, space);
        match rendering.format {
            Format::Tree => terminal::write_fitting(build, &warnings, rendering, out),
            Format::Top => {
                let build = |space| top(self, rendering, space);
                terminal::write_fitting(build, &warnings, rendering, out)
            }
            Format::Markdown => markdown::write(build(Space::Comment), &warnings, rendering, out),
            Format::Csv => csv::write(every_path(self, &View::for_programs(self, rendering)), out),
            Format::Json => {
                let rows = Vec::from_iter(View::for_programs(self, rendering).rows());
                store::report::write(self, &rows, warnings, out)
            }
            Format::Html => html::report(self, &warnings, rendering, out),
            Format::Pprof => pprof::write(self, &warnings, rendering, out),
            Format::Sizes => self.save(out),
        }
    }
}

impl Profile {
    /// Writes a gzipped pprof in the layout of Perfetto's `protoprofile`.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        common::write_buffered(self, Format::Pprof, out)
    }

    /// Writes the JSON report, which can be a side of a diff or the baseline of a check.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        common::write_buffered(self, Format::Json, out)
    }

    /// The tables of values, or `None` if the profile is not split by a key.
    pub fn values(&self, rendering: &Rendering) -> Option<TextTables> {
        if self.options.by.is_empty() {
            return None;
        }
        Some(TextTables::of(top(self, rendering, Space::UNLIMITED)))
    }
}

/// What the tree and Markdown formats show: the outliers if they were asked for, or else a
/// timeline, the tree of paths, or both.
fn overview<'r>(profile: &'r Profile, rendering: &Rendering, mut space: Space) -> Document<'r> {
    let mut document = common::document_about("of", profile);
    if let Some(largest) = &profile.largest {
        let shown = &largest[..space.rows_for_each(largest.len(), 1)];
        document.blocks.extend(outliers::blocks(profile, shown));
        return document;
    }
    if let Some(remark) = timeline::depth_remark(profile) {
        let sentence = format!("Not every byte is in its window: {}.", rendering.word(&remark));
        document.blocks.push(Block::Paragraph(words(sentence).in_style(TextStyle::Yellow)));
    }
    // The timeline takes the place of the tree, unless a focus or a depth asks for fields.
    let mut has_tree = true;
    if rendering.focus.is_none()
        && let Some(timeline) = profile.timeline()
        && !timeline.windows.is_empty()
    {
        has_tree = profile.options.depth.is_some();
        if has_tree {
            space = space.half();
        } else {
            document.next_steps.extend(timeline::next_step(profile, &timeline));
        }
        document.blocks.push(Block::Table(timeline::table(profile, &timeline, rendering, space)));
    }
    if has_tree {
        add_tree(&mut document, profile, rendering, space);
        document.next_steps = hint::for_profile(profile);
    }
    document.notes.extend(cost_note(profile, rendering));
    document
}

fn add_tree<'r>(
    document: &mut Document<'r>,
    profile: &'r Profile,
    rendering: &Rendering,
    space: Space,
) {
    let (view, closed_note) = common::view_for(profile, rendering, space);
    if view.rows().any(|row| profile.rows[row].type_kind == TypeKind::GuessedMessage) {
        let note = "A number is a field that no schema names; message? is a guess.";
        document.notes.push(note.into());
    }
    document.notes.extend(closed_note);
    if profile.is_partial {
        document.notes.push("The report was saved without some of its rows.".into());
    }
    let figures: &[&str] = match space {
        Space::Comment => &["count", "min", "median", "max"],
        // Beside a cost, a screen has no room for the sizes of payloads.
        Space::Screen { .. } if profile.cost.is_some() => &["count"],
        Space::Screen { .. } => &["count", "min", "med", "max"],
    };
    let columns = size_columns(profile, figures, words(common::line_heading(space)), space);
    let name_column = columns.len() - 1;
    let rows = view.lines.into_iter().map(move |line| {
        let sizes = profile.rows.sum(line.rows());
        let mut row = size_cells(profile, sizes, profile.measured_bytes(ROOT));
        row.push(count(sizes.count));
        if let Line::Row { row: id, .. } = line {
            let payloads = profile.rows[id].payloads.figures();
            row.extend([payloads.min, payloads.median, payloads.max].map(count));
        }
        // This pads a `(5 more)` line with blanks, or drops the figures that have no column.
        row.resize(name_column, Text::default());
        row.push(line_name(profile, &line, space));
        row
    });
    document.blocks.push(Block::Table(Table::new(columns, rows)));
}

/// An unknown field is yellow, and has its guessed type after its name. Damage is red.
fn line_name(profile: &Profile, line: &Line, space: Space) -> Text {
    let name = |suffix| common::line_name(&profile.rows, line, suffix, space);
    let Line::Row { row, .. } = *line else { return name(Text::default()) };
    let row = &profile.rows[row];
    if row.origin == Origin::Unknown {
        name(words(" (").and(quote(&*row.type_name)).and(words(")"))).in_style(TextStyle::Yellow)
    } else if row.is_extra(DAMAGED) {
        name(Text::default()).in_style(TextStyle::Red)
    } else {
        name(Text::default())
    }
}

/// A ranking of the fields, each summed over all its paths. A profile that is split gets a ranking
/// of the values of each key instead.
fn top<'r>(profile: &Profile, rendering: &Rendering, space: Space) -> Document<'r> {
    let mut document = common::document_about("of", profile);
    if profile.options.by.is_empty() {
        document.blocks.push(Block::Table(fields_table(profile, rendering, space)));
        let note = "A message counts only its headers here, so the rows add up to the whole.";
        document.notes.push(note.into());
    } else {
        let tables = profile.value_tables(rendering.focus.as_ref());
        if tables.iter().any(|table| table.rows.overlap()) {
            document.notes.push(common::OVERLAP_NOTE.into());
        }
        let table_count = tables.len();
        for table in tables {
            let limit = space.rows_for_each(
                view::rows_per_level(rendering, is_timeline(table.key)),
                table_count,
            );
            document.blocks.push(Block::Table(values_table(profile, table, limit)));
        }
    }
    document.notes.extend(cost_note(profile, rendering));
    document
}

fn fields_table<'r>(profile: &Profile, rendering: &Rendering, space: Space) -> Table<'r> {
    let for_each_file = false;
    let fields = ranking::fields(profile, rendering.focus.as_ref(), for_each_file);
    let (shown, others) =
        fields.split_at(space.rows_for_each(rendering.shown_rows(), 1).min(fields.len()));
    let mut rows = Vec::new();
    for field in shown {
        let mut row = size_cells(profile, field.sizes, profile.measured_bytes(ROOT));
        row.extend([count(field.sizes.count), count(field.paths), quote(field.name(profile))]);
        rows.push(row);
    }
    if !others.is_empty() {
        let sizes = others.iter().map(|field| field.sizes).sum();
        rows.push(sum_row(profile, sizes, common::more_rows(others.len(), Space::UNLIMITED)));
    }
    let columns = size_columns(profile, &["count", "paths"], words("field"), Space::UNLIMITED);
    Table::new(columns, rows)
}

fn values_table<'r>(profile: &Profile, table: ValueTable, limit: usize) -> Table<'r> {
    let are_windows = is_timeline(table.key);
    let mut shown = table.values;
    let others = shown.split_off(limit.min(shown.len()));
    let mut full_bar = profile.measured_bytes(ROOT);
    if are_windows && !shown.is_empty() {
        // One window is a small share of the total, so the bars are scaled to the largest window.
        full_bar = shown[0].sizes.measured(profile.cost.is_some());
        shown.sort_by_key(|value| window_sort_key(value.label));
    }
    let mut rows = Vec::new();
    for value in shown {
        let mut row = size_cells(profile, value.sizes, full_bar);
        row.extend([count(value.sizes.count), count(value.paths), quote(value.label.to_string())]);
        rows.push(row);
    }
    if !others.is_empty() {
        let sizes = table.rows.sum(others.iter().map(|value| value.label));
        rows.push(sum_row(profile, sizes, common::more_rows(others.len(), Space::UNLIMITED)));
    }
    if table.outside_values.bytes > 0 {
        rows.push(sum_row(profile, table.outside_values, common::without_key(table.key)));
    }
    let columns = size_columns(profile, &["count", "paths"], quote(table.key), Space::UNLIMITED);
    Table::new(columns, rows)
}

/// A row of a ranking that sums others up, and so has no count and no number of paths.
fn sum_row(profile: &Profile, sizes: Sizes, name: Text) -> Vec<Text> {
    let mut row = size_cells(profile, sizes, profile.measured_bytes(ROOT));
    row.extend([Text::default(), Text::default(), name]);
    row
}

/// The rows of `view`, with the columns of the JSON.
fn every_path<'r>(profile: &'r Profile, view: &'r View) -> Table<'r> {
    let mut headings =
        vec!["path", "type", "count", "bytes", "payload_bytes", "min", "median", "max"];
    if profile.cost.is_some() {
        headings.push("compressed_bytes");
    }
    let column_count = headings.len();
    let rows = profile.table(view.rows()).map(move |path| {
        let mut row = Vec::with_capacity(column_count);
        row.extend([quote(path.path), quote(path.type_name)]);
        let figures = [path.count, path.bytes, path.payload_bytes, path.min, path.median, path.max];
        row.extend(figures.map(count));
        row.extend(path.compressed_bytes.map(count));
        row
    });
    Table::new(columns(ColumnKind::Figure, &headings), rows)
}

/// What to know about compressed sizes, or how to get them if they would matter.
fn cost_note(profile: &Profile, rendering: &Rendering) -> Option<String> {
    let note = if profile.cost.is_some() {
        let caveat = "A compressed share is not a saving, since matches cross fields. ";
        remark![caveat, "To measure one, use ", Setting::Trim, "."]
    } else {
        let offer = "These are raw sizes. See what each field costs compressed with ";
        remark![offer, Setting::Cost.with(profile.codec_found?)]
    };
    Some(rendering.word(&note))
}
