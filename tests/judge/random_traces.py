"""Seeded traces with what a key or a trim could get wrong: deltas, interning, cleared state, named
ends, legacy tracks, moving threads, and data that one service writes for all processes."""

from random import Random

from wire import message, number, text

NAMES = ["alpha", "beta", "gamma", "delta"]
CATEGORIES = ["north", "south", "east"]
START_NANOS = 50_000_000_000
BOOT_CLOCK = 6
DELTA_CLOCK = 64
# The process of the track events, that of the kernel's threads, and one that only logs.
PID, KERNEL_PID, LOGGER_PID = 100, 200, 300
PROCESS_TRACK = 7
LAYERS = ["wallpaper", "status bar"]
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Writer:
    """One sequence of track events. Its timestamps and its counters are deltas."""

    def __init__(self, sequence: int, random: Random) -> None:
        self.sequence = sequence
        self.random = random
        self.micros = START_NANOS // 1000
        self.open_slices: list[str] = []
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
        ends = [END] * min(len(self.open_slices), 3)
        kind = random.choice([BEGIN, BEGIN, INSTANT, COUNTER, *ends])
        entries: list[bytes] = []
        fields = [number(9, kind)]
        if kind == COUNTER:
            fields += [number(11, 10 * self.sequence + 2), number(30, random.randrange(-5, 9))]
        elif kind == END:
            name = self.open_slices.pop()
            if random.random() < 0.3:
                fields.append(number(10, self.id_of(2, name, entries)))
        else:
            name = random.choice(NAMES)
            fields += [
                number(10, self.id_of(2, name, entries)),
                number(3, self.id_of(1, random.choice(CATEGORIES), entries)),
            ]
            if kind == BEGIN:
                self.open_slices.append(name)
            if kind == INSTANT and random.random() < 0.3:
                fields.append(number(11, PROCESS_TRACK))
            else:
                annotation = number(1, self.id_of(3, random.choice(["size", "depth"]), entries))
                fields.append(message(4, annotation, number(4, random.randrange(99))))
        fields.append(number(12, random.randrange(1, 9000)))
        delta = random.randrange(1, 4000)
        self.micros += delta
        interned = [message(12, *entries)] if entries else []
        return self.packet(number(8, delta), number(13, 2), *interned, message(11, *fields))


def legacy_events(random: Random) -> list[bytes]:
    """Slices that overlap, so that only their ids or their overrides tell their ends apart."""
    packets = []
    open_slices: list[tuple[str, bytes]] = []
    for index in range(80):
        if open_slices and random.random() < 0.5:
            phase, where = open_slices.pop(random.randrange(len(open_slices)))
            fields = [message(6, number(2, ord(phase)), where)]
            if phase == "e":
                fields.append(text(22, CATEGORIES[0]))
        else:
            is_async = random.random() < 0.5
            where = number(18, PID) + number(19, 1000 + index)
            if is_async:
                where += number(random.choice([6, 10, 11]), index)
            open_slices.append(("e" if is_async else "E", where))
            fields = [
                text(23, random.choice(NAMES)),
                text(22, CATEGORIES[0] if is_async else random.choice(CATEGORIES)),
                message(6, number(2, ord("b" if is_async else "B")), where),
            ]
        nanos = START_NANOS + 5_000_000 * index
        packets.append(message(1, number(8, nanos), number(10, 8), message(11, *fields)))
    return packets


def service_data(random: Random) -> list[bytes]:
    """Logs, stack samples, memory statistics, frames and layers."""
    threads = [(PID, 20), (KERNEL_PID, 201), (LOGGER_PID, LOGGER_PID)]
    packets = []
    for index in range(40):
        nanos = START_NANOS + 10_000_000 * index
        lines = [
            message(1, number(2, pid), number(3, tid), number(5, nanos), text(8, f"line {index}"))
            for pid, tid in random.sample(threads, 2)
        ]
        memory = [
            message(1, number(1, pid), number(3, random.randrange(1, 999)))
            for pid, _ in random.sample(threads, 2)
        ]
        pid, tid = random.choice(threads)
        frame = message(3, number(1, index), number(2, index), number(3, index), number(4, pid))
        layer = message(1, number(1, index), text(2, random.choice(LAYERS)))
        kinds = [
            message(39, *lines),
            message(9, *memory),
            message(66, number(1, 0), number(2, pid), number(3, tid), number(6, index)),
            message(76, frame),
            message(76, message(5, number(1, index))),
            message(93, message(3, layer)),
        ]
        for offset, data in enumerate(kinds):
            packets.append(message(1, number(8, nanos + offset), number(10, 7), data))
    return packets


def processes() -> list[bytes]:
    listed = [
        message(1, number(1, pid), number(2, 1), text(3, f"p{pid}"))
        for pid in (PID, KERNEL_PID, LOGGER_PID)
    ]
    logger = message(2, number(1, LOGGER_PID), text(2, "logger"), number(3, LOGGER_PID))
    track = message(60, number(1, PROCESS_TRACK), message(3, number(1, LOGGER_PID)))
    clocks = [message(1, number(1, clock), number(2, START_NANOS)) for clock in (1, BOOT_CLOCK)]
    return [
        message(1, number(8, START_NANOS), number(10, 1), data)
        for data in (message(6, *clocks), message(2, *listed, logger), track)
    ]


def marker(random: Random, ends: bool) -> bytes:
    """A begin or an end, which is printed or else is the kernel's own event `zero`."""
    name = random.choice(NAMES)
    if random.random() < 0.2:
        return message(331, number(1, 2 if ends else 1), text(2, name), number(3, KERNEL_PID))
    return message(3, text(2, f"E|{KERNEL_PID}\n" if ends else f"B|{KERNEL_PID}|{name}\n"))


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
        before = [text(1, f"k{running[cpu]}"), number(2, running[cpu]), number(4, 1)]
        switch = message(4, *before, text(5, f"k{tid}"), number(6, tid))
        waiting[cpu].append(message(2, number(1, nanos), number(2, running[cpu]), switch))
        idle = message(13, number(1, random.randrange(3)), number(2, cpu))
        for offset, data in enumerate([marker(random, ends), idle], start=1):
            waiting[cpu].append(message(2, number(1, nanos + offset), number(2, tid), data))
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
    packets = [started, *processes(), *(writer.clear() for writer in writers)]
    bundles = ftrace(random)
    for _ in range(600):
        writer = random.choice(writers)
        packets.append(writer.clear() if random.random() < 0.02 else writer.event())
        if bundles and random.random() < 0.1:
            packets.append(bundles.pop(0))
    return b"".join(packets + bundles + legacy_events(random) + service_data(random))
