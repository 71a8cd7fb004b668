"""Each function gives what the command gives."""

import html
import re
from pathlib import Path

import pandas
import pytest
from conftest import SHELF, SHELF_FLAGS, json_of, run

import protoprofile


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"by": "category", "depth": 2}, ["--by", "category", "--depth", "2"]),
        ({"cost": "zstd:5", "cost_unit": "file"}, ["--cost", "zstd:5", "--cost-unit", "file"]),
        ({"largest": "packet", "n": 2}, ["--largest", "packet", "-n", "2"]),
        ({"raw": True, "expand": False}, ["--raw", "--no-expand"]),
        ({"focus": "nothing"}, ["--focus", "nothing"]),
    ],
)
def test_keywords_are_the_flags(options, flags):
    assert protoprofile.profile("trace.pb", **options).to_dict() == json_of("trace.pb", *flags)


def test_every_question_equals_the_command():
    pairs = [
        (
            protoprofile.diff("shelf.pb", "shelf_next.pb", per="books", **SHELF),
            json_of("diff", "shelf.pb", "shelf_next.pb", "--per", "books", *SHELF_FLAGS),
        ),
        (protoprofile.advise("shelf.pb", **SHELF), json_of("advise", "shelf.pb", *SHELF_FLAGS)),
        (
            protoprofile.trim("shelf.pb", "**.cover", **SHELF),
            json_of("trim", "shelf.pb", "--drop", "**.cover", *SHELF_FLAGS),
        ),
        (protoprofile.check(baseline="shelf.pb"), json_of("check", "--baseline", "shelf.pb")),
    ]
    for result, expected in pairs:
        assert result.to_dict() == expected


@pytest.mark.parametrize("ending", ["pprof", "json", "csv", "sizes"])
def test_written_files_are_those_of_the_command(ending):
    protoprofile.profile("trace.pb").write(f"ours.{ending}")
    run("trace.pb", f"theirs.{ending}", check=True)
    assert Path(f"ours.{ending}").read_bytes() == Path(f"theirs.{ending}").read_bytes()


def test_no_input_is_overwritten(monkeypatch):
    before = Path("shelf.pb").read_bytes()
    sizes = protoprofile.profile("shelf.pb", **SHELF)
    with pytest.raises(protoprofile.Error, match="also an input"):
        protoprofile.trim("shelf.pb", "id", write="./shelf.pb", **SHELF)
    Path("below").mkdir()
    monkeypatch.chdir("below")
    for result in sizes, protoprofile.merge([sizes]):
        with pytest.raises(protoprofile.Error, match="also an input"):
            result.write("../shelf.pb")
    assert Path("../shelf.pb").read_bytes() == before


def test_no_result_replaces_the_weights_of_a_model():
    # The graph has one tensor, whose data is external and lies in `w.bin`.
    tensor = b"\x6a\x11\x0a\x08location\x12\x05w.bin\x70\x01"
    Path("m.onnx").write_bytes(b"\x32\x04note\x3a\x17\x2a\x15" + tensor)
    Path("w.bin").write_bytes(b"weights")
    with pytest.raises(protoprofile.Error, match="also an input"):
        protoprofile.profile("m.onnx", type="onnx.ModelProto").write("w.bin")
    with pytest.raises(protoprofile.Error, match="also an input"):
        protoprofile.trim("m.onnx", "doc_string", type="onnx.ModelProto", write="w.bin")
    assert Path("w.bin").read_bytes() == b"weights"


def test_a_trim_writes_the_rest_and_nothing_of_damaged_input(shop, order):
    protoprofile.trim(order, "**.photo", write="rest.pb")
    order.items[0].ClearField("photo")
    assert shop.Order.FromString(Path("rest.pb").read_bytes()) == order
    before = set(Path().iterdir())
    with pytest.raises(protoprofile.Error, match="damaged"):
        protoprofile.trim("shelf_cut.pb", "id", write="other.pb", **SHELF)
    assert set(Path().iterdir()) == before


def test_a_trim_of_a_message_refuses_an_ending_that_it_does_not_write(order):
    for name in ("rest.json", "rest.xz"):
        with pytest.raises(protoprofile.Error, match="a trim"):
            protoprofile.trim(order, "**.photo", write=name)
        assert not Path(name).exists()


def test_a_check_is_false_when_a_limit_is_breached():
    assert not protoprofile.check(baseline="shelf.pb")
    protoprofile.baseline().write("main.sizes")
    assert protoprofile.check(baseline="main.sizes").passed == (
        run("check", "--baseline", "main.sizes").returncode == 0
    )
    Path("loose.toml").write_text('[[budget]]\nmax_bytes = "1 kB"')
    assert protoprofile.check("shelf.pb", budget="loose.toml")


def test_profiles_merge_and_compare(shop, order):
    one = protoprofile.profile(order)
    assert protoprofile.merge(one for _ in range(2500)).size("id") == 2500 * 2
    bigger = shop.Order(id=1 << 20)
    bigger.MergeFrom(shop.Order(items=order.items, attributes=order.attributes))
    for old in order, one:
        [row] = protoprofile.diff(old, bigger).rows
        assert (row["path"], row["old_bytes"], row["new_bytes"]) == ("id", 2, 4)
    with pytest.raises(protoprofile.Error, match="shop.Item"):
        protoprofile.diff(shop.Item(), order)


def test_a_size_is_never_too_low(order):
    sizes = protoprofile.profile(order)
    assert (sizes.size("receipt"), sizes.size(".")) == (0, order.ByteSize())
    with pytest.raises(protoprofile.Error, match="nearest to fhoto is photo"):
        sizes.size("items.fhoto")
    with pytest.raises(protoprofile.Error, match="needs cost="):
        sizes.size("items", compressed=True)
    shallow = protoprofile.profile(order, depth=1)
    assert shallow.size("items") == sizes.size("items")
    with pytest.raises(protoprofile.Error, match="cut off by depth=1"):
        shallow.size("**.photo")


def test_rows_make_a_data_frame(order):
    frame = pandas.DataFrame(protoprofile.profile(order).rows).set_index("path")
    assert frame.loc["items.name", ["count", "bytes"]].tolist() == [2, 12]


def test_what_prints_ends_with_keywords_that_work():
    last = str(protoprofile.profile("trace.pb")).splitlines()[-1]
    keywords = re.search(r'by=".*format="top"', last).group()
    assert "paths  source" in str(eval(f"protoprofile.profile('trace.pb', {keywords})"))


def test_a_notebook_gets_the_page_in_a_frame(shop):
    shown = protoprofile.profile(shop.Item(name='"><img>'), by="Item.name")._repr_html_()
    [page] = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', shown).groups()
    assert html.unescape(page).startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"dept": 1}, TypeError, "'dept'"),
        ({"type": 7}, TypeError, "generated message class"),
        ({"type": "Nothing"}, protoprofile.Error, "Nothing"),
        ({"framing": "lined"}, protoprofile.Error, "one of auto, none"),
        ({"format": "pdf"}, protoprofile.Error, "one of pprof"),
        ({"raw": True, "type": "Trace"}, protoprofile.Error, "raw=True"),
    ],
)
def test_a_wrong_option_is_named(options, error, text):
    with pytest.raises(error, match=text):
        protoprofile.profile("trace.pb", **options)
