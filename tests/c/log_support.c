#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE

#include "log_support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[1024];

const char *path_of(const char *name) {
  static char path[2048];
  CHECK(snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path);
  return path;
}

rangeio_log *new_orders(const char *letters) {
  const char *parent = getenv("TMPDIR");
  CHECK(snprintf(folder, sizeof folder, "%s/rangeio-XXXXXX", parent ? parent : "/tmp") < (int)sizeof folder);
  CHECK(mkdtemp(folder) != NULL);
  rangeio_log *log;
  OK(rangeio_log_open(path_of("log.db"), NULL, &log, &error));
  OK(rangeio_log_create_topic(log, "orders", 1, &error));
  OK(rangeio_log_create_subscription(log, "billing", "orders", &error));
  rangeio_publisher *publisher = publisher_of(log, NULL, NULL);
  for (; *letters; letters++) {
    OK(rangeio_publisher_publish(publisher, &(rangeio_message){.data = {(const uint8_t *)letters, 1}}, 1, &error));
  }
  OK(rangeio_publisher_flush(publisher, &error));
  rangeio_publisher_free(publisher);
  return log;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

void remove_orders(void) { CHECK(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0); }

rangeio_log_options *log_options_of(const char *key, const char *value) {
  if (!key) return NULL;
  rangeio_log_options *options = rangeio_log_options_new();
  OK(rangeio_log_options_set(options, key, value, &error));
  return options;
}

rangeio_publisher *publisher_of(const rangeio_log *log, const char *key, const char *value) {
  rangeio_log_options *options = log_options_of(key, value);
  rangeio_publisher *publisher;
  OK(rangeio_publisher_open(log, "orders", options, &publisher, &error));
  rangeio_log_options_free(options);
  return publisher;
}

rangeio_subscriber *subscriber_of(const rangeio_log *log, const char *key, const char *value) {
  rangeio_log_options *options = log_options_of(key, value);
  rangeio_subscriber *subscriber;
  OK(rangeio_subscriber_open(log, "billing", options, &subscriber, &error));
  rangeio_log_options_free(options);
  return subscriber;
}

bool reads_letters(const rangeio_subscriber *subscriber, const char *letters) {
  bool are_equal = true;
  rangeio_message_batch *batch;
  rangeio_status status;
  while ((status = rangeio_subscriber_next(subscriber, -1, &batch, &error)) == RANGEIO_OK) {
    size_t count;
    const rangeio_received *items = rangeio_message_batch_items(batch, &count);
    for (size_t i = 0; i < count && are_equal; i++) {
      are_equal = *letters && equals(items[i].message.data, (char[]){*letters++, 0});
    }
    rangeio_message_batch_free(batch);
  }
  END(status);
  return are_equal && !*letters;
}

rangeio_partition_status billing_status(const rangeio_log *log) {
  rangeio_statuses *statuses;
  OK(rangeio_log_status(log, "billing", NULL, &statuses, &error));
  rangeio_partition_status first = *rangeio_statuses_items(statuses, NULL);
  rangeio_statuses_free(statuses);
  return first;
}
