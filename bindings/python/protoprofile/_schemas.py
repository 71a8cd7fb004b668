"""Schemas from the descriptors of generated classes. Nothing else needs the `protobuf` package."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ._messages import Descriptor, Message, MessageClass, descriptor_of, is_message
from ._native import LoadedSchema

# File descriptors: the file of one type, and then each file that extends a type reachable from it.
FilesOfType = tuple[Descriptor, ...]

_ANY = "google.protobuf.Any"
_KEPT_SCHEMAS = 128


@lru_cache(_KEPT_SCHEMAS)
def _declared_types(root: Descriptor) -> set[Descriptor]:
    """`root`, and the types that its fields lead to.

    Extensions are ignored: a later import can add one, which would make the cache stale.
    """
    found = set()
    pending = [root]
    while pending:
        descriptor = pending.pop()
        if descriptor is not None and descriptor not in found:
            found.add(descriptor)
            pending += [field.message_type for field in descriptor.fields]
    return found


@lru_cache(_KEPT_SCHEMAS)
def _extendable_types(root: Descriptor) -> set[Descriptor]:
    return {descriptor for descriptor in _declared_types(root) if descriptor.is_extendable}


def _files_of(root: Descriptor) -> FilesOfType:
    """The file of `root`, and those that extend it. Any import may add one, so nothing is cached."""
    extending_files = set()
    seen: set[Descriptor] = set()
    pending = [root]
    while pending:
        for extended in _extendable_types(pending.pop()) - seen:
            seen.add(extended)
            for field in extended.file.pool.FindAllExtensions(extended):
                extending_files.add(field.file)
                if field.message_type is not None:
                    pending.append(field.message_type)
    return (root.file, *sorted(extending_files, key=lambda file: str(file.name)))


@lru_cache(_KEPT_SCHEMAS)
def _may_hold_any(root: Descriptor) -> bool:
    """Whether an `Any` can lie in `root`. It can in any type that may have extensions."""
    return any(inner.full_name == _ANY or inner.is_extendable for inner in _declared_types(root))


def _inner_messages(message: Message) -> Iterator[Message]:
    """The messages directly in `message` that an `Any` can lie in."""
    for field, value in message.ListFields():
        if field.message_type is None or not _may_hold_any(field.message_type):
            continue
        if is_message(value):
            yield value
        elif field.message_type.GetOptions().map_entry:
            yield from value.values()
        else:
            yield from value


def _types_in_any_fields(message: Message) -> list[Descriptor]:
    """The types that the `Any` fields in `message` hold, as far as its pool knows them.

    No `Any` is unpacked, so a type that occurs only inside another `Any` is not found.
    """
    pool = descriptor_of(message).file.pool
    names = set()
    pending: list[Any] = [message]
    while pending:
        current = pending.pop()
        if current.DESCRIPTOR.full_name == _ANY:
            names.add(current.TypeName())
        else:
            pending += _inner_messages(current)
    found = []
    for name in sorted(names):
        try:
            found.append(pool.FindMessageTypeByName(name))
        except KeyError:
            continue
    return found


def needed_files(
    classes: Iterable[MessageClass], messages: Iterable[Message]
) -> tuple[FilesOfType, ...]:
    """The files that a schema needs. Order matters: a name's first definition is the one kept."""
    types = [descriptor_of(message_class) for message_class in classes]
    for message in messages:
        types.append(descriptor_of(message))
        types += _types_in_any_fields(message)
    return tuple(_files_of(root) for root in dict.fromkeys(types))


def descriptor_set(files: FilesOfType) -> bytes:
    """The encoded set of `files` and all that they import."""
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    result = FileDescriptorSet()
    added = set()
    pending = list(reversed(files))
    while pending:
        file = pending.pop()
        if file.name not in added:
            added.add(file.name)
            result.file.add().ParseFromString(file.serialized_pb)
            pending += file.dependencies
    return result.SerializeToString()


@lru_cache(_KEPT_SCHEMAS)
def schema_of(needed: tuple[FilesOfType, ...]) -> LoadedSchema:
    """The schema of these files. With none, it is the built-in one."""
    sets = [descriptor_set(files) for files in needed]
    return LoadedSchema(sets, set_files=[], protos=[], proto_path=[])
