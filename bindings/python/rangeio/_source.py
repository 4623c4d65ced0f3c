"""Avro container files, as Arrow or as Python values."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _files, _imports
from ._errors import Damage, DamageLog, Error
from ._native import Scan, after_fork_in_child, after_fork_in_parent, before_fork, parse_size, shut_out_other_threads
from ._native import Source as NativeSource
from ._options import pairs_of

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Unpack

    from ._keywords import Location, Size, SourceOptions, StoreOptions

_FIELDS_SHOWN = 40

atexit.register(shut_out_other_threads)
os.register_at_fork(before=before_fork, after_in_parent=after_fork_in_parent, after_in_child=after_fork_in_child)


class Source:
    """Avro container files, with the options to read them by.

    `location` is a file, folder, glob or URL, a list of them, the bytes of a file, or a binary file object. Options are
    keywords such as `columns`, `schema`, `on_damage`, `threads` and `aws_profile`. The files' schemas are merged unless
    you give `schema`, and `key=value` folders become columns.

    Nothing is read before it is needed. The files are then listed once, and can be scanned any number of times: by
    DuckDB, polars, pandas, pyarrow or anything else that takes `__arrow_c_stream__`.

    >>> source = rangeio.Source("s3://bucket/lake/", columns=["zone", "fare"])
    >>> duckdb.sql("select zone, sum(fare) from source group by 1")
    """

    _native: NativeSource
    _damage_log: DamageLog
    # A source in memory has no descriptor, so it is pickled as its bytes and options.
    _memory: tuple[bytes, list[tuple[str, str]]] | None = None
    _is_local = True
    _is_file_object = False

    def __init__(self, location: Location, **options: Unpack[SourceOptions]) -> None:
        defaults: dict[str, object] = {"merge_schemas": options.get("schema") is None, "partition_columns": True}
        self._damage_log = DamageLog()
        if isinstance(location, bytes | bytearray | memoryview):
            self._memory = bytes(location), pairs_of(_with_defaults(options, defaults))
            self._native = NativeSource.in_memory(*self._memory)
        elif hasattr(location, "read") and not isinstance(location, os.PathLike):
            # Threads would seek back and forth, which makes a compressed or remote file object start again.
            pairs = pairs_of(_with_defaults(options, defaults | {"threads": 1}))
            self._native = NativeSource.in_file(*_files.reader_of(location), pairs)
            self._is_local, self._is_file_object = False, True
        else:
            listed = [location] if isinstance(location, str | os.PathLike) else location
            if not isinstance(listed, Iterable):
                raise TypeError(f"a location is a path, a list of paths, bytes or a file, not {type(listed).__name__}")
            locations = [os.path.expanduser(one) for one in listed]
            self._native = NativeSource.at(locations, pairs_of(_with_defaults(options, defaults)))
            self._is_local = not any("://" in one for one in locations)

    @classmethod
    def from_descriptor(cls, descriptor: str, **options: Unpack[StoreOptions]) -> Source:
        """Opens what `descriptor` gave, in any of rangeio's languages. The options give it credentials."""
        return _restored(descriptor, pairs_of(options))

    def descriptor(self) -> str:
        """The source as text, with its files and schema and without credentials."""
        self._refuse_file_object()
        return self._native.descriptor()

    @property
    def files(self) -> list[str]:
        """The files' paths, in reading order."""
        return self._native.paths()

    @property
    def size(self) -> int:
        """The stored bytes that it covers."""
        return self._native.size()

    @property
    def schema(self) -> pyarrow.Schema:
        """The schema of its Arrow data."""
        return _imports.pyarrow().schema(self._native.schema())

    @property
    def avro_schema(self) -> Any:
        """The Avro schema that its records are read with, as parsed JSON."""
        import json

        return json.loads(self._native.avro_schema())

    @property
    def damage(self) -> list[Damage]:
        """What `on_damage="skip"` has passed over in any read of this object so far."""
        return self._damage_log.all()

    def read(self) -> pyarrow.Table:
        """All records as one table."""
        arrow, scan = _imports.pyarrow(), self._scan()
        try:
            return arrow.RecordBatchReader.from_stream(scan).read_all()
        except Exception:
            pass_on = scan.failure()
            if pass_on is None:
                raise
        raise pass_on

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """All records, in order, as batches of a few megabytes."""
        return map(_imports.pyarrow().record_batch, self._scan())

    def records(self) -> Iterator[Any]:
        """All records, in order, as the Python values that fastavro gives: a dict for each record."""
        return self._native.records(self._damage_log)

    def split(self, size: Size) -> list[Source]:
        """Cuts it into pieces of about `size` stored bytes, which together hold each record once.

        The pieces have one schema, and can be pickled. A pickle holds the credentials that were given as options.
        """
        return [self._part(piece, DamageLog()) for piece in self._native.split(parse_size(str(size)))]

    def __arrow_c_schema__(self) -> object:
        return self._native.schema().__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan().__arrow_c_stream__(requested_schema)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._memory:
            return _restored_in_memory, (self._memory, self._native.range())
        return _restored, (self.descriptor(), self._native.credentials())

    def __repr__(self) -> str:
        # A debugger or a log line must not start requests.
        return self._summary() if self._is_local or self._native.is_open() else self._title("not opened yet")

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self._summary())

    def _title(self, note: str) -> str:
        return f"<rangeio.Source {str(self._native)!r}: {_printable(note)}>"

    def _summary(self) -> str:
        try:
            count, fields = len(self.files), self._native.outline()
        except Error as error:
            return self._title(str(error))
        lines = [_printable(f"{'  ' * len(path)}{path[-1]}: {type_}") for path, type_ in fields[:_FIELDS_SHOWN]]
        lines += [f"  and {len(fields) - _FIELDS_SHOWN} more fields"] * (len(fields) > _FIELDS_SHOWN)
        return "\n".join([self._title(f"{count:,} file{'s' * (count != 1)}, {self.size:,} bytes"), *lines])

    def _refuse_file_object(self) -> None:
        if self._is_file_object:
            raise TypeError("a file object cannot go to another process: give its path, its URL or its bytes")

    def _scan(self) -> Scan:
        return self._native.scan(self._damage_log)

    def _part(self, native: NativeSource, damage_log: DamageLog) -> Source:
        part = Source.__new__(Source)
        part._native, part._damage_log, part._memory = native, damage_log, self._memory
        part._is_file_object = self._is_file_object
        return part


def read(location: Location, **options: Unpack[SourceOptions]) -> pyarrow.Table:
    """Reads Avro files into a pyarrow Table, on all cores. The arguments are those of `Source`.

    >>> rangeio.read("lake/", columns=["fare", "tip"]).to_pandas()
    """
    return Source(location, **options).read()


def source_of(location: Source | Location, options: SourceOptions, **defaults: object) -> Source:
    if not isinstance(location, Source):
        keywords: dict[str, Any] = _with_defaults(options, defaults)
        return Source(location, **keywords)
    if options:
        raise TypeError("a Source has its options already: give them when you make it")
    return location


def _with_defaults(options: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, object]:
    return {**defaults, **{key: value for key, value in options.items() if value is not None}}


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _restored(descriptor: str, credentials: list[tuple[str, str]]) -> Source:
    source = Source.__new__(Source)._part(NativeSource.described(descriptor, credentials), DamageLog())
    source._is_local = "://" not in descriptor
    return source


def _restored_in_memory(memory: tuple[bytes, list[tuple[str, str]]], part: tuple[int, int] | None) -> Source:
    source, whole = Source.__new__(Source), NativeSource.in_memory(*memory)
    source._memory = memory
    return source._part(whole.with_range(*part) if part else whole, DamageLog())
