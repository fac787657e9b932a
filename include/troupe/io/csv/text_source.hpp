#pragma once

#include <iconv.h>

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

  /// Appends about `count` bytes. Returns false at the end.
  bool append_to(std::string& text, Index count) {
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
    return got == count;
  }

 private:
  struct Close {
    void operator()(iconv_t converter) const { iconv_close(converter); }
  };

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
    text.resize(text.size() - room);
    undecoded_.erase(0, undecoded_.size() - left);
  }

  InputFile file_;
  std::string encoding_;
  std::unique_ptr<std::remove_pointer_t<iconv_t>, Close> converter_;
  std::string undecoded_;
  Index total_ = 0;
};

/// Whether text is UTF-8 as RFC 3629 has it.
inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!formatting::take_character(text)) return false;
  }
  return true;
}

}  // namespace troupe::csv
