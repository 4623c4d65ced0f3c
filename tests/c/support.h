// Assertions and made-up files for the C tests.
#ifndef SUPPORT_H
#define SUPPORT_H

#include <rangeio.h>
#include <string.h>

// Pass `&error` to the call inside OK, END and FAILS.
extern _Thread_local rangeio_error *error;

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define OK(call) check_status(call, RANGEIO_OK, "", #call, __FILE__, __LINE__)
#define END(call) check_status(call, RANGEIO_END, "", #call, __FILE__, __LINE__)
#define REFUSED(call) FAILS(call, RANGEIO_INVALID_ARGUMENT, "is a null pointer")
#define FAILS(call, status, words) check_status(call, status, words, #call, __FILE__, __LINE__)

void check_that(bool holds, const char *what, const char *file, int line);
void check_status(rangeio_status got, rangeio_status wanted, const char *words, const char *call, const char *file,
                  int line);
bool equals(rangeio_bytes bytes, const char *text);

enum { MAX_BLOCKS = 64, RECORDS_PER_BLOCK = 10 };

typedef struct {
  uint8_t data[1 << 17];
  size_t size;
  size_t blocks;
  uint64_t offsets[MAX_BLOCKS];
} container;

void start_container(container *file, const char *schema, const char *codec);
void add_block(container *file, int64_t records, const void *payload, size_t size);
// Records {"id": 0}, {"id": 1} and so on.
void make_numbered(container *file, size_t blocks);

// A source of a copy of the file, with one option unless `key` is NULL.
rangeio_source *source_of(const container *file, const char *key, const char *value);
rangeio_reader *open_and_free(rangeio_source *source);
// Reads numbered records to the end and frees the reader. They must start at `first`. Returns the next number.
int64_t read_numbered(rangeio_reader *reader, int64_t first);

void test_arrow(void);
void test_bad_input(void);
void test_decoders(void);
void test_fibers(void);
void test_locations(void);
void test_log(void);
void test_log_cancel(void);
void test_log_misuse(void);
void test_null_pointers(void);
void test_readers(void);
void test_sources(void);
void test_statuses(void);
void test_storage(void);
void test_values(void);
void test_writers(void);

#endif
