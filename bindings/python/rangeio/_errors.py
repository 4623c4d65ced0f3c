"""The exceptions, and the reports of damage that was skipped."""

from __future__ import annotations

import errno
import sys
import warnings
from typing import Any, NamedTuple


class Error(Exception):
    """The base of all of rangeio's exceptions."""

    path: str | None = None
    """The file or, for a message of a log, `TOPIC/PARTITION`."""
    offset: int | None = None
    """The block's offset in the file. For a message, its offset in a log or its index among the payloads."""
    field: str | None = None
    """The field, dotted if it is nested."""
    retryable: bool = False
    """Whether the same call may work later."""

    def __str__(self) -> str:
        # OSError would print only its errno and filename.
        return Exception.__str__(self)

    def __reduce__(self) -> tuple[Any, ...]:
        of_system = {name: getattr(self, name, None) for name in ("errno", "filename")}
        return type(self), self.args, vars(self) | {name: value for name, value in of_system.items() if value}


class InvalidArgumentError(Error, ValueError):
    """A bad option, descriptor or order of calls."""


class StorageError(Error, OSError):
    """A disk, object store, broker or registry failed or refused."""


class NotFoundError(StorageError, FileNotFoundError):
    """A file, topic or subscription is missing, or a pattern matches nothing."""


class AccessDeniedError(StorageError, PermissionError):
    """The system or an object store does not allow it."""


class ChangedError(StorageError):
    """A file is not the one that was listed, or a topic not the one that was read before."""


class BusyError(StorageError):
    """Another reader or export has what was asked for."""


class DamagedError(Error, ValueError):
    """A file is truncated or corrupt, or a message is malformed or of an unknown schema."""


class NotAvroError(DamagedError):
    """A file is not an Avro container file."""


class InvalidSchemaError(Error, ValueError):
    """A schema is not valid."""


class SchemaMismatchError(Error, ValueError):
    """The data does not fit the schema or the columns that were asked for."""


class UnrepresentableError(Error, ValueError):
    """The output's type cannot hold a value."""


class LimitError(Error):
    """The input passes a limit. The message names the option that raises it."""


class UnsupportedError(Error, NotImplementedError):
    """A codec or kind of address that this build does not have."""


class CancelledError(Error):
    """Another thread closed what the call was using."""


class OutOfRangeError(Error, LookupError):
    """A cursor is outside the messages that its partition holds."""


class InternalError(Error):
    """A fault in rangeio itself."""


def from_native(
    kind: str, message: str, place: tuple[str | None, int | None, str | None], number: int | None, retryable: bool
) -> Error:
    error: Error = globals().get(f"{kind}Error", StorageError)(message)
    (error.path, error.offset, error.field), error.retryable = place, retryable
    if isinstance(error, OSError):
        error.errno = number or {"NotFound": errno.ENOENT, "AccessDenied": errno.EACCES}.get(kind)
        error.filename = error.path
    return error


class Damage(NamedTuple):
    """Bytes of a file, or one message, that `on_damage="skip"` passed over."""

    path: str
    """The file. For a message of a log it is `TOPIC/PARTITION`, and for any other message empty."""
    start: int
    """The offset of the first byte that was lost, or the message's offset or index."""
    end: int
    """Where reading went on."""
    cause: Error
    """What was wrong."""


class DamageWarning(UserWarning):
    """Records were lost to `on_damage="skip"`."""

    damage: list[Damage]
    """What was lost since the last warning."""


class DamageLog:
    """Keeps each report once, however often its file is read, and warns each time."""

    def __init__(self) -> None:
        self._by_place: dict[tuple[str, int], Damage] = {}

    def all(self) -> list[Damage]:
        return list(self._by_place.values())

    def add(self, found: list[tuple[str, int, int, Error, str]]) -> None:
        others = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        warning = DamageWarning(found[0][-1] + others)
        warning.damage = [Damage(*parts[:-1]) for parts in found]
        self._by_place.update(((lost.path, lost.start), lost) for lost in warning.damage)
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
        # Without a registry, the same words about another call's payloads are not taken for a repeat.
        module = frame.f_globals.get("__name__", "")
        warnings.warn_explicit(warning, DamageWarning, frame.f_code.co_filename, frame.f_lineno, module)
