//! Edits that enlarge each buffer that lost data, to a size that would have held it.

use std::collections::BTreeMap;

use super::edit::{Action, Block, Change, Edit, Line, Position, Value};
use super::trace::Trace;
use crate::count::dialect::Purpose;
use crate::count::dialect::reading::{is_set, last_integer, last_payload, payloads};

const BUFFERS: u32 = 1;
const SIZE_KB: u32 = 1;
/// The tracing service takes only whole pages, and refuses a buffer of 4 GiB or more.
const PAGE_KB: u64 = 4;
const TOO_LARGE_KB: u64 = 4 << 20;

/// If the same buffer lost data in several traces, its edit is the one for the largest loss.
pub fn edits(traces: &[Trace]) -> Vec<Edit> {
    // The key is a buffer's position and its `size_kb`. The value is the bytes that it lost.
    let mut largest_losses = BTreeMap::<(Position, u64), u64>::new();
    for trace in traces {
        for buffer in buffers_to_enlarge(trace) {
            let lost_bytes = largest_losses.entry((buffer.position, buffer.size_kb)).or_default();
            *lost_bytes = buffer.lost_bytes.max(*lost_bytes);
        }
    }
    let mut edits = Vec::new();
    for ((position, size_kb), lost_bytes) in largest_losses {
        edits.push(Buffer { position, size_kb, lost_bytes }.edit());
    }
    edits
}

struct Buffer {
    position: Position,
    size_kb: u64,
    lost_bytes: u64,
}

impl Buffer {
    fn needed_kb(&self) -> u64 {
        let needed_kb = self.size_kb + self.lost_bytes.div_ceil(1024);
        needed_kb.next_multiple_of(PAGE_KB)
    }

    fn edit(&self) -> Edit {
        let old = Line { name: "size_kb", value: Value::Number(self.size_kb) };
        let new = Line { name: "size_kb", value: Value::Number(self.needed_kb()) };
        let change =
            Change { block: Block::Buffer(self.position), action: Action::Replace { old, new } };
        Edit {
            changes: vec![change],
            purpose: Purpose::PreventLoss,
            bytes: self.lost_bytes,
            caveats: Vec::new(),
        }
    }
}

/// The buffers that lost data. One is left out if the service would refuse the size that it needs,
/// and all are if their total would pass the service's limit.
fn buffers_to_enlarge(trace: &Trace) -> Vec<Buffer> {
    let count = payloads(trace.config, BUFFERS).count();
    let mut buffers = Vec::new();
    for (index, block) in payloads(trace.config, BUFFERS).enumerate() {
        buffers.push(Buffer {
            position: Position { index, count },
            size_kb: u64::from(last_integer(block, SIZE_KB).unwrap_or(0) as u32),
            lost_bytes: trace.buffers.get(index).map_or(0, |buffer| buffer.lost_bytes()),
        });
    }
    let total_kb = buffers.iter().map(Buffer::needed_kb).fold(0, u64::saturating_add);
    if total_kb > allowed_total_kb(trace.config) {
        return Vec::new();
    }
    buffers.retain(|buffer| {
        buffer.lost_bytes > 0 && buffer.size_kb > 0 && buffer.needed_kb() < TOO_LARGE_KB
    });
    buffers
}

/// With guardrails, the service limits all the buffers together.
fn allowed_total_kb(config: &[u8]) -> u64 {
    const ENABLE_EXTRA_GUARDRAILS: u32 = 4;
    const GUARDRAIL_OVERRIDES: u32 = 11;
    const MAX_TRACING_BUFFER_SIZE_KB: u32 = 2;
    const USUAL_LIMIT_KB: u64 = 128 << 10;
    if !is_set(config, ENABLE_EXTRA_GUARDRAILS) {
        return u64::MAX;
    }
    let overrides = last_payload(config, GUARDRAIL_OVERRIDES).unwrap_or_default();
    last_integer(overrides, MAX_TRACING_BUFFER_SIZE_KB).unwrap_or(0).max(USUAL_LIMIT_KB)
}
