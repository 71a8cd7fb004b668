//! Whole-process time and peak memory, as ratios within one run. See `docs/performance.md`.
//!
//! ```sh
//! cargo bench -- [--peer PATH] [--earlier PATH] [--python PYTHON] [--huge] [--accuracy FOLDER] TRACE...
//! ```

mod accuracy;
mod growth;
mod inputs;
mod measure;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;

use self::growth::Many;
use self::inputs::Inputs;
use self::measure::{Case, Cost};

const PROGRAM: &str = env!("CARGO_BIN_EXE_protoprofile");

#[derive(Parser)]
struct Args {
    /// Uncompressed Perfetto traces. One that is smaller than the size is repeated up to it.
    #[arg(required_unless_present = "accuracy")]
    traces: Vec<PathBuf>,
    /// A folder of real files, on which to compare shares with savings
    #[arg(long)]
    accuracy: Option<PathBuf>,
    /// Perfetto's protoprofile
    #[arg(long)]
    peer: Option<PathBuf>,
    /// An earlier build of this program
    #[arg(long)]
    earlier: Option<PathBuf>,
    /// Run only the cases whose names hold this, and those that they are compared with
    #[arg(long, default_value = "")]
    only: String,
    /// A Python that has the protobuf package and this project's wheel
    #[arg(long)]
    python: Option<PathBuf>,
    #[arg(long, default_value_t = 250)]
    megabytes: usize,
    /// Also run at ten times the size
    #[arg(long)]
    huge: bool,
    /// Each round runs a peer once and every other case three times
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Passed by Cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> io::Result<()> {
    if measure::serve_as_helper()? {
        return Ok(());
    }
    let args = Args::parse();
    if let Some(folder) = &args.accuracy {
        accuracy::report(folder)?;
    }
    if args.traces.is_empty() {
        return Ok(());
    }
    for trace in &args.traces {
        let inputs = Inputs::new(args.megabytes * 1_000_000)?;
        println!("\n### {}\n", trace.file_name().unwrap_or_default().display());
        report(trace_cases(&args, trace, &inputs)?, &args)?;
    }
    println!("\n### Other inputs\n");
    let inputs = Inputs::new(args.megabytes * 1_000_000)?;
    report(other_cases(&args, &inputs)?, &args)?;
    for many in Many::ALL {
        println!("\n### Many {}\n", many.name());
        report(growth::cases(&args, &inputs, many)?, &args)?;
    }
    Ok(())
}

/// `protoprofile INPUT OUTPUT` on two threads, unless `flags` say otherwise.
fn run(name: &str, program: &Path, input: &Path, flags: &str) -> Case {
    let threads = if flags.contains("--threads") { "" } else { "--threads 2" };
    let case = Case::new(name, program, input).words(flags).words(threads);
    case.arg(input).words("-q --force -o").arg(input.with_extension("out"))
}

fn ours(name: &str, input: &Path, flags: &str) -> Case {
    run(name, Path::new(PROGRAM), input, flags)
}

/// The case in the earlier build, if that is given, and in this one.
fn with_earlier(args: &Args, name: &str, input: &Path, flags: &str) -> Vec<Case> {
    let earlier_name = format!("{name}, earlier build");
    let earlier = args.earlier.as_ref().map(|program| run(&earlier_name, program, input, flags));
    let now = ours(name, input, flags).against(&earlier_name).against("peer");
    earlier.into_iter().chain([now]).collect()
}

/// The case on one thread and on two.
fn with_one_thread(name: &str, input: &Path, flags: &str) -> [Case; 2] {
    let alone = format!("{name}, one thread");
    [ours(&alone, input, &format!("{flags} --threads 1")), ours(name, input, flags).against(&alone)]
}

fn peer(name: &str, args: &Args, input: &Path) -> Option<Case> {
    Some(Case::new(name, args.peer.as_ref()?, input).arg(input).arg(input.with_extension("peer")))
}

/// A `job` of `in_python.py`, if a Python is given.
fn in_python(name: &str, args: &Args, job: &str, input: &Path) -> Option<Case> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/in_python.py");
    Some(Case::new(name, args.python.as_ref()?, input).arg(script).arg(job).arg(input).slow())
}

fn trace_cases(args: &Args, trace: &Path, inputs: &Inputs) -> io::Result<Vec<Case>> {
    let trace = std::fs::read(trace)?;
    let plain = inputs.repeated("plain", &trace, 1)?;
    let mut cases = Vec::from_iter(peer("peer", args, &plain).map(Case::slow));
    cases.extend(in_python("upb parse", args, "parse", &plain));
    cases.push(
        Case::new("reading alone", std::env::current_exe()?, &plain).arg(measure::READ).arg(&plain),
    );
    let in_wheel = in_python("main job in Python", args, "main-job", &plain);
    cases.extend(in_wheel.map(|case| case.against("main job")));
    let main_job = with_earlier(args, "main job", &plain, "").into_iter();
    cases.extend(main_job.map(|case| case.against("upb parse").against("reading alone")));
    cases.extend([
        ours("one thread", &plain, "--threads 1").against("main job"),
        ours("without AVX2", &plain, "").setting("PROTOPROFILE_PORTABLE").against("main job"),
        ours("--raw", &plain, "--raw").against("main job"),
    ]);
    for key in ["category", "ftrace", "thread", "atrace"] {
        let flags = format!("--by {key}");
        cases.extend(with_earlier(args, &flags, &plain, &flags));
    }
    cases.push(
        ours("--by time", &plain, "--by time")
            .against("peer")
            .against("--by thread, earlier build"),
    );
    cases.push(ours("--by time --by event", &plain, "--by time --by event").against("peer").slow());
    let every_row = "--by time --by event --format json";
    cases.push(ours(every_row, &plain, every_row).against("peer").slow());
    cases.extend(with_earlier(args, "--largest", &plain, "--format json --largest packet"));
    cases.extend(with_earlier(args, "advise", &plain, "advise").into_iter().map(Case::slow));
    // Every trace has this field, and no reader needs it.
    let trim = "trim --drop packet.trusted_uid";
    for case in with_earlier(args, "trim --write", &plain, trim) {
        cases.push(case.arg("--write").arg(plain.with_extension("trimmed")).slow());
    }
    cases.push(ours("trim", &plain, trim).against("peer").slow());
    for (codec, words) in [("gzip", "-6 -c"), ("zstd", "-3 -T1 -c")] {
        let alone = format!("{codec} {words}");
        cases.push(Case::new(&alone, codec, &plain).words(words).arg(&plain).slow());
        let flags = format!("--cost {codec}");
        cases.push(ours(&flags, &plain, &flags).against(&alone).slow());
    }
    let records = inputs.write("records", &inputs::packets_as_records(&std::fs::read(&plain)?))?;
    let streams = with_earlier(args, "record stream", &records, "--type TracePacket").into_iter();
    cases.extend(streams.map(|case| case.against("main job")));
    let deflated = inputs.with_compressed_packets(&trace)?;
    cases.extend(
        with_one_thread("compressed packets", &deflated, "").map(|case| case.sized_as(&plain)),
    );
    for codec in ["gzip", "zstd"] {
        let compressed = inputs.compressed(codec, &plain)?;
        let alone = format!("{codec}, inflating alone");
        let inflating = Case::new(&alone, std::env::current_exe()?, &plain).words(measure::INFLATE);
        cases.push(inflating.arg(&compressed));
        cases.push(ours(codec, &compressed, "").against(&alone).sized_as(&plain));
    }
    if args.huge {
        let huge = inputs.repeated("huge", &trace, 10)?;
        cases.push(ours("ten times the size", &huge, "").against("main job"));
    }
    Ok(cases)
}

fn other_cases(args: &Args, inputs: &Inputs) -> io::Result<Vec<Case>> {
    let trace = std::fs::read(&args.traces[0])?;
    let small = &std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/trace.pb"))?;
    let name = format!("trace of {} bytes", small.len());
    let small = inputs.write("small", small)?;
    let mut cases = Vec::from_iter(peer(&format!("{name}, peer"), args, &small));
    let small_cases = with_earlier(args, &name, &small, "").into_iter();
    cases.extend(small_cases.map(|case| case.against(&format!("{name}, peer"))));
    let json = inputs.otlp_json_lines()?;
    cases.extend(in_python("JSON, Python's converter", args, "convert", &json));
    let from_json = with_earlier(args, "JSON", &json, "").into_iter();
    cases.extend(from_json.map(|case| case.against("JSON, Python's converter")));
    cases.extend(in_python("1,000 calls of MessageToJson", args, "to-json", &json));
    let calls = in_python("1,000 calls of profile", args, "profile", &json);
    cases.extend(calls.map(|case| case.against("1,000 calls of MessageToJson")));
    cases.extend(with_earlier(args, "one OTLP batch", &inputs.otlp_batch()?, ""));
    cases.extend(with_earlier(args, "shapes that never repeat", &inputs.shapeless()?, ""));
    let (folder, joined) =
        inputs.small_files("many", inputs::first_packets(&trace, 5_000), 10_000)?;
    let many = with_earlier(args, "10,000 small traces", &folder, "report").into_iter();
    cases.extend(many.map(|case| case.sized_as(&joined)));
    cases.push(ours("10,000 small traces, joined", &joined, "").against("10,000 small traces"));
    cases.extend(build_cases(inputs, &folder)?.map(|case| case.sized_as(&joined)));
    Ok(cases)
}

/// A budget, an archive and saved profiles of the small traces in `folder`.
fn build_cases(inputs: &Inputs, folder: &Path) -> io::Result<impl Iterator<Item = Case>> {
    const BUDGET: &str = "type = 'Trace'\n[[budget]]\npath = '**.timestamp'\nmax_share = '90%'";
    let budget = inputs.write("budget.toml", BUDGET.as_bytes())?;
    let zip = inputs.zipped(folder)?;
    let unzip = Case::new("their zip, inflating alone", std::env::current_exe()?, &zip);
    let saved = folder.with_file_name("one.sizes");
    Command::new(PROGRAM).arg("-q").arg(folder.join("0")).arg(&saved).status()?;
    let (saved, _) = inputs.small_files("saved", &std::fs::read(saved)?, 10_000)?;
    Ok([
        ours("check on them", folder, "check")
            .arg("--budget")
            .arg(budget)
            .against("10,000 small traces"),
        unzip.words(measure::INFLATE).arg(&zip),
        ours("their zip", &zip, "report")
            .against("10,000 small traces")
            .against("their zip, inflating alone"),
        ours("their saved profiles", &saved, "report").slow(),
    ]
    .into_iter())
}

fn report(mut cases: Vec<Case>, args: &Args) -> io::Result<()> {
    let chosen = cases.iter().filter(|case| case.name.contains(&args.only));
    let needed: Vec<_> =
        chosen.flat_map(|case| case.against.iter().chain([&case.name])).cloned().collect();
    cases.retain(|case| needed.contains(&case.name));
    let costs = measure::interleaved(&cases, args.rounds)?;
    println!("| Case | Time | MB/s | Peak MiB | Speed |\n|:--|--:|--:|--:|:--|");
    for (case, &Cost { seconds, peak_mib }) in cases.iter().zip(&costs) {
        let ratios = case.against.iter().filter_map(|name| {
            let other = cases.iter().position(|other| other.name == *name)?;
            let ratio = costs[other].seconds / seconds;
            Some(format!("{ratio:.*}× {name}", if ratio < 10.0 { 2 } else { 0 }))
        });
        let rate = case.bytes as f64 / 1e6 / seconds;
        let ratios = ratios.collect::<Vec<_>>().join("; ");
        println!(
            "| {} | {:.1} ms | {rate:.0} | {peak_mib:.0} | {ratios} |",
            case.name,
            seconds * 1e3
        );
    }
    Ok(())
}
