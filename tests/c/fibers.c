// Engines run the library on stacks of their own, which the thread knows nothing of.
#define _XOPEN_SOURCE 700
#include <pthread.h>
#include <ucontext.h>

#include "support.h"

enum { LINKS = 3900, STACK_BYTES = 512 << 10, GAP_BYTES = 4 << 20 };

static container file;
// The fiber's stack lies above the thread's, and an overflow would write to the gap.
static _Alignas(1 << 16) struct {
  char thread[STACK_BYTES], gap[GAP_BYTES], fiber[STACK_BYTES];
} stacks;
static int links_read;

static void read_linked_list(void) {
  rangeio_reader *reader = open_and_free(source_of(&file, NULL, NULL));
  const rangeio_value *link;
  OK(rangeio_reader_next_record(reader, NULL, &error));
  OK(rangeio_reader_value(reader, &link, &error));
  while (rangeio_value_type(link = rangeio_value_at(link, 0)) == RANGEIO_TYPE_RECORD) links_read++;
  rangeio_reader_free(reader);
}

static void *run_fiber(void *unused) {
  ucontext_t thread, fiber;
  CHECK(getcontext(&fiber) == 0);
  fiber.uc_stack = (stack_t){.ss_sp = stacks.fiber, .ss_size = STACK_BYTES};
  fiber.uc_link = &thread;
  makecontext(&fiber, read_linked_list, 0);
  CHECK(swapcontext(&thread, &fiber) == 0);
  return unused;
}

void test_fibers(void) {
  static char data[LINKS + 1];
  memset(data, 2, LINKS);
  start_container(
      &file, "{\"type\":\"record\",\"name\":\"L\",\"fields\":[{\"name\":\"next\",\"type\":[\"null\",\"L\"]}]}", "null");
  add_block(&file, 1, data, sizeof data);
  pthread_attr_t own;
  pthread_t thread;
  pthread_attr_init(&own);
  CHECK(pthread_attr_setstack(&own, stacks.thread, STACK_BYTES) == 0 &&
        pthread_create(&thread, &own, run_fiber, NULL) == 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&own);
  CHECK(links_read == LINKS);
  static const char UNTOUCHED[4096];
  CHECK(memcmp(stacks.gap + GAP_BYTES - sizeof UNTOUCHED, UNTOUCHED, sizeof UNTOUCHED) == 0);
}
