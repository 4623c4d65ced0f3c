"""Shapes modelled on what real producers write. A union's record is given as a pair of its name and its fields."""

import itertools
import json
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from random import Random
from typing import Any

from generating import (
    DATE,
    START_MICROS,
    TIMESTAMP,
    Json,
    Shape,
    array,
    decimal,
    map_of,
    maybe,
    nullable,
    record,
    skewed,
    words,
)


def changes(rng: Random) -> Shape:
    """A change stream as Debezium writes it: a row before and after, either of which can be null."""
    row = record(
        "Value", id="long", name="string", email=nullable("string"), status="string", balance=nullable(decimal(12, 2)),
        born=nullable(DATE), visits="int", verified="boolean", updated_at="long",
    )  # fmt: skip
    source = record(
        "Source", version="string", connector="string", name="string", ts_ms="long", snapshot=nullable("string"),
        db="string", schema="string", table="string", txId=nullable("long"), lsn=nullable("long"),
        xmin=nullable("long"),
    )  # fmt: skip
    transaction = record("Transaction", id="string", total_order="long", data_collection_order="long")
    schema = record(
        "Envelope", before=nullable(row), after=nullable("Value"), source=source, op="string", ts_ms=nullable("long"),
        transaction=nullable(transaction),
    )  # fmt: skip
    names = words(rng, 3000)

    def customer(at: int) -> Json:
        first, last = rng.sample(names, 2)
        return {
            "id": rng.randrange(10**7), "name": f"{first} {last}".title(),
            "email": maybe(rng, 0.15, f"{first}.{last}@example.com"),
            "status": skewed(rng, ["active", "trial", "suspended", "closed"]),
            "balance": maybe(rng, 0.1, Decimal(int(rng.lognormvariate(8, 2))) / 100),
            "born": maybe(rng, 0.3, rng.randrange(13_000)), "visits": skewed(rng, range(2000)),
            "verified": rng.random() < 0.8, "updated_at": at,
        }  # fmt: skip

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            at, op = START_MICROS + i * 900 + rng.randrange(900), rng.choices("cud", [35, 55, 10])[0]
            old = customer(at - rng.randrange(10**12))
            yield {
                "before": None if op == "c" else ("Value", old),
                "after": None if op == "d" else ("Value", old | {"visits": old["visits"] + 1, "updated_at": at}),
                "source": {"version": "2.7.3.Final", "connector": "postgresql", "name": "shop", "ts_ms": at // 1000,
                           "snapshot": "false", "db": "shop", "schema": "public", "table": "customers",
                           "txId": 800_000 + i // 3, "lsn": 9 * 10**9 + i * 312, "xmin": None},
                "op": op,
                "ts_ms": at // 1000 + rng.randrange(400),
                "transaction": maybe(rng, 0.7, {"id": f"{800_000 + i // 3}", "total_order": i % 3 + 1,
                                                "data_collection_order": 1}),
            }  # fmt: skip

    return schema, rows()


def orders(rng: Random) -> Shape:
    """Lines of orders from a database: no column is nullable, and many are decimals or dates."""
    money = decimal(15, 2)
    schema = record(
        "Line", order_id="long", part_id="long", supplier_id="int", line="int", quantity=money, price=money,
        discount=money, tax=money, returned="boolean", status="string", ordered=DATE, shipped=DATE, received=DATE,
        carrier="string", weight="double", changed_at=TIMESTAMP,
    )  # fmt: skip

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            quantity, day = rng.randint(1, 50), 19_000 + i // 2000
            yield {
                "order_id": 10**8 + i // 4, "part_id": skewed(rng, range(2 * 10**6)), "line": i % 4 + 1,
                "supplier_id": skewed(rng, range(10_000)), "quantity": Decimal(quantity),
                "price": Decimal(quantity * rng.randrange(99, 200_000)) / 100,
                "discount": Decimal(rng.randrange(11)) / 100, "tax": Decimal(rng.randrange(9)) / 100,
                "returned": rng.random() < 0.1, "status": skewed(rng, ["SHIPPED", "OPEN", "CANCELLED"]),
                "ordered": day, "shipped": day + rng.randrange(5), "received": day + rng.randrange(5, 30),
                "carrier": skewed(rng, ["TRUCK", "AIR", "RAIL", "MAIL", "SHIP"]), "weight": quantity * 0.25,
                "changed_at": START_MICROS + i * 10**6,
            }  # fmt: skip

    return schema, rows()


def activity(rng: Random) -> Shape:
    """One topic for several kinds of event: a union of records."""
    kinds = [
        record("Viewed", page="string", referrer=nullable("string"), millis="int"),
        record("Clicked", element="string", x="int", y="int"),
        record("Searched", query="string", hits="long", corrected="boolean"),
        record("Bought", order="long", total="double", currency="string", coupon=nullable("string")),
        record("SignedIn", method="string", address="string", succeeded="boolean"),
        record("Left", seconds="long"),
    ]
    schema = record("Activity", id="long", at=TIMESTAMP, user="string", event=kinds)
    names = words(rng, 2000)
    pages = ["/" + "/".join(rng.sample(names, 3)) for _ in range(1000)]
    makers: list[Callable[[], list[Any]]] = [
        lambda: [skewed(rng, pages), maybe(rng, 0.4, skewed(rng, pages)), int(rng.lognormvariate(7, 1.5))],
        lambda: [f"button-{skewed(rng, names)}", rng.randrange(1920), rng.randrange(1080)],
        lambda: [" ".join(rng.sample(names, 2)), skewed(rng, range(10**5)), rng.random() < 0.1],
        lambda: [rng.randrange(10**9), rng.randrange(30_000) / 100, "EUR", maybe(rng, 0.8, skewed(rng, names))],
        lambda: [skewed(rng, ["password", "passkey"]), f"10.0.{rng.randrange(256)}.{rng.randrange(256)}", True],
        lambda: [int(rng.lognormvariate(5, 1))],
    ]

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            kind, make = skewed(rng, list(zip(kinds, makers, strict=True)))
            event = {field["name"]: value for field, value in zip(kind["fields"], make(), strict=True)}
            user = f"user-{skewed(rng, range(10**6))}"
            yield {"id": 10**9 + i, "at": START_MICROS + i * 1000, "user": user, "event": (kind["name"], event)}

    return schema, rows()


def logs(rng: Random) -> Shape:
    """Log lines: strings of 20 to 110 bytes, and a map of labels."""
    schema = record(
        "Line", at=TIMESTAMP, level={"type": "enum", "name": "Level", "symbols": ["INFO", "DEBUG", "WARN", "ERROR"]},
        host="string", logger="string", trace="string", message="string", labels=map_of("string"),
    )  # fmt: skip
    names = words(rng, 2000)
    hosts = [f"{rng.choice(names)}-{rng.randrange(100)}.eu-west.example.com" for _ in range(200)]
    loggers = ["com.example.shop." + ".".join(rng.sample(names, rng.randint(2, 5))) for _ in range(300)]
    phrases = [" ".join(skewed(rng, names) for _ in range(40)) for _ in range(1000)]
    labels = {key: rng.sample(names, 20) for key in ["app", "env", "region", "pod", "namespace", "version", "team"]}

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            yield {
                "at": START_MICROS + i * 300 + rng.randrange(300),
                "level": skewed(rng, ["INFO", "DEBUG", "WARN", "ERROR"]),
                "host": skewed(rng, hosts), "logger": skewed(rng, loggers), "trace": rng.randbytes(16).hex(),
                "message": f"{skewed(rng, phrases)[: rng.randint(14, 104)]} {rng.randrange(10**5):05}",
                "labels": {key: skewed(rng, values) for key, values in labels.items() if rng.random() < 0.6},
            }  # fmt: skip

    return schema, rows()


def vectors(rng: Random) -> Shape:
    """Embeddings with their tokens: arrays of floats and of longs."""
    schema = record("Chunk", id="long", document="string", embedding=array("float"), tokens=array("long"))

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            yield {
                "id": i,
                "document": f"doc-{i // 12:08}",
                "embedding": [rng.random() - 0.5 for _ in range(96)],
                "tokens": [skewed(rng, range(50_000)) for _ in range(rng.randint(5, 120))],
            }

    return schema, rows()


def manifest(rng: Random) -> Shape:
    """An Iceberg manifest: for each data file, arrays of statistics by column id."""
    counts = ["column_sizes", "value_counts", "null_value_counts"]
    bounds = ["lower_bounds", "upper_bounds"]
    statistics = {
        name: nullable(array(record(f"{name}_entry", key="int", value="long" if name in counts else "bytes")))
        for name in counts + bounds
    }
    data_file = record(
        "File", content="int", file_path="string", file_format="string", partition=record("Day", day=nullable(DATE)),
        record_count="long", file_size_in_bytes="long", **statistics, key_metadata=nullable("bytes"),
        split_offsets=nullable(array("long")), equality_ids=nullable(array("int")), sort_order_id=nullable("int"),
    )  # fmt: skip
    schema = record(
        "Entry", status="int", snapshot_id=nullable("long"), sequence_number=nullable("long"), data_file=data_file
    )
    # The bytes of each column's bounds, and of a value in the data file.
    columns = [(rng.choice([4, 8, 8, 16]), rng.uniform(0.1, 9)) for _ in range(14)]

    def by_id(values: list[Any]) -> list[Json]:
        return [{"key": key, "value": value} for key, value in enumerate(values, 1)]

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            day, count = 19_000 + i // 300, int(rng.lognormvariate(12, 1))
            sizes = [int(count * width) for _, width in columns]
            nulls = [rng.randrange(count) if key % 4 == 3 else 0 for key in range(len(columns))]
            file = {
                "content": 0, "file_format": "PARQUET", "partition": {"day": day}, "record_count": count,
                "file_path": f"s3://lake/shop/orders/data/day={day}/{uuid.UUID(int=rng.getrandbits(128))}.parquet",
                "file_size_in_bytes": sum(sizes), "column_sizes": by_id(sizes), "null_value_counts": by_id(nulls),
                "value_counts": by_id([count] * len(columns)), "key_metadata": None, "equality_ids": None,
                "split_offsets": [4 + group * 2**27 for group in range(sum(sizes) // 2**27 + 1)], "sort_order_id": 0,
                **{name: by_id([rng.randbytes(2).ljust(size, b"\0") for size, _ in columns]) for name in bounds},
            }  # fmt: skip
            snapshot = Random(i // 50).getrandbits(63)
            yield {"status": 1, "snapshot_id": snapshot, "sequence_number": i // 50, "data_file": file}

    return schema, rows()


def export(rng: Random) -> Shape:
    """Web analytics as BigQuery exports them: everything is nullable, and parameters are repeated records."""

    def optional(name: str, /, **fields: Any) -> Json:
        return record(name, **{field: nullable(type_) for field, type_ in fields.items()})

    parameter = optional("Parameter", key="string", value=optional("Any", text="string", whole="long", real="double"))
    schema = optional(
        "Hit", day=DATE, at=TIMESTAMP, name="string", visitor="string", revenue=decimal(38, 9),
        device=optional("Device", category="string", system="string", language="string", is_limited="boolean"),
        geo=optional("Geo", country="string", region="string", city="string"),
    )  # fmt: skip
    schema["fields"].append({"name": "parameters", "type": array(parameter)})
    names = words(rng, 2000)
    makers: dict[str, Callable[[], Any]] = {
        "text": lambda: "/".join(skewed(rng, names) for _ in range(3)),
        "whole": lambda: int(rng.lognormvariate(6, 4)),
        "real": lambda: round(rng.random(), 2),
    }
    keys = [("_".join(rng.sample(names, 2)), skewed(rng, list(makers))) for _ in range(30)]
    hits = [(rng.choice(names), rng.sample(keys, rng.randint(2, 10))) for _ in range(12)]
    places = [{part: maybe(rng, 0.1, rng.choice(names)) for part in ("country", "region", "city")} for _ in range(300)]

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            name, own_keys = skewed(rng, hits)
            values = [(key, dict.fromkeys(makers) | {kind: makers[kind]()}) for key, kind in own_keys]
            device = {
                "category": skewed(rng, ["mobile", "desktop", "tablet"]), "is_limited": False,
                "system": skewed(rng, ["Android", "iOS", "Windows"]), "language": maybe(rng, 0.1, "en-us"),
            }  # fmt: skip
            yield {
                "day": 19_700, "at": START_MICROS + i * 5000 + rng.randrange(5000), "name": name,
                "visitor": f"{skewed(rng, range(10**9, 2 * 10**9))}.1700000000",
                "revenue": maybe(rng, 0.97, Decimal(rng.randrange(30_000)) / 100),
                "device": ("Device", device), "geo": maybe(rng, 0.05, ("Geo", skewed(rng, places))),
                "parameters": [{"key": key, "value": ("Any", value)} for key, value in values],
            }  # fmt: skip

    return schema, rows()


def capture(rng: Random) -> Shape:
    """Messages as Event Hubs captures them: maps whose values are unions, and a body of JSON."""
    values = ["long", "double", "string", "bytes"]
    schema = record(
        "EventData", SequenceNumber="long", Offset="string", EnqueuedTimeUtc="string", SystemProperties=map_of(values),
        Properties=map_of([*values, "null"]), Body=nullable("bytes"),
    )  # fmt: skip
    names = words(rng, 200)

    def rows() -> Iterator[Json]:
        for i in itertools.count():
            millis, device = START_MICROS // 1000 + i * 20, f"sensor-{skewed(rng, range(5000))}"
            own = {"type": skewed(rng, names), "retries": skewed(rng, range(5)), "signal": rng.randrange(100) / 4}
            readings = {name: rng.randrange(10_000) / 100 for name in names[100 : 100 + rng.randint(2, 12)]}
            yield {
                "SequenceNumber": 5_000_000 + i,
                "Offset": str(10**10 + i * 344),
                "EnqueuedTimeUtc": datetime.fromtimestamp(millis // 1000, UTC).strftime("%m/%d/%Y %I:%M:%S %p"),
                "SystemProperties": {"x-opt-enqueued-time": millis, "x-opt-partition-key": device},
                "Properties": {key: value for key, value in own.items() if rng.random() < 0.7},
                "Body": json.dumps({"device": device, "at": millis, "readings": readings}).encode(),
            }

    return schema, rows()


SHAPES: dict[str, Callable[[Random], Shape]] = {
    shape.__name__: shape for shape in (changes, orders, activity, logs, vectors, manifest, export, capture)
}
