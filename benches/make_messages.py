"""Writes the basic shapes as messages in the single-object encoding, each after its length as four bytes.

Version 1 of a schema is the shape. Version 2 adds an optional field in the middle, and version 3 a field with a default
at the end. `SHAPE.messages` has only version 3, and `SHAPE-mixed.messages` the same rows in a random version each.
"""

import io
import json
import sys
from pathlib import Path
from random import Random

import fastavro
from fastavro.schema import fingerprint, to_parsing_canonical_form

from basic_shapes import SHAPES
from generating import Json, maybe

SHAPE_BYTES = 32_000_000


def versions_of(first: Json) -> list[Json]:
    fields, middle = first["fields"], len(first["fields"]) // 2
    second = [*fields[:middle], {"name": "retries", "type": ["null", "long"], "default": None}, *fields[middle:]]
    third = [*second, {"name": "channel", "type": "string", "default": "web"}]
    return [first, first | {"fields": second}, first | {"fields": third}]


class Version:
    def __init__(self, schema: Json) -> None:
        self.parsed = fastavro.parse_schema(schema)
        self.mark = b"\xc3\x01" + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))

    def entry(self, row: Json) -> bytes:
        record = io.BytesIO()
        fastavro.schemaless_writer(record, self.parsed, row)
        return (len(self.mark) + record.tell()).to_bytes(4, "little") + self.mark + record.getvalue()


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for shape, make in SHAPES.items():
        (first, rows), rng = make(Random(shape)), Random(0)
        schemas = versions_of(first)
        versions = [Version(schema) for schema in schemas]
        with (folder / f"{shape}.messages").open("wb") as one, (folder / f"{shape}-mixed.messages").open("wb") as mixed:
            while one.tell() < SHAPE_BYTES:
                row = next(rows) | {"retries": maybe(rng, 0.5, rng.randrange(5)), "channel": rng.choice(["web", "app"])}
                newest, version = versions[-1].entry(row), rng.choice(versions)
                one.write(newest)
                mixed.write(newest if version is versions[-1] else version.entry(row))
        for name in (shape, f"{shape}-mixed"):
            (folder / f"{name}.schemas").write_text("\n".join(map(json.dumps, schemas)), encoding="utf-8")


if __name__ == "__main__":
    main()
