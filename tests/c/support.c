#include "support.h"

#include <stdio.h>
#include <stdlib.h>

_Thread_local rangeio_error *error;

static const char MARKER[] = "0123456789abcdef";

void check_that(bool holds, const char *what, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  exit(1);
}

void check_status(rangeio_status got, rangeio_status wanted, const char *words, const char *call, const char *file,
                  int line) {
  const char *message = error ? rangeio_error_message(error) : "";
  bool holds =
      got == wanted && strstr(message, words) && (got < 0 ? error && rangeio_error_kind(error) == got : !error);
  if (!holds) fprintf(stderr, "status %d: %s\n", got, message);
  check_that(holds, call, file, line);
  rangeio_error_free(error);
  error = NULL;
}

bool equals(rangeio_bytes bytes, const char *text) {
  return bytes.size == strlen(text) && memcmp(bytes.data, text, bytes.size) == 0;
}

static void put(container *file, const void *bytes, size_t size) {
  CHECK(size <= sizeof file->data - file->size);
  memcpy(file->data + file->size, bytes, size);
  file->size += size;
}

static void put_count(container *file, uint64_t count) {
  uint64_t rest = count * 2;
  for (; rest >= 0x80; rest >>= 7) put(file, &(uint8_t){rest | 0x80}, 1);
  put(file, &(uint8_t){rest}, 1);
}

static void put_sized(container *file, const void *bytes, size_t size) {
  put_count(file, size);
  put(file, bytes, size);
}

void start_container(container *file, const char *schema, const char *codec) {
  file->size = file->blocks = 0;
  put(file, "Obj\1", 4);
  put_count(file, 2);
  const char *entries[] = {"avro.schema", schema, "avro.codec", codec};
  for (size_t i = 0; i < 4; i++) put_sized(file, entries[i], strlen(entries[i]));
  put_count(file, 0);
  put(file, MARKER, 16);
}

void add_block(container *file, int64_t records, const void *payload, size_t size) {
  CHECK(file->blocks < MAX_BLOCKS);
  file->offsets[file->blocks++] = file->size;
  put_count(file, records);
  put_sized(file, payload, size);
  put(file, MARKER, 16);
}

void make_numbered(container *file, size_t blocks) {
  start_container(file, "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"id\",\"type\":\"long\"}]}",
                  "null");
  static container payload;
  for (size_t block = 0; block < blocks; block++) {
    payload.size = 0;
    for (size_t i = 0; i < RECORDS_PER_BLOCK; i++) put_count(&payload, block * RECORDS_PER_BLOCK + i);
    add_block(file, RECORDS_PER_BLOCK, payload.data, payload.size);
  }
}

rangeio_source *source_of(const container *file, const char *key, const char *value) {
  rangeio_options *options = rangeio_options_new();
  if (key) OK(rangeio_options_set(options, key, value, &error));
  rangeio_source *source;
  OK(rangeio_source_from_bytes(file->data, file->size, NULL, NULL, options, &source, &error));
  rangeio_options_free(options);
  return source;
}

rangeio_reader *open_and_free(rangeio_source *source) {
  rangeio_reader *reader;
  OK(rangeio_reader_new(source, &reader, &error));
  rangeio_source_free(source);
  return reader;
}

int64_t read_numbered(rangeio_reader *reader, int64_t first) {
  rangeio_status status;
  while ((status = rangeio_reader_next_record(reader, NULL, &error)) == RANGEIO_OK) {
    const rangeio_value *record;
    int64_t id;
    OK(rangeio_reader_value(reader, &record, &error));
    OK(rangeio_value_as_long(rangeio_value_get(record, "id"), &id, &error));
    CHECK(id == first++);
  }
  END(status);
  rangeio_reader_free(reader);
  return first;
}
