//! Whose data a packet holds, where the data itself says so: logs, samples, statistics, frames and
//! heap dumps. One service writes those for all processes, so their writer tells nothing.

use super::super::fields::{id_in, last_integer, payloads};
use super::super::packet::Packet;
use super::super::slices::{Edge, OpenSlices, SliceLabel, SliceValue, TrackKind, track_id};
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

/// The numbers of the fields in which a message gives its owner. One that it lacks is 0.
#[derive(Clone, Copy)]
struct IdFields {
    pid: u32,
    tid: u32,
}

impl IdFields {
    fn read(self, message: &[u8]) -> Option<Owner> {
        let pid = last_integer(message, self.pid)? as u32;
        match last_integer(message, self.tid) {
            Some(tid) => Some(Owner::Thread(Thread { pid, tid: u64::from(tid as u32) })),
            None => Some(Owner::Process(pid)),
        }
    }
}

/// The kinds of packet that have one owner.
const OWNED_WHOLE: [(Tag, IdFields); 3] = [
    (PERF_SAMPLE, IdFields { pid: 2, tid: 3 }),
    (HEAP_GRAPH, IdFields { pid: 1, tid: 0 }),
    (SMAPS, IdFields { pid: 1, tid: 0 }),
];

/// The kinds of packet that are a list of parts with an owner each, and the number of that list.
const OWNED_IN_PARTS: [(Tag, u32, IdFields); 3] = [
    (ANDROID_LOG, 1, IdFields { pid: 2, tid: 3 }),
    (PROCESS_STATS, 1, IdFields { pid: 1, tid: 0 }),
    (HEAP_PROFILE, 5, IdFields { pid: 1, tid: 0 }),
];

/// The parts of `packet` with their owners, if it is of a kind that holds the data of several.
pub fn owned_parts<'a>(
    packet: &Packet<'a>,
) -> Option<impl Iterator<Item = (&'a [u8], Owner)> + use<'a>> {
    let &(kind, list, ids) = OWNED_IN_PARTS.iter().find(|(kind, ..)| packet.has(*kind))?;
    let parts = payloads(packet.message(kind)?, list);
    Some(parts.filter_map(move |part| Some((part, ids.read(part)?))))
}

/// The one owner that the data in `packet` gives. Chromium's stack samples are of the thread that
/// was last described on their sequence.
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

/// A frame's `event` holds a start, which gives the process, or an end. Both have the frame's cookie.
fn process_of_frame(machine: u32, event: &[u8], frames: &mut Frames) -> Option<u32> {
    const COOKIE: u32 = 1;
    let inner = wire::fields(event).last()?;
    let cookie = last_integer(inner.payload, COOKIE).unwrap_or(0);
    let track = track_id(machine, TrackKind::Frame, cookie);
    let edge = |is_end| Edge { is_end, track, label: SliceLabel::default() };
    let pid = match inner.tag.number() {
        // These are the expected and the actual start of a display's frame.
        1 | 2 => id_in(inner.payload, 3),
        // These are the same for an app's frame.
        3 | 4 => id_in(inner.payload, 4),
        5 => return frames.end(edge(true)),
        _ => return None,
    };
    frames.begin(edge(false), pid);
    Some(pid)
}
