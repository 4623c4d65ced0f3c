// Temporary logs for the C tests.
#ifndef LOG_SUPPORT_H
#define LOG_SUPPORT_H

#include "support.h"

// String literals only, which may hold NUL.
#define BYTES(literal) {(const uint8_t *)literal, sizeof literal - 1}

// A log in a new temporary folder, with the topic "orders" of one partition and the subscription "billing".
// Each letter is a message. One exists at a time: free its handles, then call remove_orders.
rangeio_log *new_orders(const char *letters);
void remove_orders(void);
// A path in that folder. It lives until the next call.
const char *path_of(const char *name);

// These take one option, unless `key` is NULL.
rangeio_log_options *log_options_of(const char *key, const char *value);
rangeio_publisher *publisher_of(const rangeio_log *log, const char *key, const char *value);
rangeio_subscriber *subscriber_of(const rangeio_log *log, const char *key, const char *value);

// Reads to the end. Whether the messages are these letters.
bool reads_letters(const rangeio_subscriber *subscriber, const char *letters);
// The status of "billing" in partition 0.
rangeio_partition_status billing_status(const rangeio_log *log);

#endif
