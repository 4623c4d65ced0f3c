"""The C API writes what pandas, polars, DuckDB and pyarrow produce, and fastavro and Java read it."""

import ctypes
import datetime
import json
import os
import uuid
from decimal import Decimal

import duckdb
import pandas
import polars
import pyarrow
import pytest
from tools import by_fastavro, by_java, rangeio

library = ctypes.CDLL(os.environ["RANGEIO_LIBRARY"])
library.rangeio_writer_options_new.restype = ctypes.c_void_p
library.rangeio_error_message.restype = ctypes.c_char_p
pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

NOON = datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.UTC)
LONG_TEXT = "longer than the twelve bytes of a view"


def call(name, *arguments):
    error = ctypes.c_void_p()
    if getattr(library, f"rangeio_writer_{name}")(*arguments, ctypes.byref(error)) < 0:
        raise ValueError(library.rangeio_error_message(error).decode())


def write(data, path="out.avro", codec="snappy"):
    options, writer = ctypes.c_void_p(library.rangeio_writer_options_new()), ctypes.c_void_p()
    call("options_set", options, b"codec", codec.encode())
    call("create", path.encode(), options, ctypes.byref(writer))
    stream = data.__arrow_c_stream__()
    try:
        call("write_stream", writer, ctypes.c_void_p(pointer_in(stream, b"arrow_array_stream")))
        call("finish", writer, None)
    finally:
        library.rangeio_writer_free(writer)
        library.rangeio_writer_options_free(options)
    return path


def assert_written(data, expected):
    path = write(data)
    assert by_fastavro(path) == expected
    assert by_java(path) == [json.loads(line) for line in rangeio(f"cat {path} --format avro-json").stdout.splitlines()]


def test_every_codec():
    table = pyarrow.table({"id": range(30_000), "größe": [f"row {number}" for number in range(30_000)]})
    codecs = ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]
    paths = [write(table, f"{codec}.avro", codec) for codec in codecs]
    assert by_fastavro(*paths) == table.to_pylist() * 6
    assert [row["id"]["long"] for row in by_java(*paths)] == list(range(30_000)) * 6
    assert by_fastavro(write(table.slice(0, 0))) == by_java("out.avro") == []


def test_pandas():
    frame = pandas.DataFrame(
        {
            "text": ["a", None],
            "kind": pandas.Categorical(["x", None]),
            "small": pandas.array([200, None], dtype="UInt8"),
            "real": [0.5, float("nan")],
            "zoned": pandas.to_datetime([NOON, None]).tz_convert("Asia/Tokyo").as_unit("s"),
            "naive": pandas.to_datetime(["2026-03-01 12:00", None]).as_unit("us"),
            "took": pandas.to_timedelta(["-1s", None]).as_unit("ms"),
            "tags": [["a"], None],
        }
    )
    first = {"text": "a", "kind": "x", "small": 200, "real": 0.5, "zoned": NOON, "took": -1000, "tags": ["a"]}
    first["naive"] = NOON.replace(tzinfo=None)
    assert_written(frame, [first, dict.fromkeys(first)])


def test_polars():
    row = {
        "text": LONG_TEXT,
        "bytes": b"\xff",
        "kind": "b",
        "category": "c",
        "tiny": -1,
        "big": 2**63 - 1,
        "money": Decimal("-1.50"),
        "day": NOON.date(),
        "time": NOON.time(),
        "zoned": NOON,
        "list": [1, None],
        "pair": [1, 2],
        "inner": {"string": "x"},
        "nothing": None,
    }
    types = {
        "kind": polars.Enum(["a", "b"]),
        "category": polars.Categorical,
        "tiny": polars.Int8,
        "big": polars.UInt64,
        "zoned": polars.Datetime("ms", "Europe/Oslo"),
        "pair": polars.Array(polars.Int16, 2),
    }
    rows = [row, dict.fromkeys(row), row]
    assert_written(polars.DataFrame(rows * 2, schema_overrides=types).slice(3), rows)


def test_duckdb():
    token = uuid.UUID(int=7)
    query = f"""select small: 7::utinyint, "large": 4000000000::uinteger, total: sum(2) over (),
        money: 1.25::decimal(4, 2), kind: 'b'::enum('a', 'b'), zoned: '{NOON}'::timestamptz,
        "seconds": '2026-03-01 12:00'::timestamp_s, token: '{token}'::uuid, pair: [1, 2]::int[2],
        by_name: map {{'k': 1}}, by_number: map {{5: 'v'}}, deep: {{'a': [{{'b': null::int}}]}},
        either: union_value(b := {{'y': 1}})::union(n int, a struct(x int), b struct(y int)),
        span: interval '1 month 2 days 3 milliseconds'"""
    row = {"small": 7, "large": 4_000_000_000, "total": 2, "money": Decimal("1.25"), "kind": "b", "zoned": NOON}
    row |= {"seconds": NOON.replace(tzinfo=None), "token": str(token), "pair": [1, 2], "by_name": {"k": 1}}
    row |= {"by_number": [{"key": 5, "value": "v"}], "deep": {"a": [{"b": None}]}, "either": {"y": 1}}
    assert_written(duckdb.connect().sql(query), [row | {"span": datetime.timedelta(days=32, milliseconds=3)}])


def test_views_runs_and_dictionaries_that_differ_by_batch():
    def batch(word):
        columns = {
            "view": pyarrow.array([[word], [LONG_TEXT, None]], pyarrow.list_view(pyarrow.string_view())),
            "large": pyarrow.array([[b"a"], []], pyarrow.large_list(pyarrow.large_binary())),
            "run": pyarrow.RunEndEncodedArray.from_arrays([2], [word]),
            "word": pyarrow.array([None, word]).dictionary_encode(),
            "half": pyarrow.array([1.0, 0.5], pyarrow.float16()),
            "day": pyarrow.array([None, NOON.date()], pyarrow.date64()),
            "money": pyarrow.array([None, Decimal("-0.01")], pyarrow.decimal32(3, 2)),
        }
        return pyarrow.record_batch(columns).slice(1)

    table = pyarrow.Table.from_batches([batch("one"), batch("other")])
    assert_written(table, table.to_pylist())


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (polars.DataFrame({"big": [2**63]}, {"big": polars.UInt64}), "field big: long cannot hold"),
        (polars.DataFrame({"a": [{"unit price": 1}]}), 'field a: "unit price" cannot be'),
        (pyarrow.table({"at": pyarrow.array([1], pyarrow.time64("ns"))}), "field at: .* 1 nanoseconds"),
        (pyarrow.chunked_array([[{"a": 1}, None]]), "whole row"),
        (duckdb.connect().sql("select -interval 1 day span").to_arrow_table(), "field span: .* -1 days"),
    ],
)
def test_what_avro_cannot_hold_is_an_error_and_leaves_no_file(data, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        write(data)
    assert list(tmp_path.iterdir()) == []
