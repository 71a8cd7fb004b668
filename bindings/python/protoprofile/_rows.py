"""The types of a result's rows. Each is a plain dictionary, so `pandas.DataFrame` takes the list.

A class that is not `total` holds the keys that only some rows have.
"""

from typing import TypedDict


class _RowExtras(TypedDict, total=False):
    compressed_bytes: int
    own_compressed_bytes: int
    key: str


class Row(_RowExtras):
    """One path. Its `own_bytes` lie in no path beneath it, so those of all rows are the total."""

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

    The `own_bytes` of a value leave out the other values of its key that lie in it.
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
    offset_in: str
    keyed_path: str
    outer_label: str


class LargestRow(_LargestRowExtras):
    """One occurrence. Its `record` is the index of its root message, from 0.

    Its `own_bytes` leave out the other listed occurrences that lie in it.
    """

    input: str
    offset: int
    path: str
    label: str | None
    values: list[str]
    bytes: int
    own_bytes: int


class _DiffRowExtras(TypedDict, total=False):
    old_compressed_bytes: int
    new_compressed_bytes: int
    may_be_in_other: bool


class DiffRow(_DiffRowExtras):
    """One path that changed. Its `own_delta_bytes` leave out the paths beneath it."""

    path: str
    old_bytes: int
    new_bytes: int
    delta_bytes: int
    own_delta_bytes: int
    old_count: int
    new_count: int
