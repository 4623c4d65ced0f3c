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
  explicit Log(const std::string &address, const LogOptions &options = {})
      : handle_(detail::get<rangeio_log *>(rangeio_log_open, detail::c_text(address), options.get())) {}

  const rangeio_log *get() const noexcept { return handle_.get(); }

  void create_topic(const std::string &topic, uint32_t partitions) const {
    detail::call(rangeio_log_create_topic, get(), detail::c_text(topic), partitions);
  }
  void grow_topic(const std::string &topic, uint32_t partitions) const {
    detail::call(rangeio_log_grow_topic, get(), detail::c_text(topic), partitions);
  }
  // Deletes the messages before each cursor, read or not.
  void trim(const std::string &topic, const std::vector<Cursor> &cursors) const {
    detail::call(rangeio_log_trim, get(), detail::c_text(topic), cursors.data(), cursors.size());
  }
  void create_subscription(const std::string &subscription, const std::string &topic) const {
    detail::call(rangeio_log_create_subscription, get(), detail::c_text(subscription), detail::c_text(topic));
  }

  // These two need the topic only if the subscription has no cursor yet.
  std::vector<PartitionStatus> status(const std::string &subscription,
                                      const std::optional<std::string> &topic = std::nullopt) const {
    return detail::take_statuses(
        detail::get<rangeio_statuses *>(rangeio_log_status, get(), detail::c_text(subscription), text_or_null(topic)));
  }
  void commit(const std::string &subscription, const std::vector<Cursor> &cursors,
              const std::optional<std::string> &topic = std::nullopt) const {
    detail::call(rangeio_log_commit, get(), detail::c_text(subscription), text_or_null(topic), cursors.data(),
                 cursors.size());
  }

  Publisher publisher(const std::string &topic, const LogOptions &options = {}) const {
    return Publisher(
        detail::get<rangeio_publisher *>(rangeio_publisher_open, get(), detail::c_text(topic), options.get()));
  }
  Subscriber subscriber(const std::string &subscription, const LogOptions &options = {}) const {
    return Subscriber(
        detail::get<rangeio_subscriber *>(rangeio_subscriber_open, get(), detail::c_text(subscription), options.get()));
  }

 private:
  detail::Handle<rangeio_log, rangeio_log_free> handle_;

  static const char *text_or_null(const std::optional<std::string> &text) {
    return text ? detail::c_text(*text) : nullptr;
  }
};

}  // namespace rangeio

#endif
