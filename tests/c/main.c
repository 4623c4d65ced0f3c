#include <stdio.h>

#include "support.h"

int main(void) {
  CHECK(rangeio_abi_version() == RANGEIO_ABI_VERSION);
  CHECK(strchr(rangeio_version(), '.') != NULL);
  CHECK(strstr(rangeio_features(), "zstandard") != NULL);
  test_sources();
  test_locations();
  test_readers();
  test_arrow();
  test_values();
  test_writers();
  test_decoders();
  test_fibers();
  test_statuses();
  test_storage();
  test_bad_input();
  test_null_pointers();
  test_log();
  test_log_cancel();
  test_log_misuse();
  puts("C tests passed");
  return 0;
}
