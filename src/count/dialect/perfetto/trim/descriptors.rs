//! Finding the descriptors that only dropped events needed, so that the names of a dropped process
//! and of its threads go with it.

use ahash::{AHashMap, AHashSet};

use super::super::fields::*;
use super::super::owners::{Owner, facts};
use super::edits::Placed;
use super::fates::{LASTING, Packet};
use crate::base::wire::{LENGTH, Tag};

const DESCRIPTORS: [Tag; 3] = [TRACK_DESCRIPTOR, PROCESS_DESCRIPTOR, THREAD_DESCRIPTOR];
/// The kinds of packet that name no track, thread or process: Chromium's metadata and triggers, a
/// marker and the trace's uuid. Any other kind may need every descriptor.
const SELF_CONTAINED: [u32; 7] = [5, 36, 46, 48, 51, 89, 109];
/// The fields of a track event, and of its defaults, that hold the uuids of tracks.
const TRACK_FIELDS: [u32; 3] = [TRACK_UUID, 31, 45];
/// In a legacy event, these put it on another process or thread by its id.
const OVERRIDES: [u32; 2] = [18, 19];
const PARENT_UUID: u32 = 5;
/// With more tracks and sequences than this, every descriptor stays.
const MAX_ENTRIES: usize = 300_000;

/// Something that a descriptor describes. The first number of a track or a process is its machine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Sequence(u64),
    Track(u32, u64),
    Process(u32, u32),
}

/// Who needs a subject. The end of a slice that goes by the order of the file may yet stay.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    DroppedEnd,
    Kept,
}

#[derive(Default)]
pub struct DescriptorUses {
    needed: AHashMap<Subject, Need>,
    /// Each pair says that whatever needs the first needs the second too.
    links: AHashSet<(Subject, Subject)>,
    /// Whether something that stays may need any descriptor.
    pub needs_all: bool,
}

/// What a `descriptor` describes, and the process that this belongs to if it says.
fn subjects_of(descriptor: Placed, packet: &Packet) -> (Subject, Option<Subject>) {
    let machine = packet.stamp.machine();
    let process = |pid| Subject::Process(machine, pid);
    let own_pid = last_integer(descriptor.payload, 1).unwrap_or(0) as u32;
    let track =
        Subject::Track(machine, last_integer(descriptor.payload, DESCRIBED_UUID).unwrap_or(0));
    match descriptor.tag {
        PROCESS_DESCRIPTOR => (process(own_pid), None),
        THREAD_DESCRIPTOR => (Subject::Sequence(packet.stamp.sequence), Some(process(own_pid))),
        _ => match facts::track_descriptor(descriptor.payload, &mut |_| ()) {
            Some(Owner::Thread(thread)) => (track, Some(process(thread.pid))),
            Some(Owner::Process(pid)) => (process(pid), Some(track)),
            Some(Owner::Track(_)) | None => (track, None),
        },
    }
}

impl DescriptorUses {
    pub fn take(&mut self, packet: &Packet) {
        self.needs_all |= self.needed.len() + self.links.len() > MAX_ENTRIES;
        let Some(whole) = packet.whole.filter(|_| !self.needs_all) else { return };
        let machine = packet.stamp.machine();
        let sequence = Subject::Sequence(packet.stamp.sequence);
        let tracks_in = |message| {
            let uuids = TRACK_FIELDS.into_iter().flat_map(move |number| integers(message, number));
            uuids.map(move |uuid| Subject::Track(machine, uuid))
        };
        for field in whole.fields().filter(|field| field.tag.wire_type() == LENGTH) {
            let is_cut = packet.edits.is_cut(field);
            match field.tag {
                TRACK_EVENT if !is_cut || packet.ends_slice => {
                    let need = if is_cut { Need::DroppedEnd } else { Need::Kept };
                    self.need(sequence, need);
                    tracks_in(field.payload).for_each(|track| self.need(track, need));
                    let legacy =
                        last_payload(field.payload, LEGACY_EVENT.number()).unwrap_or_default();
                    self.needs_all |= OVERRIDES.into_iter().any(|number| is_set(legacy, number));
                }
                _ if is_cut => {}
                DEFAULTS => {
                    let of_events =
                        last_payload(field.payload, TRACK_EVENT_DEFAULTS).unwrap_or_default();
                    self.links.extend(tracks_in(of_events).map(|track| (sequence, track)));
                }
                tag if DESCRIPTORS.contains(&tag) => self.describe(field, packet),
                FTRACE_EVENTS => self.needs_all = true,
                tag => {
                    self.needs_all |=
                        !LASTING.contains(&tag) && !SELF_CONTAINED.contains(&tag.number())
                }
            }
        }
    }

    fn need(&mut self, subject: Subject, need: Need) {
        let known = self.needed.entry(subject).or_insert(need);
        if need > *known {
            *known = need;
        }
    }

    fn describe(&mut self, descriptor: Placed, packet: &Packet) {
        let (subject, related) = subjects_of(descriptor, packet);
        self.links.extend(related.map(|related| (subject, related)));
        if descriptor.tag == TRACK_DESCRIPTOR {
            let parent = last_integer(descriptor.payload, PARENT_UUID);
            self.links
                .extend(parent.map(|uuid| (subject, Subject::Track(packet.stamp.machine(), uuid))));
            match (subject, related) {
                // A process's track is its own subject, so either needs the other.
                (Subject::Process(..), Some(track)) => _ = self.links.insert((track, subject)),
                // A sequence takes its thread from the last such descriptor on it.
                (_, Some(_)) => {
                    _ = self.links.insert((Subject::Sequence(packet.stamp.sequence), subject))
                }
                _ => {}
            }
        }
        if !packet.is_unwanted {
            self.need(subject, Need::Kept);
        }
    }

    /// If time `keeps_more_ends` than the order of the file does, all that those need must stay.
    pub fn finish(self, keeps_more_ends: bool) -> NeededDescriptors {
        let mut next = AHashMap::<_, Vec<_>>::new();
        for (from, to) in self.links {
            next.entry(from).or_default().push(to);
        }
        let first =
            self.needed.into_iter().filter(|&(_, need)| need == Need::Kept || keeps_more_ends);
        let mut pending = Vec::from_iter(first.map(|(subject, _)| subject));
        let mut needed = AHashSet::new();
        while let Some(subject) = pending.pop() {
            needed.insert(subject);
            pending.extend(next.remove(&subject).unwrap_or_default());
        }
        NeededDescriptors((!self.needs_all).then_some(needed))
    }
}

/// The subjects whose descriptors stay. There is no set if all do.
pub struct NeededDescriptors(Option<AHashSet<Subject>>);

impl NeededDescriptors {
    /// Cuts the others from an unwanted `packet`.
    pub fn cut_others(&self, packet: &mut Packet) {
        let Some(needed) = self.0.as_ref().filter(|_| packet.is_unwanted) else { return };
        for descriptor in DESCRIPTORS.map(|tag| packet.tagged(tag)).into_iter().flatten() {
            let (subject, _) = subjects_of(descriptor, packet);
            if !needed.contains(&subject) {
                packet.edits.set_cut(descriptor, true);
            }
        }
    }
}
