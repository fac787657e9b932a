#pragma once

#include <iconv.h>
#include <functional>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "troupe/core/text.hpp"
#include "troupe/io/input_file.hpp"

namespace troupe::csv {

/// A gzip file that has grown past both of these is taken for an attack on memory.
inline constexpr Index most_unpacked_unchecked = Index{128} << 20;
inline constexpr Index most_unpacking_ratio = 250;

/// A file's text as UTF-8, in pieces.
class TextSource {
 public:
  /// `encoding` is a name that iconv knows, or empty for UTF-8.
  TextSource(InputFile file, std::string encoding)
      : file_(std::move(file)), encoding_(std::move(encoding)) {
    if (encoding_.empty()) return;
    iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
      fail(name(), "`encoding` is ", encoding_, "; expected a name such as windows-1252 or utf-16");
    }
    converter_.reset(opened);
  }

  const std::string& name() const { return file_.name(); }

  /// The first bytes, without consuming them.
  std::string_view peek() {
    if (ahead_.empty()) more_ = read(ahead_, 1 << 18);
    return ahead_;
  }

  std::string take_all() {
    std::string text;
    while (append_to(text, 1 << 20)) continue;
    return text;
  }

  /// From now on the text is what this appends, a line at each call until it returns false.
  void rewrite(std::function<bool(std::string&)> add_line) {
    add_line_ = std::move(add_line), more_ = true;
  }

  /// Appends about `count` bytes. Returns false at the end.
  bool append_to(std::string& text, Index count) {
    const Index end = std::ssize(text) + count;
    text += std::exchange(ahead_, {});
    while (more_ && std::ssize(text) < end) more_ = add_line_ ? add_line_(text) : read(text, count);
    return more_;
  }

 private:
  struct Close {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

  bool read(std::string& text, Index count) {
    std::string& bytes = converter_ ? undecoded_ : text;
    const Index held = std::ssize(bytes);
    bytes.resize(held + count);
    const Index got = file_.read(bytes.data() + held, count);
    bytes.resize(held + got);
    total_ += got;
    const Index packed = total_ > most_unpacked_unchecked ? file_.packed_read() : -1;
    if (packed >= 0 && total_ / most_unpacking_ratio > packed) {
      fail(name(), "unpacks to over ", most_unpacking_ratio,
           " times its size; unpack it yourself if it is sound");
    }
    if (converter_) decode(text, got < count);
    // DOS ends a file with this byte.
    while (got < count && text.ends_with('\x1A')) text.pop_back();
    return got == count;
  }

  void decode(std::string& text, bool last) {
    const std::size_t held = text.size();
    std::size_t left = undecoded_.size();
    std::size_t room = 12 * left + 16;
    text.resize(held + room);
    char* from = undecoded_.data();
    char* to = text.data() + held;
    const bool failed = iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX;
    // EINVAL is a character that continues in the next piece.
    if (failed && (errno != EINVAL || last)) {
      fail(name(), "byte ", total_ - static_cast<Index>(left) + 1, " is not ", encoding_,
           " text; check `encoding`");
    }
    // Some encodings hold a letter back, in case an accent follows.
    if (last) iconv(converter_.get(), nullptr, nullptr, &to, &room);
    text.resize(text.size() - room);
    undecoded_.erase(0, undecoded_.size() - left);
  }

  InputFile file_;
  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, Close> converter_;
  std::string undecoded_;
  std::string ahead_;
  std::function<bool(std::string&)> add_line_;
  bool more_ = true;
  Index total_ = 0;
};

}  // namespace troupe::csv
