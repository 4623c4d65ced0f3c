#include <sstream>

#include "support.hpp"

void test_writing(const std::string &path, const std::string &bytes) {
  rangeio::Source sample(path);
  rangeio::Header header = sample.header();
  rangeio::WriterOptions options{{"schema", header.schema}, {"codec", header.codec}};
  options.set_metadata("owner", std::string("a\0b", 3));

  std::ostringstream out;
  rangeio::Writer writer(out, options);
  std::vector<rangeio::BlockInfo> blocks;
  for (const rangeio::BlockInfo &block : sample.blocks()) blocks.push_back(block);
  writer.write_block(std::string_view(bytes).substr(blocks[0].offset, blocks[0].bytes));
  rangeio::Writer moved = std::move(writer);
  moved.write(rangeio::Scan(sample.with_range(blocks[1].offset, rangeio::unbounded)).stream());
  CHECK(moved.finish().records == PAST_LAST - 1);
  THROWS(InvalidArgument, "null pointer", writer.finish());

  rangeio::Source copy = rangeio::Source::from_bytes(out.str());
  CHECK(read_from(copy, 1) == PAST_LAST && copy.header().metadata.at("owner") == std::string("a\0b", 3));

  out.setstate(std::ios::badbit);
  THROWS(Io, "output stream failed", rangeio::Writer(out, options).finish());
  THROWS(Damaged, "record 0", rangeio::Writer(out, options).write_records("\x02", 1));
  THROWS(NotFound, "absent/a.avro", rangeio::Writer("absent/a.avro"));
}
