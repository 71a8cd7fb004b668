"""Prints in full each `Result` in scope at a failed `assert`. Pytest cuts them to one line.

Pytest loads this in every project that has the wheel, so it must never fail.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ._native import Error
from ._results import Result

if TYPE_CHECKING:
    import pytest


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo is None or not call.excinfo.errisinstance(AssertionError):
        return
    frame = call.excinfo.traceback[-1].frame
    # Pytest stores each subexpression in a local, so this finds the result of `assert check()` too.
    values = list(frame.f_locals.values())
    # Of the globals, only those that the failed function names are looked at.
    values += [frame.f_globals.get(name) for name in frame.code.raw.co_names]
    # `isinstance` would read `__class__`, which makes a lazy proxy object run its code.
    results = [value for value in values if issubclass(type(value), Result)]
    for result in dict.fromkeys(results):
        with suppress(Error):
            item.add_report_section(call.when, "protoprofile", str(result))
