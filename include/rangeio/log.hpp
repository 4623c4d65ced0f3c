// The partitioned log. Include rangeio.hpp.
#ifndef RANGEIO_LOG_HPP
#define RANGEIO_LOG_HPP

#include "publisher.hpp"
#include "subscriber.hpp"

namespace rangeio {

// Topics with numbered partitions, and subscriptions with a cursor per partition.
// Any threads may use it at once. Its publishers and subscribers may outlive it.
class Log {
 public:
  // A file, or kafka://HOST:PORT[,HOST:PORT...]. Nothing is touched until it is needed.
  explicit Log(const detail::Text &address, const LogOptions &options = {})
      : handle_(detail::get<rangeio_log *>(rangeio_log_open, detail::c_text(address), options.get())) {}

  const rangeio_log *get() const noexcept { return handle_.get(); }

  // A view of the same log, whose calls throw a Cancelled error once `is_cancelled` returns true.
  [[nodiscard]] Log with_cancel(CancelCheck is_cancelled) const {
    return Log(detail::view_of(handle_, rangeio_log_with_cancel, std::move(is_cancelled)));
  }

  void create_topic(const detail::Text &topic, uint32_t partitions) const {
    detail::call(rangeio_log_create_topic, get(), detail::c_text(topic), partitions);
  }
  void grow_topic(const detail::Text &topic, uint32_t partitions) const {
    detail::call(rangeio_log_grow_topic, get(), detail::c_text(topic), partitions);
  }
  // Deletes the messages before each cursor, read or not.
  void trim(const detail::Text &topic, const std::vector<Cursor> &cursors) const {
    detail::call(rangeio_log_trim, get(), detail::c_text(topic), cursors.data(), cursors.size());
  }
  void create_subscription(const detail::Text &subscription, const detail::Text &topic) const {
    detail::call(rangeio_log_create_subscription, get(), detail::c_text(subscription), detail::c_text(topic));
  }

  // These two need the topic only if the subscription has no cursor yet.
  std::vector<PartitionStatus> status(const detail::Text &subscription,
                                      const std::optional<detail::Text> &topic = std::nullopt) const {
    return detail::take_statuses(
        detail::get<rangeio_statuses *>(rangeio_log_status, get(), detail::c_text(subscription), text_or_null(topic)));
  }
  void commit(const detail::Text &subscription, const std::vector<Cursor> &cursors,
              const std::optional<detail::Text> &topic = std::nullopt) const {
    detail::call(rangeio_log_commit, get(), detail::c_text(subscription), text_or_null(topic), cursors.data(),
                 cursors.size());
  }

  Publisher publisher(const detail::Text &topic, const LogOptions &options = {}) const {
    return Publisher(
        detail::get<rangeio_publisher *>(rangeio_publisher_open, get(), detail::c_text(topic), options.get()));
  }
  Subscriber subscriber(const detail::Text &subscription, const LogOptions &options = {}) const {
    return Subscriber(
        detail::get<rangeio_subscriber *>(rangeio_subscriber_open, get(), detail::c_text(subscription), options.get()));
  }

 private:
  using Handle = detail::ViewHandle<rangeio_log, rangeio_log_free>;
  Handle handle_;

  explicit Log(Handle view) noexcept : handle_(std::move(view)) {}

  static const char *text_or_null(const std::optional<detail::Text> &text) {
    return text ? detail::c_text(*text) : nullptr;
  }
};

}  // namespace rangeio

#endif
