"""Converts a caller's source to one of the four kinds that the Rust extension reads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any, NamedTuple, Protocol

from ._messages import Message, ProtoPlusMessage, descriptor_of, is_message, unwrapped
from ._native import Error
from ._options import StrPath
from ._results import Profile, View

# About this much is handed to the Rust extension at a time.
_BATCH_BYTES = 1 << 18
# A message counts as this much more than its bytes, so that a batch of empty ones ends too.
_EXTRA_BYTES_PER_MESSAGE = 32


class BinaryFile(Protocol):
    def read(self, size: int, /) -> bytes: ...


Buffer = bytes | bytearray | memoryview
Source = (
    StrPath
    | Buffer
    | BinaryFile
    | Message
    | ProtoPlusMessage
    | Profile
    | Iterable[Buffer | None]
    | Iterable[Message | ProtoPlusMessage | None]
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
    """`None` unless the source is made of message objects."""


def open_source(source: Source, role: str | None = None) -> OpenedSource:
    """`role`, such as "old", is the name in reports of a source that has no file name."""
    source = unwrapped(source)
    if isinstance(source, str | os.PathLike):
        return OpenedSource([PathSource(source)])
    if isinstance(source, Buffer):
        return OpenedSource([BytesSource(f"({role or 'bytes'})", bytes(source))])
    if isinstance(source, Profile):
        saved = source._outcome.render(View("sizes"))
        return OpenedSource([BytesSource(f"({role or 'profile'})", saved)])
    # These two tests come before the one for `Iterable`, since files and some messages pass that.
    if is_message(source):
        data = source.SerializePartialToString()
        return OpenedSource([BytesSource(f"({role or 'message'})", data)], source)
    if hasattr(source, "read"):
        name = getattr(source, "name", None)
        if not isinstance(name, str) or not name:
            name = f"({role or 'stream'})"
        return OpenedSource([StreamSource(name, partial(next, _chunk_lists(source, name)))])
    if isinstance(source, Iterable):
        return _open_iterable(iter(source), f"({role or 'messages'})")
    kinds = "a path, bytes, a binary file, a message, or an iterable of bytes, messages or paths"
    raise TypeError(f"a source is {kinds}, not {type(source).__name__}")


def _chunk_lists(file: Any, name: str) -> Iterator[list[bytes]]:
    """Each chunk of a file as a list of one, and then empty lists, which mark its end."""
    first = _next_chunks(file.read)
    if not first and _position(file) > 0:
        raise Error(f"{name} stands at its end, so it gives no bytes; call seek(0) on it first")
    yield first
    while True:
        yield _next_chunks(file.read)


def _position(file: Any) -> int:
    """The position in `file`, or 0 if it has none, as a pipe does."""
    try:
        return int(file.tell())
    except (AttributeError, OSError):
        return 0


def _next_chunks(read: Callable[[int], object]) -> list[bytes]:
    chunk = read(_BATCH_BYTES)
    if not isinstance(chunk, Buffer):
        raise TypeError(f"the file gives {type(chunk).__name__}, not bytes; open it with 'rb'")
    return [bytes(chunk)] if chunk else []


def _open_iterable(items: Iterator[Any], name: str) -> OpenedSource:
    # `None` stands for an empty message, so the first other item tells what the iterable holds.
    # The items that are read to find it are put back.
    first = None
    leading_nones = 0
    for first in items:
        if first is not None:
            items = chain([first], items)
            break
        leading_nones += 1
    if first is None and leading_nones == 0:
        raise Error("the iterable is empty, so there is nothing to measure")
    items = chain(repeat(None, leading_nones), items)

    if isinstance(first, str | os.PathLike):
        return OpenedSource([PathSource(os.fspath(path)) for path in items])
    if is_message(unwrapped(first)):
        next_messages = partial(_next_messages, _serialized(items, type(first)))
        return OpenedSource([MessagesSource(name, next_messages)], unwrapped(first))
    return OpenedSource([MessagesSource(name, partial(_next_messages, _buffers(items)))])


def _buffers(items: Iterator[object]) -> Iterator[bytes]:
    for index, item in enumerate(items):
        if item is None:
            yield b""
        elif isinstance(item, Buffer):
            yield bytes(item)
        else:
            problem = f"item {index} is {type(item).__name__}, not bytes"
            if isinstance(item, Sequence | Mapping) and not isinstance(item, str):
                problem += "; take the column that holds the message"
            elif isinstance(item, float):
                problem += "; give None for a missing value"
            raise TypeError(problem)


def _serialized(items: Iterator[object], message_class: type) -> Iterator[bytes]:
    for index, item in enumerate(items):
        if item is None:
            yield b""
        elif type(item) is message_class:
            yield unwrapped(item).SerializePartialToString()
        else:
            name = descriptor_of(message_class).full_name
            raise TypeError(f"item {index} is {type(item).__name__}, but the first is {name}")


def _next_messages(messages: Iterator[bytes]) -> list[bytes]:
    """The next batch of `messages`, which is empty at their end."""
    batch = []
    room = _BATCH_BYTES
    for message in messages:
        batch.append(message)
        room -= len(message) + _EXTRA_BYTES_PER_MESSAGE
        if room <= 0:
            break
    return batch
