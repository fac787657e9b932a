#pragma once

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "troupe/core/error.hpp"
#include "troupe/io/system_files.hpp"

namespace troupe {

/// Writes a file whole or not at all: to a temporary one beside it, which takes its place on
/// `commit`. A replaced file keeps its permissions, a symbolic link is followed, and a device or
/// pipe is written to directly. A temporary file is locked while in use, so the next writer of the
/// same path can tell one that a kill left behind, and removes it.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path) : path_(std::move(path)), target_(path_) {
    if (path_.empty()) fail("AtomicFile", "the path is empty; expected the name of a file");
    std::error_code error;
    const auto old = std::filesystem::status(path_, error);
    const bool replaces = exists(old);
    errno = error.default_error_condition().value();
    check(replaces ? system_files::writable(path_) : errno == ENOENT);
    if (replaces && !is_regular_file(old)) {
      descriptor_ = system_files::open(path_);
      check(descriptor_ >= 0);
      return;
    }
    while (std::filesystem::is_symlink(target_)) {
      target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    }
    const std::size_t mark = std::hash<std::string>{}(target_.filename().string());
    for (int attempt = 0; descriptor_ < 0; ++attempt) {
      temporary_ = target_.parent_path() / message(".troupe-", mark, '-', attempt, ".tmp");
      system_files::remove_if_abandoned(temporary_);
      descriptor_ = system_files::open(temporary_, O_CREAT | O_EXCL, replaces ? 0600 : 0666);
      check(descriptor_ >= 0 || errno == EEXIST);
      if (descriptor_ >= 0 && !system_files::lock(descriptor_, temporary_)) close();
    }
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    std::error_code kept;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, kept);
    if (descriptor_ >= 0) ::close(descriptor_);
    // Windows removes it only once it is closed.
    if (kept) system_files::remove_if_abandoned(temporary_);
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto count = static_cast<unsigned>(std::min<std::size_t>(bytes.size(), 1 << 30));
      const ssize_t written = ::write(descriptor_, bytes.data(), count);
      check(written >= 0 || errno == EINTR);
      if (written > 0) bytes.remove_prefix(written);
    }
  }

  void commit() {
    if (!temporary_.empty() && !system_files::replace(descriptor_, temporary_, target_))
      overwrite();
    temporary_.clear();
    if (descriptor_ >= 0) close();
  }

 private:
  /// A mounted file, or another's in a sticky folder, can be written but not replaced.
  void overwrite() {
    check(errno == EBUSY || errno == EPERM || errno == EACCES || errno == EXDEV);
    const std::filesystem::path whole = std::exchange(temporary_, {});
    std::ifstream from(whole, std::ios::binary);
    // Without `in`, it would ask to create the file, which a sticky folder may refuse.
    std::fstream to(target_, std::ios::binary | std::ios::in | std::ios::out);
    std::error_code error;
    if (file_size(whole) > 0) to << from.rdbuf();
    if (to.flush()) resize_file(target_, file_size(whole), error);
    if (to && !error) return void(remove(whole, error));
    const auto rescued = target_.string() + message('.', ::getpid());
    rename(whole, rescued, error);
    fail(path_.string(), "cannot be replaced or written; what it should hold is in ",
         error ? whole.string() : rescued);
  }

  void close() { check(::close(std::exchange(descriptor_, -1)) == 0); }

  void check(bool succeeded) const {
    if (succeeded) return;
    const char* reason = std::strerror(errno);
    fail(path_.string(), "cannot be written: ", reason);
  }

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

inline void write_atomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

/// Throws if `AtomicFile` could not write there, and changes nothing. Call it before long work.
inline void expect_writable(const std::filesystem::path& path) {
  // Opening a pipe and closing it again would send its reader away.
  if (std::error_code unknown; std::filesystem::is_fifo(path, unknown)) return;
  const AtomicFile trial(path);
}

/// Creates an empty file at `path` or, if that is taken, at the first free one of name-2.ext,
/// name-3.ext and so on. Two processes never get the same.
inline std::filesystem::path claim_unused(const std::filesystem::path& path) {
  std::filesystem::path candidate = path;
  for (int number = 2;; ++number) {
    const int descriptor = system_files::open(candidate, O_CREAT | O_EXCL, 0666);
    if (descriptor >= 0) return ::close(descriptor), candidate;
    if (errno != EEXIST) fail(candidate.string(), "cannot be created: ", std::strerror(errno));
    candidate.replace_filename(
        message(path.stem().string(), '-', number, path.extension().string()));
  }
}

}  // namespace troupe
