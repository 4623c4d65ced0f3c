// Views whose calls are cancelled while they wait for a locked file or a silent server.
#define _XOPEN_SOURCE 700

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "log_support.h"

// A call is cancelled when it asks for the third time, by when it is waiting.
#define CANCELLED(call) (asked = 0, FAILS(call, RANGEIO_CANCELLED, "cancelled"), CHECK(asked >= 3))

static int asked;

static bool is_third_time(void *count) { return ++*(int *)count >= 3; }

static void waits_for_a_locked_file_are_cancelled(void) {
  rangeio_log *log = new_orders("a"), *log_view;
  rangeio_publisher *publisher = publisher_of(log, "buffer_bytes", "1"), *publisher_view;
  rangeio_subscriber *subscriber = subscriber_of(log, NULL, NULL), *subscriber_view;
  REFUSED(rangeio_log_with_cancel(log, NULL, NULL, &log_view, &error));
  REFUSED(rangeio_log_with_cancel(NULL, is_third_time, &asked, &log_view, &error));
  REFUSED(rangeio_publisher_with_cancel(NULL, is_third_time, &asked, &publisher_view, &error));
  REFUSED(rangeio_subscriber_with_cancel(NULL, is_third_time, &asked, &subscriber_view, &error));
  OK(rangeio_log_with_cancel(log, is_third_time, &asked, &log_view, &error));
  OK(rangeio_publisher_with_cancel(publisher, is_third_time, &asked, &publisher_view, &error));
  OK(rangeio_subscriber_with_cancel(subscriber, is_third_time, &asked, &subscriber_view, &error));
  CHECK(reads_letters(subscriber, "a"));

  // SQLite's writers lock this byte.
  int index = open(path_of("log.db-shm"), O_RDWR);
  CHECK(fcntl(index, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 120, .l_len = 1}) == 0);
  OK(rangeio_publisher_publish(publisher, &(rangeio_message){.data = BYTES("b")}, 1, &error));
  CANCELLED(rangeio_log_grow_topic(log_view, "orders", 2, &error));
  CANCELLED(rangeio_log_trim(log_view, "orders", &(rangeio_cursor){0, 1}, 1, &error));
  CANCELLED(rangeio_publisher_publish(publisher_view, &(rangeio_message){.data = BYTES("x")}, 1, &error));
  CANCELLED(rangeio_publisher_flush(publisher_view, &error));
  CANCELLED(rangeio_subscriber_commit(subscriber_view, &error));
  CHECK(close(index) == 0);

  rangeio_publisher_free(publisher_view);
  OK(rangeio_publisher_flush(publisher, &error));
  OK(rangeio_subscriber_commit(subscriber, &error));
  rangeio_partition_status status = billing_status(log);
  CHECK(status.start == 0 && status.cursor == 1 && status.head == 2);
  rangeio_publisher_free(publisher);
  rangeio_subscriber_free(subscriber);
  rangeio_subscriber_free(subscriber_view);
  rangeio_log_free(log);
  rangeio_log_free(log_view);
  remove_orders();
}

static void waits_for_a_silent_broker_are_cancelled(void) {
  if (!strstr(rangeio_features(), "kafka")) return;
  // The system accepts the connections, and nobody answers them.
  int server = socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {inet_addr("127.0.0.1")}};
  CHECK(bind(server, (struct sockaddr *)&place, sizeof place) == 0 && listen(server, 16) == 0);
  CHECK(getsockname(server, (struct sockaddr *)&place, &(socklen_t){sizeof place}) == 0);
  char address[64];
  snprintf(address, sizeof address, "kafka://127.0.0.1:%d", ntohs(place.sin_port));

  rangeio_log *log, *view;
  rangeio_publisher *publisher;
  OK(rangeio_log_open(address, NULL, &log, &error));
  OK(rangeio_log_with_cancel(log, is_third_time, &asked, &view, &error));
  rangeio_log_free(log);
  CANCELLED(rangeio_log_create_topic(view, "orders", 1, &error));
  CANCELLED(rangeio_publisher_open(view, "orders", NULL, &publisher, &error));
  rangeio_log_free(view);
  CHECK(close(server) == 0);
}

void test_log_cancel(void) {
  waits_for_a_locked_file_are_cancelled();
  waits_for_a_silent_broker_are_cancelled();
}
