// Files that the caller reads for the library. Include rangeio.hpp.
#ifndef RANGEIO_STORAGE_HPP
#define RANGEIO_STORAGE_HPP

#include "error.hpp"

namespace rangeio {

// An open file. It moves between threads, but one uses it at a time.
class StorageFile {
 public:
  virtual ~StorageFile() = default;
  virtual uint64_t size() = 0;
  // Text that changes when the contents do, such as an ETag.
  virtual std::optional<std::string> version() { return std::nullopt; }
  // A short read is normal; 0 is the end of the file.
  virtual size_t read_at(uint64_t offset, uint8_t *buffer, size_t capacity) = 0;
};

// Called from any thread. What it or its files throw fails the read, with the exception's text.
// Throw an Error to say that a file was not found, or that a retry may help.
class Storage {
 public:
  virtual ~Storage() = default;
  virtual std::unique_ptr<StorageFile> open(const std::string &name) = 0;
};

namespace detail {

template <class Work>
rangeio_status answer(rangeio_reply *reply, Work work) noexcept {
  try {
    work();
    return RANGEIO_OK;
  } catch (const Error &error) {
    rangeio_reply_error(reply, error.what(), error.is_retryable());
    return error.kind() == ErrorKind::NotFound ? RANGEIO_NOT_FOUND : RANGEIO_IO;
  } catch (const std::exception &error) {
    rangeio_reply_error(reply, error.what(), false);
  } catch (...) {
    rangeio_reply_error(reply, "the storage threw something that is not a std::exception", false);
  }
  return RANGEIO_IO;
}

// The result owns a reference, so it must be passed to the library, which releases it.
inline rangeio_storage callbacks(std::shared_ptr<Storage> storage) {
  using Shared = std::shared_ptr<Storage>;
  rangeio_storage made{};
  made.struct_size = sizeof made;
  made.context = new Shared(std::move(storage));
  made.release = [](void *context) noexcept { delete static_cast<Shared *>(context); };
  made.open = [](void *context, const char *name, void **file, rangeio_reply *reply) noexcept {
    return answer(reply, [&] {
      *file = (*static_cast<Shared *>(context))->open(name).release();
      if (!*file) throw Error(ErrorKind::NotFound, "not found: the storage opened no file");
    });
  };
  made.size = [](void *, void *file, uint64_t *size, rangeio_reply *reply) noexcept {
    return answer(reply, [&] {
      *size = static_cast<StorageFile *>(file)->size();
      if (auto version = static_cast<StorageFile *>(file)->version()) rangeio_reply_version(reply, c_text(*version));
    });
  };
  made.read_at = [](void *, void *file, uint64_t offset, uint8_t *buffer, size_t capacity, size_t *count,
                    rangeio_reply *reply) noexcept {
    return answer(reply, [&] { *count = static_cast<StorageFile *>(file)->read_at(offset, buffer, capacity); });
  };
  made.close = [](void *, void *file) noexcept { delete static_cast<StorageFile *>(file); };
  return made;
}

}  // namespace detail
}  // namespace rangeio

#endif
