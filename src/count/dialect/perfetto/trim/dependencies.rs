//! Dependencies between kinds of ftrace event. A trim must not drop one kind and keep another that
//! would be misread without it.
//!
//! Two kinds need each other if their names differ only in a last word from `STEPS`, as with
//! `sys_enter` and `sys_exit`, or `trusty_smc` and `trusty_smc_done`. `DEPENDENCIES` lists the
//! dependencies that names do not show.

use crate::schema::Root;

/// A kind is the number of a field of `FtraceEvent`. Field 1 is the timestamp, so that number is
/// free to stand for a `CompactSched`.
pub const COMPACT_SCHED: u32 = 1;

/// Every kind that the schema has is below this.
const KINDS: usize = 1024;
/// The words that end the name of one step of an activity.
const STEPS: [&str; 12] = [
    "begin", "start", "enter", "entry", "wake", "end", "exit", "done", "finish", "complete",
    "fail", "sleep",
];

/// None of the `needed` kinds may be dropped while any of the `needing` kinds is kept. A name that
/// ends in `*` matches every kind with that prefix.
struct Dependency {
    needed: &'static [&'static str],
    needing: &'static [&'static str],
}

const fn together(kinds: &'static [&'static str]) -> Dependency {
    Dependency { needed: kinds, needing: kinds }
}

const SCHEDULING: &[&str] =
    &["sched_switch", "sched_waking", "sched_wakeup", "compact_sched", "task_newtask"];

const DEPENDENCIES: &[Dependency] = &[
    together(SCHEDULING),
    Dependency { needed: &["sched_blocked_reason"], needing: SCHEDULING },
    together(&["binder_transaction*", "binder_command", "binder_return"]),
    together(&["binder_lock", "binder_locked", "binder_unlock"]),
    together(&[
        "drm_sched_*",
        "drm_run_job",
        "dma_fence_init",
        "dma_fence_emit",
        "dma_fence_signaled",
    ]),
    together(&["wakeup_source_*"]),
    together(&[
        "hyp_*",
        "hypervisor_*",
        "host_hcall",
        "host_smc",
        "host_mem_abort",
        "host_ffa_call",
    ]),
    together(&["cpuhp_enter", "cpuhp_multi_enter", "cpuhp_exit"]),
    together(&["cma_alloc_*", "mm_alloc_contig_migrate_range_info"]),
    together(&["virtio_*"]),
    together(&["mali_mali_*"]),
];

fn is_among(name: &str, kinds: &[&str]) -> bool {
    kinds.iter().any(|kind| match kind.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *kind,
    })
}

/// Whether the kind `kept` needs the kind `dropped`. A kind that is partly dropped is on both
/// sides, and needs itself only if `DEPENDENCIES` says so.
fn needs(kept: &str, dropped: &str) -> bool {
    let is_listed = DEPENDENCIES.iter().any(|dependency| {
        is_among(kept, dependency.needing) && is_among(dropped, dependency.needed)
    });
    let is_other_step = kept != dropped && activity(kept) == activity(dropped);
    is_listed || is_other_step
}

/// Which kinds of ftrace event a trim drops any of, and which it keeps any of.
pub struct FtraceKinds {
    dropped: Vec<bool>,
    kept: Vec<bool>,
}

impl FtraceKinds {
    pub fn new() -> Self {
        Self { dropped: vec![false; KINDS], kept: vec![false; KINDS] }
    }

    pub fn note(&mut self, kind: u32, is_dropped: bool) {
        let list = if is_dropped { &mut self.dropped } else { &mut self.kept };
        if let Some(is_seen) = list.get_mut(kind as usize) {
            *is_seen = true;
        }
    }

    pub fn drops_any(&self) -> bool {
        self.dropped.contains(&true)
    }

    /// The names of the kinds that are kept although they need a kind that is dropped.
    pub fn kept_without_their_needs(&self) -> Vec<String> {
        let dropped = names_of(&self.dropped);
        let mut kept = names_of(&self.kept);
        kept.retain(|kept| dropped.iter().any(|dropped| needs(kept, dropped)));
        kept
    }
}

/// The `name` of a kind without its step, such as `sys` for `sys_enter`.
fn activity(name: &str) -> &str {
    match name.rsplit_once('_') {
        Some((activity, step)) if STEPS.contains(&step) => activity,
        _ => name,
    }
}

/// The names of the kinds that have been seen, given a flag for each.
fn names_of(is_seen: &[bool]) -> Vec<String> {
    (0..KINDS).filter(|&kind| is_seen[kind]).map(|kind| name_of(kind as u32)).collect()
}

fn name_of(kind: u32) -> String {
    if kind == COMPACT_SCHED {
        return "compact_sched".into();
    }
    let event = Root::builtin("perfetto.protos.FtraceEvent");
    let field = event.as_ref().and_then(|event| event.definitions[event.message].field(kind));
    field.map_or(kind.to_string(), |field| field.name.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_listed_name_is_in_the_schema() {
        let names = names_of(&[true; KINDS]);
        for listed in DEPENDENCIES.iter().flat_map(|dependency| dependency.needed) {
            assert!(names.iter().any(|name| is_among(name, &[listed])), "{listed}");
        }
    }
}
