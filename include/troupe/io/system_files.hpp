#pragma once

// What writing a file safely asks of the operating system. A failure leaves its cause in `errno`.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/file.h>
#endif

#include <cerrno>
#include <filesystem>
#include <tuple>
#include <utility>

namespace troupe::system_files {

using Path = std::filesystem::path;

#ifdef _WIN32

// Windows does not let go of a file that is open, so that is all the lock that one needs.

inline int open(const Path& path, int flags = 0, int mode = 0) {
  return ::_wopen(path.c_str(), O_WRONLY | O_BINARY | O_NOINHERIT | flags, mode);
}

inline bool writable(const Path& path) { return ::_waccess(path.c_str(), W_OK) == 0; }
inline bool lock(int /*file*/, const Path& /*path*/) { return true; }
inline void remove_if_abandoned(const Path& path) { ::_wunlink(path.c_str()); }

inline bool replace(int& file, const Path& path, const Path& target) {
  if (::_commit(file) != 0 || ::close(std::exchange(file, -1)) != 0) return false;
  std::error_code error;
  std::filesystem::rename(path, target, error);
  errno = error.default_error_condition().value();
  return !error;
}

#else

/// For writing. Returns a descriptor, or -1.
inline int open(const Path& path, int flags = 0, int mode = 0) {
  return ::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode);
}

inline bool writable(const Path& path) { return ::access(path.c_str(), W_OK) == 0; }

inline bool has_name(int file, const Path& path) {
  struct stat opened {};
  struct stat named {};
  return ::fstat(file, &opened) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

/// Marks a new file as in use. Until then another writer may take it for abandoned, and this fails.
/// On a file system without locks none does.
inline bool lock(int file, const Path& path) {
  return (::flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && has_name(file, path);
}

inline void remove_if_abandoned(const Path& path) {
  const int file = open(path, O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return;
  if (::flock(file, LOCK_EX | LOCK_NB) == 0 && has_name(file, path)) ::unlink(path.c_str());
  ::close(file);
}

/// Puts the open file at `path` in the place of `target`, with its permissions. It may close it.
inline bool replace(int& file, const Path& path, const Path& target) {
  if (struct stat old{}; ::stat(target.c_str(), &old) == 0) {
    // Only root may give a file away, and some file systems have no permissions to keep.
    std::ignore = ::fchown(file, old.st_uid, old.st_gid);
    ::fchmod(file, old.st_mode & 0777);
  }
  if (::fsync(file) != 0 || ::rename(path.c_str(), target.c_str()) != 0) return false;
  // This makes the new name outlast a power cut. The file is whole whether or not it works.
  const int folder = ::open((target.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder >= 0) ::fsync(folder), ::close(folder);
  return true;
}

#endif

}  // namespace troupe::system_files
