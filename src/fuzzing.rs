//! The checks that the targets in `.fuzz/` run, which need private parsers. Each panics if the
//! property in its doc comment is violated. The module is compiled only for those targets.

use std::io;
use std::sync::LazyLock;

use crate::base::path;
use crate::count::cost::{deflate_tokens, snappy_tokens, zstd_tokens};
use crate::profile::ROOT;
use crate::profile::reach;
use crate::schema::proto_source;
use crate::store::saved::Saved;
use crate::{
    BudgetFile, Comparison, FileChoice, FileSet, Frames, Input, Location, Pattern, Profile,
    Profiler, Render, Rendering, ReportRequest, Schema, Terminal,
};

/// A report of `library.Shelf`, the type that the targets for patterns and budgets use.
static STORED: LazyLock<Profile> =
    LazyLock::new(|| read_report(include_bytes!("../fixtures/report_v1.json")).unwrap());
const TERMINAL: Terminal = Terminal { has_color: false, columns: Some(80), lines: Some(24) };

fn files(name: &str, bytes: &[u8]) -> Option<FileSet> {
    FileSet::find([Location::bytes(name, bytes)], FileChoice::default()).ok()
}

fn read_report(json: &[u8]) -> Option<Profile> {
    Profiler::new(&Schema::new()).start().read_report(Input::bytes(json)).ok()
}

fn is_possible(profiler: &Profiler, pattern: &Pattern) -> bool {
    let plan = profiler.start().plan().unwrap();
    reach::validate(&plan, plan.roots[0], pattern).is_ok()
}

/// Reads `bytes` as a decompressed saved profile. It is refused, or merges with itself and renders.
pub fn saved(bytes: &[u8]) {
    let (Ok(saved), mut file) = (Saved::decode(bytes), Vec::new()) else { return };
    saved.write(&mut file).unwrap();
    let schema = Schema::new();
    for (copies, depth) in [(1, 100), (2, 2)] {
        let inputs = std::iter::repeat_with(|| Input::bytes(&file)).take(copies);
        if let Ok(profile) = Profiler::new(&schema).depth(depth).threads(1).profile_all(inputs) {
            render(&profile);
        }
    }
}

/// No format panics. A format may return an error, as pprof does for a sum that is too large.
fn render<R: Render>(result: &R) {
    for &format in R::FORMATS {
        let mut rendering = Rendering::new(format);
        rendering.terminal = TERMINAL;
        rendering.frames = Frames::Fields;
        rendering.is_uncompressed = true;
        let _ = result.render(&rendering, &mut io::sink());
    }
}

/// Finds the largest occurrences and the advice, and renders both in each format.
pub fn probes(profiler: &Profiler, bytes: &[u8]) {
    let Some(files) = files("input", bytes) else { return };
    let request = ReportRequest {
        largest: Some(("**".parse().unwrap(), 3)),
        keeps_counts: true,
        is_overview: false,
    };
    let Ok(profile) = profiler.report(&files, &request) else { return };
    assert!(profile.largest.iter().flatten().all(|outlier| outlier.bytes <= profile.total_bytes()));
    render(&profile);
    profiler.advise(&files).iter().for_each(render);
}

/// The schema that `bytes` give, and the full names of its types.
pub fn schema(bytes: &[u8]) -> (Schema, Vec<String>) {
    let mut schema = Schema::new();
    if schema.add_descriptor_set(bytes).is_err() {
        let file = proto_source::parse("fuzz.proto", bytes).into_iter().collect();
        schema.add(prost::Message::encode_to_vec(&prost_types::FileDescriptorSet { file }));
    }
    let names = schema.user_roots().iter().map(|root| format!(".{}", root.name())).collect();
    (schema, names)
}

/// Reads `bytes` as a path, a key to split by, a type for a bytes field and a pattern. A path is
/// the same after printing and parsing, and a pattern that matches a row always passes validation.
pub fn pattern(profiler: &Profiler, bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    if let Ok(labels) = path::parse(text) {
        assert_eq!(path::parse(&path::join(&labels)).unwrap(), labels);
    }
    let plan = profiler
        .clone()
        .split_by(text)
        .start()
        .plan()
        .or_else(|_| profiler.clone().bytes_as(text).start().plan());
    if let Ok(pattern) = text.parse::<Pattern>() {
        let is_possible = is_possible(profiler, &pattern);
        let occurs = !STORED.rows.matches(&pattern).is_empty();
        assert!(is_possible || !occurs, "{plan:?}");
    }
}

/// Reads `bytes` as a budget file. An input that is its own baseline breaches no limit on growth.
pub fn budget(profiler: &Profiler, bytes: &[u8]) {
    let Ok(file) = BudgetFile::parse("fuzz.toml", bytes) else { return };
    let shelf = include_bytes!("../fixtures/shelf.pb");
    let old = files("old.pb", shelf).unwrap();
    let new = files("new.pb", shelf).unwrap();
    let Ok(report) = profiler.check(&file, &new, Some(&old)) else { return };
    let mut growth = report.verdicts.iter().filter(|verdict| verdict.limit.needs_baseline());
    assert!(growth.all(|verdict| !verdict.is_breach()));
    render(&report);
}

/// Reads `bytes` as a JSON report. It does not differ from itself, and its diff with another
/// renders.
pub fn report(bytes: &[u8]) {
    let Some(profile) = read_report(bytes) else { return };
    render(&profile);
    if let Ok(same) = Comparison::new(&profile, &profile) {
        assert!(same.changes().next().is_none());
    }
    Comparison::new(&profile, &STORED).iter().for_each(render);
}

/// The token readers accept any bytes, and the costs of the top-level rows sum to the total.
pub fn tokens(profiler: &Profiler, bytes: &[u8]) {
    deflate_tokens::read(bytes, |_, _| ());
    snappy_tokens::read(bytes, |_, _| ());
    zstd_tokens::read(bytes, &[0; 4096], |_, _| ());
    let level = bytes.first().map_or(1, |first| 1 + first % 9);
    for cost in [format!("gzip:{level}"), format!("zstd:{}", 2 * level - 1), "snappy".into()] {
        let profile =
            profiler.clone().cost(cost.parse().unwrap()).profile(Input::bytes(bytes)).unwrap();
        let top_level = profile.rows.children(ROOT).map(|row| profile.rows[row].compressed_bytes);
        assert_eq!(Some(top_level.sum()), profile.compressed_bytes());
    }
}
