// A batch of messages, packed into one array so that it crosses once. PackedMessages.java has the layout.

#include "glue.h"

// The packed bytes that are left, and the room that is left for what messages point at.
typedef struct {
  const uint8_t *next;
  rangeio_attribute *attributes;
  rangeio_bytes *values;
} unpacker;

static void take(unpacker *from, void *number, size_t size) {
  memcpy(number, from->next, size);
  from->next += size;
}

static uint32_t take_int(unpacker *from) {
  uint32_t number;
  take(from, &number, sizeof number);
  return number;
}

static rangeio_bytes take_bytes(unpacker *from) {
  size_t size = take_int(from);
  rangeio_bytes bytes = {from->next, size};
  from->next += size;
  return bytes;
}

static void take_message(unpacker *from, rangeio_message *message) {
  uint32_t flags = take_int(from);
  message->is_data_null = flags & org_rangeio_Native_DATA_IS_NULL;
  message->has_event_time = flags & org_rangeio_Native_HAS_EVENT_TIME;
  take(from, &message->event_time.seconds, sizeof(int64_t));
  message->event_time.nanos = take_int(from);
  message->key = take_bytes(from);
  message->data = take_bytes(from);
  message->attributes = from->attributes;
  message->attribute_count = take_int(from);
  for (size_t i = 0; i < message->attribute_count; i++) {
    rangeio_attribute *attribute = from->attributes++;
    attribute->name = take_bytes(from);
    attribute->values = from->values;
    attribute->value_count = take_int(from);
    for (size_t j = 0; j < attribute->value_count; j++) *from->values++ = take_bytes(from);
  }
}

NATIVE(jboolean, publisherPublish, jlong publisher, jbyteArray packed) {
  // Not a critical section, because publishing can wait, and the collector would wait with it.
  jbyte *bytes = (*env)->GetByteArrayElements(env, packed, NULL);
  if (!bytes) {
    if (!(*env)->ExceptionCheck(env)) throw_limit(env, "no memory for the messages");
    return false;
  }
  unpacker from = {(const uint8_t *)bytes, NULL, NULL};
  size_t count = take_int(&from), attribute_count = take_int(&from), value_count = take_int(&from);
  rangeio_message *messages = calloc(count + 1, sizeof *messages);
  rangeio_attribute *attributes = from.attributes = calloc(attribute_count + 1, sizeof *attributes);
  rangeio_bytes *values = from.values = calloc(value_count + 1, sizeof *values);
  bool ok = messages && attributes && values;
  if (!ok) throw_limit(env, "no memory for the messages");
  for (size_t i = 0; ok && i < count; i++) take_message(&from, &messages[i]);
  ok = ok && OK(rangeio_publisher_publish, POINTER(publisher), messages, count);
  free(values);
  free(attributes);
  free(messages);
  (*env)->ReleaseByteArrayElements(env, packed, bytes, JNI_ABORT);
  return ok;
}

// With a NULL `start` it only measures.
typedef struct {
  uint8_t *start;
  size_t size;
} packer;

static void put(packer *to, const void *bytes, size_t size) {
  if (to->start && size > 0) memcpy(to->start + to->size, bytes, size);
  to->size += size;
}

static void put_int(packer *to, size_t number) { put(to, &(uint32_t){(uint32_t)number}, sizeof(uint32_t)); }

static void put_bytes(packer *to, rangeio_bytes bytes) {
  put_int(to, bytes.size);
  put(to, bytes.data, bytes.size);
}

static void put_time(packer *to, rangeio_time time) {
  put(to, &time.seconds, sizeof time.seconds);
  put_int(to, time.nanos);
}

static void put_message(packer *to, const rangeio_message *message) {
  put_int(to, (message->is_data_null ? org_rangeio_Native_DATA_IS_NULL : 0) |
                  (message->has_event_time ? org_rangeio_Native_HAS_EVENT_TIME : 0));
  put_time(to, message->event_time);
  put_bytes(to, message->key);
  put_bytes(to, message->data);
  put_int(to, message->attribute_count);
  for (size_t i = 0; i < message->attribute_count; i++) {
    const rangeio_attribute *attribute = &message->attributes[i];
    put_bytes(to, attribute->name);
    put_int(to, attribute->value_count);
    for (size_t j = 0; j < attribute->value_count; j++) put_bytes(to, attribute->values[j]);
  }
}

// Returns the packed size.
static size_t pack(const rangeio_message_batch *batch, uint8_t *start) {
  packer to = {start, 0};
  size_t count;
  const rangeio_received *received = rangeio_message_batch_items(batch, &count);
  put_int(&to, count);
  for (size_t i = 0; i < count; i++) {
    put_message(&to, &received[i].message);
    put_int(&to, received[i].partition);
    put(&to, &received[i].offset, sizeof received[i].offset);
    put_time(&to, received[i].publish_time);
  }
  return to.size;
}

NATIVE(jbyteArray, messagesPack, jlong batch) {
  size_t size = pack(POINTER(batch), NULL);
  if (size > org_rangeio_Native_LARGEST_ARRAY) {
    throw_limit(env, "the messages do not fit in a Java array; lower batch_bytes");
    return NULL;
  }
  jbyteArray packed = (*env)->NewByteArray(env, (jsize)size);
  uint8_t *start = packed ? (*env)->GetPrimitiveArrayCritical(env, packed, NULL) : NULL;
  if (!start) return NULL;
  pack(POINTER(batch), start);
  (*env)->ReleasePrimitiveArrayCritical(env, packed, start, 0);
  return packed;
}

NATIVE(void, messagesFree, jlong batch) { rangeio_message_batch_free(POINTER(batch)); }
