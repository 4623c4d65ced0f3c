// Views of a log, publisher or subscriber whose calls can be cancelled. Include rangeio.hpp.
#ifndef RANGEIO_CANCEL_HPP
#define RANGEIO_CANCEL_HPP

#include <functional>

#include "error.hpp"

namespace rangeio {

// Says whether a call should give up. It follows the rules of rangeio_cancel_check. Throwing counts as true.
using CancelCheck = std::function<bool()>;

namespace detail {

// Freeing a view may ask its check, so the check lives in the deleter.
template <auto Free>
struct ViewFreer : Freer<Free> {
  std::unique_ptr<CancelCheck> check;
};

// A handle that may be a view.
template <class T, auto Free>
using ViewHandle = std::unique_ptr<T, ViewFreer<Free>>;

inline bool ask(void *check) noexcept {
  try {
    return (*static_cast<CancelCheck *>(check))();
  } catch (...) {
    return true;
  }
}

template <class T, auto Free, class Function>
ViewHandle<T, Free> view_of(const ViewHandle<T, Free> &handle, Function with_cancel, CancelCheck is_cancelled) {
  if (!is_cancelled) throw Error(ErrorKind::InvalidArgument, "the cancel check is empty");
  auto check = std::make_unique<CancelCheck>(std::move(is_cancelled));
  T *view = get<T *>(with_cancel, handle.get(), ask, check.get());
  return ViewHandle<T, Free>(view, ViewFreer<Free>{{}, std::move(check)});
}

}  // namespace detail
}  // namespace rangeio

#endif
