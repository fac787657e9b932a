#pragma once

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "troupe/core/error.hpp"

namespace troupe {

/// Reads a plain file, a gzip file or a pipe, once, from its start. Errors begin with its name.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : name_(path.string()) {
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown)) fail(name_, "is a folder; expected a file");
#ifdef _WIN32
    file_.reset(gzopen_w(path.c_str(), "rb"));
#else
    file_.reset(gzopen(path.c_str(), "rbe"));
#endif
    if (!file_) fail(name_, "cannot be opened: ", std::strerror(errno));
    gzbuffer(file_.get(), 1U << 17);
    // Files under /proc claim a size of 0.
    if (const auto size = std::filesystem::file_size(path, unknown); !unknown && size > 0) {
      constexpr Index best_deflate_ratio = 1032;
      most_left_ = static_cast<Index>(size) * (gzdirect(file_.get()) != 0 ? 1 : best_deflate_ratio);
    }
  }

  /// Reads bytes in memory as they are.
  static InputFile of_bytes(std::string bytes, std::string name = "input") {
    return {std::move(bytes), std::move(name)};
  }

  const std::string& name() const { return name_; }

  /// No more bytes than this remain. It is exact for a plain file, and a bound for others.
  Index most_left() const { return most_left_; }

  /// How many bytes of a gzip file have been unpacked. For other input, and a pipe, it is negative.
  Index packed_read() const {
    return file_ && gzdirect(file_.get()) == 0 ? gzoffset(file_.get()) : -1;
  }

  /// The next `count` bytes, or fewer at the end, without consuming them.
  std::string_view peek(Index count) {
    if (const Index missing = count - std::ssize(ahead()); missing > 0) {
      const Index held = std::ssize(ahead_);
      ahead_.resize(held + missing);
      ahead_.resize(held + pull(ahead_.data() + held, missing));
    }
    return ahead().substr(0, count);
  }

  /// Reads up to `count` bytes and returns how many: fewer only at the end.
  Index read(void* to, Index count) {
    auto* bytes = static_cast<char*>(to);
    const auto held = static_cast<Index>(ahead().copy(bytes, count));
    consumed_ += held;
    const Index total = held + pull(bytes + held, count - held);
    most_left_ -= total;
    return total;
  }

  /// Reads `count` bytes of `what`, or throws.
  void read_exactly(void* to, Index count, std::string_view what) {
    if (read(to, count) != count) cut_short(what);
  }

  /// The same into a string. It grows as bytes arrive, so a false `count` costs no memory.
  std::string read_string(Index count, std::string_view what) {
    if (count > most_left_) cut_short(what);
    std::string bytes;
    for (Index held = 0; held < count; held = std::ssize(bytes)) {
      bytes.resize(std::min(count, 2 * held + (1 << 16)));
      read_exactly(bytes.data() + held, std::ssize(bytes) - held, what);
    }
    return bytes;
  }

  /// Throws unless all was read and the file was sound: gzip's checksum comes last.
  void close() {
    if (!peek(1).empty()) fail(name_, "has more bytes than its header describes");
    if (file_ && gzclose(file_.release()) != Z_OK) fail(name_, "could not be read to its end");
  }

 private:
  struct Close {
    void operator()(gzFile file) const { gzclose(file); }
  };

  InputFile(std::string bytes, std::string name)
      : name_(std::move(name)), ahead_(std::move(bytes)), most_left_(std::ssize(ahead_)) {}

  std::string_view ahead() const { return std::string_view(ahead_).substr(consumed_); }

  [[noreturn]] void cut_short(std::string_view what) const {
    fail(name_, "is cut short: it ends inside ", what);
  }

  Index pull(char* to, Index count) {
    if (!file_ || count == 0) return 0;
    const auto total = static_cast<Index>(gzfread(to, 1, count, file_.get()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail(name_, "cannot be read: ", std::strerror(errno));
    if (status == Z_BUF_ERROR) cut_short("its gzip stream");
    if (status != Z_OK) fail(name_, "is damaged: its gzip stream does not unpack");
    return total;
  }

  std::string name_;
  std::unique_ptr<gzFile_s, Close> file_;
  std::string ahead_;
  Index consumed_ = 0;
  Index most_left_ = std::numeric_limits<Index>::max();
};

}  // namespace troupe
