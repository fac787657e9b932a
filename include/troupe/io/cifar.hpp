#pragma once

// CIFAR's binary batches. A record is a label, then the red, green and blue planes of an image.

#include <filesystem>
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

/// Adds a file's images, channels last, and their labels. Rows past the labels are spare room.
inline void append(InputFile file, ByteMatrix& pixels, std::vector<double>& labels) {
  refuse_packed(file);
  if (file.peek(1).empty()) fail(file.name(), "is empty; expected a batch of CIFAR-10");
  std::vector<unsigned char> record(record_bytes);
  for (Index count = 0; !file.peek(1).empty(); ++count) {
    file.read_exactly(record.data(), record_bytes, "an image");
    if (record[0] >= classes) {
      fail(file.name(), "the label of image ", count, " is ", int{record[0]},
           " (counting from 0); expected 0 to 9, as in a binary batch of CIFAR-10");
    }
    const Index row = std::ssize(labels);
    if (row == pixels.rows()) pixels.conservativeResize(row + row / 4 + 1000, image.size());
    labels.push_back(record[0]);
    for (Index c = 0; c < image.channels; ++c) {
      for (Index i = 0; i < area; ++i) {
        pixels(row, i * image.channels + c) = record[1 + c * area + i];
      }
    }
  }
  file.close();
}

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

/// Reads one batch, and then any others, as one set.
inline LabelledArrays read_cifar(InputFile first,
                                 std::span<const std::filesystem::path> others = {}) {
  const std::string name = first.name();
  ByteMatrix pixels;
  std::vector<double> labels;
  cifar::append(std::move(first), pixels, labels);
  for (const auto& path : others) cifar::append(InputFile(path), pixels, labels);
  pixels.conservativeResize(std::ssize(labels), Eigen::NoChange);
  return {{name, images(Pixels{std::move(pixels)}, cifar::image)},
          {name, MatrixOf<double>::Map(labels.data(), std::ssize(labels), 1)}};
}

}  // namespace troupe
