"""Tries a wheel with nothing else installed: Arrow both ways, Python values, the log and the command."""

import sys
import tempfile

import rangeio
from rangeio.__main__ import main

source = rangeio.Source(sys.argv[1])
records = list(source.records())
with tempfile.TemporaryDirectory() as folder:
    for codec in ("snappy", "deflate", "zstd", "bzip2", "xz"):
        rangeio.write(source, f"{folder}/{codec}.avro", codec=codec, schema=source.avro_schema)
        assert list(rangeio.Source(f"{folder}/{codec}.avro").records()) == records
    with rangeio.log.Log(f"{folder}/log.db") as log:
        log.create_topic("trips", 2)
        log.create_subscription("all", "trips")
        with log.publisher("trips") as publisher:
            publisher.import_records(source)
        assert len(list(log.subscriber("all", deduplicate=True))) == len(records) == 2000
sys.argv[1:1] = ["count"]
sys.exit(main())
