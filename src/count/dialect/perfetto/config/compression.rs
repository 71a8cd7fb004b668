//! The line that has the tracing service compress a trace.

use super::edit::{Action, Block, Change, Edit, Line, Value};
use super::trace::{Trace, size_named};
use crate::count::dialect::Purpose;
use crate::count::dialect::reading::{is_set, last_integer, last_payload};

/// The edit asks for deflate, since every version knows that. It must suit all the `traces`, on
/// which it saves `bytes` together.
pub fn edit(traces: &[Trace], bytes: u64) -> Option<Edit> {
    let action = action_for(traces.first()?)?;
    if traces.iter().any(|trace| action_for(trace).as_ref() != Some(&action)) {
        return None;
    }
    let mut caveats = Vec::new();
    if traces.iter().any(needs_a_newer_service) {
        caveats.push("with write_into_file, that takes Perfetto v35 or later");
    }
    if traces.iter().any(has_lost_data) {
        caveats.push("that shrinks the file, but makes no room in a buffer");
    }
    let changes = vec![Change { block: Block::Top, action }];
    Some(Edit { changes, purpose: Purpose::Compress, bytes, caveats })
}

/// The change that turns compression on, unless the config has chosen a compression already or the
/// service may ignore it.
fn action_for(trace: &Trace) -> Option<Action> {
    const COMPRESSION_TYPE: u32 = 24;
    const COMPRESSION: u32 = 47;
    if !is_of_system_service(trace) || last_payload(trace.config, COMPRESSION).is_some() {
        return None;
    }
    let line = |value| Line { name: "compression_type", value: Value::Enum(value) };
    let new = line("COMPRESSION_TYPE_DEFLATE");
    match last_integer(trace.config, COMPRESSION_TYPE) {
        None => Some(Action::Add(new)),
        Some(0) => Some(Action::Replace { old: line("COMPRESSION_TYPE_UNSPECIFIED"), new }),
        Some(_) => None,
    }
}

/// Only the system's service is sure to compress. One that runs inside a program, as Chromium's
/// does, may be built without zlib, and then it ignores the line.
fn is_of_system_service(trace: &Trace) -> bool {
    let has_system_source = trace.sources.iter().any(|source| {
        source.id.name.starts_with("linux.") || source.id.name.starts_with("android.")
    });
    let fingerprint =
        size_named(trace.fields, "perfetto.protos.SystemInfo.android_build_fingerprint");
    let is_of_android = fingerprint.count > 0 && trace.version.is_some();
    has_system_source || is_of_android
}

fn needs_a_newer_service(trace: &Trace) -> bool {
    const WRITE_INTO_FILE: u32 = 8;
    const COMPRESSES_FILES_SINCE: u32 = 35;
    is_set(trace.config, WRITE_INTO_FILE)
        && trace.version.is_none_or(|version| version < COMPRESSES_FILES_SINCE)
}

fn has_lost_data(trace: &Trace) -> bool {
    trace.buffers.iter().any(|buffer| buffer.lost_bytes() > 0)
}
