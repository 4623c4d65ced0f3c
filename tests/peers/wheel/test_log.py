"""The decoder and the log, with Confluent's client on the other side."""

import datetime
import gc
import io
import itertools
import json
import operator
import pickle
import queue
import warnings
from concurrent.futures import ThreadPoolExecutor

import fastavro
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rangeio
import servers
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from conftest import orders, save, schema
from rangeio.log import Log

ID = {"type": "record", "name": "R", "fields": [{"name": "id", "type": "long"}]}


@pytest.fixture
def log():
    with Log("rangeio.db") as log:
        log.create_topic("orders", partitions=2)
        log.create_subscription("billing", "orders")
        yield log


def test_a_registrys_messages_in_a_list_and_on_kafka():
    with servers.broker() as broker, servers.apicurio() as url:
        client, context = SchemaRegistryClient({"url": url}), SerializationContext("orders", MessageField.VALUE)
        settings = {"subject.name.strategy.type": "TOPIC"}
        newer = schema(True)
        newer["fields"][-1]["default"] = None
        versions = [AvroSerializer(client, json.dumps(one), conf=settings) for one in (schema(False), newer)]
        rows = orders(range(200), True)
        payloads = [versions[row["id"] % 2](row, context) for row in rows]
        expected = [
            row | {"token": str(row["token"]), "coupon": row["coupon"] if row["id"] % 2 else None} for row in rows
        ]
        assert rangeio.Decoder(schema_registry=url).decode(payloads).to_pylist() == expected

        with Log(f"kafka://{broker}", request_timeout=120, kafka={"client.id": "test"}) as log:
            log.create_topic("orders", 1)
            log.create_subscription("billing", "orders")
            producer = Producer({"bootstrap.servers": broker})
            for payload in payloads:
                producer.produce("orders", payload)
            assert producer.flush(120) == 0
            with log.subscriber("billing", decode=True, schema_registry=url) as subscriber:
                assert pa.Table.from_batches(subscriber.batches()).to_pylist() == expected
                subscriber.commit()
            assert log.status("billing") == [rangeio.log.PartitionStatus(0, 0, 200, 200, 0)]


def test_every_kind_of_payloads():
    decoder, payloads = rangeio.Decoder(writer_schema=ID, framing="bare"), [b"\x02", None, b"\x04"]
    buffers = [bytearray(b"\x02"), None, memoryview(b"\x04")]
    arrays = [
        pa.array(payloads),
        pa.chunked_array([payloads[:2], payloads[2:]]),
        pl.Series(payloads),
        pd.Series(payloads),
    ]
    for given in [payloads, iter(payloads), buffers, *arrays]:
        assert decoder.decode(given)["id"].to_pylist() == [1, None, 2]
    assert decoder.decode([]).schema == decoder.schema
    for wrong, words in [(b"\x02", "list of payloads"), ([b"\x02", "text"], "payload 1")]:
        with pytest.raises(TypeError, match=words):
            decoder.decode(wrong)


@pytest.mark.parametrize("lengths", [[300] * 5000, [0, 3, 511, 512, 513, 3, 2 << 20, 3] * 3], ids=["many", "mixed"])
def test_payloads_of_any_size_keep_their_order(lengths):
    values = [None if index % 7 == 3 else str(index).ljust(length, "x") for index, length in enumerate(lengths)]
    payloads = []
    for value, kind in zip(values, itertools.cycle([bytes, bytes, bytearray, type("Own", (bytes,), {})])):
        fastavro.schemaless_writer(encoded := io.BytesIO(), "string", value or "")
        payloads.append(value and kind(encoded.getvalue()))
    assert rangeio.Decoder(writer_schema='"string"', framing="bare").decode(payloads)["value"].to_pylist() == values


def test_a_bad_payload_is_raised_or_listed():
    options, payloads = {"writer_schema": fastavro.parse_schema(ID), "framing": "bare"}, [b"\x02", b"\x02\x02"]
    with pytest.raises(rangeio.DamagedError) as raised:
        rangeio.Decoder(**options).decode(payloads)
    decoder = rangeio.Decoder(**options, on_damage="skip")
    with pytest.warns(rangeio.DamageWarning):
        assert len(decoder.decode(payloads)) == 1
    assert [lost.start for lost in decoder.damage] == [raised.value.offset] == [1]
    assert "secret" not in repr(rangeio.Decoder(schema_registry="http://127.0.0.1:1", schema_registry_token="secret"))


def test_write_read_add_uuids_and_deduplicate(log):
    then = datetime.datetime(1969, 7, 20, 20, 17, 0, 5, tzinfo=datetime.UTC)
    with log.publisher("orders", add_uuids=True) as publisher:
        publisher.publish("tea", key="7", attributes={"tags": ["a", b"\xff"], "by": "ann"}, event_time=then)
        publisher.publish(None, key=b"7")
        with pytest.raises(ValueError, match="zone"):
            publisher.publish(b"", event_time=datetime.datetime(2026, 1, 1))
    with log.subscriber("billing") as subscriber:
        tea, tombstone = subscriber
    assert (tea.data, tea.key, tea.event_time, tombstone.data, tombstone.offset) == (b"tea", b"7", then, None, 1)
    assert (tea.attributes["tags"], tea.attributes["by"], len(tea.attributes)) == ([b"a", b"\xff"], [b"ann"], 3)
    assert tea.publish_time > then and "data=b'tea'" in repr(tea)
    parts = operator.attrgetter("data", "key", "attributes", "event_time", "publish_time", "partition", "offset")
    assert list(map(parts, pickle.loads(pickle.dumps([tea, tombstone])))) == [parts(tea), parts(tombstone)]

    with log.publisher("orders") as publisher:
        publisher.publish(tea.data, key=tea.key, attributes=tea.attributes)
    with pytest.raises(rangeio.InvalidArgumentError, match="closed"):
        publisher.publish(b"late")
    assert [message.offset for message in log.subscriber("billing", deduplicate=True)] == [0, 1]


def test_a_commit_covers_only_what_was_handed_over(log):
    with log.publisher("orders") as publisher:
        for number in range(100):
            publisher.publish(str(number))
    seen = []
    for _ in range(4):
        with log.subscriber("billing") as subscriber:
            seen += [int(message.data) for _, message in zip(range(30), subscriber, strict=False)]
            subscriber.commit()
    assert sorted(seen) == list(range(100))
    with log.subscriber("billing", from_="beginning") as subscriber:
        next(subscriber)
        subscriber.seek("end")
        assert subscriber.poll(0) is None


def test_a_publisher_that_is_forgotten_is_flushed(log):
    log.publisher("orders", batch_delay=datetime.timedelta(minutes=1)).publish(b"kept")
    gc.collect()
    assert [message.data for message in log.subscriber("billing")] == [b"kept"]


def test_another_thread_commits_and_drains_a_follower(log):
    seen = queue.Queue()
    with ThreadPoolExecutor(1) as pool, log.subscriber("billing", follow=True) as subscriber:
        assert subscriber.poll(0.01) is None
        reading = pool.submit(lambda: [seen.put(message.data) for message in subscriber])
        with log.publisher("orders") as publisher:
            publisher.publish(b"tea")
        assert seen.get(timeout=60) == b"tea"
        subscriber.commit()
        assert not reading.done() and sum(status.cursor for status in log.status("billing")) == 1
        subscriber.drain()
        assert len(reading.result(60)) == 1


def test_files_to_batches_and_back(log):
    rows = save("a.avro", orders(range(2500), True))
    with log.publisher("orders") as publisher:
        assert [publisher.import_records(rangeio.Source("a.avro"), key="id") for _ in range(2)] == [2500] * 2
    with log.subscriber("billing", decode=True, deduplicate=True, message_columns=["key"]) as subscriber:
        table = pa.Table.from_batches(subscriber.batches()).sort_by("id")
    assert table["_key"].to_pylist() == [b"%d" % number for number in range(2500)]
    with log.subscriber("billing", decode=True, deduplicate=True) as subscriber:
        assert subscriber.export("archive", codec="zstd").messages == 2500
    assert sorted(rangeio.Source("archive").records(), key=lambda row: row["id"]) == rows


def test_a_warning_that_raises_loses_no_batch(log):
    with log.publisher("orders") as publisher:
        for payload in (b"\x02", b"junk"):
            publisher.publish(payload, key="one partition")
    with log.subscriber("billing", decode=True, writer_schema=ID, framing="bare", on_damage="skip") as subscriber:
        with warnings.catch_warnings(action="error"), pytest.raises(rangeio.DamageWarning):
            next(subscriber.batches())
        with pytest.warns(rangeio.DamageWarning):
            assert [batch.to_pylist() for batch in subscriber.batches()] == [[{"id": 1}]]
        assert [lost.start for lost in subscriber.damage] == [1]


def test_a_seek_leaves_the_limit_to_messages_that_are_handed_over(log):
    with log.publisher("orders") as publisher:
        for number in range(10):
            publisher.publish(str(number), key="one partition")
    with log.subscriber("billing", limit=5) as subscriber:
        subscriber.seek(5, next(subscriber).partition)
        assert [message.offset for message in subscriber] == [5, 6, 7, 8]


def test_a_list_with_a_types_name_is_a_union():
    decoder = rangeio.Decoder(writer_schema=["null", "long"], framing="bare")
    assert decoder.decode([b"\x00", b"\x02\x04"]).to_pydict() == {"value": [None, 2]}
