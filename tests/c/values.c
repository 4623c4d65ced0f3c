#include "support.h"

static const char SCHEMA[] =
    "{\"type\":\"record\",\"name\":\"n.R\",\"fields\":["
    "{\"name\":\"ok\",\"type\":\"boolean\"},"
    "{\"name\":\"tip\",\"type\":[\"null\",\"float\"]},"
    "{\"name\":\"tags\",\"type\":{\"type\":\"array\",\"items\":\"string\"}},"
    "{\"name\":\"counts\",\"type\":{\"type\":\"map\",\"values\":\"int\"}},"
    "{\"name\":\"suit\",\"type\":{\"type\":\"enum\",\"name\":\"Suit\",\"symbols\":[\"A\",\"B\"]}},"
    "{\"name\":\"price\",\"type\":{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":4,\"scale\":2}}]}";

static const char RECORD[] =
    "\1"
    "\2\0\0\xc0\x3f"
    "\4\2a\0\0"
    "\2\2k\x53\0"
    "\2"
    "\2\x7d";

static void check_fields(const rangeio_value *record) {
  bool boolean;
  int64_t whole;
  double real;
  rangeio_bytes bytes;
  CHECK(rangeio_value_type(record) == RANGEIO_TYPE_RECORD && rangeio_value_count(record) == 6);
  CHECK(equals(rangeio_value_type_name(record), "n.R") && rangeio_value_branch(record) == -1);
  OK(rangeio_value_as_boolean(rangeio_value_at(record, 0), &boolean, &error));
  CHECK(boolean);

  const rangeio_value *tip = rangeio_value_get(record, "tip");
  OK(rangeio_value_as_double(tip, &real, &error));
  CHECK(real == 1.5 && rangeio_value_type(tip) == RANGEIO_TYPE_FLOAT && rangeio_value_branch(tip) == 1);
  FAILS(rangeio_value_as_long(tip, &whole, &error), RANGEIO_SCHEMA_MISMATCH, "field tip: the value's type is float");

  const rangeio_value *tags = rangeio_value_get(record, "tags");
  OK(rangeio_value_as_bytes(rangeio_value_at(tags, 0), &bytes, &error));
  CHECK(equals(bytes, "a") && rangeio_value_count(tags) == 2);
  CHECK(rangeio_value_at(tags, 2) == NULL && rangeio_value_get(tags, "") == NULL);

  const rangeio_value *counts = rangeio_value_get(record, "counts");
  OK(rangeio_value_as_long(rangeio_value_get(counts, "k"), &whole, &error));
  CHECK(whole == -42 && equals(rangeio_value_key(rangeio_value_at(counts, 0)), "k"));

  OK(rangeio_value_as_long(rangeio_value_get(record, "suit"), &whole, &error));
  OK(rangeio_value_as_bytes(rangeio_value_get(record, "suit"), &bytes, &error));
  CHECK(whole == 1 && equals(bytes, "B"));

  const rangeio_value *price = rangeio_value_get(record, "price");
  CHECK(equals(rangeio_value_logical_type(price), "decimal") && rangeio_value_scale(price) == 2);

  const rangeio_value *absent = rangeio_value_get(rangeio_value_get(record, "no"), "such");
  CHECK(rangeio_value_type(absent) == RANGEIO_TYPE_ABSENT);
  FAILS(rangeio_value_as_long(absent, &whole, &error), RANGEIO_INVALID_ARGUMENT, "null");
}

void test_values(void) {
  static container file;
  start_container(&file, SCHEMA, "null");
  add_block(&file, 1, RECORD, sizeof RECORD - 1);
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  const rangeio_value *value;
  const char *plain, *avro;
  rangeio_record_block record;
  FAILS(rangeio_reader_value(reader, &value, &error), RANGEIO_INVALID_ARGUMENT, "no current record");
  OK(rangeio_reader_next_record(reader, &record, &error));
  CHECK(record.count == 1 && record.data.size == sizeof RECORD - 1 && record.block_offset == file.offsets[0]);
  OK(rangeio_reader_value(reader, &value, &error));
  OK(rangeio_reader_json(reader, RANGEIO_JSON_PLAIN, &plain, &error));
  OK(rangeio_reader_json(reader, RANGEIO_JSON_AVRO, &avro, &error));
  check_fields(value);
  CHECK(!strcmp(
      plain,
      "{\"ok\":true,\"tip\":1.5,\"tags\":[\"a\",\"\"],\"counts\":{\"k\":-42},\"suit\":\"B\",\"price\":\"1.25\"}"));
  CHECK(strstr(avro, "\"tip\":{\"float\":1.5}") != NULL);
  FAILS(rangeio_reader_json(reader, 7, &plain, &error), RANGEIO_INVALID_ARGUMENT, "JSON style");
  END(rangeio_reader_next_record(reader, NULL, &error));
  FAILS(rangeio_reader_json(reader, RANGEIO_JSON_PLAIN, &plain, &error), RANGEIO_INVALID_ARGUMENT, "no current record");
  rangeio_reader_free(reader);
}
