//! One self-contained page. `page/` has its markup, style and script.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::json;
use crate::base::text;
use crate::count::plan::PathOptions;
use crate::ops::diff::Diff;
use crate::ops::view::{self, Relation, Selection, Tree, View};
use crate::profile::Profile;

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 7] = [
    include_str!("page/model.js"),
    include_str!("page/search.js"),
    include_str!("page/address.js"),
    include_str!("page/chart.js"),
    include_str!("page/table.js"),
    include_str!("page/heading.js"),
    include_str!("page/main.js"),
];
/// A report lists this many of its largest files.
const LISTED_FILES: usize = 100;

/// Near the start of every page, by which a saved one is recognised.
pub const MARK: &str = r#"<meta name="generator" content="protoprofile">"#;

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let nodes: Vec<_> = View::for_programs(profile, selection).nodes().collect();
    let damage = profile.damage().iter().map(|it| json!([it.input, it.offset, it.path, it.reason]));
    let largest = profile.largest.iter().flatten();
    let mut files =
        Vec::from_iter(profile.files.iter().map(|it| (&it.name, it.total_bytes, &it.root)));
    files.sort_by_key(|file| Reverse(file.1));
    files.truncate(LISTED_FILES);
    let about = json!({
        "kind": "report",
        "inputs": files,
        "inputCount": profile.files.len(),
        "flags": flags(&profile.options, selection.rows, selection),
        "isPartial": profile.is_partial || nodes.len() + 1 < profile.rows.len(),
        "root": profile.root_type(),
        "cost": profile.cost.map(|basis| basis.to_string()),
        "isMixed": profile.is_mixed(),
        "messages": profile.messages(),
        "inputBytes": profile.input_bytes(),
        "notes": profile.notes(),
        "warnings": profile.warnings(),
        "damage": damage.collect::<Vec<_>>(),
        "damageCount": profile.damage_count,
        "largest": largest.map(|it| json!([it.input, it.offset, it.path, it.label, it.bytes])).collect::<Vec<_>>(),
    });
    let figures = |node: usize| {
        let (row, it) = (&profile.rows[node], profile.rows[node].payloads.figures());
        (&*row.type_name, [row.bytes, row.compressed_bytes, it.count, it.min, it.median, it.max])
    };
    page(&about, profile, &nodes, figures, out)
}

/// The options that have shaped the rows.
fn flags(options: &PathOptions, rows: Option<usize>, selection: &Selection) -> String {
    let flags = [
        (*options != PathOptions::default()).then(|| options.to_string()),
        selection.focus.as_ref().map(|pattern| format!("--focus {pattern}")),
        rows.map(|rows| format!("-n {rows}")),
    ];
    Vec::from_iter(flags.into_iter().flatten()).join(" ")
}

/// Unchanged paths are there too, for proportion. `sides` are the names of the old and the new one.
pub fn diff(
    diff: &Diff,
    (sides, options): (&[String; 2], &PathOptions),
    remarks: &[String],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    let relations = view::relations(diff, selection.focus.as_ref());
    let nodes: Vec<_> =
        (1..diff.node_count()).filter(|&node| relations[node] != Relation::Apart).collect();
    let files = Vec::from_iter(
        diff.files.iter().flatten().map(|it| (&it.name, it.bytes().0, it.bytes().1)),
    );
    let figures = |node: usize| {
        let it = &diff.nodes[node];
        (
            "",
            [
                it.new.bytes,
                it.new.compressed_bytes,
                it.new.count,
                it.old.bytes,
                it.old.count,
                it.old.compressed_bytes,
            ],
        )
    };
    let about = json!({
        "kind": "diff",
        "sides": sides,
        "flags": flags(options, None, selection),
        "isPartial": nodes.len() + 1 < diff.node_count(),
        "root": diff.root_type,
        "isMixed": diff.is_mixed,
        "files": files,
        "units": diff.per.as_ref().map(|it| it.units),
        "cost": diff.cost.map(|it| it.to_string()),
        "warnings": remarks,
    });
    page(&about, diff, &nodes, figures, out)
}

/// The markup's policy lets the browser run only the script with this one's digest, and load nothing.
fn script() -> String {
    SCRIPTS.concat().replace('\r', "")
}

/// Each row of the page's data is its parent's index, its label, its type and its figures.
fn page<'t, T: Serialize>(
    about: &serde_json::Value,
    tree: &impl Tree,
    nodes: &[usize],
    figures: impl Fn(usize) -> (&'t str, T),
    out: &mut dyn Write,
) -> io::Result<()> {
    // Without `<`, nothing from the input can end the element that holds the data.
    let inert = |json: String| text::escape(&json, |character| character == '<');
    let markup = MARKUP.replace("/*style*/", STYLE).replace("/*script*/", &script());
    let (before, after) = markup.split_once("/*data*/").unwrap_or_default();
    write!(out, "{before}{{\"about\":{},\"rows\":[", inert(json::encode(about)?))?;
    let mut index_of = vec![0; tree.node_count()];
    for (index, node) in [0].into_iter().chain(nodes.iter().copied()).enumerate() {
        index_of[node] = index;
        let (type_name, figures) = figures(node);
        let row = (index_of[tree.parent(node)], tree.label(node).to_string(), type_name, figures);
        write!(out, "{}\n{}", if index == 0 { "" } else { "," }, inert(json::encode(&row)?))?;
    }
    write!(out, "]}}{after}")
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
