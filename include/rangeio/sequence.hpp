// Range-for over a function that gives items until it gives none. Include rangeio.hpp.
#ifndef RANGEIO_SEQUENCE_HPP
#define RANGEIO_SEQUENCE_HPP

#include <cstddef>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

namespace rangeio {

// A range that can be passed through once. An item may be moved out. It begins at the current item, if it has one.
template <class Item>
class Sequence {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;
    using pointer = Item *;
    using reference = Item &;

    explicit iterator(Sequence *sequence = nullptr) : sequence_(sequence) {}
    Item &operator*() const { return *sequence_->item_; }
    Item *operator->() const { return &**this; }
    bool operator==(const iterator &other) const { return sequence_ == other.sequence_; }
    bool operator!=(const iterator &other) const { return !(*this == other); }
    void operator++(int) { ++*this; }
    iterator &operator++() {
      // A batch that is released first lends its memory to the next.
      sequence_->item_.reset();
      sequence_->item_ = sequence_->next_();
      if (!sequence_->item_) sequence_ = nullptr;
      return *this;
    }

   private:
    Sequence *sequence_;
  };

  iterator begin() { return item_ ? iterator(this) : ++iterator(this); }
  iterator end() { return iterator(); }

 private:
  friend class Reader;
  friend class Scan;
  friend class Source;
  friend class Subscriber;
  friend class Value;
  std::function<std::optional<Item>()> next_;
  std::optional<Item> item_;

  explicit Sequence(std::function<std::optional<Item>()> next) : next_(std::move(next)) {}
};

}  // namespace rangeio

#endif
