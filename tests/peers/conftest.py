"""A lake of orders as a warehouse exports it, whose schema gained a field and widened another."""

import datetime
import random
import signal
import uuid
from decimal import Decimal
from pathlib import Path

import fastavro
import pytest

# A shell starts its background jobs with SIGINT ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

DAYS = [datetime.date(2026, 3, day) for day in (1, 2, 3)]
REGIONS = {"eu": "eu", "us%2Fwest": "us/west", "__HIVE_DEFAULT_PARTITION__": None}
CITIES = ["Oslo", "São Paulo", "東京", "", 'The "Hub", north', "line\nbreak", "=1+1"]


def schema(is_new):
    address = {"type": "record", "name": "Address", "fields": [{"name": "city", "type": "string"}]}
    fields = {
        "id": "long",
        "at": {"type": "long", "logicalType": "timestamp-micros"},
        "token": {"type": "string", "logicalType": "uuid"},
        "total": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2},
        "state": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID"]},
        "address": ["null", address],
        "tags": {"type": "array", "items": "string"},
        "count": "long" if is_new else "int",
    } | ({"coupon": ["null", "string"]} if is_new else {})
    return {"type": "record", "name": "shop.Order", "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def orders(ids, is_new):
    rng, start = random.Random(ids.start), datetime.datetime(2026, 3, 1, tzinfo=datetime.UTC)
    return [
        {
            "id": number,
            "at": start + datetime.timedelta(microseconds=rng.randrange(10**11)),
            "token": uuid.UUID(int=rng.getrandbits(128)),
            "total": Decimal(rng.randrange(-999, 10**6)) / 100,
            "state": rng.choice(["OPEN", "PAID"]),
            "address": rng.choice([None, {"city": rng.choice(CITIES)}]),
            "tags": rng.sample(["gift", "rush", "b2b"], rng.randrange(3)),
            "count": rng.randrange(9),
        }
        | ({"coupon": rng.choice([None, "SPRING"])} if is_new else {})
        for number in ids
    ]


def save(path, rows, is_new=True, codec="snappy"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        fastavro.writer(file, schema(is_new), rows, codec=codec, metadata={"owner": "billing"})
    return rows


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lake():
    """Writes the folder `lake`, and gives its rows under the merged schema, with their partitions."""
    rows = []
    for day in DAYS:
        for folder, region in REGIONS.items():
            for part in range(2):
                is_new = day > DAYS[0]
                own = orders(range(len(rows), len(rows) + 300), is_new)
                save(f"lake/day={day}/region={folder}/part-{part}.avro", own, is_new)
                rows += [{"coupon": None, **row, "day": day, "region": region} for row in own]
    Path("lake/_SUCCESS").touch()
    return rows
