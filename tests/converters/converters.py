"""Holds the sizes of JSON and text format to Python's protobuf and to protoc.

The variable PROTOPROFILE names the program under test. Each text must have the same report as the
binary that a converter makes of it.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any

from google.protobuf import json_format, message_factory, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import Message
from random_messages import fill

SEEDS = range(4)
SAMPLES = 25
ROOT = "converters.Batch"
HERE = Path(__file__).resolve().parent


def run(command: list[str], given: bytes) -> bytes:
    ran = subprocess.run(command, input=given, capture_output=True, check=False)
    assert ran.returncode == 0, f"{command}: {ran.stderr.decode()}"
    return ran.stdout


def protoc(*arguments: str, given: bytes = b"") -> bytes:
    imports = [f"-I{HERE}", f"-I{files('grpc_tools') / '_proto'}"]
    command = [sys.executable, "-m", "grpc_tools.protoc", *imports, *arguments, "modern.proto"]
    return run(command, given)


def rows(content: bytes, encoding: str) -> object:
    schema = ["--proto", str(HERE), "--type", ROOT]
    options = ["--encoding", encoding, "--format", "json"]
    report = json.loads(run([os.environ["PROTOPROFILE"], "-", *schema, *options], content))
    assert not report["warnings"], report["warnings"]
    return report["total_bytes"], report["fields"]


def shuffled(rng: Random, value: object) -> object:
    """The same JSON, with the names of each object in another order."""
    if isinstance(value, list):
        return [shuffled(rng, element) for element in value]
    if isinstance(value, dict):
        return {name: shuffled(rng, value[name]) for name in rng.sample(list(value), len(value))}
    return value


def json_forms(rng: Random, batch: Message, pool: DescriptorPool) -> Iterator[str]:
    yield json_format.MessageToJson(batch, descriptor_pool=pool)
    verbose = json_format.MessageToDict(
        batch,
        descriptor_pool=pool,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
        use_integers_for_enums=True,
    )
    yield json.dumps(shuffled(rng, verbose), ensure_ascii=False)


def text_forms(batch: Message, pool: DescriptorPool) -> Iterator[bytes]:
    yield protoc(f"--decode={ROOT}", given=batch.SerializeToString())
    yield text_format.MessageToString(
        batch,
        descriptor_pool=pool,
        as_one_line=True,
        pointy_brackets=True,
        use_index_order=True,
        use_short_repeated_primitives=True,
    ).encode()


def hold_to_converters(seed: int, pool: DescriptorPool) -> None:
    rng = Random(seed)
    new_batch = message_factory.GetMessageClass(pool.FindMessageTypeByName(ROOT))
    batch: Any = new_batch()
    for _ in range(SAMPLES):
        fill(rng, batch.samples.add(), depth=3)
    for as_json in json_forms(rng, batch, pool):
        parsed = json_format.Parse(as_json, new_batch(), descriptor_pool=pool)
        wanted = rows(parsed.SerializeToString(), "binary")
        assert rows(as_json.encode(), "json") == wanted, f"seed {seed}: Python's JSON"
    for as_text in text_forms(batch, pool):
        found = rows(as_text, "text")
        parsed = text_format.Parse(as_text, new_batch(), descriptor_pool=pool)
        assert found == rows(parsed.SerializeToString(), "binary"), f"seed {seed}: Python's text"
        encoded = protoc(f"--encode={ROOT}", given=as_text)
        assert found == rows(encoded, "binary"), f"seed {seed}: protoc"


def compiled_pool() -> DescriptorPool:
    pool = DescriptorPool()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "set.binpb")
        protoc("--include_imports", f"--descriptor_set_out={path}")
        for file in FileDescriptorSet.FromString(path.read_bytes()).file:
            pool.Add(file)
    return pool


if __name__ == "__main__":
    types = compiled_pool()
    for number in SEEDS:
        hold_to_converters(number, types)
    print(f"Python's protobuf and protoc agree on {len(SEEDS) * SAMPLES} messages")
