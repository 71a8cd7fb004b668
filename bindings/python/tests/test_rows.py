"""Answers as rows, which have the keys that their types declare."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pandas
import pytest
from conftest import SHELF, json_of

import protoprofile


def assert_typed(rows, row_type):
    assert rows
    for row in rows:
        assert row_type.__required_keys__ <= row.keys() <= row_type.__annotations__.keys()


@pytest.mark.parametrize(
    "options",
    [{}, {"raw": True}, {"depth": 2}, {"by": ["category", "event"]}, {"by": "file"}],
)
def test_own_bytes_count_each_byte_once(options):
    sizes = protoprofile.profile(["trace.pb", "shelf.pb"], cost="gzip", **options)
    assert_typed(sizes.rows, protoprofile.Row)
    frame = pandas.DataFrame(sizes.rows)
    assert frame.own_bytes.sum() == sizes.total_bytes
    assert frame.own_compressed_bytes.sum() == sizes.compressed_bytes


def test_the_row_with_most_own_bytes_is_no_ancestor(order):
    for focus in None, "items.photo":
        frame = pandas.DataFrame(protoprofile.profile(order, focus=focus).rows).set_index("path")
        assert frame.own_bytes.idxmax() == "items.photo"
        assert frame.loc["items", ["bytes", "own_bytes"]].tolist() == [922, 5]


def test_a_change_is_the_own_of_the_deepest_row(shop, order):
    bigger = shop.Order()
    bigger.CopyFrom(order)
    bigger.items[0].photo += b"x" * 50
    rows = protoprofile.diff(order, bigger, cost="gzip").rows
    assert_typed(rows, protoprofile.DiffRow)
    changes = {row["path"]: row["own_delta_bytes"] for row in rows if row["delta_bytes"]}
    assert changes == {"items": 0, "items.photo": 50}


def test_top_sums_a_field_over_its_paths(order):
    order.by_shelf[1].photo = b"x" * 10
    sizes = protoprofile.profile(order)
    first = {"key": None, "name": "Item.photo", "count": 2, "paths": 2}
    assert sizes.top[0] == {**first, "bytes": 915, "own_bytes": 915}
    assert sum(row["own_bytes"] for row in sizes.top) == sizes.total_bytes
    assert protoprofile.profile(order, focus="by_shelf", n=1).top[0]["bytes"] == 12


def test_top_has_the_values_of_each_key():
    rows = protoprofile.profile("trace.pb", by=["source", "event"], cost="gzip", n=1).top
    assert_typed(rows, protoprofile.TopRow)
    assert [(row["key"], row["name"], row["bytes"]) for row in rows] == [
        ("source", "track_event", 274),
        ("event", "layout", 208),
    ]


def test_a_value_does_not_own_the_values_in_it(shop):
    inner = shop.Order(card="inner")
    outer = shop.Order(replaces=shop.Order(card="outer", replaces=inner))
    rows = protoprofile.profile(outer, by="Order.card").top
    sizes = {row["name"]: (row["bytes"], row["own_bytes"]) for row in rows}
    assert sizes == {"outer": (20, 10), "inner": (10, 10)}


def test_the_own_bytes_of_all_occurrences_add_up():
    with tarfile.open("twice.tar", "w") as tar:
        tar.add("trace.pb")
        tar.add("trace.pb")
    sizes = protoprofile.profile("twice.tar", largest="**", n=0)
    assert sum(row["own_bytes"] for row in sizes.largest) == sizes.total_bytes
    assert [row["own_bytes"] for row in sizes.largest[:2]] == [2, 2]


def test_largest_is_that_of_the_command():
    rows = protoprofile.profile("trace.pb", largest="packet", by="event").largest
    assert_typed(rows, protoprofile.LargestRow)
    listed = json_of("trace.pb", "--largest", "packet", "--by", "event")["largest"]
    assert rows == [{**row, "own_bytes": row["bytes"]} for row in listed]
    with pytest.raises(protoprofile.Error, match="largest="):
        _ = protoprofile.profile("shelf.pb", **SHELF).largest


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("sizes = profile('trace.pb'); assert sizes.total_bytes < 9, sizes", "profile('trace.pb')"),
        ("assert profile('trace.pb').size('packet') < 9", "profile('trace.pb')"),
        ("assert False, SHARED", "SHARED"),
        ("assert check(baseline='shelf.pb')", "check(baseline='shelf.pb')"),
    ],
)
def test_a_failed_assert_shows_the_whole_result(statement, shown):
    start = "from protoprofile import check, profile\nSHARED = profile('trace.pb', depth=3)\n"
    Path("test_size.py").write_text(f"{start}def test_size():\n    {statement}\n")
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, check=False)
    names = {}
    exec(start, names)
    assert done.returncode == 1
    assert str(eval(shown, names)) in done.stdout.decode()
