"""From whatever a caller holds to the four kinds of source that the compiled half reads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Protocol

from ._native import Error
from ._options import StrPath
from ._results import Profile, View
from ._schemas import Message, descriptor_of, is_message

# About this much is handed over at a time. A message counts as more than its bytes, so that a run of
# empty ones ends too.
_BATCH_BYTES = 1 << 18
_BYTES_FOR_EACH = 32


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...


Buffer = bytes | bytearray | memoryview
Source = (
    StrPath
    | Buffer
    | BinaryFile
    | Message
    | Profile
    | Iterable[Buffer]
    | Iterable[Message]
    | Iterable[StrPath]
)


class PathSource(NamedTuple):
    path: StrPath


class BytesSource(NamedTuple):
    name: str
    data: bytes


class StreamSource(NamedTuple):
    name: str
    next_chunks: Callable[[], list[bytes]]


class MessagesSource(NamedTuple):
    name: str
    next_messages: Callable[[], list[bytes]]


NativeSource = PathSource | BytesSource | StreamSource | MessagesSource


class OpenedSource(NamedTuple):
    sources: list[NativeSource]
    first_message: Message | None = None
    """There is none unless the source is made of message objects."""


def open_source(source: Source, role: str | None = None) -> OpenedSource:
    """`role` is what reports call a source that has no name."""
    if isinstance(source, str | os.PathLike):
        return OpenedSource([PathSource(source)])
    if isinstance(source, Buffer):
        return OpenedSource([BytesSource(f"({role or 'bytes'})", bytes(source))])
    if isinstance(source, Profile):
        saved = source._outcome.render(View("sizes"))
        return OpenedSource([BytesSource(f"({role or 'profile'})", saved)])
    # Some messages are iterable, and every file is.
    if is_message(source):
        data = source.SerializePartialToString()
        return OpenedSource([BytesSource(f"({role or 'message'})", data)], source)
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        name = name if isinstance(name, str) and name else f"({role or 'stream'})"
        return OpenedSource([StreamSource(name, lambda: _next_chunks(source.read))])
    if isinstance(source, Iterable):
        return _open_iterable(iter(source), f"({role or 'messages'})")
    kinds = "a path, bytes, a binary file, a message, or an iterable of bytes, messages or paths"
    raise TypeError(f"a source is {kinds}, not {type(source).__name__}")


def _next_chunks(read: Callable[[int], object]) -> list[bytes]:
    chunk = read(_BATCH_BYTES)
    if not isinstance(chunk, Buffer):
        raise TypeError(f"the file gives {type(chunk).__name__}, not bytes; open it with 'rb'")
    return [bytes(chunk)] if chunk else []


def _open_iterable(items: Iterator[Any], name: str) -> OpenedSource:
    for first in items:
        items = chain([first], items)
        if isinstance(first, str | os.PathLike):
            return OpenedSource([PathSource(os.fspath(path)) for path in items])
        message = first if is_message(first) else None
        serialized = _buffers(items) if message is None else _serialized(items, message)
        return OpenedSource([MessagesSource(name, partial(_batch, serialized))], message)
    raise Error("the iterable is empty, so there is nothing to measure")


def _buffers(items: Iterator[object]) -> Iterator[bytes]:
    for index, item in enumerate(items):
        if not isinstance(item, Buffer):
            hint = "; take the column that holds the message" if isinstance(item, tuple) else ""
            raise TypeError(f"item {index} is {type(item).__name__}, not bytes{hint}")
        yield bytes(item)


def _serialized(items: Iterator[Any], first: Message) -> Iterator[bytes]:
    wanted = type(first)
    for index, item in enumerate(items):
        if type(item) is not wanted:
            name = descriptor_of(first).full_name
            raise TypeError(f"item {index} is {type(item).__name__}, but the first is {name}")
        yield item.SerializePartialToString()


def _batch(messages: Iterator[bytes]) -> list[bytes]:
    batch = []
    room = _BATCH_BYTES
    for message in messages:
        batch.append(message)
        room -= len(message) + _BYTES_FOR_EACH
        if room <= 0:
            break
    return batch
