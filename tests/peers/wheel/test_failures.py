"""Errors, damage and Ctrl-C."""

import errno
import io
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rangeio
from conftest import orders, save

CONSUMERS = {
    "read": lambda source: source.read().num_rows,
    "batches": lambda source: sum(map(len, source.batches())),
    "records": lambda source: len(list(source.records())),
    "write": lambda source: rangeio.write(source, io.BytesIO()).records,
    "pyarrow": lambda source: pa.table(source).num_rows,
    "pandas": lambda source: len(pd.DataFrame.from_arrow(source)),
    "polars": lambda source: pl.DataFrame(source).height,
    "lazy polars": lambda source: rangeio.scan_polars(source).collect().height,
    "duckdb": lambda source: duckdb.connect().sql("select count(id) from source").fetchall()[0][0],
    "dask": lambda source: len(rangeio.read_dask(source).compute(scheduler="sync")),
}


@pytest.fixture
def damaged():
    save("a.avro", orders(range(5000), True))
    data = bytearray(Path("a.avro").read_bytes())
    data[len(data) * 3 // 4] ^= 0xFF
    Path("a.avro").write_bytes(data)
    return len(data) * 3 // 4


@pytest.mark.parametrize("name", CONSUMERS)
def test_a_failure_in_mid_stream_raises(damaged, name):
    is_ours = name in ("read", "batches", "records", "write", "dask")
    with pytest.raises(rangeio.DamagedError if is_ours else Exception, match="a.avro: block at offset"):
        CONSUMERS[name](rangeio.Source("a.avro", batch_rows=100))


@pytest.mark.parametrize("name", CONSUMERS)
def test_skipped_damage_warns(damaged, name):
    source = rangeio.Source("a.avro", on_damage="skip")
    with pytest.warns(rangeio.DamageWarning, match="are lost") as warned:
        assert 4000 < CONSUMERS[name](source) < 5000
    [[lost]] = [one.message.damage for one in warned if one.category is rangeio.DamageWarning]
    assert lost.start <= damaged < lost.end and isinstance(lost.cause, rangeio.DamagedError)
    assert name == "dask" or source.damage == [lost]
    with warnings.catch_warnings(action="error"), pytest.raises(Exception, match="are lost"):
        CONSUMERS[name](source)


def test_errors_have_a_place_and_survive_a_pickle(damaged):
    with pytest.raises(rangeio.DamagedError) as raised:
        rangeio.read("a.avro")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.path, copy.offset, str(copy)) == ("a.avro", raised.value.offset, str(raised.value))
    assert 0 < copy.offset <= damaged

    with pytest.raises(FileNotFoundError, match="absent.avro") as raised:
        rangeio.read("absent.avro")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.errno, copy.filename, str(copy)) == (errno.ENOENT, "absent.avro", str(raised.value))
    with pytest.raises(OSError, match="space") as raised:
        rangeio.write(pa.table({"id": [1]}), "/dev/full")
    assert raised.value.errno == errno.ENOSPC


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: rangeio.read(b"PAR1" * 9), rangeio.NotAvroError, "Parquet|Avro"),
        (lambda: rangeio.read("a.avro", colums=["id"]), rangeio.InvalidArgumentError, "columns"),
        (lambda: rangeio.read("a.avro", threads=0), ValueError, "threads"),
        (lambda: rangeio.read("a.avro", columns=["di"]), rangeio.SchemaMismatchError, "di"),
        (lambda: rangeio.read("a.avro", schema="{"), rangeio.InvalidSchemaError, "schema"),
        (lambda: rangeio.read("a.avro", max_block_bytes=9), rangeio.LimitError, "max_block_bytes"),
        (lambda: rangeio.read(io.StringIO()), TypeError, '"rb"'),
        (lambda: rangeio.read(7), TypeError, "int"),
        (lambda: rangeio.scan_polars(rangeio.Source("a.avro"), threads=1), TypeError, "options"),
    ],
)
def test_each_mistake_is_named(call, kind, words):
    save("a.avro", orders(range(5), True))
    with pytest.raises(kind, match=words):
        call()


def test_a_file_objects_own_exception_comes_back():
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() > 0:
                raise KeyError("mine")
            return super().read(min(size, 2000))

    save("a.avro", orders(range(5000), True))
    with pytest.raises(KeyError, match="mine"):
        rangeio.read(Failing(Path("a.avro").read_bytes()))


WAITS = {
    "listing": "rangeio.read(url + '/a.avro')",
    "block": "rangeio.read('pipe')",
    "records": "list(rangeio.Source('pipe').records())",
    # pyarrow can only raise an error of its own, and the interrupt must follow it.
    "stream": "try: pyarrow.table(rangeio.Source('pipe'))\nexcept OSError: time.sleep(0)",
    "write": "rangeio.write(rangeio.Source('pipe'), 'out.avro')",
    "registry": "rangeio.Decoder(schema_registry=url).decode([bytes(6)])",
    "subscriber": "next(follower)",
}


@pytest.mark.parametrize("name", WAITS)
def test_a_wait_frees_the_gil_and_ends_at_ctrl_c(name):
    """The signal comes from a Python thread, which could not run if the GIL were held.

    pandas is imported first, or the signal would arrive while pyarrow imports it.
    """
    save("a.avro", orders(range(5), True))
    os.mkfifo("pipe")
    with open("pipe", "r+b", buffering=0) as pipe, socket.create_server(("127.0.0.1", 0)) as silent:
        pipe.write(Path("a.avro").read_bytes()[:-20])
        program = f"""
import os, signal, threading, time, pandas, pyarrow, rangeio
url, log = 'http://127.0.0.1:{silent.getsockname()[1]}', rangeio.log.Log('log.db')
log.create_topic('t', 1)
log.create_subscription('s', 't')
follower = log.subscriber('s', follow=True)
threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
{WAITS[name]}
"""
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=25, check=False)
    assert done.returncode == -signal.SIGINT and "KeyboardInterrupt" in done.stderr, done.stderr
    assert not list(Path().glob("*out.avro*"))


def test_threads_share_a_source(lake):
    source, counts = rangeio.Source("lake/"), []
    threads = [threading.Thread(target=lambda: counts.append(source.read().num_rows)) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert counts == [len(lake)] * 4


def test_the_interpreter_exits_while_another_library_reads_ahead():
    save("a.avro", orders(range(5000), True))
    program = """
import pyarrow, pyarrow.dataset, rangeio
stream = pyarrow.RecordBatchReader.from_stream(rangeio.Source("a.avro", batch_rows=1))
pyarrow.dataset.Scanner.from_batches(stream).head(1)
"""
    for _ in range(5):
        subprocess.run([sys.executable, "-c", program], timeout=60, check=True)
