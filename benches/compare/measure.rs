//! Running a case and taking its cost.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

/// First arguments that make this program a helper.
const MEASURE: &str = "--measure";
pub const INFLATE: &str = "--inflate";
pub const READ: &str = "--read";

pub struct Case {
    pub name: String,
    /// The cases that its speed is given as a multiple of.
    pub against: Vec<String>,
    /// The size of the input after decompression.
    pub bytes: u64,
    command: Vec<OsString>,
    environment: Option<&'static str>,
    runs_per_round: usize,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

impl Case {
    pub fn new(name: &str, program: impl AsRef<OsStr>, input: &Path) -> Self {
        let (against, command, environment) = Default::default();
        let case =
            Self { name: name.into(), against, bytes: 0, command, environment, runs_per_round: 3 };
        case.arg(program).sized_as(input)
    }

    pub fn against(mut self, name: &str) -> Self {
        self.against.push(name.into());
        self
    }

    /// Sets a variable of the environment to 1.
    pub fn setting(self, variable: &'static str) -> Self {
        Self { environment: Some(variable), ..self }
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.push(argument.as_ref().into());
        self
    }

    pub fn words(self, words: &str) -> Self {
        words.split_whitespace().fold(self, Self::arg)
    }

    pub fn sized_as(self, file: &Path) -> Self {
        Self { bytes: file.metadata().map_or(0, |about| about.len()), ..self }
    }

    pub fn slow(self) -> Self {
        Self { runs_per_round: 1, ..self }
    }

    /// A child inherits its parent's peak memory, so a fresh small process starts the command.
    fn run(&self) -> io::Result<Cost> {
        let output = Command::new(std::env::current_exe()?)
            .arg(MEASURE)
            .args(&self.command)
            .envs(self.environment.map(|it| (it, "1")))
            .output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let numbers: Vec<f64> =
            text.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        match numbers[..] {
            // A command that prints a time of its own is charged only that.
            [seconds, .., peak_mib] if output.status.success() => Ok(Cost { seconds, peak_mib }),
            _ => Err(io::Error::other(format!(
                "{} failed: {}",
                self.name,
                String::from_utf8_lossy(&output.stderr)
            ))),
        }
    }
}

/// The median time and the highest peak of each case. They take turns, so that a machine that
/// slows down slows them all.
pub fn interleaved(cases: &[Case], rounds: usize) -> io::Result<Vec<Cost>> {
    let mut costs = vec![Vec::new(); cases.len()];
    for turn in (0..rounds).flat_map(|_| 0..3) {
        for (case, costs) in
            cases.iter().zip(&mut costs).filter(|(case, _)| turn < case.runs_per_round)
        {
            costs.push(case.run()?);
        }
    }
    let summary = |mut costs: Vec<Cost>| {
        costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        Cost {
            peak_mib: costs.iter().map(|cost| cost.peak_mib).fold(0.0, f64::max),
            ..costs[costs.len() / 2]
        }
    };
    Ok(costs.into_iter().map(summary).collect())
}

/// Does a helper's job, if this process is one, and says whether it was.
pub fn serve_as_helper() -> io::Result<bool> {
    match &std::env::args_os().collect::<Vec<_>>()[1..] {
        [mode, program, arguments @ ..] if mode == MEASURE => {
            let start = Instant::now();
            // Only a peer that times itself prints anything that is wanted.
            let is_compressor = program == "gzip" || program == "zstd";
            let output = if is_compressor { Stdio::null() } else { Stdio::inherit() };
            let status = Command::new(program)
                .args(arguments)
                .stdin(Stdio::null())
                .stdout(output)
                .status()?;
            println!("{} {}", start.elapsed().as_secs_f64(), children_peak_mib());
            status.success().then_some(true).ok_or_else(|| io::Error::other(status.to_string()))
        }
        [mode, path] if mode == READ => {
            let half = Path::new(path).metadata()?.len().div_ceil(2);
            let read_from = |start| -> io::Result<()> {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(start))?;
                let mut part = file.take(half);
                let mut buffer = vec![0; 128 << 10];
                while part.read(&mut buffer)? > 0 {}
                Ok(())
            };
            std::thread::scope(|scope| {
                let other = scope.spawn(|| read_from(half));
                read_from(0).and(other.join().expect("reading does not panic")).map(|()| true)
            })
        }
        [mode, path] if mode == INFLATE && Path::new(path).ends_with("zip") => {
            let mut zip = zip::ZipArchive::new(BufReader::new(File::open(path)?))?;
            for index in 0..zip.len() {
                io::copy(&mut zip.by_index(index)?, &mut io::sink())?;
            }
            Ok(true)
        }
        [mode, path] if mode == INFLATE => {
            let file = BufReader::with_capacity(64 << 10, File::open(path)?);
            let mut reader: Box<dyn Read> = match Path::new(path).ends_with("gzip") {
                true => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
                false => Box::new(zstd::Decoder::with_buffer(file)?),
            };
            let mut buffer = vec![0; 128 << 10];
            while reader.read(&mut buffer)? > 0 {}
            Ok(true)
        }
        _ => Ok(false),
    }
}

#[cfg(unix)]
fn children_peak_mib() -> f64 {
    // SAFETY: the standard library has no `getrusage`. All zeros is a valid `rusage`, and the
    // call only writes to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    usage.ru_maxrss as f64 / if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 }
}

#[cfg(not(unix))]
fn children_peak_mib() -> f64 {
    f64::NAN
}
