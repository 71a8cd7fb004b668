//! The edits to a trace's own `TraceConfig` that would make it smaller, or keep what it lost.
//!
//! An edit is given only if the config stays valid, and the bytes that it promises to save would no
//! longer be written. So bytes count for a line only if no other line or data source turns them on.

mod buffers;
mod categories;
mod category_filter;
mod compression;
mod edit;
mod ftrace_lines;
mod kernel;
mod sources;
#[cfg(test)]
mod tests;
mod trace;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use self::edit::{Action, Change, Edit};
use self::trace::{Trace, size_named};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::counted;
use crate::count::dialect::{Advisor, ConfigAdvice, ConfigEdit, MeasuredInput, Purpose};

/// The depth reaches the fields of `packet.ftrace_events.compact_sched`, which `kernel` adds up.
pub const ADVISOR: Advisor = Advisor { keys: trace::KEYS, depth: 4, advise };

fn advise(inputs: &[MeasuredInput], saved_by_gzip: Option<u64>) -> ConfigAdvice {
    let traces = Vec::from_iter(inputs.iter().filter_map(Trace::of));
    let total_bytes = inputs.iter().map(|input| input.total_bytes).sum();
    let mut edits = buffers::edits(&traces);
    // Compression was measured over all the inputs, so each of them must have a config.
    if let Some(bytes) = saved_by_gzip
        && traces.len() == inputs.len()
    {
        edits.extend(compression::edit(&traces, bytes));
    }
    edits.extend(savings(&traces));
    // Edits that prevent a loss come first, and the removal of the main source last. Among the
    // rest, the one for the most bytes comes first.
    edits.sort_by_key(|edit| {
        let prevents_loss = edit.purpose == Purpose::PreventLoss;
        (!prevents_loss, removes_main_source(edit, total_bytes), Reverse(edit.bytes))
    });
    let mut hints = Vec::new();
    if traces.is_empty() {
        hints.push(remark!["There is no config in the trace, and so no line to change."]);
    }
    hints.extend(hint_at_prints(inputs, total_bytes));
    ConfigAdvice { edits: edits.iter().map(in_words).collect(), hints }
}

/// The edits that stop data. The savings of an edit that suits several traces are added up.
fn savings(traces: &[Trace]) -> Vec<Edit> {
    let mut bytes_by_changes = BTreeMap::<Vec<Change>, u64>::new();
    for trace in traces {
        let edits = [sources::edits(trace), categories::edits(trace), kernel::edits(trace)];
        for edit in edits.concat() {
            if edit.bytes > 0 {
                *bytes_by_changes.entry(edit.changes).or_default() += edit.bytes;
            }
        }
    }
    bytes_by_changes.into_iter().map(|(changes, bytes)| Edit::saving(changes, bytes)).collect()
}

/// Few users want to remove the data source that wrote most of their trace.
fn removes_main_source(edit: &Edit, total_bytes: u64) -> bool {
    edit.changes[0].action == Action::RemoveSource && edit.bytes > total_bytes / 2
}

fn in_words(edit: &Edit) -> ConfigEdit {
    let mut sentence = edit::sentence(&edit.changes);
    let mut summary = edit::summary(&edit.changes);
    let mut saves_bytes = edit.bytes;
    if edit.purpose == Purpose::PreventLoss {
        sentence += &format!(" or more, to hold the {} that it lost", counted(edit.bytes, "byte"));
        summary += " or more";
        saves_bytes = 0;
    }
    for caveat in &edit.caveats {
        sentence += &format!("; {caveat}");
        summary += &format!("; {caveat}");
    }
    ConfigEdit {
        field: edit.changes[0].field(),
        sentence,
        summary,
        purpose: edit.purpose,
        saves_bytes,
    }
}

/// A hint to split by `atrace`, if `print` events are a large share. They get no edit, since a
/// print does not say which category or app it is from. But its name often tells the user.
fn hint_at_prints(inputs: &[MeasuredInput], total_bytes: u64) -> Option<Remark> {
    const LEAST_PERCENT: u64 = 10;
    let mut bytes = 0;
    for input in inputs {
        bytes += size_named(trace::ftrace_events(input), "print").bytes;
    }
    let percent = bytes.saturating_mul(100).checked_div(total_bytes)?;
    if percent < LEAST_PERCENT {
        return None;
    }
    let finding = format!("Atrace prints hold {percent}%. A report with ");
    Some(remark![finding, Setting::SplitBy.with("atrace"), " shows which."])
}
