"""JSON and text format measure as the binary that protobuf's own parsers make of them."""

import random

import pytest
from google.protobuf import json_format, text_format

import protoprofile


def number(dice, bits):
    return dice.getrandbits(dice.randrange(bits)) * dice.choice([1, -1]) if bits else 0


def text(dice):
    return "".join(dice.choices('ab "\\\n\té€😀{}#', k=dice.choice([0, 1, 5, 200])))


def some(dice, makers):
    return {name: make() for name, make in makers.items() if dice.random() < 0.5}


def item(dice):
    makers = {
        "name": lambda: text(dice),
        "photo": lambda: dice.randbytes(dice.choice([0, 1, 2, 130])),
        "count": lambda: number(dice, 31),
        "price": lambda: dice.choice([0.0, -0.0, 1.5, float("inf"), float("nan")]),
        "barcode": lambda: abs(number(dice, 64)),
    }
    return some(dice, makers)


def random_order(dice, shop, level=0):
    def several(make):
        return [make() for _ in range(dice.randrange(4))]

    makers = {
        "id": lambda: abs(number(dice, 64)),
        "items": lambda: several(lambda: item(dice)),
        "attributes": lambda: dict(several(lambda: (text(dice), text(dice)))),
        "state": lambda: dice.choice([0, 1, -1, 77]),
        "changes": lambda: several(lambda: number(dice, 63)),
        "weights": lambda: several(lambda: dice.choice([0.0, dice.random()])),
        "discount": lambda: dice.choice([0, -5]),
        "card": lambda: text(dice),
        "in_cash": lambda: dice.random() < 0.5,
        "placed": lambda: {"seconds": abs(number(dice, 32)), "nanos": abs(number(dice, 29))},
        "wait": lambda: {"seconds": number(dice, 30)},
        "points": lambda: {"value": number(dice, 63)},
        "by_shelf": lambda: dict(several(lambda: (number(dice, 9), shop.Item(**item(dice))))),
        "replaces": lambda: random_order(dice, shop, level + 1) if level < 3 else {},
    }
    order = shop.Order(**some(dice, makers))
    if dice.random() < 0.3:
        order.detail.Pack(shop.Item(**item(dice)))
    return order


@pytest.mark.parametrize(
    ("encoding", "write", "parse"),
    [
        ("json", json_format.MessageToJson, json_format.Parse),
        ("text", text_format.MessageToString, text_format.Parse),
    ],
)
def test_random_messages(shop, encoding, write, parse):
    for seed in range(300):
        written = write(random_order(random.Random(seed), shop))
        expected = protoprofile.profile(parse(written, shop.Order()))
        got = protoprofile.profile(written.encode(), type=shop.Order, encoding=encoding)
        assert got.rows == expected.rows, written
