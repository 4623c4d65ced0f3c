// Owners of Arrow's C structs. Include rangeio.hpp.
#ifndef RANGEIO_ARROW_HPP
#define RANGEIO_ARROW_HPP

#include "error.hpp"

namespace rangeio {

// Releases its struct, unless a consumer such as arrow::ImportRecordBatch has moved it out of get().
template <class Struct>
class Arrow {
 public:
  explicit Arrow(Struct owned) noexcept : owned_(owned) {}
  Arrow(Arrow &&other) noexcept : owned_(std::exchange(other.owned_, Struct{})) {}
  Arrow &operator=(Arrow other) noexcept {
    std::swap(owned_, other.owned_);
    return *this;
  }
  ~Arrow() {
    if (owned_.release) owned_.release(&owned_);
  }

  Struct *get() noexcept { return &owned_; }
  const Struct *operator->() const noexcept { return &owned_; }

 private:
  Struct owned_;
};

using Batch = Arrow<ArrowArray>;
using BatchSchema = Arrow<ArrowSchema>;
using BatchStream = Arrow<ArrowArrayStream>;

namespace detail {

template <class Function, class Receiver>
std::optional<Batch> next_batch(Function function, const Receiver *receiver) {
  ArrowArray batch;
  if (!call(function, receiver, &batch, nullptr)) return std::nullopt;
  return Batch(batch);
}

}  // namespace detail
}  // namespace rangeio

#endif
