// Subscribers. Include rangeio.hpp.
#ifndef RANGEIO_SUBSCRIBER_HPP
#define RANGEIO_SUBSCRIBER_HPP

#include <algorithm>
#include <chrono>

#include "arrow.hpp"
#include "cancel.hpp"
#include "log_options.hpp"
#include "message.hpp"
#include "sequence.hpp"

namespace rangeio {

using Exported = rangeio_exported;

// Reads one subscription, in order per partition. Any threads may use it at once.
// Its cursors move only when it is told to commit. After an error, a read can be tried again.
class Subscriber {
 public:
  const rangeio_subscriber *get() const noexcept { return handle_.get(); }

  // A view of the same subscriber, whose calls can be cancelled. See rangeio_subscriber_with_cancel.
  [[nodiscard]] Subscriber with_cancel(CancelCheck is_cancelled) const {
    return Subscriber(detail::view_of(handle_, rangeio_subscriber_with_cancel, std::move(is_cancelled)));
  }

  // At least one message, or nothing at the head, at the limit or after a drain.
  [[nodiscard]] std::optional<MessageBatch> next() const { return next_within(-1); }
  // The same, but an empty batch if no message comes in time.
  [[nodiscard]] std::optional<MessageBatch> next(std::chrono::milliseconds timeout) const {
    // To C, a deadline that has passed would mean for ever.
    return next_within(std::max<int64_t>(timeout.count(), 0));
  }

  // This needs a named subscriber, because range-for would not keep a temporary one alive.
  Sequence<MessageBatch> batches() const & {
    return Sequence<MessageBatch>([this] { return next(); });
  }
  Sequence<MessageBatch> batches() const && = delete;

  // With the option decode: the next messages as rows, or nothing at the end. A batch ends before a message that cannot
  // be decoded, and the next call throws there. To stop waiting, use with_cancel or drain.
  [[nodiscard]] std::optional<Batch> next_batch() const {
    auto batch = detail::next<ArrowArray>(rangeio_subscriber_next_batch, get(), int64_t{-1});
    return batch ? std::optional(Batch(*batch)) : std::nullopt;
  }
  // The schema of those batches. If only messages can tell it, this waits for some, and hands none over.
  BatchSchema arrow_schema() const {
    return BatchSchema(detail::get<ArrowSchema>(rangeio_subscriber_arrow_schema, get(), int64_t{-1}));
  }
  // The oldest report of a message that on_damage=skip has passed over.
  std::optional<Damage> take_damage() const {
    auto lost = detail::next<rangeio_damage>(rangeio_subscriber_take_damage, get());
    return lost ? std::optional(Damage{lost->start, lost->end, detail::take_error(lost->cause)}) : std::nullopt;
  }

  // Commits every batch that has been returned, whole.
  void commit() const { detail::call(rangeio_subscriber_commit, get()); }
  // Commits cursors up to which this subscriber has read. Other partitions stay as they are.
  void commit(const std::vector<Cursor> &cursors) const {
    detail::call(rangeio_subscriber_commit_cursors, get(), cursors.data(), cursors.size());
  }

  // The target is "beginning", "end", an offset or an RFC 3339 time. With no partition, all of them move.
  void seek(const detail::Text &target, std::optional<uint32_t> partition = std::nullopt) const {
    int64_t chosen = partition ? int64_t{*partition} : RANGEIO_ALL_PARTITIONS;
    detail::call(rangeio_subscriber_seek, get(), chosen, detail::c_text(target));
  }
  template <class Offset, detail::IfInteger<Offset> = 0>
  void seek(Offset offset, std::optional<uint32_t> partition = std::nullopt) const {
    seek(std::to_string(offset), partition);
  }

  std::vector<Cursor> positions() const {
    return detail::take_cursors(detail::get<rangeio_cursors *>(rangeio_subscriber_positions, get()));
  }
  // Text to store with positions. As the option `history`, it makes a later subscriber refuse a replaced topic.
  std::string history() const {
    return detail::Handle<char, rangeio_text_free>(detail::get<char *>(rangeio_subscriber_history, get())).get();
  }
  std::vector<PartitionStatus> status() const {
    return detail::take_statuses(detail::get<rangeio_statuses *>(rangeio_subscriber_status, get()));
  }
  std::optional<Time> watermark() const { return detail::next<Time>(rangeio_subscriber_watermark, get()); }

  // Writes Avro files to a local folder, and commits after each. Nothing else may read or commit meanwhile.
  Exported export_to(const detail::Text &folder, const LogOptions &options = {}) const {
    return detail::get<Exported>(rangeio_subscriber_export, get(), detail::c_text(folder), options.get());
  }

  // After drain, waiting and later reads end. After cancel, they throw. Committing still works.
  void drain() const { detail::call(rangeio_subscriber_drain, get()); }
  void cancel() const noexcept { rangeio_subscriber_cancel(get(), nullptr); }

 private:
  friend class Log;
  using Handle = detail::ViewHandle<rangeio_subscriber, rangeio_subscriber_free>;
  Handle handle_;

  explicit Subscriber(Handle view) noexcept : handle_(std::move(view)) {}
  explicit Subscriber(rangeio_subscriber *owned) noexcept : handle_(owned) {}

  std::optional<MessageBatch> next_within(int64_t timeout_ms) const {
    rangeio_message_batch *batch = nullptr;
    rangeio_error *error = nullptr;
    rangeio_status result = rangeio_subscriber_next(get(), timeout_ms, &batch, &error);
    if (result < 0) throw detail::take_error(error);
    if (result == RANGEIO_END) return std::nullopt;
    return MessageBatch(batch);
  }
};

}  // namespace rangeio

#endif
