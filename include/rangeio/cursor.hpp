// Places in the log's partitions. Include rangeio.hpp.
#ifndef RANGEIO_CURSOR_HPP
#define RANGEIO_CURSOR_HPP

#include "error.hpp"

namespace rangeio {

using Cursor = rangeio_cursor;
using PartitionStatus = rangeio_partition_status;

namespace detail {

template <class List, class Item>
std::vector<Item> copy_items(const Item *(*items)(const List *, size_t *), const List *list) {
  size_t count;
  const Item *first = items(list, &count);
  return std::vector<Item>(first, first + count);
}

inline std::vector<Cursor> take_cursors(rangeio_cursors *owned) {
  return copy_items(rangeio_cursors_items, Handle<rangeio_cursors, rangeio_cursors_free>(owned).get());
}

inline std::vector<PartitionStatus> take_statuses(rangeio_statuses *owned) {
  return copy_items(rangeio_statuses_items, Handle<rangeio_statuses, rangeio_statuses_free>(owned).get());
}

}  // namespace detail
}  // namespace rangeio

#endif
