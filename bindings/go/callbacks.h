// Constructors that take a Go handle as an integer, because Go must not hold one as a pointer.

#include <rangeio.h>

// A `storage` of 0 stands for local files.
rangeio_status rangeiogo_from_files(const rangeio_file_info *files, size_t count, uintptr_t storage,
                                    const rangeio_options *options, rangeio_source **source, rangeio_error **error);

rangeio_status rangeiogo_from_descriptor(const char *descriptor, uintptr_t storage, rangeio_source **source,
                                         rangeio_error **error);

rangeio_status rangeiogo_from_bytes(const uint8_t *data, size_t size, uintptr_t pin, const rangeio_options *options,
                                     rangeio_source **source, rangeio_error **error);
