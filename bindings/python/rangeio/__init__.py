"""Reads and writes Avro files and messages, as Arrow or as Python values.

>>> table = rangeio.read("lake/", columns=["fare", "tip"])
>>> rangeio.write(table, "fares.avro", codec="zstd")

`Source` is the lazy form of `read`. `scan_polars` and `read_dask` give those libraries' frames, `Decoder` reads
messages, and `rangeio.log` is a partitioned log on a file, Kafka or Pub/Sub Lite.
"""

from . import log
from ._dask import read_dask
from ._decoder import Decoder
from ._errors import (
    AccessDeniedError,
    BusyError,
    CancelledError,
    ChangedError,
    Damage,
    DamagedError,
    DamageWarning,
    Error,
    InternalError,
    InvalidArgumentError,
    InvalidSchemaError,
    LimitError,
    NotAvroError,
    NotFoundError,
    OutOfRangeError,
    SchemaMismatchError,
    StorageError,
    UnrepresentableError,
    UnsupportedError,
)
from ._native import VERSION as _VERSION
from ._polars import scan_polars
from ._source import Source, read
from ._writer import Written, write

__version__: str = _VERSION
__all__ = [
    "AccessDeniedError",
    "BusyError",
    "CancelledError",
    "ChangedError",
    "Damage",
    "DamageWarning",
    "DamagedError",
    "Decoder",
    "Error",
    "InternalError",
    "InvalidArgumentError",
    "InvalidSchemaError",
    "LimitError",
    "NotAvroError",
    "NotFoundError",
    "OutOfRangeError",
    "SchemaMismatchError",
    "Source",
    "StorageError",
    "UnrepresentableError",
    "UnsupportedError",
    "Written",
    "log",
    "read",
    "read_dask",
    "scan_polars",
    "write",
]

# Tracebacks and pickles then show the public names.
for _public in (globals()[_name] for _name in __all__):
    if callable(_public):
        _public.__module__ = __name__
