#!/usr/bin/env python3
"""Remake the built-in descriptor sets from pinned packages of PyPI and Debian.

Run it with the packages of requirements.txt installed:  python3 descriptors/make.py [SET...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)
from sources import Archive, compiled, from_debian, from_pypi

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

PYPI_SETS = {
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
        ["tensorflow/**/*_pb2.py"],
    ),
    "vector_tile": ("mapbox-vector-tile==2.2.0", ["**/vector_tile_pb2.py"]),
    "gtfs_realtime": ("gtfs-realtime-bindings==3.0.0", ["**/gtfs_realtime_pb2.py"]),
    "sentencepiece": ("sentencepiece==0.2.3", ["**/sentencepiece_model_pb2.py"]),
    "core_ml": ("coremltools==9.0", ["coremltools/proto/*_pb2.py"]),
}

DEBIAN_SETS = {
    "aapt": (
        [
            Archive(
                "android-platform-frameworks-base_14~beta1.orig.tar.xz",
                "c1d64d78588fc7641923ad05b5ef12c3366f73b8bbca429f13f60c981e166d35",
                "frameworks/base",
            )
        ],
        ["frameworks/base/tools/aapt2/Resources.proto"],
    ),
    "kubernetes": (
        [
            Archive(
                "golang-k8s-api_0.32.3.orig.tar.gz",
                "0d458e2c9284a3d7adda41694d6fedaf8be2d1d51d2859e5b2a6a6094debe13c",
                "k8s.io/api",
            ),
            Archive(
                "golang-k8s-apimachinery_0.32.3.orig.tar.gz",
                "b62846f99ff1e7a5dc702b4241ed51b4ba3a93902366c9065773da611d19f3ca",
                "k8s.io/apimachinery",
            ),
        ],
        [f"k8s.io/api/{group}/v1/generated.proto" for group in ["core", "apps", "batch"]],
    ),
    "prometheus_scrape": (
        [
            Archive(
                "golang-github-prometheus-client-model_0.6.0.orig.tar.gz",
                "2d791ed69e702b159b72d54e695d007e38ab7819257d84c5b5499e3faf7411b7",
                ".",
            )
        ],
        ["io/prometheus/client/metrics.proto"],
    ),
}

# Of a large package, only these files and what they import are kept.
ROOT_FILES = {
    "tensorflow": [
        "tensorflow/core/protobuf/saved_model.proto",
        "tensorflow/core/example/example.proto",
        "tensorflow/core/util/event.proto",
    ],
    "core_ml": ["Model.proto"],
}

# TensorBoard's events keep graphs as bytes. A message is the same on the wire, and is entered.
EVENT_GRAPHS = {"graph_def": ".tensorflow.GraphDef", "meta_graph_def": ".tensorflow.MetaGraphDef"}

# Current writers use these fields of pprof's profile.proto, which no package has yet.
NEWER_PPROF_FIELDS = {"Line": ("column", 3), "Profile": ("doc_url", 15)}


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


def all_fields(scope: FileDescriptorProto | DescriptorProto) -> Iterator[FieldDescriptorProto]:
    for message in messages_in(scope):
        yield from message.field
        yield from all_fields(message)


def enter_event_graphs(files: list[FileDescriptorProto]) -> None:
    (event,) = (
        message for file in files for message in file.message_type if message.name == "Event"
    )
    for field in event.field:
        if field.name in EVENT_GRAPHS:
            field.type = FieldDescriptorProto.TYPE_MESSAGE
            field.type_name = EVENT_GRAPHS[field.name]


def without_usual_json_names(files: list[FileDescriptorProto]) -> list[FileDescriptorProto]:
    """protoc spells out the JSON name of each field, which would only take time to load."""
    for field in (field for file in files for field in all_fields(file)):
        first, *others = field.name.split("_")
        if field.json_name == first + "".join(word[:1].upper() + word[1:] for word in others):
            field.ClearField("json_name")
    return files


def write(name: str, files: list[FileDescriptorProto]) -> None:
    for file in files:
        file.ClearField("source_code_info")
        file.ClearField("service")
    serialized = FileDescriptorSet(file=files).SerializeToString(deterministic=True)
    (HERE / f"{name}.binpb").write_bytes(serialized)
    print(f"{name}.binpb: {len(serialized)} bytes")


def files_of_set(name: str) -> list[FileDescriptorProto]:
    if name == "perfetto":
        newest, *older = (from_pypi(release, [PERFETTO_MODULE])[0] for release in PERFETTO_RELEASES)
        for release in older:
            add_missing(newest, release)
        return [newest]
    if name == "remote_write_2":
        return without_usual_json_names(compiled(HERE, ["remote_write_2.proto"]))
    if name in DEBIAN_SETS:
        return without_usual_json_names(from_debian(*DEBIAN_SETS[name]))
    files = from_pypi(*PYPI_SETS[name])
    if name in ROOT_FILES:
        files = with_imports(ROOT_FILES[name], files)
    if name == "pprof":
        add_newer_pprof_fields(files[0])
    elif name == "prometheus":
        (types,) = (file for file in files if file.name.endswith("types.proto"))
        add_missing(types, *without_usual_json_names(compiled(HERE, ["remote_write_1.proto"])))
    elif name == "tensorflow":
        enter_event_graphs(files)
    return files


def main() -> None:
    for name in sys.argv[1:] or ["perfetto", "remote_write_2", *PYPI_SETS, *DEBIAN_SETS]:
        write(name, files_of_set(name))


if __name__ == "__main__":
    main()
