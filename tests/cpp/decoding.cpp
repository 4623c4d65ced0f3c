#include <filesystem>

#include "support.hpp"

void test_decoding(const std::string &path) {
  rangeio::DecoderOptions options{{"writer_schema", "\"long\""}, {"framing", "bare"}};
  std::vector<rangeio::Payload> payloads{"\x0e", std::nullopt, std::string_view(), "\x10"};
  THROWS(Damaged, "message 2: ", rangeio::Decoder(options).decode(payloads));

  rangeio::Decoder decoder(options.set("on_damage", "skip"));
  decoder.set_cancel([] { return false; });
  auto [batch, schema] = decoder.decode(payloads);
  CHECK(batch->length == 3 && schema->n_children == 1 && decoder.damage().at(0).start == 2);
  CHECK(decoder.decode_json(payloads) == "7\nnull\n8\n" && decoder.arrow_schema()->n_children == 1);

  std::string folder = std::filesystem::temp_directory_path() / "rangeio-XXXXXX";
  CHECK(mkdtemp(folder.data()));
  {
    rangeio::Log log(folder + "/log.db");
    log.create_topic("trips", 1);
    rangeio::Reader reader{rangeio::Source(path)};
    log.publisher("trips").import_from(reader);
    auto subscriber = log.subscriber("billing", {{"topic", "trips"}, {"decode", "true"}, {"columns", "id,fare"}});
    int64_t rows = 0;
    while (auto next = subscriber.next_batch()) rows += (*next)->length;
    CHECK(rows == PAST_LAST - 1 && subscriber.arrow_schema()->n_children == 2 && !subscriber.take_damage());
  }
  std::filesystem::remove_all(folder);
}
