// The log's messages, as they are published and as they are read. Include rangeio.hpp.
#ifndef RANGEIO_MESSAGE_HPP
#define RANGEIO_MESSAGE_HPP

#include <cstddef>
#include <iterator>
#include <map>

#include "cursor.hpp"

namespace rangeio {

// Not a time_point, because none holds the years 1 to 9999 in nanoseconds.
using Time = rangeio_time;

// Each name has any number of values, in order.
using Attributes = std::map<std::string, std::vector<std::string>>;

struct Message {
  // std::nullopt is Kafka's null value, which differs from an empty one.
  std::optional<std::string> data = std::string();
  // Chooses the partition. Empty means none.
  std::string key = {};
  Attributes attributes = {};
  std::optional<Time> event_time = std::nullopt;
};

// A message with its place in the log. Like a string view, it lives as long as its batch.
class Received {
 public:
  uint32_t partition() const noexcept { return lent_->partition; }
  uint64_t offset() const noexcept { return lent_->offset; }
  Time publish_time() const noexcept { return lent_->publish_time; }
  // The cursor to commit once this message and all before it in its partition are dealt with.
  Cursor next_cursor() const noexcept { return {partition(), offset() + 1}; }

  std::string_view key() const noexcept { return detail::view(lent_->message.key); }
  std::optional<std::string_view> data() const noexcept {
    return lent_->message.is_data_null ? std::nullopt : std::optional(detail::view(lent_->message.data));
  }
  std::optional<Time> event_time() const noexcept {
    return lent_->message.has_event_time ? std::optional(lent_->message.event_time) : std::nullopt;
  }

  // These two are copies, which outlive the batch.
  Attributes attributes() const {
    Attributes copy;
    for (size_t index = 0; index < lent_->message.attribute_count; index++) {
      const rangeio_attribute &attribute = lent_->message.attributes[index];
      std::vector<std::string> &values = copy[std::string(detail::view(attribute.name))];
      for (size_t at = 0; at < attribute.value_count; at++) values.emplace_back(detail::view(attribute.values[at]));
    }
    return copy;
  }
  Message message() const {
    return {std::optional<std::string>(data()), std::string(key()), attributes(), event_time()};
  }

 private:
  friend class MessageBatch;
  const rangeio_received *lent_;

  explicit Received(const rangeio_received &lent) noexcept : lent_(&lent) {}
};

// Messages that were read together. It may outlive its subscriber.
// Making one allocates nothing, so no exception can lose messages that already count as handed over.
class MessageBatch {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Received;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Received;

    iterator() = default;
    Received operator*() const noexcept { return Received(*at_); }
    bool operator==(const iterator &other) const noexcept { return at_ == other.at_; }
    bool operator!=(const iterator &other) const noexcept { return at_ != other.at_; }
    iterator operator++(int) noexcept { return iterator(at_++); }
    iterator &operator++() noexcept { return *this = iterator(at_ + 1); }

   private:
    friend class MessageBatch;
    const rangeio_received *at_ = nullptr;

    explicit iterator(const rangeio_received *at) noexcept : at_(at) {}
  };

  size_t size() const noexcept {
    size_t count;
    rangeio_message_batch_items(handle_.get(), &count);
    return count;
  }
  bool empty() const noexcept { return size() == 0; }
  iterator begin() const noexcept { return iterator(items()); }
  iterator end() const noexcept { return iterator(items() + size()); }

  Received at(size_t index) const {
    if (index < size()) return Received(items()[index]);
    throw Error(ErrorKind::InvalidArgument, "the batch has no message " + std::to_string(index));
  }

 private:
  friend class Subscriber;
  detail::Handle<rangeio_message_batch, rangeio_message_batch_free> handle_;

  // Null is an empty batch.
  explicit MessageBatch(rangeio_message_batch *owned) noexcept : handle_(owned) {}

  const rangeio_received *items() const noexcept { return rangeio_message_batch_items(handle_.get(), nullptr); }
};

namespace detail {

// Matches a Message in braces that has 0 or nullptr for its data or key, to refuse it. Null data is std::nullopt.
struct MessageWithNullText {
  template <class Null, IfNull<Null> = 0>
  MessageWithNullText(Null data, std::string key = {}, Attributes = {}, std::optional<Time> = {});
  template <class Null, IfNull<Null> = 0>
  MessageWithNullText(std::optional<std::string> data, Null key, Attributes = {}, std::optional<Time> = {});
};

// C's form of messages, which must outlive it.
class LentMessages {
 public:
  LentMessages(const Message *messages, size_t count) {
    size_t attribute_count = 0, value_count = 0;
    for (size_t index = 0; index < count; index++) {
      attribute_count += messages[index].attributes.size();
      for (const auto &attribute : messages[index].attributes) value_count += attribute.second.size();
    }
    // Growing later would move what is already pointed at.
    values_.reserve(value_count);
    attributes_.reserve(attribute_count);
    messages_.reserve(count);
    for (size_t index = 0; index < count; index++) add(messages[index]);
  }
  LentMessages(const LentMessages &) = delete;
  LentMessages &operator=(const LentMessages &) = delete;

  const rangeio_message *get() const noexcept { return messages_.data(); }

 private:
  std::vector<rangeio_bytes> values_;
  std::vector<rangeio_attribute> attributes_;
  std::vector<rangeio_message> messages_;

  static rangeio_bytes lend(const std::string &bytes) noexcept {
    return {reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size()};
  }

  void add(const Message &message) {
    rangeio_message &lent = messages_.emplace_back();
    lent.key = lend(message.key);
    lent.is_data_null = !message.data;
    if (message.data) lent.data = lend(*message.data);
    lent.has_event_time = message.event_time.has_value();
    if (message.event_time) lent.event_time = *message.event_time;
    lent.attributes = attributes_.data() + attributes_.size();
    lent.attribute_count = message.attributes.size();
    for (const auto &[name, values] : message.attributes) {
      attributes_.push_back({lend(name), values_.data() + values_.size(), values.size()});
      for (const std::string &value : values) values_.push_back(lend(value));
    }
  }
};

}  // namespace detail
}  // namespace rangeio

#endif
