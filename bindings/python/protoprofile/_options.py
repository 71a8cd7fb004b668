"""From keyword arguments to the plain settings that the compiled half takes."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from . import _schemas
from ._native import Error, LoadedSchema
from ._schemas import Message, MessageClass

StrPath = str | os.PathLike[str]
TypeName = str | MessageClass
DescriptorSet = StrPath | bytes | MessageClass


class RunOptions(TypedDict, total=False):
    """The keyword arguments of every function that reads a source."""

    include: str | Iterable[str]
    """Read only the files whose names match these globs."""
    exclude: str | Iterable[str]
    """Pass over the files whose names match these globs."""
    threads: int
    """Use at most this many threads. The default is one for each core."""
    lenient: bool
    """Measure damaged input instead of raising, and let a trim write what may not load."""


class Options(RunOptions, total=False):
    """The keyword arguments that say how a source is read. Most are named as their flags."""

    type: TypeName | Mapping[str, TypeName] | None
    """The root message, as a name or a generated class. A mapping pins one for each glob."""
    proto: StrPath | Iterable[StrPath]
    """`.proto` files, or folders of them."""
    proto_path: StrPath | Iterable[StrPath]
    """Folders in which to look for imports: `-I`."""
    descriptor_set: DescriptorSet | Iterable[DescriptorSet]
    """`FileDescriptorSet`s, as paths or bytes. A generated class stands for its files."""
    raw: bool
    """Use no schema: field numbers only."""
    framing: str
    encoding: str
    compression: str
    as_: Mapping[str, TypeName]
    """The message that each bytes field holds: `{"Order.receipt": Receipt}`."""
    expand: bool
    """False looks inside nothing: compressed packets, `Any` and unknown fields stay opaque."""
    external: bool | None
    """Whether the external data of ONNX tensors counts."""
    by: str | Iterable[str]
    """Keys to split by, such as "category" or "Item.name"."""
    depth: int | None
    """Give paths at most this many segments."""
    cost: str | None
    """Measure sizes after compression: "gzip", "zstd:19" or "snappy"."""
    cost_unit: str | None
    """What is compressed as one: "file" or "message"."""


# The keywords that do not go to the library's `Options` as they are.
_OWN_KEYWORDS = {*RunOptions.__optional_keys__, "proto", "proto_path", "descriptor_set", "as_"}


def listed(given: object) -> list[Any]:
    """An argument that may repeat, as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [] if given is None else [given]


def _require_known(options: Mapping[str, object], known: frozenset[str]) -> None:
    for keyword in options.keys() - known:
        choices = ", ".join(sorted(known))
        raise TypeError(f"unexpected keyword argument {keyword!r}; the options are {choices}")


def _running(options: RunOptions) -> dict[str, object]:
    return {
        "include": listed(options.get("include")),
        "exclude": listed(options.get("exclude")),
        "threads": options.get("threads", 0),
    }


def running(options: RunOptions) -> dict[str, object]:
    _require_known(options, RunOptions.__optional_keys__)
    return _running(options)


def _name_of(type_name: TypeName) -> str:
    if isinstance(type_name, str):
        return type_name
    return str(_schemas.descriptor_of(type_name).full_name)


def _schema(options: Options, named: list[TypeName], messages: list[Message]) -> LoadedSchema:
    given = listed(options.get("descriptor_set"))
    sets = [one for one in given if isinstance(one, bytes)]
    set_files = [one for one in given if isinstance(one, str | os.PathLike)]
    classes = [one for one in named + given if not isinstance(one, str | bytes | os.PathLike)]
    descriptors = _schemas.needed_descriptors(classes, messages)
    protos = listed(options.get("proto"))
    if not (sets or set_files or protos):
        return _schemas.schema_of(descriptors)
    # Files may change between calls, so a schema that has any is not kept.
    sets += _schemas.descriptor_sets(descriptors)
    return LoadedSchema(sets, set_files, protos, listed(options.get("proto_path")))


def reading(options: Options, *first_messages: Message | None) -> dict[str, object]:
    """Each side of the question has a first message, unless it is given as files or bytes.

    Where the sides hold messages of several classes, those of the first are the schema.
    """
    _require_known(options, Options.__optional_keys__)
    is_raw = options.get("raw", False)
    given = options.get("type")
    bytes_as = options.get("as_", {})
    if is_raw and (given or bytes_as):
        raise Error("raw=True uses no schema, so it goes with neither type= nor as_=")
    pinned = given if isinstance(given, Mapping) else {}
    root = None if isinstance(given, Mapping) else given
    messages = [message for message in first_messages if message is not None]
    if root is None and messages and not is_raw:
        root = type(messages[0])
        for other in messages:
            if _name_of(type(other)) != _name_of(root):
                names = f"{_name_of(type(other))}, but the other is {_name_of(root)}"
                raise Error(f"one side is {names}; to compare them all the same, give type=")
    named = [*pinned.values(), *bytes_as.values(), *listed(root)]
    settings: dict[str, object] = {}
    # What a message has just been serialized to has no wrappers, whatever it may look like.
    if len(messages) == len(first_messages):
        settings = {"framing": "none", "encoding": "binary", "compression": "none"}
    for keyword, value in options.items():
        if keyword not in _OWN_KEYWORDS:
            settings[keyword] = value
    settings["type"] = None if root is None else _name_of(root)
    settings["file_types"] = [(glob, _name_of(name)) for glob, name in pinned.items()]
    settings["as"] = [f"{field}={_name_of(name)}" for field, name in bytes_as.items()]
    settings["by"] = listed(options.get("by"))
    return {
        "schema": _schema(options, named, messages),
        "running": _running(options),
        # A number of NumPy's is an integer too.
        "options": json.dumps(settings, default=operator.index),
    }
