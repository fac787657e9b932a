#include <algorithm>
#include <bit>

#include "rounding.cuh"
#include "slide.cuh"
#include "troupe/cuda/transforms.cuh"
#include "unfolding.hpp"

namespace troupe::cuda {
namespace {

/// The loads that a thread makes before it uses the first.
constexpr int at_once = 8;

/// A thread follows its place in the window along a line of pixels, so that it divides only once.
struct UnfoldPatches {
  Slide slide;
  Tiles tiles;
  ConstView x;
  Format format;
  Planes out;

  template <class Values>
  __device__ void at(Index m, Index line, Index c) const {
    const Index first = line * tiles.across;
    const Tiles::Place place = tiles.place(first, Direct::side);
    const Spot tap(c, slide.size, slide.channels);
    const float* image = x.row(m, place.sample);
    const int y = place.present ? slide.start(place.y) + tap.y : -1;
    const auto pixels = static_cast<int>(min(Index{tiles.across}, out.all.rows - first));
    for (int step = 0; step < pixels; step += at_once) {
      Values values[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        values[i] = slide.load<Values>(image, y, slide.start(step + i) + tap.x, tap.channel);
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (step + i < pixels) store_as(format, values[i], out.all, m, first + step + i, c);
      }
    }
  }
};

struct FoldPatches {
  Slide slide;
  Tiles tiles;
  Planes gradient;
  View dx;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Spot spot(c, slide.width, slide.channels);
    Values sum{};
    slide.for_each_cover(spot, [&](int y, int x, int tap) {
      const Values share =
          Values::load(gradient.at(m, 0, tiles.row(r, y, x), tap * slide.channels + spot.channel));
      sum = Values::of([&](int i) { return sum.lane[i] + share.lane[i]; });
    });
    sum.store(&dx(m, r, c));
  }
};

struct UnfoldTiles {
  Slide slide;
  Tiles tiles;
  ConstView x;
  Planes out;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Tiles::Place place = tiles.place(r, Winograd::side);
    const float* image = x.row(m, place.sample);
    const int top = place.present ? place.y - slide.padding : slide.height;
    const auto pixel = [&](int i, int j) {
      return slide.load<Values>(image, top + i, place.x - slide.padding + j, static_cast<int>(c));
    };
    transform<Winograd::Input>(pixel, PlaneCell<Winograd, Values>(out, m, r, c));
  }
};

/// The middle four of the six lines that a tile reads also feed the last point of the tile before
/// and the first of the tile after, and no others. This leads back to them from those eight points.
struct Overlapping {
  static constexpr int rows = Winograd::side;
  static constexpr int cols = Winograd::points + 2;

  __device__ static int shift(int col) { return col == 0 ? -1 : (col - 1) / Winograd::points; }
  __device__ static int point(int col) { return col - 1 - shift(col) * Winograd::points; }

  __device__ static float at(int row, int col) {
    const int line = row + 1 - shift(col) * Winograd::side;
    return line >= 0 && line < Winograd::points ? Winograd::Input::at(point(col), line) : 0;
  }
};

/// A thread takes the middle of a tile. Without padding, the image starts in tile -1.
struct FoldTiles {
  Slide slide;
  Tiles tiles;
  Planes gradient;
  View dx;

  /// The tile in whose middle this line of the image lies.
  TROUPE_FORMULA int middle(int line) const {
    return (line + slide.padding + Winograd::side - 1) / Winograd::side - 1;
  }

  TROUPE_FORMULA int middles(int lines) const { return middle(lines - 1) - middle(0) + 1; }

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Spot spot(c, middles(slide.width), slide.channels);
    const int y = middle(0) + spot.y;
    const int x = middle(0) + spot.x;
    const float* planes = gradient.at(m, 0, 0, spot.channel);
    const auto own = static_cast<int>(tiles.row(r, y, x));
    const auto point = [&](int i, int j) {
      const int down = Overlapping::shift(i);
      const int across = Overlapping::shift(j);
      const int plane = Overlapping::point(i) * Winograd::points + Overlapping::point(j);
      const bool inside = within(y + down, tiles.down) && within(x + across, tiles.across);
      // A load that is made in any case need not wait for a branch.
      const int cell = inside ? (own + down * tiles.across + across) * slide.channels : 0;
      const Values values = Values::load(planes + plane * gradient.all.member_stride + cell);
      return inside ? values : Values{};
    };
    float* image = dx.row(m, r);
    const int top = y * Winograd::side + 1 - slide.padding;
    const int left = x * Winograd::side + 1 - slide.padding;
    transform<Overlapping>(point, [&](int i, int j, Values sum) {
      if (!slide.inside(top + i, left + j)) return;
      sum.store(image + slide.column(top + i, left + j, spot.channel));
    });
  }
};

template <class Scheme>
struct UnfoldWeights {
  ConstView weights;
  Planes out;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const auto tap = [&](int i, int j) {
      return Values::load(&weights(m, (i * Scheme::Filter::cols + j) * out.all.rows + r, c));
    };
    transform<typename Scheme::Filter>(tap, PlaneCell<Scheme, Values>(out, m, r, c));
  }
};

template <class Scheme>
struct FoldWeights {
  Planes gradient;
  View out;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const auto tap = [&](int i, int j, Values sum) {
      sum.store(&out(m, (i * Scheme::Filter::cols + j) * gradient.all.rows + r, c));
    };
    transform<Transposed<typename Scheme::Filter>>(PlaneCell<Scheme, Values>(gradient, m, r, c),
                                                   tap);
  }
};

constexpr unsigned sum_threads = 256;

/// The threads of a column of the block share a sum, and combine their parts in a fixed order.
__global__ void __launch_bounds__(sum_threads)
    add_up_rows(ConstView in, View out, bool adds, unsigned blocks_across, int terms) {
  const unsigned line = blockIdx.x / blocks_across;
  const Index m = line / static_cast<unsigned>(out.rows);
  const Index r = line % static_cast<unsigned>(out.rows);
  const Index c = Index{blockIdx.x % blocks_across} * blockDim.x + threadIdx.x;
  await_earlier_kernels();
  float sum = 0;
  for (Index first = threadIdx.y; first < terms && c < out.cols;
       first += Index{at_once} * blockDim.y) {
    float values[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      const Index k = first + Index{i} * blockDim.y;
      values[i] = k < terms ? in(m, r * terms + k, c) : 0;
    }
    for (const float value : values) sum += value;
  }
  float* parts = shared_memory<float>() + threadIdx.x;
  parts[Index{threadIdx.y} * blockDim.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || c >= out.cols) return;
  for (Index k = 1; k < blockDim.y; ++k) sum += parts[k * blockDim.x];
  out(m, r, c) = adds ? out(m, r, c) + sum : sum;
}

}  // namespace

void unfold(const Window& window, const Tiles& tiles, ConstView x, Format format, Planes out,
            cudaStream_t stream) {
  const Slide slide(window);
  if (tiles.winograd) {
    return for_each_cell(UnfoldTiles{slide, tiles, x, out}, out.plane(0), stream);
  }
  const View lines = out.plane(0).top(divide_up(out.all.rows, tiles.across));
  for_each_cell(UnfoldPatches{slide, tiles, x, format, out}, lines,
                aligned(x) && slide.channels % 4 == 0, stream);
}

void fold_back(const Window& window, const Tiles& tiles, Planes gradient, View dx,
               cudaStream_t stream) {
  const Slide slide(window);
  dx = dx.middle_rows(tiles.first_sample, tiles.samples);
  if (tiles.winograd) {
    const FoldTiles task{slide, tiles, gradient, dx};
    const Index middles = Index{task.middles(slide.height)} * task.middles(slide.width);
    return for_each_cell(task, dx.middle_cols(0, middles * slide.channels), stream);
  }
  for_each_cell(FoldPatches{slide, tiles, gradient, dx}, dx, slide.channels % 4 == 0, stream);
}

void unfold_weights(bool winograd, ConstView weights, Planes out, cudaStream_t stream) {
  if (winograd) return for_each_cell(UnfoldWeights<Winograd>{weights, out}, out.plane(0), stream);
  for_each_cell(UnfoldWeights<Direct>{weights, out}, out.plane(0), stream);
}

void fold_weights(bool winograd, Planes gradient, View out, cudaStream_t stream) {
  if (winograd)
    return for_each_cell(FoldWeights<Winograd>{gradient, out}, gradient.plane(0), stream);
  for_each_cell(FoldWeights<Direct>{gradient, out}, gradient.plane(0), stream);
}

void sum_rows(ConstView in, View out, bool adds, cudaStream_t stream) {
  const auto terms = static_cast<int>(in.rows / out.rows);
  // Whole cache lines if there are sums enough to fill a GPU, and else more threads for each sum.
  const int most_down = out.size() >= 1 << 14 ? sum_threads / warp_size : warp_size;
  const unsigned down =
      std::bit_floor(static_cast<unsigned>(std::clamp(terms / at_once, 1, most_down)));
  const dim3 block(sum_threads / down, down);
  const auto across = static_cast<unsigned>(divide_up(out.cols, block.x));
  launch_early(add_up_rows, static_cast<unsigned>(out.members * out.rows * across), block,
               sum_threads * sizeof(float), stream, in, out, adds, across, terms);
}

}  // namespace troupe::cuda
