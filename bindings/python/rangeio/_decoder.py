"""Avro messages as Arrow."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _imports, _native
from ._errors import Damage, DamageLog
from ._options import pairs_of

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Unpack

    from ._keywords import ArrowArray, ArrowStream, DecoderOptions


class Decoder:
    """Decodes messages that each hold one Avro record, and keeps their schemas between calls.

    For Confluent's framing give `schema_registry`. For the single-object encoding give `writer_schema`, or the files of
    `writer_schemas`. For records with no mark give one `writer_schema` and `framing="bare"`. The options `schema`,
    `columns` and `on_damage` work as for files. Threads that share a decoder take turns.

    >>> decoder = rangeio.Decoder(schema_registry="http://localhost:8081", subject="orders-value")
    >>> batch = decoder.decode(message.value() for message in consumer.consume(10_000))
    """

    def __init__(self, **options: Unpack[DecoderOptions]) -> None:
        self._native = _native.Decoder(pairs_of(options))
        self._damage_log = DamageLog()
        self._keys = sorted(options)

    def decode(
        self, payloads: Iterable[bytes | bytearray | memoryview | None] | ArrowArray | ArrowStream
    ) -> pyarrow.RecordBatch:
        """A row for each payload, in order. None is a tombstone, and gives a row of nulls.

        `payloads` may also be a binary column of pyarrow, polars or pandas.
        """
        arrow = _imports.pyarrow()
        self._damage_log = damage_log = DamageLog()
        if hasattr(payloads, "__arrow_c_stream__"):
            column = arrow.chunked_array(payloads)
            payloads = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if hasattr(payloads, "__arrow_c_array__"):
            return arrow.record_batch(self._native.decode_array(payloads, damage_log))
        if isinstance(payloads, bytes | bytearray | memoryview | str) or not isinstance(payloads, Iterable):
            raise TypeError(f"expected a list of payloads, not {type(payloads).__name__}")
        listed = payloads if isinstance(payloads, list) else list(payloads)
        return arrow.record_batch(self._native.decode_list(listed, damage_log))

    @property
    def schema(self) -> pyarrow.Schema:
        """The schema of all its batches. Without `schema` or `subject`, the first call of either fixes it."""
        return _imports.pyarrow().schema(self._native.schema())

    @property
    def damage(self) -> list[Damage]:
        """The payloads that the latest call skipped. Each `start` is an index among them."""
        return self._damage_log.all()

    def __repr__(self) -> str:
        # The values may be secret.
        return f"<rangeio.Decoder with {', '.join(self._keys)}>"
