"""Shapes that nobody chose: each seed draws a schema, and the sizes and null rates of its values."""

import itertools
from collections.abc import Callable
from decimal import Decimal
from random import Random
from typing import Any

from generating import DATE, START_MICROS, TIMESTAMP, Shape, array, decimal, map_of, maybe, record, skewed, words

Typed = tuple[Any, Callable[[], Any]]  # A type, and what makes a value of it.

COUNT = 24
MAX_DEPTH = 3


class Draw:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.words = words(rng, 1000)
        self.names = (f"T{number}" for number in itertools.count())

    def field(self, depth: int, null_share: float) -> Typed:
        rng = self.rng
        nested = [self.record, self.array, self.map, self.union]
        is_nested = depth < MAX_DEPTH and rng.random() < 0.25
        type_, make = rng.choices(nested, [4, 4, 2, 1])[0](depth + 1, null_share) if is_nested else self.leaf()
        if isinstance(type_, list) or rng.random() >= null_share:
            return type_, make
        rate = rng.choice([0, 0, 0.01, 0.1, 0.5, 0.9])
        return ["null", type_] if rng.random() < 0.8 else [type_, "null"], lambda: maybe(rng, rate, make())

    def leaf(self) -> Typed:
        rng, limit = self.rng, 2 ** self.rng.choice([3, 7, 12, 20, 30])
        symbols = [f"S{number}" for number in range(rng.randint(2, 12))]
        size = rng.choice([4, 16, 20])
        leaves: list[tuple[int, Typed]] = [
            (10, ("string", self.text())),
            (4, ("int", lambda: skewed(rng, range(limit)))),
            (5, ("long", lambda: skewed(rng, range(limit**2)))),
            (3, ("double", lambda: rng.randrange(limit) / 100)),
            (1, ("float", lambda: rng.randrange(limit) / 100)),
            (2, ("boolean", lambda: rng.random() < 0.3)),
            (2, (TIMESTAMP, lambda: START_MICROS + rng.randrange(limit) * 1000)),
            (1, (DATE, lambda: 19_000 + rng.randrange(1000))),
            (2, (decimal(18, 2), lambda: Decimal(skewed(rng, range(limit))) / 100)),
            (2, ({"type": "enum", "name": next(self.names), "symbols": symbols}, lambda: skewed(rng, symbols))),
            (1, ("bytes", lambda: rng.randbytes(rng.randint(0, 2 * size)))),
            (1, ({"type": "fixed", "name": next(self.names), "size": size}, lambda: rng.randbytes(size))),
        ]
        return rng.choices([leaf for _, leaf in leaves], [weight for weight, _ in leaves])[0]

    def text(self) -> Callable[[], str]:
        rng, most_words = self.rng, self.rng.choice([1, 1, 2, 4, 4, 12, 30])
        vocabulary = self.words if rng.random() < 0.85 else [word.replace("o", "ö") for word in self.words]
        count = rng.choice([5, 100, 2000])
        values = [" ".join(rng.choices(vocabulary, k=rng.randint(1, most_words))) for _ in range(count)]
        return lambda: skewed(rng, values)

    def record(self, depth: int, null_share: float) -> Typed:
        count = self.rng.randint(1, 6) if depth else self.rng.randint(4, 30)
        fields = {f"f{index}": self.field(depth, null_share) for index in range(count)}
        type_ = record(next(self.names), **{name: type_ for name, (type_, _) in fields.items()})
        return type_, lambda: {name: make() for name, (_, make) in fields.items()}

    def counts(self, depth: int) -> Callable[[], range]:
        most = self.rng.choice([2, 4, 8, 30] if depth == 1 else [2, 4])
        return lambda: range(self.rng.randint(0, most))

    def array(self, depth: int, null_share: float) -> Typed:
        (items, make), counts = self.field(depth, null_share / 2), self.counts(depth)
        return array(items), lambda: [make() for _ in counts()]

    def map(self, depth: int, null_share: float) -> Typed:
        (values, make), counts = self.field(depth, null_share / 2), self.counts(depth)
        keys = self.rng.sample(self.words, 30)
        return map_of(values), lambda: {keys[index]: make() for index in counts()}

    def union(self, depth: int, null_share: float) -> Typed:
        rng = self.rng
        if rng.random() < 0.5:
            makers = [self.text(), lambda: skewed(rng, range(10**6)), rng.random]
            return ["string", "long", "double"], lambda: skewed(rng, makers)()
        branches = [self.record(depth, null_share) for _ in range(rng.randint(2, 5))]

        def make() -> tuple[str, Any]:
            type_, make_branch = skewed(rng, branches)
            return type_["name"], make_branch()

        return [type_ for type_, _ in branches], make


def shape(rng: Random) -> Shape:
    schema, make = Draw(rng).record(0, null_share=rng.choice([0, 0.3, 0.3, 1]))
    return schema, (make() for _ in itertools.count())


SHAPES: dict[str, Callable[[Random], Shape]] = {f"random{seed:02}": shape for seed in range(COUNT)}
