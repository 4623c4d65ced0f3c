#include <stdio.h>

#include "log_support.h"

#define INVALID(call, words) FAILS(call, RANGEIO_INVALID_ARGUMENT, words)

static const uint64_t UNTOUCHED[4];

static void null_handles_are_errors(void) {
  uint64_t outputs[4] = {0};
  void *out = outputs;
  REFUSED(rangeio_log_options_set(NULL, "follow", "true", &error));
  REFUSED(rangeio_log_create_topic(NULL, "t", 1, &error));
  REFUSED(rangeio_log_grow_topic(NULL, "t", 1, &error));
  REFUSED(rangeio_log_trim(NULL, "t", NULL, 0, &error));
  REFUSED(rangeio_log_create_subscription(NULL, "s", "t", &error));
  REFUSED(rangeio_log_status(NULL, "s", "t", out, &error));
  REFUSED(rangeio_log_commit(NULL, "s", "t", NULL, 0, &error));
  REFUSED(rangeio_publisher_open(NULL, "t", NULL, out, &error));
  REFUSED(rangeio_publisher_publish(NULL, NULL, 0, &error));
  REFUSED(rangeio_publisher_flush(NULL, &error));
  REFUSED(rangeio_publisher_acknowledged(NULL, out, &error));
  REFUSED(rangeio_publisher_import(NULL, NULL, NULL, out, &error));
  REFUSED(rangeio_publisher_cancel(NULL, &error));
  REFUSED(rangeio_subscriber_open(NULL, "s", NULL, out, &error));
  REFUSED(rangeio_subscriber_next(NULL, 0, out, &error));
  REFUSED(rangeio_subscriber_positions(NULL, out, &error));
  REFUSED(rangeio_subscriber_history(NULL, out, &error));
  REFUSED(rangeio_subscriber_commit(NULL, &error));
  REFUSED(rangeio_subscriber_commit_cursors(NULL, NULL, 0, &error));
  REFUSED(rangeio_subscriber_seek(NULL, 0, "end", &error));
  REFUSED(rangeio_subscriber_status(NULL, out, &error));
  REFUSED(rangeio_subscriber_watermark(NULL, out, &error));
  REFUSED(rangeio_subscriber_export(NULL, "out", NULL, out, &error));
  REFUSED(rangeio_subscriber_drain(NULL, &error));
  REFUSED(rangeio_subscriber_cancel(NULL, &error));
  CHECK(rangeio_publisher_flush(NULL, NULL) == RANGEIO_INVALID_ARGUMENT);
  CHECK(memcmp(outputs, UNTOUCHED, sizeof outputs) == 0);
}

static void calls_without_a_status_accept_null(void) {
  rangeio_log_options_free(NULL);
  rangeio_log_free(NULL);
  rangeio_publisher_free(NULL);
  rangeio_subscriber_free(NULL);
  rangeio_message_batch_free(NULL);
  rangeio_cursors_free(NULL);
  rangeio_statuses_free(NULL);
  size_t counts[] = {1, 1, 1};
  CHECK(!rangeio_message_batch_items(NULL, &counts[0]) && !rangeio_message_batch_items(NULL, NULL));
  CHECK(!rangeio_cursors_items(NULL, &counts[1]) && !rangeio_statuses_items(NULL, &counts[2]));
  CHECK(counts[0] == 0 && counts[1] == 0 && counts[2] == 0);
}

static void null_arguments_are_errors(const rangeio_log *log, const rangeio_publisher *publisher,
                                      const rangeio_subscriber *subscriber) {
  uint64_t outputs[4] = {0};
  void *out = outputs;
  REFUSED(rangeio_log_open(NULL, NULL, out, &error));
  REFUSED(rangeio_log_open(path_of("log.db"), NULL, NULL, &error));
  REFUSED(rangeio_log_create_topic(log, NULL, 1, &error));
  REFUSED(rangeio_log_grow_topic(log, NULL, 1, &error));
  REFUSED(rangeio_log_trim(log, "orders", NULL, 1, &error));
  REFUSED(rangeio_log_create_subscription(log, "audit", NULL, &error));
  REFUSED(rangeio_log_status(log, NULL, NULL, out, &error));
  REFUSED(rangeio_log_commit(log, "billing", NULL, NULL, 1, &error));
  REFUSED(rangeio_publisher_open(log, NULL, NULL, out, &error));
  REFUSED(rangeio_publisher_publish(publisher, NULL, 1, &error));
  REFUSED(rangeio_publisher_import(publisher, NULL, NULL, out, &error));
  REFUSED(rangeio_subscriber_open(log, NULL, NULL, out, &error));
  REFUSED(rangeio_subscriber_next(subscriber, -1, NULL, &error));
  REFUSED(rangeio_subscriber_commit_cursors(subscriber, NULL, 1, &error));
  REFUSED(rangeio_subscriber_seek(subscriber, 0, NULL, &error));
  REFUSED(rangeio_subscriber_export(subscriber, NULL, NULL, out, &error));
  REFUSED(rangeio_subscriber_export(subscriber, path_of("out"), NULL, NULL, &error));
  CHECK(memcmp(outputs, UNTOUCHED, sizeof outputs) == 0);
}

// The good message before it must not be queued either.
static rangeio_status publish_second(const rangeio_publisher *publisher, rangeio_message bad) {
  return rangeio_publisher_publish(publisher, (rangeio_message[]){{.data = BYTES("x")}, bad}, 2, &error);
}

static rangeio_status publish_attribute(const rangeio_publisher *publisher, rangeio_attribute bad) {
  return publish_second(publisher, (rangeio_message){.attributes = &bad, .attribute_count = 1});
}

static rangeio_status publish_time(const rangeio_publisher *publisher, int64_t seconds, uint32_t nanos) {
  return publish_second(publisher, (rangeio_message){.event_time = {seconds, nanos}, .has_event_time = true});
}

static void bad_messages_are_refused(const rangeio_publisher *publisher) {
  REFUSED(publish_second(publisher, (rangeio_message){.key = {NULL, 1}}));
  REFUSED(publish_second(publisher, (rangeio_message){.data = {NULL, 1}}));
  REFUSED(publish_second(publisher, (rangeio_message){.attribute_count = 1}));
  REFUSED(publish_attribute(publisher, (rangeio_attribute){{NULL, 1}, NULL, 0}));
  REFUSED(publish_attribute(publisher, (rangeio_attribute){BYTES("a"), NULL, 1}));
  REFUSED(publish_attribute(publisher, (rangeio_attribute){BYTES("a"), &(rangeio_bytes){NULL, 1}, 1}));
  INVALID(publish_attribute(publisher, (rangeio_attribute){BYTES("\xff"), NULL, 0}), "UTF-8");
  INVALID(publish_attribute(publisher, (rangeio_attribute){BYTES("a\0"), NULL, 0}), "NUL");
  INVALID(publish_second(publisher, (rangeio_message){.data = BYTES("a"), .is_data_null = true}), "is_data_null");
  INVALID(publish_second(publisher, (rangeio_message){.data = {(const uint8_t *)"a", SIZE_MAX}}), "length");
  INVALID(publish_time(publisher, INT64_MIN, 0), "event time");
  INVALID(publish_time(publisher, 253402300800, 0), "event time");
  INVALID(publish_time(publisher, 0, 1000000000), "event time");
  FAILS(publish_second(publisher, (rangeio_message){.data = BYTES("seventeen letters")}), RANGEIO_LIMIT,
        "max_message_bytes");
}

static void bad_options_name_their_cause(const rangeio_log *log) {
  rangeio_log_options *options = log_options_of("follow", "true");
  rangeio_publisher *publisher;
  INVALID(rangeio_log_options_set(options, "folow", "true", &error), "folow");
  INVALID(rangeio_log_options_set(options, "limit", "many", &error), "limit");
  REFUSED(rangeio_log_options_set(options, "limit", NULL, &error));
  INVALID(rangeio_publisher_open(log, "orders", options, &publisher, &error), "follow");
  rangeio_status status = rangeio_log_options_set(options, "kafka.sasl.password", "hush\xff", &error);
  CHECK(!strstr(rangeio_error_message(error), "hush"));
  INVALID(status, "UTF-8");
  rangeio_log_options_free(options);
}

static void bad_places_name_their_cause(const rangeio_log *log, const rangeio_subscriber *subscriber) {
  rangeio_publisher *publisher;
  rangeio_subscriber *second;
  INVALID(rangeio_log_create_topic(log, "a/b", 1, &error), "does not name a topic");
  INVALID(rangeio_log_create_topic(log, "empty", 0, &error), "partitions");
  INVALID(rangeio_log_create_topic(log, "orders", 2, &error), "exists");
  FAILS(rangeio_publisher_open(log, "absent", NULL, &publisher, &error), RANGEIO_NOT_FOUND, "absent");
  FAILS(rangeio_subscriber_open(log, "absent", NULL, &second, &error), RANGEIO_NOT_FOUND, "absent");
  FAILS(rangeio_subscriber_open(log, "billing", NULL, &second, &error), RANGEIO_BUSY, "billing");
  FAILS(rangeio_log_trim(log, "orders", &(rangeio_cursor){1, 0}, 1, &error), RANGEIO_NOT_FOUND, "partition 1");
  FAILS(rangeio_log_trim(log, "orders", &(rangeio_cursor){0, UINT64_MAX}, 1, &error), RANGEIO_OUT_OF_RANGE, "head");
  INVALID(rangeio_subscriber_commit_cursors(subscriber, &(rangeio_cursor){0, 1}, 1, &error), "cannot commit");
  INVALID(rangeio_subscriber_seek(subscriber, -2, "end", &error), "not a partition");
  INVALID(rangeio_subscriber_seek(subscriber, INT64_C(1) << 32, "end", &error), "not a partition");
  INVALID(rangeio_subscriber_seek(subscriber, 0, "soon", &error), "soon");
  FAILS(rangeio_subscriber_seek(subscriber, 0, "3", &error), RANGEIO_OUT_OF_RANGE, "head");
}

static void a_file_that_is_no_log_is_refused(void) {
  FILE *file = fopen(path_of("notes.txt"), "w");
  CHECK(file && fputs("These notes are not a database, and must stay as they are.", file) >= 0 && fclose(file) == 0);
  rangeio_log *log;
  OK(rangeio_log_open(path_of("notes.txt"), NULL, &log, &error));
  INVALID(rangeio_log_create_topic(log, "orders", 1, &error), "notes.txt: the file is not a rangeio log");
  rangeio_log_free(log);
}

void test_log_misuse(void) {
  null_handles_are_errors();
  calls_without_a_status_accept_null();

  rangeio_log *log = new_orders("ab");
  rangeio_publisher *publisher = publisher_of(log, "max_message_bytes", "16");
  rangeio_subscriber *subscriber = subscriber_of(log, NULL, NULL);
  null_arguments_are_errors(log, publisher, subscriber);
  bad_messages_are_refused(publisher);
  bad_options_name_their_cause(log);
  bad_places_name_their_cause(log, subscriber);
  a_file_that_is_no_log_is_refused();

  // None of that took, wrote or broke anything.
  OK(rangeio_publisher_flush(publisher, &error));
  CHECK(reads_letters(subscriber, "ab") && billing_status(log).head == 2 && billing_status(log).cursor == 0);
  OK(rangeio_publisher_cancel(publisher, &error));
  FAILS(publish_time(publisher, 0, 0), RANGEIO_CANCELLED, "cancelled");
  FAILS(rangeio_publisher_flush(publisher, &error), RANGEIO_CANCELLED, "cancelled");
  rangeio_subscriber_free(subscriber);
  rangeio_publisher_free(publisher);
  rangeio_log_free(log);
  remove_orders();
}
