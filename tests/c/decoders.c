#include "log_support.h"

static rangeio_decoder *decoder_of_longs(const char *on_damage) {
  rangeio_decoder *decoder;
  rangeio_decoder_options *options = rangeio_decoder_options_new();
  FAILS(rangeio_decoder_new(options, &decoder, &error), RANGEIO_INVALID_ARGUMENT, "needs schemas");
  FAILS(rangeio_decoder_options_set(options, "threads", "2", &error), RANGEIO_INVALID_ARGUMENT, "unknown option");
  OK(rangeio_decoder_options_set(options, "writer_schema", "\"long\"", &error));
  OK(rangeio_decoder_options_set(options, "framing", "bare", &error));
  OK(rangeio_decoder_options_set(options, "on_damage", on_damage, &error));
  OK(rangeio_decoder_new(options, &decoder, &error));
  rangeio_decoder_options_free(options);
  return decoder;
}

static void check_seven_null_and_eight(struct ArrowArray *batch) {
  const struct ArrowArray *column = batch->children[0];
  const int64_t *values = column->buffers[1];
  CHECK(batch->length == 3 && column->null_count == 1 && values[0] == 7 && values[2] == 8);
  batch->release(batch);
}

static void payloads_become_rows_or_lines(void) {
  const rangeio_bytes payloads[] = {BYTES("\x0e"), {NULL, 0}, BYTES(""), BYTES("\x10")};
  rangeio_decoder *strict = decoder_of_longs("fail"), *lenient = decoder_of_longs("skip");
  struct ArrowArray batch;
  struct ArrowSchema schema;
  FAILS(rangeio_decoder_decode(strict, payloads, 4, &batch, &schema, &error), RANGEIO_DAMAGED, "message 2: ");
  REFUSED(rangeio_decoder_decode(strict, (rangeio_bytes[]){{NULL, 1}}, 1, &batch, NULL, &error));
  REFUSED(rangeio_decoder_decode(NULL, payloads, 1, &batch, NULL, &error));
  REFUSED(rangeio_decoder_set_cancel(strict, NULL, NULL, &error));
  rangeio_decoder_free(strict);

  char *lines;
  OK(rangeio_decoder_decode_json(lenient, payloads, 4, RANGEIO_JSON_PLAIN, &lines, &error));
  CHECK(strcmp(lines, "7\nnull\n8\n") == 0);
  rangeio_text_free(lines);
  OK(rangeio_decoder_decode(lenient, payloads, 4, &batch, &schema, &error));
  rangeio_damage damage;
  OK(rangeio_decoder_damage(lenient, 0, &damage, &error));
  CHECK(damage.start == 2 && damage.end == 3);
  rangeio_error_free(damage.cause);
  END(rangeio_decoder_damage(lenient, 1, &damage, &error));
  rangeio_decoder_free(lenient);
  CHECK(strcmp(schema.children[0]->name, "value") == 0);
  schema.release(&schema);
  check_seven_null_and_eight(&batch);
}

static void never_released(struct ArrowArray *array) { CHECK(array == NULL); }
static void schema_never_released(struct ArrowSchema *schema) { CHECK(schema == NULL); }

static void an_array_stays_the_callers(void) {
  const void *buffers[] = {(const uint8_t[]){0x0b}, (const int32_t[]){0, 1, 2, 2, 3}, "\x02\x0e\x10"};
  struct ArrowArray payloads = {
      .length = 3, .null_count = 1, .offset = 1, .n_buffers = 3, .buffers = buffers, .release = never_released};
  struct ArrowSchema type = {.format = "z", .release = schema_never_released};
  rangeio_decoder *decoder = decoder_of_longs("fail");
  struct ArrowArray batch;
  OK(rangeio_decoder_decode_array(decoder, &payloads, &type, &batch, NULL, &error));
  check_seven_null_and_eight(&batch);
  type.format = "u";
  FAILS(rangeio_decoder_decode_array(decoder, &payloads, &type, &batch, NULL, &error), RANGEIO_INVALID_ARGUMENT,
        "binary");
  rangeio_decoder_free(decoder);
}

static void a_subscriber_stops_before_a_bad_message(void) {
  // The first two letters are the bare integers 33 and 34.
  rangeio_log *log = new_orders("BD\x80");
  rangeio_log_options *options = log_options_of("decode", "true");
  OK(rangeio_log_options_set(options, "framing", "bare", &error));
  OK(rangeio_log_options_set(options, "writer_schema", "\"int\"", &error));
  rangeio_subscriber *subscriber;
  OK(rangeio_subscriber_open(log, "billing", options, &subscriber, &error));
  rangeio_log_options_free(options);
  struct ArrowSchema schema;
  OK(rangeio_subscriber_arrow_schema(subscriber, -1, &schema, &error));
  CHECK(strcmp(schema.children[0]->format, "i") == 0);
  schema.release(&schema);
  struct ArrowArray batch;
  OK(rangeio_subscriber_next_batch(subscriber, -1, &batch, &error));
  CHECK(batch.length == 2 && ((const int32_t *)batch.children[0]->buffers[1])[1] == 34);
  batch.release(&batch);
  FAILS(rangeio_subscriber_next_batch(subscriber, -1, &batch, &error), RANGEIO_DAMAGED, "partition 0: offset 2: ");
  OK(rangeio_subscriber_commit(subscriber, &error));
  CHECK(billing_status(log).cursor == 2);
  rangeio_damage damage;
  END(rangeio_subscriber_take_damage(subscriber, &damage, &error));
  rangeio_subscriber_free(subscriber);
  rangeio_log_free(log);
  remove_orders();
}

void test_decoders(void) {
  payloads_become_rows_or_lines();
  an_array_stays_the_callers();
  a_subscriber_stops_before_a_bad_message();
}
