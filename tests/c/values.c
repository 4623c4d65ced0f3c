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

static void missing_fields_are_named(const rangeio_value *record) {
  const rangeio_value *counts, *found = NULL;
  FAILS(rangeio_value_require(record, "prize", &found, &error), RANGEIO_INVALID_ARGUMENT,
        "no field or entry called prize; it has ok, tip, tags, counts, suit, price");
  OK(rangeio_value_require(record, "counts", &counts, &error));
  CHECK(counts == rangeio_value_get(record, "counts"));
  FAILS(rangeio_value_require(counts, "j", &found, &error), RANGEIO_INVALID_ARGUMENT,
        "field counts: the value has no field or entry called j; it has k");
  FAILS(rangeio_value_require(rangeio_value_get(record, "tags"), "", &found, &error), RANGEIO_INVALID_ARGUMENT,
        "its type is array");
  REFUSED(rangeio_value_require(record, NULL, &found, &error));
  CHECK(found == NULL);
}

// A reader that has moved to the file's one record, which is stored in `value`.
static rangeio_reader *read_one(const char *schema, const void *record, size_t size, const char *key,
                                const char *setting, const rangeio_value **value) {
  static container file;
  start_container(&file, schema, "null");
  add_block(&file, 1, record, size);
  rangeio_reader *reader = open_and_free(source_of(&file, key, setting));
  OK(rangeio_reader_next_record(reader, NULL, &error));
  OK(rangeio_reader_value(reader, value, &error));
  return reader;
}

static void a_map_of_any_size_gives_a_short_error(void) {
  const char *schema = "{\"type\":\"map\",\"values\":\"null\"}";
  enum { ENTRIES = 60 };
  uint8_t record[2 * ENTRIES + 2] = {2 * ENTRIES};
  for (size_t i = 0; i < ENTRIES; i++) memcpy(record + 1 + 2 * i, "\2k", 2);
  const rangeio_value *map, *found;
  rangeio_reader *reader = read_one(schema, record, sizeof record, NULL, NULL, &map);
  FAILS(rangeio_value_require(map, "j", &found, &error), RANGEIO_INVALID_ARGUMENT, "k, k and 10 more");
  rangeio_reader_free(reader);
  reader = read_one(schema, "", 1, NULL, NULL, &map);
  FAILS(rangeio_value_require(map, "j", &found, &error), RANGEIO_INVALID_ARGUMENT, "called j; it is empty");
  rangeio_reader_free(reader);
}

static void check_decimal(const rangeio_value *record, const char *field, const char *expected) {
  char *text;
  OK(rangeio_value_as_decimal(rangeio_value_get(record, field), &text, &error));
  CHECK(!strcmp(text, expected));
  rangeio_text_free(text);
}

static void decimals_are_exact_text(void) {
  static const char SCHEMA_OF_DECIMALS[] =
      "{\"type\":\"record\",\"name\":\"R\",\"fields\":["
      "{\"name\":\"small\",\"type\":[\"null\",{\"type\":\"fixed\",\"name\":\"F\",\"size\":2,"
      "\"logicalType\":\"decimal\",\"precision\":4,\"scale\":3}]},"
      "{\"name\":\"wide\",\"type\":{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":40,\"scale\":1}},"
      "{\"name\":\"big\",\"type\":{\"type\":\"bytes\",\"logicalType\":\"big-decimal\"}},"
      "{\"name\":\"broken\",\"type\":{\"type\":\"bytes\",\"logicalType\":\"big-decimal\"}},"
      "{\"name\":\"plain\",\"type\":\"bytes\"}]}";
  static const char DECIMALS[] =
      "\2\xff\xfb"
      "\x22\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
      "\6\2\x0c\3"
      "\2\4"
      "\2\1";
  const rangeio_value *record;
  char *text;
  rangeio_bytes stored;
  rangeio_reader *reader = read_one(SCHEMA_OF_DECIMALS, DECIMALS, sizeof DECIMALS - 1, NULL, NULL, &record);
  check_decimal(record, "small", "-0.005");
  check_decimal(record, "wide", "34028236692093846346337460743176821145.6");
  check_decimal(record, "big", "1200");
  OK(rangeio_value_as_bytes(rangeio_value_get(record, "small"), &stored, &error));
  CHECK(equals(stored, "\xff\xfb"));
  FAILS(rangeio_value_as_decimal(rangeio_value_get(record, "broken"), &text, &error), RANGEIO_UNREPRESENTABLE,
        "field broken: the big-decimal is malformed");
  FAILS(rangeio_value_as_decimal(rangeio_value_get(record, "plain"), &text, &error), RANGEIO_SCHEMA_MISMATCH,
        "field plain: the value's type is bytes, not decimal");
  rangeio_reader_free(reader);

  reader = read_one(SCHEMA_OF_DECIMALS, DECIMALS, sizeof DECIMALS - 1, "max_decimal_digits", "30", &record);
  check_decimal(record, "small", "-0.005");
  FAILS(rangeio_value_as_decimal(rangeio_value_get(record, "wide"), &text, &error), RANGEIO_LIMIT,
        "raise max_decimal_digits");
  rangeio_reader_free(reader);
}

void test_values(void) {
  decimals_are_exact_text();
  a_map_of_any_size_gives_a_short_error();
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
  missing_fields_are_named(value);
  CHECK(!strcmp(
      plain,
      "{\"ok\":true,\"tip\":1.5,\"tags\":[\"a\",\"\"],\"counts\":{\"k\":-42},\"suit\":\"B\",\"price\":\"1.25\"}"));
  CHECK(strstr(avro, "\"tip\":{\"float\":1.5}") != NULL);
  FAILS(rangeio_reader_json(reader, 7, &plain, &error), RANGEIO_INVALID_ARGUMENT, "JSON style");
  END(rangeio_reader_next_record(reader, NULL, &error));
  FAILS(rangeio_reader_json(reader, RANGEIO_JSON_PLAIN, &plain, &error), RANGEIO_INVALID_ARGUMENT, "no current record");
  rangeio_reader_free(reader);
}
