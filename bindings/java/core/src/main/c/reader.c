// Readers and scans.

#include "glue.h"

NATIVE(jlong, readerNew, jlong source) { return MADE(rangeio_reader, rangeio_reader_new, POINTER(source)); }

// Copies the data, the path and, if it is new, the schema into `buffer` or a larger array, and returns that.
static jbyteArray hand_over(JNIEnv *env, rangeio_record_block *records, jlong known_schema, jbyteArray buffer,
                            jlongArray out) {
  if ((jlong)records->schema_number == known_schema) records->schema.size = 0;
  rangeio_bytes parts[] = {records->data, records->path, records->schema};
  size_t size = parts[0].size + parts[1].size + parts[2].size + org_rangeio_Native_PADDING;
  if (size > org_rangeio_Native_LARGEST_ARRAY || records->count > INT32_MAX) {
    throw_limit(env, "the records do not fit in a Java array; lower batch_bytes and batch_rows");
    return NULL;
  }
  if (size > (size_t)(*env)->GetArrayLength(env, buffer)) {
    // Blocks differ a little in size, so spare room saves growing again.
    buffer = (*env)->NewByteArray(env, (jsize)(size < INT32_MAX / 2 ? size + size / 8 : size));
    if (!buffer) return NULL;
  }
  for (size_t i = 0, at = 0; i < 3; at += parts[i++].size) {
    if (parts[i].size == 0) continue;
    (*env)->SetByteArrayRegion(env, buffer, (jsize)at, (jsize)parts[i].size, (const jbyte *)parts[i].data);
  }
  STORE(out, (jlong)parts[0].size, (jlong)parts[1].size, (jlong)parts[2].size, (jlong)records->schema_number,
        (jlong)records->count, (jlong)records->block_offset, (jlong)records->first_index);
  return buffer;
}

NATIVE(jbyteArray, readerNextBlock, jlong reader, jlong known_schema, jbyteArray buffer, jlongArray out) {
  rangeio_record_block records;
  if (!OK(rangeio_reader_next_block, POINTER(reader), &records)) return NULL;
  return hand_over(env, &records, known_schema, buffer, out);
}

NATIVE(jbyteArray, readerNextJson, jlong reader, jint style, jbyteArray buffer, jlongArray out) {
  rangeio_record_block record;
  const char *json;
  if (!OK(rangeio_reader_next_record, POINTER(reader), &record)) return NULL;
  if (!OK(rangeio_reader_json, POINTER(reader), style, &json)) return NULL;
  record.data = (rangeio_bytes){(const uint8_t *)json, strlen(json)};
  return hand_over(env, &record, (jlong)record.schema_number, buffer, out);
}

NATIVE(jlong, readerNextOffset, jlong reader) {
  uint64_t offset;
  return OK(rangeio_reader_next_offset, POINTER(reader), &offset) ? (jlong)offset : -1;
}

NATIVE(jboolean, readerEndAt, jlong reader, jlong offset) {
  return OK(rangeio_reader_end_at, POINTER(reader), (uint64_t)offset);
}

NATIVE(jdouble, readerProgress, jlong reader, jlong taken, jlongArray out) {
  rangeio_progress progress;
  if (!OK(rangeio_reader_progress, POINTER(reader), (uint64_t)taken, &progress)) return -1;
  STORE(out, progress.split_points_consumed, progress.split_points_remaining);
  return progress.fraction_consumed;
}

NATIVE(jlong, readerSplitAtFraction, jlong reader, jdouble fraction) {
  return MADE(rangeio_source, rangeio_reader_split_at_fraction, POINTER(reader), fraction);
}

NATIVE(jlong, readerSplitRemainder, jlong reader, jdouble fraction, jlong taken) {
  return MADE(rangeio_source, rangeio_reader_split_remainder, POINTER(reader), fraction, (uint64_t)taken);
}

NATIVE(jlong, readerSplitAtOffset, jlong reader, jlong offset) {
  return MADE(rangeio_source, rangeio_reader_split_at_offset, POINTER(reader), (uint64_t)offset);
}

NATIVE(jlong, readerSource, jlong reader) { return MADE(rangeio_source, rangeio_reader_source, POINTER(reader)); }

NATIVE(jlong, readerCheckpoint, jlong reader, jlong taken) {
  return MADE(rangeio_source, rangeio_reader_checkpoint, POINTER(reader), (uint64_t)taken);
}

jthrowable report(JNIEnv *env, const rangeio_damage *damage, jlongArray out) {
  STORE(out, (jlong)damage->start, (jlong)damage->end);
  return to_exception(env, damage->cause);
}

NATIVE(jthrowable, readerDamage, jlong reader, jint index, jlongArray out) {
  rangeio_damage damage;
  return OK(rangeio_reader_damage, POINTER(reader), (size_t)index, &damage) ? report(env, &damage, out) : NULL;
}

NATIVE(void, readerCancel, jlong reader) { rangeio_reader_cancel(POINTER(reader)); }

NATIVE(void, readerFree, jlong reader) { rangeio_reader_free(POINTER(reader)); }

NATIVE(jlong, scanNew, jlong source) { return MADE(rangeio_scan, rangeio_scan_new, POINTER(source)); }

NATIVE(jlong, scanBytes, jlong scan) {
  rangeio_totals totals;
  return OK(rangeio_scan_progress, POINTER(scan), &totals) ? (jlong)totals.bytes : 0;
}

NATIVE(jthrowable, scanDamage, jlong scan, jint index, jlongArray out) {
  rangeio_damage damage;
  return OK(rangeio_scan_damage, POINTER(scan), (size_t)index, &damage) ? report(env, &damage, out) : NULL;
}

NATIVE(void, scanCancel, jlong scan) { rangeio_scan_cancel(POINTER(scan)); }

NATIVE(void, scanFree, jlong scan) { rangeio_scan_free(POINTER(scan)); }
