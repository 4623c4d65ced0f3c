// Errors, and calling the C API so that they are thrown. Include rangeio.hpp.
#ifndef RANGEIO_ERROR_HPP
#define RANGEIO_ERROR_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "../rangeio.h"

namespace rangeio {

// Later releases may add kinds.
enum class ErrorKind : rangeio_status {
  InvalidArgument = RANGEIO_INVALID_ARGUMENT,
  NotFound = RANGEIO_NOT_FOUND,
  Io = RANGEIO_IO,
  Changed = RANGEIO_CHANGED,
  NotAvro = RANGEIO_NOT_AVRO,
  Damaged = RANGEIO_DAMAGED,
  InvalidSchema = RANGEIO_INVALID_SCHEMA,
  SchemaMismatch = RANGEIO_SCHEMA_MISMATCH,
  Unrepresentable = RANGEIO_UNREPRESENTABLE,
  Limit = RANGEIO_LIMIT,
  Unsupported = RANGEIO_UNSUPPORTED,
  Cancelled = RANGEIO_CANCELLED,
  Internal = RANGEIO_INTERNAL,
  OutOfRange = RANGEIO_OUT_OF_RANGE,
  Busy = RANGEIO_BUSY,
};

// Such as "not found". The text is static.
inline std::string_view kind_name(ErrorKind kind) noexcept {
  return rangeio_status_name(static_cast<rangeio_status>(kind));
}

class Error : public std::runtime_error {
 public:
  // For a Storage to throw.
  Error(ErrorKind kind, const std::string &message, bool is_retryable = false)
      : std::runtime_error(message), kind_(kind), is_retryable_(is_retryable) {}
  Error(ErrorKind, std::nullptr_t, bool = false) = delete;

  explicit Error(const rangeio_error &error)
      : Error(ErrorKind{rangeio_error_kind(&error)}, rangeio_error_message(&error),
              rangeio_error_is_retryable(&error)) {
    if (const char *path = rangeio_error_path(&error)) path_ = path;
    if (uint64_t offset; rangeio_error_offset(&error, &offset)) offset_ = offset;
  }

  ErrorKind kind() const noexcept { return kind_; }
  const std::optional<std::string> &path() const noexcept { return path_; }
  // The offset of the block concerned.
  std::optional<uint64_t> offset() const noexcept { return offset_; }
  bool is_retryable() const noexcept { return is_retryable_; }

 private:
  ErrorKind kind_;
  bool is_retryable_;
  std::optional<std::string> path_;
  std::optional<uint64_t> offset_;
};

// Bytes that on_damage=skip passed over, or a message, whose index or offset is `start`.
struct Damage {
  uint64_t start, end;
  Error cause;
};

namespace detail {

template <auto Free>
struct Freer {
  template <class T>
  void operator()(T *handle) const noexcept {
    Free(handle);
  }
};

template <class T, auto Free>
using Handle = std::unique_ptr<T, Freer<Free>>;

inline Error take_error(rangeio_error *error) { return Error(*Handle<rangeio_error, rangeio_error_free>(error)); }

// Returns false at the end of the data.
template <class Function, class... Arguments>
bool call(Function function, Arguments... arguments) {
  rangeio_error *error = nullptr;
  rangeio_status status = function(arguments..., &error);
  if (status < 0) throw take_error(error);
  return status == RANGEIO_OK;
}

template <class Output, class Function, class... Arguments>
std::optional<Output> next(Function function, Arguments... arguments) {
  Output output{};
  if (!call(function, arguments..., &output)) return std::nullopt;
  return output;
}

template <class Output, class Function, class... Arguments>
Output get(Function function, Arguments... arguments) {
  return next<Output>(function, arguments...).value();
}

// Calls `function` with each index until the end.
template <class Output, class Function, class Receiver, class Convert>
auto collect(Function function, const Receiver *receiver, Convert convert) {
  std::vector<decltype(convert(Output{}))> all;
  while (auto item = next<Output>(function, receiver, all.size())) all.push_back(convert(*item));
  return all;
}

template <class Function, class Receiver>
std::vector<Damage> damage(Function function, const Receiver *receiver) {
  return collect<rangeio_damage>(
      function, receiver, [](rangeio_damage lost) { return Damage{lost.start, lost.end, take_error(lost.cause)}; });
}

// The types of 0, NULL and nullptr.
template <class Literal>
using IfNull = std::enable_if_t<std::is_integral_v<Literal> || std::is_null_pointer_v<Literal>, int>;

// A parameter that takes whatever converts to a std::string, except 0, NULL and nullptr, which would crash in it.
class Text {
 public:
  Text() = default;
  template <class From,
            std::enable_if_t<std::is_convertible_v<From, std::string> && !std::is_null_pointer_v<std::decay_t<From>>,
                             int> = 0>
  Text(From &&from) : text_(not_null(std::forward<From>(from))) {}
  template <class Null, IfNull<Null> = 0>
  Text(Null) = delete;
  Text(const char *data, size_t size) : text_(not_null(data), size) {}

  const std::string &str() const noexcept { return text_; }

 private:
  std::string text_;

  template <class From>
  static From &&not_null(From &&from) {
    if constexpr (std::is_pointer_v<std::remove_reference_t<From>>) {
      if (!from) throw Error(ErrorKind::InvalidArgument, "the text is a null pointer");
    }
    return std::forward<From>(from);
  }
};

// C would read only as far as a NUL, and so open another file than the one named.
inline const char *c_text(const std::string &text) {
  if (text.find('\0') != std::string::npos) throw Error(ErrorKind::InvalidArgument, "the text holds a NUL character");
  return text.c_str();
}

inline const char *c_text(const Text &text) { return c_text(text.str()); }

template <class Number>
using IfInteger =
    std::enable_if_t<std::is_integral_v<Number> && !std::is_same_v<Number, bool> && !std::is_same_v<Number, char>, int>;

inline std::string_view view(rangeio_bytes bytes) noexcept {
  return {reinterpret_cast<const char *>(bytes.data), bytes.size};
}

}  // namespace detail
}  // namespace rangeio

#endif
