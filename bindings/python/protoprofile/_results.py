"""What the functions return."""

from __future__ import annotations

from typing import Any, NamedTuple

from ._native import Error, Outcome
from ._options import StrPath

_FRAME_HEIGHT = 720


class View(NamedTuple):
    """How a result is shown."""

    format: str | None = None
    n: int | None = None
    focus: str | None = None
    frames: str = "perfetto"
    uncompressed: bool = False


class Result:
    """What every result has. It prints as the command does."""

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
        return self._outcome.damage()[0]

    def _with(self, format: str | None, n: int | None, focus: str | None) -> View:
        return View(format, self._view.n if n is None else n, focus or self._view.focus)

    def render(
        self, format: str = "tree", *, n: int | None = None, focus: str | None = None
    ) -> str:
        """The result as text: "tree", "top", "markdown", "csv", "json" or "html"."""
        if format in ("pprof", "sizes"):
            raise Error(f"the {format} format is binary; use write()")
        return self._outcome.render(self._with(format, n, focus)).decode()

    def to_dict(self) -> dict[str, Any]:
        """What the command gives with `--format json`."""
        # The command starts sooner without this module.
        import json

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
        view = self._with(format, n, focus)._replace(frames=frames, uncompressed=uncompressed)
        self._outcome.write(path, view)

    def __repr__(self) -> str:
        return self.render(self._view.format or "tree").rstrip("\n")


class _ResultWithPage(Result):
    @property
    def rows(self) -> list[dict[str, Any]]:
        """One dictionary for each path, as in the JSON. `pandas.DataFrame` takes the list."""
        rows: list[dict[str, Any]] = self.to_dict()["fields"]
        return rows

    def _repr_html_(self) -> str | None:
        """The page, for a notebook. Where a format was asked for, the notebook shows that instead."""
        import html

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
    """What grew and what shrank. Its `rows` are the paths that changed."""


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
