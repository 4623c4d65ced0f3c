// Usage: two-copies LIBRARY LIBRARY LOG
// Two copies of the library in one process, as two class loaders of a JVM have, write to one log and lose nothing.
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <pthread.h>
#include <rangeio.h>
#include <stdio.h>
#include <stdlib.h>

enum { COPIES = 2, PUBLISHERS = 10, FLUSHES = 20 };

// Calls a function of the copy `library`.
#define CALL(name, ...)      \
  ((union {                  \
    void *found;             \
    __typeof__(&name) call;  \
  }){dlsym(library, #name)}) \
      .call(__VA_ARGS__)
#define OK(name, ...) check(CALL(name, __VA_ARGS__, NULL) == RANGEIO_OK, #name)

static const char *address;

static void check(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "two copies: failed: %s\n", what);
  exit(1);
}

// Publishers come and go, because closing a file is what ends a process's POSIX locks.
static void *write_messages(void *library) {
  rangeio_log *log;
  OK(rangeio_log_open, address, NULL, &log);
  OK(rangeio_log_create_topic, log, "orders", 1);
  for (int round = 0; round < PUBLISHERS; round++) {
    rangeio_publisher *publisher;
    OK(rangeio_publisher_open, log, "orders", NULL, &publisher);
    for (int flush = 0; flush < FLUSHES; flush++) {
      OK(rangeio_publisher_publish, publisher, &(rangeio_message){.data = {(const uint8_t *)"a", 1}}, 1);
      OK(rangeio_publisher_flush, publisher);
    }
    CALL(rangeio_publisher_free, publisher);
  }
  CALL(rangeio_log_free, log);
  return NULL;
}

static size_t count_messages(void *library) {
  rangeio_log *log;
  rangeio_subscriber *subscriber;
  OK(rangeio_log_open, address, NULL, &log);
  OK(rangeio_log_create_subscription, log, "billing", "orders");
  OK(rangeio_subscriber_open, log, "billing", NULL, &subscriber);
  size_t total = 0, count;
  rangeio_message_batch *batch;
  while (CALL(rangeio_subscriber_next, subscriber, -1, &batch, NULL) == RANGEIO_OK) {
    CALL(rangeio_message_batch_items, batch, &count);
    CALL(rangeio_message_batch_free, batch);
    total += count;
  }
  CALL(rangeio_subscriber_free, subscriber);
  CALL(rangeio_log_free, log);
  return total;
}

int main(int count, char **arguments) {
  check(count == COPIES + 2, "usage");
  address = arguments[COPIES + 1];
  void *libraries[COPIES];
  pthread_t threads[COPIES];
  for (int i = 0; i < COPIES; i++) check((libraries[i] = dlopen(arguments[i + 1], RTLD_NOW | RTLD_LOCAL)), "dlopen");
  check(dlsym(libraries[0], "rangeio_log_open") != dlsym(libraries[1], "rangeio_log_open"), "the copies differ");
  for (int i = 0; i < COPIES; i++) check(!pthread_create(&threads[i], NULL, write_messages, libraries[i]), "a thread");
  for (int i = 0; i < COPIES; i++) pthread_join(threads[i], NULL);
  check(count_messages(libraries[0]) == COPIES * PUBLISHERS * FLUSHES, "all flushed messages are read");
  puts("two copies: nothing is lost");
  return 0;
}
