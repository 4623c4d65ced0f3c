// The log's options. Include rangeio.hpp.
#ifndef RANGEIO_LOG_OPTIONS_HPP
#define RANGEIO_LOG_OPTIONS_HPP

#include <initializer_list>

#include "error.hpp"

namespace rangeio {

// For a log, a publisher, a subscriber, an import or an export. Each refuses those that it would ignore.
class LogOptions {
 public:
  LogOptions() = default;
  LogOptions(std::initializer_list<std::pair<detail::Text, detail::Text>> pairs) {
    for (const auto &[key, value] : pairs) set(key, value);
  }

  LogOptions &set(const detail::Text &key, const detail::Text &value) {
    detail::call(rangeio_log_options_set, handle_.get(), detail::c_text(key), detail::c_text(value));
    return *this;
  }

  const rangeio_log_options *get() const {
    // To C, null means the defaults.
    if (!handle_) throw Error(ErrorKind::InvalidArgument, "the options were moved from");
    return handle_.get();
  }

 private:
  detail::Handle<rangeio_log_options, rangeio_log_options_free> handle_{rangeio_log_options_new()};
};

}  // namespace rangeio

#endif
