//! What each line of an `ftrace_config` costs: the kernel's events that only it turns on.

use std::collections::{BTreeMap, BTreeSet};

use super::super::fields::COMPACT_SCHED_TYPE;
use super::edit::{Action, Block, Change, Edit, Line, SourceName, Value};
use super::ftrace_lines::{FtraceLine, lines_of};
use super::trace::{MAX_LINES, Trace, size_named};
use crate::count::dialect::reading::{last_integer, last_payload};

const SWITCH: &str = "sched_switch";
const WAKING: &str = "sched_waking";

// The size of one event, as measured on Android. A compact one includes its share of thread names.
const COMPACT_SWITCH_BYTES: u64 = 11;
const COMPACT_WAKING_BYTES: u64 = 12;
const PLAIN_WAKING_BYTES: u64 = 44;

struct FtraceBlock<'a> {
    source: &'a SourceName,
    encoded: &'a [u8],
    lines: Vec<FtraceLine<'a>>,
}

pub fn edits(trace: &Trace) -> Vec<Edit> {
    const FTRACE_CONFIG: u32 = 100;
    let mut blocks = Vec::new();
    for source in trace.sources_named("linux.ftrace") {
        let encoded = last_payload(source.config, FTRACE_CONFIG).unwrap_or_default();
        blocks.push(FtraceBlock { source: &source.id, encoded, lines: lines_of(encoded) });
    }
    let line_count: usize = blocks.iter().map(|block| block.lines.len()).sum();
    if line_count > MAX_LINES {
        return Vec::new();
    }
    let lines = BTreeSet::from_iter(blocks.iter().flat_map(|block| block.lines.iter().copied()));
    let mut edits = Vec::new();
    for (line, bytes) in savings_by_line(trace, &lines) {
        edits.push(Edit::saving(removal_of(line, &blocks), bytes));
    }
    // A trace does not say which of several blocks an event is from.
    if let [only] = &blocks[..] {
        edits.extend(make_compact(trace, only));
    }
    edits
}

/// The bytes that would stop without each of the `lines`.
fn savings_by_line<'a>(
    trace: &Trace,
    lines: &BTreeSet<FtraceLine<'a>>,
) -> BTreeMap<FtraceLine<'a>, u64> {
    let mut savings = BTreeMap::new();
    for events in trace.ftrace_events {
        if let Some(line) = only_line_for(&events.name, lines) {
            *savings.entry(line).or_default() += events.bytes;
        }
    }
    let compact = CompactSched::of(trace);
    let line_of_switches = only_line_for(SWITCH, lines);
    let line_of_wakings = only_line_for(WAKING, lines);
    if let Some(line) = line_of_switches {
        let saving: &mut u64 = savings.entry(line).or_default();
        *saving += compact.bytes;
        // Wakings are written in compact form only while switches are on. So if the wakings stay
        // on, they grow to their plain size.
        if line_of_wakings != line_of_switches {
            *saving = saving.saturating_sub(compact.wakings * PLAIN_WAKING_BYTES);
        }
    }
    if let Some(line) = line_of_wakings
        && line_of_wakings != line_of_switches
    {
        *savings.entry(line).or_default() += compact.waking_bytes;
    }
    savings
}

/// The line that turns on `kind`, unless there are several or none.
fn only_line_for<'a>(kind: &str, lines: &BTreeSet<FtraceLine<'a>>) -> Option<FtraceLine<'a>> {
    let mut turning_on = lines.iter().filter(|line| line.turns_on(kind));
    let first = turning_on.next()?;
    if turning_on.next().is_some() {
        return None;
    }
    Some(*first)
}

fn removal_of(line: FtraceLine, blocks: &[FtraceBlock]) -> Vec<Change> {
    let mut changes = Vec::new();
    for block in blocks {
        let copies = block.lines.iter().filter(|&&other| other == line).count();
        if copies > 0 {
            let action = Action::removal(line.as_written(), copies);
            changes.push(Change { block: Block::Ftrace(block.source.clone()), action });
        }
    }
    changes
}

/// The switches and wakings that a trace has in compact form, which is a column for each field.
#[derive(Default)]
struct CompactSched {
    bytes: u64,
    waking_bytes: u64,
    wakings: u64,
}

impl CompactSched {
    fn of(trace: &Trace) -> Self {
        const COLUMN_HEADER_BYTES: u64 = 2;
        let prefix = format!("{COMPACT_SCHED_TYPE}.");
        let mut compact = Self::default();
        for field in trace.fields {
            let Some(column) = field.name.strip_prefix(&prefix) else { continue };
            compact.bytes += field.bytes;
            if column.starts_with("waking_") {
                compact.waking_bytes += field.bytes;
            }
            // This column has one byte for each waking, after a tag and a length in each bundle.
            if column == "waking_target_cpu" {
                compact.wakings = field.bytes.saturating_sub(field.count * COLUMN_HEADER_BYTES);
            }
        }
        compact
    }
}

/// The edit that turns `compact_sched` on. There is none if it is on already, by the config or by
/// default: plain switches then mean that the kernel's events do not fit the compact form.
fn make_compact(trace: &Trace, block: &FtraceBlock) -> Option<Edit> {
    const COMPACT_SCHED: u32 = 12;
    const ENABLED: u32 = 1;
    const ON_BY_DEFAULT_SINCE: u32 = 42;
    let switches = size_named(trace.ftrace_events, SWITCH);
    let wakings = size_named(trace.ftrace_events, WAKING);
    if switches.count == 0 {
        return None;
    }
    let enabled = |is_on| vec![Line { name: "enabled", value: Value::Bool(is_on) }];
    let compact_sched = |lines| Line { name: "compact_sched", value: Value::Block(lines) };
    let new = compact_sched(enabled(true));
    let written = last_payload(block.encoded, COMPACT_SCHED);
    let action = match last_integer(written.unwrap_or_default(), ENABLED) {
        Some(0) => Action::Replace { old: compact_sched(enabled(false)), new },
        Some(_) => return None,
        // An unknown version is `None`, which compares as older.
        None if trace.version >= Some(ON_BY_DEFAULT_SINCE) => return None,
        None if written.is_some() => Action::Replace { old: compact_sched(Vec::new()), new },
        None => Action::Add(new),
    };
    let compact_bytes =
        switches.count * COMPACT_SWITCH_BYTES + wakings.count * COMPACT_WAKING_BYTES;
    let change = Change { block: Block::Ftrace(block.source.clone()), action };
    Some(Edit::saving(vec![change], (switches.bytes + wakings.bytes).saturating_sub(compact_bytes)))
}
