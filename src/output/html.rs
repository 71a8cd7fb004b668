//! One self-contained page. `page/` has its markup, style and script.
//!
//! This file fills in the data that `page/model.js` reads: an object `about` the whole result, and
//! the rows of the tree and of the timeline.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::Arc;

use ahash::AHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::phrases::{duration_and_rate, record_of, unit_name};
use super::rendering::Rendering;
use super::view::{RankedTree, View, is_repeated_ftrace};
use crate::base::remark::Remark;
use crate::base::setting::Setting;
use crate::base::text;
use crate::count::plan::PathOptions;
use crate::ops::diff::{Change, Comparison, Sides};
use crate::profile::timeline::Timeline;
use crate::profile::{Outlier, PathTree, Profile, ROOT, RowId, Sizes};

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 10] = [
    include_str!("page/model.js"),
    include_str!("page/figures.js"),
    include_str!("page/labels.js"),
    include_str!("page/search.js"),
    include_str!("page/address.js"),
    include_str!("page/chart.js"),
    include_str!("page/table.js"),
    include_str!("page/heading.js"),
    include_str!("page/frame.js"),
    include_str!("page/main.js"),
];
/// A report lists this many of its largest files.
const LISTED_FILES: usize = 100;

/// A tag near the start of every page, by which a file is recognised as this program's output.
pub const GENERATOR_MARKER: &str = r#"<meta name="generator" content="protoprofile">"#;

/// A row as a JSON array: the index of its parent, its label, its type, its figures, and 1 if it is
/// a window of time. `readFigures` in `page/model.js` relies on the order of the figures.
#[derive(Serialize)]
struct PageRow<'t>(usize, String, &'t str, Vec<u64>, u8);

pub fn report(
    profile: &Profile,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let shown = Vec::from_iter(View::for_programs(profile, rendering).rows());
    let mut about = about_report(profile, &shown, warnings, rendering);
    let figures = |id: RowId| {
        let row = &profile.rows[id];
        let sizes = row.payloads.figures();
        let figures =
            [row.bytes, row.compressed_bytes, sizes.count, sizes.min, sizes.median, sizes.max];
        (&*row.type_name, figures.to_vec())
    };
    // A focus or a list of outliers is about fields, so the page then has no timeline.
    let mut windows = Vec::new();
    if rendering.focus.is_none()
        && profile.largest.is_none()
        && let Some(timeline) = profile.timeline()
        && !timeline.windows.is_empty()
    {
        let keys = Vec::from_iter([timeline.time_key].into_iter().chain(timeline.second_key));
        about["timelineHeading"] = keys.join(", then ").into();
        windows = timeline_rows(profile, &timeline);
    }
    write_page(&about, &windows, profile, &shown, figures, out)
}

fn about_report(
    profile: &Profile,
    shown: &[RowId],
    warnings: &[String],
    rendering: &Rendering,
) -> Value {
    let mut files = Vec::from_iter(profile.files.iter());
    files.sort_by_key(|file| Reverse(file.total_bytes));
    files.truncate(LISTED_FILES);
    let files = files
        .iter()
        .map(|file| json!({"name": file.names.name, "bytes": file.total_bytes, "type": file.root}));
    let archive_bytes =
        profile.archives.iter().map(|archive| archive.input_bytes).reduce(u64::saturating_add);
    json!({
        "kind": "report",
        "inputs": Vec::from_iter(files),
        "inputCount": profile.files.len(),
        "flags": settings(&profile.options, rendering),
        // The `+ 1` is for the root, which `shown` never has.
        "isPartial": profile.is_partial || shown.len() + 1 < profile.rows.len(),
        "root": profile.root_type(),
        "cost": profile.cost.map(|basis| basis.to_string()),
        "isMixed": profile.is_mixed(),
        "messages": profile.messages(),
        "pace": duration_and_rate(profile),
        "inputBytes": profile.input_bytes(),
        "archiveBytes": {"old": null, "new": archive_bytes},
        "notes": Vec::from_iter(profile.remarks.notes().iter().map(|note| rendering.word(note))),
        "warnings": warnings,
        "damage": Vec::from_iter(profile.damage().iter().map(ToString::to_string)),
        "damageCount": profile.remarks.damage_count(),
        "largest": Vec::from_iter(profile.largest.iter().flatten().map(occurrence)),
    })
}

/// The timeline as a tree: a root, its windows, and under each the values of any second key.
fn timeline_rows(profile: &Profile, timeline: &Timeline) -> Vec<PageRow<'static>> {
    let row = |parent, name, sizes: Sizes, is_window: bool| {
        PageRow(parent, name, "", vec![sizes.bytes, sizes.compressed_bytes], is_window.into())
    };
    let mut rows = vec![row(ROOT, String::new(), profile.rows[ROOT].sizes(), false)];
    for window in &timeline.windows {
        let window_index = rows.len();
        let name = window.time().unwrap_or_else(|| window.start.to_string());
        rows.push(row(ROOT, name, window.sizes, true));
        let Some(key) = timeline.second_key else { continue };
        for (label, sizes) in window.ranked_values() {
            let name = label.map_or_else(|| format!("(no {key})"), ToString::to_string);
            rows.push(row(window_index, name, sizes, false));
        }
    }
    if timeline.outside_windows.bytes > 0 {
        rows.push(row(ROOT, "(no time)".into(), timeline.outside_windows, false));
    }
    rows
}

/// The settings that affect the rows, as the front end spells them.
fn settings(options: &PathOptions, rendering: &Rendering) -> String {
    let mut settings = options.settings();
    settings.extend(rendering.focus.as_ref().map(|pattern| Setting::Focus.with(pattern)));
    settings.extend(rendering.rows.map(|rows| Setting::Rows.with(rows)));
    rendering.word(&Remark::join(settings, " "))
}

/// For each of the `changes`, the type that `side` has at its path, if it has the path.
fn types_in(side: &Profile, changes: &PathTree<Change>) -> Vec<Option<Arc<str>>> {
    let rows = &side.rows;
    let child_ids =
        AHashMap::from_iter(rows.ids().map(|id| ((rows[id].parent, &rows[id].label), id)));
    // For each of the changes, this is the row of `side` at its path.
    let mut found = vec![Some(ROOT)];
    for change in &changes[1..] {
        let parent = found[change.parent];
        found.push(parent.and_then(|parent| child_ids.get(&(parent, &change.label)).copied()));
    }
    found.into_iter().map(|id| Some(rows[id?].type_name.clone())).collect()
}

pub fn diff(
    diff: &Comparison,
    warnings: &[String],
    rendering: &Rendering,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = &diff.changes.rows;
    let shown = Vec::from_iter(View::for_programs(&diff.changes, rendering).rows());
    let types = diff.profiles.as_ref().map(|side| types_in(&side.unpacked(), rows));
    let files = diff.files.iter().flatten();
    let files =
        files.map(|file| json!({"name": file.name, "old": file.old_bytes, "new": file.new_bytes}));
    let units = diff.changes.measure.units.map(|units| {
        json!({"name": unit_name(diff), "old": units.old.number(), "new": units.new.number()})
    });
    let archive_bytes = diff.archive_bytes().unwrap_or_default();
    let about = json!({
        "kind": "diff",
        "sides": {"old": diff.names.old, "new": diff.names.new},
        "flags": settings(&diff.outlines().new.options, rendering),
        "isPartial": shown.len() + 1 < rows.len(),
        "root": diff.root_type(),
        "isMixed": diff.is_mixed(),
        "files": Vec::from_iter(files),
        "archiveBytes": {"old": archive_bytes.old, "new": archive_bytes.new},
        "units": units,
        "cost": diff.cost.map(|basis| basis.to_string()),
        "warnings": warnings,
    });
    let figures = |id: RowId| {
        let Change { sizes: Sides { old, new }, may_be_in_other, largest_change, .. } =
            rows[id].data;
        let of_new = [new.bytes, new.compressed_bytes, new.count];
        let of_old = [old.bytes, old.compressed_bytes, old.count];
        let marks = [may_be_in_other, largest_change.is_some()].map(u64::from);
        let type_name = types.new[id].as_deref().or(types.old[id].as_deref()).unwrap_or("");
        (type_name, [&of_new[..], &of_old, &marks].concat())
    };
    write_page(&about, &[], &diff.changes, &shown, figures, out)
}

fn occurrence(outlier: &Outlier) -> Value {
    json!({
        "input": outlier.input,
        "place": place_of(outlier),
        "path": outlier.shown_path(),
        "label": outlier.label,
        "bytes": outlier.bytes,
        "rowPath": outlier.row_path,
    })
}

/// Where an outlier is in its input, such as `record 3, "order-3", offset 120`.
fn place_of(outlier: &Outlier) -> String {
    let mut parts = Vec::from_iter(record_of(outlier));
    if outlier.record_label != outlier.label {
        parts.extend(outlier.record_label.as_deref().map(text::quote));
    }
    if outlier.has_exact_offset() {
        parts.push(format!("offset {}", outlier.offset));
    }
    parts.join(", ")
}

/// The content security policy in `page.html` has the digest of this script, and lets no other run.
/// The digest must not depend on the line endings of a checkout.
fn script() -> String {
    SCRIPTS.concat().replace('\r', "")
}

/// Writes the page, with the root and the `shown` rows of `weighed`, which is a profile or a diff.
/// `shown` never has the root, and has each row after its parent.
fn write_page<'t>(
    about: &Value,
    timeline: &[PageRow],
    weighed: &impl RankedTree,
    shown: &[RowId],
    type_and_figures: impl Fn(RowId) -> (&'t str, Vec<u64>),
    out: &mut dyn Write,
) -> io::Result<()> {
    let tree = weighed.tree();
    let markup = MARKUP.replace("/*style*/", STYLE).replace("/*script*/", &script());
    let (before, after) = markup.split_once("/*data*/").unwrap_or_default();
    write!(out, "{before}{{\"about\":{},", inert_json(about)?)?;
    write!(out, "\"timeline\":{},\"rows\":[", inert_json(&timeline)?)?;
    let mut index_on_page = vec![0; tree.len()];
    let mut written = 0;
    for &id in [ROOT].iter().chain(shown) {
        let parent = index_on_page[tree[id].parent];
        // Skip a second `["(ftrace)"]` in a path, and attach its children to its parent.
        if is_repeated_ftrace(tree, id) {
            index_on_page[id] = parent;
            continue;
        }
        index_on_page[id] = written;
        let (type_name, figures) = type_and_figures(id);
        let is_window = u8::from(weighed.is_window(id));
        let row = PageRow(parent, tree[id].label.to_string(), type_name, figures, is_window);
        let comma = if written == 0 { "" } else { "," };
        write!(out, "{comma}\n{}", inert_json(&row)?)?;
        written += 1;
    }
    write!(out, "]}}{after}")
}

/// JSON with `<` escaped, so that nothing from the input can close the element that holds it.
fn inert_json(value: &impl Serialize) -> io::Result<String> {
    let json = text::printable(&serde_json::to_string(value)?);
    Ok(text::escape(&json, |character| character == '<'))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use sha2::{Digest, Sha256};

    #[test]
    fn the_policy_holds_the_digest_of_the_script() {
        let digest = base64::prelude::BASE64_STANDARD.encode(Sha256::digest(super::script()));
        let source = format!("'sha256-{digest}'");
        assert!(super::MARKUP.contains(&source), "put {source} in page.html");
    }
}
