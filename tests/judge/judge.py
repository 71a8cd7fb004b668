"""Holds the program that PROTOPROFILE names to trace_processor, on seeded random traces."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import random_traces
from processor import ask

SEEDS = range(6)
THREAD = "left join thread_track k on k.id = s.track_id left join thread t using (utid)"
SLICES = f"""
    select printf('%d %d %s %s %d %s %s', s.ts, s.dur, s.name, s.category, s.thread_dur, t.name,
        (select group_concat(key || display_value) from args where arg_set_id = s.arg_set_id))
    from slice s {THREAD} where """
COUNTERS = """
    select printf('%d %f %s', ts, value, name)
    from counter join counter_track k on k.id = track_id where name like 'queue%'"""
SCHEDULE = "select printf('%d %d %d', ts, dur, cpu) from sched where dur > 0"
ERRORS = "select name from stats where value > 0 and (severity != 'info' or name like '%mis%')"
WINDOWS = f"""
    select printf('packet["%g"]["%s"]', (ts - {random_traces.START_NANOS}) / 100000000 / 10.0, name)
    from slice where category is not null"""


def run(*arguments: str | Path) -> bytes:
    command = [os.environ["PROTOPROFILE"], *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout


def drops(random: Random) -> list[tuple[str, str, str]]:
    """Each has a key, a pattern, and the condition for the slices that it keeps."""
    name = random.choice(random_traces.NAMES)
    category = random.choice(random_traces.CATEGORIES)
    of_events = f"s.name != '{name}' or s.category is null"
    return [
        ("category", f'packet["{category}"]', f"s.category is not '{category}'"),
        ("event", f'packet["{name}"]', of_events),
        ("TrackEvent.name", f'**["{name}"]', of_events),
        ("atrace", f'**["{name}"]', f"s.name != '{name}' or s.category is not null"),
    ]


def judge(seed: int, folder: Path) -> None:
    whole = folder / "whole.pftrace"
    whole.write_bytes(random_traces.trace(seed))
    cases = drops(Random(seed))
    queries = [COUNTERS, SCHEDULE, ERRORS, WINDOWS, *(SLICES + kept for _, _, kept in cases)]
    counters, schedule, errors, windows, *kept_slices = ask(whole, *queries)
    assert counters and schedule and all(kept_slices)

    keys = ["--by", "time:100ms", "--by", "TrackEvent.name"]
    rows = json.loads(run(whole, *keys, "--depth", "2", "--format", "json"))["fields"]
    counts = Counter({row["path"].replace(".track_event", ""): row["count"] for row in rows})
    assert all(counts[path] == count for path, count in windows.items()), f"seed {seed}: windows"

    for (key, pattern, _), wanted in zip(cases, kept_slices, strict=True):
        case = f"seed {seed}, --by {key} --drop {pattern}"
        small = folder / "small.pftrace"
        run("trim", whole, "--by", key, "--drop", pattern, "--write", small, "--force")
        found = ask(small, SLICES + "1", COUNTERS, SCHEDULE, ERRORS)
        slices, kept_counters, kept_schedule, new_errors = found
        assert slices == wanted, f"{case}: {(slices - wanted) + (wanted - slices)}"
        assert kept_counters and kept_counters <= counters, f"{case}: {kept_counters - counters}"
        assert kept_schedule == schedule, f"{case}: the schedule has changed"
        assert new_errors <= errors, f"{case}: {new_errors - errors}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for each in SEEDS:
            judge(each, Path(scratch))
    print(f"trace_processor agrees on {len(SEEDS)} traces")
