"""Why is this protobuf so big? Exact bytes for each field path.

    sizes = protoprofile.profile(message)
    print(sizes)
    assert sizes.size("**.attributes") < 10_000

A source is a path, bytes, a binary file, a message, or an iterable of bytes, messages or paths.
Keyword arguments are the flags of the command; `Options` lists those that most functions share.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _native, _options, _sources
from ._native import Error
from ._options import Options, RunOptions, StrPath
from ._results import Advice, Check, Diff, Profile, Result, Trim, View
from ._rows import DiffRow, LargestRow, Row, TopRow
from ._sources import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

__version__ = _native.VERSION
__all__ = [
    "Advice",
    "Check",
    "Diff",
    "DiffRow",
    "Error",
    "LargestRow",
    "Options",
    "Profile",
    "Result",
    "Row",
    "RunOptions",
    "Source",
    "TopRow",
    "Trim",
    "advise",
    "baseline",
    "check",
    "diff",
    "merge",
    "profile",
    "trim",
]

_LISTED_OCCURRENCES = 20
_LISTED_DAMAGE = 3
# `merge` holds no more profiles than this, so a generator of them needs little memory.
_MERGED_AT_ONCE = 1000


def _require_undamaged(outcome: _native.Outcome, options: RunOptions) -> _native.Outcome:
    """Returns `outcome`, or raises if the input is damaged and `lenient` is not set."""
    places, count = outcome.damage()
    if count == 0 or options.get("lenient"):
        return outcome
    listed = places[:_LISTED_DAMAGE]
    if count > len(listed):
        listed.append(f"and {count - len(listed):,} more")
    raise Error("\n  ".join(["the input is damaged; lenient=True measures it as it is", *listed]))


def _occurrences_to_list(n: int | None) -> int:
    if n is None:
        return _LISTED_OCCURRENCES
    if n == 0:
        return sys.maxsize
    return n


def profile(
    source: Source,
    *,
    largest: str | None = None,
    n: int | None = None,
    focus: str | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> Profile:
    """Counts the bytes at each field path.

    `largest` also lists the biggest single occurrences of a pattern. `n`, `focus` and `format`
    choose what the result shows: how many rows at each level, which paths, and in what format.
    """
    opened = _sources.open_source(source)
    settings = _options.read_settings(options, opened.first_message)
    outcome = _native.profile(opened.sources, settings, largest, _occurrences_to_list(n))
    return Profile(_require_undamaged(outcome, options), View(format, n, focus))


def merge(profiles: Iterable[Profile]) -> Profile:
    """Adds profiles up to what one run over all their inputs would give."""
    outcomes: list[_native.Outcome] = []
    for part in profiles:
        outcomes.append(part._outcome)
        if len(outcomes) == _MERGED_AT_ONCE:
            outcomes = [_native.merge(outcomes)]
    if not outcomes:
        raise Error("there are no profiles to merge")
    return Profile(_native.merge(outcomes), View())


def diff(
    old: Source,
    new: Source,
    *,
    per: str | None = None,
    n: int | None = None,
    focus: str | None = None,
    format: str | None = None,
    **options: Unpack[Options],
) -> Diff:
    """What grew and what shrank. Either side may also be a `Profile`, a saved one or a JSON report.

    `per` divides each side by its count of a pattern; "." is the root message.
    """
    before = _sources.open_source(old, "old")
    after = _sources.open_source(new, "new")
    settings = _options.read_settings(options, after.first_message, before.first_message)
    outcome = _native.diff(before.sources, after.sources, settings, per)
    return Diff(_require_undamaged(outcome, options), View(format, n, focus))


def check(
    source: Source | None = None,
    *,
    budget: StrPath = "protoprofile.toml",
    baseline: Source | None = None,
    **options: Unpack[RunOptions],
) -> Check:
    """Checks `source` against the limits of a budget file. The default is the file's own inputs.

    Going over a limit does not raise. It makes the result false, for `assert protoprofile.check()`.
    """
    sources = [] if source is None else _sources.open_source(source).sources
    old = None if baseline is None else _sources.open_source(baseline, "baseline").sources
    outcome = _native.check(sources, budget, old, _options.run_settings(options))
    return Check(_require_undamaged(outcome, options), View())


def baseline(
    source: Source | None = None,
    *,
    budget: StrPath = "protoprofile.toml",
    **options: Unpack[RunOptions],
) -> Profile:
    """The baseline that a budget file needs, as `check --save-baseline` makes it."""
    sources = [] if source is None else _sources.open_source(source).sources
    outcome = _native.baseline(sources, budget, _options.run_settings(options))
    return Profile(_require_undamaged(outcome, options), View())


def advise(source: Source, *, n: int | None = None, **options: Unpack[Options]) -> Advice:
    """Changes that would save bytes, and how many."""
    opened = _sources.open_source(source)
    settings = _options.read_settings(options, opened.first_message)
    outcome = _native.advise(opened.sources, settings)
    return Advice(_require_undamaged(outcome, options), View(n=n))


def trim(
    source: Source,
    drop: str | Iterable[str],
    *,
    write: StrPath | None = None,
    **options: Unpack[Options],
) -> Trim:
    """What dropping the paths in `drop` saves. `write` saves the rest of the input as that file."""
    patterns = _options.as_list(drop)
    if not patterns:
        raise Error("drop names no path")
    opened = _sources.open_source(source)
    settings = _options.read_settings(options, opened.first_message)
    outcome = _native.trim(opened.sources, settings, patterns, write, options.get("lenient", False))
    return Trim(_require_undamaged(outcome, options), View())
