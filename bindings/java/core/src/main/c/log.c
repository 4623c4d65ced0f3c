// Logs, publishers and subscribers. Cursors and statuses cross as their members in a row, in a long[].

#include "glue.h"

// Opens a handle, and gives the address of a view in its place, whose calls an interrupt cancels. Otherwise 0.
#define INTERRUPTIBLE(type, ...)                                                          \
  __extension__({                                                                         \
    type *plain = POINTER(MADE(type, type##_open, __VA_ARGS__));                          \
    jlong view = plain ? MADE(type, type##_with_cancel, plain, is_interrupted, NULL) : 0; \
    type##_free(plain);                                                                   \
    view;                                                                                 \
  })

// A copy for free(), or NULL with an exception.
static rangeio_cursor *cursors_in(JNIEnv *env, jlongArray numbers, size_t *count) {
  *count = (size_t)(*env)->GetArrayLength(env, numbers) / 2;
  rangeio_cursor *cursors = calloc(*count + 1, sizeof *cursors);
  jlong *pairs = cursors ? (*env)->GetLongArrayElements(env, numbers, NULL) : NULL;
  if (!pairs) {
    if (!(*env)->ExceptionCheck(env)) throw_limit(env, "no memory for the cursors");
    free(cursors);
    return NULL;
  }
  for (size_t i = 0; i < *count; i++) cursors[i] = (rangeio_cursor){(uint32_t)pairs[2 * i], (uint64_t)pairs[2 * i + 1]};
  (*env)->ReleaseLongArrayElements(env, numbers, pairs, JNI_ABORT);
  return cursors;
}

// Frees the list.
static jlongArray cursors_out(JNIEnv *env, rangeio_cursors *list) {
  size_t count;
  const rangeio_cursor *cursors = rangeio_cursors_items(list, &count);
  jlongArray numbers = (*env)->NewLongArray(env, (jsize)(2 * count));
  jlong *out = numbers ? (*env)->GetLongArrayElements(env, numbers, NULL) : NULL;
  for (size_t i = 0; out && i < count; i++) {
    out[2 * i] = cursors[i].partition;
    out[2 * i + 1] = (jlong)cursors[i].offset;
  }
  if (out) (*env)->ReleaseLongArrayElements(env, numbers, out, 0);
  rangeio_cursors_free(list);
  return out ? numbers : NULL;
}

// Frees the list.
static jlongArray statuses_out(JNIEnv *env, rangeio_statuses *list) {
  size_t count;
  const rangeio_partition_status *statuses = rangeio_statuses_items(list, &count);
  jlongArray numbers = (*env)->NewLongArray(env, (jsize)(5 * count));
  jlong *out = numbers ? (*env)->GetLongArrayElements(env, numbers, NULL) : NULL;
  for (size_t i = 0; out && i < count; i++) {
    const rangeio_partition_status *one = &statuses[i];
    jlong members[5] = {one->partition, (jlong)one->start, (jlong)one->cursor, (jlong)one->head, (jlong)one->backlog};
    memcpy(&out[5 * i], members, sizeof members);
  }
  if (out) (*env)->ReleaseLongArrayElements(env, numbers, out, 0);
  rangeio_statuses_free(list);
  return out ? numbers : NULL;
}

JNIEXPORT jlong JNICALL Java_org_rangeio_Native_logOptionsNew(UNUSED JNIEnv *env, UNUSED jclass owner) {
  return ADDRESS(rangeio_log_options_new());
}

NATIVE(void, logOptionsSet, jlong options, jbyteArray key, jbyteArray value) {
  char *key_text = copy_in(env, key), *value_text = copy_in(env, value);
  (void)OK(rangeio_log_options_set, POINTER(options), key_text, value_text);
  free(key_text);
  free(value_text);
}

NATIVE(void, logOptionsFree, jlong options) { rangeio_log_options_free(POINTER(options)); }

NATIVE(jlong, logOpen, jbyteArray address, jlong options) {
  char *text = copy_in(env, address);
  jlong log = INTERRUPTIBLE(rangeio_log, text, POINTER(options));
  free(text);
  return log;
}

NATIVE(jboolean, logCreateTopic, jlong log, jbyteArray topic, jint partitions) {
  char *name = copy_in(env, topic);
  bool ok = OK(rangeio_log_create_topic, POINTER(log), name, (uint32_t)partitions);
  free(name);
  return ok;
}

NATIVE(jboolean, logGrowTopic, jlong log, jbyteArray topic, jint partitions) {
  char *name = copy_in(env, topic);
  bool ok = OK(rangeio_log_grow_topic, POINTER(log), name, (uint32_t)partitions);
  free(name);
  return ok;
}

NATIVE(jboolean, logTrim, jlong log, jbyteArray topic, jlongArray numbers) {
  char *name = copy_in(env, topic);
  size_t count;
  rangeio_cursor *cursors = cursors_in(env, numbers, &count);
  bool ok = cursors && OK(rangeio_log_trim, POINTER(log), name, cursors, count);
  free(cursors);
  free(name);
  return ok;
}

NATIVE(jboolean, logCreateSubscription, jlong log, jbyteArray subscription, jbyteArray topic) {
  char *name = copy_in(env, subscription), *topic_name = copy_in(env, topic);
  bool ok = OK(rangeio_log_create_subscription, POINTER(log), name, topic_name);
  free(topic_name);
  free(name);
  return ok;
}

NATIVE(jlongArray, logStatus, jlong log, jbyteArray subscription, jbyteArray topic) {
  char *name = copy_in(env, subscription), *topic_name = topic ? copy_in(env, topic) : NULL;
  rangeio_statuses *statuses;
  bool ok = OK(rangeio_log_status, POINTER(log), name, topic_name, &statuses);
  free(topic_name);
  free(name);
  return ok ? statuses_out(env, statuses) : NULL;
}

NATIVE(jint, logPartitionCount, jlong log, jbyteArray subscription, jbyteArray topic) {
  char *name = copy_in(env, subscription), *topic_name = topic ? copy_in(env, topic) : NULL;
  uint32_t count;
  bool ok = OK(rangeio_log_partition_count, POINTER(log), name, topic_name, &count);
  free(topic_name);
  free(name);
  return ok ? (jint)count : 0;
}

NATIVE(jboolean, logCommit, jlong log, jbyteArray subscription, jbyteArray topic, jlongArray numbers) {
  char *name = copy_in(env, subscription), *topic_name = topic ? copy_in(env, topic) : NULL;
  size_t count;
  rangeio_cursor *cursors = cursors_in(env, numbers, &count);
  bool ok = cursors && OK(rangeio_log_commit, POINTER(log), name, topic_name, cursors, count);
  free(cursors);
  free(topic_name);
  free(name);
  return ok;
}

NATIVE(void, logFree, jlong log) { rangeio_log_free(POINTER(log)); }

NATIVE(jlong, publisherOpen, jlong log, jbyteArray topic, jlong options) {
  char *name = copy_in(env, topic);
  jlong publisher = INTERRUPTIBLE(rangeio_publisher, POINTER(log), name, POINTER(options));
  free(name);
  return publisher;
}

NATIVE(jboolean, publisherFlush, jlong publisher) { return OK(rangeio_publisher_flush, POINTER(publisher)); }

NATIVE(jlong, publisherAcknowledged, jlong publisher) {
  uint64_t messages;
  return OK(rangeio_publisher_acknowledged, POINTER(publisher), &messages) ? (jlong)messages : 0;
}

NATIVE(jlong, publisherImport, jlong publisher, jlong reader, jlong options) {
  uint64_t records;
  if (!OK(rangeio_publisher_import, POINTER(publisher), POINTER(reader), POINTER(options), &records)) return 0;
  return (jlong)records;
}

NATIVE(void, publisherCancel, jlong publisher) { rangeio_publisher_cancel(POINTER(publisher), NULL); }

NATIVE(void, publisherFree, jlong publisher) { rangeio_publisher_free(POINTER(publisher)); }

NATIVE(jlong, subscriberOpen, jlong log, jbyteArray subscription, jlong options) {
  char *name = copy_in(env, subscription);
  jlong subscriber = INTERRUPTIBLE(rangeio_subscriber, POINTER(log), name, POINTER(options));
  free(name);
  return subscriber;
}

NATIVE(jlong, subscriberNext, jlong subscriber, jlong timeout_ms) {
  rangeio_message_batch *batch = NULL;
  rangeio_error *error = NULL;
  rangeio_status status = rangeio_subscriber_next(POINTER(subscriber), timeout_ms, &batch, &error);
  if (status < 0) throw_error(env, error);
  return status == RANGEIO_TIMEOUT ? org_rangeio_Native_TIMED_OUT : ADDRESS(batch);
}

NATIVE(jlongArray, subscriberPositions, jlong subscriber) {
  rangeio_cursors *cursors;
  return OK(rangeio_subscriber_positions, POINTER(subscriber), &cursors) ? cursors_out(env, cursors) : NULL;
}

NATIVE(jlong, subscriberHistory, jlong subscriber) {
  return MADE(char, rangeio_subscriber_history, POINTER(subscriber));
}

NATIVE(jboolean, subscriberCommit, jlong subscriber) { return OK(rangeio_subscriber_commit, POINTER(subscriber)); }

NATIVE(jboolean, subscriberCommitCursors, jlong subscriber, jlongArray numbers) {
  size_t count;
  rangeio_cursor *cursors = cursors_in(env, numbers, &count);
  bool ok = cursors && OK(rangeio_subscriber_commit_cursors, POINTER(subscriber), cursors, count);
  free(cursors);
  return ok;
}

_Static_assert(org_rangeio_Native_ALL_PARTITIONS == RANGEIO_ALL_PARTITIONS, "Java passes it as a partition");

NATIVE(jboolean, subscriberSeek, jlong subscriber, jint partition, jbyteArray target) {
  char *text = copy_in(env, target);
  bool ok = OK(rangeio_subscriber_seek, POINTER(subscriber), partition, text);
  free(text);
  return ok;
}

NATIVE(jlongArray, subscriberStatus, jlong subscriber) {
  rangeio_statuses *statuses;
  return OK(rangeio_subscriber_status, POINTER(subscriber), &statuses) ? statuses_out(env, statuses) : NULL;
}

NATIVE(jboolean, subscriberWatermark, jlong subscriber, jlongArray out) {
  rangeio_time time;
  if (!OK(rangeio_subscriber_watermark, POINTER(subscriber), &time)) return false;
  STORE(out, time.seconds, time.nanos);
  return true;
}

NATIVE(jboolean, subscriberExport, jlong subscriber, jbyteArray folder, jlong options, jlongArray out) {
  char *path = copy_in(env, folder);
  rangeio_exported exported;
  bool ok = OK(rangeio_subscriber_export, POINTER(subscriber), path, POINTER(options), &exported);
  free(path);
  if (ok) STORE(out, (jlong)exported.files, (jlong)exported.messages);
  return ok;
}

NATIVE(jboolean, subscriberDrain, jlong subscriber) { return OK(rangeio_subscriber_drain, POINTER(subscriber)); }

NATIVE(void, subscriberCancel, jlong subscriber) { rangeio_subscriber_cancel(POINTER(subscriber), NULL); }

NATIVE(void, subscriberFree, jlong subscriber) { rangeio_subscriber_free(POINTER(subscriber)); }
