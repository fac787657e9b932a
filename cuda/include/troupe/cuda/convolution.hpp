#pragma once

// What the kernels of a convolution pass to each other. The output is cut into square tiles, and
// each tile has a row in each of several matrices, its planes, that cuBLAS multiplies in one call.

#include "troupe/core/view.hpp"

namespace troupe::cuda {

/// `count` matrices for each member, one after the other.
struct Planes {
  View all{};
  int count = 1;

  TROUPE_FORMULA float* at(Index member, int plane, Index r, Index c) const {
    return &all(member * count, r, c) + plane * all.member_stride;
  }

  /// That plane of every member.
  View plane(int which) const {
    return {at(0, which, 0, 0), all.members / count,       all.rows,
            all.cols,           count * all.member_stride, all.stride};
  }
};

/// The tiles of the images that are worked on at once.
struct Tiles {
  /// Tiles are then 4 pixels a side, and otherwise 1.
  bool winograd = false;
  /// Of the output.
  int height = 0;
  int width = 0;
  int channels = 0;
  /// Tiles in each image.
  int down = 0;
  int across = 0;
  Index first_sample = 0;
  int samples = 0;

  struct Place {
    /// Planes may end in rows that belong to no image.
    bool present;
    Index sample;
    int y;
    int x;
  };

  /// Of the first pixel of the tile in row `r`.
  TROUPE_FORMULA Place place(Index r, int side) const {
    const auto tile = static_cast<unsigned>(r);
    const auto line = tile / across;
    const auto image = static_cast<int>(line / down);
    const bool present = image < samples;
    return {present, first_sample + (present ? image : 0), static_cast<int>(line % down) * side,
            static_cast<int>(tile % across) * side};
  }

  TROUPE_FORMULA Index row(Index image, int y, int x) const {
    return (image * down + y) * across + x;
  }
};

/// Those tiles' nodes before the bias, or their gradient, and the rest of their `Convolution`.
struct Nodes {
  Tiles tiles;
  Planes planes;
  ConstView bias;
  bool relu;
  MaskView active;
};

}  // namespace troupe::cuda
