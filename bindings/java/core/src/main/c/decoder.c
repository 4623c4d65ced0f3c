// Messages as Arrow batches: from a decoder, or from a subscriber that has one.

#include "glue.h"

#define FOREVER (-1)

JNIEXPORT jlong JNICALL Java_org_rangeio_Native_decoderOptionsNew(UNUSED JNIEnv *env, UNUSED jclass owner) {
  return ADDRESS(rangeio_decoder_options_new());
}

NATIVE(void, decoderOptionsSet, jlong options, jbyteArray key, jbyteArray value) {
  char *key_text = copy_in(env, key), *value_text = copy_in(env, value);
  (void)OK(rangeio_decoder_options_set, POINTER(options), key_text, value_text);
  free(key_text);
  free(value_text);
}

NATIVE(void, decoderOptionsFree, jlong options) { rangeio_decoder_options_free(POINTER(options)); }

NATIVE(jlong, decoderNew, jlong options) {
  rangeio_decoder *decoder = POINTER(MADE(rangeio_decoder, rangeio_decoder_new, POINTER(options)));
  if (!decoder || OK(rangeio_decoder_set_cancel, decoder, is_interrupted, NULL)) return ADDRESS(decoder);
  rangeio_decoder_free(decoder);
  return 0;
}

NATIVE(jlong, decoderDecode, jlong decoder, jbyteArray packed, jintArray sizes, jlong schema) {
  jsize count = (*env)->GetArrayLength(env, sizes), total = (*env)->GetArrayLength(env, packed);
  // The payloads, then their sizes, then their bytes.
  rangeio_bytes *payloads = malloc((size_t)count * (sizeof *payloads + sizeof(jint)) + (size_t)total + 1);
  if (!payloads) {
    throw_limit(env, "no memory for the payloads");
    return 0;
  }
  jint *each = (jint *)(payloads + count);
  jbyte *next = (jbyte *)(each + count);
  (*env)->GetIntArrayRegion(env, sizes, 0, count, each);
  (*env)->GetByteArrayRegion(env, packed, 0, total, next);
  for (jsize i = 0; i < count; i++) {
    payloads[i] = each[i] < 0 ? (rangeio_bytes){NULL, 0} : (rangeio_bytes){(uint8_t *)next, (size_t)each[i]};
    next += payloads[i].size;
  }
  struct ArrowArray batch;
  bool ok = OK(rangeio_decoder_decode, POINTER(decoder), payloads, (size_t)count, &batch, POINTER(schema));
  free(payloads);
  return ok ? keep(env, &batch) : 0;
}

NATIVE(jthrowable, decoderDamage, jlong decoder, jint index, jlongArray out) {
  rangeio_damage damage;
  return OK(rangeio_decoder_damage, POINTER(decoder), (size_t)index, &damage) ? report(env, &damage, out) : NULL;
}

NATIVE(void, decoderFree, jlong decoder) { rangeio_decoder_free(POINTER(decoder)); }

NATIVE(jlong, subscriberNextBatch, jlong subscriber) {
  struct ArrowArray batch;
  return OK(rangeio_subscriber_next_batch, POINTER(subscriber), FOREVER, &batch) ? keep(env, &batch) : 0;
}

NATIVE(jboolean, subscriberArrowSchema, jlong subscriber, jlong schema) {
  return OK(rangeio_subscriber_arrow_schema, POINTER(subscriber), FOREVER, POINTER(schema));
}

NATIVE(jthrowable, subscriberTakeDamage, jlong subscriber, jlongArray out) {
  rangeio_damage damage;
  return OK(rangeio_subscriber_take_damage, POINTER(subscriber), &damage) ? report(env, &damage, out) : NULL;
}
