"""What the functions return."""

from __future__ import annotations

import html
import json
from itertools import groupby
from typing import Any, NamedTuple

from ._native import Error, Outcome
from ._options import StrPath
from ._rows import DiffRow, LargestRow, Row, TopRow

_FRAME_HEIGHT = 720


class View(NamedTuple):
    """How a result is shown."""

    format: str | None = None
    n: int | None = None  # The most rows at each level. 0 shows all.
    focus: str | None = None
    frames: str = "perfetto"  # The style of a pprof's stack frames.
    uncompressed: bool = False  # Whether a pprof is written without gzip.


class Result:
    """What every result has. It prints as the command's tree."""

    def __init__(self, outcome: Outcome, view: View) -> None:
        self._outcome = outcome
        self._view = view
        self.warnings: list[str] = outcome.warnings(view)
        """What may make the result less useful than it could be."""

    @property
    def notes(self) -> list[str]:
        """What was found out about the input, such as its type and wrappers."""
        return self._outcome.notes()

    @property
    def damage(self) -> list[str]:
        """The first 100 damaged places. There are none unless `lenient=True` was given."""
        places, _count = self._outcome.damage()
        return places

    def _view_with(self, format: str | None, n: int | None, focus: str | None) -> View:
        if n is None:
            n = self._view.n
        return View(format, n, focus or self._view.focus)

    def render(
        self, format: str = "tree", *, n: int | None = None, focus: str | None = None
    ) -> str:
        """The result as text: "tree", "top", "markdown", "csv", "json" or "html"."""
        if format in ("pprof", "sizes"):
            raise Error(f"the {format} format is binary; use write()")
        return self._outcome.render(self._view_with(format, n, focus)).decode()

    def to_dict(self) -> dict[str, Any]:
        """What the command gives with `--format json`."""
        document: dict[str, Any] = json.loads(self.render("json"))
        return document

    def write(
        self,
        path: StrPath,
        format: str | None = None,
        *,
        n: int | None = None,
        focus: str | None = None,
        frames: str = "perfetto",
        uncompressed: bool = False,
    ) -> None:
        """Writes a file in the format that its ending names: .pprof, .json, .csv, .md, .html, .sizes.

        An older file is replaced only once the new one is whole, and an input never is.
        """
        view = self._view_with(format, n, focus)
        self._outcome.write(path, view._replace(frames=frames, uncompressed=uncompressed))

    def __repr__(self) -> str:
        return self.render(self._view.format or "tree").rstrip("\n")


class _ResultWithPage(Result):
    def _repr_html_(self) -> str | None:
        """The page, for a notebook. Where a format was asked for, the notebook shows that instead."""
        if self._view.format not in (None, "html"):
            return None
        return (
            f'<iframe title="protoprofile" sandbox="allow-scripts" allow="clipboard-write" '
            f'style="width: 100%; height: {_FRAME_HEIGHT}px; border: 0" '
            f'srcdoc="{html.escape(self.render("html"))}"></iframe>'
        )


class Profile(_ResultWithPage):
    """The bytes of a source, by field path. Every byte is counted once."""

    @property
    def rows(self) -> list[Row]:
        """One row for each path, as in the JSON. Each also has its `own_bytes`."""
        own_sizes = {}
        for path, type_name, raw, compressed in json.loads(self._outcome.own_sizes()):
            own_sizes[path, type_name] = (raw, compressed)
        rows: list[Row] = self.to_dict()["fields"]
        for row in rows:
            raw, compressed = own_sizes[row["path"], row["type"]]
            row["own_bytes"] = raw
            if compressed is not None:
                row["own_compressed_bytes"] = compressed
        return rows

    @property
    def top(self) -> list[TopRow]:
        """Each key's values with `by`, or else the fields. Largest first, and `n` for each key."""
        ranked: list[TopRow] = json.loads(self._outcome.top(self._view.focus))
        if not self._view.n:
            return ranked
        rows = []
        for _, rows_of_key in groupby(ranked, key=lambda row: row["key"]):
            rows += list(rows_of_key)[: self._view.n]
        return rows

    @property
    def largest(self) -> list[LargestRow]:
        """The biggest single occurrences of the pattern that `largest=` gave."""
        rows: list[LargestRow] | None = self.to_dict().get("largest")
        if rows is None:
            raise Error('no occurrences were listed; give profile() a pattern, such as largest="."')
        for row, own_bytes in zip(rows, self._outcome.own_bytes_of_largest(), strict=True):
            row["own_bytes"] = own_bytes
        return rows

    @property
    def root_type(self) -> str | None:
        """The full name of the root message, unless there is no schema or there are several."""
        return self._outcome.root_type()

    @property
    def messages(self) -> int:
        """The number of root messages."""
        return self._outcome.messages()

    @property
    def input_bytes(self) -> int:
        """The size as stored, before any decompression."""
        return self._outcome.input_bytes()

    @property
    def total_bytes(self) -> int:
        """The size after decompression. The top-level paths add up to it."""
        return self._outcome.total_bytes()

    @property
    def compressed_bytes(self) -> int | None:
        """The size after compression, if `cost` asked for it."""
        return self._outcome.compressed_bytes()

    def size(self, pattern: str, *, compressed: bool = False) -> int:
        """The bytes at the paths that `pattern` matches, as a budget measures them.

        `*` is one segment and `**` any number. A path that the type cannot have raises `Error`, so
        that a misspelt one never passes a test.
        """
        return self._outcome.size(pattern, compressed)


class Diff(_ResultWithPage):
    """What grew and what shrank."""

    @property
    def rows(self) -> list[DiffRow]:
        """One row for each path that changed, as in the JSON. Each also has `own_delta_bytes`."""
        own_changes = dict(json.loads(self._outcome.own_changes()))
        rows: list[DiffRow] = self.to_dict()["fields"]
        for row in rows:
            row["own_delta_bytes"] = own_changes[row["path"]]
        return rows


class Check(Result):
    """The verdict on each limit of a budget file. It is true if every limit holds."""

    @property
    def passed(self) -> bool:
        return self._outcome.passed()

    def __bool__(self) -> bool:
        return self.passed


class Advice(Result):
    """Changes that would save bytes."""


class Trim(Result):
    """What dropping some paths saves."""
