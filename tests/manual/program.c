// What the manual's C examples leave out. The script `native` extracts them.
#include <assert.h>
#include <rangeio.h>
#include <stdio.h>

static void scan(void) {
#include "README-1.c"
  struct ArrowArray batch;
  assert(!error && stream.get_next(&stream, &batch) == 0 && batch.length > 0);
  batch.release(&batch);
  stream.release(&stream);
}

static void print_fares(void) {
  rangeio_error *error = NULL;
  rangeio_source *source;
  rangeio_reader *reader;
  assert(rangeio_source_new("trips", NULL, &source, NULL) == RANGEIO_OK);
  assert(rangeio_reader_new(source, &reader, NULL) == RANGEIO_OK);
#include "c-1.c"
  assert(status == RANGEIO_END);
  rangeio_reader_free(reader);
  rangeio_source_free(source);
}

#include "c-2.c"
#include "c-3.c"

static void copy(void) {
  rangeio_source *source;
  struct ArrowArrayStream stream;
  assert(rangeio_source_new("trips", NULL, &source, NULL) == RANGEIO_OK);
  assert(rangeio_source_scan(source, &stream, NULL) == RANGEIO_OK && save(&stream, "copy.avro", NULL) == RANGEIO_OK);
  rangeio_source_free(source);
}

int main(void) {
  scan();
  print_fares();
  copy();
  rangeio_log *log;
  assert(rangeio_log_open("rangeio.db", NULL, &log, NULL) == RANGEIO_OK);
  assert(rangeio_log_create_topic(log, "orders", 4, NULL) == RANGEIO_OK);
  assert(rangeio_log_create_subscription(log, "billing", "orders", NULL) == RANGEIO_OK);
  assert(publish_and_read(log, NULL) == RANGEIO_OK);
  rangeio_log_free(log);
}
