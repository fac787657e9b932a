#pragma once

// The two ways to turn a convolution into products. Each transforms the input and the weights into
// planes, multiplies those plane by plane, and transforms the result into pixels. A transform is
// M * square * transposed M, so its gradient is the same with M transposed.

#include "troupe/cuda/cells.cuh"
#include "troupe/cuda/convolution.hpp"

namespace troupe::cuda {

/// A tile is a pixel, and its one plane holds all the values under the window.
struct Direct {
  static constexpr int side = 1;
  static constexpr int points = 1;

  struct Filter {
    static constexpr int rows = 1;
    static constexpr int cols = 1;
    __device__ static float at(int /*row*/, int /*col*/) { return 1; }
  };
  using Output = Filter;
};

/// Winograd's F(4x4, 3x3) at the points 0, 1, -1, 2, -2 and infinity: 36 multiplications for 16
/// pixels rather than 144. A plane holds channels.
struct Winograd {
  static constexpr int side = 4;
  static constexpr int points = 6;
  /// At the point 1 both ways, the gradient is the sum of the pixels' gradients.
  static constexpr int sum_plane = points + 1;

  struct Input {
    static constexpr int rows = points;
    static constexpr int cols = points;
    __device__ static float at(int row, int col) {
      constexpr float all[rows][cols] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0},
                                         {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0},
                                         {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
      return all[row][col];
    }
  };

  struct Filter {
    static constexpr int rows = points;
    static constexpr int cols = 3;
    __device__ static float at(int row, int col) {
      constexpr float all[rows][cols] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                         {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
      return all[row][col] / 24;
    }
  };

  struct Output {
    static constexpr int rows = side;
    static constexpr int cols = points;
    __device__ static float at(int row, int col) {
      constexpr float all[rows][cols] = {
          {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}};
      return all[row][col];
    }
  };
};

template <class Matrix>
struct Transposed {
  static constexpr int rows = Matrix::cols;
  static constexpr int cols = Matrix::rows;
  __device__ static float at(int row, int col) { return Matrix::at(col, row); }
};

/// Once unrolled, the matrix is constants in the code, and its zeros cost nothing.
template <class Matrix, class Values>
__device__ __forceinline__ Values row_times(int row, const Values (&line)[Matrix::cols]) {
  return Values::of([&](int lane) {
    float sum = -0.0F;
#pragma unroll
    for (int k = 0; k < Matrix::cols; ++k) {
      if (Matrix::at(row, k) != 0) sum += Matrix::at(row, k) * line[k].lane[lane];
    }
    return sum;
  });
}

/// Calls `write(i, j, values)` for each cell of the transform of the square `read(i, j)`.
template <class Matrix, class Read, class Write>
__device__ __forceinline__ void transform(const Read& read, const Write& write) {
  using Values = decltype(read(0, 0));
  Values half[Matrix::rows][Matrix::cols];
#pragma unroll
  for (int j = 0; j < Matrix::cols; ++j) {
    Values column[Matrix::cols];
#pragma unroll
    for (int i = 0; i < Matrix::cols; ++i) column[i] = read(i, j);
#pragma unroll
    for (int i = 0; i < Matrix::rows; ++i) half[i][j] = row_times<Matrix>(i, column);
  }
#pragma unroll
  for (int i = 0; i < Matrix::rows; ++i) {
#pragma unroll
    for (int j = 0; j < Matrix::rows; ++j) write(i, j, row_times<Matrix>(j, half[i]));
  }
}

/// Reads and writes a square of planes at one row and column.
template <class Scheme, class Values>
struct PlaneCell {
  float* first;
  int plane_size;

  __device__ PlaneCell(const Planes& planes, Index m, Index r, Index c)
      : first(planes.at(m, 0, r, c)), plane_size(static_cast<int>(planes.all.member_stride)) {}

  __device__ Values operator()(int i, int j) const { return Values::load(place(i, j)); }
  __device__ void operator()(int i, int j, Values values) const { values.store(place(i, j)); }

 private:
  __device__ float* place(int i, int j) const {
    return first + Index{i * Scheme::points + j} * plane_size;
  }
};

}  // namespace troupe::cuda
