"""Whatever a caller holds gives the same, exact sizes."""

import gzip
import io
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pandas
import pytest
from conftest import SHELF
from google.protobuf import struct_pb2

import protoprofile


def test_a_message_is_its_own_schema(order):
    sizes = protoprofile.profile(order)
    assert (sizes.root_type, sizes.messages) == ("shop.Order", 1)
    assert sizes.total_bytes == order.ByteSize()
    assert sizes.size("**.photo") == 903
    assert (sizes.warnings, sizes.notes) == ([], [])


def test_a_message_that_looks_like_json_is_binary_all_the_same(shop):
    item = shop.Item(name='"name": "x"}'.ljust(ord("{")))
    assert item.SerializeToString().startswith(b'\n{"name"')
    assert protoprofile.profile(item).size("name") == 125


def test_extensions_and_packed_types_get_their_names(generated, order):
    library = generated("library_pb2")
    shelf = library.Shelf()
    shelf.Extensions[library.motto] = "read"
    shelf.extras.add().Pack(order)
    sizes = protoprofile.profile(shelf)
    assert sizes.size("**.photo") == 903
    assert [row["bytes"] for row in sizes.rows if "motto" in row["path"]] == [7]


def test_every_kind_of_source_gives_the_same_rows():
    data = Path("shelf.pb").read_bytes()
    with open("shelf.pb", "rb") as file, gzip.open(io.BytesIO(gzip.compress(data))) as unzipped:
        sources = [Path("shelf.pb"), data, bytearray(data), memoryview(data), file, unzipped]
        for source in [*sources, gzip.compress(data), [data], ["shelf.pb"]]:
            rows = protoprofile.profile(source, **SHELF).rows
            assert rows == protoprofile.profile("shelf.pb", **SHELF).rows


def test_a_file_that_stands_at_its_end_is_refused(shop, order):
    file = io.BytesIO()
    assert protoprofile.profile(file, type=shop.Order).total_bytes == 0
    file.write(order.SerializeToString())
    with pytest.raises(protoprofile.Error, match=r"stands at its end.*seek\(0\)"):
        protoprofile.profile(file, type=shop.Order)
    file.seek(0)
    assert protoprofile.profile(file, type=shop.Order).size("**.photo") == 903


def test_an_archive_in_memory_is_read_as_a_folder():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.write("shelf.pb")
        zipped.write("shelf_next.pb")
    assert protoprofile.profile(archive.getvalue(), **SHELF).messages == 2


def test_an_iterable_adds_no_bytes_of_its_own(shop):
    sizes = [0, 1, 200, 0, 300_000, *range(3000)]
    items = [shop.Item(photo=b"x" * size) for size in sizes]
    total = sum(item.ByteSize() for item in items)
    blobs = (item.SerializeToString() for item in items)
    for one in protoprofile.profile(iter(items)), protoprofile.profile(blobs, type=shop.Item):
        assert (one.messages, one.total_bytes, one.input_bytes) == (len(items), total, total)
        assert [row["path"] for row in one.rows] == ["photo"]
    assert protoprofile.profile(items, largest=".").to_dict()["largest"][0]["offset"] == 4


def test_each_message_of_an_iterable_is_compressed_on_its_own(order):
    one = protoprofile.profile(order, cost="gzip")
    assert one.compressed_bytes == len(gzip.compress(order.SerializeToString(), 6))
    assert (
        protoprofile.profile([order] * 5, cost="gzip").compressed_bytes == 5 * one.compressed_bytes
    )


def test_a_cursor_is_used_on_its_own_thread(shop, order):
    database = sqlite3.connect(":memory:")
    database.execute("create table orders (body)")
    database.executemany("insert into orders values (?)", [(order.SerializeToString(),)] * 5000)
    rows = database.execute("select body from orders")
    sizes = protoprofile.profile((body for (body,) in rows), type=shop.Order, threads=4)
    assert sizes.total_bytes == 5000 * order.ByteSize()


def test_none_is_an_empty_row_wherever_it_comes(shop, order):
    data = order.SerializeToString()
    for rows in [None, None, order, None], pandas.Series([None, b"", data, None]):
        sizes = protoprofile.profile(rows, type=shop.Order, largest=".")
        assert (sizes.messages, sizes.total_bytes, sizes.largest[0]["record"]) == (4, len(data), 2)
    only_nulls = protoprofile.profile([None, None], type=shop.Order)
    assert (only_nulls.messages, only_nulls.total_bytes, only_nulls.rows) == (2, 0, [])


def test_responses_of_grpc(generated, shop, order):
    services = generated("shop_pb2_grpc")

    class Shop(services.ShopServicer):
        def Get(self, request, context):
            return order

        def List(self, request, context):
            return iter([order] * 3)

    server = grpc.server(ThreadPoolExecutor(1))
    services.add_ShopServicer_to_server(Shop(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        stub = services.ShopStub(channel)
        assert protoprofile.profile(stub.Get(shop.Item())).size("items.photo") == 903
        assert protoprofile.profile(stub.List(shop.Item())).size("items.photo") == 3 * 903
    server.stop(None)


def test_a_class_can_say_what_a_bytes_field_holds(shop, generated):
    book = generated("library_pb2").Book(title="Emma")
    order = shop.Order(receipt=book.SerializeToString())
    sizes = protoprofile.profile(order, as_={"Order.receipt": type(book)})
    assert sizes.size("receipt.title") == 6


def test_damage_raises_and_names_the_message(shop, order):
    blobs = [order.SerializeToString()] * 1000 + [order.SerializeToString()[:-3]]
    with pytest.raises(protoprofile.Error, match=r"lenient=True(.|\n)*\(messages\): offset 1000,"):
        protoprofile.profile(blobs, type=shop.Order)
    sizes = protoprofile.profile(blobs, type=shop.Order, lenient=True)
    assert (len(sizes.damage), sizes.total_bytes) == (1, sum(map(len, blobs)))


def test_an_exception_in_the_source_is_raised_as_it_is(order):
    def orders():
        yield from [order] * 2000
        raise ConnectionError("gone")

    with pytest.raises(ConnectionError, match="gone"):
        protoprofile.profile(orders())


@pytest.mark.parametrize(
    ("source", "error", "text"),
    [
        (7, TypeError, "a source is a path"),
        ([(b"",)], TypeError, "take the column"),
        ([sqlite3.Row(sqlite3.connect(":memory:").cursor(), ())], TypeError, "take the column"),
        ([b"", None, float("nan")], TypeError, "item 2 is float.*give None"),
        ([struct_pb2.Struct(), struct_pb2.Value()], TypeError, "item 1 is Value"),
        (io.StringIO("text"), TypeError, "'rb'"),
        ([], protoprofile.Error, "empty"),
        ("missing\x1b.pb", protoprofile.Error, r"cannot read missing\\"),
    ],
)
def test_a_wrong_source_is_named(source, error, text):
    with pytest.raises(error, match=text):
        protoprofile.profile(source)


def test_protobuf_is_not_imported_unless_messages_are_passed():
    script = "import sys, protoprofile; protoprofile.profile('trace.pb'); print(list(sys.modules))"
    assert "google.protobuf" not in subprocess.check_output(
        [sys.executable, "-c", script], text=True
    )
