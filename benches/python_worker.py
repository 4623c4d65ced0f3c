"""The worker for the Python package and its peers. It answers in CPU seconds, and with no rows if a peer fails."""

import ctypes
import functools
import hashlib
import importlib
import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

fastavro, jetliner, pa, pl, polars_avro, pyruhvro, rangeio = map(
    importlib.import_module, ["fastavro", "jetliner", "pyarrow", "polars", "polars_avro", "pyruhvro", "rangeio"]
)
library = ctypes.CDLL(sys.argv[1])
library.rangeio_options_new.restype = ctypes.c_void_p
MARK_BYTES = 10
CALL_MESSAGES = 4096

Columns = list[str] | None


def by_c_api(path: str, columns: Columns) -> Any:
    options, source = ctypes.c_void_p(library.rangeio_options_new()), ctypes.c_void_p()
    stream = (ctypes.c_void_p * 5)()
    pairs = [("threads", "1"), *([("columns", ",".join(columns))] if columns else [])]
    failures = [library.rangeio_options_set(options, key.encode(), value.encode(), None) for key, value in pairs]
    failures.append(library.rangeio_source_new(path.encode(), options, ctypes.byref(source), None))
    failures.append(library.rangeio_source_scan(source, stream, None))
    library.rangeio_source_free(source)
    library.rangeio_options_free(options)
    assert not any(failures)
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()


def selected(frame: Any, columns: Columns) -> Any:
    return (frame.select(columns) if columns else frame).collect()


def by_fastavro(path: str) -> Iterable[Any]:
    with open(path, "rb") as file:
        yield from fastavro.reader(file)


@functools.lru_cache(maxsize=1)
def calls(path: str) -> tuple[list[list[bytes]], str]:
    """The messages without their marks, as pyruhvro needs them, and their schema."""
    data, at, bare = Path(path).read_bytes(), 0, []
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        bare.append(data[at + 4 + MARK_BYTES : end])
        at = end
    schema = Path(path).with_suffix(".schemas").read_text(encoding="utf-8").splitlines()[-1]
    return [bare[first : first + CALL_MESSAGES] for first in range(0, len(bare), CALL_MESSAGES)], schema


def by_decoder(path: str) -> Iterable[Any]:
    lists, schema = calls(path)
    return map(rangeio.Decoder(writer_schema=schema, framing="bare").decode, lists)


TABLES: dict[str, Callable[[str, Columns], Any]] = {
    "read": lambda path, columns: rangeio.read(path, columns=columns, threads=1),
    "C API": by_c_api,
    "scan_polars": lambda path, columns: selected(rangeio.scan_polars(path, threads=1), columns),
    "jetliner": lambda path, columns: selected(jetliner.scan_avro(path), columns),
    "polars-avro": lambda path, columns: selected(polars_avro.scan_avro(path), columns),
    "polars": lambda path, columns: pl.read_avro(path, columns=columns),
}
RECORDS: dict[str, Callable[[str], Iterable[Any]]] = {
    "records": lambda path: rangeio.Source(path).records(),
    "fastavro": by_fastavro,
}
BATCHES: dict[str, Callable[[str], Iterable[Any]]] = {
    "Decoder": by_decoder,
    "pyruhvro": lambda path: (pyruhvro.deserialize_array(part, calls(path)[1]) for part in calls(path)[0]),
}


def answer(reader: str, path: str, columns: Columns, check: bool) -> dict[str, object]:
    """The digest is of all records, but of only a table's last column: libraries differ in the types of the others."""
    digest, start, rows = hashlib.sha256(), time.process_time(), 0
    if reader in RECORDS:
        records = enumerate(RECORDS[reader](path), 1)
        for rows, record in records if check else deque(records, 1):  # noqa: B007
            digest.update(repr(record).encode())
    else:
        for part in [TABLES[reader](path, columns)] if reader in TABLES else BATCHES[reader](path):
            rows += len(part)
            if check:
                last = pa.table(part).column(-1).to_pylist()
                digest.update("".join(map(str, last)).encode())
    return {"seconds": time.process_time() - start, "rows": rows, "digest": digest.hexdigest()}


for line in sys.stdin:
    asked = json.loads(line)
    try:
        reply = answer(asked["reader"], asked["path"], asked["columns"] and asked["columns"].split(","), asked["check"])
    except BaseException as failure:  # A plugin's panic is no Exception.
        print(f"{asked['reader']} fails on {asked['path']}: {failure!s:.200}", file=sys.stderr)
        reply = {"seconds": 0, "rows": 0}
    print(json.dumps(reply), flush=True)
