//! The way in to private parsers for the targets in `.fuzz/`. Compiled only for them.

use std::io;
use std::sync::LazyLock;

use crate::base::path;
use crate::base::pattern::Pattern;
use crate::count::cost::{deflate_tokens, zstd_tokens};
use crate::input::Inputs;
use crate::ops::advice;
use crate::ops::budget::{self, BudgetFile};
use crate::ops::diff::Diff;
use crate::ops::snapshot::Snapshot;
use crate::ops::view::{self, Selection};
use crate::output::terminal::Terminal;
use crate::output::{csv, html, json, markdown, pprof, tree};
use crate::profile::{Profile, StoredReport};
use crate::schema::proto_source;
use crate::store::Saved;
use crate::{Input, Profiler, Schema};

static SAVED: LazyLock<Snapshot> =
    LazyLock::new(|| snapshot(include_bytes!("../fixtures/report_v1.json")).unwrap());
const TERMINAL: Terminal = Terminal { has_color: false, columns: Some(80), lines: Some(24) };

fn one(bytes: &[u8]) -> Inputs<'_> {
    Box::new([Input::bytes(bytes)].into_iter())
}

fn snapshot(json: &[u8]) -> Option<Snapshot> {
    StoredReport::parse(json).and_then(Snapshot::of_report).ok()
}

fn is_possible(profiler: &Profiler, pattern: &Pattern) -> bool {
    let plan = profiler.plan().unwrap();
    budget::validate(&plan, plan.roots[0], pattern).is_ok()
}

/// Any decompressed saved profile is refused, or merges with itself and renders.
pub fn saved(bytes: &[u8]) {
    let (Ok(saved), mut file) = (Saved::decode(bytes), Vec::new()) else { return };
    saved.write(&mut file).unwrap();
    let schema = Schema::new();
    for (copies, depth) in [(1, 100), (2, 2)] {
        let inputs = std::iter::repeat_with(|| Input::bytes(&file)).take(copies);
        if let Ok(profile) = Profiler::new(&schema).depth(depth).threads(1).profile_all(inputs) {
            let _ = profile.write_pprof(io::sink());
            render(&profile);
        }
    }
}

fn render(profile: &Profile) {
    let (all, out) = (&Selection::default(), &mut io::sink());
    tree::report(profile, all, TERMINAL, out).unwrap();
    tree::top(profile, all, TERMINAL, out).unwrap();
    json::report(profile, all, out).unwrap();
    markdown::report(profile, all, out).unwrap();
}

/// Runs `--largest` and `advise`, and renders the profile in each format.
pub fn probes(profiler: &Profiler, bytes: &[u8]) {
    let profile = profiler.largest(one(bytes), "**".parse().unwrap(), 3).unwrap();
    assert!(profile.largest.iter().flatten().all(|it| it.bytes <= profile.total_bytes()));
    let (profile, _) = advice::advise(profiler, one(bytes)).unwrap();
    let fields = pprof::Options {
        frames: pprof::Frames::Fields,
        is_uncompressed: true,
        ..Default::default()
    };
    pprof::write(&profile, &fields, &mut io::sink()).unwrap();
    render(&profile);
}

/// The schema that `bytes` give, and the full names of its types.
pub fn schema(bytes: &[u8]) -> (Schema, Vec<String>) {
    let mut schema = Schema::new();
    if schema.add_descriptor_set(bytes).is_err() {
        let file = proto_source::parse("fuzz.proto", bytes).into_iter().collect();
        schema.add(prost::Message::encode_to_vec(&prost_types::FileDescriptorSet { file }));
    }
    let names = schema.own_types().iter().map(|root| format!(".{}", root.name())).collect();
    (schema, names)
}

/// A path survives the round trip, and one that occurs is never called impossible.
pub fn pattern(profiler: &Profiler, bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    if let Ok(labels) = path::parse(text) {
        assert_eq!(path::parse(&path::join(&labels)).unwrap(), labels);
    }
    let plan =
        profiler.clone().split_by(text).plan().or_else(|_| profiler.clone().bytes_as(text).plan());
    if let Ok(pattern) = text.parse::<Pattern>() {
        let is_possible = is_possible(profiler, &pattern);
        let occurs = view::relations(&*SAVED, Some(&pattern)).contains(&view::Relation::Outermost);
        assert!(is_possible || !occurs, "{plan:?}");
    }
}

/// No input has grown from itself.
pub fn budget(profiler: &Profiler, bytes: &[u8]) {
    let Ok(file) = BudgetFile::parse("fuzz.toml", bytes) else { return };
    for path in file.budgets.iter().filter_map(|budget| budget.path.as_ref()) {
        is_possible(profiler, &path.value);
    }
    let input = budget::Measured::new(&file.budgets, Default::default(), SAVED.clone());
    let verdicts = budget::judge(&file.budgets, &input, Some(&input));
    assert!(verdicts.iter().all(|it| !it.limit.needs_baseline() || !it.is_breach()));
    tree::check("fuzz.toml", &verdicts, TERMINAL, &mut io::sink()).unwrap();
}

/// No report differs from itself, and every diff renders.
pub fn report(bytes: &[u8]) {
    StoredReport::parse(bytes).and_then(|it| it.into_profile(Some(3))).iter().for_each(render);
    let Some(snapshot) = snapshot(bytes) else { return };
    let (all, out) = (&Selection::default(), &mut io::sink());
    assert!(Diff::new(&snapshot, &snapshot, None).ranked(all).0.next().is_none());
    let diff = Diff::new(&snapshot, &SAVED, None);
    tree::diff(&diff, all, TERMINAL, out).unwrap();
    json::diff(&diff, &[], all, out).unwrap();
    csv::diff(&diff, all, out).unwrap();
    markdown::diff(&diff, Some(&Diff::new(&snapshot.by_field(None), &SAVED, None)), all, out)
        .unwrap();
    html::diff(&diff, (&Default::default(), &snapshot.options), &[], all, out).unwrap();
}

/// The token readers take any bytes, and understand whatever the codecs make of them.
pub fn tokens(profiler: &Profiler, bytes: &[u8]) {
    deflate_tokens::read(bytes, |_, _| ());
    zstd_tokens::read(bytes, &[0; 4096], |_, _| ());
    let level = bytes.first().map_or(1, |it| 1 + it % 9);
    for cost in [format!("gzip:{level}"), format!("zstd:{}", 2 * level - 1)] {
        let profile =
            profiler.clone().cost(cost.parse().unwrap()).profile(Input::bytes(bytes)).unwrap();
        let top_level = profile.children(0).map(|row| profile.rows[row].compressed_bytes);
        assert_eq!(Some(top_level.sum()), profile.compressed_bytes());
    }
}
