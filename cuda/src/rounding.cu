#include "rounding.cuh"
#include "troupe/cuda/cells.cuh"

namespace troupe::cuda {
namespace {

struct CopyAs {
  Format format;
  ConstView from;
  View to;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    store_as(format, Values::load(&from(m, r, c)), to, m, r, c);
  }
};

}  // namespace

void copy_as(Format format, ConstView from, View to, cudaStream_t stream) {
  for_each_cell(CopyAs{format, from, to}, from, from.cols % 4 == 0, stream);
}

}  // namespace troupe::cuda
