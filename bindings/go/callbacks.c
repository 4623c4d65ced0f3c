#include "callbacks.h"

#include "_cgo_export.h"

static void release(void *context) { rangeiogoRelease((uintptr_t)context); }

static rangeio_status open_file(void *context, const char *name, void **file, rangeio_reply *reply) {
  uintptr_t handle = 0;
  rangeio_status status = rangeiogoOpen((uintptr_t)context, (char *)name, &handle, reply);
  *file = (void *)handle;
  return status;
}

static rangeio_status file_size(void *context, void *file, uint64_t *size, rangeio_reply *reply) {
  (void)context;
  rangeiogoSize((uintptr_t)file, size, reply);
  return RANGEIO_OK;
}

static rangeio_status read_at(void *context, void *file, uint64_t offset, uint8_t *buffer, size_t capacity,
                              size_t *count, rangeio_reply *reply) {
  (void)context;
  *count = 0;
  if (capacity == 0) return RANGEIO_OK;
  return rangeiogoReadAt((uintptr_t)file, offset, buffer, capacity, count, reply);
}

static void close_file(void *context, void *file) {
  (void)context;
  release(file);
}

static rangeio_storage storage_of(uintptr_t handle) {
  return (rangeio_storage){sizeof(rangeio_storage), (void *)handle, release, open_file, file_size, read_at, close_file};
}

rangeio_status rangeiogo_from_files(const rangeio_file_info *files, size_t count, uintptr_t storage,
                                    const rangeio_options *options, rangeio_source **source, rangeio_error **error) {
  rangeio_storage callbacks = storage_of(storage);
  return rangeio_source_from_files(files, count, storage ? &callbacks : NULL, options, source, error);
}

rangeio_status rangeiogo_from_descriptor(const char *descriptor, uintptr_t storage, rangeio_source **source,
                                         rangeio_error **error) {
  rangeio_storage callbacks = storage_of(storage);
  return rangeio_source_from_descriptor(descriptor, storage ? &callbacks : NULL, source, error);
}

rangeio_status rangeiogo_from_bytes(const uint8_t *data, size_t size, uintptr_t pin, const rangeio_options *options,
                                     rangeio_source **source, rangeio_error **error) {
  return rangeio_source_from_bytes(data, size, release, (void *)pin, options, source, error);
}

void rangeiogo_reply_cause(rangeio_reply *reply, uintptr_t cause) {
  rangeio_reply_cause(reply, (void *)cause, release);
}

uintptr_t rangeiogo_error_cause(const rangeio_error *error) { return (uintptr_t)rangeio_error_cause(error); }
