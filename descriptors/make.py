#!/usr/bin/env python3
"""Remake the built-in descriptor sets from pinned PyPI packages.

Run it with the packages of requirements.txt installed:  python3 descriptors/make.py [SET...]
"""

import ast
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

HERE = Path(__file__).resolve().parent

# Newest first. The Android fields left the package after 0.56.0, and
# app_wakelock_bundle after 0.16.0, but devices still write them.
PERFETTO_RELEASES = ["perfetto==0.59.1", "perfetto==0.56.0", "perfetto==0.16.0"]
PERFETTO_MODULE = "perfetto/protos/perfetto/trace/perfetto_trace_pb2.py"

WELL_KNOWN = [
    "any",
    "api",
    "descriptor",
    "duration",
    "empty",
    "field_mask",
    "source_context",
    "struct",
    "timestamp",
    "type",
    "wrappers",
]

SINGLE_PACKAGE_SETS = {
    "well_known": ("protobuf==7.37.1", [f"google/protobuf/{name}_pb2.py" for name in WELL_KNOWN]),
    "pprof": ("google-cloud-profiler==4.1.0", ["googlecloudprofiler/profile_pb2.py"]),
    "otlp": ("opentelemetry-proto==1.46.2", ["opentelemetry/proto/**/v1/*_pb2.py"]),
    "otlp_profiles": (
        "opentelemetry-proto==1.46.2",
        ["opentelemetry/proto/**/profiles/v1development/*_pb2.py"],
    ),
    "onnx": ("onnx==1.24.0", ["onnx/onnx_ml_pb2.py", "onnx/onnx_data_pb2.py"]),
    "prometheus": (
        "opentelemetry-exporter-prometheus-remote-write==0.66b1",
        ["opentelemetry/exporter/prometheus_remote_write/gen/*_pb2.py"],
    ),
    "tensorflow": (
        "tensorflow-cpu==2.22.0",
        [f"tensorflow/core/{folder}/*_pb2.py" for folder in ["example", "framework", "protobuf"]],
    ),
}

# Of a large package, only these files and what they import are kept.
ROOT_FILES = {
    "tensorflow": [
        "tensorflow/core/protobuf/saved_model.proto",
        "tensorflow/core/example/example.proto",
    ]
}

# Current writers use these fields of pprof's profile.proto, which no package has yet.
NEWER_PPROF_FIELDS = {"Line": ("column", 3), "Profile": ("doc_url", 15)}


def embedded_file(module: Path) -> FileDescriptorProto:
    """The descriptor in a generated module, read without running the module."""
    for node in ast.walk(ast.parse(module.read_text())):
        match node:
            case ast.Call(
                func=ast.Attribute(attr="AddSerializedFile"),
                args=[ast.Constant(value=bytes(serialized))],
            ):
                return FileDescriptorProto.FromString(serialized)
    raise SystemExit(f"no descriptor in {module}")


def files_of(package: str, patterns: Iterable[str]) -> list[FileDescriptorProto]:
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, package], check=True)
        modules = [path for pattern in patterns for path in sorted(Path(folder).glob(pattern))]
        if not modules:
            raise SystemExit(f"{package} holds none of {patterns}")
        return [embedded_file(module) for module in modules]


def messages_in(scope: FileDescriptorProto | DescriptorProto) -> list[DescriptorProto]:
    return list(scope.message_type if isinstance(scope, FileDescriptorProto) else scope.nested_type)


def add_missing_values(enum: EnumDescriptorProto, older: EnumDescriptorProto) -> None:
    taken = {value.number for value in enum.value} | {value.name for value in enum.value}
    enum.value.extend(value for value in older.value if not {value.number, value.name} & taken)


def add_missing_fields(message: DescriptorProto, older: DescriptorProto) -> None:
    numbers = {field.number for field in message.field}
    names = {field.name for field in message.field}
    for field in older.field:
        if field.number not in numbers:
            message.field.append(field)
            message.field[-1].ClearField("oneof_index")
            if field.name in names:  # The field has since moved to another number.
                message.field[-1].name += f"_{field.number}"


def add_missing(
    scope: FileDescriptorProto | DescriptorProto, older: FileDescriptorProto | DescriptorProto
) -> None:
    """Add the types, fields and enum values that only the older release has."""
    enums = {enum.name: enum for enum in scope.enum_type}
    for enum in older.enum_type:
        if enum.name in enums:
            add_missing_values(enums[enum.name], enum)
        else:
            scope.enum_type.append(enum)
    messages = {message.name: message for message in messages_in(scope)}
    for message in messages_in(older):
        if message.name in messages:
            add_missing_fields(messages[message.name], message)
            add_missing(messages[message.name], message)
        elif isinstance(scope, FileDescriptorProto):
            scope.message_type.append(message)
        else:
            scope.nested_type.append(message)


def with_imports(names: list[str], files: list[FileDescriptorProto]) -> list[FileDescriptorProto]:
    by_name = {file.name: file for file in files}
    kept = list(names)
    for name in kept:
        imports = (it for it in by_name[name].dependency if not it.startswith("google/protobuf/"))
        kept.extend(it for it in imports if it not in kept)
    return [by_name[name] for name in kept]


def add_newer_pprof_fields(file: FileDescriptorProto) -> None:
    for message in file.message_type:
        if message.name in NEWER_PPROF_FIELDS:
            name, number = NEWER_PPROF_FIELDS[message.name]
            field = FieldDescriptorProto(
                name=name,
                number=number,
                label=FieldDescriptorProto.LABEL_OPTIONAL,
                type=FieldDescriptorProto.TYPE_INT64,
            )
            add_missing_fields(message, DescriptorProto(field=[field]))


def write(name: str, files: list[FileDescriptorProto]) -> None:
    for file in files:
        file.ClearField("source_code_info")
        file.ClearField("service")
    serialized = FileDescriptorSet(file=files).SerializeToString(deterministic=True)
    (HERE / f"{name}.binpb").write_bytes(serialized)
    print(f"{name}.binpb: {len(serialized)} bytes")


def files_of_set(name: str) -> list[FileDescriptorProto]:
    if name == "perfetto":
        newest, *older = (files_of(release, [PERFETTO_MODULE])[0] for release in PERFETTO_RELEASES)
        for release in older:
            add_missing(newest, release)
        return [newest]
    files = files_of(*SINGLE_PACKAGE_SETS[name])
    if name == "pprof":
        add_newer_pprof_fields(files[0])
    return with_imports(ROOT_FILES[name], files) if name in ROOT_FILES else files


def main() -> None:
    for name in sys.argv[1:] or ["perfetto", *SINGLE_PACKAGE_SETS]:
        write(name, files_of_set(name))


if __name__ == "__main__":
    main()
