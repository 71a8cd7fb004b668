//! The lines of an `ftrace_config` that turn events on, and which kinds of event each turns on.

use super::edit::{Line, Value};
use super::trace::texts;
use crate::count::dialect::reading::is_set;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FtraceLine<'a> {
    Event(&'a str),
    /// An atrace category turns on `print` events, and kernel events too unless
    /// `atrace_userspace_only` is set.
    Category {
        name: &'a str,
        is_userspace_only: bool,
    },
    App(&'a str),
    Syscall(&'a str),
    FunctionGraph,
}

/// The lines of an encoded `FtraceConfig`.
pub fn lines_of(block: &[u8]) -> Vec<FtraceLine<'_>> {
    const FTRACE_EVENTS: u32 = 1;
    const ATRACE_CATEGORIES: u32 = 2;
    const ATRACE_APPS: u32 = 3;
    const SYSCALL_EVENTS: u32 = 18;
    const ENABLE_FUNCTION_GRAPH: u32 = 19;
    const ATRACE_USERSPACE_ONLY: u32 = 34;
    let is_userspace_only = is_set(block, ATRACE_USERSPACE_ONLY);

    let mut lines = Vec::new();
    lines.extend(texts(block, FTRACE_EVENTS).into_iter().map(FtraceLine::Event));
    for name in texts(block, ATRACE_CATEGORIES) {
        lines.push(FtraceLine::Category { name, is_userspace_only });
    }
    lines.extend(texts(block, ATRACE_APPS).into_iter().map(FtraceLine::App));
    lines.extend(texts(block, SYSCALL_EVENTS).into_iter().map(FtraceLine::Syscall));
    if is_set(block, ENABLE_FUNCTION_GRAPH) {
        lines.push(FtraceLine::FunctionGraph);
    }
    lines
}

impl FtraceLine<'_> {
    /// Whether the line turns on the events that have this name in a trace.
    pub fn turns_on(self, kind: &str) -> bool {
        match self {
            Self::Event(event) => event_turns_on(event, kind),
            Self::App(_) | Self::Category { is_userspace_only: true, .. } => kind == "print",
            Self::Category { name, is_userspace_only: false } => {
                let mut events = events_of_category(name).split_whitespace();
                kind == "print" || events.any(|event| event_turns_on(event, kind))
            }
            Self::Syscall(_) => event_turns_on("raw_syscalls/*", kind),
            Self::FunctionGraph => kind.starts_with("funcgraph_"),
        }
    }

    pub fn as_written(self) -> Line {
        match self {
            Self::Event(event) => Line::text("ftrace_events", event),
            Self::Category { name, .. } => Line::text("atrace_categories", name),
            Self::App(app) => Line::text("atrace_apps", app),
            Self::Syscall(syscall) => Line::text("syscall_events", syscall),
            Self::FunctionGraph => Line { name: "enable_function_graph", value: Value::Bool(true) },
        }
    }
}

/// Whether a config's `event`, which is `name`, `group/name` or `group/*`, turns on this `kind`.
fn event_turns_on(event: &str, kind: &str) -> bool {
    let (group, name) = event.split_once('/').unwrap_or(("", event));
    // Where vendors share a name, a trace puts the group first, as in `mali_tracing_mark_write`.
    let after_group = kind.strip_prefix(group).and_then(|rest| rest.strip_prefix('_'));
    match name {
        "*" => {
            let mut beginnings = other_beginnings_in(group).split_whitespace();
            after_group.is_some() || beginnings.any(|beginning| kind.starts_with(beginning))
        }
        "rss_stat" => kind == "rss_stat" || kind == "rss_stat_throttled",
        // A field cannot be called `0`, so a trace spells that event out.
        "0" => kind == "zero",
        _ => kind == name || after_group == Some(name),
    }
}

/// Most kinds of event begin with the name of their group. This returns the prefixes of the group's
/// other events, separated by spaces.
fn other_beginnings_in(group: &str) -> &'static str {
    match group {
        "compaction" => "mm_compaction_",
        "dmabuf_heap" => "dma_heap_",
        "dpu" => "disp_ dsi_",
        "filemap" => "mm_filemap_ file_check_",
        "fs" => "do_sys_open open_exec",
        "ftrace" => "print funcgraph_",
        "gpu_scheduler" => "drm_sched_ drm_run_job",
        "i2c" => "smbus_",
        "irq" => "softirq_ tasklet_",
        "irq_vectors" => "local_timer_",
        "kmem" => "rss_stat ion_heap_ ion_alloc_ mm_page_ kmalloc kfree alloc_pages_ iommu_",
        "lowmemorykiller" => "lowmemory_",
        "mdss" => "mdp_ rotator_ tracing_mark_write",
        "msm_bus" => "bus_",
        "net" => "netif_ napi_gro_",
        "oom" => "mark_victim",
        "panel" => "dsi_ gram_collision",
        "power" => {
            "cpu_frequency cpu_idle clock_ suspend_resume gpu_frequency gpu_work_period \
             wakeup_source_ device_pm_"
        }
        "preemptirq" => "irq_enable irq_disable preempt_",
        "printk" => "console",
        "raw_syscalls" => "sys_enter sys_exit",
        "synthetic" => "rss_stat_throttled suspend_resume_minimal",
        "systrace" => "zero",
        "thermal" => "cdev_update",
        "timer" => "hrtimer_",
        "ufs" => "ufshcd_",
        "vmscan" => "mm_vmscan_ mm_shrink_slab_",
        _ => "",
    }
}

/// The events that Perfetto turns on for an atrace category. A device's vendor may add others.
fn events_of_category(category: &str) -> &'static str {
    match category {
        "binder_driver" => {
            "binder_transaction binder_transaction_received binder_transaction_alloc_buf \
             binder_set_priority"
        }
        "binder_lock" => "binder_lock binder_locked binder_unlock",
        "camera" => "lwis/*",
        "disk" => {
            "f2fs_sync_file_enter f2fs_sync_file_exit f2fs_write_begin f2fs_write_end f2fs_iostat \
             f2fs_iostat_latency ext4_da_write_begin ext4_da_write_end ext4_sync_file_enter \
             ext4_sync_file_exit block_bio_queue block_bio_complete ufshcd_command"
        }
        "freq" => {
            "cpu_frequency cpu_frequency_limits gpu_frequency clock_set_rate clock_enable \
             clock_disable clk_set_rate clk_enable clk_disable suspend_resume cpuhp_enter \
             cpuhp_exit cpuhp_pause msm_bus/*"
        }
        "gfx" => "mdss/* mali/* sde/* dpu/* g2d/* panel/*",
        "i2c" => "i2c/*",
        "idle" => "cpu_idle",
        "ion" => "ion_alloc_buffer_start",
        "irq" => "irq/* ipi/*",
        "irqoff" => "irq_enable irq_disable",
        "load" => "cpufreq_interactive/*",
        "membus" => "memory_bus/*",
        "memory" => {
            "rss_stat ion_heap_grow ion_heap_shrink ion_stat mm_event_record dma_heap_stat \
             gpu_mem_total"
        }
        "memreclaim" => {
            "mm_vmscan_direct_reclaim_begin mm_vmscan_direct_reclaim_end \
             mm_vmscan_memcg_reclaim_begin mm_vmscan_memcg_reclaim_end mm_vmscan_kswapd_wake \
             mm_vmscan_kswapd_sleep lowmemorykiller/*"
        }
        "mmc" => "mmc/*",
        "pagecache" => "filemap/*",
        "preemptoff" => "preempt_enable preempt_disable",
        "regulators" => "regulator/*",
        "sched" => {
            "sched_switch sched_waking sched_blocked_reason sched_cpu_hotplug sched_pi_setprio \
             sched_process_exit oom_score_adj_update task_rename task_newtask cgroup/* systrace/* \
             scm/*"
        }
        "sync" => "sync/* fence/* dma_fence/*",
        "thermal" => "thermal_temperature cdev_update",
        "workq" => "workqueue/*",
        _ => "",
    }
}
