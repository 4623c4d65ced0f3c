"""What the benchmark's shapes are made with."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]
Shape = tuple[Json, Iterator[Json]]  # A schema and an endless stream of its records.

START_MICROS = 1_700_000_000_000_000
TIMESTAMP = {"type": "long", "logicalType": "timestamp-micros"}
DATE = {"type": "int", "logicalType": "date"}


def record(name: str, /, **fields: Any) -> Json:
    members = [{"name": field, "type": type_} for field, type_ in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def nullable(type_: Any) -> list[Any]:
    return ["null", type_]


def array(items: Any) -> Json:
    return {"type": "array", "items": items}


def map_of(values: Any) -> Json:
    return {"type": "map", "values": values}


def decimal(precision: int, scale: int) -> Json:
    return {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}


def maybe(rng: Random, null_rate: float, value: T) -> T | None:
    return None if rng.random() < null_rate else value


def skewed(rng: Random, values: Sequence[T]) -> T:
    """Pick with roughly Zipf-distributed frequency: early values are the common ones."""
    return values[int((len(values) + 1) ** rng.random()) - 1]


def words(rng: Random, count: int) -> list[str]:
    """Make pronounceable words, shortest first."""
    syllables = [c + v for c in ("", *"tnsrldmcp", "th", "st") for v in ("e", "a", "o", "i", "en")]
    made = ("".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(count))
    return sorted(made, key=len)
