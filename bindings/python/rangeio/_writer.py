"""Writes Avro container files."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from . import _files, _native
from ._errors import StorageError
from ._options import pairs_of
from ._source import Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._keywords import ArrowStream, Path, Writable, WriterOptions


class Written(NamedTuple):
    """What `write` has written."""

    records: int
    bytes: int


def write(
    data: ArrowStream,
    destination: Path | Writable,
    *,
    metadata: Mapping[str, str | bytes] | None = None,
    **options: Unpack[WriterOptions],
) -> Written:
    """Writes a table as one Avro file, which appears only once it is whole.

    `data` is anything with an Arrow stream: a frame of pandas or polars, a DuckDB relation, a pyarrow Table or a
    `Source`. `destination` is a path, a URL or a binary file object. The schema is derived from the columns unless you
    give `schema`, and `codec` is "snappy" by default. `metadata` goes into the file's header.

    >>> rangeio.write(frame, "out.avro", codec="zstd")
    """
    if not hasattr(data, "__arrow_c_stream__"):
        advice = "collect a LazyFrame first, and put dicts into pyarrow.Table.from_pylist"
        raise TypeError(f"{type(data).__name__} has no __arrow_c_stream__: {advice}")
    if not isinstance(destination, str | os.PathLike) and not hasattr(destination, "write"):
        raise TypeError(f"a destination is a path or a file, not {type(destination).__name__}")
    target = (
        os.path.expanduser(destination) if isinstance(destination, str | os.PathLike) else _files.writer_of(destination)
    )
    entries = {key: value.encode() if isinstance(value, str) else value for key, value in (metadata or {}).items()}
    data = _without_row_numbers(data)
    scan = data._scan() if isinstance(data, Source) else None
    try:
        return Written(*_native.write(scan or data, target, pairs_of(options), entries))
    except StorageError as error:
        raise (scan and scan.failure()) or error from None


def _without_row_numbers(data: ArrowStream) -> ArrowStream:
    """After a filter, pandas would make a column of its default index."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame) and data.index.names == [None] and data.index.dtype.kind == "i":
        data = data.reset_index(drop=True)
    return data
