//! The command line as it is typed. Doc comments on commands and flags are the text of `--help`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ColorChoice, Parser, Subcommand, ValueHint};

use crate::{
    AdviceReport, CheckReport, Comparison, Compression, Cost, CostUnit, Encoding, Format, Frames,
    Framing, NameGlob, Pattern, Render, TrimReport, TypeList, named_keys,
};

const USAGE: &str = "\
protoprofile [OPTIONS] INPUT         print the size tree
       protoprofile [OPTIONS] INPUT OUTPUT  write a pprof, or .html, .json, .md
       protoprofile COMMAND ...";

const EXAMPLES: &str = "\
Examples:
  protoprofile trace.pb out.pprof && go tool pprof -top out.pprof
  protoprofile order.pb --proto shop.proto --type Order
  protoprofile trace.pb --by category --depth 1
  protoprofile model.onnx --largest graph.initializer
  protoprofile export.pb --cost gzip
  protoprofile trim export.pb --drop '**.spans.events'
  protoprofile report exports/ -o sizes.html
  protoprofile diff old.pb new.pb --format markdown

Exit codes:
  0 done    1 over budget    2 nothing could be done    3 the input is damaged";

/// Why is this protobuf so big? Counts the bytes at each field path, exactly.
#[derive(Parser)]
#[command(name = "protoprofile", version, override_usage = USAGE, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(arg_required_else_help = true, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub plain: PlainArgs,
}

#[derive(Args)]
pub struct PlainArgs {
    /// A file, a folder, an archive or a saved result; - is standard input
    #[arg(required = true)]
    pub input: Option<PathBuf>,
    /// Where to write; - is standard output
    #[arg(value_name = "OUTPUT", conflicts_with = "output")]
    pub second: Option<PathBuf>,
    // Further paths are taken only so that the error can say what to type instead.
    #[arg(hide = true)]
    pub surplus: Vec<PathBuf>,
    #[command(flatten)]
    pub report: ReportArgs,
}

/// Whether `word` is the name of a command.
pub fn is_command(word: &str) -> bool {
    word == "help" || Command::has_subcommand(word)
}

const CHECK_HELP: &str = r#"Keys of the budget file:
  inputs                 files, folders, archives or globs
  type                   the root message type; a `path` or `per` needs one
  protos, includes, descriptor_sets                     the schema
  by, as, framing, encoding, external, cost, cost_unit  as the flags of a report

Keys of each [[budget]]:
  max_bytes, max_each    a size, such as "2 MiB": of all, or of one message
  max_growth             "5%" or a size, since --baseline
  max_share              "40%" of the file, for a `path`
  path                   a pattern, such as "**.image"; else the file as stored
  files, type            a glob or an archive's name, and the type of those files
  sum                    true holds the files together
  per                    divides by the count of a pattern, or by "second"
  compressed             true measures with `cost`

Examples:
  protoprofile check --save-baseline main.sizes
  protoprofile check --baseline main.sizes --format markdown"#;

const LENIENT_TRIM: &str =
    "Exit with 0, not 3, when the input is damaged, and write even what may not load";

#[derive(Subcommand)]
pub enum Command {
    /// One profile over many files, folders, archives or saved profiles
    #[command(after_help = "Example:\n  protoprofile report exports/ extra.pb -o sizes.html")]
    Report {
        /// Files, folders or archives; - is standard input
        #[arg(required = true)]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        report: ReportArgs,
    },
    /// What grew and what shrank
    #[command(after_help = "Example:\n  protoprofile diff baseline.json new.pb --format markdown")]
    Diff(DiffArgs),
    /// Hold files to budgets, and say what changed
    #[command(after_help = CHECK_HELP)]
    Check(CheckArgs),
    /// Changes that would save bytes, and how many
    #[command(
        after_help = "Example:\n  protoprofile advise orders/ --proto shop.proto --type Order"
    )]
    Advise(AdviseArgs),
    /// What dropping some fields saves, raw and compressed
    #[command(
        after_help = "Example:\n  protoprofile trim export.pb --drop '**.spans.events' --write small.pb"
    )]
    Trim(TrimArgs),
    /// List message types; with an input, best fit first
    #[command(after_help = "Example:\n  protoprofile types mystery.pb --descriptor-set all.binpb")]
    Types(TypesArgs),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub view: ViewArgs,
    /// List the biggest single occurrences of these paths; . is the root message
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::or_root, help_heading = "Output")]
    pub largest: Option<Pattern>,
    /// The layout of a pprof: Perfetto's, or one made for -top and -list
    #[arg(long, default_value = "perfetto", help_heading = "Output")]
    #[arg(value_parser = named(&Frames::NAMES))]
    pub frames: Frames,
    /// Write the pprof without gzip
    #[arg(long, help_heading = "Output")]
    pub uncompressed: bool,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(mut_arg("format", offering(Comparison::FORMATS)))]
pub struct DiffArgs {
    /// A file, a folder, an archive, a saved profile or a JSON report
    pub old: PathBuf,
    /// The same
    pub new: PathBuf,
    /// Divide each side by its count of these paths; . is the root message
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::or_root)]
    pub per: Option<Pattern>,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub view: ViewArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(mut_arg("format", offering(CheckReport::FORMATS)))]
pub struct CheckArgs {
    /// Files, folders or archives, in place of the budget file's inputs
    pub inputs: Vec<PathBuf>,
    /// The budget file
    #[arg(long, value_name = "FILE", default_value = "protoprofile.toml")]
    pub budget: PathBuf,
    /// What growth is measured from: a file, a folder, an archive, or what --save-baseline wrote
    #[arg(long, value_name = "OLD")]
    pub baseline: Option<PathBuf>,
    /// Check nothing, and save the baseline that the budget file needs, as .sizes or .json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "output"])]
    pub save_baseline: Option<PathBuf>,
    #[command(flatten)]
    pub file_choice: FileChoiceArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Rows shown of what changed; 0 is all, and lists every breach in a terminal [default: 7]
    #[arg(
        short = 'n',
        value_name = "N",
        help_heading = "Output",
        conflicts_with = "save_baseline"
    )]
    pub rows: Option<usize>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(mut_arg("format", offering(AdviceReport::FORMATS)))]
pub struct AdviseArgs {
    /// Files, folders or archives; - is standard input
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Pieces of advice shown; 0 is all [default: 10, but all in JSON and CSV]
    #[arg(short = 'n', value_name = "N", help_heading = "Output")]
    pub rows: Option<usize>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(mut_arg("format", offering(TrimReport::FORMATS)))]
#[command(mut_arg("lenient", |lenient| lenient.help(LENIENT_TRIM)))]
pub struct TrimArgs {
    /// Files, folders or archives; - is standard input
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    /// Remove these paths; * is one segment and ** any number; may repeat
    #[arg(long, value_name = "PATTERN", required = true)]
    pub drop: Vec<Pattern>,
    /// Save the rest of the one input, in its framing; a name that ends in .gz or .zst is compressed
    #[arg(long, value_name = "FILE")]
    pub write: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(mut_arg("format", offering(TypeList::FORMATS)))]
#[command(mut_args(hide_unused_by_types))]
pub struct TypesArgs {
    /// A file to score the types against
    pub input: Option<PathBuf>,
    #[command(flatten)]
    pub schema: SchemaArgs,
    #[command(flatten)]
    pub wrappers: WrapperArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    /// Types shown; 0 is all [default: all, but 20 with an input]
    #[arg(short = 'n', value_name = "N", help_heading = "Output")]
    pub rows: Option<usize>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Schema")]
pub struct SchemaArgs {
    /// A FileDescriptorSet, as from protoc -o or buf build; - is standard input; may repeat
    #[arg(long = "descriptor-set", value_name = "FILE")]
    pub descriptor_sets: Vec<PathBuf>,
    /// A .proto file, or a folder of them; may repeat
    #[arg(long = "proto", value_name = "PATH")]
    pub protos: Vec<PathBuf>,
    /// A folder in which to look for imports; may repeat
    #[arg(short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub includes: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct WrapperArgs {
    /// How messages lie in the file
    #[arg(long, default_value = "auto", value_parser = named(&Framing::NAMES))]
    pub framing: Framing,
    /// Whether the file is a text dump, JSON or text format
    #[arg(long, default_value = "auto", value_parser = named(&Encoding::NAMES))]
    pub encoding: Encoding,
    /// How the file is compressed
    #[arg(long, default_value = "auto", value_parser = named(&Compression::NAMES))]
    pub compression: Compression,
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct FileChoiceArgs {
    /// Read only the files whose names match; may repeat
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<NameGlob>,
    /// Pass over the files whose names match; may repeat
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<NameGlob>,
}

#[derive(Args)]
pub struct ReadingArgs {
    #[command(flatten)]
    pub schema: SchemaArgs,
    /// The root message: a full name, or a short one that is unique. GLOB=NAME pins it for some
    /// files, and may repeat [default: the best fit]
    #[arg(long = "type", value_name = "[GLOB=]NAME", help_heading = "Schema")]
    pub root_types: Vec<String>,
    /// Use no schema: field numbers only
    #[arg(long, conflicts_with_all = ["root_types", "bytes_as"], help_heading = "Schema")]
    pub raw: bool,
    #[command(flatten)]
    pub wrappers: WrapperArgs,
    #[command(flatten)]
    pub file_choice: FileChoiceArgs,
    /// This bytes field holds that message, plain, compressed or in an envelope; may repeat
    #[arg(long = "as", value_name = "Type.field=Type", help_heading = "Paths")]
    pub bytes_as: Vec<String>,
    /// Look inside nothing: compressed packets, Any and unknown fields stay opaque
    #[arg(long, help_heading = "Paths")]
    pub no_expand: bool,
    /// Whether the external data of ONNX tensors counts [default: true]
    #[arg(long, value_name = "BOOL", help_heading = "Paths", hide_possible_values = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub external: Option<bool>,
    #[arg(long, value_name = "KEY", help = keys_help(), help_heading = "Paths")]
    pub by: Vec<String>,
    /// Give paths at most N segments
    #[arg(long, value_name = "N", help_heading = "Paths")]
    pub depth: Option<usize>,
    /// Measure sizes after compression with gzip, zstd or snappy [default levels: 6 and 3]
    #[arg(long, value_name = "CODEC[:LEVEL]", help_heading = "Cost")]
    pub cost: Option<Cost>,
    /// What is compressed as one [default: message for what is sent one by one; else file]
    #[arg(long, value_name = "UNIT", value_parser = named(&CostUnit::NAMES), help_heading = "Cost")]
    pub cost_unit: Option<CostUnit>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Write to this file, and replace it if it is text or an earlier result
    #[arg(short, long, value_name = "OUTPUT")]
    pub output: Option<PathBuf>,
    /// [default: by OUTPUT's ending: .json, .csv, .md, .html, .sizes; else a pprof, or the tree if there is no OUTPUT]
    #[arg(long, value_parser = named(&Format::NAMES))]
    pub format: Option<Format>,
    /// Replace a file that may be an input, or that could not be made again
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct ViewArgs {
    /// Rows shown at each level; 0 is all [default: 20, but all in JSON, CSV and HTML]
    #[arg(short = 'n', value_name = "N")]
    pub rows: Option<usize>,
    /// Show only these paths; * is one segment and ** any number
    #[arg(long, value_name = "PATTERN")]
    pub focus: Option<Pattern>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// Use at most N threads [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<usize>,
    /// Exit with 0, not 3, when the input is damaged
    #[arg(long)]
    pub lenient: bool,
    /// When to use colour; auto is on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    #[arg(num_args = 0..=1, default_missing_value = "always")]
    pub color: ColorChoice,
    /// No notes, warnings or progress
    #[arg(short, long)]
    pub quiet: bool,
}

/// The help of `--by`. It lists the named keys, with a heading for each format of input.
fn keys_help() -> String {
    let mut help = String::from(
        "Split by a key; may repeat. A key is Type.field, Type.oneof, numbers such as 3.1, which imply \
         --raw, or a word below. KEY~REGEX takes the first group",
    );
    let mut format = None;
    for key in named_keys() {
        if key.format != format
            && let Some(next) = key.format
        {
            help += &format!("\nFor {next}:");
        }
        format = key.format;
        help += &format!("\n  {}: {}", key.name, key.about);
    }
    help
}

/// Makes the help of `--format` list only the `formats` that a command has.
fn offering(formats: &[Format]) -> impl FnOnce(clap::Arg) -> clap::Arg {
    let names = Vec::from_iter(formats.iter().map(Format::to_string)).join(", ");
    let help = format!("One of {names} [default: by OUTPUT's ending, or else tree]");
    |format| format.hide_possible_values(true).help(help)
}

/// Leaves the options that have no effect on `types` out of its help. Scripts may still pass them.
fn hide_unused_by_types(option: clap::Arg) -> clap::Arg {
    let is_unused = ["lenient", "threads"].contains(&option.get_id().as_str());
    option.hide(is_unused)
}

/// A parser that takes one of these `names`, and gives the value that goes with it.
fn named<T: Copy + Send + Sync + 'static>(
    names: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names.iter().map(|&(name, _)| name)).try_map(|typed| {
        names
            .iter()
            .find(|&&(name, _)| name == typed)
            .map(|&(_, value)| value)
            .ok_or("unknown value")
    })
}
