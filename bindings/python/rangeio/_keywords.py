"""The options' types, for editors and type checkers. The manual's page on each subject says what they mean."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]
Size: TypeAlias = int | str
"""Bytes, or text such as "64MiB"."""
Seconds: TypeAlias = float | timedelta
Schema: TypeAlias = Path | Mapping[str, Any] | list[Any]
"""JSON text, parsed JSON, or the path of an .avsc or Avro file."""
Codec: TypeAlias = Literal["null", "deflate", "snappy", "zstd", "zstandard", "bzip2", "xz"]
SeekTarget: TypeAlias = Literal["beginning", "end"] | int | datetime


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


Location: TypeAlias = Path | Sequence[Path] | bytes | bytearray | memoryview | Readable


class StoreOptions(TypedDict, total=False):
    aws_endpoint_url: str
    aws_region: str
    aws_profile: str
    aws_access_key_id: str
    aws_secret_access_key: str
    aws_session_token: str | None
    aws_virtual_hosted_style_request: bool
    aws_request_payer: bool
    google_base_url: str
    google_application_credentials: Path
    google_service_account_key: str
    google_bearer_token: str
    azure_storage_endpoint: str
    azure_storage_account_name: str
    azure_storage_account_key: str
    azure_storage_sas_token: str
    azure_storage_token: str
    azure_tenant_id: str
    azure_client_id: str
    azure_client_secret: str
    http_authorization: str
    signed_urls: Iterable[str]
    anonymous: bool
    retries: int
    request_timeout: Seconds
    read_ahead_bytes: Size


class _Reading(TypedDict, total=False):
    schema: Schema | None
    columns: Iterable[str] | None
    merge_schemas: bool
    logical_types: Literal["convert", "ignore"]
    on_damage: Literal["fail", "skip"]
    invalid_utf8: Literal["fail", "replace"]
    max_block_bytes: Size
    max_header_bytes: Size
    max_depth: int
    max_schema_depth: int
    max_schema_nodes: int
    max_empty_items: int
    max_decimal_digits: int
    max_expansion_bytes: Size
    max_memory_bytes: Size


class SourceOptions(_Reading, StoreOptions, total=False):
    position_columns: bool
    partition_columns: bool
    min_bundle_size: Size
    empty_match: Literal["disallow", "allow", "allow_if_wildcard"]
    threads: int | None
    batch_rows: int
    batch_bytes: Size


class WriterOptions(StoreOptions, total=False):
    schema: Schema | None
    codec: Codec
    block_bytes: Size
    threads: int | None


class _Registry(TypedDict, total=False):
    schema_registry: str | Iterable[str]
    subject: str
    schema_registry_login: str
    schema_registry_token: str
    schema_registry_headers: Mapping[str, str] | str
    schema_registry_ca: Path
    schema_registry_identity: Path
    schema_registry_timeout: Seconds


class DecoderOptions(_Reading, _Registry, total=False):
    writer_schema: Schema | Iterable[Schema]
    writer_schemas: Path | Iterable[Path]
    framing: Literal["marked", "bare"]


class LogOptions(TypedDict, total=False):
    request_timeout: Seconds
    state: Path
    kafka: Mapping[str, object]
    google_application_credentials: Path
    google_bearer_token: str
    anonymous: bool
    plaintext: bool


class _Batching(TypedDict, total=False):
    batch_messages: int
    batch_bytes: Size
    buffer_bytes: Size


class PublisherOptions(_Batching, total=False):
    add_uuids: bool
    routing: Literal["sha256", "murmur2", "crc32"]
    batch_delay: Seconds
    max_message_bytes: Size
    partition_refresh: Seconds


class SubscriberOptions(_Batching, DecoderOptions, total=False):
    topic: str
    partitions: Iterable[int]
    from_: SeekTarget
    follow: bool
    limit: int | None
    deduplicate: bool
    window: Seconds
    time_domain: Literal["event", "processing"]
    id_source: Literal["attribute", "key", "data"]
    id_attribute: str
    on_missing_id: Literal["fail", "pass"]
    max_ids: int
    decode: bool
    decode_keys: bool
    message_columns: Iterable[Literal["key", "partition", "offset", "publish_time"]]
    watermark_lag: Seconds


class ImportOptions(_Registry, total=False):
    key: str
    format: Literal["avro", "confluent", "json"]


class ExportOptions(TypedDict, total=False):
    codec: Codec
    file_bytes: Size
    file_delay: Seconds
