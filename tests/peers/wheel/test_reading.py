"""Files into pyarrow, pandas, polars and DuckDB."""

import datetime
import gzip
import io
import os
import threading
from pathlib import Path

import duckdb
import fastavro
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rangeio
from conftest import DAYS, orders, save, schema
from polars.testing import assert_frame_equal


def plain(rows):
    return [row | {"token": str(row["token"])} for row in rows]


def ordered(rows):
    return sorted(rows, key=lambda row: row["id"])


def test_a_lake_has_merged_schemas_and_partition_columns(lake):
    assert ordered(rangeio.read("lake/").to_pylist()) == plain(lake)
    assert rangeio.read(Path("lake"), columns=["total", "day"]).column_names == ["total", "day"]
    assert "day" not in rangeio.read("lake/", partition_columns=False).column_names
    assert rangeio.read("lake/", columns=[]).num_rows == len(lake)


@pytest.mark.parametrize("threads", [None, 3])
def test_every_kind_of_location(threads):
    rows = plain(save("a b.avro", orders(range(30_000), True)))
    data = Path("a b.avro").read_bytes()
    Path("a.gz").write_bytes(gzip.compress(data, 1))
    with open("a b.avro", "rb") as file, gzip.open("a.gz") as zipped:
        for location in ["a b.avro", Path("a b.avro"), ["a *.avro"], data, memoryview(data), file, zipped]:
            source = rangeio.Source(location, threads=threads)
            assert source.read().to_pylist()[::100] == rows[::100]
            # polars holds the GIL while it reads a stream.
            assert pl.DataFrame(source)["id"].to_list() == list(range(30_000))
    assert rangeio.read(["a b.avro", Path("a b.avro")]).num_rows == 60_000


def test_a_pipe_is_read_once():
    save("a.avro", orders(range(5000), True))
    out, into = os.pipe()

    def feed():
        with open(into, "wb") as file:
            file.write(Path("a.avro").read_bytes())

    threading.Thread(target=feed).start()
    with open(out, "rb") as file:
        source = rangeio.Source(file)
        assert duckdb.connect().sql("select count(id) from source").fetchall()[0] == (5000,)
        with pytest.raises(rangeio.InvalidArgumentError, match="only once"):
            source.read()


def test_a_source_is_lazy_and_can_be_scanned_again(lake):
    with pytest.raises(FileNotFoundError):
        rangeio.Source("absent/").read()
    source, database = rangeio.Source("lake/"), duckdb.connect()
    sums = {day: sum(row["total"] for row in lake if row["day"] == day) for day in DAYS}
    assert dict(database.sql("select day, sum(total) from source group by 1").fetchall()) == sums
    assert database.sql("select count(*) from source a join source b using (id)").fetchall()[0] == (len(lake),)
    assert database.sql("select count(*) from source where region = 'eu'").fetchall()[0] == (len(lake) // 3,)
    assert pa.table(source) == source.read() == pa.Table.from_batches(source.batches())
    assert pa.schema(source) == source.schema == source.read().schema
    assert len(pd.DataFrame.from_arrow(source)) == pl.DataFrame(source).height == len(lake)


def test_a_reader_schema_in_each_form():
    save("a.avro", orders(range(3), False), False)
    wanted = {"type": "record", "name": "Order", "fields": [{"name": "count", "type": "double"}]}
    Path("wanted.avsc").write_text(str(wanted).replace("'", '"'), encoding="utf-16")
    for form in [wanted, str(wanted).replace("'", '"'), "wanted.avsc", Path("wanted.avsc")]:
        assert rangeio.Source("a.avro", schema=form).schema == pa.schema([pa.field("count", pa.float64(), False)])
    assert rangeio.Source("a.avro").avro_schema["fields"][0] == schema(False)["fields"][0]


QUERIES = {
    "all": lambda frame: frame,
    "columns": lambda frame: frame.select("day", "address", "id"),
    "count": lambda frame: frame.select(pl.len()),
    "head": lambda frame: frame.head(700).select("id"),
    "nothing": lambda frame: frame.head(0),
    "head, then filter": lambda frame: frame.head(2000).filter(pl.col("day") == DAYS[1]),
    "filter, then head": lambda frame: frame.filter(pl.col("day") == DAYS[1]).head(5),
    "null partition": lambda frame: frame.filter(pl.col("region").is_null()).select("id"),
    "not equal": lambda frame: frame.filter(pl.col("region") != "eu").select(pl.len()),
    "either": lambda frame: frame.filter((pl.col("region") == "eu") | (pl.col("count") > 6)).select("id"),
    "no file": lambda frame: frame.filter(pl.col("day") > datetime.date(2030, 1, 1)),
    "aggregate": lambda frame: frame.filter(pl.col("day") == pl.col("day").max()).select("id"),
    "enum": lambda frame: frame.group_by(pl.col("state").cast(str)).len().sort("state"),
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_a_lazy_query_gives_what_an_eager_one_does(lake, query, engine):
    expected = query(pl.DataFrame(rangeio.Source("lake/")).lazy()).collect()
    assert_frame_equal(query(rangeio.scan_polars("lake/")).collect(engine=engine), expected)


def test_polars_reads_only_the_files_rows_and_columns_that_it_needs(lake):
    lazy = rangeio.scan_polars("lake/", threads=1)
    lazy.collect_schema()
    for path in Path("lake").glob(f"day={DAYS[2]}/*/*"):
        path.unlink()
    with pytest.raises(Exception, match=f"day={DAYS[2]}"):
        lazy.collect()
    assert lazy.head(10).collect().height == 10
    wanted = (pl.col("day") < DAYS[2]) & (pl.col("count") > 3) & pl.col("region").is_in(["us/west"])
    ids = [row["id"] for row in lake if row["day"] < DAYS[2] and row["count"] > 3 and row["region"] == "us/west"]
    assert lazy.filter(wanted).select("id").collect()["id"].to_list() == ids

    fields = [{"name": "id", "type": "long"}, {"name": "at", "type": {"type": "int", "logicalType": "time-millis"}}]
    stored, table = {"type": "record", "name": "R", "fields": fields}, io.BytesIO()
    fastavro.writer(table, stored, [{"id": 1, "at": -5}])
    assert rangeio.scan_polars(table).select("id").collect().item() == 1
    with pytest.raises(Exception, match="field at"):
        rangeio.scan_polars(table).collect()


def test_a_field_wins_over_a_folder_in_a_filter():
    save("lake/id=7/a.avro", orders(range(3), True))
    assert rangeio.scan_polars("lake/").filter(pl.col("id") == 2).collect().height == 1


def test_polars_keeps_a_nested_selection_and_positions(lake):
    lazy = rangeio.scan_polars("lake/", columns=["id", "address.city", "day"], position_columns=True)
    assert lazy.select("_record_index", "address").collect().schema["address"] == pl.Struct({"city": pl.String})
    assert lazy.select("_file").unique().collect().height == 18


def test_repr(lake):
    shown = repr(rangeio.Source("lake/"))
    assert "18 files" in shown and "\n    city: string\n" in shown and "day: " in shown
    assert "absent" in repr(rangeio.Source("absent"))
    remote = repr(rangeio.Source("http://127.0.0.1:1/a.avro?token=secret"))
    assert "not opened yet" in remote and "secret" not in remote
