#include "support.h"

static container original, copy;

static rangeio_status append(void *context, const uint8_t *data, size_t size, rangeio_reply *reply) {
  container *file = context;
  if (size > sizeof file->data - file->size) {
    rangeio_reply_error(reply, "the buffer is full", false);
    return RANGEIO_IO;
  }
  memcpy(file->data + file->size, data, size);
  file->size += size;
  return RANGEIO_OK;
}

static rangeio_writer *writer_to_copy(const char *key, const char *value) {
  rangeio_writer *writer;
  rangeio_writer_options *options = rangeio_writer_options_new();
  OK(rangeio_writer_options_set(options, "block_bytes", "100", &error));
  OK(rangeio_writer_options_set(options, key, value, &error));
  OK(rangeio_writer_options_set_metadata(options, "owner", (const uint8_t *)"a\0b", 3, &error));
  FAILS(rangeio_writer_options_set(options, "codec", "lz4", &error), RANGEIO_INVALID_ARGUMENT, "codec");
  copy.size = 0;
  OK(rangeio_writer_new(append, &copy, options, &writer, &error));
  rangeio_writer_options_free(options);
  return writer;
}

static struct ArrowArrayStream stream_of(const container *file) {
  struct ArrowArrayStream stream;
  rangeio_source *source = source_of(file, "batch_rows", "7");
  OK(rangeio_source_scan(source, &stream, &error));
  rangeio_source_free(source);
  return stream;
}

static void all_three_forms_go_into_one_file(void) {
  rangeio_writer *writer = writer_to_copy("codec", "null");
  container first;
  make_numbered(&first, 2);
  struct ArrowArrayStream stream = stream_of(&first);
  OK(rangeio_writer_write_stream(writer, &stream, &error));
  CHECK(stream.release == NULL);
  OK(rangeio_writer_write_block(writer, original.data + original.offsets[2], original.offsets[3] - original.offsets[2],
                                &error));
  OK(rangeio_writer_write_records(writer, (const uint8_t[]){60, 62}, 2, 2, &error));
  rangeio_written written;
  OK(rangeio_writer_finish(writer, &written, &error));
  CHECK(written.records == 32 && written.bytes == copy.size);
  FAILS(rangeio_writer_finish(writer, NULL, &error), RANGEIO_INVALID_ARGUMENT, "has finished");
  rangeio_writer_free(writer);
  CHECK(read_numbered(open_and_free(source_of(&copy, NULL, NULL)), 0) == 32);
}

static void a_stream_that_fails_fails_the_writer(void) {
  rangeio_writer *writer = writer_to_copy("threads", "3");
  original.size--;
  struct ArrowArrayStream stream = stream_of(&original);
  original.size++;
  FAILS(rangeio_writer_write_stream(writer, &stream, &error), RANGEIO_IO, "truncated");
  FAILS(rangeio_writer_finish(writer, NULL, &error), RANGEIO_IO, "truncated");
  rangeio_writer_free(writer);
}

static void a_callback_explains_its_failure(void) {
  rangeio_writer *writer = writer_to_copy("schema", "\"long\"");
  copy.size = sizeof copy.data;
  FAILS(rangeio_writer_finish(writer, NULL, &error), RANGEIO_IO, "the buffer is full");
  rangeio_writer_free(writer);
}

static void null_pointers_are_refused(void) {
  rangeio_writer *writer;
  struct ArrowArrayStream stream = stream_of(&original);
  REFUSED(rangeio_writer_write_stream(NULL, &stream, &error));
  CHECK(stream.release == NULL);
  REFUSED(rangeio_writer_new(NULL, NULL, NULL, &writer, &error));
  REFUSED(rangeio_writer_create(NULL, NULL, &writer, &error));
  REFUSED(rangeio_writer_options_set(NULL, "codec", "null", &error));
  REFUSED(rangeio_writer_options_set_metadata(NULL, "key", NULL, 0, &error));
  REFUSED(rangeio_writer_write_block(NULL, NULL, 0, &error));
  REFUSED(rangeio_writer_finish(NULL, NULL, &error));
  writer = writer_to_copy("schema", "\"long\"");
  REFUSED(rangeio_writer_write_records(writer, NULL, 1, 1, &error));
  rangeio_writer_free(writer);
  rangeio_writer_free(NULL);
  rangeio_writer_options_free(NULL);
}

void test_writers(void) {
  make_numbered(&original, 40);
  all_three_forms_go_into_one_file();
  a_stream_that_fails_fails_the_writer();
  a_callback_explains_its_failure();
  null_pointers_are_refused();
}
