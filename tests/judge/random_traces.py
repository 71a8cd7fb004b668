"""Seeded traces with what a trim could break: deltas, interning, cleared state and moving threads."""

from random import Random

from wire import message, number, text

NAMES = ["alpha", "beta", "gamma", "delta"]
CATEGORIES = ["north", "south", "east"]
START_NANOS = 50_000_000_000
BOOT_CLOCK = 6
DELTA_CLOCK = 64
PID = 100
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Writer:
    """One sequence of track events. Its timestamps and its counters are deltas."""

    def __init__(self, sequence: int, random: Random) -> None:
        self.sequence = sequence
        self.random = random
        self.micros = START_NANOS // 1000
        self.open_slices = 0
        self.interned: dict[tuple[int, str], int] = {}

    def packet(self, *fields: bytes) -> bytes:
        return message(1, number(10, self.sequence), *fields)

    def clear(self) -> bytes:
        self.interned = {}
        thread, thread_time, queue = (10 * self.sequence + index for index in range(3))
        own_clock = [number(1, DELTA_CLOCK), number(2, self.micros), number(3, 1), number(4, 1000)]
        boot_clock = [number(1, BOOT_CLOCK), number(2, self.micros * 1000)]
        snapshot = message(6, message(1, *boot_clock), message(1, *own_clock))
        of_events = message(11, number(11, thread), number(31, thread_time))
        defaults = message(59, number(58, DELTA_CLOCK), of_events)
        tracks = [
            [
                number(1, thread),
                message(4, number(1, PID), number(2, thread), text(5, f"t{thread}")),
            ],
            [number(1, thread_time), number(5, thread), message(8, number(1, 1), number(5, 1))],
            [number(1, queue), text(2, f"queue{queue}"), message(8, number(5, 1))],
        ]
        described = b"".join(self.packet(message(60, *track)) for track in tracks)
        return self.packet(number(13, 1), defaults, snapshot) + described

    def id_of(self, table: int, name: str, entries: list[bytes]) -> int:
        if (table, name) not in self.interned:
            self.interned[table, name] = len(self.interned) + 1
            entries.append(message(table, number(1, len(self.interned)), text(2, name)))
        return self.interned[table, name]

    def event(self) -> bytes:
        random = self.random
        kind = random.choice([BEGIN, BEGIN, INSTANT, COUNTER] + [END] * min(self.open_slices, 3))
        self.open_slices += (kind == BEGIN) - (kind == END)
        entries: list[bytes] = []
        fields = [number(9, kind)]
        if kind == COUNTER:
            fields += [number(11, 10 * self.sequence + 2), number(30, random.randrange(-5, 9))]
        if kind in (BEGIN, INSTANT):
            annotation = number(1, self.id_of(3, random.choice(["size", "depth"]), entries))
            fields += [
                number(10, self.id_of(2, random.choice(NAMES), entries)),
                number(3, self.id_of(1, random.choice(CATEGORIES), entries)),
                message(4, annotation, number(4, random.randrange(99))),
            ]
        fields.append(number(12, random.randrange(1, 9000)))
        delta = random.randrange(1, 4000)
        self.micros += delta
        interned = [message(12, *entries)] if entries else []
        return self.packet(number(8, delta), number(13, 2), *interned, message(11, *fields))


def ftrace(random: Random) -> list[bytes]:
    """Bundles of markers and switches. Each is written late, so an end may precede its begin."""
    waiting: list[list[bytes]] = [[], [], []]
    running = [0] * len(waiting)
    open_slices = {201: 0, 202: 0, 203: 0}
    packets = []

    def flush(cpu: int) -> None:
        packets.append(message(1, number(10, 9), message(1, number(1, cpu), *waiting[cpu])))
        waiting[cpu] = []

    for nanos in range(START_NANOS, START_NANOS + 400_000_000, 1_000_000):
        cpu = random.randrange(len(waiting))
        tid = random.choice(list(open_slices))
        ends = open_slices[tid] > 0 and random.random() < 0.55
        open_slices[tid] += -1 if ends else 1
        marker = "E|200" if ends else f"B|200|{random.choice(NAMES)}"
        before = [text(1, f"k{running[cpu]}"), number(2, running[cpu]), number(4, 1)]
        switch = message(4, *before, text(5, f"k{tid}"), number(6, tid))
        waiting[cpu].append(message(2, number(1, nanos), number(2, running[cpu]), switch))
        printed = message(3, text(2, marker + "\n"))
        waiting[cpu].append(message(2, number(1, nanos + 9), number(2, tid), printed))
        running[cpu] = tid
        if random.random() < 0.1:
            flush(cpu)
    for cpu in range(len(waiting)):
        flush(cpu)
    return packets


def trace(seed: int) -> bytes:
    random = Random(seed)
    writers = [Writer(sequence, random) for sequence in range(2, 5)]
    started = message(1, number(8, START_NANOS), number(10, 1), message(69, number(2, 1)))
    packets = [started, *(writer.clear() for writer in writers)]
    bundles = ftrace(random)
    for _ in range(600):
        writer = random.choice(writers)
        packets.append(writer.clear() if random.random() < 0.02 else writer.event())
        if bundles and random.random() < 0.1:
            packets.append(bundles.pop(0))
    return b"".join(packets + bundles)
