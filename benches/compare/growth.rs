//! Every command on small records, on many files and on many paths, at two sizes.

use std::io;
use std::path::{Path, PathBuf};

use prost::encoding::encode_varint;

use crate::inputs::{Inputs, field};
use crate::measure::Case;
use crate::{Args, in_python, ours, with_earlier};

const SCHEMA: &str = "
    syntax = 'proto3';
    message Order { uint64 id = 1; repeated Item items = 2; Part part = 3; }
    message Item { string name = 1; bytes image = 2; }
    message Part { Part a = 1; Part b = 2; Part c = 3; Part d = 4; }
";
const PATH_BUDGET: &str = "[[budget]]\npath = 'items'\nmax_share = '100%'\n";

/// Each command by its name in `in_python.py`, with its flags.
const COMMANDS: [(&str, &str); 8] = [
    ("tree", "report --format tree"),
    ("pprof", "report --format pprof"),
    ("largest", "report --format tree --largest items"),
    ("diff", "diff"),
    ("check", "check"),
    ("advise", "advise"),
    ("trim", "trim --drop items.image"),
    ("write", "trim --drop items.image"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Many {
    Records,
    Files,
    Paths,
}

impl Many {
    pub const ALL: [Self; 3] = [Self::Records, Self::Files, Self::Paths];

    pub fn name(self) -> &'static str {
        match self {
            Self::Records => "records",
            Self::Files => "files",
            Self::Paths => "paths",
        }
    }

    fn usual_count(self) -> u64 {
        match self {
            Self::Records => 80_000,
            Self::Files => 400,
            Self::Paths => 90_000,
        }
    }
}

fn integer(number: u64, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_varint(number << 3, &mut bytes);
    encode_varint(value, &mut bytes);
    bytes
}

/// An order of about 25 bytes.
fn order(id: u64) -> Vec<u8> {
    let name = field(1, format!("lamp {}", id % 100).as_bytes());
    let image = field(2, &vec![0xee; id as usize % 20]);
    [integer(1, id), field(2, &[name, image].concat())].concat()
}

/// The part at `index` of a tree of `count` parts, which are numbered level by level. Each has a path of its own.
fn part(index: u64, count: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    for number in 1..=4 {
        let child = 4 * index + number;
        if child < count {
            bytes.extend(field(number, &part(child, count)));
        }
    }
    bytes
}

/// Writes an input with `count` of `many`, and beside it its budget file, whose name ends in `.toml`.
fn write_input(inputs: &Inputs, many: Many, count: u64) -> io::Result<PathBuf> {
    let name = format!("{}-{count}", many.name());
    let mut budgets = "protos = ['shop.proto']\n".to_owned();
    let mut bytes = Vec::new();
    match many {
        Many::Records => {
            for id in 0..count {
                // This is gRPC's framing, whose messages are compressed singly.
                bytes.push(0);
                bytes.extend((order(id).len() as u32).to_be_bytes());
                bytes.extend(order(id));
            }
        }
        Many::Paths => bytes = [order(1), field(3, &part(0, count))].concat(),
        Many::Files => {
            for index in 0..count {
                budgets += &format!("{PATH_BUDGET}files = '{index}'\ntype = 'Order'\n");
            }
            inputs.write(&format!("{name}.toml"), budgets.as_bytes())?;
            let (folder, _) = inputs.small_files(&name, &order(1), count as usize)?;
            return Ok(folder);
        }
    }
    budgets += &format!("type = 'Order'\n{PATH_BUDGET}");
    inputs.write(&format!("{name}.toml"), budgets.as_bytes())?;
    inputs.write(&name, &bytes)
}

/// Adds to `case` what `command` needs besides its flags and its `input`.
fn complete(case: Case, command: &str, input: &Path) -> Case {
    if command == "check" {
        return case.arg("--budget").arg(input.with_extension("toml"));
    }
    let case = case.words("--type Order --proto").arg(input.with_file_name("shop.proto"));
    match command {
        "diff" => case.arg(input),
        "write" => case.arg("--write").arg(input.with_extension("trimmed")),
        _ => case,
    }
}

pub fn cases(args: &Args, inputs: &Inputs, many: Many) -> io::Result<Vec<Case>> {
    inputs.write("shop.proto", SCHEMA.as_bytes())?;
    let usual = write_input(inputs, many, many.usual_count())?;
    let large = write_input(inputs, many, 10 * many.usual_count())?;
    let mut cases = Vec::new();
    for (command, flags) in COMMANDS {
        // A trim writes only one input.
        if command == "write" && many == Many::Files {
            continue;
        }
        let usual_name = format!("{command}, {} {}", many.usual_count(), many.name());
        let large_name = format!("{command}, {} {}", 10 * many.usual_count(), many.name());
        cases.push(complete(ours(&usual_name, &usual, flags), command, &usual));
        for case in with_earlier(args, &large_name, &large, flags) {
            cases.push(complete(case, command, &large).against(&usual_name).slow());
        }
        let python_name = format!("{large_name}, in Python");
        if let Some(case) = in_python(&python_name, args, command, &large) {
            cases.push(case.against(&large_name).slow());
        }
    }
    Ok(cases)
}
