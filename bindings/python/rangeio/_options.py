"""Turns keywords into the pairs of text that the library checks."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from . import _native
from ._times import in_utc


def pairs_of(options: Mapping[str, object]) -> list[tuple[str, str]]:
    """A keyword that is None is left at its default."""
    return [pair for key, value in options.items() if value is not None for pair in _pairs(key, value)]


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    if isinstance(value, datetime):
        return in_utc(value).isoformat()
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def _pairs(key: str, value: object) -> Iterator[tuple[str, str]]:
    items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else None
    if key == "kafka" and isinstance(value, Mapping):
        yield from ((f"kafka.{name}", text_of(setting)) for name, setting in value.items())
    elif key == "schema":
        yield key, _schema_text(value)
    elif key == "writer_schema":
        schemas = [value] if items is None else list(items)
        # A type's bare name is no schema's text, so the list is a union.
        is_union = items is not None and any(isinstance(one, str) and one.isidentifier() for one in schemas)
        yield from ((key, _schema_text(schema)) for schema in ([schemas] if is_union else schemas))
    elif isinstance(value, Mapping):
        yield key, _listed(key, (f"{name}={text_of(item)}" for name, item in value.items()))
    else:
        yield key.removesuffix("_"), text_of(value) if items is None else _listed(key, map(text_of, items))


def _listed(key: str, items: Iterable[str]) -> str:
    if key == "columns":
        return ",".join(name.replace(",", r"\,") for name in items)
    return ("\n" if key in ("writer_schemas", "signed_urls") else ",").join(items)


def _schema_text(schema: object) -> str:
    import json

    if isinstance(schema, os.PathLike) or (isinstance(schema, str) and schema.endswith((".avsc", ".avro", ".json"))):
        return _native.read_schema(os.fsdecode(schema))
    if isinstance(schema, Mapping):
        # fastavro.parse_schema adds its own notes.
        schema = {key: value for key, value in schema.items() if key not in ("__fastavro_parsed", "__named_schemas")}
    return schema if isinstance(schema, str) else json.dumps(schema)
