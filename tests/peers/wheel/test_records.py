"""`records()` gives what fastavro gives."""

import datetime
import io
import pickle
import random
import uuid
from decimal import Decimal

import fastavro
import pytest
import rangeio
from fastavro.utils import generate_many
from tools import by_fastavro


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": type_} for key, type_ in fields.items()]}


def logical(base, name, /, **more):
    return {"type": base, "logicalType": name, **more}


def file_of(schema, rows):
    file = io.BytesIO()
    fastavro.writer(file, schema, rows)
    return file.getvalue()


def assert_same(data):
    # Equal values may still differ in type, zone or exponent.
    assert repr(list(rangeio.Source(data).records())) == repr(list(fastavro.reader(io.BytesIO(data))))


def test_every_plain_type():
    random.seed(1)
    inner = record("Inner", kind={"type": "enum", "name": "Kind", "symbols": ["A", "B"]}, empty=record("Empty"))
    schema = record(
        "All",
        **{name: name for name in ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]},
        fixed={"type": "fixed", "name": "Three", "size": 3},
        inner=inner,
        choice=["null", "long", "string", "Inner", {"type": "array", "items": "Kind"}],
        nested={"type": "map", "values": {"type": "array", "items": ["null", "double"]}},
    )
    assert_same(file_of(schema, generate_many(schema, 300)))
    assert_same(file_of(["null", "string"], [None, "ü"]))


MOMENTS = [-62_135_596_800_000, -1, 0, 1_709_211_900_250, 253_402_300_799_999]
LOGICAL = [
    (logical("int", "date"), [-719_162, -1, 0, 2_932_896]),
    (logical("int", "time-millis"), [0, 47_100_250, 86_399_999]),
    (logical("long", "time-micros"), [0, 47_100_250_001, 86_399_999_999]),
    *((logical("long", f"{kind}timestamp-millis"), MOMENTS) for kind in ("", "local-")),
    *((logical("long", f"{kind}timestamp-micros"), [at * 1000 + 7 for at in MOMENTS]) for kind in ("", "local-")),
    (logical("long", "timestamp-nanos"), [5]),
    (logical("bytes", "decimal", precision=50, scale=9), [Decimal("-0.000000001"), Decimal(0), Decimal(10**40)]),
    (logical("fixed", "decimal", name="F", size=4, precision=9, scale=0), [Decimal(-120)]),
    (logical("string", "uuid"), [uuid.UUID(int=7), "{ABCDEF00-0000-0000-0000-000000000007}"]),
    (logical("fixed", "uuid", name="U", size=16), [bytes(range(16))]),
    (logical("fixed", "duration", name="D", size=12), [datetime.timedelta(days=64, milliseconds=5)]),
    (logical("string", "unheard-of"), ["x"]),
]


@pytest.mark.parametrize(("type_", "values"), LOGICAL, ids=lambda part: isinstance(part, dict) and part["logicalType"])
def test_every_logical_type(type_, values):
    assert_same(file_of(record("R", value=["null", type_]), [{"value": value} for value in [*values, None]]))


def test_a_value_that_python_lacks_is_an_error_whose_advice_works():
    data = file_of(record("R", inner=record("I", at=logical("long", "timestamp-millis"))), [{"inner": {"at": 2**62}}])
    records = rangeio.Source(data).records()
    for _ in range(2):
        with pytest.raises(rangeio.UnrepresentableError, match="logical_types") as raised:
            next(records)
    assert raised.value.field == "inner.at"
    assert list(rangeio.Source(data, logical_types="ignore").records()) == [{"inner": {"at": 2**62}}]


def test_a_uuid_is_a_whole_one():
    [made] = rangeio.Source(file_of(logical("string", "uuid"), [uuid.UUID(int=2**127 + 5)])).records()
    assert pickle.dumps(made) == pickle.dumps(uuid.UUID(int=2**127 + 5)) and made.is_safe is uuid.SafeUUID.unknown


def test_deep_recursion():
    head = file_of(record("Link", next=["null", "Link"]), [])
    body = b"\x02" * 3000 + b"\x00"
    [link] = rangeio.Source(head + b"\x02\xf2\x2e" + body + head[-16:]).records()
    depth = 0
    while link := link["next"]:
        depth += 1
    assert depth == 3000


def test_a_lake(lake):
    assert sorted(rangeio.Source("lake/").records(), key=lambda row: row["id"]) == lake
    source = rangeio.Source("lake/", merge_schemas=False, columns=["id"], position_columns=True)
    assert list(source.records()) == source.read().to_pylist()
    first = source.files[0]
    assert list(rangeio.Source(first, partition_columns=False).records()) == by_fastavro(first)
