#include "support.h"

static void null_inputs_are_errors(void) {
  static const uint64_t UNTOUCHED[16];
  uint64_t outputs[16] = {0};
  void *out = outputs;
  REFUSED(rangeio_header_new(NULL, out, &error));
  REFUSED(rangeio_header_info(NULL, out, &error));
  REFUSED(rangeio_header_entry(NULL, 1, out, &error));
  REFUSED(rangeio_blocks_new(NULL, out, &error));
  REFUSED(rangeio_blocks_next(NULL, out, &error));
  REFUSED(rangeio_location_leaves_out(NULL, "a", out, &error));
  REFUSED(rangeio_location_leaves_out("a", NULL, out, &error));
  REFUSED(rangeio_options_set(NULL, NULL, NULL, &error));
  REFUSED(rangeio_reader_progress(NULL, 1, out, &error));
  REFUSED(rangeio_reader_split_at_fraction(NULL, 1, out, &error));
  REFUSED(rangeio_reader_split_remainder(NULL, 1, 1, out, &error));
  REFUSED(rangeio_reader_split_at_offset(NULL, 1, out, &error));
  REFUSED(rangeio_reader_source(NULL, out, &error));
  REFUSED(rangeio_reader_checkpoint(NULL, 1, out, &error));
  REFUSED(rangeio_reader_damage(NULL, 1, out, &error));
  REFUSED(rangeio_reader_new(NULL, out, &error));
  REFUSED(rangeio_reader_next_batch(NULL, out, out, &error));
  REFUSED(rangeio_reader_stream(NULL, out, &error));
  REFUSED(rangeio_reader_next_offset(NULL, out, &error));
  REFUSED(rangeio_reader_end_at(NULL, 1, &error));
  REFUSED(rangeio_reader_next_block(NULL, out, &error));
  REFUSED(rangeio_reader_next_record(NULL, out, &error));
  REFUSED(rangeio_reader_value(NULL, out, &error));
  REFUSED(rangeio_reader_json(NULL, 1, out, &error));
  REFUSED(rangeio_source_scan(NULL, out, &error));
  REFUSED(rangeio_scan_new(NULL, out, &error));
  REFUSED(rangeio_scan_next_batch(NULL, out, out, &error));
  REFUSED(rangeio_scan_stream(NULL, out, &error));
  REFUSED(rangeio_scan_progress(NULL, out, &error));
  REFUSED(rangeio_scan_damage(NULL, 1, out, &error));
  REFUSED(rangeio_source_validate(NULL, &error));
  REFUSED(rangeio_source_file(NULL, 1, out, &error));
  REFUSED(rangeio_source_range(NULL, out, &error));
  REFUSED(rangeio_source_with_range(NULL, 1, 1, out, &error));
  REFUSED(rangeio_source_with_store_options(NULL, NULL, out, &error));
  REFUSED(rangeio_source_pin_schema(NULL, out, &error));
  REFUSED(rangeio_source_estimated_size(NULL, out, &error));
  REFUSED(rangeio_source_describe(NULL, out, &error));
  REFUSED(rangeio_source_descriptor(NULL, out, &error));
  REFUSED(rangeio_source_avro_schema(NULL, out, &error));
  REFUSED(rangeio_source_arrow_schema(NULL, out, &error));
  REFUSED(rangeio_source_split(NULL, 1, out, &error));
  REFUSED(rangeio_pieces_get(NULL, 1, out, &error));
  REFUSED(rangeio_source_new(NULL, NULL, out, &error));
  REFUSED(rangeio_source_from_locations(NULL, 1, NULL, out, &error));
  REFUSED(rangeio_source_from_files(NULL, 1, NULL, NULL, out, &error));
  REFUSED(rangeio_source_from_descriptor(NULL, NULL, out, &error));
  REFUSED(rangeio_source_from_bytes(NULL, 1, NULL, NULL, NULL, out, &error));
  REFUSED(rangeio_value_require(NULL, "a", out, &error));
  REFUSED(rangeio_value_as_boolean(NULL, out, &error));
  REFUSED(rangeio_value_as_long(NULL, out, &error));
  REFUSED(rangeio_value_as_double(NULL, out, &error));
  REFUSED(rangeio_value_as_bytes(NULL, out, &error));
  REFUSED(rangeio_value_as_decimal(NULL, out, &error));
  REFUSED(rangeio_stream_damage(NULL, 1, out, &error));
  CHECK(memcmp(outputs, UNTOUCHED, sizeof outputs) == 0);
}

static void a_null_output_takes_nothing(void) {
  static container file;
  make_numbered(&file, 4);
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  OK(rangeio_reader_next_record(reader, NULL, &error));
  REFUSED(rangeio_reader_next_block(reader, NULL, &error));
  REFUSED(rangeio_reader_split_at_fraction(reader, 0.5, NULL, &error));
  CHECK(read_numbered(reader, 1) == 40);
}

static void calls_without_a_status_accept_null(void) {
  rangeio_error_free(NULL);
  rangeio_header_free(NULL);
  rangeio_blocks_free(NULL);
  rangeio_options_free(NULL);
  rangeio_reader_cancel(NULL);
  rangeio_reader_free(NULL);
  rangeio_scan_cancel(NULL);
  rangeio_scan_free(NULL);
  rangeio_source_free(NULL);
  rangeio_pieces_free(NULL);
  rangeio_text_free(NULL);
  rangeio_reply_error(NULL, NULL, false);
  rangeio_reply_version(NULL, NULL);
  CHECK(rangeio_error_message(NULL) != NULL && rangeio_error_path(NULL) == NULL && rangeio_error_kind(NULL) < 0);
  CHECK(rangeio_pieces_count(NULL) == 0 && rangeio_value_count(NULL) == 0 && rangeio_value_key(NULL).size == 0);
}

void test_null_pointers(void) {
  null_inputs_are_errors();
  a_null_output_takes_nothing();
  calls_without_a_status_accept_null();
}
