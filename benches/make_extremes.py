"""Writes files at and past the default limits into a folder, and `index.json`, which describes each."""

import io
import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import fastavro

from generating import record
from make_data import SYNC

MILLION = 1_000_000


def long(value: int) -> bytes:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", value)
    return out.getvalue()


def sized(data: bytes) -> bytes:
    return long(len(data)) + data


def container(schema: str, stored: bytes, codec: bytes = b"null") -> bytes:
    """One record, in bytes that no writer would agree to make."""
    metadata = [b"avro.schema", schema.encode(), b"avro.codec", codec]
    return b"Obj\x01" + long(2) + b"".join(map(sized, metadata)) + long(0) + SYNC + long(1) + sized(stored) + SYNC


def column(type_: object) -> str:
    return json.dumps(record("Row", value=type_))


def deflated_zeroes(mebibytes: int) -> bytes:
    packer = zlib.compressobj(wbits=-15)
    return (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes + packer.flush()


def doubling(levels: int) -> str:
    schema = record("R0", value="int")
    for level in range(levels):
        schema = record(f"R{level + 1}", left=schema, right=f"R{level}")
    return json.dumps(schema)


def decimal(digits: int, scale: int) -> object:
    return {"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": scale}


def array(items: object) -> object:
    return {"type": "array", "items": items}


def extremes() -> Iterator[tuple[str, bytes]]:
    yield "one string of 300 MB", container(column("string"), sized(b"a" * 300 * MILLION))
    yield "a block that inflates to 4 GiB", container(column("bytes"), deflated_zeroes(4096), b"deflate")
    linked = json.dumps(record("Node", next=["null", "Node"]))
    yield "a linked list a million long", container(linked, long(1) * MILLION + long(0))
    nested = '{"type":"array","items":' * MILLION + '"int"' + "}" * MILLION
    yield "a schema nested a million deep", container(nested, long(0))
    yield "a schema that unfolds into 2^60 columns", container(doubling(60), long(0))
    yield "a union of 3.9 million branches", container(column([{"type": "int"}] * 3_900_000), long(0) * 2)
    yield "an array of five billion nulls", container(column(array("null")), long(5000 * MILLION) + long(0))
    yield "a decimal of 10 MB", container(column(decimal(30 * MILLION, 2)), sized(b"\x55" * 10 * MILLION))
    tiny = long(100_000) + sized(b"\x01") * 100_000 + long(0)
    yield "one record whose decimals print as 20 GB", container(column(array(decimal(200_000, 199_999))), tiny)
    yield "a length of 2^60", container(column("string"), long(1 << 60))


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    index = {}
    for number, (description, data) in enumerate(extremes()):
        (folder / f"{number}.avro").write_bytes(data)
        index[f"{number}.avro"] = description
    (folder / "index.json").write_text(json.dumps(index), encoding="utf-8")


if __name__ == "__main__":
    main()
