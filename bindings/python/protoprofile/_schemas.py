"""Schemas from the descriptors of generated classes. Only they need the `protobuf` package."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ._messages import Descriptor, Message, MessageClass, descriptor_of, is_message
from ._native import LoadedSchema

# The file of one type, and the files that extend it or a type in it.
FilesOfType = tuple[Descriptor, ...]

_ANY = "google.protobuf.Any"
_KEPT_SCHEMAS = 128


@lru_cache(_KEPT_SCHEMAS)
def _declared_types(root: Descriptor) -> set[Descriptor]:
    """`root`, and the types that its fields lead to. It is cached, so it follows no extension."""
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
    """The files of `root`. They are not cached, since any import may have added an extension."""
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
    """The types that the `Any` fields in `message` hold, as far as its pool knows them."""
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
    """The files that a schema needs. Where two define one name, the first counts."""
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
    return LoadedSchema([descriptor_set(files) for files in needed], [], [], [])
