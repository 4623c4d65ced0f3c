// Splits a file in two and reads the pieces on threads. One reader is slow, so the other takes over half
// of its remaining work.
//
//   cc share_work.c $(pkg-config --cflags --libs rangeio) -pthread -o share_work && ./share_work FILE

#include <inttypes.h>
#include <pthread.h>
#include <rangeio.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local rangeio_error *error;

static rangeio_status check(rangeio_status status) {
  if (status < 0) {
    fprintf(stderr, "%s\n", rangeio_error_message(error));
    exit(1);
  }
  return status;
}

// Stands in for slow work: the slow reader stalls after one block, until the fast one has split it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static enum stage { STARTING, STALLED, RELIEVED } stage;

static void enter(enum stage next) {
  pthread_mutex_lock(&lock);
  stage = next;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

static void await(enum stage wanted) {
  pthread_mutex_lock(&lock);
  while (stage < wanted) pthread_cond_wait(&changed, &lock);
  pthread_mutex_unlock(&lock);
}

static rangeio_reader *open_and_free(rangeio_source *piece) {
  rangeio_reader *reader;
  check(rangeio_reader_new(piece, &reader, &error));
  rangeio_source_free(piece);
  return reader;
}

static size_t read_block(const rangeio_reader *reader) {
  rangeio_record_block block;
  return check(rangeio_reader_next_block(reader, &block, &error)) == RANGEIO_OK ? block.count : 0;
}

static size_t read_rest(const char *name, const rangeio_reader *reader, size_t records) {
  for (size_t count; (count = read_block(reader)) > 0;) records += count;
  rangeio_source *read;
  char *description;
  check(rangeio_reader_source(reader, &read, &error));
  check(rangeio_source_describe(read, &description, &error));
  printf("%s reader: %zu records from %s\n", name, records, description);
  rangeio_text_free(description);
  rangeio_source_free(read);
  return records;
}

static rangeio_reader *slow, *fast;
static size_t slow_records, fast_records;

static void *work_slowly(void *unused) {
  size_t first = read_block(slow);
  enter(STALLED);
  await(RELIEVED);
  slow_records = read_rest("slow", slow, first);
  return unused;
}

static void *work_quickly(void *unused) {
  fast_records = read_rest("fast", fast, 0);
  await(STALLED);
  rangeio_source *rest;
  check(rangeio_reader_split_remainder(slow, 0.5, RANGEIO_ALL_TAKEN, &rest, &error));
  if (rest != NULL) {
    puts("fast reader: idle, so it takes half of what the slow one has left");
    rangeio_reader *relief = open_and_free(rest);
    fast_records += read_rest("fast", relief, 0);
    rangeio_reader_free(relief);
  }
  enter(RELIEVED);
  return unused;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: share_work FILE\n", stderr);
    return 2;
  }
  rangeio_options *options = rangeio_options_new();
  check(rangeio_options_set(options, "min_bundle_size", "0", &error));
  rangeio_source *source, *first, *second;
  rangeio_pieces *pieces;
  uint64_t size;
  check(rangeio_source_new(argv[1], options, &source, &error));
  check(rangeio_source_estimated_size(source, &size, &error));
  check(rangeio_source_split(source, (size + 1) / 2, &pieces, &error));
  if (rangeio_pieces_count(pieces) != 2) {
    fputs("this example needs exactly one file\n", stderr);
    return 2;
  }
  check(rangeio_pieces_get(pieces, 0, &first, &error));
  check(rangeio_pieces_get(pieces, 1, &second, &error));
  slow = open_and_free(first);
  fast = open_and_free(second);
  printf("%s: %" PRIu64 " bytes, split in 2\n", argv[1], size);

  pthread_t slow_thread, fast_thread;
  if (pthread_create(&slow_thread, NULL, work_slowly, NULL) || pthread_create(&fast_thread, NULL, work_quickly, NULL)) {
    fputs("cannot start threads\n", stderr);
    return 1;
  }
  pthread_join(slow_thread, NULL);
  pthread_join(fast_thread, NULL);
  printf("total: %zu records\n", slow_records + fast_records);

  rangeio_reader_free(slow);
  rangeio_reader_free(fast);
  rangeio_pieces_free(pieces);
  rangeio_source_free(source);
  rangeio_options_free(options);
  return 0;
}
