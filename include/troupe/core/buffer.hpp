#pragma once

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

#include "troupe/core/portable.hpp"

namespace troupe {

/// Zeroed host memory, aligned to a cache line. One more line follows it, so that a kernel may load
/// a whole vector that starts inside.
class Buffer {
 public:
  Buffer() = default;

  explicit Buffer(Index bytes) : bytes_(bytes) {
    const auto size = static_cast<std::size_t>(bytes + line);
    const auto alignment = static_cast<std::size_t>(bytes < huge_page ? line : huge_page);
    memory_ = {::operator new (size, std::align_val_t{alignment}), Release{alignment}};
#ifdef MADV_HUGEPAGE
    // Kernels walk down columns, which on small pages costs an address translation a row.
    if (bytes >= huge_page) madvise(memory_.get(), size, MADV_HUGEPAGE);
#endif
    std::memset(memory_.get(), 0, size);
  }

  /// Grows to at least this size. The contents are then lost.
  void reserve(Index bytes) {
    if (bytes_ < bytes) *this = Buffer(bytes);
  }

  Index bytes() const { return bytes_; }

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  static constexpr Index line = 64;
  static constexpr Index huge_page = Index{2} << 20;

  struct Release {
    std::size_t alignment;
    void operator()(void* memory) const { ::operator delete (memory, std::align_val_t{alignment}); }
  };

  Index bytes_ = 0;
  std::unique_ptr<void, Release> memory_;
};

}  // namespace troupe
