//! The kinds of ftrace event that cannot go while others stay, since those would change their
//! meaning.
//!
//! Kinds belong together if their names are equal but for a last word for a step, as with
//! `sys_enter` and `sys_exit`, or `trusty_smc` and `trusty_smc_done`. A list has the dependencies
//! that names do not show.

use super::super::ftrace::{SCHED_SWITCH, SCHED_WAKEUP, SCHED_WAKING, TASK_NEWTASK};
use crate::schema::Root;

/// A kind is the number of a field of `FtraceEvent`. Field 1 is the timestamp, so that number is
/// free to stand for a `CompactSched`.
pub const COMPACT_SCHED: u32 = 1;
const SCHED_BLOCKED_REASON: u32 = 18;
/// Every kind that the schema has is below this.
const KINDS: usize = 1024;
/// The words that end the name of one step of an activity.
const STEPS: [&str; 12] = [
    "begin", "start", "enter", "entry", "wake", "end", "exit", "done", "finish", "complete",
    "fail", "sleep",
];

struct Dependency {
    /// None of the `needed` kinds may go while any of the `needing` stays.
    needed: &'static [u32],
    needing: &'static [u32],
}

const fn together(kinds: &'static [u32]) -> Dependency {
    Dependency { needed: kinds, needing: kinds }
}

const DEPENDENCIES: &[Dependency] = &[
    // Scheduling events need each other and sched_blocked_reason, which itself needs none.
    Dependency {
        needed: &[
            SCHED_SWITCH,
            SCHED_WAKING,
            SCHED_WAKEUP,
            COMPACT_SCHED,
            SCHED_BLOCKED_REASON,
            TASK_NEWTASK,
        ],
        needing: &[SCHED_SWITCH, SCHED_WAKING, SCHED_WAKEUP, COMPACT_SCHED, TASK_NEWTASK],
    },
    // binder's transactions, commands and returns
    together(&[50, 51, 323, 485, 486]),
    // binder_lock, binder_locked and binder_unlock
    together(&[53, 54, 55]),
    // fences and GPU jobs
    together(&[411, 412, 413, 414, 415, 416, 591, 592, 593, 594, 595]),
    // wakeup_source_activate and wakeup_source_deactivate
    together(&[404, 405]),
    // the hypervisor's events
    together(&[476, 477, 478, 479, 480, 578, 582, 583, 584, 585, 586, 587, 588, 589, 590]),
    // cpuhp_exit, cpuhp_multi_enter and cpuhp_enter
    together(&[343, 344, 345]),
    // the steps of a contiguous allocation
    together(&[465, 466, 576, 577]),
    // virtio's commands
    together(&[439, 440, 441, 442, 468, 469]),
    // Mali's events
    together(&[
        470, 471, 472, 473, 474, 475, 482, 483, 510, 511, 512, 513, 514, 515, 516, 517, 518, 519,
        520, 521, 522, 523, 524, 525, 526, 527, 528, 529, 530, 531, 532,
    ]),
];

/// Which kinds of ftrace event a trim drops any of, and which it keeps any of.
pub struct FtraceKinds {
    dropped: Vec<bool>,
    kept: Vec<bool>,
}

impl FtraceKinds {
    pub fn new() -> Self {
        Self { dropped: vec![false; KINDS], kept: vec![false; KINDS] }
    }

    pub fn note(&mut self, kind: u32, goes: bool) {
        let list = if goes { &mut self.dropped } else { &mut self.kept };
        if let Some(is_seen) = list.get_mut(kind as usize) {
            *is_seen = true;
        }
    }

    pub fn drops_any(&self) -> bool {
        self.dropped.contains(&true)
    }

    /// The names of the kinds that stay, although they need some that go. A listed kind also needs
    /// all of its own events.
    pub fn kept_without_their_needs(&self) -> Vec<String> {
        let dropped = Vec::from_iter((0..KINDS as u32).filter(|&kind| self.dropped[kind as usize]));
        let dropped_names = Vec::from_iter(dropped.iter().map(|&kind| name_of(kind)));
        let mut names = Vec::new();
        for kind in (0..KINDS as u32).filter(|&kind| self.kept[kind as usize]) {
            let name = name_of(kind);
            let is_listed = DEPENDENCIES.iter().any(|dependency| {
                dependency.needing.contains(&kind)
                    && dependency.needed.iter().any(|needed| dropped.contains(needed))
            });
            let is_other_step =
                |other: &String| *other != name && activity(other) == activity(&name);
            if is_listed || dropped_names.iter().any(is_other_step) {
                names.push(name);
            }
        }
        names
    }
}

/// The `name` of a kind without its step, such as `sys` for `sys_enter`.
fn activity(name: &str) -> &str {
    match name.rsplit_once('_') {
        Some((activity, step)) if STEPS.contains(&step) => activity,
        _ => name,
    }
}

fn name_of(kind: u32) -> String {
    if kind == COMPACT_SCHED {
        return "compact_sched".into();
    }
    let event = Root::builtin("perfetto.protos.FtraceEvent");
    let field = event.as_ref().and_then(|event| event.definitions[event.message].field(kind));
    field.map_or(kind.to_string(), |field| field.name.to_string())
}
