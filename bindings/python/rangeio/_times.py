"""Times as the log has them: seconds and nanoseconds since 1970."""

from datetime import datetime, timedelta, timezone

from ._errors import InvalidArgumentError

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def in_utc(time: datetime) -> datetime:
    if time.utcoffset() is None:
        raise InvalidArgumentError(f"the time {time} needs a zone, such as tzinfo=datetime.timezone.utc")
    return time.astimezone(timezone.utc)


def to_parts(time: datetime) -> tuple[int, int]:
    since = in_utc(time) - _EPOCH
    return since.days * 86_400 + since.seconds, since.microseconds * 1000


def from_parts(seconds: int, nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(seconds=seconds, microseconds=nanoseconds // 1000)
