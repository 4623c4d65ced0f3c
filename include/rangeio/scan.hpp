// Scans. Include rangeio.hpp.
#ifndef RANGEIO_SCAN_HPP
#define RANGEIO_SCAN_HPP

#include "source.hpp"

namespace rangeio {

using Totals = rangeio_totals;

// Reads a whole source as Arrow batches, in file order, on threads of its own.
// One thread takes batches at a time. Any thread may call the const members beside it.
class Scan {
 public:
  explicit Scan(const Source &source) : handle_(detail::get<rangeio_scan *>(rangeio_scan_new, source.get())) {}

  const rangeio_scan *get() const noexcept { return handle_.get(); }

  std::optional<Batch> next_batch() { return detail::next_batch(rangeio_scan_next_batch, get()); }
  BatchStream stream() { return BatchStream(detail::get<ArrowArrayStream>(rangeio_scan_stream, get())); }
  Sequence<Batch> batches() & {
    return Sequence<Batch>([this] { return next_batch(); });
  }

  Totals progress() const { return detail::get<Totals>(rangeio_scan_progress, get()); }
  std::vector<Damage> damage() const { return detail::damage(rangeio_scan_damage, get()); }
  void cancel() const noexcept { rangeio_scan_cancel(get()); }

 private:
  detail::Handle<rangeio_scan, rangeio_scan_free> handle_;
};

}  // namespace rangeio

#endif
