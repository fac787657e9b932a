#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <utility>

#include "troupe/io/array_data.hpp"

namespace troupe {

/// Reads the samples of an IDX or NPY file a block at a time, in constant memory. Only an array in
/// Fortran order that is gzipped or piped is one block, since its first row ends where it does.
class SampleReader {
 public:
  explicit SampleReader(const std::filesystem::path& path) : SampleReader(InputFile(path), path) {}

  /// `path` is where `file` was opened.
  SampleReader(InputFile file, const std::filesystem::path& path)
      : file_(std::move(file)),
        header_(read_array_header(file_)),
        cols_(arrays::checked_count(file_, header_, /*bytes_kept=*/0) / header_.shape[0]) {
    const bool plain = file_.packed_read() < 0 && std::filesystem::is_regular_file(path);
    if (header_.fortran_order && plain && file_.most_left() == rows() * cols_ * header_.bytes) {
      columns_.open(path, std::ios::binary);
    }
  }

  /// The next `count` rows or fewer, and nothing at the end.
  std::optional<SampleArray> next(Index count) {
    expect_size("SampleReader::next", "the number of rows", count);
    if (done_ == rows()) return {};
    const bool whole = header_.fortran_order && !columns_.is_open();
    ArrayHeader block = header_;
    if (!whole) block.shape[0] = std::min(count, rows() - done_);
    const Index first = std::exchange(done_, done_ + block.shape[0]);
    if (columns_.is_open()) {
      InputFile pieces = InputFile::of_bytes(read_pieces(first, block.shape[0]), file_.name());
      return read_samples(pieces, block, first);
    }
    SampleArray samples = read_samples(file_, block, first);
    if (done_ == rows()) file_.close();
    return samples;
  }

 private:
  Index rows() const { return header_.shape[0]; }

  /// These rows' piece of each column.
  std::string read_pieces(Index first, Index count) {
    const Index size = count * header_.bytes;
    std::string bytes(cols_ * size, '\0');
    for (Index col = 0; col < cols_; ++col) {
      columns_.seekg(((col - cols_) * rows() + first) * header_.bytes, std::ios::end);
      if (!columns_.read(bytes.data() + col * size, size)) fail(file_.name(), "cannot be read");
    }
    return bytes;
  }

  InputFile file_;
  ArrayHeader header_;
  Index cols_;
  /// The same file again, if it is in Fortran order and can be read anywhere.
  std::ifstream columns_;
  Index done_ = 0;
};

}  // namespace troupe
