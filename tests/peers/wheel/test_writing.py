"""`rangeio.write`, with fastavro and Java on the other side."""

import io
from pathlib import Path

import duckdb
import fastavro
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rangeio
from conftest import orders, save
from tools import by_fastavro, by_java

ROWS = [{"id": number, "name": f"row {number}" if number % 3 else None} for number in range(70_000)]


@pytest.mark.parametrize(
    "make",
    [
        pa.Table.from_pylist,
        pd.DataFrame,
        pl.DataFrame,
        lambda rows: duckdb.connect().from_arrow(pa.Table.from_pylist(rows)),
    ],
)
def test_anything_with_an_arrow_stream(make):
    written = rangeio.write(make(ROWS), Path("out.avro"), codec="zstd", metadata={"owner": "bü"})
    assert written == rangeio.Written(len(ROWS), Path("out.avro").stat().st_size) and by_fastavro("out.avro") == ROWS
    with open("out.avro", "rb") as file:
        reader = fastavro.reader(file)
    assert (reader.codec, reader.metadata["owner"]) == ("zstandard", "bü")


def test_a_source_keeps_its_schema_if_that_is_given():
    rows, source, file = save("a.avro", orders(range(900), True)), rangeio.Source("a.avro"), io.BytesIO()
    rangeio.write(source, file, schema=source.avro_schema)
    Path("b.avro").write_bytes(file.getvalue())
    assert by_fastavro("b.avro") == rows and by_java("b.avro") == by_java("a.avro")


def test_a_table_without_rows():
    rangeio.write(pl.DataFrame(schema={"id": pl.Int64}), "out.avro")
    assert rangeio.read("out.avro") == pa.table({"id": pa.array([], pa.int64())})


def test_a_failure_leaves_the_old_file():
    def batches():
        yield pa.record_batch({"id": [1]})
        raise RuntimeError("the query broke")

    Path("out.avro").write_text("old")
    with pytest.raises(rangeio.Error, match="the query broke"):
        rangeio.write(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()), "out.avro")
    with pytest.raises(rangeio.UnrepresentableError) as raised:
        rangeio.write(pa.table({"big": pa.array([2**63], pa.uint64())}), "out.avro")
    with pytest.raises(TypeError, match="collect"):
        rangeio.write(pl.LazyFrame({"id": [1]}), "out.avro")
    assert (raised.value.field, [path.read_text() for path in Path().iterdir()]) == ("big", ["old"])


def test_a_producer_may_read_a_source_while_it_makes_its_stream():
    class Query:
        def __arrow_c_stream__(self):
            # pyarrow lets the GIL go for this, inside our call.
            return pa.table(rangeio.Source("a.avro", columns=["id"])).__arrow_c_stream__()

    save("a.avro", orders(range(900), True))
    assert rangeio.write(Query(), "b.avro").records == 900


def test_a_filter_adds_no_column_to_a_pandas_frame():
    filtered = pd.DataFrame({"id": range(4), "name": list("abcd")}).iloc[[0, 1, 3]]
    for frame in (filtered, filtered.set_index("name")):
        rangeio.write(frame, "out.avro")
        assert rangeio.read("out.avro").to_pydict() == {"id": [0, 1, 3], "name": ["a", "b", "d"]}
