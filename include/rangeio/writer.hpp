// Writers. Include rangeio.hpp.
#ifndef RANGEIO_WRITER_HPP
#define RANGEIO_WRITER_HPP

#include <initializer_list>
#include <ostream>

#include "arrow.hpp"
#include "storage.hpp"

namespace rangeio {

using Written = rangeio_written;

// The keys are schema, codec, block_bytes and threads, and those of object stores.
class WriterOptions {
 public:
  WriterOptions() = default;
  WriterOptions(std::initializer_list<std::pair<detail::Text, detail::Text>> pairs) {
    for (const auto &[key, value] : pairs) set(key, value);
  }

  WriterOptions &set(const detail::Text &key, const detail::Text &value) {
    detail::call(rangeio_writer_options_set, handle_.get(), detail::c_text(key), detail::c_text(value));
    return *this;
  }

  // An entry of the file's header. The value may hold any bytes.
  WriterOptions &set_metadata(const detail::Text &key, const detail::Text &value) {
    detail::call(rangeio_writer_options_set_metadata, handle_.get(), detail::c_text(key),
                 reinterpret_cast<const uint8_t *>(value.str().data()), value.str().size());
    return *this;
  }

  const rangeio_writer_options *get() const {
    // To C, null means the defaults.
    if (!handle_) throw Error(ErrorKind::InvalidArgument, "the options were moved from");
    return handle_.get();
  }

 private:
  detail::Handle<rangeio_writer_options, rangeio_writer_options_free> handle_{rangeio_writer_options_new()};
};

// Writes an Avro container file, which is whole only once finish() has returned. After an error it gives only that
// error. One thread uses it at a time.
class Writer {
 public:
  // A path or an object store's URL. The file appears, or is replaced, in finish().
  explicit Writer(const detail::Text &location, const WriterOptions &options = {})
      : handle_(detail::get<rangeio_writer *>(rangeio_writer_create, detail::c_text(location), options.get())) {}

  // `out` must outlive the writer.
  explicit Writer(std::ostream &out, const WriterOptions &options = {})
      : handle_(detail::get<rangeio_writer *>(rangeio_writer_new, put, static_cast<void *>(&out), options.get())),
        out_(&out) {}

  const rangeio_writer *get() const noexcept { return handle_.get(); }

  // All of a stream of record batches, which this releases.
  void write(ArrowArrayStream *stream) { detail::call(rangeio_writer_write_stream, get(), stream); }
  void write(BatchStream stream) { write(stream.get()); }

  // `count` records that lie back to back, as Avro binary in the writer's schema.
  void write_records(std::string_view data, uint64_t count) {
    detail::call(rangeio_writer_write_records, get(), bytes(data), data.size(), count);
  }

  // The bytes that a BlockInfo describes, in a file that has the same schema and codec.
  void write_block(std::string_view block) {
    detail::call(rangeio_writer_write_block, get(), bytes(block), block.size());
  }

  Written finish() {
    auto written = detail::get<Written>(rangeio_writer_finish, get());
    if (out_) check(out_->flush());
    return written;
  }

 private:
  detail::Handle<rangeio_writer, rangeio_writer_free> handle_;
  std::ostream *out_ = nullptr;

  static const uint8_t *bytes(std::string_view data) noexcept { return reinterpret_cast<const uint8_t *>(data.data()); }

  static void check(const std::ostream &out) {
    if (!out) throw Error(ErrorKind::Io, "the output stream failed");
  }

  static rangeio_status put(void *out, const uint8_t *data, size_t size, rangeio_reply *reply) noexcept {
    const char *start = reinterpret_cast<const char *>(data);
    return detail::answer(
        reply, [&] { check(static_cast<std::ostream *>(out)->write(start, static_cast<std::streamsize>(size))); });
  }
};

}  // namespace rangeio

#endif
