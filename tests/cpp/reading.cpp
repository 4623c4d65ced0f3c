#include <future>

#include "support.hpp"

using namespace rangeio;

static void a_source_describes_itself(const std::string &path) {
  Source source(path, {{"min_bundle_size", "0"}});
  source.validate();
  Header header = source.header();
  CHECK(header.codec == "deflate" && header.metadata.at("avro.schema") == header.schema &&
        header.sync_marker[0] == 'r');
  uint64_t end = header.size, records = 0;
  for (BlockInfo block : source.blocks()) {
    CHECK(std::exchange(end, end + block.bytes) == block.offset);
    records += block.records;
  }
  CHECK(records == 2000 && end == source.estimated_size() && source.files().at(0).size == end && !source.range());
  CHECK(source.describe() == path && source.avro_schema().find("\"zone\"") != std::string::npos);
  CHECK(source.arrow_schema()->n_children == 5);

  std::string stored =
      source.with_store_options({{"aws_region", "eu-north-1"}, {"aws_session_token", "hush"}}).descriptor();
  CHECK(stored.find("eu-north-1") != std::string::npos && stored.find("hush") == std::string::npos);

  int64_t next = 1;
  for (const Source &piece : source.pin_schema().split(3000)) {
    next = read_from(Source::from_descriptor(piece.descriptor()), next);
  }
  CHECK(next == PAST_LAST);
  CHECK(read_from(Source::from_files(source.files()).with_range(header.size + 1, unbounded), 51) == PAST_LAST);
}

static void records_are_values_and_json(const Source &source) {
  Reader reader(source);
  Record first = *reader.next_record();
  CHECK(first["tip"].as_double() == 0.5 && first["tip"].branch() == 1u && !first["id"].branch());
  CHECK(first["started"].logical_type() == "timestamp-millis" && first.value().type_name() == "example.Trip");
  CHECK(first.json(JsonStyle::Avro).find(R"("tip":{"double":0.5})") != std::string_view::npos);
  std::string names;
  for (Value field : first.value().children()) names += std::string(field.key()) + ' ';
  CHECK(names == "id started zone fare tip " && !first.value().find("absent"));
  THROWS(InvalidArgument, "no field or entry called absent; it has id, started, zone, fare, tip", first["absent"]);
  THROWS(InvalidArgument, "field id: the value has no field or entry called x; its type is long", first["id"]["x"]);
  THROWS(InvalidArgument, "no child 5", first.value().at(5));
  CHECK(first[0].as_long() == 1 && first.value()[0].key() == "id" && first.value()[size_t{2}].key() == "zone");
  THROWS(InvalidArgument, "no child 5", first[5]);
  THROWS(InvalidArgument, "no child -1", first[-1]);
  THROWS(SchemaMismatch, "zone", first["zone"].as_long());

  int64_t id = 2;
  for (const Record &trip : reader.records()) {
    CHECK(trip["id"].as_long() == id && trip["tip"].is_null() == (id % 3 == 0) &&
          trip.index() == uint64_t(id - 1) % 50);
    if (id++ == 70) break;
  }
  CHECK(read_from(reader.checkpoint(), 71) == PAST_LAST);
  THROWS(InvalidArgument, "moved on", first["id"]);
  auto rest = reader.records();
  CHECK(rest.begin() != rest.end() && (*rest.begin())["id"].as_long() == 71);
}

static void decimals_are_text(const std::string &path) {
  // The sample has no decimal, so a reader schema adds one whose default is the bytes of 1250.
  Reader reader(Source(path, {{"schema", R"({"type": "record", "name": "example.Trip", "fields": [
      {"name": "id", "type": "long"},
      {"name": "toll", "default": "\u0004\u00e2",
       "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}}]})"}}));
  Record first = *reader.next_record();
  CHECK(first["toll"].as_decimal() == "12.50");
  THROWS(SchemaMismatch, "field id: the value's type is long, not decimal", first["id"].as_decimal());
}

static void splits_race_the_read(const Source &source) {
  Reader reader(source);
  CHECK(!reader.split_at_fraction(0.5) && reader.progress().fraction_consumed == 0.0);
  int64_t next = 1 + reader.next_block()->count();
  Source last = reader.split_at_fraction(0.75).value();
  CHECK(!reader.progress().split_points_remaining && reader.source().range()->end == last.range()->start);
  auto racing = std::async(std::launch::async, [&] { return reader.split_remainder(0.5); });
  for (const RecordBlock &block : reader.record_blocks()) next += block.count();
  if (auto middle = racing.get()) next = read_from(*middle, next);
  CHECK(read_from(last, next) == PAST_LAST && reader.progress().split_points_remaining == 0u);
}

static void a_tracker_ends_the_reader(const Source &source) {
  Reader reader(source);
  uint64_t first = reader.next_offset().value();
  CHECK(reader.next_block()->block_offset() == first);
  uint64_t second = reader.next_offset().value();
  reader.end_at(second);
  CHECK(!reader.next_block() && read_from(source.with_range(second, unbounded), 51) == PAST_LAST);
}

static void scans_give_batches_and_streams(const std::string &path) {
  Source source = Source::from_locations({path, path}, {{"threads", "2"}});
  Scan scan(source);
  std::vector<Batch> kept;
  for (Batch &batch : scan.batches()) kept.push_back(std::move(batch));
  CHECK(kept.size() == 2 && kept[0]->length == 2000 && scan.progress().records == 4000 && scan.damage().empty());

  BatchStream stream = Scan(source).stream();
  ArrowArray first;
  CHECK(stream->get_next(stream.get(), &first) == 0 && Batch(first)->length == 2000);
  Scan cancelled(source);
  cancelled.cancel();
  THROWS(Cancelled, "cancelled", cancelled.next_batch());
}

static void misuse_throws(const std::string &path) {
  THROWS(InvalidArgument, "colums", Options{{"colums", "id"}});
  THROWS(InvalidArgument, "NUL", Source(path + std::string(1, '\0') + "other"));
  THROWS(NotFound, "🚕", Source("🚕.avro").validate());
  Options options;
  Source source(path, options);
  Reader reader(source);
  auto moved = std::make_tuple(std::move(options), std::move(source), std::move(reader));
  THROWS(InvalidArgument, "moved from", Source(path, options));
  THROWS(InvalidArgument, "null", source.split(1));
  THROWS(InvalidArgument, "null", reader.next_record());
}

void test_reading(const std::string &path) {
  a_source_describes_itself(path);
  decimals_are_text(path);
  records_are_values_and_json(Source(path));
  splits_race_the_read(Source(path));
  a_tracker_ends_the_reader(Source(path));
  scans_give_batches_and_streams(path);
  misuse_throws(path);
}
