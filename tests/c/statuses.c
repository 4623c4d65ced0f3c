#include "support.h"

static bool is_called(rangeio_status status, const char *name) { return !strcmp(rangeio_status_name(status), name); }

void test_statuses(void) {
  CHECK(is_called(RANGEIO_OK, "ok") && is_called(RANGEIO_END, "end") && is_called(RANGEIO_TIMEOUT, "timeout"));
  CHECK(is_called(RANGEIO_NOT_FOUND, "not found") && is_called(RANGEIO_BUSY, "busy"));
  CHECK(is_called(3, "unknown status") && is_called(INT32_MIN, "unknown status"));
  // Each kind has a name of its own, and the last kind is the last that has one.
  for (rangeio_status kind = RANGEIO_BUSY - 1; kind < 0; kind++) {
    for (rangeio_status other = kind + 1; other < 0; other++) CHECK(!is_called(other, rangeio_status_name(kind)));
  }
  CHECK(is_called(RANGEIO_BUSY - 1, "unknown status"));
}
