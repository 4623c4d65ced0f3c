// Arrow batches, described to Java in one crossing.

#include "glue.h"

jlong keep(JNIEnv *env, struct ArrowArray *batch) {
  struct ArrowArray *kept = malloc(sizeof *kept);
  if (kept) {
    *kept = *batch;
  } else {
    batch->release(batch);
    throw_limit(env, "no memory for a batch");
  }
  return ADDRESS(kept);
}

NATIVE(jlong, readerNextBatch, jlong reader) {
  struct ArrowArray batch;
  return OK(rangeio_reader_next_batch, POINTER(reader), &batch, NULL) ? keep(env, &batch) : 0;
}

NATIVE(jlong, scanNextBatch, jlong scan) {
  struct ArrowArray batch;
  return OK(rangeio_scan_next_batch, POINTER(scan), &batch, NULL) ? keep(env, &batch) : 0;
}

static jsize put(jlong *out, jsize at, jlong number) {
  if (out) out[at] = number;
  return at + 1;
}

// With a NULL `out` this only counts. Arrow Java has accepted the schema, so the depth is small.
static jsize flatten(const struct ArrowArray *array, jlong *out, jsize at) {
  at = put(out, at, array->length);
  at = put(out, at, array->null_count);
  at = put(out, at, array->offset);
  at = put(out, at, array->n_buffers);
  for (int64_t i = 0; i < array->n_buffers; i++) at = put(out, at, ADDRESS(array->buffers[i]));
  for (int64_t i = 0; i < array->n_children; i++) at = flatten(array->children[i], out, at);
  return array->dictionary ? flatten(array->dictionary, out, at) : at;
}

NATIVE(jlongArray, batchLayout, jlong batch) {
  jlongArray layout = (*env)->NewLongArray(env, flatten(POINTER(batch), NULL, 0));
  jlong *out = layout ? (*env)->GetLongArrayElements(env, layout, NULL) : NULL;
  if (!out) return NULL;
  flatten(POINTER(batch), out, 0);
  (*env)->ReleaseLongArrayElements(env, layout, out, 0);
  return layout;
}

NATIVE(void, batchFree, jlong address) {
  struct ArrowArray *batch = POINTER(address);
  batch->release(batch);
  free(batch);
}
