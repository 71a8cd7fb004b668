"""The types of a result's rows. Each is a plain dictionary, so `pandas.DataFrame` takes the list.

Each `_...Extras` class holds the optional keys of a row. docs/reference.md, under "JSON keys",
says when each is present.
"""

from typing import TypedDict


class _RowExtras(TypedDict, total=False):
    compressed_bytes: int
    own_compressed_bytes: int
    key: str


class Row(_RowExtras):
    """One path. `own_bytes` excludes child paths, so it sums over all rows to the total."""

    path: str
    type: str
    count: int
    bytes: int
    own_bytes: int
    payload_bytes: int
    min: int
    median: int
    max: int


class _TopRowExtras(TypedDict, total=False):
    compressed_bytes: int


class TopRow(_TopRowExtras):
    """A field, or a value of `key`, over all its paths.

    If messages that are split by the same key are nested, `own_bytes` excludes the inner ones.
    """

    key: str | None
    name: str
    count: int
    paths: int
    bytes: int
    own_bytes: int


class _LargestRowExtras(TypedDict, total=False):
    record: int
    line: int
    record_label: str
    offset_in: str  # What `offset` is counted in, such as "file" or "decompressed".
    keyed_path: str  # The path, with each map's key in place of its index.
    outer_label: str  # The label of a message around the occurrence.


class LargestRow(_LargestRowExtras):
    """One occurrence. Its `record` is the index of its root message, from 0.

    Its `own_bytes` leave out the other listed occurrences that lie in it.
    """

    input: str
    offset: int
    path: str
    label: str | None
    values: list[str]  # The values of `by` on its path.
    bytes: int
    own_bytes: int


class _DiffRowExtras(TypedDict, total=False):
    old_compressed_bytes: int
    new_compressed_bytes: int
    may_be_in_other: bool  # The side that lacks the path may count it in `(other)`.


class DiffRow(_DiffRowExtras):
    """One path that changed. Its `own_delta_bytes` leave out the paths beneath it."""

    path: str
    old_bytes: int
    new_bytes: int
    delta_bytes: int
    own_delta_bytes: int
    old_count: int
    new_count: int
