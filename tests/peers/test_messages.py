"""Avro messages, with Confluent's client on the other side, a real broker and a real registry."""

import base64
import io
import itertools
import json
import signal
import ssl
import subprocess
import time
import uuid
from pathlib import Path

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import servers
import trustme
from confluent_kafka import Consumer, Producer
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from conftest import orders, save, schema
from tools import COMMAND, ROOT, by_fastavro, by_java, rangeio

NUMBERS = itertools.count()
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}
KEY = json.dumps({"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]})


class Topic:
    """Confluent's client reaches an embedded log through `log write` and `log read`."""

    def __init__(self, broker, registry, partitions=1):
        self.name, self.broker, self.url = f"orders-{next(NUMBERS)}", broker, registry
        self.log = f"kafka://{broker}" if broker else "rangeio.db"
        self.client = SchemaRegistryClient({"url": registry})
        self.run(f"create TOPIC --partitions {partitions} --subscription TOPIC-archive --request-timeout 120")

    def words(self, line):
        return f"log {line} --log {self.log}".replace("TOPIC", self.name).replace("URL", self.url)

    def run(self, line, status=0, **environment):
        return rangeio(self.words(line), status, **environment)

    def lines(self, line, status=0, **environment):
        return [json.loads(one) for one in self.run(line, status, **environment).stdout.splitlines()]

    def output(self, line):
        return subprocess.run([COMMAND, *self.words(line).split()], env={}, capture_output=True, check=True).stdout

    def serializer(self, text, field=MessageField.VALUE, **settings):
        own = AvroSerializer(self.client, text, conf=BY_TOPIC | settings)
        return lambda value, headers=None: own(value, SerializationContext(self.name, field, headers))

    def produce(self, messages):
        """Each is a key, a value and perhaps headers."""
        messages = [(key, value, dict(*headers)) for key, value, *headers in messages]
        if self.broker:
            producer = Producer({"bootstrap.servers": self.broker})
            for key, value, headers in messages:
                producer.produce(self.name, value, key, headers=headers)
            assert producer.flush(120) == 0
            return

        def shown(data):
            return None if data is None else {"base64": base64.b64encode(data).decode()}

        lines = (
            json.dumps(
                {"key": shown(key), "data": shown(value), "attributes": {n: shown(v) for n, v in headers.items()}}
            )
            for key, value, headers in messages
        )
        subprocess.run([COMMAND, *self.words("write TOPIC").split()], input="\n".join(lines).encode(), check=True)

    def consume(self, count):
        if self.broker:
            consumer = Consumer(
                {"bootstrap.servers": self.broker, "group.id": self.name, "auto.offset.reset": "earliest"}
            )
            consumer.subscribe([self.name])
            values = [message.value() for message in consumer.consume(count, 120)]
            consumer.close()
        else:
            data = (line["data"] for line in self.lines("read --topic TOPIC"))
            values = [one.encode() if isinstance(one, str) else base64.b64decode(one["base64"]) for one in data]
        deserializer = AvroDeserializer(self.client, conf=BY_TOPIC)
        return [deserializer(value, SerializationContext(self.name, MessageField.VALUE)) for value in values]

    def produce_orders(self, count):
        """Of two versions in turn. Gives the rows under the newer one."""
        newer = schema(True)
        newer["fields"][-1]["default"] = None
        writers = [self.serializer(json.dumps(one)) for one in (schema(False), newer)]
        rows, key = orders(range(count), True), self.serializer(KEY, MessageField.KEY)
        self.produce((key({"id": row["id"]}), writers[row["id"] % 2](row)) for row in rows)
        return [row if row["id"] % 2 else row | {"coupon": None} for row in rows]


@pytest.fixture(scope="module")
def broker():
    with servers.broker() as address:
        yield address


@pytest.fixture(scope="module")
def registry(broker):
    """The broker starts meanwhile."""
    with servers.apicurio() as url:
        yield url


@pytest.fixture(params=["embedded", "kafka"])
def topic(request, broker, registry):
    return Topic(broker if request.param == "kafka" else None, registry)


@pytest.fixture
def front(registry):
    with servers.Front(registry) as server:
        yield server


def plain(rows):
    return [row | {"token": uuid.UUID(str(row["token"]))} for row in rows]


def test_imported_records_are_read_back(topic):
    trips = ROOT / "examples/trips.avro"
    topic.run(f"import {trips} TOPIC")
    schemas = f"--writer-schemas {trips}" if topic.broker else ""
    expected = [json.loads(line) for line in rangeio(f"cat {trips} --limit 3").stdout.splitlines()]
    assert [line["data"] for line in topic.lines(f"read --topic TOPIC --decode --limit 3 {schemas}")] == expected


def test_confluents_messages_in_every_format(topic):
    rows, read = topic.produce_orders(500), "read --topic TOPIC --decode --schema-registry URL"
    assert plain(pa.ipc.open_stream(topic.output(f"{read} --format arrow")).read_all().to_pylist()) == rows
    table = pq.read_table(io.BytesIO(topic.output(f"{read} --format parquet --decode-keys --message-columns offset")))
    assert plain(table.to_pylist()) == [row | {"_key": {"id": row["id"]}, "_offset": row["id"]} for row in rows]
    Path("a.csv").write_bytes(topic.output(f"{read} --format csv --columns id,coupon"))
    assert duckdb.connect().sql("from 'a.csv'").fetchall() == [(row["id"], row["coupon"]) for row in rows]
    Path("a.avro").write_bytes(topic.output(f"{read} --format avro"))
    assert plain(by_fastavro("a.avro")) == rows
    shown = topic.run(f"{read} --format table --limit 2", COLUMNS="200").stdout.splitlines()
    assert len(shown) == 6 and "coupon" in shown[1] and str(rows[1]["total"]) in shown[4]
    [first] = topic.lines(f"{read} --decode-keys --limit 1")
    assert first["key"] == {"id": 0} and "coupon" not in first["data"]


def test_an_export_that_follows_becomes_parquet(topic):
    rows = topic.produce_orders(300)
    line = "export TOPIC-archive lake/ --decode --schema-registry URL --follow --file-delay 0.3"
    with subprocess.Popen([COMMAND, *topic.words(line).split()], env={}, stdout=subprocess.PIPE) as export:
        topic.produce([(b"gone", None)])
        deadline = time.monotonic() + 120
        while not list(Path("lake").glob("_tombstones/*.avro")) and time.monotonic() < deadline:
            time.sleep(0.05)
        export.send_signal(signal.SIGTERM)
        assert json.load(export.stdout).items() >= {"messages": 301, "tombstones": 1}.items()
    assert export.returncode == 0
    parts = sorted(Path("lake").glob("*.avro"))
    assert len(parts) < 7 and len(by_java(*parts)) == 300
    assert [one["key"] for one in by_fastavro(*Path("lake").glob("_tombstones/*.avro"))] == [b"gone"]
    rangeio("convert lake/ -o all.parquet")
    assert plain(pq.read_table("all.parquet").sort_by("id").to_pylist()) == rows


def test_confluents_deserializer_reads_an_import(topic):
    rows = save("lake/a.avro", orders(range(200), False), False) + save("lake/b.avro", orders(range(200, 400), True))
    for _ in range(2):
        topic.run("import lake/ TOPIC --format confluent --schema-registry URL")
    assert plain(topic.consume(800)) == rows * 2
    assert topic.client.get_versions(f"{topic.name}-value") == [1, 2]

    topic.client.set_compatibility(f"{topic.name}-value", "BACKWARD")
    refused = topic.run(f"import {ROOT}/examples/trips.avro TOPIC --format confluent --schema-registry URL", 1)
    assert f"subject {topic.name}-value" in refused.stderr and "409" in refused.stderr


def test_guids_in_headers_and_in_payloads(topic, front):
    topic.url, topic.client = front.url, SchemaRegistryClient({"url": front.url})
    headers = {}
    bare = topic.serializer(KEY, **{"schema.id.serializer": header_schema_id_serializer})({"id": 7}, headers)
    topic.produce([(None, bare, headers), (None, headers["__value_schema_id"] + bare)])
    assert [line["data"] for line in topic.lines("read --topic TOPIC --decode --schema-registry URL")] == [
        {"id": 7}
    ] * 2
    assert sum("/guids/" in path for path, _ in front.seen) == 1


def test_keys_are_looked_up_in_the_subjects_context(registry, front):
    topic = Topic(None, registry)
    topic.produce([(topic.serializer(KEY, MessageField.KEY)({"id": 1}), topic.serializer(KEY)({"id": 2}))])
    topic.url, front.failures = front.url, [(200, {"schema": KEY})] * 2
    [line] = topic.lines("read --topic TOPIC --decode --decode-keys --schema-registry URL --subject :.test:orders")
    assert (line["key"], line["data"]) == ({"id": 1}, {"id": 2})
    assert [path.split("subject=")[1] for path, _ in front.seen] == [
        "%3A.test%3Aorders",
        f"%3A.test%3A{topic.name}-key",
    ]


def test_a_registry_without_guids_has_no_such_schema(registry):
    topic = Topic(None, registry)
    topic.produce([(None, b"\x01" + b"junk" * 5), (None, topic.serializer(KEY)({"id": 2}))])
    read = topic.run("read --topic TOPIC --decode --schema-registry URL --format csv --on-damage skip", 3)
    assert read.stdout == "id\n2\n" and "unknown schema" in read.stderr


def test_references_and_plain_bytes(registry):
    topic = Topic(None, registry)
    topic.client.register_schema("keys/shared", Schema(KEY))
    outer = json.dumps({"type": "record", "name": "Outer", "fields": [{"name": "key", "type": "Key"}]})
    write = topic.serializer(Schema(outer, references=[SchemaReference("Key", "keys/shared", 1)]))
    topic.produce([(topic.serializer('"bytes"', MessageField.KEY)(b"raw"), write({"key": {"id": 3}}))])
    [line] = topic.lines("read --topic TOPIC --decode --decode-keys --bytes text --schema-registry URL")
    assert (line["key"], line["data"]) == ("raw", {"key": {"id": 3}})
    topic.run("export TOPIC-archive lake --decode --schema-registry URL")
    assert by_java("lake/part-0000000001.avro") == [{"key": {"id": 3}}]

    blobs = Topic(None, registry)
    with open("blobs.avro", "wb") as file:
        fastavro.writer(file, "bytes", [b"x", b"\xff" * 200])
    blobs.run("import blobs.avro TOPIC --format confluent --schema-registry URL")
    assert blobs.consume(2) == [b"x", b"\xff" * 200]
    read = blobs.output("read --topic TOPIC --decode --schema-registry URL --format arrow")
    assert pa.ipc.open_stream(read).read_all()["value"].to_pylist() == [b"x", b"\xff" * 200]


def test_a_field_that_the_latest_version_lacks_is_not_lost(registry):
    topic, read = Topic(None, registry), "read --topic TOPIC --decode --schema-registry URL --format csv"
    wider = KEY.replace("}]", '}, {"name": "note", "type": "string"}]')
    topic.produce(
        [(None, topic.serializer(wider)({"id": 1, "note": "kept"})), (None, topic.serializer(KEY)({"id": 2}))]
    )
    assert "merge_schemas" in topic.run(read, 1).stderr
    assert topic.run(f"{read} --merge-schemas").stdout == "id,note\n1,kept\n2,\n"
    assert topic.run(f"{read} --columns id").stdout == "id\n1\n2\n"
    assert "has no subject absent" in topic.run(f"{read} --subject absent", 1).stderr


def test_only_the_registrys_own_word_makes_a_schema_unknown(front):
    topic = Topic(None, front.url)
    topic.produce([(None, topic.serializer(KEY)({"id": 1})), (None, b"\0\0\x0f\0\0\2")])
    read = "read TOPIC-archive --decode --on-damage skip --commit --schema-registry"
    for failure, words in [
        ((503, {"message": "busy"}), "attempts"),
        ((404, {"error_code": 404}), "not that of its API"),
        ((200, ["odd"]), "does not have"),
        ((302, {}), "redirect"),
    ]:
        front.failures[:] = [failure] * 100
        timeout = 5 if words == "attempts" else 60
        assert words in topic.run(f"{read} URL --schema-registry-timeout {timeout}", 1).stderr
    closed = f"http://127.0.0.1:{servers.free_port()}"
    assert "cannot be reached" in topic.run(f"{read} {closed} --schema-registry-timeout 3", 1).stderr
    assert topic.lines("status TOPIC-archive")[0]["cursor"] == 0

    front.failures[:] = [(429, {})]
    done = topic.run(f"{read} {closed},URL --schema-registry-timeout 60", 3)
    assert len(done.stdout.splitlines()) == 1 and "offset 1: unknown schema" in done.stderr
    assert topic.lines("status TOPIC-archive")[0]["cursor"] == 2


def test_logins_and_tls(registry):
    topic, authority, tls = Topic(None, registry), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    topic.produce([(None, topic.serializer(KEY)({"id": 1}))])
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("client").private_key_and_cert_chain_pem.write_to_path("me.pem")
    Path("token").write_text("hush-token\n")
    basic = "Basic " + base64.b64encode(b"ann:hush/@").decode()
    with servers.Front(registry, basic, tls) as front:
        read = "read --topic TOPIC --decode --schema-registry-identity me.pem --schema-registry"
        assert "schema_registry_ca" in topic.run(f"{read} {front.url}", 1).stderr
        read = read.replace("read", "read --schema-registry-ca ca.pem", 1)
        assert topic.lines(f"{read} {front.url} --schema-registry-login ${{env:LOGIN}}", LOGIN="ann:hush/@")
        assert topic.lines(f"{read} {front.url.replace('//', '//ann:hush%2F%40@')}")
        front.authorization, bearer = "Bearer hush-token", f"{front.url} --schema-registry-token ${{file:token}}"
        assert topic.lines(f"{read} {bearer} --schema-registry-headers target-sr-cluster=lsrc-1")
        assert front.seen[-1][1]["target-sr-cluster"] == "lsrc-1"

        front.failures[:] = [(422, {"message": "hush-token is odd"})]
        for flags, status in [
            (bearer, 1),
            (f"{front.url} --schema-registry-login ann:hush", 1),
            (front.url.replace("//", "//ann:hush@"), 1),
            (front.url.replace("//", "//ann:1/hush@"), 2),
            (f"{front.url} --schema-registry-login hush", 2),
        ]:
            assert "hush" not in topic.run(f"{read} {flags}", status).stderr
