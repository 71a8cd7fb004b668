"""Just enough of protobuf's encoding to write traces and to talk to trace_processor."""

from collections.abc import Iterator


def varint(value: int) -> bytes:
    rest = value % (1 << 64)
    out = bytearray()
    while rest >= 0x80:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def message(field: int, *parts: bytes) -> bytes:
    payload = b"".join(parts)
    return varint(field << 3 | 2) + varint(len(payload)) + payload


def text(field: int, value: str) -> bytes:
    return message(field, value.encode())


def read_varint(stream: Iterator[int]) -> int | None:
    """The next varint, or None at the end of the stream."""
    value = 0
    for index, byte in enumerate(stream):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value
    return None


def payloads(encoded: bytes, field: int) -> list[bytes]:
    """The payloads of a field, in a message that has only varints and lengths."""
    stream = iter(encoded)
    found = []
    while (tag := read_varint(stream)) is not None:
        value = read_varint(stream) or 0
        is_varint = tag & 7 == 0
        payload = varint(value) if is_varint else bytes(next(stream) for _ in range(value))
        if tag >> 3 == field:
            found.append(payload)
    return found
