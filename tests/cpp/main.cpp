#include <fstream>
#include <sstream>

#include "support.hpp"

static_assert(!std::is_copy_constructible_v<rangeio::Source> && std::is_nothrow_move_constructible_v<rangeio::Source>);
static_assert(!std::is_copy_constructible_v<rangeio::Reader> && !std::is_copy_constructible_v<rangeio::Batch>);

int main(int argc, char **argv) {
  CHECK(argc == 2);
  std::ostringstream bytes;
  bytes << std::ifstream(argv[1], std::ios::binary).rdbuf();
  test_reading(argv[1]);
  test_texts(argv[1]);
  test_storage(bytes.str());
  test_writing(argv[1], bytes.str());
  test_decoding(argv[1]);
  test_log(argv[1]);
  std::cout << "C++ tests passed\n";
}
