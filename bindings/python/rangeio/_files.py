"""Binary file objects, as the functions that the native module calls."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Callable
from typing import Any

from ._errors import InvalidArgumentError


def _refuse_text(file: object, mode: str) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError(f'the file is open as text: open it with the mode "{mode}"')


def reader_of(file: Any) -> tuple[str, Callable[[int, int | None], bytes], int | None]:
    """Its name, a function that reads at an offset or else onwards, and its size if it can seek."""
    _refuse_text(file, "rb")
    size, turn, owner = None, threading.Lock(), os.getpid()
    if getattr(file, "seekable", bool)():
        file.seek(0, io.SEEK_END)
        size = file.tell()

    def read(count: int, offset: int | None) -> bytes:
        # Both processes would move one offset, and each could get the other's bytes.
        if os.getpid() != owner:
            raise InvalidArgumentError("the file object was given before a fork: give its path, or open it again here")
        with turn:
            if offset is not None:
                file.seek(offset)
            return bytes(file.read(count))

    name = getattr(file, "name", None)
    # A URL's query may be a secret.
    return name.partition("?")[0] if isinstance(name, str) and name else "(file object)", read, size


def writer_of(file: Any) -> Callable[[bytes], int]:
    _refuse_text(file, "wb")

    def write(data: bytes) -> int:
        count: int | None = file.write(data)
        # Only a raw file means "nothing yet" by None.
        return count if count is not None else 0 if isinstance(file, io.RawIOBase) else len(data)

    return write
