// Reads trips.avro, stops at a checkpoint, or resumes from one that any language made.

#include <iostream>
#include <rangeio.hpp>

static void print(const rangeio::Source &source) {
  rangeio::Reader reader(source);
  for (const rangeio::Record &trip : reader.records()) {
    std::cout << trip["id"].as_long() << ' ' << trip["zone"].as_bytes() << '\n';
  }
}

static void checkpoint(const std::string &path, unsigned long records) {
  rangeio::Reader reader(rangeio::Source(path, {{"columns", "id,zone"}}));
  while (records > 0 && reader.next_record()) records--;
  std::cout << reader.checkpoint().descriptor() << '\n';
}

int main(int argc, char **argv) try {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "read" && argc == 3) {
    print(rangeio::Source(argv[2]));
  } else if (mode == "checkpoint" && argc == 4) {
    checkpoint(argv[2], std::stoul(argv[3]));
  } else if (mode == "resume" && argc == 3) {
    print(rangeio::Source::from_descriptor(argv[2]));
  } else {
    std::cerr << "usage: trips read FILE | checkpoint FILE N | resume DESCRIPTOR\n";
    return 2;
  }
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
