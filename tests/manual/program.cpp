// What the manual's C++ examples leave out. The script `native` extracts them.
#include <cassert>
#include <iostream>
#include <rangeio.hpp>

static void print_trips() {
#include "README-1.cpp"
}

static double add_fares_and_tips() {
  double total = 0;
#include "cpp-1.cpp"
  return total;
}

static void write_fares() {
#include "cpp-2.cpp"
  assert(written.records == 2000);
}

static void publish_and_read() {
#include "cpp-3.cpp"
}

int main() {
  print_trips();
  double expected = 0;
  for (int id = 1; id <= 2000; id++) expected += 5 + id % 40 * 0.75 + (id % 3 == 0 ? 0 : id % 7 * 0.5);
  assert(add_fares_and_tips() == expected);
  write_fares();
  publish_and_read();
}
