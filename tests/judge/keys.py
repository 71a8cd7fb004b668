"""Holds the values of every named key of traces to what trace_processor has imported."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from processor import ask
from program import run
from random_traces import LOGGER_PID, START_NANOS

VALUE = re.compile(r'\["(.*?)"\]')

# There is a row for each begin, end or instant. An end is its slice again, at the time it ends.
EDGES = """(
    select ts, name, category, track_id from slice
    union all select ts + dur, name, category, track_id from slice where dur > 0)"""
# The random traces give a category to each track event, and to nothing else.
EVENTS = f"{EDGES} where category is not null"
MARKERS = f"{EDGES} e join thread_track k on k.id = e.track_id where category is null"
QUEUES = "counter join counter_track k on k.id = track_id where name like 'queue%'"
THREAD = "join thread t using (utid)"
PROCESS = f"{THREAD} join process p using (upid)"
ON_THREADS = "slice s join thread_track k on k.id = s.track_id"
WITH_ANNOTATION = "s.arg_set_id in (select arg_set_id from args where key like 'debug.%')"
WINDOW = f"printf('%g', (ts - {START_NANOS}) / 100000000 / 10.0)"


class Case(NamedTuple):
    key: str
    # The path, without its values, of a field that occurs once in each thing that is counted.
    path: str
    # Together, these select the value of each such thing.
    selects: list[str]


EVENT = "packet.track_event"
FTRACE = "packet.ftrace_events.event.timestamp"
LOG_LINE = "packet.android_log.events.message"
SAMPLE = "packet.perf_sample"
CASES = [
    Case("source", LOG_LINE, ["'android_log' from android_logs"]),
    Case("source", SAMPLE, ["'perf_sample' from perf_sample"]),
    Case("event", EVENT, [f"name from {EVENTS}", f"name from {QUEUES}"]),
    Case("category", EVENT, [f"category from {EVENTS}", f"'(unset)' from {QUEUES}"]),
    Case("ftrace", FTRACE, ["iif(name = '0', 'zero', name) from ftrace_event"]),
    Case(
        "atrace",
        FTRACE,
        [
            f"e.name from {MARKERS}",
            "'(unset)' from ftrace_event where name in ('sched_switch', 'cpu_idle')",
        ],
    ),
    Case("thread", FTRACE, [f"iif(tid = 0, 'swapper', t.name) from ftrace_event {THREAD}"]),
    Case("thread", LOG_LINE, [f"t.name from android_logs {THREAD}"]),
    Case("thread", SAMPLE, [f"t.name from perf_sample {THREAD}"]),
    Case(
        "thread",
        f"{EVENT}.debug_annotations",
        [f"t.name from {ON_THREADS} {THREAD} where {WITH_ANNOTATION}"],
    ),
    Case("process", FTRACE, [f"iif(tid = 0, 'swapper', p.name) from ftrace_event {PROCESS}"]),
    Case("process", LOG_LINE, [f"p.name from android_logs {PROCESS}"]),
    Case("process", SAMPLE, [f"p.name from perf_sample {PROCESS}"]),
    Case(
        "process",
        f"{EVENT}.category_iids",
        [
            f"p.name from {ON_THREADS} {PROCESS} where {WITH_ANNOTATION}",
            f"""p.name from slice join process_track k on k.id = track_id
                join process p using (upid) where category is not null and pid = {LOGGER_PID}""",
        ],
    ),
    Case(
        "process",
        "packet.process_stats.processes.vm_rss_kb",
        [
            """p.name from counter join process_counter_track k on k.id = track_id
                join process p using (upid) where k.name = 'mem.rss'"""
        ],
    ),
    Case(
        "process",
        "packet.frame_timeline_event",
        ["p.name from expected_frame_timeline_slice join process p using (upid)"] * 2,
    ),
    Case("time:100ms", EVENT, [f"{WINDOW} from {EVENTS}", f"{WINDOW} from {QUEUES}"]),
    Case("time:100ms", FTRACE, [f"{WINDOW} from ftrace_event"]),
    Case(
        "layer",
        "packet.surfaceflinger_layers_snapshot.layers.layers.id",
        ["layer_name from surfaceflinger_layer"],
    ),
]


def counts_by_path(trace: Path, key: str) -> dict[str, Counter[str]]:
    """For each path without its values, how often it occurs in each innermost value of the key."""
    counts: dict[str, Counter[str]] = {}
    for row in json.loads(run(trace, "--by", key, "--format", "json"))["fields"]:
        values = VALUE.findall(row["path"])
        if values:
            counts.setdefault(VALUE.sub("", row["path"]), Counter())[values[-1]] += row["count"]
    return counts


def judge_keys(traces: list[Path]) -> None:
    queries = [" union all ".join(f"select {part}" for part in case.selects) for case in CASES]
    for trace, tables in zip(traces, ask(traces, queries), strict=True):
        counts = {key: counts_by_path(trace, key) for key in {case.key for case in CASES}}
        for case, wanted in zip(CASES, tables, strict=True):
            found = counts[case.key][case.path]
            assert found == wanted, f"{trace.name}, {case.path} by {case.key}: {found}, {wanted}"
