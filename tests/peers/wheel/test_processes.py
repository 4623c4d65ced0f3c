"""Pieces in other processes: pools, forks after the use of an object store, and a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import boto3
import duckdb
import pyarrow as pa
import pytest
import rangeio
from conftest import orders, save
from distributed import Client, LocalCluster, get_worker
from moto.server import ThreadedMotoServer

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


@pytest.fixture
def bucket(lake):
    """Copies the lake to s3://bucket/lake/, and gives the options to reach it."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url, keys = f"http://127.0.0.1:{server.get_host_and_port()[1]}", {"aws_access_key_id": "key"}
    keys["aws_secret_access_key"] = "very-secret"
    client = boto3.client("s3", endpoint_url=url, region_name="us-east-1", **keys)
    client.create_bucket(Bucket="bucket")
    for path in Path("lake").rglob("*.avro"):
        client.put_object(Bucket="bucket", Key=str(path), Body=path.read_bytes())
    yield keys | {"aws_endpoint_url": url, "aws_region": "us-east-1"}
    server.stop()


def in_a_fork(work):
    child = FORK.Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_pieces_share_a_schema_and_hold_each_record_once(lake, bucket, method):
    source = rangeio.Source("s3://bucket/lake/", min_bundle_size=1, **bucket)
    assert duckdb.connect().sql("select count(id) from source").fetchall()[0] == (len(lake),)
    pieces = source.split(8 << 10)
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert pa.concat_tables(pool.map(rangeio.Source.read, pieces)).to_pylist() == source.read().to_pylist()
    assert len(pieces) > len(source.files) and "very-secret" not in pieces[0].descriptor() + repr(pieces[0])
    assert rangeio.Source.from_descriptor(pieces[0].descriptor(), **bucket).read() == pieces[0].read()


def test_a_child_uses_what_its_parent_has_opened(lake, bucket):
    source = rangeio.Source("s3://bucket/lake/", threads=2, **bucket)
    begun = source.batches()
    count = len(next(begun))

    def work():
        nonlocal begun
        assert source.read().num_rows == len(list(source.records())) == len(lake)
        rangeio.write(source, "s3://bucket/copy.avro", **bucket)
        with pytest.raises(rangeio.InvalidArgumentError, match="fork"):
            next(begun)
        del begun

    in_a_fork(work)
    assert count + sum(map(len, begun)) == rangeio.read("s3://bucket/copy.avro", **bucket).num_rows == len(lake)


@pytest.mark.parametrize("pause", [0, 0.2], ids=["working", "waiting"])
def test_a_child_scans_although_its_parent_has_threads(pause):
    rows = 400_000
    rangeio.write(pa.table({"id": range(rows), "note": ["x" * 40] * rows}), "a.avro", codec="null")
    source = rangeio.Source("a.avro", threads=4, batch_rows=500)

    def begin_scans():
        scans = [source.batches() for _ in range(3)]
        counts = [len(next(scan)) for scan in scans]
        # They soon have as many batches ready as they may, and wait.
        time.sleep(pause)
        return (count + sum(map(len, scan)) for count, scan in zip(counts, scans, strict=True))

    def work():
        assert list(begin_scans()) == [rows] * 3

    for _ in range(3):
        totals = begin_scans()
        in_a_fork(work)
        assert list(totals) == [rows] * 3


def test_a_child_does_not_move_its_parents_file_object():
    rows = save("a.avro", orders(range(500), True))
    with open("a.avro", "rb") as file:
        source = rangeio.Source(file)
        assert source.read().num_rows == len(rows)

        def work():
            with pytest.raises(rangeio.InvalidArgumentError, match="fork"):
                source.read()
            assert rangeio.read(file.name).num_rows == len(rows)

        in_a_fork(work)
        assert source.read().num_rows == len(rows)


def test_a_child_leaves_its_parents_messages_alone():
    log, never_closed = rangeio.log.Log("log.db"), []
    log.create_topic("t", 1)
    log.create_subscription("s", "t")
    with log.publisher("t", batch_delay=60) as publisher:
        publisher.publish("parent")

        def work():
            publisher.close()
            never_closed.append(rangeio.log.Log("log.db").publisher("t", batch_delay=60))
            never_closed[0].publish("child")

        in_a_fork(work)
    assert [message.data for message in log.subscriber("s")] == [b"child", b"parent"]


def test_pieces_of_bytes_can_be_pickled():
    save("a.avro", orders(range(3000), True))
    pieces = rangeio.Source(Path("a.avro").read_bytes(), columns=["id"], min_bundle_size=1).split("20KB")
    rows = [row for piece in pickle.loads(pickle.dumps(pieces)) for row in piece.records()]
    assert len(pieces) > 2 and rows == [{"id": number} for number in range(3000)]


def test_a_file_object_stays_in_its_process():
    save("a.avro", orders(range(3), True))
    with open("a.avro", "rb") as file:
        for send in (rangeio.read_dask, lambda source: pickle.dumps(source.split(1 << 20))):
            with pytest.raises(TypeError, match="file object"):
                send(rangeio.Source(file))


def test_a_refusal_is_a_permission_error():
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_error(403)

        do_HEAD = do_GET

    seen = []
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        source = rangeio.Source(f"http://127.0.0.1:{server.server_port}/a.avro?signature=secret")
        try:
            with pytest.raises(PermissionError) as raised:
                source.read()
        finally:
            server.shutdown()
    assert "secret" not in str(raised.value) and seen[0].endswith("?signature=secret")


def test_dask_has_one_set_of_types(lake):
    frame = rangeio.read_dask("lake/", piece_bytes=8 << 10, min_bundle_size=1)
    whole = frame.compute(scheduler="sync")
    assert frame.npartitions > 18 and sorted(whole["id"]) == list(range(len(lake)))
    assert list(map(str, frame.dtypes)) == list(map(str, whole.dtypes))
    counts = frame.groupby("state", observed=True)["count"].sum().compute(scheduler="sync").to_dict()
    assert counts == {state: sum(row["count"] for row in lake if row["state"] == state) for state in ("OPEN", "PAID")}
    assert len(frame) == len(lake) and len(rangeio.read_dask("lake/none*", empty_match="allow").compute()) == 0


def test_dask_loses_no_record_with_a_worker(lake):
    mark = Path("killed").absolute()

    def die_once(part):
        if (part["id"] == len(lake) // 2).any() and not mark.exists():
            mark.write_text(get_worker().address)
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    frame = rangeio.read_dask("lake/", piece_bytes=8 << 10, min_bundle_size=1)[["id", "day"]]
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        whole = frame.map_partitions(die_once, meta=frame).compute()
        assert mark.read_text() not in client.nthreads()
    assert sorted(zip(whole["id"], whole["day"], strict=True)) == [(row["id"], row["day"]) for row in lake]
