//! What goes from a bundle of ftrace events.

use ahash::AHashSet;

use super::super::fields::{is_set, last_integer};
use super::super::ftrace::{self, FtraceEvent};
use super::super::slices::{Lane, Phase, Track};
use super::super::timekeeper::Timekeeper;
use super::edits::{Edits, Placed};
use super::fates::{FRAME_FAMILY, SliceFates};
use crate::base::wire::LENGTH;

/// The kinds of event in which each one's meaning depends on all the others, with what they are called.
const GROUPS: &[(&str, &[u32])] = &[
    ("scheduling switches", &[ftrace::SCHED_SWITCH]),
    ("graphics frame events", &[]),
    ("binder transactions", &[50, 51, 53, 54, 55, 323, 485, 486]),
    ("task_newtask events", &[ftrace::TASK_NEWTASK]),
    ("task_rename events", &[ftrace::TASK_RENAME]),
    ("sched_process_free events", &[ftrace::SCHED_PROCESS_FREE]),
    ("tracing_mark_write events", &[80, 333, 348, 349, 350, 467, 484]),
    ("fences and GPU jobs", &[411, 412, 413, 414, 415, 416, 417, 418, 591, 592, 593, 594, 595]),
    ("direct reclaims", &[46, 47]),
    ("slab shrinkers", &[443, 444]),
    ("secure monitor calls", &[338, 339]),
    ("suspends and resumes", &[113, 481, 504, 505]),
    ("runtime power states", &[489]),
    ("wakeup sources", &[404, 405]),
    ("UFS commands", &[406]),
    ("block requests", &[546, 547]),
    ("hypervisor events", &[476, 477, 478, 479, 480, 578]),
    ("virtio commands", &[439, 440, 441, 442, 468, 469]),
    (
        "Mali's events",
        &[
            470, 471, 472, 473, 474, 475, 482, 483, 510, 511, 512, 513, 514, 515, 516, 517, 518,
            519, 520, 521, 522, 523, 524, 525, 526, 527, 528, 529, 530, 531, 532,
        ],
    ),
    ("local timers", &[559, 560]),
    ("systrace events", &[331]),
];
const SWITCHES: usize = 0;
/// These are packets of their own, but pair up as the kernel's events do.
pub const GRAPHICS_FRAMES: usize = 1;

/// The kinds that begin and end a slice, and whether that lies on a processor and not on a thread.
/// They are interrupts, soft interrupts, work items, system calls and kernel functions.
const PAIRS: [(u32, u32, bool); 5] =
    [(36, 37, true), (24, 25, true), (58, 57, false), (329, 330, false), (437, 438, false)];
const ATRACE_FAMILY: u8 = FRAME_FAMILY + 1;
const KPROBE_FAMILY: u8 = FRAME_FAMILY + 2;
const FIRST_PAIR_FAMILY: u8 = FRAME_FAMILY + 3;

/// In `FtraceEventBundle`.
const LOST_EVENTS: u32 = 3;
const MAX_PROCESSORS: usize = 10_000;

/// For each group, whether its events stay although some are matched.
#[derive(Clone, Copy, Default)]
pub struct StayingGroups([bool; GROUPS.len()]);

pub struct KernelFates {
    staying: StayingGroups,
    /// For each group, whether it has had an event that is not matched, and one that is.
    seen: [[bool; 2]; GROUPS.len()],
    /// The machine and the number of each processor that has had a bundle.
    processors: AHashSet<(u32, u32)>,
}

/// The phase and the lane of an event that begins or ends a slice.
fn slice_of(event: &FtraceEvent, machine: u32, cpu: u32) -> Option<(Phase, Lane)> {
    let tid = event.tid.unwrap_or(0);
    if let Some(marker) = event.marker() {
        return Some((marker.phase, Lane::new(ATRACE_FAMILY, machine, marker.track, marker.pid)));
    }
    let (family, number, phase) = match (event.kind, last_integer(event.details, 2)) {
        (ftrace::KPROBE, Some(1)) => (KPROBE_FAMILY, tid, Phase::Begin),
        (ftrace::KPROBE, Some(2)) => (KPROBE_FAMILY, tid, Phase::End),
        (kind, _) => {
            let index = PAIRS.iter().position(|&(begin, end, _)| kind == begin || kind == end)?;
            let (begin, _, is_on_processor) = PAIRS[index];
            let phase = if kind == begin { Phase::Begin } else { Phase::End };
            (FIRST_PAIR_FAMILY + index as u8, if is_on_processor { cpu } else { tid }, phase)
        }
    };
    Some((phase, Lane::new(family, machine, Track::Thread(number), 0)))
}

impl KernelFates {
    pub fn new(staying: StayingGroups) -> Self {
        Self { staying, seen: Default::default(), processors: AHashSet::new() }
    }

    pub fn member_goes(&mut self, group: usize, is_matched: bool) -> bool {
        self.seen[group][usize::from(is_matched)] = true;
        is_matched && !self.staying.0[group]
    }

    /// Decides for each event of a `bundle`, and returns whether the bundle itself goes.
    pub fn decide(
        &mut self,
        bundle: Placed,
        is_matched: bool,
        (timekeeper, machine): (&Timekeeper, u32),
        slices: &mut SliceFates,
        edits: &mut Edits,
    ) -> bool {
        let cpu = ftrace::cpu_of(bundle.payload);
        let to_boot_time = ftrace::BundleOutline::of(bundle.payload).to_boot_time;
        let mut any_goes = false;
        let mut any_stays = false;
        for field in bundle.fields() {
            let is_matched = is_matched || edits.is_cut(field);
            let goes = match field.tag {
                ftrace::COMPACT_SCHED => self.member_goes(SWITCHES, is_matched),
                ftrace::EVENT => {
                    let event = FtraceEvent::of(field.payload);
                    let is_matched = is_matched
                        || field
                            .fields()
                            .any(|kind| kind.tag.wire_type() == LENGTH && edits.is_cut(kind));
                    let nanos =
                        timekeeper.kernel_moment(machine, event.timestamp, to_boot_time).nanos();
                    let group = GROUPS.iter().position(|(_, kinds)| kinds.contains(&event.kind));
                    let goes = match (group, slice_of(&event, machine, cpu)) {
                        (Some(group), _) => self.member_goes(group, is_matched),
                        (None, Some((phase, lane))) => slices.goes(phase, lane, nanos, is_matched),
                        (None, None) => is_matched,
                    };
                    field
                        .fields()
                        .filter(|kind| kind.tag.wire_type() == LENGTH)
                        .for_each(|kind| edits.set_cut(kind, false));
                    goes
                }
                _ => continue,
            };
            edits.set_cut(field, goes);
            any_goes |= goes;
            any_stays |= !goes;
        }
        // trace_processor takes the start of valid data from the first bundle of each processor.
        let is_first =
            self.processors.len() < MAX_PROCESSORS && self.processors.insert((machine, cpu));
        !any_stays && (is_matched || any_goes && !is_first && !is_set(bundle.payload, LOST_EVENTS))
    }

    /// The groups that are matched only in part, and a note on each.
    pub fn finish(self) -> (StayingGroups, Vec<String>) {
        let staying = self.seen.map(|seen| seen == [true; 2]);
        let names =
            GROUPS.iter().zip(staying).filter(|&(_, stays)| stays).map(|((name, _), _)| name);
        let notes = names.map(|name| {
            format!(
                "the {name} stay, since dropping only some would change the meaning of the rest"
            )
        });
        (StayingGroups(staying), notes.collect())
    }
}
