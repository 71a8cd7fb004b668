"""Getting file descriptors out of PyPI's packages and Debian's source archives."""

import ast
import hashlib
import io
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

DEBIAN_POOL = "http://deb.debian.org/debian/pool/main"


class Archive(NamedTuple):
    """A source archive of Debian's, whose top folder is called `folder` in imports."""

    name: str
    sha256: str
    folder: str


def embedded_file(module: Path) -> FileDescriptorProto | None:
    """The descriptor in a generated module, read without running the module."""
    for node in ast.walk(ast.parse(module.read_text())):
        match node:
            case ast.Call(
                func=ast.Attribute(attr="AddSerializedFile"),
                args=[ast.Constant(value=bytes(serialized))],
            ):
                return FileDescriptorProto.FromString(serialized)
    return None


def from_pypi(package: str, patterns: Iterable[str]) -> list[FileDescriptorProto]:
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", folder, package], check=True)
        modules = [path for pattern in patterns for path in sorted(Path(folder).glob(pattern))]
        files = [file for file in map(embedded_file, modules) if file]
    if not files:
        raise SystemExit(f"{package} holds no descriptor in {patterns}")
    return files


def compiled(folder: Path, names: Iterable[str]) -> list[FileDescriptorProto]:
    """The `.proto` files with these `names` in `folder` and their imports, well-known types aside."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "set.binpb")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--include_imports", f"-o{out}"]
        subprocess.run([*protoc, "-I.", *names], cwd=folder, check=True)
        files = FileDescriptorSet.FromString(out.read_bytes()).file
    return [file for file in files if not file.name.startswith("google/protobuf/")]


def unpack_protos(archive: Archive, into: Path) -> None:
    package = archive.name.partition("_")[0]
    with urllib.request.urlopen(f"{DEBIAN_POOL}/{package[0]}/{package}/{archive.name}") as response:
        content = response.read()
    if hashlib.sha256(content).hexdigest() != archive.sha256:
        raise SystemExit(f"{archive.name} does not have the pinned digest")
    with tarfile.open(fileobj=io.BytesIO(content)) as members:
        for member in members:
            if member.isfile() and member.name.endswith(".proto"):
                member.name = member.name.partition("/")[2]
                members.extract(member, into / archive.folder, filter="data")


def from_debian(archives: Iterable[Archive], names: Iterable[str]) -> list[FileDescriptorProto]:
    with tempfile.TemporaryDirectory() as folder:
        for archive in archives:
            unpack_protos(archive, Path(folder))
        return compiled(Path(folder), names)
