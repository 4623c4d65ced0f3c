#include "support.h"

static container file;

static struct store {
  int open_files, releases, causes_held;
  enum { HEALTHY, TIMES_OUT, OVERSTATES, REENTERS, ATTACHES, CHANGES } state;
  const char *version;
  const rangeio_reader *reader;
} store;

static rangeio_status open_file(void *context, const char *name, void **opened, rangeio_reply *reply) {
  CHECK(context == &store && reply != NULL);
  if (strcmp(name, "bucket/key") != 0) return RANGEIO_NOT_FOUND;
  store.open_files++;
  *opened = &file;
  return RANGEIO_OK;
}

static rangeio_status size_of(void *context, void *opened, uint64_t *size, rangeio_reply *reply) {
  *size = ((container *)opened)->size;
  rangeio_reply_version(reply, ((struct store *)context)->version);
  return RANGEIO_OK;
}

static void release_cause(void *cause) { ((struct store *)cause)->causes_held--; }

static void attach_cause(rangeio_reply *reply) {
  store.causes_held++;
  rangeio_reply_cause(reply, &store, release_cause);
}

static rangeio_status read_one_byte(void *context, void *opened, uint64_t offset, uint8_t *buffer, size_t capacity,
                                    size_t *count, rangeio_reply *reply) {
  CHECK(context == &store && opened == &file && capacity > 0);
  if (store.state == TIMES_OUT) {
    rangeio_reply_error(reply, "503 slow down", true);
    return RANGEIO_IO;
  }
  if (store.state == ATTACHES || store.state == CHANGES) {
    attach_cause(reply);
    attach_cause(reply);
  }
  if (store.state == CHANGES) return RANGEIO_CHANGED;
  if (store.state == REENTERS) {
    FAILS(rangeio_reader_next_record(store.reader, NULL, &error), RANGEIO_INVALID_ARGUMENT, "in use");
    OK(rangeio_reader_progress(store.reader, RANGEIO_ALL_TAKEN, &(rangeio_progress){0}, &error));
  }
  *count = store.state == OVERSTATES ? capacity + 1 : offset < file.size;
  if (offset < file.size) buffer[0] = file.data[offset];
  return RANGEIO_OK;
}

static void close_file(void *context, void *opened) {
  CHECK(opened == &file);
  ((struct store *)context)->open_files--;
}

static void release(void *context) {
  CHECK(store.open_files == 0);
  ((struct store *)context)->releases++;
}

static const rangeio_storage STORAGE = {sizeof STORAGE, &store, release, open_file, size_of, read_one_byte, close_file};

static rangeio_source *listed(const char *name) {
  store = (struct store){.version = "v1"};
  rangeio_source *source;
  OK(rangeio_source_from_files(&(rangeio_file_info){name, file.size, "v1"}, 1, &STORAGE, NULL, &source, &error));
  return source;
}

static void short_reads_and_descriptors_work(void) {
  rangeio_source *source = listed("bucket/key");
  char *descriptor;
  OK(rangeio_source_descriptor(source, &descriptor, &error));
  store.reader = open_and_free(source);
  store.state = REENTERS;
  CHECK(store.releases == 0 && read_numbered((rangeio_reader *)store.reader, 0) == 30 && store.releases == 1);
  store.state = HEALTHY;
  FAILS(rangeio_source_from_descriptor(descriptor, NULL, &source, &error), RANGEIO_INVALID_ARGUMENT, "storage");
  OK(rangeio_source_from_descriptor(descriptor, &STORAGE, &source, &error));
  CHECK(read_numbered(open_and_free(source), 0) == 30 && store.releases == 2);
  rangeio_text_free(descriptor);
}

static void first_read_fails(rangeio_source *source, rangeio_status status, const char *words, bool is_retryable) {
  rangeio_reader *reader = open_and_free(source);
  rangeio_status got = rangeio_reader_next_record(reader, NULL, &error);
  CHECK(rangeio_error_is_retryable(error) == is_retryable && rangeio_error_cause(error) == NULL);
  FAILS(got, status, words);
  rangeio_reader_free(reader);
  CHECK(store.releases == 1);
}

static void failures_keep_their_cause(void) {
  first_read_fails(listed("other"), RANGEIO_NOT_FOUND, "other", false);
  rangeio_source *source = listed("bucket/key");
  store.state = TIMES_OUT;
  first_read_fails(source, RANGEIO_IO, "503 slow down", true);
  source = listed("bucket/key");
  store.state = OVERSTATES;
  first_read_fails(source, RANGEIO_IO, "says that it read", false);
  source = listed("bucket/key");
  store.version = "v2";
  first_read_fails(source, RANGEIO_CHANGED, "changed", false);
}

static void a_cause_lives_as_long_as_its_error(void) {
  rangeio_reader *reader = open_and_free(listed("bucket/key"));
  store.state = CHANGES;
  rangeio_error *first, *again;
  CHECK(rangeio_reader_next_record(reader, NULL, &first) == RANGEIO_CHANGED);
  CHECK(rangeio_reader_next_record(reader, NULL, &again) == RANGEIO_CHANGED);
  rangeio_error_free(first);
  rangeio_reader_free(reader);
  CHECK(rangeio_error_cause(again) == &store && store.causes_held == 1);
  rangeio_error_free(again);
  CHECK(store.causes_held == 0);

  reader = open_and_free(listed("bucket/key"));
  store.state = ATTACHES;
  OK(rangeio_reader_next_record(reader, NULL, &error));
  attach_cause(NULL);
  CHECK(store.causes_held == 0 && rangeio_error_cause(NULL) == NULL);
  rangeio_reader_free(reader);
}

static void the_struct_can_grow(void) {
  struct {
    rangeio_storage known;
    size_t later;
  } grown = {STORAGE, 0};
  grown.known.struct_size = sizeof grown;
  rangeio_source *source;
  store.releases = 0;
  OK(rangeio_source_from_files(NULL, 0, &grown.known, NULL, &source, &error));
  rangeio_source_free(source);
  grown.later = 1;
  FAILS(rangeio_source_from_files(NULL, 0, &grown.known, NULL, &source, &error), RANGEIO_UNSUPPORTED, "later release");
  FAILS(rangeio_source_from_files(NULL, 0, &STORAGE, NULL, NULL, &error), RANGEIO_INVALID_ARGUMENT, "null");
  CHECK(store.releases == 3);
  grown.known.struct_size = 0;
  FAILS(rangeio_source_from_files(NULL, 0, &grown.known, NULL, &source, &error), RANGEIO_INVALID_ARGUMENT,
        "struct_size");
}

static void lent_memory_is_released_once(void) {
  rangeio_source *source;
  store.releases = 0;
  OK(rangeio_source_from_bytes(file.data, file.size, release, &store, NULL, &source, &error));
  rangeio_reader *reader = open_and_free(source);
  CHECK(store.releases == 0 && read_numbered(reader, 0) == 30 && store.releases == 1);
  FAILS(rangeio_source_from_bytes(NULL, 1, release, &store, NULL, &source, &error), RANGEIO_INVALID_ARGUMENT, "null");
  CHECK(store.releases == 2);
}

void test_storage(void) {
  make_numbered(&file, 3);
  short_reads_and_descriptors_work();
  failures_keep_their_cause();
  a_cause_lives_as_long_as_its_error();
  the_struct_can_grow();
  lent_memory_is_released_once();
}
