"""Seeded random messages of any type, with the values at which sizes change."""

import json
from random import Random
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

TYPES_IN_ANY = [
    "converters.Modern",
    "google.protobuf.Any",
    "google.protobuf.Duration",
    "google.protobuf.Empty",
    "google.protobuf.Int64Value",
    "google.protobuf.Struct",
]
FLOATS = [0.0, 1.0, -2.5, 1e-30, 3.4e38, float("inf"), float("-inf"), float("nan")]
LETTERS = "ab \"'\\/#{}[]:\n\t\0\x1e\x7f\xe9\u2028\u4e16\U0001f600"


def integer(rng: Random, bits: int, is_signed: bool) -> int:
    if is_signed:
        magnitude = integer(rng, bits - 1, is_signed=False)
        return rng.choice([magnitude, -magnitude - 1])
    limit = 1 << rng.randint(0, bits)
    return rng.choice([0, limit - 1, rng.randrange(limit)])


def scalar(rng: Random, field: FieldDescriptor) -> object:
    length = rng.choice([0, 1, 2, 3, 16, 130])
    if field.enum_type is not None:
        return rng.choice([value.number for value in field.enum_type.values])
    if field.type == field.TYPE_BYTES:
        return rng.randbytes(length)
    by_type: dict[int, object] = {
        field.CPPTYPE_STRING: "".join(rng.choices(LETTERS, k=length)),
        field.CPPTYPE_BOOL: rng.random() < 0.5,
        field.CPPTYPE_FLOAT: rng.choice(FLOATS),
        field.CPPTYPE_DOUBLE: rng.choice(FLOATS),
        field.CPPTYPE_INT32: integer(rng, 32, is_signed=True),
        field.CPPTYPE_INT64: integer(rng, 64, is_signed=True),
        field.CPPTYPE_UINT32: integer(rng, 32, is_signed=False),
        field.CPPTYPE_UINT64: integer(rng, 64, is_signed=False),
    }
    return by_type[field.cpp_type]


def fill(rng: Random, message: Message, depth: int) -> None:
    """Sets about a third of the fields. Those that are messages nest `depth` levels at most."""
    descriptor: Any = message.DESCRIPTOR
    target: Any = message
    pool = descriptor.file.pool
    match descriptor.full_name:
        case "google.protobuf.Any":
            name = rng.choice(TYPES_IN_ANY)
            inner = message_factory.GetMessageClass(pool.FindMessageTypeByName(name))()
            if depth > 0:
                fill(rng, inner, depth - 1)
            target.Pack(inner)
        case "google.protobuf.Timestamp":
            target.FromMicroseconds(integer(rng, 56, is_signed=True))
        case "google.protobuf.Duration":
            target.FromNanoseconds(integer(rng, 64, is_signed=True))
        case "google.protobuf.FieldMask":
            target.paths.extend(rng.sample(["a", "a_string", "by_name.int"], rng.randrange(3)))
        case "google.protobuf.Value":
            values = [None, 0, -1.5, "", "text", False, [], {}, [1, [None]], {"": {"a": True}}]
            json_format.Parse(json.dumps(rng.choice(values)), message)
        case _:
            for field in [*descriptor.fields, *pool.FindAllExtensions(descriptor)]:
                if rng.random() < 0.35 and (field.message_type is None or depth > 0):
                    fill_field(rng, target, field, depth - 1)


def fill_field(rng: Random, message: Message, field: FieldDescriptor, depth: int) -> None:
    holder: Any = message
    current = holder.Extensions[field] if field.is_extension else getattr(message, field.name)
    count = rng.randint(1, 3)
    if field.message_type is None and field.is_repeated:
        current.extend([scalar(rng, field) for _ in range(count)])
    elif field.message_type is None:
        setattr(message, field.name, scalar(rng, field))
    elif field.message_type.GetOptions().map_entry:
        key, value = field.message_type.fields
        for _ in range(count):
            if value.message_type is None:
                current[scalar(rng, key)] = scalar(rng, value)
            else:
                fill(rng, current[scalar(rng, key)], depth)
    elif field.is_repeated:
        for _ in range(count):
            fill(rng, current.add(), depth)
    else:
        current.SetInParent()
        fill(rng, current, depth)
