// Options and sources. Include rangeio.hpp.
#ifndef RANGEIO_SOURCE_HPP
#define RANGEIO_SOURCE_HPP

#include <algorithm>
#include <array>
#include <initializer_list>
#include <map>

#include "arrow.hpp"
#include "sequence.hpp"
#include "storage.hpp"

namespace rangeio {

using Range = rangeio_range;
using BlockInfo = rangeio_block_info;

inline constexpr uint64_t unbounded = RANGEIO_UNBOUNDED;

class Options {
 public:
  Options() = default;
  Options(std::initializer_list<std::pair<detail::Text, detail::Text>> pairs) {
    for (const auto &[key, value] : pairs) set(key, value);
  }

  Options &set(const detail::Text &key, const detail::Text &value) {
    detail::call(rangeio_options_set, handle_.get(), detail::c_text(key), detail::c_text(value));
    return *this;
  }

  const rangeio_options *get() const {
    // To C, null means the defaults.
    if (!handle_) throw Error(ErrorKind::InvalidArgument, "the options were moved from");
    return handle_.get();
  }

 private:
  detail::Handle<rangeio_options, rangeio_options_free> handle_{rangeio_options_new()};
};

struct FileInfo {
  std::string path;
  uint64_t size = 0;
  std::optional<std::string> version = std::nullopt;
};

struct Header {
  std::string schema, codec;
  std::map<std::string, std::string> metadata;
  std::array<uint8_t, 16> sync_marker;
  uint64_t size;
};

// Avro container files, or a byte range of one. Any threads may use it at once.
class Source {
 public:
  // A file, a folder or a glob.
  explicit Source(const detail::Text &location, const Options &options = {})
      : Source(make(rangeio_source_new, detail::c_text(location), options.get())) {}

  // Takes over a handle from the C API.
  static Source adopt(rangeio_source *owned) noexcept { return Source(Owner(owned)); }

  static Source from_locations(const std::vector<std::string> &locations, const Options &options = {}) {
    std::vector<const char *> texts;
    for (const std::string &location : locations) texts.push_back(detail::c_text(location));
    return make(rangeio_source_from_locations, texts.data(), texts.size(), options.get());
  }
  static Source from_locations(std::initializer_list<detail::Text> locations, const Options &options = {}) {
    std::vector<std::string> texts;
    for (const detail::Text &location : locations) texts.push_back(location.str());
    return from_locations(texts, options);
  }

  // With no storage, the files are local or in object stores.
  static Source from_files(const std::vector<FileInfo> &files, const Options &options = {},
                           std::shared_ptr<Storage> storage = nullptr) {
    std::vector<rangeio_file_info> listed;
    for (const FileInfo &file : files) {
      listed.push_back({detail::c_text(file.path), file.size, file.version ? detail::c_text(*file.version) : nullptr});
    }
    return in_storage(std::move(storage), [&, chosen = options.get()](const rangeio_storage *callbacks) {
      return make(rangeio_source_from_files, listed.data(), listed.size(), callbacks, chosen);
    });
  }

  static Source from_descriptor(const detail::Text &descriptor, std::shared_ptr<Storage> storage = nullptr) {
    return in_storage(std::move(storage), [text = detail::c_text(descriptor)](const rangeio_storage *callbacks) {
      return make(rangeio_source_from_descriptor, text, callbacks);
    });
  }

  // One file's bytes. With an `owner` that keeps them alive, they are not copied.
  static Source from_bytes(std::string_view bytes, const Options &options = {},
                           std::shared_ptr<const void> owner = nullptr) {
    using Shared = std::shared_ptr<const void>;
    const rangeio_options *chosen = options.get();
    Shared *context = owner ? new Shared(std::move(owner)) : nullptr;
    void (*release)(void *) = [](void *kept) noexcept { delete static_cast<Shared *>(kept); };
    return make(rangeio_source_from_bytes, bytes.data(), bytes.size(), context ? release : nullptr, context, chosen);
  }
  // A string view would take 0, NULL and nullptr, and crash.
  template <class Null, detail::IfNull<Null> = 0>
  static Source from_bytes(Null, const Options & = {}, std::shared_ptr<const void> = nullptr) = delete;

  const rangeio_source *get() const noexcept { return handle_.get(); }
  void validate() const { detail::call(rangeio_source_validate, get()); }
  uint64_t estimated_size() const { return detail::get<uint64_t>(rangeio_source_estimated_size, get()); }
  std::optional<Range> range() const { return detail::next<Range>(rangeio_source_range, get()); }
  Source with_range(uint64_t start, uint64_t end) const { return make(rangeio_source_with_range, get(), start, end); }
  Source with_store_options(const Options &options) const {
    return make(rangeio_source_with_store_options, get(), options.get());
  }
  Source pin_schema() const { return make(rangeio_source_pin_schema, get()); }
  std::string describe() const { return text(rangeio_source_describe); }
  std::string descriptor() const { return text(rangeio_source_descriptor); }
  std::string avro_schema() const { return text(rangeio_source_avro_schema); }
  BatchSchema arrow_schema() const { return BatchSchema(detail::get<ArrowSchema>(rangeio_source_arrow_schema, get())); }

  std::vector<FileInfo> files() const {
    return detail::collect<rangeio_file_info>(rangeio_source_file, get(), [](rangeio_file_info file) {
      return FileInfo{file.path, file.size, file.version ? std::optional<std::string>(file.version) : std::nullopt};
    });
  }

  std::vector<Source> split(uint64_t desired_bytes) const {
    detail::Handle<rangeio_pieces, rangeio_pieces_free> pieces(
        detail::get<rangeio_pieces *>(rangeio_source_split, get(), desired_bytes));
    return detail::collect<rangeio_source *>(rangeio_pieces_get, pieces.get(), adopt);
  }

  Header header() const {
    detail::Handle<rangeio_header, rangeio_header_free> read(detail::get<rangeio_header *>(rangeio_header_new, get()));
    auto fields = detail::get<rangeio_header_fields>(rangeio_header_info, read.get());
    Header made{std::string(detail::view(fields.schema)), std::string(detail::view(fields.codec)), {}, {}, fields.size};
    std::copy_n(fields.sync_marker, made.sync_marker.size(), made.sync_marker.begin());
    for (size_t index = 0; auto entry = detail::next<rangeio_entry>(rangeio_header_entry, read.get(), index); index++) {
      made.metadata.emplace(detail::view(entry->key), detail::view(entry->value));
    }
    return made;
  }

  Sequence<BlockInfo> blocks() const {
    std::shared_ptr<rangeio_blocks> list(detail::get<rangeio_blocks *>(rangeio_blocks_new, get()), rangeio_blocks_free);
    return Sequence<BlockInfo>([list] { return detail::next<BlockInfo>(rangeio_blocks_next, list.get()); });
  }

 private:
  using Owner = detail::Handle<rangeio_source, rangeio_source_free>;
  Owner handle_;

  explicit Source(Owner handle) noexcept : handle_(std::move(handle)) {}

  template <class Function, class... Arguments>
  static Source make(Function function, Arguments... arguments) {
    return adopt(detail::get<rangeio_source *>(function, arguments...));
  }

  template <class Make>
  static Source in_storage(std::shared_ptr<Storage> storage, Make make_source) {
    if (!storage) return make_source(nullptr);
    rangeio_storage callbacks = detail::callbacks(std::move(storage));
    return make_source(&callbacks);
  }

  std::string text(decltype(rangeio_source_describe) function) const {
    return detail::Handle<char, rangeio_text_free>(detail::get<char *>(function, get())).get();
  }
};

}  // namespace rangeio

#endif
