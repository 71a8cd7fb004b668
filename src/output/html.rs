//! One self-contained page. `page/` has its markup, style and script.

use std::io::{self, Write};

use base64::Engine;
use serde::Serialize;
use serde_json::json;

use super::json;
use crate::analysis::diff::Diff;
use crate::analysis::view::{self, Relation, Selection, Tree, View};
use crate::profile::Profile;
use crate::text;

const MARKUP: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 4] = [
    include_str!("page/model.js"),
    include_str!("page/chart.js"),
    include_str!("page/table.js"),
    include_str!("page/main.js"),
];

/// Near the start of every page, by which a saved one is recognised.
pub const MARK: &str = r#"<meta name="generator" content="protoprofile">"#;

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let nodes: Vec<_> = View::for_programs(profile, selection).nodes().collect();
    let damage = profile.damage().iter().map(|it| json!([it.input, it.offset, it.path, it.reason]));
    let largest = profile.largest.iter().flatten();
    let about = json!({
        "kind": "report",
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

/// Unchanged paths are there too, for proportion.
pub fn diff(
    diff: &Diff,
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
    page(
        &json!({ "kind": "diff", "root": diff.root_type, "isMixed": diff.is_mixed, "files": files, "units": diff.per.as_ref().map(|it| it.units), "cost": diff.cost.map(|it| it.to_string()), "warnings": remarks }),
        diff,
        &nodes,
        figures,
        out,
    )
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
    // The policy lets the browser run this script alone, and load nothing.
    let script = SCRIPTS.concat().replace('\r', "");
    let digest =
        base64::prelude::BASE64_STANDARD.encode(<sha2::Sha256 as sha2::Digest>::digest(&script));
    let markup = MARKUP
        .replace("/*digest*/", &digest)
        .replace("/*style*/", STYLE)
        .replace("/*script*/", &script);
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
