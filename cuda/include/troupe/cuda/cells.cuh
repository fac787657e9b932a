#pragma once

// Launches for image kernels, whose threads work out many addresses. They count in 32 bits and have
// no loops, out of which the compiler would hoist all those addresses into registers.

#include "troupe/cuda/elementwise.cuh"

namespace troupe::cuda {

inline constexpr int cell_threads = 128;

template <int count, class Task>
__global__ void __launch_bounds__(cell_threads, 1)
    each_cell(Task task, unsigned across, unsigned cells, unsigned blocks) {
  const unsigned cell = blockIdx.x % blocks * cell_threads + threadIdx.x;
  await_earlier_kernels();
  if (cell >= cells) return;
  task.template at<Pack<count>>(blockIdx.x / blocks, cell / across, cell % across * count);
}

/// Calls `task.at<Pack<count>>(member, row, column)` for each `count` neighbours in `shape`.
template <int count = 1, class Task>
void for_each_cell(const Task& task, ConstView shape, cudaStream_t stream) {
  if (shape.size() == 0) return;
  const Index across = shape.cols / count;
  const Index cells = shape.rows * across;
  expect_size("Cuda", "the size of a batch of images", cells);
  const Index blocks = divide_up(cells, cell_threads);
  launch_early(each_cell<count, Task>, static_cast<unsigned>(shape.members * blocks), cell_threads,
               0, stream, task, static_cast<unsigned>(across), static_cast<unsigned>(cells),
               static_cast<unsigned>(blocks));
}

/// The same, in fours if the task's pixels and its other views are `packable`.
template <class Task>
void for_each_cell(const Task& task, ConstView shape, bool packable, cudaStream_t stream) {
  if (packable && aligned(shape)) return for_each_cell<4>(task, shape, stream);
  for_each_cell<1>(task, shape, stream);
}

}  // namespace troupe::cuda
