//! The kinds of ftrace event that cannot go while others stay, since those would change their meaning.

use super::super::ftrace::{SCHED_SWITCH, SCHED_WAKEUP, SCHED_WAKING, TASK_NEWTASK};
use crate::schema::Root;

/// A kind is the number of a field of `FtraceEvent`. Field 1 is the timestamp, so that number is
/// free to stand for a `CompactSched`.
pub const COMPACT_SCHED: u32 = 1;
const SCHED_BLOCKED_REASON: u32 = 18;
/// The kinds below have numbers under this.
const KINDS: usize = 1024;

struct Dependency {
    /// None of the `needed` kinds may go while any of the `needing` stays.
    needed: &'static [u32],
    needing: &'static [u32],
}

const fn together(kinds: &'static [u32]) -> Dependency {
    Dependency { needed: kinds, needing: kinds }
}

const DEPENDENCIES: &[Dependency] = &[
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
    // irq_handler_entry and irq_handler_exit
    together(&[36, 37]),
    // softirq_entry and softirq_exit
    together(&[24, 25]),
    // workqueue_execute_start and workqueue_execute_end
    together(&[57, 58]),
    // sys_enter and sys_exit
    together(&[329, 330]),
    // funcgraph_entry and funcgraph_exit
    together(&[437, 438]),
    // binder's transactions, commands and returns
    together(&[50, 51, 323, 485, 486]),
    // binder_lock, binder_locked and binder_unlock
    together(&[53, 54, 55]),
    // fences and GPU jobs
    together(&[411, 412, 413, 414, 415, 416, 591, 592, 593, 594, 595]),
    // dma_fence_wait_start and dma_fence_wait_end
    together(&[417, 418]),
    // mm_vmscan_direct_reclaim_begin and mm_vmscan_direct_reclaim_end
    together(&[46, 47]),
    // mm_shrink_slab_start and mm_shrink_slab_end
    together(&[443, 444]),
    // scm_call_start and scm_call_end
    together(&[338, 339]),
    // device_pm_callback_start and device_pm_callback_end
    together(&[504, 505]),
    // wakeup_source_activate and wakeup_source_deactivate
    together(&[404, 405]),
    // block_io_start and block_io_done
    together(&[546, 547]),
    // the hypervisor's events
    together(&[476, 477, 478, 479, 480, 578]),
    // virtio's commands
    together(&[439, 440, 441, 442, 468, 469]),
    // Mali's events
    together(&[
        470, 471, 472, 473, 474, 475, 482, 483, 510, 511, 512, 513, 514, 515, 516, 517, 518, 519,
        520, 521, 522, 523, 524, 525, 526, 527, 528, 529, 530, 531, 532,
    ]),
    // local_timer_entry and local_timer_exit
    together(&[559, 560]),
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

    /// The names of the kinds that stay, although they need some that go.
    pub fn kept_without_their_needs(&self) -> Vec<String> {
        let mut names = Vec::new();
        for dependency in DEPENDENCIES {
            if dependency.needed.iter().any(|&kind| self.dropped[kind as usize]) {
                let staying = dependency.needing.iter().filter(|&&kind| self.kept[kind as usize]);
                names.extend(staying.map(|&kind| name_of(kind)));
            }
        }
        names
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
