"""Schemas from the descriptors of generated classes. Only they need the `protobuf` package."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Protocol, TypeGuard

from ._native import LoadedSchema

# The `protobuf` package has a class of descriptors for each of its three implementations.
Descriptor = Any

_ANY = "google.protobuf.Any"
_KEPT_SCHEMAS = 128


class Message(Protocol):
    """A message of the `protobuf` package."""

    def SerializePartialToString(self) -> bytes: ...

    def ListFields(self) -> Iterable[tuple[Any, Any]]: ...


MessageClass = type[Message]


def is_message(value: object) -> TypeGuard[Message]:
    return hasattr(value, "SerializePartialToString") and not isinstance(value, type)


def descriptor_of(holder: object) -> Descriptor:
    descriptor = getattr(holder, "DESCRIPTOR", None)
    if not hasattr(descriptor, "fields"):
        raise TypeError(f"{holder!r} is neither the name of a type nor a generated message class")
    return descriptor


def _extensions(descriptor: Descriptor) -> list[Descriptor]:
    if not descriptor.is_extendable:
        return []
    return list(descriptor.file.pool.FindAllExtensions(descriptor))


@lru_cache(_KEPT_SCHEMAS)
def _reachable(root: Descriptor) -> frozenset[Descriptor]:
    """`root`, and the types that can lie in it."""
    found = set()
    pending = [root]
    while pending:
        descriptor = pending.pop()
        if descriptor is not None and descriptor not in found:
            found.add(descriptor)
            fields = [*descriptor.fields, *_extensions(descriptor)]
            pending += (field.message_type for field in fields)
    return frozenset(found)


@lru_cache(_KEPT_SCHEMAS)
def _may_hold_any(root: Descriptor) -> bool:
    return any(descriptor.full_name == _ANY for descriptor in _reachable(root))


def _inner_messages(message: Message) -> Iterator[Message]:
    """The messages directly in `message` that an `Any` can lie in."""
    for field, value in message.ListFields():
        if field.message_type is None or not _may_hold_any(field.message_type):
            continue
        if is_message(value):
            yield value
        else:
            yield from value.values() if hasattr(value, "values") else value


def _packed_types(message: Message) -> set[Descriptor]:
    """The types that the `Any` fields in `message` hold, as far as its pool knows them."""
    pool = descriptor_of(message).file.pool
    found = set()
    pending: list[Any] = [message]
    while pending:
        current = pending.pop()
        if current.DESCRIPTOR.full_name != _ANY:
            pending += _inner_messages(current)
            continue
        try:
            packed = pool.FindMessageTypeByName(current.type_url.rpartition("/")[2])
        except KeyError:
            continue
        found.add(packed)
    return found


def needed_descriptors(
    classes: Iterable[MessageClass], messages: Iterable[Message]
) -> tuple[Descriptor, ...]:
    """The types that a schema needs. Where two define one name, the first counts."""
    needed = [descriptor_of(one) for one in classes]
    for message in messages:
        needed.append(descriptor_of(message))
        needed += sorted(_packed_types(message), key=lambda packed: str(packed.full_name))
    return tuple(dict.fromkeys(needed))


def descriptor_sets(descriptors: Iterable[Descriptor]) -> list[bytes]:
    """For each type, a set of its file, those that extend it or a type in it, and their imports."""
    sets = []
    for root in descriptors:
        from google.protobuf.descriptor_pb2 import FileDescriptorSet

        extensions = (field for inner in _reachable(root) for field in _extensions(inner))
        pending = [*(field.file for field in extensions), root.file]
        files = {}
        while pending:
            file = pending.pop()
            if file.name not in files:
                files[file.name] = file.serialized_pb
                pending += file.dependencies
        encoded = FileDescriptorSet()
        for serialized in files.values():
            encoded.file.add().ParseFromString(serialized)
        sets.append(encoded.SerializeToString())
    return sets


@lru_cache(_KEPT_SCHEMAS)
def schema_of(descriptors: tuple[Descriptor, ...]) -> LoadedSchema:
    """The schema of these types. With none, it is the built-in one."""
    return LoadedSchema(descriptor_sets(descriptors), [], [], [])
