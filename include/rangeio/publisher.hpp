// Publishers. Include rangeio.hpp.
#ifndef RANGEIO_PUBLISHER_HPP
#define RANGEIO_PUBLISHER_HPP

#include "cancel.hpp"
#include "log_options.hpp"
#include "message.hpp"
#include "reader.hpp"

namespace rangeio {

// Writes to one topic, in batches, in order per partition. Any threads may call the const members at once.
// A message is safe once flush or close has returned. The destructor flushes too, but cannot report a failure.
class Publisher {
 public:
  const rangeio_publisher *get() const noexcept { return handle_.get(); }

  // A view of the same publisher, whose waits can be cancelled. See rangeio_publisher_with_cancel.
  [[nodiscard]] Publisher with_cancel(CancelCheck is_cancelled) const {
    return Publisher(detail::view_of(handle_, rangeio_publisher_with_cancel, std::move(is_cancelled)));
  }

  // These queue copies, and wait while the buffer is full. If one message is refused, none is queued.
  void publish(const Message &message) const { queue(&message, 1); }
  void publish_all(const std::vector<Message> &messages) const { queue(messages.data(), messages.size()); }
  void publish(const detail::MessageWithNullText &) const = delete;

  void flush() const { detail::call(rangeio_publisher_flush, get()); }
  uint64_t acknowledged() const { return detail::get<uint64_t>(rangeio_publisher_acknowledged, get()); }

  // Publishes each record of a reader that has not been read from, flushes, and returns how many there were.
  uint64_t import_from(Reader &reader, const LogOptions &options = {}) const {
    return detail::get<uint64_t>(rangeio_publisher_import, get(), reader.get(), options.get());
  }

  // Makes waiting and later calls fail. Messages that were not acknowledged may or may not be in the log.
  void cancel() const noexcept { rangeio_publisher_cancel(get(), nullptr); }

  // Flushes. Whether or not that throws, the publisher is then as if moved from.
  void close() { Publisher(std::move(*this)).flush(); }

 private:
  friend class Log;
  using Handle = detail::ViewHandle<rangeio_publisher, rangeio_publisher_free>;
  Handle handle_;

  explicit Publisher(Handle view) noexcept : handle_(std::move(view)) {}
  explicit Publisher(rangeio_publisher *owned) noexcept : handle_(owned) {}

  void queue(const Message *messages, size_t count) const {
    detail::call(rangeio_publisher_publish, get(), detail::LentMessages(messages, count).get(), count);
  }
};

}  // namespace rangeio

#endif
