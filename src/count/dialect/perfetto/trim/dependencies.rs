//! The kinds of ftrace event that cannot go while others stay, since those would change their meaning.

use super::super::ftrace::{SCHED_SWITCH, SCHED_WAKEUP, SCHED_WAKING, TASK_NEWTASK};

/// This stands for a `CompactSched` among the kinds. It is the number of a timestamp, so no kind has it.
pub const COMPACT_SCHED: u32 = 1;
const SCHED_BLOCKED_REASON: u32 = 18;
/// The kinds below have numbers under this.
const KINDS: usize = 1024;

struct Dependency {
    /// The events, as the user is told of them.
    events: &'static str,
    /// None of the `needed` kinds may go while any of the `needing` stays.
    needed: &'static [u32],
    needing: &'static [u32],
}

const fn together(events: &'static str, kinds: &'static [u32]) -> Dependency {
    Dependency { events, needed: kinds, needing: kinds }
}

const DEPENDENCIES: &[Dependency] = &[
    Dependency {
        events: "sched_switch, sched_waking, sched_wakeup, compact_sched, sched_blocked_reason and \
                 task_newtask",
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
    together("irq_handler_entry and irq_handler_exit", &[36, 37]),
    together("softirq_entry and softirq_exit", &[24, 25]),
    together("workqueue_execute_start and workqueue_execute_end", &[57, 58]),
    together("sys_enter and sys_exit", &[329, 330]),
    together("funcgraph_entry and funcgraph_exit", &[437, 438]),
    together("binder's transactions, commands and returns", &[50, 51, 323, 485, 486]),
    together("binder_lock, binder_locked and binder_unlock", &[53, 54, 55]),
    together("fences and GPU jobs", &[411, 412, 413, 414, 415, 416, 591, 592, 593, 594, 595]),
    together("dma_fence_wait_start and dma_fence_wait_end", &[417, 418]),
    together("mm_vmscan_direct_reclaim_begin and mm_vmscan_direct_reclaim_end", &[46, 47]),
    together("mm_shrink_slab_start and mm_shrink_slab_end", &[443, 444]),
    together("scm_call_start and scm_call_end", &[338, 339]),
    together("device_pm_callback_start and device_pm_callback_end", &[504, 505]),
    together("wakeup_source_activate and wakeup_source_deactivate", &[404, 405]),
    together("block_io_start and block_io_done", &[546, 547]),
    together("the hypervisor's events", &[476, 477, 478, 479, 480, 578]),
    together("virtio's commands", &[439, 440, 441, 442, 468, 469]),
    together(
        "Mali's events",
        &[
            470, 471, 472, 473, 474, 475, 482, 483, 510, 511, 512, 513, 514, 515, 516, 517, 518,
            519, 520, 521, 522, 523, 524, 525, 526, 527, 528, 529, 530, 531, 532,
        ],
    ),
    together("local_timer_entry and local_timer_exit", &[559, 560]),
];

/// Which kinds of ftrace event a trim drops any of, and which it keeps any of.
pub struct KindsSeen {
    dropped: Vec<bool>,
    kept: Vec<bool>,
}

impl KindsSeen {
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

    /// The events that depend on each other and of which only some go, if there are any.
    pub fn torn_apart(&self) -> Option<&'static str> {
        let is_broken = |dependency: &&Dependency| {
            dependency.needed.iter().any(|&kind| self.dropped[kind as usize])
                && dependency.needing.iter().any(|&kind| self.kept[kind as usize])
        };
        Some(DEPENDENCIES.iter().find(is_broken)?.events)
    }
}
