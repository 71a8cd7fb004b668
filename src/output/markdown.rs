//! Markdown that is fit for a pull-request comment. Text from the input stands only in code spans.

use std::io::{self, Write};

use super::{units, wording};
use crate::base::text::{self, counted, grouped};
use crate::ops::advice::Advice;
use crate::ops::budget::Verdict;
use crate::ops::diff::Diff;
use crate::ops::trim::{Savings, Trim};
use crate::ops::view::{self, Line, Selection, Tree, View};
use crate::profile::{Outlier, Profile, Row};

/// How a report begins, by which a saved one is recognised.
pub const TITLE: &str = "### Size ";
/// A GitHub comment holds 65,536 characters. Only `-n 0` goes past this.
const MAX_TABLE_BYTES: usize = 50_000;

/// A code span that `text` can neither end nor break a table cell with.
fn code(text: &str) -> String {
    format!(
        "`{}`",
        text::escape(&text::printable(text), |character| matches!(character, '`' | '|'))
    )
}

fn title(
    subject: &str,
    (root_type, is_mixed): (Option<&str>, bool),
    summary: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let root = root_type.map_or(wording::untyped(is_mixed).into(), code);
    writeln!(out, "{TITLE}{subject} {root}\n\n{summary}\n")
}

fn room(selection: &Selection, usual: usize) -> usize {
    if selection.rows == Some(0) { usize::MAX } else { usual }
}

/// A heading that begins with `>` is that of a column of numbers.
fn table(
    headings: &[&str],
    mut rows: impl ExactSizeIterator<Item = Vec<String>>,
    mut room: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let names: Vec<_> = headings.iter().map(|heading| heading.trim_start_matches('>')).collect();
    let rules: Vec<_> =
        headings.iter().map(|it| if it.starts_with('>') { "--:" } else { ":--" }).collect();
    writeln!(out, "| {} |\n|{}|", names.join(" | "), rules.join("|"))?;
    while let Some(row) = rows.next() {
        let line = format!("| {} |", row.join(" | "));
        let Some(left) = room.checked_sub(line.len() + 1) else {
            let cut = counted(rows.len() + 1, "more row");
            return writeln!(
                out,
                "\n{cut} would not fit in a comment; `--format json` has them all."
            );
        };
        room = left;
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn name(tree: &impl Tree, line: &Line) -> String {
    match line {
        Line::Node { node, .. } => code(&view::path_of(tree, *node)),
        Line::Rest { nodes, .. } => match tree.parent(nodes[0]) {
            0 => format!("{} more", grouped(nodes.len() as u64)),
            parent => format!(
                "{} more in {}",
                grouped(nodes.len() as u64),
                code(&view::path_of(tree, parent))
            ),
        },
    }
}

fn closed_note(view: &View, out: &mut dyn Write) -> io::Result<()> {
    match view.has_closed_nodes() {
        true => {
            writeln!(out, "\nWhat lies beneath rows under 1% is left out; `-n 0` gives every row.")
        }
        false => Ok(()),
    }
}

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let damage =
        wording::damage(profile).map(|damage| format!(" **{damage}**")).unwrap_or_default();
    title(
        "of",
        (profile.root_type(), profile.is_mixed()),
        &format!("{}.{damage}", wording::totals(profile)),
        out,
    )?;
    let total = profile.total_bytes();
    if let Some(largest) = &profile.largest {
        let rows = largest.iter().map(|it| {
            let label =
                it.label.as_deref().map(|label| code(&text::quote(label))).unwrap_or_default();
            vec![
                units::size(it.bytes),
                code(&it.path),
                label,
                code(&it.input),
                it.offset.to_string(),
            ]
        });
        return table(
            &[">Size", "Occurrence", "Label", "Input", ">Offset"],
            rows,
            room(selection, MAX_TABLE_BYTES),
            out,
        );
    }
    let view = View::for_people(profile, selection);
    let rows = view.lines.iter().map(|line| {
        let sum =
            |of: fn(&Row) -> u64| line.nodes().iter().map(|&node| of(&profile.rows[node])).sum();
        let bytes = sum(|row| row.bytes);
        let compressed =
            profile.compressed_bytes().map(|all| (sum(|row| row.compressed_bytes), all));
        let sizes = compressed.into_iter().chain([(bytes, total)]);
        let mut cells =
            Vec::from_iter(sizes.flat_map(|(it, all)| [units::size(it), units::share(it, all)]));
        cells.push(grouped(sum(|row| row.count)));
        cells.extend(match line {
            Line::Node { node, .. } => {
                let figures = profile.rows[*node].payloads.figures();
                [figures.min, figures.median, figures.max].map(grouped)
            }
            Line::Rest { .. } => Default::default(),
        });
        cells.push(name(profile, line));
        cells
    });
    let sizes: &[_] = match profile.cost {
        Some(_) => &[">Compressed", ">Share", ">Raw", ">Share"],
        None => &[">Size", ">Share"],
    };
    table(
        &[sizes, &[">Count", ">Min", ">Median", ">Max", "Path"]].concat(),
        rows,
        room(selection, MAX_TABLE_BYTES),
        out,
    )?;
    wording::cost_note(profile).map_or(Ok(()), |note| writeln!(out, "\n{note}"))?;
    closed_note(&view, out)
}

/// A diff of several files comes with `by_field`, and leads with the files and the fields.
pub fn diff(
    diff: &Diff,
    by_field: Option<&Diff>,
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    /// The three tables share a comment.
    const LEADING_TABLE_BYTES: usize = 5_000;
    title(
        "change in",
        (diff.root_type.as_deref(), diff.is_mixed),
        &wording::overall_change(diff),
        out,
    )?;
    let view = View::for_people(diff, selection);
    let Some((files @ [_, ..], by_field)) = diff.files.as_deref().zip(by_field) else {
        return changes(diff, &view, ("Path", room(selection, MAX_TABLE_BYTES)), out);
    };
    let rows = wording::changed_files(files, selection).into_iter();
    let rows =
        rows.map(|(cells, name)| [&cells[..], &[name.map_or_else(|rest| rest, code)]].concat());
    table(
        &[">Old", ">New", ">Change", ">Percent", "File"],
        rows,
        room(selection, LEADING_TABLE_BYTES),
        out,
    )?;
    writeln!(out)?;
    let fields =
        View::for_people(by_field, &Selection { rows: selection.rows.or(Some(8)), focus: None });
    changes(by_field, &fields, ("Field, at any depth", room(selection, LEADING_TABLE_BYTES)), out)?;
    writeln!(out, "\n<details><summary>By path</summary>\n")?;
    changes(
        diff,
        &view,
        ("Path", room(selection, MAX_TABLE_BYTES - 2 * LEADING_TABLE_BYTES)),
        out,
    )?;
    writeln!(out, "\n</details>")
}

fn changes(
    diff: &Diff,
    view: &View,
    (heading, room): (&str, usize),
    out: &mut dyn Write,
) -> io::Result<()> {
    if view.lines.is_empty() {
        return writeln!(out, "{}", wording::NO_CHANGE);
    }
    let rows = view.lines.iter().map(|line| {
        let (old, new) = diff.sizes_of(line.nodes());
        let [_, _, raw_change, _] = wording::change_cells(diff, old, new, false);
        let cells = wording::change_cells(diff, old, new, diff.cost.is_some()).into_iter();
        cells.chain(diff.cost.map(|_| raw_change)).chain([name(diff, line)]).collect()
    });
    let raw = Vec::from_iter(diff.cost.map(|_| ">Raw change"));
    table(
        &[&[">Old", ">New", ">Change", ">Percent"], &raw[..], &[heading]].concat(),
        rows,
        room,
        out,
    )?;
    closed_note(view, out)
}

pub fn check(verdicts: &[Verdict], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{TITLE}budgets\n\n**{}**", wording::outcome(verdicts))?;
    let row = |verdict: &Verdict| {
        let contributors = verdict.contributors.iter().map(|(path, bytes)| {
            format!("{} {}", code(path), wording::contribution(verdict, *bytes))
        });
        vec![
            if verdict.is_breach() { "**FAIL**" } else { "ok" }.to_owned(),
            code(&verdict.input),
            verdict.path.as_deref().map_or("all of it".into(), code),
            wording::finding(verdict),
            contributors.collect::<Vec<_>>().join(", "),
        ]
    };
    let rows: Vec<_> = wording::listed(verdicts).map(row).collect();
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    table(
        &["Result", "Input", "Path", "Size", "Largest parts"],
        rows.into_iter(),
        MAX_TABLE_BYTES,
        out,
    )
}

pub fn advice(
    profile: &Profile,
    advice: &[Advice],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    title(
        "advice for",
        (profile.root_type(), profile.is_mixed()),
        &format!("{}.", wording::totals(profile)),
        out,
    )?;
    if advice.is_empty() {
        return writeln!(out, "{}", wording::NO_ADVICE);
    }
    let (shown, rest) = wording::shown_advice(profile, advice, selection);
    let rows = shown.into_iter().map(|one| {
        // A tilde on two lines could strike through what lies between.
        let saving = wording::saving(one).replace('~', "\\~");
        let share = units::share(one.saves_bytes, profile.total_bytes());
        let place = |it: &Outlier| {
            let label = it.label.as_deref().map(|it| format!(" {}", text::quote(it)));
            code(&format!("{}{}", it.path, label.unwrap_or_default()))
        };
        let mut edit =
            one.edit.clone() + if one.edits_builtin { " (in a built-in schema)" } else { "" };
        for places in wording::located_values(one) {
            let listed = places.iter().map(place).collect::<Vec<_>>().join(", ");
            edit += &format!("; {} at {listed}", units::size(places[0].bytes));
        }
        let cells = [
            saving,
            share,
            one.rule.into(),
            code(&one.field),
            edit,
            wording::compatibility(one).into(),
        ];
        cells.into_iter().chain(one.field_compressed_bytes.map(units::size)).collect()
    });
    let headings =
        [">Saves", ">Share", "Rule", "Field", "Edit", "Compatibility", ">Field, compressed"];
    table(
        &headings[..6 + usize::from(profile.cost.is_some())],
        rows,
        room(selection, MAX_TABLE_BYTES),
        out,
    )?;
    writeln!(
        out,
        "\n{}",
        wording::ADVICE_CAVEAT.to_owned() + &rest.map(|it| format!(" {it}")).unwrap_or_default()
    )
}

pub fn trim(trim: &Trim, savings: &Savings, out: &mut dyn Write) -> io::Result<()> {
    let summary = format!("{}.", wording::totals(&trim.profile));
    title("saved in", (trim.profile.root_type(), trim.profile.is_mixed()), &summary, out)?;
    let dropped = trim
        .dropped
        .iter()
        .map(|it| vec![units::size(it.bytes), grouped(it.count), code(&it.pattern)]);
    table(&[">Size", ">Count", "Dropped"], dropped, MAX_TABLE_BYTES, out)?;
    writeln!(out)?;
    let sizes = wording::trimmed(trim, savings)
        .into_iter()
        .map(|(cells, name)| [&cells[..], &[name]].concat());
    table(&[">Before", ">After", ">Change", ">Percent", "Measure"], sizes, MAX_TABLE_BYTES, out)
}

/// A warning may quote the input, so all of it is a code span.
pub fn warnings(warnings: &[String], out: &mut dyn Write) -> io::Result<()> {
    const MOST: usize = 10;
    const MOST_CHARACTERS: usize = 1_000;
    for warning in warnings.iter().take(MOST) {
        let kept: String = warning.replace('`', "'").chars().take(MOST_CHARACTERS).collect();
        writeln!(out, "\n**Warning:** {}", code(&kept))?;
    }
    match warnings.len().saturating_sub(MOST) {
        0 => Ok(()),
        more => {
            writeln!(out, "\n{}; `--format json` lists them all.", counted(more, "more warning"))
        }
    }
}
