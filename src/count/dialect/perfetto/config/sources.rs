//! What each data source of a config costs.

use std::collections::BTreeSet;

use super::{line, lines};
use crate::count::dialect::{ConfigEdit, NamedSize};

/// The kinds of packet that a data source writes.
fn kinds_of(source: &str) -> &'static [&'static str] {
    match source {
        "linux.ftrace" => &["ftrace_events", "ftrace_stats"],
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
        "gpu.counters" => &["gpu_counter_event"],
        "gpu.renderstages" => &["gpu_render_stage_event"],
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

/// A kind of packet that two of the `sources` write counts for neither.
pub fn edits(sources: &[&[u8]], packets: &[NamedSize]) -> Vec<ConfigEdit> {
    const NAME: u32 = 1;
    let names = BTreeSet::from_iter(lines(sources.iter().copied(), NAME));
    let all_bytes: u64 = packets.iter().map(|kind| kind.bytes).sum();
    let edit = |&name: &&str| {
        let is_own =
            |kind: &str| names.iter().filter(|other| kinds_of(other).contains(&kind)).eq([&name]);
        let own = packets
            .iter()
            .filter(|kind| kinds_of(name).contains(&&*kind.name) && is_own(&kind.name));
        let saves_bytes = own.map(|kind| kind.bytes).sum();
        ConfigEdit {
            field: "perfetto.protos.TraceConfig.data_sources",
            edit: format!("remove the data_sources with {}", line("name", name)),
            saves_bytes,
            is_drastic: saves_bytes > all_bytes / 10 * 9,
        }
    };
    names.iter().map(edit).collect()
}
