//! What a diff shows: the files that changed and the changes by path or by field, or else the
//! changes by value.

use std::io::{self, Write};

use super::changes::{ChangeFigures, HEADINGS, LEADING_TABLE_BYTES, signed, size_changes};
use super::{common, hint};
use crate::base::error::Result;
use crate::base::memory::require_room_for_paths;
use crate::base::path::Label;
use crate::base::remark::{Remark, Remarks};
use crate::base::setting::Setting;
use crate::base::text::with_commas;
use crate::ops::diff::{Change, Changes, Comparison, Measure, Sides, SizeChange};
use crate::output::cells::TextTables;
use crate::output::document::{
    Block, COMMENT_BYTES, Column, ColumnKind, Document, Space, Table, Text, Title, columns, count,
    grid_columns, quote, words,
};
use crate::output::format::Format;
use crate::output::phrases::unit_name;
use crate::output::rendering::{Render, Rendering};
use crate::output::view::View;
use crate::output::{csv, html, json, markdown, terminal, units};
use crate::profile::ROOT;

const MAY_BE_IN_OTHER_NOTE: &str =
    "? marks a path that the other side may hold in (other), since its split was full.";
/// A pull-request comment on several files lists this many fields before its paths.
const LEADING_FIELD_ROWS: usize = 8;

impl Render for Comparison {
    const FORMATS: &[Format] =
        &[Format::Tree, Format::Top, Format::Json, Format::Csv, Format::Markdown, Format::Html];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        require_room_for_paths(self.changes.rows.len())?;
        let mut warnings = rendering.common_warnings(self)?;
        if let Some(focus) = common::unmatched_focus(&self.changes.rows, rendering) {
            warnings.push(self.profiles.new.unpacked().no_match(focus, Setting::Focus));
        }
        Ok(warnings)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        // A diff has no place for damage other than among its warnings.
        let mut warnings = common::worded_warnings(self, rendering)?;
        warnings.extend(self.remarks.damage().iter().map(|damage| format!("damaged: {damage}")));
        match rendering.format {
            Format::Tree => {
                let build = |space| tree(self, &self.changes, rendering, space);
                terminal::write_fitting(build, &warnings, rendering, out)
            }
            Format::Top if self.is_split() => {
                let build = |space| values(self, rendering, space);
                terminal::write_fitting(build, &warnings, rendering, out)
            }
            Format::Top => {
                let by_field = self.by_field(rendering.focus.as_ref());
                let build = |space| tree(self, &by_field, &rendering.without_focus(), space);
                terminal::write_fitting(build, &warnings, rendering, out)
            }
            Format::Markdown if changed_files(self).is_empty() => {
                let document = tree(self, &self.changes, rendering, Space::Comment);
                markdown::write(document, &warnings, rendering, out)
            }
            Format::Markdown => {
                let by_field = self.by_field(rendering.focus.as_ref());
                let document = comment_on_files(self, &by_field, rendering);
                markdown::write(document, &warnings, rendering, out)
            }
            Format::Csv => csv::write(every_change(self, rendering), out),
            Format::Json => json::diff(self, &warnings, rendering, out),
            Format::Html => html::diff(self, &warnings, rendering, out),
            Format::Pprof | Format::Sizes => common::unsupported_format::<Self>(rendering.format),
        }
    }
}

impl Comparison {
    /// Writes the JSON document of a diff, which also lists the files that changed.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        common::write_buffered(self, Format::Json, out)
    }

    /// The change of each value, or `None` if the sides are not split by a key.
    pub fn values(&self, rendering: &Rendering) -> Option<TextTables> {
        if !self.is_split() {
            return None;
        }
        Some(TextTables::of(values(self, rendering, Space::UNLIMITED)))
    }
}

fn changed_files(diff: &Comparison) -> &[SizeChange] {
    diff.files.as_deref().unwrap_or_default()
}

/// The files, and then the `changes`, which are those of `diff` by path or by field.
fn tree<'r>(
    diff: &Comparison,
    changes: &'r Changes,
    rendering: &Rendering,
    mut space: Space,
) -> Document<'r> {
    let mut document = document_about(diff);
    let files = changed_files(diff);
    if !files.is_empty() {
        let limit = match space {
            // Files take up to a third of a window.
            Space::Screen { rows: Some(rows) } => (rows / 3).max(1),
            Space::Screen { rows: None } | Space::Comment => rendering.shown_rows(),
        };
        document.blocks.push(files_table(diff, limit, space));
        // The files that are past the limit share one more row.
        space = space.minus_rows(files.len().min(limit.saturating_add(1)));
    }
    let heading = with_measure(words(common::line_heading(space)), diff);
    let paths = paths_table(changes, heading, rendering, space, COMMENT_BYTES, &mut document.notes);
    document.blocks.push(paths);
    document.next_steps.extend(hint::for_diff(diff));
    document
}

/// The pull-request comment for a diff of several files: a table of files, one of fields, and a
/// collapsed one of paths.
fn comment_on_files<'r>(
    diff: &'r Comparison,
    by_field: &'r Changes,
    rendering: &Rendering,
) -> Document<'r> {
    let space = Space::Comment;
    let mut document = document_about(diff);
    document.blocks.push(files_table(diff, rendering.shown_rows(), space));

    let notes = &mut document.notes;
    let mut few_fields = rendering.without_focus();
    few_fields.rows = Some(rendering.rows.unwrap_or(LEADING_FIELD_ROWS));
    let heading = with_measure(words("field, at any depth"), diff);
    let fields = paths_table(by_field, heading, &few_fields, space, LEADING_TABLE_BYTES, notes);
    document.blocks.push(fields);

    let heading = with_measure(words("path"), diff);
    // The two tables above may each have taken `LEADING_TABLE_BYTES`.
    let bytes_left = COMMENT_BYTES - 2 * LEADING_TABLE_BYTES;
    let paths = paths_table(&diff.changes, heading, rendering, space, bytes_left, notes);
    document.blocks.push(Block::Folded { summary: "By path", inner: Box::new(paths) });
    document.notes.dedup();
    document
}

fn files_table<'r>(diff: &Comparison, limit: usize, space: Space) -> Block<'r> {
    // A file's size is always raw and whole, even if those of paths are compressed or per unit.
    let heading = if diff.per.is_some() {
        "file (raw, not divided)"
    } else if diff.cost.is_some() {
        "file (raw)"
    } else {
        "file"
    };
    Block::Table(size_changes(changed_files(diff), "file", heading, limit, space))
}

/// The table of the `changes`, or a sentence if there are none. It adds to the `notes`.
fn paths_table<'r>(
    changes: &'r Changes,
    heading: Text,
    rendering: &Rendering,
    space: Space,
    max_bytes: usize,
    notes: &mut Vec<String>,
) -> Block<'r> {
    let (view, closed_note) = common::view_for(changes, rendering, space);
    if view.lines.is_empty() {
        return Block::Paragraph(words("No path changed."));
    }
    if view.lines.iter().any(|line| changes.sum(line.rows()).may_be_in_other) {
        notes.push(MAY_BE_IN_OTHER_NOTE.into());
    }
    notes.extend(closed_note);
    let rows = view.lines.into_iter().map(move |line| {
        let name = common::line_name(&changes.rows, &line, Text::default(), space);
        change_row(changes.sum(line.rows()), changes.measure, name)
    });
    Block::Table(Table { max_bytes, ..Table::new(change_columns(changes.measure, heading), rows) })
}

fn change_columns(measure: Measure, heading: Text) -> Vec<Column> {
    let mut figures = Vec::from(HEADINGS);
    if measure.is_compressed {
        figures.push("raw change");
    }
    grid_columns(&figures, heading)
}

/// The cells for [`change_columns`].
fn change_row(change: Change, measure: Measure, name: Text) -> Vec<Text> {
    let mut row = ChangeFigures::of(change, measure).row(name);
    if measure.is_compressed {
        row.insert(HEADINGS.len(), signed(ChangeFigures::of(change, measure.raw()).change));
    }
    row
}

/// A table for each key, with the change of each value over all its paths.
fn values<'r>(diff: &Comparison, rendering: &Rendering, space: Space) -> Document<'r> {
    let mut document = document_about(diff);
    let measure = diff.changes.measure;
    let mut has_overlap = false;
    let mut may_be_in_other = false;
    let tables = diff.by_value(rendering.focus.as_ref());
    let mut limited = rendering.without_focus();
    if space != Space::UNLIMITED {
        limited.rows = Some(space.rows_for_each(rendering.shown_rows(), tables.len().max(1)));
    }
    for values in tables {
        let mut rows = Vec::new();
        for line in View::for_people(&values.changes, &limited).lines {
            let change = values.sum(line.rows());
            may_be_in_other |= change.may_be_in_other;
            let name =
                common::line_name(&values.changes.rows, &line, Text::default(), Space::UNLIMITED);
            rows.push(change_row(change, measure, name));
        }
        // One more row shows the bytes that the key does not apply to, if they have changed.
        if measure.of(values.outside_values.sizes).distance() > 0 {
            rows.push(change_row(values.outside_values, measure, common::without_key(&values.key)));
        }
        if rows.is_empty() {
            let sentence = words("No value of ").and(quote(values.key)).and(words(" changed."));
            document.blocks.push(Block::Paragraph(sentence));
            continue;
        }
        has_overlap |= values.overlap();
        let columns = change_columns(measure, with_measure(quote(values.key), diff));
        document.blocks.push(Block::Table(Table::new(columns, rows)));
    }
    if has_overlap {
        document.notes.push(common::OVERLAP_NOTE.into());
    }
    if may_be_in_other {
        document.notes.push(MAY_BE_IN_OTHER_NOTE.into());
    }
    document
}

/// The files and the paths that changed, with the columns of the JSON.
fn every_change<'r>(diff: &'r Comparison, rendering: &Rendering) -> Table<'r> {
    let mut headings =
        vec!["path", "old_bytes", "new_bytes", "delta_bytes", "old_count", "new_count"];
    if diff.cost.is_some() {
        headings.extend(["old_compressed_bytes", "new_compressed_bytes"]);
    }
    let mut unit_cells = Vec::new();
    if let Some(units) = diff.changes.measure.units {
        headings.extend(["old_units", "new_units"]);
        unit_cells.extend([units.old, units.new].map(|side| words(side.number().to_string())));
    }
    let first_cells = |path: String, bytes: Sides<u64>| {
        vec![quote(path), count(bytes.old), count(bytes.new), words(bytes.delta().to_string())]
    };
    let files = changed_files(diff).iter().map(move |file| {
        let path = format!("(file){}", Label::Value(file.name.as_str().into()));
        let mut row = first_cells(path, file.bytes_or_zero());
        // A file counts once on each side that has it.
        row.extend([file.old_bytes, file.new_bytes].map(|side| count(side.is_some().into())));
        if diff.cost.is_some() {
            // A file has no compressed size of its own.
            row.extend([Text::default(), Text::default()]);
        }
        row
    });
    let mut ranked = diff.changes.ranked(rendering.focus.as_ref());
    ranked.truncate(rendering.rows_for_programs());
    let paths = ranked.into_iter().map(move |id| {
        let change = diff.change(id);
        let bytes = Sides { old: change.old_bytes, new: change.new_bytes };
        let mut row = first_cells(change.path, bytes);
        row.extend([count(change.old_count), count(change.new_count)]);
        row.extend(change.old_compressed_bytes.map(count));
        row.extend(change.new_compressed_bytes.map(count));
        row
    });
    let rows = files.chain(paths).map(move |mut row| {
        row.extend_from_slice(&unit_cells);
        row
    });
    Table::new(columns(ColumnKind::Figure, &headings), rows)
}

/// A document that has only the title so far.
fn document_about<'r>(diff: &Comparison) -> Document<'r> {
    let subject = common::subject(diff.root_type(), diff.is_mixed());
    let title = Title { subject, summary: overall_change(diff), damage: None };
    Document { topic: "change in", title: Some(title), ..Document::default() }
}

/// The summary in the title, such as `1.00 kB → 1.20 kB (+200 B, +20.0%)`.
fn overall_change(diff: &Comparison) -> String {
    let measure = diff.changes.measure;
    let total = diff.changes.rows[ROOT].data;
    let mut summary = ChangeFigures::of(total, measure).sentence();
    if let Some(basis) = diff.cost {
        let raw = ChangeFigures::of(total, measure.raw()).sentence();
        summary += &format!(" with {basis}; raw, {raw}");
    }
    if let (Some(unit), Some(counts)) = (unit_name(diff), measure.units) {
        let Sides { old, new } = counts.map(|side| {
            if side.are_nanos { units::duration(side.count) } else { with_commas(side.count) }
        });
        summary += &format!(" for each {unit}, of {old} → {new}");
    }
    let archives = diff.archive_bytes().unwrap_or_default();
    match (archives.old, archives.new) {
        (Some(old), Some(new)) => {
            let stored = ChangeFigures::between(Sides { old, new }).sentence();
            summary += &format!("; as an archive, {stored}");
        }
        (Some(old), None) => summary += &format!("; the old archive has {}", units::size(old)),
        (None, Some(new)) => summary += &format!("; the new archive has {}", units::size(new)),
        (None, None) => {}
    }
    summary
}

/// The `heading` of a table with any codec and unit, such as `field (for each second)`.
fn with_measure(heading: Text, diff: &Comparison) -> Text {
    let mut labels = Vec::new();
    if let Some(basis) = diff.cost {
        labels.push(basis.cost.to_string());
    }
    if let Some(unit) = unit_name(diff) {
        labels.push(format!("for each {unit}"));
    }
    if labels.is_empty() {
        return heading;
    }
    heading.and(words(format!(" ({})", labels.join(", "))))
}
