// Readers. Include rangeio.hpp.
#ifndef RANGEIO_READER_HPP
#define RANGEIO_READER_HPP

#include "record.hpp"
#include "source.hpp"

namespace rangeio {

// For `records_taken`: every record that the reader has handed over.
inline constexpr uint64_t all_taken = RANGEIO_ALL_TAKEN;

struct Progress {
  std::optional<double> fraction_consumed;
  std::optional<uint64_t> split_points_consumed, split_points_remaining;
};

// Reads a source on the calling thread, as Arrow batches or as records.
// One thread reads at a time. Any thread may call the const members beside it.
class Reader {
 public:
  explicit Reader(const Source &source) : handle_(detail::get<rangeio_reader *>(rangeio_reader_new, source.get())) {}

  const rangeio_reader *get() const noexcept { return handle_.get(); }

  std::optional<Batch> next_batch() { return detail::next_batch(rangeio_reader_next_batch, get()); }
  BatchStream stream() { return BatchStream(detail::get<ArrowArrayStream>(rangeio_reader_stream, get())); }

  std::optional<RecordBlock> next_block() {
    auto block = detail::next<rangeio_record_block>(rangeio_reader_next_block, get());
    return block ? std::optional(RecordBlock(*block)) : std::nullopt;
  }

  std::optional<Record> next_record() {
    current_ = std::make_shared<const rangeio_reader *>(get());
    auto record = detail::next<rangeio_record_block>(rangeio_reader_next_record, get());
    return record ? std::optional(Record(*record, current_)) : std::nullopt;
  }

  // These need a named reader, because range-for would not keep a temporary one alive.
  Sequence<Batch> batches() & {
    return Sequence<Batch>([this] { return next_batch(); });
  }
  Sequence<RecordBlock> record_blocks() & {
    return Sequence<RecordBlock>([this] { return next_block(); });
  }
  Sequence<Record> records() & {
    return Sequence<Record>([this] { return next_record(); });
  }

  // For a caller's own tracker. next_offset is a read, so it ends the life of lent records.
  // After end_at, read on to the end.
  std::optional<uint64_t> next_offset() { return detail::next<uint64_t>(rangeio_reader_next_offset, get()); }
  void end_at(uint64_t offset) { detail::call(rangeio_reader_end_at, get(), offset); }

  Progress progress(uint64_t records_taken = all_taken) const {
    auto given = detail::get<rangeio_progress>(rangeio_reader_progress, get(), records_taken);
    auto known = [](auto figure) { return figure < 0 ? std::nullopt : std::optional(figure); };
    return {known(given.fraction_consumed), known(given.split_points_consumed), known(given.split_points_remaining)};
  }

  // Each gives the rest of the range, or nothing if the split is refused.
  [[nodiscard]] std::optional<Source> split_at_fraction(double fraction) const {
    return split(rangeio_reader_split_at_fraction, fraction);
  }
  [[nodiscard]] std::optional<Source> split_remainder(double fraction, uint64_t records_taken = all_taken) const {
    return split(rangeio_reader_split_remainder, fraction, records_taken);
  }
  [[nodiscard]] std::optional<Source> split_at_offset(uint64_t offset) const {
    return split(rangeio_reader_split_at_offset, offset);
  }

  Source source() const { return Source::adopt(detail::get<rangeio_source *>(rangeio_reader_source, get())); }
  Source checkpoint(uint64_t records_taken = all_taken) const {
    return Source::adopt(detail::get<rangeio_source *>(rangeio_reader_checkpoint, get(), records_taken));
  }
  std::vector<Damage> damage() const { return detail::damage(rangeio_reader_damage, get()); }
  void cancel() const noexcept { rangeio_reader_cancel(get()); }

 private:
  detail::Handle<rangeio_reader, rangeio_reader_free> handle_;
  std::shared_ptr<const rangeio_reader *> current_;

  template <class Function, class... Arguments>
  std::optional<Source> split(Function function, Arguments... arguments) const {
    rangeio_source *rest = detail::get<rangeio_source *>(function, get(), arguments...);
    return rest ? std::optional(Source::adopt(rest)) : std::nullopt;
  }
};

}  // namespace rangeio

#endif
