//! How far a field's share is from what dropping it saves, in percentage points of the compressed size.

use std::io;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::PROGRAM;

/// This many of the largest leaves are tried by each measure, raw and compressed.
const FIELDS: usize = 8;
/// In a smaller file, the codec's own headers and tables weigh too much.
const LEAST_BYTES: f64 = 30_000.0;

/// The JSON that a command prints, if it succeeds.
fn answer(command: &str, file: &Path, flags: &[&str]) -> Option<Value> {
    let output = Command::new(PROGRAM)
        .arg(command)
        .arg(file)
        .args(flags)
        .args(["--format", "json"])
        .output()
        .ok()?;
    output.status.success().then(|| serde_json::from_slice(&output.stdout).ok())?
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

/// For each large field, the distance of its raw share and of its compressed share from its saving.
fn distances(file: &Path, codec: &str) -> Option<Vec<[f64; 2]>> {
    let report = answer("report", file, &["--cost", codec])?;
    let totals = [number(&report["total_bytes"]), number(&report["cost"]["compressed_bytes"])];
    let rows = report["fields"].as_array()?;
    let keys = ["bytes", "compressed_bytes"];
    let path = |row: &Value| row["path"].as_str().unwrap_or_default().to_owned();
    let is_leaf = |row: &&Value| {
        let beneath = path(row) + ".";
        !path(row).ends_with(')') && !rows.iter().any(|other| path(other).starts_with(&beneath))
    };
    let mut leaves = Vec::from_iter(rows.iter().filter(is_leaf));
    let mut chosen = Vec::new();
    for key in keys.into_iter().filter(|_| totals[0] >= LEAST_BYTES && report["files"][1].is_null())
    {
        leaves.sort_by_key(|row| std::cmp::Reverse(row[key].as_u64()));
        let new: Vec<_> =
            leaves.iter().copied().take(FIELDS).filter(|it| !chosen.contains(it)).collect();
        chosen.extend(new);
    }
    let distances = chosen.into_iter().map(|row| {
        let trim = answer("trim", file, &["--cost", codec, "--drop", &path(row)])?;
        let saving = 1.0 - number(&trim["costs"][0]["trimmed_compressed_bytes"]) / totals[1];
        Some([0, 1].map(|index| 100.0 * (number(&row[keys[index]]) / totals[index] - saving).abs()))
    });
    distances.collect::<Option<Vec<_>>>().filter(|found| !found.is_empty())
}

/// `mean (worst)` for the raw share, and for the compressed one.
fn cells(distances: &[[f64; 2]]) -> String {
    let cell = |index: usize| {
        let all = || distances.iter().map(|pair| pair[index]);
        format!(
            "{:.1} ({:.0})",
            all().sum::<f64>() / distances.len() as f64,
            all().fold(0.0, f64::max)
        )
    };
    format!("{} | {}", cell(0), cell(1))
}

pub fn report(folder: &Path) -> io::Result<()> {
    println!("\n### The distance of a share from the saving, in points: mean (worst)\n");
    println!(
        "| File | Raw share, gzip | Cost, gzip | Raw share, zstd | Cost, zstd |\n|:--|--:|--:|--:|--:|"
    );
    let mut files =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.sort();
    let mut all_gzip = Vec::new();
    let mut all_zstd = Vec::new();
    for file in files.iter().filter(|file| file.is_file()) {
        if let Some((gzip, zstd)) = distances(file, "gzip").zip(distances(file, "zstd")) {
            let name = file.file_name().unwrap_or_default().display();
            println!("| {name} | {} | {} |", cells(&gzip), cells(&zstd));
            all_gzip.extend(gzip);
            all_zstd.extend(zstd);
        }
    }
    println!("| all | {} | {} |", cells(&all_gzip), cells(&all_zstd));
    Ok(())
}
