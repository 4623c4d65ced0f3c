"""A source as a polars LazyFrame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from . import _imports, _native
from ._source import Source, source_of

if TYPE_CHECKING:
    import polars
    from typing_extensions import Unpack

    from ._keywords import Location, SourceOptions


def scan_polars(location: Source | Location, **options: Unpack[SourceOptions]) -> polars.LazyFrame:
    """Avro files as a LazyFrame. The arguments are a `Source`, or those of one.

    A query decodes only the columns that it uses, stops at its row limit, and leaves out the files that a filter on
    partition columns rules out.

    >>> rangeio.scan_polars("lake/").filter(pl.col("day") == date(2026, 3, 1)).select("fare").collect()
    """
    pl, source = _imports.needed("polars", "polars"), source_of(location, options)

    def schema() -> polars.Schema:
        return _frame(source._native.schema().empty()).schema

    def frames(
        columns: list[str] | None, predicate: polars.Expr | None, limit: int | None, _batch_rows: int | None
    ) -> Iterator[polars.DataFrame]:
        native = source._native
        # The limit counts rows before the filter.
        if predicate is not None and limit is None:
            native = _without_excluded_files(native, predicate)
        if columns is not None:
            native = native.only_columns([*columns, *([] if predicate is None else predicate.meta.root_names())])
        for batch in native.scan(source._damage_log) if limit != 0 else ():
            frame = _frame(batch)
            if limit is not None:
                frame = frame.head(limit)
                limit -= frame.height
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame.select(pl.selectors.by_name(columns)) if columns and frame.columns != columns else frame
            if limit == 0:
                return

    lazy: polars.LazyFrame = _imports.needed("polars.io.plugins", "polars").register_io_source(frames, schema=schema)
    return lazy


def _frame(batch: _native.Batch) -> polars.DataFrame:
    import polars

    return polars.DataFrame(batch)


def _conjuncts(predicate: polars.Expr) -> Iterator[polars.Expr]:
    waiting = [predicate]
    while waiting:
        expression = waiting.pop()
        parts = expression.meta.pop()
        if len(parts) == 2 and any(expression.meta.eq(one & other) for one, other in (parts, parts[::-1])):
            waiting += parts
        else:
            yield expression


def _without_excluded_files(source: _native.Source, predicate: polars.Expr) -> _native.Source:
    import polars

    types = {"long": polars.Int64, "string": polars.String}
    texts = [(polars.Series(name, values, polars.String), type_) for name, type_, values in source.partition_columns()]
    files = polars.DataFrame(
        [text.cast(types[type_]) if type_ in types else text.str.to_date() for text, type_ in texts]
    )
    tests = [one for one in _conjuncts(predicate) if (used := set(one.meta.root_names())) and used <= {*files.columns}]
    if not tests:
        return source
    return source.only_files(files.select(polars.all_horizontal(tests)).to_series().arg_true().to_list())
