#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "troupe/core/error.hpp"

namespace troupe {

/// Writes a file whole or not at all: to a temporary one beside it, which takes its place on
/// `commit`. A replaced file keeps its permissions, a symbolic link is followed, and a device or
/// pipe is written to directly. A temporary file is locked while in use, so the next writer of the
/// same path can tell one that a kill left behind, and removes it.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path) : path_(std::move(path)), target_(path_) {
    if (path_.empty()) fail("AtomicFile", "the path is empty; expected the name of a file");
    replaces_ = ::stat(path_.c_str(), &old_) == 0;
    check(replaces_ ? ::access(path_.c_str(), W_OK) == 0 : errno == ENOENT);
    if (replaces_ && !S_ISREG(old_.st_mode)) {
      descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
      check(descriptor_ >= 0);
      return;
    }
    while (std::filesystem::is_symlink(target_)) {
      target_ = target_.parent_path() / std::filesystem::read_symlink(target_);
    }
    const std::size_t mark = std::hash<std::string>{}(target_.filename().string());
    for (int attempt = 0; descriptor_ < 0; ++attempt) {
      temporary_ = target_.parent_path() / message(".troupe-", mark, '-', attempt, ".tmp");
      remove_if_abandoned();
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                           replaces_ ? 0600 : 0666);
      check(descriptor_ >= 0 || errno == EEXIST);
      if (descriptor_ < 0) continue;
      // Until it is locked, another writer may take it for abandoned. Without locks, none does.
      const bool taken = ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
      if (taken || !is_temporary(descriptor_)) close();
    }
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
      check(written >= 0 || errno == EINTR);
      if (written > 0) bytes.remove_prefix(written);
    }
  }

  void commit() {
    if (temporary_.empty()) return close();
    if (replaces_) {
      // Only root may give a file away, and some file systems have no permissions to keep.
      std::ignore = ::fchown(descriptor_, old_.st_uid, old_.st_gid);
      ::fchmod(descriptor_, old_.st_mode & 0777);
    }
    check(::fsync(descriptor_) == 0);
    check(::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    close();
    // This makes the new name outlast a power cut. The file is whole whether or not it works.
    const int folder = ::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) ::fsync(folder), ::close(folder);
  }

 private:
  bool is_temporary(int descriptor) const {
    struct stat opened {};
    struct stat named {};
    return ::fstat(descriptor, &opened) == 0 && ::lstat(temporary_.c_str(), &named) == 0 &&
           opened.st_ino == named.st_ino;
  }

  void remove_if_abandoned() const {
    const int left = ::open(temporary_.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (left < 0) return;
    if (::flock(left, LOCK_EX | LOCK_NB) == 0 && is_temporary(left)) ::unlink(temporary_.c_str());
    ::close(left);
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
  struct stat old_ {};
  bool replaces_ = false;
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
    const int descriptor = ::open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) return ::close(descriptor), candidate;
    if (errno != EEXIST) fail(candidate.string(), "cannot be created: ", std::strerror(errno));
    candidate.replace_filename(
        message(path.stem().string(), '-', number, path.extension().string()));
  }
}

}  // namespace troupe
