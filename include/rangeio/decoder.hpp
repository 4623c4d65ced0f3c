// Decoders of Avro in messages. Include rangeio.hpp.
#ifndef RANGEIO_DECODER_HPP
#define RANGEIO_DECODER_HPP

#include <initializer_list>

#include "arrow.hpp"
#include "cancel.hpp"
#include "record.hpp"

namespace rangeio {

// A message's bytes. Without any, it is a tombstone.
using Payload = std::optional<std::string_view>;

class DecoderOptions {
 public:
  DecoderOptions() = default;
  DecoderOptions(std::initializer_list<std::pair<detail::Text, detail::Text>> pairs) {
    for (const auto &[key, value] : pairs) set(key, value);
  }

  // Each value of writer_schema or writer_schemas adds to those before.
  DecoderOptions &set(const detail::Text &key, const detail::Text &value) {
    detail::call(rangeio_decoder_options_set, handle_.get(), detail::c_text(key), detail::c_text(value));
    return *this;
  }

  const rangeio_decoder_options *get() const noexcept { return handle_.get(); }

 private:
  detail::Handle<rangeio_decoder_options, rangeio_decoder_options_free> handle_{rangeio_decoder_options_new()};
};

// Decodes messages that each hold one Avro record. A call that throws gives nothing, and the decoder stays usable.
// One thread uses it at a time.
class Decoder {
 public:
  struct Decoded {
    Batch batch;
    BatchSchema schema;
  };

  explicit Decoder(const DecoderOptions &options)
      : handle_(detail::get<rangeio_decoder *>(rangeio_decoder_new, options.get())) {}

  const rangeio_decoder *get() const noexcept { return handle_.get(); }

  // Makes a call throw as cancelled if `is_cancelled` returns true while it waits for a registry.
  void set_cancel(CancelCheck is_cancelled) {
    if (!is_cancelled) throw Error(ErrorKind::InvalidArgument, "the cancel check is empty");
    auto check = std::make_unique<CancelCheck>(std::move(is_cancelled));
    detail::call(rangeio_decoder_set_cancel, get(), detail::ask, static_cast<void *>(check.get()));
    check_ = std::move(check);
  }

  // A row for each payload that is not skipped.
  Decoded decode(const std::vector<Payload> &payloads) {
    std::vector<rangeio_bytes> bytes = bytes_of(payloads);
    return decoded(rangeio_decoder_decode, bytes.data(), bytes.size());
  }
  // The same for an Arrow array of any binary type, which stays the caller's.
  Decoded decode(const ArrowArray &payloads, const ArrowSchema &type) {
    return decoded(rangeio_decoder_decode_array, &payloads, &type);
  }

  // A line for each payload that is not skipped.
  std::string decode_json(const std::vector<Payload> &payloads, JsonStyle style = JsonStyle::Plain) {
    std::vector<rangeio_bytes> bytes = bytes_of(payloads);
    char *text = detail::get<char *>(rangeio_decoder_decode_json, get(), bytes.data(), bytes.size(),
                                     static_cast<rangeio_json_style>(style));
    return detail::Handle<char, rangeio_text_free>(text).get();
  }

  BatchSchema arrow_schema() { return BatchSchema(detail::get<ArrowSchema>(rangeio_decoder_arrow_schema, get())); }

  // The messages that the latest call skipped. Each `start` is the index of a payload.
  std::vector<Damage> damage() const { return detail::damage(rangeio_decoder_damage, get()); }

 private:
  std::unique_ptr<CancelCheck> check_;
  detail::Handle<rangeio_decoder, rangeio_decoder_free> handle_;

  static std::vector<rangeio_bytes> bytes_of(const std::vector<Payload> &payloads) {
    std::vector<rangeio_bytes> bytes;
    bytes.reserve(payloads.size());
    for (const Payload &payload : payloads) {
      // An empty view may be null too.
      const char *data = !payload ? nullptr : payload->empty() ? "" : payload->data();
      bytes.push_back({reinterpret_cast<const uint8_t *>(data), payload ? payload->size() : 0});
    }
    return bytes;
  }

  template <class Function, class... Input>
  Decoded decoded(Function function, Input... input) {
    ArrowArray batch;
    ArrowSchema schema;
    detail::call(function, get(), input..., &batch, &schema);
    return {Batch(batch), BatchSchema(schema)};
  }
};

}  // namespace rangeio

#endif
