"""Print the seconds that one job takes in Python. Starting up and reading are not counted."""

import graphlib
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.internal import api_implementation
from google.protobuf.message import Message

SCHEMAS = Path(__file__).resolve().parent.parent / "descriptors"
EXPORT = "opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest"
CALLS = 1000

Job = Callable[[], object]


def built_in(schema: str, name: str) -> type[Message]:
    pool = descriptor_pool.DescriptorPool()
    encoded = (SCHEMAS / f"{schema}.binpb").read_bytes()
    files = {file.name: file for file in descriptor_pb2.FileDescriptorSet.FromString(encoded).file}
    imports = {name: file.dependency for name, file in files.items()}
    for file_name in graphlib.TopologicalSorter(imports).static_order():
        pool.Add(files[file_name])
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def parse(data: bytes) -> Job:
    """Parses a trace."""
    trace = built_in("perfetto", "perfetto.protos.Trace")()
    return lambda: trace.ParseFromString(data)


def convert(data: bytes) -> Job:
    """Turns each line of OTLP in JSON into binary."""
    export = built_in("otlp", EXPORT)
    return lambda: [json_format.Parse(line, export()).ByteSize() for line in data.splitlines()]


def calls(function: Callable[[Message], object], data: bytes) -> Job:
    """Calls `function` on the message in the first line of OTLP in JSON, whose class it has seen."""
    message = json_format.Parse(data.splitlines()[0], built_in("otlp", EXPORT)())
    function(message)
    return lambda: all(function(message) is not None for _ in range(CALLS))


def command(name: str, path: Path) -> Job:
    """A command of `growth.rs`, on orders whose schema and budget file lie beside them."""
    module = importlib.import_module("protoprofile")
    options = {"proto": path.with_name("shop.proto"), "type": "Order", "threads": 2}
    written = path.with_suffix(".python")
    commands: dict[str, Job] = {
        "main-job": lambda: module.profile(path, threads=2).write(written, "pprof"),
        "tree": lambda: str(module.profile(path, **options)),
        "pprof": lambda: module.profile(path, **options).write(written, "pprof"),
        "largest": lambda: str(module.profile(path, largest="items", **options)),
        "diff": lambda: str(module.diff(path, path, **options)),
        "check": lambda: str(module.check(path, budget=path.with_suffix(".toml"), threads=2)),
        "advise": lambda: str(module.advise(path, **options)),
        "trim": lambda: str(module.trim(path, "items.image", **options)),
        "write": lambda: str(module.trim(path, "items.image", write=written, **options)),
    }
    return commands[name]


JOBS: dict[str, Callable[[bytes], Job]] = {
    "parse": parse,
    "convert": convert,
    "to-json": lambda data: calls(json_format.MessageToJson, data),
    "profile": lambda data: calls(importlib.import_module("protoprofile").profile, data),
}


def main() -> None:
    if api_implementation.Type() != "upb":
        raise SystemExit("this protobuf package does not use upb")
    name, path = sys.argv[1:]
    job = JOBS[name](Path(path).read_bytes()) if name in JOBS else command(name, Path(path))
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
