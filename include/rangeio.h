// rangeio: Avro container files, read in byte ranges that can be split while they are read, their writer,
// a decoder of Avro in messages, and a partitioned log of messages.
// Generated from src/ffi by `make header`. SPDX-License-Identifier: Apache-2.0
//
// Errors. A call that can fail returns a rangeio_status. If that is negative and the last argument is not
// NULL, it stores an error there, which the caller frees. Other outputs are written only with RANGEIO_OK.
//
// Ownership. The caller owns every handle that a call stores in a `rangeio_x **`, and frees it with
// rangeio_x_free, in any order and on any thread. Freeing NULL does nothing; any other NULL handle is an error.
// Inputs are copied or used only during the call. Text passed in is UTF-8 and ends in NUL.
//
// Threads. Handles may move between threads, and each type says what may run at once. There is no
// thread-local state. Only scans, writers, requests to servers and the log start threads.

#ifndef RANGEIO_H
#define RANGEIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Arrow's C data and stream interfaces, with the layouts and guards that its specification fixes.
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};
#endif

// The version of the binary interface that this header describes. It is also the number in the SONAME.
#define RANGEIO_ABI_VERSION 1

// For rangeio_subscriber_seek: every partition that the subscriber reads.
#define RANGEIO_ALL_PARTITIONS -1

// For `records_taken`: every record that the reader has handed over. A caller who is still working through
// the last batch or block passes instead how many records of the whole read it has consumed.
#define RANGEIO_ALL_TAKEN 18446744073709551615ull

// The end of a range that runs to the end of its file, however long that is.
#define RANGEIO_UNBOUNDED 9223372036854775807

// Messages that were read together. It never changes, and may outlive its subscriber.
typedef struct rangeio_message_batch rangeio_message_batch;

// Lists a file's blocks without reading their payloads. One thread uses it at a time.
typedef struct rangeio_blocks rangeio_blocks;

// A list of cursors. It never changes.
typedef struct rangeio_cursors rangeio_cursors;

// Decodes messages that each hold one Avro record: in the single-object encoding, in Confluent's framing, or bare.
//
// A call that fails gives nothing, and the decoder stays usable. rangeio_error_offset then gives the index of the
// payload to blame, if there is one. One thread uses it at a time.
typedef struct rangeio_decoder rangeio_decoder;

// Where a decoder finds schemas and how it reads, as string pairs. A decoder copies them. No other call may use them
// during a set.
typedef struct rangeio_decoder_options rangeio_decoder_options;

// What went wrong, and where. It never changes, so any threads may use it at once.
typedef struct rangeio_error rangeio_error;

// The header of a container file. Any threads may use it at once, and what it lends lives as long as it does.
typedef struct rangeio_header rangeio_header;

// Topics with numbered partitions, and subscriptions with a cursor per partition. Any threads may use it at
// once. Its publishers and subscribers may outlive it.
typedef struct rangeio_log rangeio_log;

// Options for a log, a publisher, a subscriber, an import or an export. Each call copies them, and refuses
// those that it would ignore. No other call may use them during a set.
typedef struct rangeio_log_options rangeio_log_options;

// How a source is read, as string pairs. A source copies them. No other call may use them during a set.
typedef struct rangeio_options rangeio_options;

// The result of a static split. Any threads may use it at once.
typedef struct rangeio_pieces rangeio_pieces;

// Writes to one topic, in batches, in order per partition. Any threads may use it at once.
//
// A message is safe once rangeio_publisher_flush has returned. After a message is lost, every call fails with
// the cause.
typedef struct rangeio_publisher rangeio_publisher;

// Reads a source from front to back, on the calling thread.
//
// It gives Arrow batches or records, whichever is asked for first. After an error it gives only that error.
// One thread reads at a time; a second gets RANGEIO_INVALID_ARGUMENT. Calls marked "any thread" are safe
// beside a running read, and never wait for I/O.
typedef struct rangeio_reader rangeio_reader;

// Takes what a storage callback has to say beyond its status. It lives until that callback returns.
typedef struct rangeio_reply rangeio_reply;

// Reads a whole source as Arrow batches, in file order, on `threads` threads of its own.
//
// After an error it gives only that error. One thread takes batches at a time. Calls marked "any thread" are
// safe beside that, and never wait for I/O.
typedef struct rangeio_scan rangeio_scan;

// Avro container files, or a byte range of one. It never changes, so any threads may use it at once.
typedef struct rangeio_source rangeio_source;

// A list of partitions' statuses. It never changes.
typedef struct rangeio_statuses rangeio_statuses;

// Reads one subscription, in order per partition. Any threads may use it at once.
//
// Its cursors move only when it is told to commit. An error hands over nothing and moves nothing, so the call
// can be tried again.
typedef struct rangeio_subscriber rangeio_subscriber;

// Writes an Avro container file from Arrow, encoded records or whole blocks, in any mixture.
//
// After an error it gives only that error, and its file never becomes whole. One thread uses it at a time.
typedef struct rangeio_writer rangeio_writer;

// How a writer writes: the string pairs schema, codec, block_bytes and threads, those of object stores, and metadata.
// A writer copies them. No other call may use them during a set.
typedef struct rangeio_writer_options rangeio_writer_options;

// RANGEIO_OK, RANGEIO_END, RANGEIO_TIMEOUT, or a negative kind of error. Later releases may add kinds.
typedef int32_t rangeio_status;

// A stretch of a file whose records were lost, or a skipped message, whose index or offset is `start`.
typedef struct {
  uint64_t start;
  uint64_t end;
  // What was wrong, and in which file. The caller frees it.
  rangeio_error *cause;
} rangeio_damage;

// Says whether a call should give up. A view asks it when a call starts and while the call waits, always on the
// thread that made the call. It must be quick, must not call rangeio, and once it has returned true it must keep doing
// so until the call has returned.
//
// A cancelled call returns RANGEIO_CANCELLED, usually within 50 ms, or half a second on Kafka. Only waits are cut
// short: work on the disk that has begun, such as a sync or a file's migration, is finished first.
typedef bool (*rangeio_cancel_check)(void *context);

// Borrowed bytes or UTF-8 text. They do not end in NUL.
typedef struct {
  const uint8_t *data;
  size_t size;
} rangeio_bytes;

// One of the RANGEIO_JSON constants.
typedef int32_t rangeio_json_style;

// The fixed parts of a header.
typedef struct {
  // The writer schema, as the file spells it.
  rangeio_bytes schema;
  // The codec's name, supported or not.
  rangeio_bytes codec;
  uint8_t sync_marker[16];
  // The header's length, which is the first block's offset.
  uint64_t size;
} rangeio_header_fields;

// One entry of a header's metadata.
typedef struct {
  rangeio_bytes key;
  rangeio_bytes value;
} rangeio_entry;

// Where a block is stored.
typedef struct {
  // The first byte of the block, just after the preceding sync marker.
  uint64_t offset;
  uint64_t records;
  // The full stored size: count, length, payload and sync marker.
  uint64_t bytes;
} rangeio_block_info;

// The next offset to read in a partition: one more than that of the last message dealt with.
typedef struct {
  uint32_t partition;
  uint64_t offset;
} rangeio_cursor;

// How far a partition has been read.
typedef struct {
  uint32_t partition;
  // The oldest offset that it still holds.
  uint64_t start;
  // The next offset to read.
  uint64_t cursor;
  // The offset that the next message will get.
  uint64_t head;
  // The offsets between cursor and head: 0 when caught up.
  uint64_t backlog;
} rangeio_partition_status;

// A name in UTF-8, with any number of values in order.
typedef struct {
  rangeio_bytes name;
  const rangeio_bytes *values;
  size_t value_count;
} rangeio_attribute;

// Seconds since 1970 in UTC, and the nanoseconds after them: 0 to 999,999,999.
typedef struct {
  int64_t seconds;
  uint32_t nanos;
} rangeio_time;

// What is published. All zeros is an empty message. A pointer may be NULL if its size or count is 0.
typedef struct {
  // Chooses the partition. Empty means none.
  rangeio_bytes key;
  rangeio_bytes data;
  // Received attributes are sorted by name. Published ones that share a name are joined.
  const rangeio_attribute *attributes;
  size_t attribute_count;
  // In the years 1 to 9999. It counts only with `has_event_time`.
  rangeio_time event_time;
  bool has_event_time;
  // The data is Kafka's null value, which differs from an empty one.
  bool is_data_null;
} rangeio_message;

// A message with its place in the log.
typedef struct {
  rangeio_message message;
  uint32_t partition;
  // Offsets rise within a partition, and may have gaps.
  uint64_t offset;
  rangeio_time publish_time;
} rangeio_received;

// What one export added to its folder.
typedef struct {
  uint64_t files;
  uint64_t messages;
} rangeio_exported;

// How far a reader has come. A member that is not known is -1.
typedef struct {
  // From 0 to 1.
  double fraction_consumed;
  // Blocks finished.
  int64_t split_points_consumed;
  // The blocks left, the current one included. It is known only at the last block and after it.
  int64_t split_points_remaining;
} rangeio_progress;

// Consecutive records of one block. What it points at lives until the reader is freed or reads again:
// every rangeio_reader_next call is a read.
typedef struct {
  // The records back to back, as Avro binary in `schema`. They have been checked.
  rangeio_bytes data;
  // At least 1.
  size_t count;
  // JSON text.
  rangeio_bytes schema;
  // Above 0. While it stays the same in one reader, so does `schema`.
  uint64_t schema_number;
  rangeio_bytes path;
  uint64_t block_offset;
  // The first record's index in the block.
  uint64_t first_index;
} rangeio_record_block;

// A record or a part of one, lent by its reader. Any threads may use it at once.
//
// A union's value has its branch's type. Lookups give NULL for what is not there and accept NULL, so they
// can be chained and checked once, by the rangeio_value_as call at the end. For an error that names the
// missing field, use rangeio_value_require.
typedef struct rangeio_value rangeio_value;

// What a scan has handed over.
typedef struct {
  uint64_t records;
  // Stored bytes. They approach the source's estimated size.
  uint64_t bytes;
} rangeio_totals;

// A file as it was listed. A source refuses to read it if it has changed since.
typedef struct {
  const char *path;
  uint64_t size;
  // An ETag, a modification time or the like. NULL if it is not known.
  const char *version;
} rangeio_file_info;

// The bytes from `start` up to, but not including, `end`.
typedef struct {
  uint64_t start;
  uint64_t end;
} rangeio_range;

// Files that the caller reads for the library. Set `struct_size` to `sizeof(rangeio_storage)`; it is copied.
//
// Callbacks run on the reading thread or a scan's threads, at the same time for different open files but
// never for one. They must not throw or jump out. They return RANGEIO_OK, RANGEIO_NOT_FOUND, RANGEIO_CHANGED or
// RANGEIO_IO, and can explain a failure through rangeio_reply_error and rangeio_reply_cause. Only `open`, `size`
// and `read_at` are required.
typedef struct {
  size_t struct_size;
  void *context;
  // Frees `context`, after every file has been closed.
  void (*release)(void *context);
  // Opens the file that was listed as `name`. One file may be open several times.
  rangeio_status (*open)(void *context, const char *name, void **file, rangeio_reply *reply);
  // Stores the file's length as it is now, and may give its version through rangeio_reply_version.
  rangeio_status (*size)(void *context, void *file, uint64_t *size, rangeio_reply *reply);
  // Reads at most `capacity` bytes, and stores how many. A short read is normal; 0 is the end of the file.
  rangeio_status (*read_at)(void *context,
                            void *file,
                            uint64_t offset,
                            uint8_t *buffer,
                            size_t capacity,
                            size_t *count,
                            rangeio_reply *reply);
  // Closes a file that `open` opened.
  void (*close)(void *context, void *file);
} rangeio_storage;

// One of the RANGEIO_TYPE constants.
typedef int32_t rangeio_type;

// Takes all `size` bytes, and returns RANGEIO_OK or RANGEIO_IO. It can explain a failure through rangeio_reply_error
// and rangeio_reply_cause. It runs inside the writer's calls, on their thread, and must not throw or jump out.
typedef rangeio_status (*rangeio_write_callback)(void *context, const uint8_t *data, size_t size, rangeio_reply *reply);

// What a writer has written.
typedef struct {
  uint64_t records;
  // The size of the file.
  uint64_t bytes;
} rangeio_written;

// The call succeeded.
#define RANGEIO_OK 0

// There is nothing more. It is not an error.
#define RANGEIO_END 1

// A subscriber has no message yet. It is not an error.
#define RANGEIO_TIMEOUT 2

// A null pointer, or a bad option, range, descriptor or order of calls.
#define RANGEIO_INVALID_ARGUMENT -1

// A file, topic or subscription is missing, or a pattern matches nothing.
#define RANGEIO_NOT_FOUND -2

// The storage failed or refused.
#define RANGEIO_IO -3

// A file is not the one that the source matched, or a topic not the one that was read before.
#define RANGEIO_CHANGED -4

// A file is not an Avro container file.
#define RANGEIO_NOT_AVRO -5

// A file is truncated or corrupt.
#define RANGEIO_DAMAGED -6

// Schema text is not a valid schema.
#define RANGEIO_INVALID_SCHEMA -7

// The data does not fit the reader schema or the columns asked for.
#define RANGEIO_SCHEMA_MISMATCH -8

// The output's type cannot hold a value.
#define RANGEIO_UNREPRESENTABLE -9

// Input passes a limit. The message names the option that raises it.
#define RANGEIO_LIMIT -10

// A codec or kind of address that this build does not have.
#define RANGEIO_UNSUPPORTED -11

// The call was cancelled.
#define RANGEIO_CANCELLED -12

// A fault in rangeio itself.
#define RANGEIO_INTERNAL -13

// A cursor is outside the messages that its partition holds.
#define RANGEIO_OUT_OF_RANGE -14

// Another reader or export has what was asked for.
#define RANGEIO_BUSY -15

// Plain JSON: unions as their value, logical types as text, bytes as Base64.
#define RANGEIO_JSON_PLAIN 0

// Plain JSON, but bytes that are UTF-8 as text.
#define RANGEIO_JSON_TEXT_BYTES 1

// The JSON encoding of Avro's specification.
#define RANGEIO_JSON_AVRO 2

// The type of a NULL pointer.
#define RANGEIO_TYPE_ABSENT 0

#define RANGEIO_TYPE_NULL 1

#define RANGEIO_TYPE_BOOLEAN 2

#define RANGEIO_TYPE_INT 3

#define RANGEIO_TYPE_LONG 4

#define RANGEIO_TYPE_FLOAT 5

#define RANGEIO_TYPE_DOUBLE 6

#define RANGEIO_TYPE_BYTES 7

#define RANGEIO_TYPE_STRING 8

#define RANGEIO_TYPE_FIXED 9

#define RANGEIO_TYPE_ENUM 10

#define RANGEIO_TYPE_ARRAY 11

#define RANGEIO_TYPE_MAP 12

#define RANGEIO_TYPE_RECORD 13

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's release, such as "0.1.0". The text is static.
const char *rangeio_version(void);

// The RANGEIO_ABI_VERSION that the library was built with.
uint32_t rangeio_abi_version(void);

// What this build can read, as comma-separated words. The text is static.
const char *rangeio_features(void);

// As rangeio_reader_damage, for a stream that rangeio made and that has not been released or wrapped.
// No other call on the stream may be running.
rangeio_status rangeio_stream_damage(const struct ArrowArrayStream *stream,
                                     size_t index,
                                     rangeio_damage *damage,
                                     rangeio_error **error);

// New options, each at its default.
rangeio_decoder_options *rangeio_decoder_options_new(void);

// Sets one option. An unknown key or a bad value is an error that names it. Each value of writer_schema or
// writer_schemas adds to those before.
rangeio_status rangeio_decoder_options_set(rangeio_decoder_options *options,
                                           const char *key,
                                           const char *value,
                                           rangeio_error **error);

// Frees a decoder's options.
void rangeio_decoder_options_free(rangeio_decoder_options *options);

// A decoder. It reads the files that the options name, and asks a registry only when it needs to.
rangeio_status rangeio_decoder_new(const rangeio_decoder_options *options,
                                   rangeio_decoder **decoder,
                                   rangeio_error **error);

// Makes a call fail as cancelled if `is_cancelled` returns true while it waits for a registry. `context` is passed to
// it, and must be valid in each later call that decodes or asks for the schema.
rangeio_status rangeio_decoder_set_cancel(const rangeio_decoder *decoder,
                                          rangeio_cancel_check is_cancelled,
                                          void *context,
                                          rangeio_error **error);

// One batch, with a row for each payload that is not skipped. A payload whose `data` is NULL is a tombstone, and gives
// a row of nulls. The caller releases `batch`, and `schema` unless it is NULL.
rangeio_status rangeio_decoder_decode(const rangeio_decoder *decoder,
                                      const rangeio_bytes *payloads,
                                      size_t count,
                                      struct ArrowArray *batch,
                                      struct ArrowSchema *schema,
                                      rangeio_error **error);

// The same for a valid Arrow array of any binary type, whose values are read where they are. The array and its type
// stay the caller's.
rangeio_status rangeio_decoder_decode_array(const rangeio_decoder *decoder,
                                            const struct ArrowArray *payloads,
                                            const struct ArrowSchema *payloads_type,
                                            struct ArrowArray *batch,
                                            struct ArrowSchema *schema,
                                            rangeio_error **error);

// A line of JSON for each payload that is not skipped. A message keeps its own schema, unless the option schema,
// columns or merge_schemas is set. Free the text with rangeio_text_free.
rangeio_status rangeio_decoder_decode_json(const rangeio_decoder *decoder,
                                           const rangeio_bytes *payloads,
                                           size_t count,
                                           rangeio_json_style style,
                                           char **text,
                                           rangeio_error **error);

// The schema of all batches, which the caller releases. Without a reader schema or a subject, this call or the first
// batch fixes it. Until then, a batch of nothing but tombstones has no columns.
rangeio_status rangeio_decoder_arrow_schema(const rangeio_decoder *decoder,
                                            struct ArrowSchema *schema,
                                            rangeio_error **error);

// One of the messages that the latest call skipped, or RANGEIO_END past the last. `start` is its payload's index.
rangeio_status rangeio_decoder_damage(const rangeio_decoder *decoder,
                                      size_t index,
                                      rangeio_damage *damage,
                                      rangeio_error **error);

// Frees a decoder. Its batches stay valid.
void rangeio_decoder_free(rangeio_decoder *decoder);

// The name of a kind of error, such as "not found", or of another status. The text is static, and never NULL.
const char *rangeio_status_name(rangeio_status status);

// The status that the failed call returned.
rangeio_status rangeio_error_kind(const rangeio_error *error);

// The file, block, field and cause, in words. The text is never NULL, and lives as long as the error.
const char *rangeio_error_message(const rangeio_error *error);

// The file concerned, or NULL. The text lives as long as the error.
const char *rangeio_error_path(const rangeio_error *error);

// Whether the error concerns a block. If so, its offset is stored unless `offset` is NULL.
bool rangeio_error_offset(const rangeio_error *error, uint64_t *offset);

// Whether reading again, from a checkpoint, may succeed.
bool rangeio_error_is_retryable(const rangeio_error *error);

// The value that a storage callback gave to rangeio_reply_cause, or NULL. It lives as long as the error.
void *rangeio_error_cause(const rangeio_error *error);

// Frees an error.
void rangeio_error_free(rangeio_error *error);

// Reads the header of the source's one file.
rangeio_status rangeio_header_new(const rangeio_source *source, rangeio_header **header, rangeio_error **error);

// The schema, codec, sync marker and size.
rangeio_status rangeio_header_info(const rangeio_header *header, rangeio_header_fields *info, rangeio_error **error);

// The metadata entry at `index` in key order, or RANGEIO_END.
rangeio_status rangeio_header_entry(const rangeio_header *header,
                                    size_t index,
                                    rangeio_entry *entry,
                                    rangeio_error **error);

// Frees a header.
void rangeio_header_free(rangeio_header *header);

// Starts on the blocks that the source owns in its one file.
rangeio_status rangeio_blocks_new(const rangeio_source *source, rangeio_blocks **blocks, rangeio_error **error);

// The next block, or RANGEIO_END. After an error it gives only that error.
rangeio_status rangeio_blocks_next(const rangeio_blocks *blocks, rangeio_block_info *block, rangeio_error **error);

// Frees a list of blocks.
void rangeio_blocks_free(rangeio_blocks *blocks);

// Whether `path`, which another matcher found for `location`, has a hidden name that `location` does not spell out.
//
// `location` is a file, folder or glob as the user gave it, under any scheme. Either may be relative to the current
// directory. A local path that has a hidden name and is not below the location's folder is an error. It touches no
// file. Any thread.
rangeio_status rangeio_location_leaves_out(const char *location,
                                           const char *path,
                                           bool *is_left_out,
                                           rangeio_error **error);

// New options, each at its default.
rangeio_log_options *rangeio_log_options_new(void);

// Sets one option. An unknown key or a bad value is an error that names it.
rangeio_status rangeio_log_options_set(rangeio_log_options *options,
                                       const char *key,
                                       const char *value,
                                       rangeio_error **error);

// Frees options.
void rangeio_log_options_free(rangeio_log_options *options);

// The log in a file, at kafka://HOST:PORT[,HOST:PORT...] or at pubsublite://[HOST:PORT]. Nothing is touched
// until it is needed. Here and in the log's other calls, `options` may be NULL.
rangeio_status rangeio_log_open(const char *address,
                                const rangeio_log_options *options,
                                rangeio_log **log,
                                rangeio_error **error);

// A view: another handle to the same log, whose calls can be cancelled. Free it with rangeio_log_free, before or after
// `log`. `context` is passed to `is_cancelled`, and must stay valid until then.
// A view of a view has only its own check.
//
// A cancelled call may or may not have taken effect, a trim perhaps in part, and is safe to repeat. On Kafka and
// Pub/Sub Lite, a request that was already sent may take effect after the call has returned. Other handles are not
// affected, and publishers and subscribers that a view opens do not keep its check.
rangeio_status rangeio_log_with_cancel(const rangeio_log *log,
                                       rangeio_cancel_check is_cancelled,
                                       void *context,
                                       rangeio_log **view,
                                       rangeio_error **error);

// Creates a topic, and an embedded log's file with it. One that exists must have this many partitions.
rangeio_status rangeio_log_create_topic(const rangeio_log *log,
                                        const char *topic,
                                        uint32_t partitions,
                                        rangeio_error **error);

// Raises a topic's number of partitions. Keys then move, so their old and new messages have no order.
rangeio_status rangeio_log_grow_topic(const rangeio_log *log,
                                      const char *topic,
                                      uint32_t partitions,
                                      rangeio_error **error);

// Deletes the messages before each cursor, read or not.
rangeio_status rangeio_log_trim(const rangeio_log *log,
                                const char *topic,
                                const rangeio_cursor *cursors,
                                size_t count,
                                rangeio_error **error);

// Creates a subscription at the topic's oldest messages. Cursors that exist stay as they are.
rangeio_status rangeio_log_create_subscription(const rangeio_log *log,
                                               const char *subscription,
                                               const char *topic,
                                               rangeio_error **error);

// Each partition's committed cursor, head and backlog. `topic` may be NULL once the subscription has a cursor.
rangeio_status rangeio_log_status(const rangeio_log *log,
                                  const char *subscription,
                                  const char *topic,
                                  rangeio_statuses **statuses,
                                  rangeio_error **error);

// How many partitions a subscription's topic has. `topic` is as for rangeio_log_status, which asks more of a service.
rangeio_status rangeio_log_partition_count(const rangeio_log *log,
                                           const char *subscription,
                                           const char *topic,
                                           uint32_t *count,
                                           rangeio_error **error);

// Moves a subscription's cursors, forwards or back, without a subscriber. `topic` is as for rangeio_log_status.
rangeio_status rangeio_log_commit(const rangeio_log *log,
                                  const char *subscription,
                                  const char *topic,
                                  const rangeio_cursor *cursors,
                                  size_t count,
                                  rangeio_error **error);

// Frees a log.
void rangeio_log_free(rangeio_log *log);

// The cursors, which live as long as the list. Their number is stored in `count`.
const rangeio_cursor *rangeio_cursors_items(const rangeio_cursors *cursors, size_t *count);

// Frees a list of cursors.
void rangeio_cursors_free(rangeio_cursors *cursors);

// The statuses, which live as long as the list. Their number is stored in `count`.
const rangeio_partition_status *rangeio_statuses_items(const rangeio_statuses *statuses, size_t *count);

// Frees a list of statuses.
void rangeio_statuses_free(rangeio_statuses *statuses);

// The messages, which live as long as the batch. Their number is stored in `count`.
const rangeio_received *rangeio_message_batch_items(const rangeio_message_batch *batch, size_t *count);

// Frees a batch.
void rangeio_message_batch_free(rangeio_message_batch *batch);

// A publisher to a topic that exists.
rangeio_status rangeio_publisher_open(const rangeio_log *log,
                                      const char *topic,
                                      const rangeio_log_options *options,
                                      rangeio_publisher **publisher,
                                      rangeio_error **error);

// A view of the same publisher, as rangeio_log_with_cancel makes one of a log. The publisher stays usable.
//
// A publish or flush asks `is_cancelled` only if it has to wait. A publish that the check cancels has queued nothing.
// One that has queued its first message queues the rest too, beyond `buffer_bytes` if need be, and succeeds. After a
// cancelled flush or import, queued messages are still sent. To end an import's wait for its files, cancel the reader.
//
// Only freeing the last of a publisher and its views flushes. If that is a view, its check can cancel the flush, and
// messages that were not acknowledged may or may not be in the log.
rangeio_status rangeio_publisher_with_cancel(const rangeio_publisher *publisher,
                                             rangeio_cancel_check is_cancelled,
                                             void *context,
                                             rangeio_publisher **view,
                                             rangeio_error **error);

// Queues messages in order, and waits while `buffer_bytes` are unacknowledged. If one is too large or
// malformed, none is queued, and the publisher stays usable.
rangeio_status rangeio_publisher_publish(const rangeio_publisher *publisher,
                                         const rangeio_message *messages,
                                         size_t count,
                                         rangeio_error **error);

// Returns once every message queued before the call has been acknowledged.
rangeio_status rangeio_publisher_flush(const rangeio_publisher *publisher, rangeio_error **error);

// How many messages have been acknowledged.
rangeio_status rangeio_publisher_acknowledged(const rangeio_publisher *publisher,
                                              uint64_t *messages,
                                              rangeio_error **error);

// Publishes each record of a reader that has not been read from, flushes, and stores how many there were.
// Ids are the same on every run, so an interrupted import is simply run again.
rangeio_status rangeio_publisher_import(const rangeio_publisher *publisher,
                                        const rangeio_reader *reader,
                                        const rangeio_log_options *options,
                                        uint64_t *records,
                                        rangeio_error **error);

// Makes waiting and later calls fail. Messages that were not acknowledged may or may not be in the log.
rangeio_status rangeio_publisher_cancel(const rangeio_publisher *publisher, rangeio_error **error);

// Flushes a publisher that has not failed or been cancelled, and frees it. Only rangeio_publisher_flush
// reports a failure.
void rangeio_publisher_free(rangeio_publisher *publisher);

// A subscriber that starts at the subscription's committed cursors.
rangeio_status rangeio_subscriber_open(const rangeio_log *log,
                                       const char *subscription,
                                       const rangeio_log_options *options,
                                       rangeio_subscriber **subscriber,
                                       rangeio_error **error);

// A view of the same subscriber, as rangeio_log_with_cancel makes one of a log. The subscriber stays usable, and
// keeps its partitions until it and all its views are freed.
//
// A cancelled read hands over nothing, and a cancelled seek moves nothing. A cancelled commit may or may not have
// taken effect. A cancelled export keeps its finished files, and moves the subscriber back to where they end.
rangeio_status rangeio_subscriber_with_cancel(const rangeio_subscriber *subscriber,
                                              rangeio_cancel_check is_cancelled,
                                              void *context,
                                              rangeio_subscriber **view,
                                              rangeio_error **error);

// The next batch, of at least one message. It waits up to `timeout_ms` for the first, or for ever if that is
// negative, and then returns RANGEIO_TIMEOUT. RANGEIO_END means that the head or the `limit` was reached, or
// that the subscriber was drained.
rangeio_status rangeio_subscriber_next(const rangeio_subscriber *subscriber,
                                       int64_t timeout_ms,
                                       rangeio_message_batch **batch,
                                       rangeio_error **error);

// As rangeio_subscriber_next, but the messages are decoded into an Arrow batch, which the caller releases. It needs
// the option decode. A batch ends before a message that cannot be decoded, and the next call fails there, so a commit
// never passes it. With on_damage=skip, a batch may have no rows.
rangeio_status rangeio_subscriber_next_batch(const rangeio_subscriber *subscriber,
                                             int64_t timeout_ms,
                                             struct ArrowArray *batch,
                                             rangeio_error **error);

// The schema of all of those batches, which the caller releases. If only messages can tell it, this waits for some as
// rangeio_subscriber_next does, and hands none over.
rangeio_status rangeio_subscriber_arrow_schema(const rangeio_subscriber *subscriber,
                                               int64_t timeout_ms,
                                               struct ArrowSchema *schema,
                                               rangeio_error **error);

// Takes the oldest report of a message that on_damage=skip has passed over, or gives RANGEIO_END. `start` is its
// offset, and the path of its cause is TOPIC/PARTITION.
rangeio_status rangeio_subscriber_take_damage(const rangeio_subscriber *subscriber,
                                              rangeio_damage *damage,
                                              rangeio_error **error);

// Each partition's cursor after all that rangeio_subscriber_next has returned.
rangeio_status rangeio_subscriber_positions(const rangeio_subscriber *subscriber,
                                            rangeio_cursors **cursors,
                                            rangeio_error **error);

// Text that names the topic as it has been read. Store it with positions that you keep yourself, and give it to
// the next subscriber as the option `history`. Free it with rangeio_text_free.
rangeio_status rangeio_subscriber_history(const rangeio_subscriber *subscriber, char **text, rangeio_error **error);

// Commits all that rangeio_subscriber_next has returned.
rangeio_status rangeio_subscriber_commit(const rangeio_subscriber *subscriber, rangeio_error **error);

// Commits cursors up to which this subscriber has read. Other partitions stay as they are.
rangeio_status rangeio_subscriber_commit_cursors(const rangeio_subscriber *subscriber,
                                                 const rangeio_cursor *cursors,
                                                 size_t count,
                                                 rangeio_error **error);

// Goes on at `target` in one partition, or in RANGEIO_ALL_PARTITIONS. It commits nothing.
// The target is "beginning", "end", an offset such as "42", or a time such as "2026-01-31T12:00:00Z".
rangeio_status rangeio_subscriber_seek(const rangeio_subscriber *subscriber,
                                       int64_t partition,
                                       const char *target,
                                       rangeio_error **error);

// How far each partition has been read, with its head and backlog as they are now.
rangeio_status rangeio_subscriber_status(const rangeio_subscriber *subscriber,
                                         rangeio_statuses **statuses,
                                         rangeio_error **error);

// The publish time up to which every partition has been read, or RANGEIO_END while that is not known.
// It advances while partitions are idle, never passes the clock, and goes back only with a seek.
rangeio_status rangeio_subscriber_watermark(const rangeio_subscriber *subscriber,
                                            rangeio_time *watermark,
                                            rangeio_error **error);

// Writes messages to Avro files in a local folder, and commits after each file, until reading ends. After a
// crash or an error at any point, the next export to the folder goes on where its files end. Nothing else may
// read from or commit for the subscriber meanwhile.
rangeio_status rangeio_subscriber_export(const rangeio_subscriber *subscriber,
                                         const char *folder,
                                         const rangeio_log_options *options,
                                         rangeio_exported *exported,
                                         rangeio_error **error);

// Makes waiting and later reads return RANGEIO_END, and an export finish its file. Commit afterwards.
rangeio_status rangeio_subscriber_drain(const rangeio_subscriber *subscriber, rangeio_error **error);

// Makes waiting and later reads and exports fail. Committing still works.
rangeio_status rangeio_subscriber_cancel(const rangeio_subscriber *subscriber, rangeio_error **error);

// Frees a subscriber. It commits nothing.
void rangeio_subscriber_free(rangeio_subscriber *subscriber);

// New options, each at its default.
rangeio_options *rangeio_options_new(void);

// Sets one option. An unknown key or a bad value is an error that names it.
rangeio_status rangeio_options_set(rangeio_options *options,
                                   const char *key,
                                   const char *value,
                                   rangeio_error **error);

// Frees options.
void rangeio_options_free(rangeio_options *options);

// How far the reader has come. Any thread.
rangeio_status rangeio_reader_progress(const rangeio_reader *reader,
                                       uint64_t records_taken,
                                       rangeio_progress *progress,
                                       rangeio_error **error);

// Splits at `fraction` of the way from the first block to the range's end, as Beam does. Any thread.
//
// `rest` becomes a new source, which the reader stops short of, or NULL if the split is refused: before the
// first record, after the last, at or before the current block, and by a reader of several files.
rangeio_status rangeio_reader_split_at_fraction(const rangeio_reader *reader,
                                                double fraction,
                                                rangeio_source **rest,
                                                rangeio_error **error);

// Keeps `fraction` of what is not read yet, and splits off the rest as above. Any thread.
rangeio_status rangeio_reader_split_remainder(const rangeio_reader *reader,
                                              double fraction,
                                              uint64_t records_taken,
                                              rangeio_source **rest,
                                              rangeio_error **error);

// Splits off the blocks that start at or after `offset`, as above. Any thread.
rangeio_status rangeio_reader_split_at_offset(const rangeio_reader *reader,
                                              uint64_t offset,
                                              rangeio_source **rest,
                                              rangeio_error **error);

// A new source of what the reader reads: its own, less what was split off. Any thread.
rangeio_status rangeio_reader_source(const rangeio_reader *reader, rangeio_source **source, rangeio_error **error);

// A new source of every record not yet taken. Store its descriptor to resume later. Any thread.
rangeio_status rangeio_reader_checkpoint(const rangeio_reader *reader,
                                         uint64_t records_taken,
                                         rangeio_source **rest,
                                         rangeio_error **error);

// The stretch at `index` among those lost so far under on_damage=skip, or RANGEIO_END. Any thread.
rangeio_status rangeio_reader_damage(const rangeio_reader *reader,
                                     size_t index,
                                     rangeio_damage *damage,
                                     rangeio_error **error);

// Makes the running read, or the next one, fail as cancelled. A storage callback is not interrupted. Any thread.
void rangeio_reader_cancel(const rangeio_reader *reader);

// A reader of the source. This matches the files, and opens none.
rangeio_status rangeio_reader_new(const rangeio_source *source, rangeio_reader **reader, rangeio_error **error);

// The next batch as a struct array of at least one row, or RANGEIO_END. `schema` may be NULL: it is always
// the source's. The caller releases both, on any thread, and they may outlive the reader.
rangeio_status rangeio_reader_next_batch(const rangeio_reader *reader,
                                         struct ArrowArray *batch,
                                         struct ArrowSchema *schema,
                                         rangeio_error **error);

// The reader's remaining batches as a stream, which the caller releases. The handle can still split, watch
// and cancel the read, or be freed.
rangeio_status rangeio_reader_stream(const rangeio_reader *reader,
                                     struct ArrowArrayStream *stream,
                                     rangeio_error **error);

// The offset of the block that the next read starts in, without claiming it, or RANGEIO_END.
// With rangeio_reader_end_at, this lets a caller's own tracker decide which blocks are read.
//
// This is a read: be done with the records that the reader has lent before you call it.
rangeio_status rangeio_reader_next_offset(const rangeio_reader *reader, uint64_t *offset, rangeio_error **error);

// Ends the range at `offset`, which must be past every block read. Then read on to RANGEIO_END, which
// checks that the next piece starts where this one stopped.
rangeio_status rangeio_reader_end_at(const rangeio_reader *reader, uint64_t offset, rangeio_error **error);

// Frees a reader. No other call on the handle may be running: cancel it and wait first.
void rangeio_reader_free(rangeio_reader *reader);

// The next block's records, or RANGEIO_END. A block above batch_rows or batch_bytes comes in several parts.
rangeio_status rangeio_reader_next_block(const rangeio_reader *reader,
                                         rangeio_record_block *records,
                                         rangeio_error **error);

// Moves to the next record, or gives RANGEIO_END. `record` may be NULL.
rangeio_status rangeio_reader_next_record(const rangeio_reader *reader,
                                          rangeio_record_block *record,
                                          rangeio_error **error);

// The record that rangeio_reader_next_record moved to. It lives until the reader's next read, or its end.
rangeio_status rangeio_reader_value(const rangeio_reader *reader, const rangeio_value **value, rangeio_error **error);

// The same record as one line of JSON. The text ends in NUL, and lives until the reader's next read, or its end.
rangeio_status rangeio_reader_json(const rangeio_reader *reader,
                                   rangeio_json_style style,
                                   const char **json,
                                   rangeio_error **error);

// Says why the callback fails, and whether a retry may help. The text is copied.
void rangeio_reply_error(rangeio_reply *reply, const char *message, bool is_retryable);

// Attaches a value of the caller's, such as an exception, to the callback's failure. rangeio_error_cause gives it
// back. Unless `release` is NULL, it is called exactly once, on any thread, when nothing holds the error any more:
// a reader or scan that has failed holds its error until it is freed. A value is released at once if `reply` is
// NULL, if a second one replaces it, or if the callback succeeds.
void rangeio_reply_cause(rangeio_reply *reply, void *cause, void (*release)(void *cause));

// From the `size` callback, gives text that changes when the contents do, such as an ETag. It is copied.
void rangeio_reply_version(rangeio_reply *reply, const char *version);

// The whole source as a stream, in order, on `threads` threads. The caller releases it, which stops them.
// With on_damage=skip, ask rangeio_stream_damage what was lost. To cancel it or watch it from other threads,
// or if a consumer takes the stream away, use rangeio_scan_new and rangeio_scan_stream instead.
rangeio_status rangeio_source_scan(const rangeio_source *source,
                                   struct ArrowArrayStream *stream,
                                   rangeio_error **error);

// A scan of the source. Its threads start with the first batch.
rangeio_status rangeio_scan_new(const rangeio_source *source, rangeio_scan **scan, rangeio_error **error);

// As rangeio_reader_next_batch.
rangeio_status rangeio_scan_next_batch(const rangeio_scan *scan,
                                       struct ArrowArray *batch,
                                       struct ArrowSchema *schema,
                                       rangeio_error **error);

// As rangeio_reader_stream.
rangeio_status rangeio_scan_stream(const rangeio_scan *scan, struct ArrowArrayStream *stream, rangeio_error **error);

// What the scan has handed over so far. Any thread.
rangeio_status rangeio_scan_progress(const rangeio_scan *scan, rangeio_totals *progress, rangeio_error **error);

// As rangeio_reader_damage. Any thread.
rangeio_status rangeio_scan_damage(const rangeio_scan *scan,
                                   size_t index,
                                   rangeio_damage *damage,
                                   rangeio_error **error);

// Makes the scan fail as cancelled. Any thread.
void rangeio_scan_cancel(const rangeio_scan *scan);

// Frees a scan and, unless a stream still needs them, stops its threads and waits for them.
// No other call on the handle may be running.
void rangeio_scan_free(rangeio_scan *scan);

// Fails if the source's files cannot be found. It opens none of them.
rangeio_status rangeio_source_validate(const rangeio_source *source, rangeio_error **error);

// The file at `index` in reading order, or RANGEIO_END. Its text lives as long as the source handle.
rangeio_status rangeio_source_file(const rangeio_source *source,
                                   size_t index,
                                   rangeio_file_info *file,
                                   rangeio_error **error);

// The source's byte range, or RANGEIO_END if it is whole files.
rangeio_status rangeio_source_range(const rangeio_source *source, rangeio_range *range, rangeio_error **error);

// A new source of the same one file, limited to the blocks that start from `start` up to `end`.
rangeio_status rangeio_source_with_range(const rangeio_source *source,
                                         uint64_t start,
                                         uint64_t end,
                                         rangeio_source **part,
                                         rangeio_error **error);

// A new source whose pieces all share one schema: the first file's, or the merged one.
rangeio_status rangeio_source_pin_schema(const rangeio_source *source, rangeio_source **pinned, rangeio_error **error);

// The stored bytes that the source covers.
rangeio_status rangeio_source_estimated_size(const rangeio_source *source, uint64_t *bytes, rangeio_error **error);

// The source in words, for logs. Free the text with rangeio_text_free.
rangeio_status rangeio_source_describe(const rangeio_source *source, char **text, rangeio_error **error);

// The source as text that any process, language or later release opens. Free it with rangeio_text_free.
rangeio_status rangeio_source_descriptor(const rangeio_source *source, char **text, rangeio_error **error);

// Whether the source holds a credential or a URL's query. Its descriptor leaves those out, so a source that is
// opened from it needs rangeio_source_with_store_options.
bool rangeio_source_has_secrets(const rangeio_source *source);

// The schema that records are read with, as JSON. Free it with rangeio_text_free.
rangeio_status rangeio_source_avro_schema(const rangeio_source *source, char **text, rangeio_error **error);

// The schema of the source's Arrow batches: a struct of its columns. The caller releases it.
rangeio_status rangeio_source_arrow_schema(const rangeio_source *source,
                                           struct ArrowSchema *schema,
                                           rangeio_error **error);

// Cuts the source into pieces of about `desired_bytes`, each inside one file.
rangeio_status rangeio_source_split(const rangeio_source *source,
                                    uint64_t desired_bytes,
                                    rangeio_pieces **pieces,
                                    rangeio_error **error);

// Frees a source. What was made from it keeps working.
void rangeio_source_free(rangeio_source *source);

// How many pieces there are.
size_t rangeio_pieces_count(const rangeio_pieces *pieces);

// A new source of the piece at `index`, or RANGEIO_END.
rangeio_status rangeio_pieces_get(const rangeio_pieces *pieces,
                                  size_t index,
                                  rangeio_source **piece,
                                  rangeio_error **error);

// Frees a list of pieces.
void rangeio_pieces_free(rangeio_pieces *pieces);

// A source of a file, a folder or a glob, local or as a URL. It touches no file yet. `options` may be NULL.
rangeio_status rangeio_source_new(const char *location,
                                  const rangeio_options *options,
                                  rangeio_source **source,
                                  rangeio_error **error);

// A source of several files, folders or globs, read in the order given.
rangeio_status rangeio_source_from_locations(const char *const *locations,
                                             size_t count,
                                             const rangeio_options *options,
                                             rangeio_source **source,
                                             rangeio_error **error);

// A source of files that the caller has listed, read in the order given. The list is copied.
//
// With a NULL `storage` the files are local or in object stores. Otherwise its `release` is called exactly once:
// when the last handle or stream that needs it is freed, or before this call returns if it fails. Only a struct
// with an impossible `struct_size` is left untouched.
rangeio_status rangeio_source_from_files(const rangeio_file_info *files,
                                         size_t count,
                                         const rangeio_storage *storage,
                                         const rangeio_options *options,
                                         rangeio_source **source,
                                         rangeio_error **error);

// Opens a descriptor or checkpoint. `storage` is as for rangeio_source_from_files.
rangeio_status rangeio_source_from_descriptor(const char *descriptor,
                                              const rangeio_storage *storage,
                                              rangeio_source **source,
                                              rangeio_error **error);

// A new source like this one, with the object store options that `options` sets. Its other options are not used.
// This gives credentials to a source that was opened from a descriptor.
rangeio_status rangeio_source_with_store_options(const rangeio_source *source,
                                                 const rangeio_options *options,
                                                 rangeio_source **made,
                                                 rangeio_error **error);

// A source of one container file in memory. It has no descriptor.
//
// With a NULL `release` the bytes are copied. Otherwise they must stay unchanged until `release(context)`,
// which is called exactly once, on any thread, even if this call fails.
rangeio_status rangeio_source_from_bytes(const void *data,
                                         size_t size,
                                         void (*release)(void *context),
                                         void *context,
                                         const rangeio_options *options,
                                         rangeio_source **source,
                                         rangeio_error **error);

// Frees text that a call stored in a `char **`.
void rangeio_text_free(char *text);

// The value's base type.
rangeio_type rangeio_value_type(const rangeio_value *value);

// The full name of a record, enum or fixed type, or else a word such as "long".
rangeio_bytes rangeio_value_type_name(const rangeio_value *value);

// The logical type, such as "timestamp-micros". It is empty if there is none.
rangeio_bytes rangeio_value_logical_type(const rangeio_value *value);

// A decimal's digits after the point, or else 0.
uint32_t rangeio_value_scale(const rangeio_value *value);

// Which branch of its union the value is, or -1 outside a union.
int64_t rangeio_value_branch(const rangeio_value *value);

// The value's name in its record or its key in its map. Otherwise it is empty.
rangeio_bytes rangeio_value_key(const rangeio_value *value);

// The number of fields, items or entries of a record, array or map, or else 0.
size_t rangeio_value_count(const rangeio_value *value);

// The field, item or entry at `index`, or NULL.
const rangeio_value *rangeio_value_at(const rangeio_value *value, size_t index);

// The field or map entry called `key`, or NULL. Of equal keys in a map, the last counts.
const rangeio_value *rangeio_value_get(const rangeio_value *value, const char *key);

// As rangeio_value_get, but a missing field or entry is RANGEIO_INVALID_ARGUMENT. The error names it, and lists
// those that the value has.
rangeio_status rangeio_value_require(const rangeio_value *value,
                                     const char *key,
                                     const rangeio_value **child,
                                     rangeio_error **error);

// A boolean.
rangeio_status rangeio_value_as_boolean(const rangeio_value *value, bool *boolean, rangeio_error **error);

// An int, a long, or the index of an enum's symbol.
rangeio_status rangeio_value_as_long(const rangeio_value *value, int64_t *number, rangeio_error **error);

// A float or a double.
rangeio_status rangeio_value_as_double(const rangeio_value *value, double *number, rangeio_error **error);

// Bytes, a fixed, or the UTF-8 of a string or an enum's symbol.
rangeio_status rangeio_value_as_bytes(const rangeio_value *value, rangeio_bytes *bytes, rangeio_error **error);

// A decimal or big-decimal as exact text with no exponent, such as "-12.50". Free it with rangeio_text_free.
// One that is longer than max_decimal_digits is RANGEIO_LIMIT, as it is in JSON.
rangeio_status rangeio_value_as_decimal(const rangeio_value *value, char **text, rangeio_error **error);

// New options, each at its default.
rangeio_writer_options *rangeio_writer_options_new(void);

// Sets one option. An unknown key or a bad value is an error that names it.
rangeio_status rangeio_writer_options_set(rangeio_writer_options *options,
                                          const char *key,
                                          const char *value,
                                          rangeio_error **error);

// Adds an entry to the file's header. A key that starts with "avro." makes the creation of the writer fail.
rangeio_status rangeio_writer_options_set_metadata(rangeio_writer_options *options,
                                                   const char *key,
                                                   const uint8_t *value,
                                                   size_t size,
                                                   rangeio_error **error);

// Frees a writer's options.
void rangeio_writer_options_free(rangeio_writer_options *options);

// A writer to a path or to an object store's URL. The file appears, or is replaced, in rangeio_writer_finish.
// `options` may be NULL.
rangeio_status rangeio_writer_create(const char *location,
                                     const rangeio_writer_options *options,
                                     rangeio_writer **writer,
                                     rangeio_error **error);

// A writer that passes the file's bytes to `write`, in order. Until it finishes, they read as a truncated file.
// `context` stays the caller's, and must live until the writer has finished or is freed. `options` may be NULL.
rangeio_status rangeio_writer_new(rangeio_write_callback write,
                                  void *context,
                                  const rangeio_writer_options *options,
                                  rangeio_writer **writer,
                                  rangeio_error **error);

// Writes all of a stream of record batches, which must be valid Arrow. Columns are matched to the schema's fields by
// name. Without the option schema, the first stream decides it. The call releases the stream, even if it fails.
rangeio_status rangeio_writer_write_stream(const rangeio_writer *writer,
                                           struct ArrowArrayStream *stream,
                                           rangeio_error **error);

// Writes `count` records that lie back to back in `data`, as Avro binary in the writer's schema. They are checked.
rangeio_status rangeio_writer_write_records(const rangeio_writer *writer,
                                            const uint8_t *data,
                                            size_t size,
                                            uint64_t count,
                                            rangeio_error **error);

// Copies a block of another file that has the same schema and codec: the bytes that a rangeio_block_info describes.
// The block is checked. It is not compressed again, unless it is so small that it is joined with others.
rangeio_status rangeio_writer_write_block(const rangeio_writer *writer,
                                          const uint8_t *block,
                                          size_t size,
                                          rangeio_error **error);

// Ends the file. `written` may be NULL. The handle must still be freed.
rangeio_status rangeio_writer_finish(const rangeio_writer *writer, rangeio_written *written, rangeio_error **error);

// Frees a writer. If it has not finished, a location is left as it was. No other call on the handle may be running.
void rangeio_writer_free(rangeio_writer *writer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* RANGEIO_H */
