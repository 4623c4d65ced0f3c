// Options, sources, and what can be asked of them.

#include "glue.h"

JNIEXPORT jlong JNICALL Java_org_rangeio_Native_optionsNew(UNUSED JNIEnv *env, UNUSED jclass owner) {
  return ADDRESS(rangeio_options_new());
}

NATIVE(void, optionsSet, jlong options, jbyteArray key, jbyteArray value) {
  char *key_text = copy_in(env, key), *value_text = copy_in(env, value);
  (void)OK(rangeio_options_set, POINTER(options), key_text, value_text);
  free(key_text);
  free(value_text);
}

NATIVE(void, optionsFree, jlong options) { rangeio_options_free(POINTER(options)); }

NATIVE(jboolean, locationLeavesOut, jbyteArray location, jbyteArray path) {
  char *location_text = copy_in(env, location), *path_text = copy_in(env, path);
  bool is_left_out = false;
  (void)OK(rangeio_location_leaves_out, location_text, path_text, &is_left_out);
  free(location_text);
  free(path_text);
  return is_left_out;
}

// Takes the next of several texts that each end in NUL.
static const char *take(const char **texts) {
  const char *text = *texts;
  *texts += strlen(text) + 1;
  return text;
}

NATIVE(jlong, sourceFromLocations, jbyteArray packed, jint count, jlong options) {
  char *texts = copy_in(env, packed);
  const char *next = texts, **locations = texts ? calloc((size_t)count + 1, sizeof *locations) : NULL;
  for (jint i = 0; locations && i < count; i++) locations[i] = take(&next);
  jlong source = MADE(rangeio_source, rangeio_source_from_locations, locations, (size_t)count, POINTER(options));
  free(locations);
  free(texts);
  return source;
}

NATIVE(jlong, sourceFromFiles, jbyteArray packed, jlongArray sizes, jobject bridge, jlong options) {
  jsize count = (*env)->GetArrayLength(env, sizes);
  char *texts = copy_in(env, packed);
  const char *next = texts;
  rangeio_file_info *files = texts ? calloc((size_t)count + 1, sizeof *files) : NULL;
  for (jsize i = 0; files && i < count; i++) {
    (*env)->GetLongArrayRegion(env, sizes, i, 1, (jlong *)&files[i].size);
    files[i].path = take(&next);
    const char *version = take(&next);
    files[i].version = *version ? version : NULL;
  }
  rangeio_storage callbacks;
  const rangeio_storage *storage = storage_of(env, bridge, &callbacks);
  jlong source = bridge && !storage
                     ? 0
                     : MADE(rangeio_source, rangeio_source_from_files, files, (size_t)count, storage, POINTER(options));
  free(files);
  free(texts);
  return source;
}

NATIVE(jlong, sourceFromDescriptor, jbyteArray descriptor, jobject bridge) {
  rangeio_storage callbacks;
  const rangeio_storage *storage = storage_of(env, bridge, &callbacks);
  if (bridge && !storage) return 0;
  char *text = copy_in(env, descriptor);
  jlong source = MADE(rangeio_source, rangeio_source_from_descriptor, text, storage);
  free(text);
  return source;
}

NATIVE(jboolean, sourceValidate, jlong source) { return OK(rangeio_source_validate, POINTER(source)); }

NATIVE(jboolean, sourceFile, jlong source, jint index, jlongArray out) {
  rangeio_file_info file;
  if (!OK(rangeio_source_file, POINTER(source), (size_t)index, &file)) return false;
  STORE(out, ADDRESS(file.path), (jlong)file.size, ADDRESS(file.version));
  return true;
}

NATIVE(jboolean, sourceRange, jlong source, jlongArray out) {
  rangeio_range range;
  if (!OK(rangeio_source_range, POINTER(source), &range)) return false;
  STORE(out, (jlong)range.start, (jlong)range.end);
  return true;
}

NATIVE(jlong, sourceWithRange, jlong source, jlong start, jlong end) {
  return MADE(rangeio_source, rangeio_source_with_range, POINTER(source), (uint64_t)start, (uint64_t)end);
}

NATIVE(jlong, sourceWithStoreOptions, jlong source, jlong options) {
  return MADE(rangeio_source, rangeio_source_with_store_options, POINTER(source), POINTER(options));
}

NATIVE(jlong, sourcePinSchema, jlong source) {
  return MADE(rangeio_source, rangeio_source_pin_schema, POINTER(source));
}

NATIVE(jlong, sourceEstimatedSize, jlong source) {
  uint64_t bytes;
  if (!OK(rangeio_source_estimated_size, POINTER(source), &bytes)) return 0;
  return bytes > INT64_MAX ? INT64_MAX : (jlong)bytes;
}

NATIVE(jlong, sourceDescribe, jlong source) { return MADE(char, rangeio_source_describe, POINTER(source)); }

NATIVE(jlong, sourceDescriptor, jlong source) { return MADE(char, rangeio_source_descriptor, POINTER(source)); }

NATIVE(jboolean, sourceHasSecrets, jlong source) { return rangeio_source_has_secrets(POINTER(source)); }

NATIVE(jlong, sourceAvroSchema, jlong source) { return MADE(char, rangeio_source_avro_schema, POINTER(source)); }

NATIVE(jboolean, sourceArrowSchema, jlong source, jlong schema) {
  return OK(rangeio_source_arrow_schema, POINTER(source), POINTER(schema));
}

NATIVE(jlong, sourceSplit, jlong source, jlong bytes) {
  return MADE(rangeio_pieces, rangeio_source_split, POINTER(source), (uint64_t)bytes);
}

NATIVE(void, sourceFree, jlong source) { rangeio_source_free(POINTER(source)); }

NATIVE(jlong, piecesGet, jlong pieces, jint index) {
  return MADE(rangeio_source, rangeio_pieces_get, POINTER(pieces), (size_t)index);
}

NATIVE(void, piecesFree, jlong pieces) { rangeio_pieces_free(POINTER(pieces)); }

NATIVE(jlong, headerNew, jlong source) { return MADE(rangeio_header, rangeio_header_new, POINTER(source)); }

NATIVE(void, headerInfo, jlong header, jlongArray out, jbyteArray marker) {
  rangeio_header_fields info;
  if (!OK(rangeio_header_info, POINTER(header), &info)) return;
  STORE(out, ADDRESS(info.schema.data), (jlong)info.schema.size, ADDRESS(info.codec.data), (jlong)info.codec.size,
        (jlong)info.size);
  (*env)->SetByteArrayRegion(env, marker, 0, sizeof info.sync_marker, (const jbyte *)info.sync_marker);
}

NATIVE(jboolean, headerEntry, jlong header, jint index, jlongArray out) {
  rangeio_entry entry;
  if (!OK(rangeio_header_entry, POINTER(header), (size_t)index, &entry)) return false;
  STORE(out, ADDRESS(entry.key.data), (jlong)entry.key.size, ADDRESS(entry.value.data), (jlong)entry.value.size);
  return true;
}

NATIVE(void, headerFree, jlong header) { rangeio_header_free(POINTER(header)); }

NATIVE(jlong, blocksNew, jlong source) { return MADE(rangeio_blocks, rangeio_blocks_new, POINTER(source)); }

NATIVE(jboolean, blocksNext, jlong blocks, jlongArray out) {
  rangeio_block_info block;
  if (!OK(rangeio_blocks_next, POINTER(blocks), &block)) return false;
  STORE(out, (jlong)block.offset, (jlong)block.records, (jlong)block.bytes);
  return true;
}

NATIVE(void, blocksFree, jlong blocks) { rangeio_blocks_free(POINTER(blocks)); }
