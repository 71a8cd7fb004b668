"""Messages and their classes, of the `protobuf` package or of proto-plus. Neither is imported."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol, TypeGuard

# Each of the three implementations of the `protobuf` package has a different descriptor class.
Descriptor = Any


class Message(Protocol):
    """A message of the `protobuf` package."""

    def SerializePartialToString(self) -> bytes: ...

    def ListFields(self) -> Iterable[tuple[Any, Any]]: ...


class ProtoPlusMessage(Protocol):
    """A message of Google Cloud's client libraries, which wraps a `Message`."""

    def __contains__(self, key: str) -> bool: ...

    def __getattr__(self, key: str) -> Any: ...


MessageClass = type[Message] | type[ProtoPlusMessage]


def is_message(value: object) -> TypeGuard[Message]:
    # This tests the class, not the value. A Google Cloud pager (an iterable of results) forwards
    # attribute lookups to its first page, and so could be mistaken for a message.
    return hasattr(type(value), "SerializePartialToString")


def _is_proto_plus_class(value: object) -> bool:
    # The metaclass of proto-plus has `pb`, which gives the class or message that is wrapped.
    return isinstance(value, type) and hasattr(type(value), "pb")


def unwrapped(value: Any) -> Any:
    """The message or class that a proto-plus one wraps. Any other value is returned as it is."""
    if _is_proto_plus_class(value):
        return value.pb()
    if _is_proto_plus_class(type(value)):
        return type(value).pb(value)
    return value


def descriptor_of(message_or_class: object) -> Descriptor:
    descriptor = getattr(unwrapped(message_or_class), "DESCRIPTOR", None)
    if not hasattr(descriptor, "fields"):
        raise TypeError(
            f"{message_or_class!r} is neither the name of a type nor a generated message class"
        )
    return descriptor
