"""A source as a Dask DataFrame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _imports
from ._source import Source, source_of

if TYPE_CHECKING:
    import dask.dataframe
    import pandas
    import pyarrow
    from typing_extensions import Unpack

    from ._keywords import Location, Size, SourceOptions


def read_dask(
    location: Source | Location, *, piece_bytes: Size = 64 << 20, **options: Unpack[SourceOptions]
) -> dask.dataframe.DataFrame:
    """Avro files as a Dask DataFrame, with a partition for about every `piece_bytes` of each file.

    The other arguments are a `Source`, or those of one. Every worker must reach the files under the same names. Columns
    have pandas' Arrow types, so that each partition has the same ones, and enums are categories.

    >>> rangeio.read_dask("s3://bucket/lake/").groupby("zone").fare.sum().compute()
    """
    frames, arrow = _imports.needed("dask.dataframe", "dask"), _imports.pyarrow()
    # Dask runs several tasks at once.
    source = source_of(location, options, threads=1)
    source._refuse_file_object()
    meta = _to_pandas(arrow.table(arrow.record_batch(source._native.schema().empty())))
    # Only the data's batches hold an enum's symbols.
    meta = frames.utils.clear_known_categories(meta)
    pieces = source.split(piece_bytes) or [source]
    frame: dask.dataframe.DataFrame = frames.from_map(
        _read_piece, pieces, meta=meta, label="read-avro", enforce_metadata=False
    )
    return frame


def _read_piece(piece: Source, columns: list[str] | None = None) -> pandas.DataFrame:
    """Dask passes the columns that a query uses to a function with this keyword."""
    if columns is None:
        return _to_pandas(piece.read())
    return _to_pandas(piece._part(piece._native.only_columns(columns), piece._damage_log).read().select(columns))


def _to_pandas(table: pyarrow.Table) -> pandas.DataFrame:
    import pandas
    import pyarrow

    def dtype(arrow_type: Any) -> pandas.ArrowDtype | None:
        return None if pyarrow.types.is_dictionary(arrow_type) else pandas.ArrowDtype(arrow_type)

    return table.to_pandas(types_mapper=dtype)
