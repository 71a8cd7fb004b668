"""Holds the program that PROTOPROFILE names to trace_processor, on seeded random traces."""

import tempfile
from pathlib import Path
from random import Random

import random_traces
from keys import judge_keys
from trims import judge_trims

SEEDS = range(4)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        traces = [Path(scratch, f"seed-{seed}.pftrace") for seed in SEEDS]
        for seed, trace in zip(SEEDS, traces, strict=True):
            trace.write_bytes(random_traces.trace(seed))
            judge_trims(trace, Random(seed))
        judge_keys(traces)
    print(f"trace_processor agrees on {len(SEEDS)} traces")
