"""Each example of the guide runs, and prints what the guide shows after it."""

import re
import sqlite3
from contextlib import closing

from conftest import TOP

EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def test_the_examples_print_what_is_shown(shop, order, capsys):
    bodies = [shop.Order(id=1).SerializeToString(), None, order.SerializeToString()]
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("create table orders (id, body)")
        database.executemany("insert into orders values (?, ?)", enumerate(bodies))

    guide = (TOP / "docs/python.md").read_text()
    examples = EXAMPLE.findall(guide)
    assert len(examples) == guide.count("```python")
    names = {}
    for code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
    names["test_orders_stay_small"]()
