"""The tests run against an installed wheel, in a folder of their own, with generated messages."""

import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import grpc_tools
import pytest

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[2]
COMMAND = Path(sys.executable).with_name("protoprofile")
SHELF = {"proto": "library.proto", "type": "Shelf"}
SHELF_FLAGS = ["--proto", "library.proto", "--type", "Shelf"]


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """Imports a module that protoc has made from the `.proto` files here or in `fixtures`."""
    folder = tmp_path_factory.mktemp("generated")
    includes = [HERE, TOP / "fixtures", Path(grpc_tools.__file__).with_name("_proto")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", *(f"-I{one}" for one in includes)]
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    subprocess.run([*protoc, *outputs, "shop.proto", "library.proto", "person.proto"], check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module


@pytest.fixture
def shop(generated):
    return generated("shop_pb2")


@pytest.fixture
def order(shop):
    items = [{"name": "lamp", "photo": b"x" * 900}, {"name": "desk", "count": 2}]
    return shop.Order(id=7, items=items, attributes={"gift": "yes"})


@pytest.fixture(autouse=True)
def _among_copies_of_the_fixtures(tmp_path, monkeypatch):
    for file in (TOP / "fixtures").glob("*.*"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)


def run(*words, check=False):
    return subprocess.run([COMMAND, *words], capture_output=True, check=check)


def json_of(*words):
    return json.loads(run(*words, "--format", "json").stdout)
