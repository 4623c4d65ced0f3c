#include "support.hpp"

using namespace rangeio;

namespace {

struct Bucket : Storage {
  std::string bytes;
  std::function<void()> before_read = [] {};

  struct Object : StorageFile {
    explicit Object(Bucket &parent) : bucket(parent) {}
    Bucket &bucket;
    uint64_t size() override { return bucket.bytes.size(); }
    std::optional<std::string> version() override { return "v1"; }
    size_t read_at(uint64_t offset, uint8_t *buffer, size_t capacity) override {
      bucket.before_read();
      return bucket.bytes.copy(reinterpret_cast<char *>(buffer), std::min<size_t>(capacity, 7), offset);
    }
  };

  std::unique_ptr<StorageFile> open(const std::string &name) override {
    return name == "🚕" ? std::make_unique<Object>(*this) : nullptr;
  }
};

}  // namespace

static void storage_is_read_and_released(const std::shared_ptr<Bucket> &bucket) {
  auto source = [&](const char *name, const char *version) {
    return Source::from_files({{name, bucket->bytes.size(), version}}, {}, bucket);
  };
  CHECK(read_from(Source::from_descriptor(source("🚕", "v1").descriptor(), bucket), 1) == PAST_LAST);
  THROWS(NotFound, "other", source("other", "v1").header());
  THROWS(Changed, "v0", source("🚕", "v0").header());
  bucket->before_read = [] { throw std::logic_error("disk on fire"); };
  THROWS(Io, "disk on fire", source("🚕", "v1").header());
  bucket->before_read = [] { throw 7; };
  THROWS(Io, "not a std::exception", source("🚕", "v1").header());
  bucket->before_read = [] { throw Error(ErrorKind::Io, "slow down", true); };
  try {
    source("🚕", "v1").header();
    CHECK(false);
  } catch (const Error &error) {
    CHECK(error.is_retryable() && error.path() == "🚕");
  }
  THROWS(InvalidArgument, "descriptor", Source::from_descriptor("{}", bucket));
  CHECK(bucket.use_count() == 1);
}

static void damage_is_thrown_or_reported(const std::string &bytes) {
  auto cut = std::make_shared<std::string>(bytes, 0, bytes.size() - 1);
  THROWS(Damaged, "truncated", read_from(Source::from_bytes(*cut), 1));
  {
    Reader reader(Source::from_bytes(*cut, {{"on_damage", "skip"}}, cut));
    CHECK(cut.use_count() == 2 && reader.next_batch().value()->length == 1950 && !reader.next_batch());
    Damage lost = reader.damage().at(0);
    CHECK(lost.end == cut->size() && lost.cause.offset() == lost.start && lost.cause.kind() == ErrorKind::Damaged);
  }
  CHECK(cut.use_count() == 1 && kind_name(ErrorKind::Damaged) == "damaged file");
}

void test_storage(const std::string &bytes) {
  auto bucket = std::make_shared<Bucket>();
  bucket->bytes = bytes;
  storage_is_read_and_released(bucket);
  damage_is_thrown_or_reported(bytes);
}
