#pragma once

#include <zlib.h>
#include <cstdio>
#include <new>
#include <span>
#include <vector>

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
    file_.reset(_wfopen(path.c_str(), L"rb"));
#else
    file_.reset(std::fopen(path.c_str(), "rbe"));
#endif
    if (!file_) fail(name_, "cannot be opened: ", std::strerror(errno));
    // Files under /proc claim a size of 0.
    if (const auto size = std::filesystem::file_size(path, unknown); !unknown && size > 0) {
      constexpr Index best_deflate_ratio = 1032;
      most_left_ = static_cast<Index>(size) * (starts_gzip() ? best_deflate_ratio : 1);
    }
  }

  /// Reads bytes in memory as they are.
  static InputFile of_bytes(std::string bytes, std::string name = "input") {
    return {std::move(bytes), std::move(name)};
  }

  const std::string& name() const { return name_; }

  /// No more bytes than this remain. It is exact for a plain file, and a bound for others.
  Index most_left() const { return most_left_; }

  /// How many bytes of a gzip file have been unpacked. For other input it is negative.
  Index packed_read() const { return stream_ ? fetched_ - std::ssize(waiting_) : -1; }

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
    file_.reset();
  }

 private:
  /// What comes next in the file. Anything may follow a gzip stream, as `>>` appends it.
  enum class Part { unknown, gzip, plain };

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
    void operator()(z_stream* stream) const { inflateEnd(stream), delete stream; }
  };

  InputFile(std::string bytes, std::string name)
      : name_(std::move(name)), ahead_(std::move(bytes)), most_left_(std::ssize(ahead_)) {}

  std::string_view ahead() const { return std::string_view(ahead_).substr(consumed_); }

  [[noreturn]] void cut_short(std::string_view what) const {
    fail(name_, "is cut short: it ends inside ", what);
  }

  Index fetch(char* to, Index count) {
    const auto got = static_cast<Index>(std::fread(to, 1, count, file_.get()));
    if (std::ferror(file_.get()) != 0) fail(name_, "cannot be read: ", std::strerror(errno));
    fetched_ += got;
    return got;
  }

  /// Returns whether so many of the file's own bytes are waiting.
  bool await(std::size_t count) {
    if (waiting_.size() >= count) return true;
    const auto held = std::ssize(waiting_);
    buffer_.resize(1 << 16);
    std::ranges::copy(std::vector(waiting_.begin(), waiting_.end()), buffer_.begin());
    waiting_ =
        std::span(buffer_).first(held + fetch(buffer_.data() + held, std::ssize(buffer_) - held));
    return waiting_.size() >= count;
  }

  bool starts_gzip() { return await(2) && waiting_[0] == '\x1f' && waiting_[1] == '\x8b'; }

  void begin_part() {
    // Tapes and archives pad a stream with zeros.
    while (stream_ && await(1) && waiting_[0] == '\0') waiting_ = waiting_.subspan(1);
    part_ = starts_gzip() ? Part::gzip : Part::plain;
    if (part_ == Part::plain) return;
    stream_.reset(new z_stream{});
    if (inflateInit2(stream_.get(), 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }

  Index unpack(char* to, Index count) {
    if (!await(1)) cut_short("its gzip stream");
    z_stream& stream = *stream_;
    stream.next_in = reinterpret_cast<Bytef*>(waiting_.data());
    stream.avail_in = static_cast<uInt>(waiting_.size());
    stream.next_out = reinterpret_cast<Bytef*>(to);
    stream.avail_out = static_cast<uInt>(std::min(count, largest_size));
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      fail(name_, "is damaged: its gzip stream does not unpack");
    if (status == Z_STREAM_END) part_ = Part::unknown;
    waiting_ = waiting_.last(stream.avail_in);
    return reinterpret_cast<char*>(stream.next_out) - to;
  }

  Index pull(char* to, Index count) {
    Index total = 0;
    while (file_ && total < count) {
      if (part_ == Part::unknown) begin_part();
      if (part_ == Part::gzip) {
        total += unpack(to + total, count - total);
        continue;
      }
      const Index held = std::min(std::ssize(waiting_), count - total);
      std::copy_n(waiting_.begin(), held, to + total);
      waiting_ = waiting_.subspan(held);
      return total + held + fetch(to + total + held, count - total - held);
    }
    return total;
  }

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::unique_ptr<z_stream, Close> stream_;
  Part part_ = Part::unknown;
  std::vector<char> buffer_;
  /// Of `buffer_`: read from the file, and not yet used.
  std::span<char> waiting_;
  Index fetched_ = 0;
  std::string ahead_;
  Index consumed_ = 0;
  Index most_left_ = std::numeric_limits<Index>::max();
};

}  // namespace troupe
