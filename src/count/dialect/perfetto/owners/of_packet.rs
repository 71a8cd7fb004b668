//! Finding a packet's owner from the ids in its data, for logs, samples, statistics, frames and
//! heap dumps. One service writes these packets for all processes, so the writer is not the owner.

use super::super::fields::{id_in, last_integer, payloads};
use super::super::packet::Packet;
use super::super::slices::{OpenSlices, SliceEdge, SliceLabel, SliceValue, TrackKind, track_id};
use super::super::tracks::{Owner, Thread};
use crate::base::wire::{self, LENGTH, Tag};

// In `TracePacket`.
const PROCESS_STATS: Tag = Tag::new(9, LENGTH);
const HEAP_PROFILE: Tag = Tag::new(37, LENGTH);
const ANDROID_LOG: Tag = Tag::new(39, LENGTH);
const STREAMING_PROFILE: Tag = Tag::new(54, LENGTH);
const HEAP_GRAPH: Tag = Tag::new(56, LENGTH);
const PERF_SAMPLE: Tag = Tag::new(66, LENGTH);
const SMAPS: Tag = Tag::new(68, LENGTH);
const FRAME_TIMELINE_EVENT: Tag = Tag::new(76, LENGTH);

/// The numbers of the fields in which a message gives its owner.
#[derive(Clone, Copy)]
struct IdFields {
    pid: u32,
    tid: Option<u32>,
}

impl IdFields {
    fn read(self, message: &[u8]) -> Option<Owner> {
        let pid = last_integer(message, self.pid)? as u32;
        match self.tid.and_then(|number| last_integer(message, number)) {
            Some(tid) => Some(Owner::Thread(Thread { pid, tid: u64::from(tid as u32) })),
            None => Some(Owner::Process(pid)),
        }
    }
}

/// The kinds of packet that have one owner.
const OWNED_WHOLE: [(Tag, IdFields); 3] = [
    (PERF_SAMPLE, IdFields { pid: 2, tid: Some(3) }),
    (HEAP_GRAPH, IdFields { pid: 1, tid: None }),
    (SMAPS, IdFields { pid: 1, tid: None }),
];

/// The kinds of packet that hold a list of entries, such as log lines, each with its own owner. The
/// `u32` is the field number of that list.
const OWNED_BY_ENTRY: [(Tag, u32, IdFields); 3] = [
    (ANDROID_LOG, 1, IdFields { pid: 2, tid: Some(3) }),
    (PROCESS_STATS, 1, IdFields { pid: 1, tid: None }),
    (HEAP_PROFILE, 5, IdFields { pid: 1, tid: None }),
];

/// The entries of `packet` with their owners, or `None` if its kind is not in `OWNED_BY_ENTRY`.
pub fn entries_with_owners<'a>(
    packet: &Packet<'a>,
) -> Option<impl Iterator<Item = (&'a [u8], Owner)> + use<'a>> {
    let &(kind, list, ids) = OWNED_BY_ENTRY.iter().find(|(kind, ..)| packet.has(*kind))?;
    let parts = payloads(packet.message(kind)?, list);
    Some(parts.filter_map(move |part| Some((part, ids.read(part)?))))
}

/// The single owner that the data in `packet` gives, if any. Chromium's stack samples give no ids,
/// and belong to `of_sequence`: the thread that was last described on the packet's sequence.
pub fn owner(packet: &Packet, of_sequence: Option<Thread>, frames: &mut Frames) -> Option<Owner> {
    if packet.has(STREAMING_PROFILE) {
        return of_sequence.map(Owner::Thread);
    }
    if let Some(event) = packet.message(FRAME_TIMELINE_EVENT) {
        return process_of_frame(packet.machine, event, frames).map(Owner::Process);
    }
    let (kind, ids) = OWNED_WHOLE.iter().find(|(kind, _)| packet.has(*kind))?;
    ids.read(packet.message(*kind)?)
}

/// The frames that have started and not ended, each with the id of its process.
pub type Frames = OpenSlices<u32>;

impl SliceValue for u32 {}

/// The pid of a frame `event`. Only a start gives one, so an end finds its start by their shared
/// id, the cookie.
fn process_of_frame(machine: u32, event: &[u8], frames: &mut Frames) -> Option<u32> {
    const EXPECTED_DISPLAY_START: u32 = 1;
    const ACTUAL_DISPLAY_START: u32 = 2;
    const EXPECTED_SURFACE_START: u32 = 3;
    const ACTUAL_SURFACE_START: u32 = 4;
    const FRAME_END: u32 = 5;
    // In those messages.
    const COOKIE: u32 = 1;
    const DISPLAY_PID: u32 = 3;
    const SURFACE_PID: u32 = 4;
    let inner = wire::fields(event).last()?;
    let cookie = last_integer(inner.payload, COOKIE).unwrap_or(0);
    let track = track_id(machine, TrackKind::Frame, cookie);
    let edge = |is_end| SliceEdge { is_end, track, label: SliceLabel::default() };
    let pid = match inner.tag.number() {
        EXPECTED_DISPLAY_START | ACTUAL_DISPLAY_START => id_in(inner.payload, DISPLAY_PID),
        EXPECTED_SURFACE_START | ACTUAL_SURFACE_START => id_in(inner.payload, SURFACE_PID),
        FRAME_END => return frames.end(edge(true)),
        _ => return None,
    };
    frames.begin(edge(false), pid);
    Some(pid)
}
