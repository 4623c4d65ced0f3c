#include "support.h"

static container file;

static void reading_fails(rangeio_source *source, rangeio_status status, const char *words) {
  rangeio_reader *reader = open_and_free(source);
  rangeio_record_block block;
  rangeio_status got;
  while ((got = rangeio_reader_next_block(reader, &block, &error)) == RANGEIO_OK) continue;
  FAILS(got, status, words);
  FAILS(rangeio_reader_next_block(reader, &block, &error), status, words);
  CHECK(rangeio_reader_next_block(reader, &block, NULL) == status);
  rangeio_reader_free(reader);
}

static void bad_files_name_their_cause(void) {
  make_numbered(&file, 3);
  file.size--;
  reading_fails(source_of(&file, NULL, NULL), RANGEIO_DAMAGED, "truncated");
  file.data[file.offsets[2] - 1] ^= 1;
  reading_fails(source_of(&file, NULL, NULL), RANGEIO_DAMAGED, "sync marker");
  file.data[0] = 'X';
  reading_fails(source_of(&file, NULL, NULL), RANGEIO_NOT_AVRO, "not an Avro container file");
  start_container(&file, "\"long\"", "snappy");
  add_block(&file, 1, "\1\0\2\0\0\0\0", 7);
  reading_fails(source_of(&file, NULL, NULL), RANGEIO_DAMAGED, "checksum");
  start_container(&file, "\"long\"", "lzo");
  add_block(&file, 1, "\2", 1);
  reading_fails(source_of(&file, NULL, NULL), RANGEIO_UNSUPPORTED, "lzo");
}

static void bad_arguments_name_their_cause(void) {
  rangeio_options *options = rangeio_options_new();
  rangeio_source *source;
  FAILS(rangeio_options_set(options, "colums", "a", &error), RANGEIO_INVALID_ARGUMENT, "colums");
  FAILS(rangeio_options_set(options, "threads", "many", &error), RANGEIO_INVALID_ARGUMENT, "many");
  FAILS(rangeio_options_set(options, "\xff", "a", &error), RANGEIO_INVALID_ARGUMENT, "UTF-8");
  OK(rangeio_options_set(options, "schema", "{", &error));
  FAILS(rangeio_source_new("a.avro", options, &source, &error), RANGEIO_INVALID_SCHEMA, "line 1");
  rangeio_options_free(options);
  OK(rangeio_source_new("no/such.avro", NULL, &source, &error));
  rangeio_status status = rangeio_source_validate(source, &error);
  CHECK(!rangeio_error_offset(error, NULL));
  FAILS(status, RANGEIO_NOT_FOUND, "no/such.avro");
  rangeio_source_free(source);
}

static void check_report(rangeio_damage damage) {
  uint64_t offset;
  CHECK(damage.start == file.offsets[1] && damage.end == file.offsets[2]);
  CHECK(rangeio_error_offset(damage.cause, &offset) && offset == damage.start);
  CHECK(rangeio_error_kind(damage.cause) == RANGEIO_DAMAGED && rangeio_error_path(damage.cause) != NULL);
  rangeio_error_free(damage.cause);
}

static void skipped_damage_is_reported(void) {
  make_numbered(&file, 3);
  file.data[file.offsets[1]] += 2;
  rangeio_source *source = source_of(&file, "on_damage", "skip");
  rangeio_scan *scan;
  rangeio_damage damage;
  struct ArrowArray batch;
  int64_t rows = 0;
  OK(rangeio_scan_new(source, &scan, &error));
  for (; rangeio_scan_next_batch(scan, &batch, NULL, &error) == RANGEIO_OK; batch.release(&batch)) rows += batch.length;
  OK(rangeio_scan_damage(scan, 0, &damage, &error));
  check_report(damage);
  END(rangeio_scan_damage(scan, 1, &damage, &error));
  rangeio_scan_free(scan);

  struct ArrowArrayStream stream;
  OK(rangeio_source_scan(source, &stream, &error));
  for (; stream.get_next(&stream, &batch) == 0 && batch.release; batch.release(&batch)) rows += batch.length;
  OK(rangeio_stream_damage(&stream, 0, &damage, &error));
  check_report(damage);
  END(rangeio_stream_damage(&stream, 1, &damage, &error));
  stream.release(&stream);
  FAILS(rangeio_stream_damage(&stream, 0, &damage, &error), RANGEIO_INVALID_ARGUMENT, "released");

  rangeio_reader *reader = open_and_free(source);
  while (rangeio_reader_next_record(reader, NULL, &error) == RANGEIO_OK) rows++;
  CHECK(rows == 3 * 20);
  OK(rangeio_reader_damage(reader, 0, &damage, &error));
  check_report(damage);
  END(rangeio_reader_damage(reader, 1, &damage, &error));
  rangeio_reader_free(reader);
}

void test_bad_input(void) {
  bad_files_name_their_cause();
  bad_arguments_name_their_cause();
  skipped_damage_is_reported();
}
