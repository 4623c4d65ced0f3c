#include <pthread.h>
#include <stdio.h>

#include "log_support.h"

static bool same_bytes(rangeio_bytes one, rangeio_bytes other) {
  return one.size == other.size && (one.size == 0 || memcmp(one.data, other.data, one.size) == 0);
}

static void messages_come_back_unchanged(void) {
  const rangeio_bytes values[] = {BYTES("2"), {NULL, 0}, BYTES("1\0")};
  const rangeio_attribute attributes[] = {
      {BYTES("🚕"), values, 2}, {BYTES("none"), NULL, 0}, {BYTES("🚕"), values + 2, 1}};
  const rangeio_message sent[] = {
      {.event_time = {7, 0}},
      {.key = BYTES("gone"), .is_data_null = true},
      {BYTES("\0k"), BYTES("a\0\xff"), attributes, 3, {-62135596800, 1}, true, false},
  };
  rangeio_log *log = new_orders("");
  rangeio_publisher *publisher = publisher_of(log, NULL, NULL);
  uint64_t acknowledged;
  OK(rangeio_publisher_publish(publisher, sent, 3, &error));
  OK(rangeio_publisher_publish(publisher, NULL, 0, &error));
  OK(rangeio_publisher_flush(publisher, &error));
  OK(rangeio_publisher_acknowledged(publisher, &acknowledged, &error));
  rangeio_publisher_free(publisher);

  rangeio_subscriber *subscriber = subscriber_of(log, NULL, NULL);
  rangeio_message_batch *batch;
  size_t count;
  OK(rangeio_subscriber_next(subscriber, -1, &batch, &error));
  const rangeio_received *got = rangeio_message_batch_items(batch, &count);
  CHECK(acknowledged == 3 && count == 3);
  for (size_t i = 0; i < count; i++) {
    const rangeio_message *message = &got[i].message;
    CHECK(got[i].partition == 0 && got[i].offset == i && got[i].publish_time.seconds > 1700000000);
    CHECK(same_bytes(message->key, sent[i].key) && same_bytes(message->data, sent[i].data));
    CHECK(message->is_data_null == sent[i].is_data_null && message->has_event_time == sent[i].has_event_time);
    CHECK(message->attribute_count == (i == 2 ? 2 : 0));
  }
  CHECK(got[2].message.event_time.seconds == -62135596800 && got[2].message.event_time.nanos == 1);
  const rangeio_attribute *sorted = got[2].message.attributes;
  CHECK(equals(sorted[0].name, "none") && sorted[0].value_count == 0);
  CHECK(equals(sorted[1].name, "🚕") && sorted[1].value_count == 3);
  for (size_t i = 0; i < 3; i++) CHECK(same_bytes(sorted[1].values[i], values[i]));
  rangeio_message_batch_free(batch);
  rangeio_subscriber_free(subscriber);
  rangeio_log_free(log);
  remove_orders();
}

static void cursors_move_only_with_a_commit(void) {
  rangeio_log *log = new_orders("abcd");
  rangeio_subscriber *subscriber = subscriber_of(log, "limit", "3");
  rangeio_time watermark;
  END(rangeio_subscriber_watermark(subscriber, &watermark, &error));
  CHECK(reads_letters(subscriber, "abc") && billing_status(log).cursor == 0);
  OK(rangeio_subscriber_watermark(subscriber, &watermark, &error));
  CHECK(watermark.seconds > 1700000000);

  rangeio_cursors *cursors;
  rangeio_statuses *statuses;
  size_t count;
  OK(rangeio_subscriber_positions(subscriber, &cursors, &error));
  CHECK(rangeio_cursors_items(cursors, &count)->offset == 3 && count == 1);
  rangeio_cursors_free(cursors);
  OK(rangeio_subscriber_status(subscriber, &statuses, &error));
  CHECK(rangeio_statuses_items(statuses, &count)->backlog == 1 && count == 1);
  rangeio_statuses_free(statuses);

  OK(rangeio_subscriber_commit_cursors(subscriber, &(rangeio_cursor){0, 1}, 1, &error));
  CHECK(billing_status(log).cursor == 1);
  OK(rangeio_subscriber_commit(subscriber, &error));
  rangeio_subscriber_free(subscriber);

  subscriber = subscriber_of(log, NULL, NULL);
  CHECK(reads_letters(subscriber, "d"));
  OK(rangeio_subscriber_seek(subscriber, 0, "2", &error));
  CHECK(reads_letters(subscriber, "cd"));
  OK(rangeio_subscriber_seek(subscriber, RANGEIO_ALL_PARTITIONS, "2001-01-01T00:00:00Z", &error));
  CHECK(reads_letters(subscriber, "abcd"));
  rangeio_subscriber_free(subscriber);
  CHECK(billing_status(log).cursor == 3);
  rangeio_log_free(log);
  remove_orders();
}

static void topics_grow_and_are_trimmed(void) {
  rangeio_log *log = new_orders("abcd");
  OK(rangeio_log_grow_topic(log, "orders", 2, &error));
  OK(rangeio_log_trim(log, "orders", &(rangeio_cursor){0, 2}, 1, &error));
  rangeio_subscriber *subscriber = subscriber_of(log, NULL, NULL);
  rangeio_message_batch *batch;
  FAILS(rangeio_subscriber_next(subscriber, -1, &batch, &error), RANGEIO_OUT_OF_RANGE, "deleted");
  rangeio_subscriber_free(subscriber);

  rangeio_statuses *statuses;
  size_t count;
  OK(rangeio_log_commit(log, "audit", "orders", &(rangeio_cursor){0, 3}, 1, &error));
  OK(rangeio_log_status(log, "audit", NULL, &statuses, &error));
  const rangeio_partition_status *status = rangeio_statuses_items(statuses, &count);
  CHECK(count == 2 && status[1].partition == 1 && status[1].head == 0);
  CHECK(status[0].start == 2 && status[0].cursor == 3 && status[0].head == 4 && status[0].backlog == 1);
  rangeio_statuses_free(statuses);
  rangeio_log_free(log);
  remove_orders();
}

static void *wait_for_the_end(void *subscriber) {
  CHECK(reads_letters(subscriber, ""));
  return NULL;
}

static void *wait_for_a_cancel(void *subscriber) {
  rangeio_message_batch *batch;
  FAILS(rangeio_subscriber_next(subscriber, -1, &batch, &error), RANGEIO_CANCELLED, "cancelled");
  return NULL;
}

static void a_follower_is_stopped(rangeio_status (*stop)(const rangeio_subscriber *, rangeio_error **),
                                  void *(*wait)(void *)) {
  rangeio_log *log = new_orders("a");
  rangeio_subscriber *subscriber = subscriber_of(log, "follow", "true");
  rangeio_message_batch *batch, *untouched = NULL;
  OK(rangeio_subscriber_next(subscriber, -1, &batch, &error));
  rangeio_message_batch_free(batch);
  CHECK(rangeio_subscriber_next(subscriber, 1, &untouched, &error) == RANGEIO_TIMEOUT && !untouched && !error);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, wait, subscriber) == 0);
  OK(stop(subscriber, &error));
  CHECK(pthread_join(thread, NULL) == 0);
  OK(rangeio_subscriber_commit(subscriber, &error));
  CHECK(billing_status(log).cursor == 1);
  rangeio_subscriber_free(subscriber);
  rangeio_log_free(log);
  remove_orders();
}

static void two_imports_export_once(void) {
  static container file;
  make_numbered(&file, 3);
  rangeio_log *log = new_orders("");
  FILE *stored = fopen(path_of("in.avro"), "wb");
  CHECK(stored && fwrite(file.data, 1, file.size, stored) == file.size && fclose(stored) == 0);
  rangeio_publisher *publisher = publisher_of(log, NULL, NULL);
  rangeio_log_options *options = log_options_of("format", "json");
  rangeio_source *source;
  for (int run = 0; run < 2; run++) {
    uint64_t records;
    OK(rangeio_source_new(path_of("in.avro"), NULL, &source, &error));
    rangeio_reader *reader = open_and_free(source);
    OK(rangeio_publisher_import(publisher, reader, options, &records, &error));
    CHECK(records == 30);
    FAILS(rangeio_publisher_import(publisher, reader, options, &records, &error), RANGEIO_INVALID_ARGUMENT, "reader");
    rangeio_reader_free(reader);
  }
  rangeio_log_options_free(options);
  rangeio_publisher_free(publisher);

  rangeio_subscriber *subscriber = subscriber_of(log, "deduplicate", "true");
  rangeio_exported exported;
  OK(rangeio_subscriber_export(subscriber, path_of("out"), NULL, &exported, &error));
  CHECK(exported.files == 1 && exported.messages == 30 && billing_status(log).cursor == 60);
  rangeio_subscriber_free(subscriber);

  const rangeio_value *record;
  rangeio_bytes data;
  OK(rangeio_source_new(path_of("out/*.avro"), NULL, &source, &error));
  rangeio_reader *reader = open_and_free(source);
  OK(rangeio_reader_next_record(reader, NULL, &error));
  OK(rangeio_reader_value(reader, &record, &error));
  OK(rangeio_value_as_bytes(rangeio_value_get(record, "data"), &data, &error));
  CHECK(equals(data, "{\"id\":0}"));
  rangeio_reader_free(reader);
  rangeio_log_free(log);
  remove_orders();
}

enum { LOG, PUBLISHER, SUBSCRIBER, BATCH, HANDLES };

// Each handle is used just before it is freed, when those before it in `order` are gone.
static void free_in_order(const int order[HANDLES]) {
  rangeio_log *log = new_orders("ab");
  rangeio_publisher *publisher = publisher_of(log, "batch_delay", "3600");
  rangeio_subscriber *subscriber = subscriber_of(log, "batch_messages", "1");
  rangeio_message_batch *batch;
  OK(rangeio_subscriber_next(subscriber, -1, &batch, &error));
  for (int i = 0; i < HANDLES; i++) {
    if (order[i] == LOG) {
      CHECK(billing_status(log).head >= 2);
      rangeio_log_free(log);
    } else if (order[i] == PUBLISHER) {
      OK(rangeio_publisher_publish(publisher, &(rangeio_message){.data = BYTES("c")}, 1, &error));
      rangeio_publisher_free(publisher);
    } else if (order[i] == SUBSCRIBER) {
      CHECK(reads_letters(subscriber, "b"));
      OK(rangeio_subscriber_commit(subscriber, &error));
      rangeio_subscriber_free(subscriber);
    } else {
      CHECK(equals(rangeio_message_batch_items(batch, NULL)->message.data, "a"));
      rangeio_message_batch_free(batch);
    }
  }
  OK(rangeio_log_open(path_of("log.db"), NULL, &log, &error));
  CHECK(billing_status(log).cursor == 2 && billing_status(log).head == 3);
  rangeio_log_free(log);
  remove_orders();
}

static void handles_are_freed_in_any_order(void) {
  for (int digits = 0; digits < 256; digits++) {
    int order[HANDLES], seen = 0;
    for (int i = 0; i < HANDLES; i++) {
      order[i] = (digits >> (2 * i)) & 3;
      seen |= 1 << order[i];
    }
    if (seen == 15) free_in_order(order);
  }
}

void test_log(void) {
  messages_come_back_unchanged();
  cursors_move_only_with_a_commit();
  topics_grow_and_are_trimmed();
  a_follower_is_stopped(rangeio_subscriber_drain, wait_for_the_end);
  a_follower_is_stopped(rangeio_subscriber_cancel, wait_for_a_cancel);
  two_imports_export_once();
  handles_are_freed_in_any_order();
}
