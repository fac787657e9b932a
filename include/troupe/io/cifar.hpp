#pragma once

// CIFAR's binary batches. A record is a label, then the red, green and blue planes of an image.

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "troupe/io/array_data.hpp"

namespace troupe {

namespace cifar {

inline constexpr ImageShape image{32, 32, 3};
inline constexpr Index area = image.height * image.width;
inline constexpr Index record_bytes = 1 + area * image.channels;
inline constexpr unsigned char classes = 10;

/// Reads one batch, and then any others, as one run of images.
class Reader {
 public:
  Reader(InputFile first, std::span<const std::filesystem::path> others)
      : name_(first.name()), file_(checked(std::move(first))), others_(others) {}

  /// Whether an image is left. It closes each batch at its end, and opens the next.
  bool more() {
    if (!file_.peek(1).empty()) return true;
    file_.close();
    if (others_.empty()) return false;
    file_ = checked(InputFile(others_.front()));
    others_ = others_.subspan(1);
    read_ = 0;
    return true;
  }

  /// The next `most` images or fewer, channels last.
  LabelledArrays next(Index most) {
    ByteMatrix pixels(0, image.size());
    std::vector<double> labels;
    for (Index row = 0; row < most && more(); ++row) {
      if (row == pixels.rows()) {
        pixels.conservativeResize(std::min(most, row + row / 4 + 1000), Eigen::NoChange);
      }
      labels.push_back(read_image(&pixels(row, 0)));
    }
    pixels.conservativeResize(std::ssize(labels), Eigen::NoChange);
    return {{name_, images(Pixels{std::move(pixels)}, image)},
            {name_, MatrixOf<double>::Map(labels.data(), std::ssize(labels), 1)}};
  }

 private:
  static InputFile checked(InputFile file) {
    refuse_other_formats(file);
    if (file.peek(1).empty()) fail(file.name(), "is empty; expected a batch of CIFAR-10");
    return file;
  }

  /// Returns its label.
  int read_image(unsigned char* pixels) {
    std::array<unsigned char, record_bytes> record;
    file_.read_exactly(record.data(), record_bytes, "an image");
    if (record[0] >= classes) {
      fail(file_.name(), "the label of image ", read_, " is ", int{record[0]},
           " (counting from 0); expected 0 to 9, as in a binary batch of CIFAR-10");
    }
    ++read_;
    for (Index c = 0; c < image.channels; ++c) {
      for (Index i = 0; i < area; ++i) pixels[i * image.channels + c] = record[1 + c * area + i];
    }
    return record[0];
  }

  std::string name_;
  InputFile file_;
  std::span<const std::filesystem::path> others_;
  /// Images of this batch.
  Index read_ = 0;
};

}  // namespace cifar

/// A batch has no signature, so this goes by its name or else by its first few labels.
inline bool is_cifar(InputFile& file) {
  const bool named = file.name().ends_with(".bin") || file.name().ends_with(".bin.gz");
  // A dark aeroplane can start as an IDX file does.
  if (is_array(file)) return named && is_idx(file) && file.most_left() % cifar::record_bytes == 0;
  const std::string_view start = file.peek(4 * cifar::record_bytes);
  if (named || start.empty() || start.size() % cifar::record_bytes != 0) return named;
  for (std::size_t at = 0; at < start.size(); at += cifar::record_bytes) {
    if (static_cast<unsigned char>(start[at]) >= cifar::classes) return false;
  }
  return true;
}

/// Reads the batches whole, as one set.
inline LabelledArrays read_cifar(InputFile first,
                                 std::span<const std::filesystem::path> others = {}) {
  return cifar::Reader(std::move(first), others).next(std::numeric_limits<Index>::max());
}

}  // namespace troupe
