#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <unistd.h>

#include "support.h"

static bool leaves_out(const char *location, const char *path) {
  bool is_left_out = false;
  OK(rangeio_location_leaves_out(location, path, &is_left_out, &error));
  return is_left_out;
}

static void hidden_names_are_left_out_unless_spelled(void) {
  CHECK(leaves_out("/lake", "/lake/_temporary/0/a.avro"));
  CHECK(leaves_out("/lake/**/*.avro", "/lake/_temporary/0/a.avro"));
  CHECK(leaves_out("gs://b/t/*", "gs://b/t/.a.avro.crc"));
  CHECK(leaves_out("gs://b/t/a*", "gs://b/t/a.avro._COPYING_"));
  CHECK(leaves_out("/lake/.*", "/lake/.rangeio-x1Y2z3"));
  CHECK(leaves_out("/lake/*/_tmp/*", "/lake/_tmp/_tmp/a.avro"));
  CHECK(!leaves_out("/lake/*/_tmp/*", "/lake/x/_tmp/a.avro"));
  CHECK(!leaves_out("/lake/**", "/lake/_day=1/_a.avro"));
  CHECK(!leaves_out("/lake/_*/*", "/lake/_temporary/a.avro"));
  CHECK(!leaves_out("/.lake/_SUCCESS", "/.lake/_SUCCESS"));
  CHECK(!leaves_out("/lake/{a,_b/.c}", "/lake/_b/.c"));
}

static void another_matchers_spelling_makes_no_difference(void) {
  CHECK(!leaves_out("file:///.lake//x/../*", "/.lake/a.avro"));
  CHECK(leaves_out("/.lake/./*", "file:/.lake/_SUCCESS"));
  CHECK(!leaves_out("hdfs:///_a b/*", "hdfs://node:8020/_a%20b/a.avro"));
  CHECK(leaves_out("hdfs:///_a b/*", "hdfs://node:8020/_a%20b/_SUCCESS"));
  CHECK(leaves_out("memfs://*", "memfs://_SUCCESS"));
  CHECK(!leaves_out("/_x[1]/a.avro", "/_x[1]/a.avro"));
  // Go's globs have no choices.
  CHECK(!leaves_out("/*/_x/{*", "/d/_x/{a"));
  CHECK(leaves_out("/*/_x/{*", "/.d/_x/{a"));

  char directory[4096], path[4200];
  CHECK(getcwd(directory, sizeof directory) != NULL);
  snprintf(path, sizeof path, "%s/.lake/a.avro", directory);
  CHECK(!leaves_out("./.lake/*", path) && leaves_out("*/*", path));
  bool unused;
  FAILS(rangeio_location_leaves_out("/lake/*", "/.pond/a", &unused, &error), RANGEIO_INVALID_ARGUMENT, "not below");
}

// Making a source sends no request.
static bool has_secrets(const char *location, const char *key, const char *value) {
  rangeio_options *options = rangeio_options_new();
  rangeio_source *source;
  OK(rangeio_options_set(options, key, value, &error));
  OK(rangeio_source_new(location, options, &source, &error));
  bool has_any = rangeio_source_has_secrets(source);
  rangeio_source_free(source);
  rangeio_options_free(options);
  return has_any;
}

static void credentials_and_queries_are_secrets(void) {
  CHECK(has_secrets("http://127.0.0.1/a.avro", "http_authorization", "hush"));
  CHECK(has_secrets("http://127.0.0.1/a.avro?hush", "retries", "1"));
  CHECK(!has_secrets("http://127.0.0.1/a.avro", "retries", "1"));
  CHECK(!has_secrets("/lake/?.avro", "columns", "a") && !rangeio_source_has_secrets(NULL));
}

void test_locations(void) {
  credentials_and_queries_are_secrets();
  hidden_names_are_left_out_unless_spelled();
  another_matchers_spelling_makes_no_difference();
}
