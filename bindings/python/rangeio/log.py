"""A partitioned log of messages, in a local file, on Kafka or on Pub/Sub Lite.

>>> with rangeio.log.Log("rangeio.db") as log:
...     log.create_topic("orders", partitions=4)
...     log.create_subscription("billing", "orders")
...     with log.publisher("orders", add_uuids=True) as publisher:
...         publisher.publish(b"two coffees", key=b"table-7")
...     with log.subscriber("billing", deduplicate=True) as subscriber:
...         for message in subscriber:
...             print(message.data)
...         subscriber.commit()
"""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from . import _imports, _native
from ._errors import Damage, DamageLog
from ._native import Message
from ._options import pairs_of, text_of
from ._source import Source
from ._times import to_parts

if TYPE_CHECKING:
    import pyarrow
    from typing_extensions import Self, Unpack

    from ._keywords import (
        ExportOptions,
        ImportOptions,
        LogOptions,
        Path,
        PublisherOptions,
        SeekTarget,
        SubscriberOptions,
    )

__all__ = ["Exported", "Log", "Message", "PartitionStatus", "Publisher", "Subscriber"]


class PartitionStatus(NamedTuple):
    """Where a subscription stands in a partition that holds the offsets from `start` up to `head`."""

    partition: int
    start: int
    cursor: int
    head: int
    backlog: int


class Exported(NamedTuple):
    """What one export added to its folder. With `decode`, some of the messages may be tombstones."""

    files: int
    messages: int
    tombstones: int


class Log:
    """An open log: a file's path, `kafka://HOST:PORT` or `pubsublite://`.

    `kafka` takes a dict of librdkafka's settings. After a fork, open the log again in the child.
    """

    def __init__(self, address: Path, **options: Unpack[LogOptions]) -> None:
        self._native = _native.Log(os.path.expanduser(address), pairs_of(options))

    def create_topic(self, topic: str, partitions: int) -> None:
        """Creates a topic, unless it exists with that many partitions."""
        self._native.create_topic(topic, partitions)

    def create_subscription(self, subscription: str, topic: str) -> None:
        """Creates a subscription at the topic's oldest messages, unless it exists."""
        self._native.create_subscription(subscription, topic)

    def status(self, subscription: str, topic: str | None = None) -> list[PartitionStatus]:
        """The subscription's committed cursor and backlog in each partition."""
        return [PartitionStatus(*numbers) for numbers in self._native.status(subscription, topic)]

    def publisher(self, topic: str, **options: Unpack[PublisherOptions]) -> Publisher:
        """A publisher to the topic. `add_uuids=True` gives each message an id, by which copies can be dropped."""
        return Publisher(self._native.publisher(topic, pairs_of(options)), topic)

    def subscriber(self, subscription: str, **options: Unpack[SubscriberOptions]) -> Subscriber:
        """A subscriber at the committed cursors. It ends at the head unless `follow=True`.

        `deduplicate=True` drops the messages whose id it has seen. `decode=True` gives batches, with a
        `Decoder`'s options.
        """
        damage_log = DamageLog()
        return Subscriber(
            self._native.subscriber(subscription, pairs_of(options), damage_log), subscription, damage_log
        )

    def close(self) -> None:
        """Closes it. Its publishers and subscribers stay open until they are closed."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Publisher:
    """Writes to one topic, in batches, from any thread. `Log.publisher` makes one.

    A message is safe once `flush` or `close` has returned, or the `with` block has ended.
    """

    def __init__(self, native: _native.Publisher, topic: str) -> None:
        self._native, self._topic = native, topic
        # One that is never closed is still flushed, and a failure is printed.
        self._finish = weakref.finalize(self, _finish, native, os.getpid())
        # The children of multiprocessing run only its own hooks when they exit.
        if hooks := sys.modules.get("multiprocessing.util"):
            hooks.Finalize(self, self._finish, exitpriority=0)

    def publish(
        self,
        data: bytes | str | None,
        *,
        key: bytes | str | None = None,
        attributes: Mapping[str, bytes | str | Sequence[bytes | str]] | None = None,
        event_time: datetime | None = None,
    ) -> None:
        """Queues a message, and waits only while the buffer is full. Text becomes UTF-8, and None is a tombstone."""
        values = {name: _values_of(given) for name, given in attributes.items()} if attributes else None
        time = to_parts(event_time) if event_time else None
        self._native.publish(
            (None if data is None else _bytes_of(data), b"" if key is None else _bytes_of(key), values, time)
        )

    def import_records(self, source: Source, **options: Unpack[ImportOptions]) -> int:
        """Publishes each of the source's records as a message, flushes, and returns their number.

        Each has an id that comes from its place in its file, so an import that was interrupted can be run again.
        """
        return self._native.import_records(source._native, pairs_of(options), source._damage_log)

    def flush(self) -> None:
        """Waits until the log has stored all that was published."""
        self._native.flush()

    def close(self) -> None:
        """Flushes and closes it."""
        self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<rangeio.log.Publisher to {self._topic!r}>"


class Subscriber:
    """Reads one subscription, in order per partition. `Log.subscriber` makes one.

    Iterate over it for messages, or over `batches()` for rows. Its cursors move only when you call `commit`.
    """

    def __init__(self, native: _native.Subscriber, subscription: str, damage_log: DamageLog) -> None:
        self._native, self._subscription, self._damage_log = native, subscription, damage_log

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        message = self._native.next_message(None)
        if message is None:
            raise StopIteration
        return message

    def poll(self, timeout: float) -> Message | None:
        """The next message, or None at the end or if none comes within `timeout` seconds."""
        return self._native.next_message(timeout)

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """The messages as rows, in batches of one schema. It needs `decode=True`."""
        arrow = _imports.pyarrow()
        while (batch := self._native.next_batch()) is not None:
            yield arrow.record_batch(batch)

    def commit(self) -> None:
        """Moves the subscription's cursors past the messages and batches that you have been given, and no further."""
        self._native.commit()

    def seek(self, target: SeekTarget, partition: int | None = None) -> None:
        """Goes on at "beginning", "end", an offset or a time, in one partition or in all. It commits nothing."""
        self._native.seek(text_of(target), partition)

    def export(self, folder: Path, **options: Unpack[ExportOptions]) -> Exported:
        """Writes the messages to Avro files in a local folder, each exactly once, and commits after each file."""
        return Exported(*self._native.export(os.path.expanduser(folder), pairs_of(options)))

    def drain(self) -> None:
        """Ends the iteration or the export once what has been fetched is handed over. Any thread may call it."""
        self._native.drain()

    @property
    def damage(self) -> list[Damage]:
        """The messages that `on_damage="skip"` has passed over. Each `start` is an offset."""
        return self._damage_log.all()

    def close(self) -> None:
        """Closes it, and commits nothing."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<rangeio.log.Subscriber of {self._subscription!r}>"


def _finish(publisher: _native.Publisher, owner: int) -> None:
    try:
        if owner == os.getpid():
            publisher.flush()
    finally:
        publisher.abandon()


def _bytes_of(value: bytes | str) -> bytes:
    return value if isinstance(value, bytes) else value.encode() if isinstance(value, str) else bytes(memoryview(value))


def _values_of(given: bytes | str | Sequence[bytes | str]) -> list[bytes]:
    return [_bytes_of(given)] if isinstance(given, bytes | bytearray | str) else [_bytes_of(one) for one in given]
