//! Each command as a request to the library, on bytes in memory and on one thread.

use protoprofile::{
    BudgetFile, Compression, Cost, FileChoice, FileSet, Format, Input, Location, Profiler, Render,
    Rendering, ReportRequest, Setting, TrimRequest, Wording,
};
use serde_json::Value;

use crate::support::*;

fn files(named: &[(&str, &[u8])]) -> FileSet {
    let locations = named.iter().map(|&(name, bytes)| Location::bytes(name, bytes));
    FileSet::find(locations, FileChoice::default()).unwrap()
}

fn profiler() -> Profiler<'static> {
    shelf().threads(1)
}

/// The JSON of `result`, which must also render in each of its other formats.
fn json<R: Render>(result: &R) -> Value {
    let rendered = |format| {
        let mut out = Vec::new();
        result.render(&Rendering::new(format), &mut out).unwrap();
        out
    };
    assert!(R::FORMATS.iter().all(|&format| !rendered(format).is_empty()));
    serde_json::from_slice(&rendered(Format::Json)).unwrap()
}

#[test]
fn a_report_reads_an_archive_in_memory_with_costs() {
    let members = [("a.pb", book("Emma", 300)), ("b.pb", book("Sanditon", 0))];
    let mut request = ReportRequest::default();
    request.largest = Some(("books".parse().unwrap(), 1));
    request.keeps_counts = true;
    request.is_overview = false;
    for archive in [zipped(&members), gzip(&tarred(&members))] {
        let profile = profiler().cost(Cost::GZIP).report(&files(&[("out", &archive)]), &request);
        let report = json(&profile.unwrap());
        assert_eq!(column(&report["files"], "name"), ["a.pb", "b.pb"]);
        assert_eq!(column(&report["largest"], "bytes"), [members[0].1.len().to_string()]);
        assert!(report["compressed_bytes"].as_u64() < report["total_bytes"].as_u64());
    }
}

#[test]
fn a_diff_divides_by_units() {
    let old = files(&[("old.pb", &book("Emma", 0))]);
    let new = files(&[("new.pb", &book("Emma", 0).repeat(3))]);
    let diff = json(&profiler().diff(&old, &new, Some(&"books".parse().unwrap())).unwrap());
    assert_eq!([&diff["old_units"], &diff["new_units"], &diff["new_bytes"]], [1, 3, 24]);
}

#[test]
fn a_check_takes_the_baseline_that_it_has_saved() {
    let text = b"type = 'Shelf'\n[[budget]]\npath = 'books.cover'\nmax_growth = '10%'";
    let budgets = BudgetFile::parse("sizes.toml", text).unwrap();
    let shelf = |cover_bytes| files(&[("shelf.pb", &book("Emma", cover_bytes))]);
    let mut saved = Vec::new();
    profiler().baseline_for(&budgets, &shelf(100)).unwrap().save(&mut saved).unwrap();
    let baseline = files(&[("main.sizes", &saved)]);
    for (cover_bytes, passes) in [(110, true), (111, false)] {
        let report = profiler().check(&budgets, &shelf(cover_bytes), Some(&baseline)).unwrap();
        assert_eq!(report.passed(), passes);
        assert_eq!(json(&report)["passed"], passes);
    }
}

#[test]
fn a_trim_writes_to_memory() {
    let mut written = Vec::new();
    let mut request = TrimRequest::default();
    request.drop = vec!["books.cover".parse().unwrap()];
    request.output = Some(&mut written);
    request.compression = Compression::Zstd;
    let report = profiler().trim(&files(&[("in.pb", &book("Emma", 300))]), request).unwrap();
    assert_eq!(zstd::decode_all(&written[..]).unwrap(), book("Emma", 0));
    assert_eq!(json(&report)["written_bytes"], written.len());
}

#[test]
fn advice_and_types_are_values_too() {
    let shelf = files(&[("shelf.pb", &read_fixture("shelf.pb"))]);
    let advice = json(&profiler().advise(&shelf).unwrap());
    assert!(column(&advice["advice"], "rule").contains(&"zigzag".into()));
    let types = json(&Profiler::new(&LIBRARY).threads(1).types(Some(&shelf)).unwrap());
    assert_eq!(types["types"][0]["name"], "library.Shelf");
}

#[test]
fn a_front_end_spells_settings_in_its_own_way() {
    struct Menus;
    impl Wording for Menus {
        fn setting(&self, setting: Setting, value: Option<&str>) -> String {
            format!("{setting:?} > {}", value.unwrap_or("any"))
        }
    }
    let wrong_type =
        profiler().root_type("Person").profile(Input::bytes(&read_fixture("shelf.pb")));
    let warning = wrong_type.unwrap().remarks().warnings()[0].worded(&Menus);
    assert_says(&warning, &["RootType > library.Shelf fits better"]);
    let error = profiler().split_by("Bok.title").profile(Input::bytes(b"")).unwrap_err();
    assert_says(&error.remark().worded(&Menus), &["SplitBy > Bok.title"]);
}

#[test]
fn an_error_keeps_its_cause() {
    let error = profiler().profile(Input::file(fixture("missing"))).unwrap_err();
    let cause = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!(cause.unwrap().kind(), std::io::ErrorKind::NotFound);
}
