// Calls that pass a Go handle as an integer, because Go must not hold one as a pointer.

#include <rangeio.h>

// A `storage` of 0 stands for local files.
rangeio_status rangeiogo_from_files(const rangeio_file_info *files, size_t count, uintptr_t storage,
                                    const rangeio_options *options, rangeio_source **source, rangeio_error **error);

rangeio_status rangeiogo_from_descriptor(const char *descriptor, uintptr_t storage, rangeio_source **source,
                                         rangeio_error **error);

rangeio_status rangeiogo_from_bytes(const uint8_t *data, size_t size, uintptr_t pin, const rangeio_options *options,
                                     rangeio_source **source, rangeio_error **error);

void rangeiogo_reply_cause(rangeio_reply *reply, uintptr_t cause);

// 0 if the error has none.
uintptr_t rangeiogo_error_cause(const rangeio_error *error);
