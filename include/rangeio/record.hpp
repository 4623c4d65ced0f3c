// Records that a reader lends. Like string views, they live until its next read or its end. Include rangeio.hpp.
#ifndef RANGEIO_RECORD_HPP
#define RANGEIO_RECORD_HPP

#include "error.hpp"
#include "sequence.hpp"

namespace rangeio {

enum class Type : rangeio_type {
  Null = RANGEIO_TYPE_NULL,
  Boolean = RANGEIO_TYPE_BOOLEAN,
  Int = RANGEIO_TYPE_INT,
  Long = RANGEIO_TYPE_LONG,
  Float = RANGEIO_TYPE_FLOAT,
  Double = RANGEIO_TYPE_DOUBLE,
  Bytes = RANGEIO_TYPE_BYTES,
  String = RANGEIO_TYPE_STRING,
  Fixed = RANGEIO_TYPE_FIXED,
  Enum = RANGEIO_TYPE_ENUM,
  Array = RANGEIO_TYPE_ARRAY,
  Map = RANGEIO_TYPE_MAP,
  Record = RANGEIO_TYPE_RECORD,
};

enum class JsonStyle : rangeio_json_style {
  Plain = RANGEIO_JSON_PLAIN,
  TextBytes = RANGEIO_JSON_TEXT_BYTES,
  Avro = RANGEIO_JSON_AVRO,
};

// A record or a part of one. A union's value has its branch's type.
class Value {
 public:
  Type type() const noexcept { return Type{rangeio_value_type(value_)}; }
  bool is_null() const noexcept { return type() == Type::Null; }
  std::string_view type_name() const noexcept { return detail::view(rangeio_value_type_name(value_)); }
  std::string_view logical_type() const noexcept { return detail::view(rangeio_value_logical_type(value_)); }
  uint32_t scale() const noexcept { return rangeio_value_scale(value_); }
  // Its name in its record, or its key in its map.
  std::string_view key() const noexcept { return detail::view(rangeio_value_key(value_)); }
  size_t size() const noexcept { return rangeio_value_count(value_); }

  std::optional<size_t> branch() const noexcept {
    int64_t index = rangeio_value_branch(value_);
    return index < 0 ? std::nullopt : std::optional(static_cast<size_t>(index));
  }

  bool as_boolean() const { return detail::get<bool>(rangeio_value_as_boolean, value_); }
  int64_t as_long() const { return detail::get<int64_t>(rangeio_value_as_long, value_); }
  double as_double() const { return detail::get<double>(rangeio_value_as_double, value_); }
  // Bytes, a fixed, a string or an enum's symbol.
  std::string_view as_bytes() const { return detail::view(detail::get<rangeio_bytes>(rangeio_value_as_bytes, value_)); }
  // A decimal or big-decimal as exact text, such as "-12.50".
  std::string as_decimal() const {
    return detail::Handle<char, rangeio_text_free>(detail::get<char *>(rangeio_value_as_decimal, value_)).get();
  }

  std::optional<Value> find(const detail::Text &name) const {
    const rangeio_value *found = rangeio_value_get(value_, detail::c_text(name));
    return found ? std::optional(Value(found)) : std::nullopt;
  }

  // The error for a missing name lists those that exist.
  Value operator[](const detail::Text &name) const {
    return Value(detail::get<const rangeio_value *>(rangeio_value_require, value_, detail::c_text(name)));
  }

  // The same as at.
  template <class Index, detail::IfInteger<Index> = 0>
  Value operator[](Index index) const {
    if constexpr (std::is_signed_v<Index>) {
      if (index < 0) throw Error(ErrorKind::InvalidArgument, "the value has no child " + std::to_string(index));
    }
    return at(static_cast<size_t>(index));
  }

  Value at(size_t index) const {
    if (index < size()) return Value(rangeio_value_at(value_, index));
    throw Error(ErrorKind::InvalidArgument, "the value has no child " + std::to_string(index));
  }

  // The fields, items or entries.
  Sequence<Value> children() const {
    return Sequence<Value>([parent = *this, index = size_t{0}]() mutable {
      return index < parent.size() ? std::optional(parent.at(index++)) : std::nullopt;
    });
  }

 private:
  friend class Record;
  const rangeio_value *value_;

  explicit Value(const rangeio_value *lent) noexcept : value_(lent) {}
};

// Consecutive records of one block, as Avro binary in schema().
class RecordBlock {
 public:
  std::string_view data() const noexcept { return detail::view(records_.data); }
  size_t count() const noexcept { return records_.count; }
  std::string_view schema() const noexcept { return detail::view(records_.schema); }
  // While it stays the same, so does the schema.
  uint64_t schema_number() const noexcept { return records_.schema_number; }
  std::string_view path() const noexcept { return detail::view(records_.path); }
  uint64_t block_offset() const noexcept { return records_.block_offset; }
  // The first record's index in the block.
  uint64_t first_index() const noexcept { return records_.first_index; }

 private:
  friend class Reader;
  friend class Record;
  rangeio_record_block records_;

  explicit RecordBlock(const rangeio_record_block &lent) noexcept : records_(lent) {}
};

class Record : private RecordBlock {
 public:
  using RecordBlock::block_offset;
  using RecordBlock::data;
  using RecordBlock::path;
  using RecordBlock::schema;
  using RecordBlock::schema_number;
  // Its index in its block.
  uint64_t index() const noexcept { return first_index(); }

  Value value() const { return Value(detail::get<const rangeio_value *>(rangeio_reader_value, reader())); }
  Value operator[](const detail::Text &field) const { return value()[field]; }
  template <class Index, detail::IfInteger<Index> = 0>
  Value operator[](Index index) const {
    return value()[index];
  }
  std::string_view json(JsonStyle style = JsonStyle::Plain) const {
    return detail::get<const char *>(rangeio_reader_json, reader(), static_cast<rangeio_json_style>(style));
  }

 private:
  friend class Reader;
  // It expires when the reader moves on.
  std::weak_ptr<const rangeio_reader *> current_;

  Record(const rangeio_record_block &lent, std::weak_ptr<const rangeio_reader *> current) noexcept
      : RecordBlock(lent), current_(std::move(current)) {}

  const rangeio_reader *reader() const {
    if (auto reader = current_.lock()) return *reader;
    throw Error(ErrorKind::InvalidArgument, "the record was used after its reader moved on");
  }
};

}  // namespace rangeio

#endif
