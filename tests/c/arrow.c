#include <errno.h>
#include <pthread.h>

#include "support.h"

static container file;

static int64_t check_ids(struct ArrowArray *batch, int64_t next) {
  CHECK(batch->n_children == 1 && batch->offset == 0 && batch->children[0]->length == batch->length);
  const int64_t *ids = batch->children[0]->buffers[1];
  for (int64_t row = 0; row < batch->length; row++) CHECK(ids[row] == next++);
  batch->release(batch);
  CHECK(batch->release == NULL);
  return next;
}

static int64_t drain(struct ArrowArrayStream *stream, int64_t next) {
  struct ArrowSchema schema;
  CHECK(stream->get_schema(stream, &schema) == 0);
  CHECK(strcmp(schema.format, "+s") == 0 && strcmp(schema.children[0]->name, "id") == 0);
  schema.release(&schema);
  for (struct ArrowArray batch;; next = check_ids(&batch, next)) {
    CHECK(stream->get_next(stream, &batch) == 0);
    if (batch.release == NULL) break;
  }
  stream->release(stream);
  CHECK(stream->release == NULL);
  return next;
}

static void streams_outlive_their_handles(void) {
  struct ArrowArrayStream stream;
  rangeio_source *source = source_of(&file, "batch_rows", "7");
  OK(rangeio_source_scan(source, &stream, &error));
  rangeio_reader *reader = open_and_free(source);
  CHECK(drain(&stream, 0) == 400);
  OK(rangeio_reader_stream(reader, &stream, &error));
  rangeio_reader_free(reader);
  CHECK(drain(&stream, 0) == 400);
}

static void a_scan_on_threads_keeps_order_and_totals(void) {
  rangeio_options *options = rangeio_options_new();
  OK(rangeio_options_set(options, "threads", "3", &error));
  OK(rangeio_options_set(options, "batch_bytes", "64", &error));
  OK(rangeio_options_set(options, "min_bundle_size", "64", &error));
  rangeio_source *source;
  rangeio_scan *scan;
  OK(rangeio_source_from_bytes(file.data, file.size, NULL, NULL, options, &source, &error));
  rangeio_options_free(options);
  struct ArrowArray batch;
  struct ArrowArrayStream stream;
  rangeio_totals totals;
  OK(rangeio_scan_new(source, &scan, &error));
  OK(rangeio_scan_next_batch(scan, &batch, NULL, &error));
  OK(rangeio_scan_stream(scan, &stream, &error));
  CHECK(drain(&stream, check_ids(&batch, 0)) == 400);
  OK(rangeio_scan_progress(scan, &totals, &error));
  CHECK(totals.records == 400 && totals.bytes == file.size - file.offsets[0]);
  rangeio_scan_free(scan);

  OK(rangeio_scan_new(source, &scan, &error));
  OK(rangeio_scan_next_batch(scan, &batch, NULL, &error));
  rangeio_scan_cancel(scan);
  for (int again = 0; again < 2; again++) {
    FAILS(rangeio_scan_next_batch(scan, &batch, NULL, &error), RANGEIO_CANCELLED, "cancelled");
  }
  rangeio_scan_free(scan);
  rangeio_source_free(source);
  CHECK(check_ids(&batch, 0) > 0);
}

static void a_stream_repeats_its_error(void) {
  file.size -= 5;
  struct ArrowArrayStream stream;
  struct ArrowArray batch;
  rangeio_source *source = source_of(&file, NULL, NULL);
  OK(rangeio_source_scan(source, &stream, &error));
  rangeio_source_free(source);
  int code;
  while ((code = stream.get_next(&stream, &batch)) == 0) {
    CHECK(batch.release != NULL);
    batch.release(&batch);
  }
  CHECK(code == EIO && stream.get_next(&stream, &batch) == EIO);
  CHECK(strstr(stream.get_last_error(&stream), "truncated") != NULL);
  stream.release(&stream);
}

static void a_moved_column_outlives_its_batch(void) {
  start_container(
      &file, "{\"type\":\"map\",\"values\":[\"null\",{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"A\",\"B\"]}]}",
      "null");
  add_block(&file, 1, "\4\2x\0\2y\2\2\0", 9);
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  struct ArrowArray batch;
  struct ArrowSchema schema;
  OK(rangeio_reader_next_batch(reader, &batch, &schema, &error));
  CHECK(strcmp(schema.children[0]->format, "+m") == 0);
  schema.release(&schema);
  struct ArrowArray map = *batch.children[0];
  batch.children[0]->release = NULL;
  batch.release(&batch);
  rangeio_reader_free(reader);
  const struct ArrowArray *keys = map.children[0]->children[0], *values = map.children[0]->children[1];
  CHECK(((const int32_t *)map.buffers[1])[1] == 2 && memcmp(keys->buffers[2], "xy", 2) == 0);
  CHECK(values->null_count == 1 && (*(const uint8_t *)values->buffers[0] & 3) == 2);
  CHECK(((const int32_t *)values->buffers[1])[1] == 1 && memcmp(values->dictionary->buffers[2], "AB", 2) == 0);
  map.release(&map);
}

enum { DEPTH = 390 };

static void *read_deep_file(void *unused) {
  struct ArrowArray batch;
  struct ArrowSchema schema;
  rangeio_source *source = source_of(&file, NULL, NULL);
  OK(rangeio_source_arrow_schema(source, &schema, &error));
  rangeio_reader *reader = open_and_free(source);
  OK(rangeio_reader_next_batch(reader, &batch, NULL, &error));
  rangeio_reader_free(reader);
  const struct ArrowArray *inner = batch.children[0];
  for (int level = 0; level < DEPTH; level++) inner = inner->children[0];
  CHECK(inner->length == 1 && *(const int64_t *)inner->buffers[1] == 21);
  batch.release(&batch);
  schema.release(&schema);
  return unused;
}

static void deep_nesting_fits_a_small_stack(void) {
  static char schema[DEPTH * 32], data[DEPTH * 2 + 1];
  for (int level = 0; level < DEPTH; level++) strcat(schema, "{\"type\":\"array\",\"items\":");
  strcat(schema, "\"long\"");
  for (int level = 0; level < DEPTH; level++) strcat(schema, "}");
  memset(data, 2, DEPTH);
  data[DEPTH] = 42;
  start_container(&file, schema, "null");
  add_block(&file, 1, data, sizeof data);
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  CHECK(pthread_attr_setstacksize(&small, 512 << 10) == 0 &&
        pthread_create(&thread, &small, read_deep_file, NULL) == 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&small);
}

static void a_name_with_nul_is_refused(void) {
  start_container(&file, "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"a\\u0000b\",\"type\":\"int\"}]}",
                  "null");
  rangeio_source *source = source_of(&file, NULL, NULL);
  struct ArrowSchema schema;
  FAILS(rangeio_source_arrow_schema(source, &schema, &error), RANGEIO_UNREPRESENTABLE, "cannot hold");
  rangeio_source_free(source);
}

void test_arrow(void) {
  make_numbered(&file, 40);
  streams_outlive_their_handles();
  a_scan_on_threads_keeps_order_and_totals();
  a_stream_repeats_its_error();
  a_moved_column_outlives_its_batch();
  deep_nesting_fits_a_small_stack();
  a_name_with_nul_is_refused();
}
