"""A lack of memory and a file that shrinks are exceptions, after which Python goes on."""

import gzip
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import protoprofile

UNDER_A_LIMIT = """
import resource, protoprofile
from pathlib import Path
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (200 << 20), resource.RLIM_INFINITY))
try:
    protoprofile.profile({arguments})
except protoprofile.Error as error:
    print(error)
print(protoprofile.profile("trace.pb", threads=16).root_type)
"""


def varint(number):
    if number < 128:
        return bytes([number])
    return bytes([number % 128 + 128]) + varint(number // 128)


def many_paths(count=900_000):
    return b"".join(varint(number << 3) + b"\x01" for number in range(20_000, 20_000 + count))


def large_json():
    return json.dumps({"resourceSpans": [{"schemaUrl": "x" * 100_000_000}]}).encode()


def compressed_json():
    return gzip.compress(large_json(), 1)


def snappy_bomb():
    """One byte, and then three million copies of 64 bytes each."""
    return varint(1 + 64 * 3_000_000) + b"\x00\x08" + b"\xfe\x01\x00" * 3_000_000


def saved_profile():
    protoprofile.profile(many_paths(200_000), type="Trace").write("wide.sizes")
    return Path("wide.sizes").read_bytes()


def large_message():
    return b"\x0a" + varint(50_000_000) + bytes(50_000_000)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a limit on address space")
@pytest.mark.parametrize(
    ("make_input", "arguments"),
    [
        (many_paths, "'input', type='Trace'"),
        (large_json, "'input'"),
        (compressed_json, "'input', lenient=True"),
        (snappy_bomb, "'input', raw=True, compression='snappy'"),
        (saved_profile, "'input'"),
        (large_message, "[Path('input').read_bytes()], raw=True"),
    ],
)
def test_a_lack_of_memory_raises(make_input, arguments):
    Path("input").write_bytes(make_input())
    script = UNDER_A_LIMIT.format(arguments=arguments)
    refusal, root = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert "out of memory" in refusal
    assert root == "perfetto.protos.Trace"


@pytest.mark.skipif(os.name != "posix", reason="it needs a named pipe")
def test_a_file_that_shrinks_raises(shop, order):
    Path("big.pb").write_bytes(order.SerializeToString() * 30_000)
    os.mkfifo("pipe")

    # The trim waits for the pipe to be read, so the file shrinks in the middle of the run.
    def shrink():
        with open("pipe", "rb") as pipe:
            pipe.read(1)
            os.truncate("big.pb", 100)
            pipe.read()

    threading.Thread(target=shrink, daemon=True).start()
    with pytest.raises(protoprofile.Error, match="shrank"):
        protoprofile.trim("big.pb", "id", type=shop.Order, write="pipe", threads=1)
