"""From keyword arguments to the plain settings that the Rust extension, `_native`, takes."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from . import _schemas
from ._messages import Message, MessageClass, descriptor_of
from ._native import Error, LoadedSchema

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
    """Measure damaged input instead of raising, and let `trim` write a file that may not open."""


class Options(RunOptions, total=False):
    """The keyword arguments that say how a source is read. Most are named as their flags."""

    type: TypeName | Mapping[str, TypeName] | None
    """The root message, as a name or a generated class. A mapping gives one for each glob."""
    proto: StrPath | Iterable[StrPath]
    """`.proto` files, or folders of them."""
    proto_path: StrPath | Iterable[StrPath]
    """Folders in which to look for imports: `-I`."""
    descriptor_set: DescriptorSet | Iterable[DescriptorSet]
    """`FileDescriptorSet`s, as paths or bytes. A generated class adds its `.proto` files."""
    raw: bool
    """Use no schema: field numbers only."""
    framing: str
    """How messages lie in each input, such as "delimited" or "grpc"."""
    encoding: str
    """What each input is written in, such as "base64" or "json"."""
    compression: str
    """How each input is compressed, such as "gzip" or "none"."""
    as_: Mapping[str, TypeName]
    """The message that each bytes field holds: `{"Order.receipt": Receipt}`."""
    expand: bool
    """False looks inside nothing: compressed packets, `Any` and unknown fields stay opaque."""
    external: bool | None
    """Whether the external data of models counts. With `None`, it does wherever it can."""
    by: str | Iterable[str]
    """Keys to split by, such as "category" or "Item.name"."""
    depth: int | None
    """Give paths at most this many segments."""
    cost: str | None
    """Measure sizes after compression: "gzip", "zstd:19" or "snappy"."""
    cost_unit: str | None
    """What is compressed as one: "file" or "message"."""


# `read_settings` does not copy these keywords to the JSON `options`.
_OWN_KEYWORDS = {*RunOptions.__optional_keys__, "proto", "proto_path", "descriptor_set", "as_"}


def as_list(given: object) -> list[Any]:
    """An argument that may repeat, as a list."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [given]


def _require_known(options: Mapping[str, object], known: frozenset[str]) -> None:
    for keyword in options:
        if keyword not in known:
            choices = ", ".join(sorted(known))
            raise TypeError(f"unexpected keyword argument {keyword!r}; the options are {choices}")


def _unchecked_run_settings(options: RunOptions) -> dict[str, object]:
    return {
        "include": as_list(options.get("include")),
        "exclude": as_list(options.get("exclude")),
        "threads": options.get("threads", 0),
    }


def run_settings(options: RunOptions) -> dict[str, object]:
    """The `RunSettings` of `src/options.rs`, as a dict."""
    _require_known(options, RunOptions.__optional_keys__)
    return _unchecked_run_settings(options)


def _name_of(type_name: TypeName) -> str:
    if isinstance(type_name, str):
        return type_name
    return str(descriptor_of(type_name).full_name)


def _common_class(messages: list[Message]) -> MessageClass:
    """The class that all `messages` must share. A diff passes one from each side."""
    first_name = _name_of(type(messages[0]))
    for message in messages:
        name = _name_of(type(message))
        if name != first_name:
            raise Error(
                f"one side is {name}, but the other is {first_name}; "
                "to compare them all the same, give type="
            )
    return type(messages[0])


def _schema(options: Options, types: list[TypeName], messages: list[Message]) -> LoadedSchema:
    """The schema of the files that `options` name, and of every class and message in use."""
    classes = [given for given in types if not isinstance(given, str)]
    sets = []
    set_files = []
    for given in as_list(options.get("descriptor_set")):
        if isinstance(given, bytes):
            sets.append(given)
        elif isinstance(given, str | os.PathLike):
            set_files.append(given)
        else:
            classes.append(given)
    needed = _schemas.needed_files(classes, messages)
    protos = as_list(options.get("proto"))
    if not (sets or set_files or protos):
        return _schemas.schema_of(needed)
    # Files may change between calls, so a schema that uses files is not cached.
    sets += [_schemas.descriptor_set(files) for files in needed]
    return LoadedSchema(sets, set_files, protos, as_list(options.get("proto_path")))


def read_settings(options: Options, *first_messages: Message | None) -> dict[str, object]:
    """The `ReadSettings` of `src/options.rs`, as a dict.

    `first_messages` has the first message object of each source, or `None` for files and bytes.
    """
    _require_known(options, Options.__optional_keys__)
    is_raw = options.get("raw", False)
    root = options.get("type")
    bytes_as = options.get("as_", {})
    if is_raw and (root or bytes_as):
        raise Error("raw=True uses no schema, so it goes with neither type= nor as_=")
    file_types: Mapping[str, TypeName] = {}
    if isinstance(root, Mapping):
        file_types = root
        root = None
    messages = [message for message in first_messages if message is not None]
    if root is None and messages and not is_raw:
        root = _common_class(messages)

    settings: dict[str, object] = {}
    # Serialized message objects are plain protobuf, so if all sources are such, skip detection.
    if all(message is not None for message in first_messages):
        settings = {"framing": "none", "encoding": "binary", "compression": "none"}
    for keyword, value in options.items():
        if keyword not in _OWN_KEYWORDS:
            settings[keyword] = value
    settings["type"] = None if root is None else _name_of(root)
    settings["file_types"] = [(glob, _name_of(name)) for glob, name in file_types.items()]
    settings["as"] = [f"{field}={_name_of(name)}" for field, name in bytes_as.items()]
    settings["by"] = as_list(options.get("by"))
    types = [*file_types.values(), *bytes_as.values(), *as_list(root)]
    return {
        "schema": _schema(options, types, messages),
        "run": _unchecked_run_settings(options),
        # `operator.index` turns NumPy's integers, which `json` refuses, into Python's.
        "options": json.dumps(settings, default=operator.index),
    }
