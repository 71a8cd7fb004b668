//! Edits that remove a data source from a config, and the bytes that each would save.

use std::collections::BTreeSet;

use super::categories;
use super::edit::Edit;
use super::trace::{Trace, size_named};

/// The kinds of packet that a data source writes.
fn kinds_of(source: &str) -> &'static [&'static str] {
    match source {
        "linux.ftrace" => &["ftrace_events", "ftrace_stats"],
        "linux.frozen_ftrace" => &["ftrace_events"],
        "linux.process_stats" => &["process_tree", "process_stats"],
        "linux.sys_stats" => &["sys_stats"],
        "linux.system_info" => &["cpu_info"],
        "linux.inode_file_map" => &["inode_file_map"],
        "linux.perf" => &["perf_sample"],
        "linux.sysfs_power" => &["battery"],
        "android.heapprofd" => &["profile_packet", "streaming_allocation", "streaming_free"],
        "android.java_hprof" | "android.java_hprof.oom" => &["heap_graph"],
        "android.log" => &["android_log"],
        "android.packages_list" => &["packages_list"],
        "android.power" => &[
            "battery",
            "power_rails",
            "android_energy_estimation_breakdown",
            "entity_state_residency",
        ],
        "android.surfaceflinger.frametimeline" => &["frame_timeline_event"],
        "android.surfaceflinger.frame" => &["graphics_frame_event"],
        "android.surfaceflinger.layers" => &["surfaceflinger_layers_snapshot"],
        "android.surfaceflinger.transactions" => &["surfaceflinger_transactions"],
        "android.gpu.memory" => &["gpu_mem_total_event"],
        "android.statsd" => &["statsd_atom"],
        "android.network_packets" => &["network_packet", "network_packet_bundle"],
        "android.game_interventions" => &["android_game_intervention_list"],
        "android.polled_state" => &["initial_display_state"],
        "android.system_property" => &["android_system_property"],
        "android.protolog" => &["protolog_message", "protolog_viewer_config"],
        "android.kernel_wakelocks" => &["kernel_wakelock_data"],
        "android.cpu_per_uid" => &["cpu_per_uid_data"],
        "com.android.wm.shell.transition" => &["shell_transition", "shell_handler_mappings"],
        // A driver may add its own name, as in `gpu.counters.adreno`.
        _ if source.starts_with("gpu.counters") => &["gpu_counter_event"],
        _ if source.starts_with("gpu.renderstages") => &["gpu_render_stage_event"],
        "gpu.log" => &["gpu_log"],
        "vulkan.memory_tracker" => &["vulkan_memory_event"],
        "track_event" | "org.chromium.trace_event" => &["track_event", "track_descriptor"],
        "org.chromium.trace_metadata" | "org.chromium.trace_metadata2" => {
            &["chrome_events", "chrome_metadata"]
        }
        "org.chromium.memory_instrumentation" => &["memory_tracker_snapshot"],
        "org.chromium.sampler_profiler" => &["streaming_profile_packet"],
        "perfetto.metatrace" => &["perfetto_metatrace"],
        _ => &[],
    }
}

pub fn edits(trace: &Trace) -> Vec<Edit> {
    let names = BTreeSet::from_iter(trace.sources.iter().map(|source| source.id.name.as_str()));
    let mut edits = Vec::new();
    for name in &names {
        let mut bytes = 0;
        for kind in kinds_of(name) {
            // A kind of packet counts for a source only if no other one in the config writes it.
            let writers = names.iter().filter(|other| kinds_of(other).contains(kind));
            if writers.count() == 1 {
                bytes += size_named(trace.packets, kind).bytes;
            }
        }
        if kinds_of(name).contains(&"track_event") {
            bytes = bytes.saturating_sub(categories::track_event_bytes_of_other_sources(trace));
        }
        edits.push(Edit::saving(trace.removal_of(name), bytes));
    }
    edits
}
