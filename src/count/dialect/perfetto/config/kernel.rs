//! What each line of an `FtraceConfig` costs: the kernel's events that only it turns on.

use super::super::COMPACT_SCHED_TYPE;
use super::super::fields::last_payload;
use super::{line, lines, size_of_name};
use crate::count::dialect::{ConfigEdit, NamedSize};

const FTRACE_CONFIG: u32 = 100;
const FTRACE_EVENTS: u32 = 1;
const ATRACE_CATEGORIES: u32 = 2;
const SWITCH: &str = "sched_switch";
const WAKING: &str = "sched_waking";
/// What one switch and one waking take in `compact_sched`, as measured on Android.
const COMPACT_BYTES: [(&str, u64); 2] = [(SWITCH, 8), (WAKING, 9)];

/// The kinds of event that an atrace category turns on. One that ends in `*` is a prefix.
fn kinds_of_category(category: &str) -> &'static str {
    match category {
        "sched" => {
            "sched_switch sched_waking sched_blocked_reason sched_cpu_hotplug sched_pi_setprio sched_process_exit \
                    cgroup_* oom_score_adj_update task_rename task_newtask zero scm_*"
        }
        "gfx" => {
            "mdp_* rotator_bw_ao_as_context tracing_mark_write mali_* sde_* dpu_* g2d_* panel_write_generic"
        }
        "ion" => "ion_alloc_buffer_start",
        "irq" => "irq_handler_* softirq_* tasklet_* ipi_*",
        "irqoff" => "irq_enable irq_disable",
        "preemptoff" => "preempt_enable preempt_disable",
        "i2c" => "i2c_* smbus_*",
        "freq" => {
            "cpu_frequency cpu_frequency_limits gpu_frequency clock_set_rate clock_enable clock_disable clk_set_rate \
                   clk_enable clk_disable suspend_resume cpuhp_enter cpuhp_exit cpuhp_pause bus_*"
        }
        "idle" => "cpu_idle",
        "disk" => {
            "f2fs_sync_file_* f2fs_write_begin f2fs_write_end f2fs_iostat* ext4_da_write_begin ext4_da_write_end \
                   ext4_sync_file_* block_bio_queue block_bio_complete ufshcd_command"
        }
        "mmc" => "mmc_*",
        "load" => "cpufreq_interactive_*",
        "sync" => "sync_pt sync_timeline sync_wait fence_* dma_fence_*",
        "workq" => "workqueue_*",
        "memreclaim" => {
            "mm_vmscan_direct_reclaim_* mm_vmscan_memcg_reclaim_* mm_vmscan_kswapd_* lowmemory_kill"
        }
        "regulators" => "regulator_*",
        "binder_driver" => {
            "binder_transaction binder_transaction_received binder_transaction_alloc_buf binder_set_priority"
        }
        "binder_lock" => "binder_lock binder_locked binder_unlock",
        "pagecache" => "mm_filemap_* filemap_set_wb_err file_check_and_advance_wb_err",
        "memory" => {
            "rss_stat rss_stat_throttled ion_heap_grow ion_heap_shrink ion_stat mm_event_record dma_heap_stat gpu_mem_total"
        }
        "thermal" => "thermal_temperature cdev_update",
        "camera" => "lwis_*",
        _ => "",
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Line<'a> {
    Event(&'a str),
    Category(&'a str),
}

impl Line<'_> {
    fn turns_on(self, kind: &str) -> bool {
        let event = match self {
            Self::Event(event) => event,
            Self::Category(category) => {
                let fits = |own: &str| {
                    own.strip_suffix('*').map_or(own == kind, |prefix| kind.starts_with(prefix))
                };
                return kinds_of_category(category).split_whitespace().any(fits);
            }
        };
        // Most kinds begin with the name of their group, and a vendor's have it put before their own.
        let (group, name) = event.split_once('/').unwrap_or(("", event));
        let in_group = kind.strip_prefix(group).and_then(|rest| rest.strip_prefix('_'));
        match name {
            "*" => in_group.is_some(),
            "rss_stat" => [name, "rss_stat_throttled"].contains(&kind),
            _ => kind == name || in_group == Some(name),
        }
    }
}

pub fn edits(sources: &[&[u8]], events: &[NamedSize], fields: &[NamedSize]) -> Vec<ConfigEdit> {
    let configs = || sources.iter().filter_map(|source| last_payload(source, FTRACE_CONFIG));
    let mut all = Vec::from_iter(lines(configs(), FTRACE_EVENTS).into_iter().map(Line::Event));
    all.extend(lines(configs(), ATRACE_CATEGORIES).into_iter().map(Line::Category));
    all.sort();
    all.dedup();

    let mut kinds = Vec::from_iter(events.iter().map(|kind| (&*kind.name, kind.bytes)));
    for (kind, prefix) in [(SWITCH, "switch_"), (WAKING, "waking_")] {
        let prefix = format!("{COMPACT_SCHED_TYPE}.{prefix}");
        kinds.push((
            kind,
            fields
                .iter()
                .filter(|field| field.name.starts_with(&prefix))
                .map(|field| field.bytes)
                .sum(),
        ));
    }
    // Every atrace category turns the prints on, so they are no one line's.
    let has_categories = all.iter().any(|line| matches!(line, Line::Category(_)));
    kinds.retain(|&(kind, _)| kind != "print" || !has_categories);
    let mut savings = vec![0; all.len()];
    for (kind, bytes) in kinds {
        if let [only] =
            Vec::from_iter((0..all.len()).filter(|&index| all[index].turns_on(kind)))[..]
        {
            savings[only] += bytes;
        }
    }
    let edits = all.into_iter().zip(savings).map(|(own, saves_bytes)| {
        let (field, edit) = match own {
            Line::Event(event) => (
                "perfetto.protos.FtraceConfig.ftrace_events",
                format!("remove {}", line("ftrace_events", event)),
            ),
            Line::Category(category) => (
                "perfetto.protos.FtraceConfig.atrace_categories",
                format!(
                    "remove {}; its own slices come on top",
                    line("atrace_categories", category)
                ),
            ),
        };
        ConfigEdit { field, edit, saves_bytes, is_drastic: false }
    });
    edits.chain(compact_sched(events)).collect()
}

/// It was off if the trace has switches as events of their own. Wakings are compact only with those.
fn compact_sched(events: &[NamedSize]) -> Option<ConfigEdit> {
    let savings = COMPACT_BYTES.map(|(kind, compact_bytes)| {
        let NamedSize { count, bytes, .. } = size_of_name(events, kind);
        bytes.saturating_sub(count * compact_bytes)
    });
    (size_of_name(events, SWITCH).count > 0).then(|| ConfigEdit {
        field: "perfetto.protos.FtraceConfig.compact_sched",
        edit: "add compact_sched { enabled: true }".into(),
        saves_bytes: savings.iter().sum(),
        is_drastic: false,
    })
}
