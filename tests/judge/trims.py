"""Holds what a trim keeps to what trace_processor finds in the whole trace."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from processor import ask
from program import run
from random_traces import CATEGORIES, NAMES

THREAD = "left join thread_track k on k.id = s.track_id left join thread t using (utid)"
# Ids number the rows of a table, and so change when other rows go.
ARGUMENTS = """
    select group_concat(key || display_value) from args
    where arg_set_id = s.arg_set_id and key not like '%id'"""
SLICES = f"""
    select printf('%d %d %s %s %d %s %s', s.ts, s.dur, s.name, s.category, s.thread_dur, t.name,
        ({ARGUMENTS}))
    from slice s {THREAD} where """
COUNTERS = """
    select printf('%d %f %s', ts, value, name)
    from counter join counter_track k on k.id = track_id where """
# Each trim must leave these tables as they were, but for one that it names.
TABLES = {
    "queues": COUNTERS + "name like 'queue%'",
    "memory": COUNTERS + "name = 'mem.rss'",
    "idle states": COUNTERS + "name = 'cpuidle'",
    "thread states": """
        select printf('%d %d %d %s', ts, dur, tid, state)
        from thread_state join thread using (utid)""",
    "logs": """
        select printf('%d %d %s', ts, tid, msg) from android_logs join thread using (utid)""",
    "samples": "select printf('%d %d', ts, tid) from perf_sample join thread using (utid)",
}
# These belong to track events, and go with them.
THREAD_TIMES = COUNTERS + "name = 'thread_time'"
ERRORS = """
    select printf('%s %d', name, value) from stats
    where value > 0 and (severity != 'info' or name like '%misplaced%' or name like '%skipped%')"""


class Trim(NamedTuple):
    key: str
    pattern: str
    # The condition for the slices that stay.
    kept_slices: str = "true"
    emptied_table: str | None = None


def sound_trims(random: Random) -> list[Trim]:
    name = random.choice(NAMES)
    category = random.choice(CATEGORIES)
    other_events = f"s.name != '{name}' or s.category is null"
    return [
        Trim("category", f'packet["{category}"]', f"s.category is not '{category}'"),
        Trim("event", f'packet["{name}"]', other_events),
        Trim("event", 'packet[~"^queue"]', emptied_table="queues"),
        Trim("TrackEvent.name", f'**["{name}"]', other_events),
        Trim("atrace", f'**["{name}"]', f"s.name != '{name}' or s.category is not null"),
        Trim("ftrace", '**["cpu_idle"]', emptied_table="idle states"),
        Trim("source", 'packet["android_log"]', emptied_table="logs"),
        Trim("source", "packet.perf_sample", emptied_table="samples"),
    ]


def trim(whole: Path, case: Trim, small: Path, exit_code: int = 0) -> None:
    arguments = ["--by", case.key, "--drop", case.pattern]
    run("trim", whole, *arguments, "--write", small, exit_code=exit_code)


def judge_trims(whole: Path, random: Random) -> None:
    for key, value in [("thread", "t20"), ("process", "p200"), ("time:100ms", "0.1")]:
        trim(whole, Trim(key, f'**["{value}"]'), whole.with_suffix(".refused"), exit_code=2)

    cases = sound_trims(random)
    smalls = [whole.with_suffix(f".{index}.pftrace") for index in range(len(cases))]
    for case, small in zip(cases, smalls, strict=True):
        trim(whole, case, small)
    queries = {**TABLES, "thread times": THREAD_TIMES, "errors": ERRORS}
    queries |= {case.kept_slices: SLICES + case.kept_slices for case in cases}
    answers = ask([whole, *smalls], list(queries.values()))
    before, *afters = (dict(zip(queries, tables, strict=True)) for tables in answers)
    assert all(rows for table, rows in before.items() if table != "errors"), "a table is empty"

    for case, after in zip(cases, afters, strict=True):
        title = f"{whole.name}, --by {case.key} --drop {case.pattern}"
        slices, wanted = after["true"], before[case.kept_slices]
        assert slices == wanted, f"{title}: {(slices - wanted) + (wanted - slices)}"
        for table in TABLES:
            if table == case.emptied_table:
                assert not after[table], f"{title}: some {table} stay"
            else:
                assert after[table] == before[table], f"{title}: the {table} have changed"
        for table in ("thread times", "errors"):
            assert after[table] <= before[table], f"{title}: {after[table] - before[table]}"
