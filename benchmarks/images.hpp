#pragma once

// Real images, whose zeros decide how fast we are.

#include <cstdlib>
#include <numeric>
#include <vector>

#include "troupe/io/image_folder.hpp"

namespace troupe::bench {

/// The first images of a folder's training set.
inline Dataset first_images(const char* folder, int count) {
  std::vector<int> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return read_labelled(find_image_files(folder).train.value()).dataset().subset(rows);
}

inline const Dataset& fashion() {
  const char* folder = std::getenv("TROUPE_FASHION_MNIST");
  static const Dataset data =
      first_images(folder ? folder : "/usr/share/datasets/fashion-mnist", 27'000);
  return data;
}

}  // namespace troupe::bench
