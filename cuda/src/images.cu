// Pooling, cropping and standardising channels-last images.

#include <cmath>

#include "parts.hpp"
#include "slide.cuh"
#include "troupe/cuda/cells.cuh"

namespace troupe {
namespace cuda {
namespace {

struct TakeMaximum {
  Slide slide;
  ConstView x;
  View y;
  View choices;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Spot spot(c, slide.out_width, slide.channels);
    const int top = slide.start(spot.y);
    const int left = slide.start(spot.x);
    Values best = Values::of([](int) { return -INFINITY; });
    Values choice{};
#pragma unroll 1
    for (int i = max(top, 0); i < min(top + slide.size, slide.height); ++i) {
#pragma unroll 1
      for (int j = max(left, 0); j < min(left + slide.size, slide.width); ++j) {
        const Values values = Values::load(x.row(m, r) + slide.column(i, j, spot.channel));
        best = Values::of([&](int lane) {
          // NaN wins and stays, so that a diverged run is noticed.
          const float value = values.lane[lane];
          const bool wins = value > best.lane[lane] || std::isnan(value);
          if (wins) choice.lane[lane] = static_cast<float>((i - top) * slide.size + j - left);
          return wins ? value : best.lane[lane];
        });
      }
    }
    best.store(&y(m, r, c));
    if (choices) choice.store(&choices(m, r, c));
  }
};

struct PassToMaxima {
  Slide slide;
  ConstView choices;
  ConstView dy;
  View dx;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Spot spot(c, slide.width, slide.channels);
    Values sum{};
    slide.for_each_cover(spot, [&](int y, int x, int tap) {
      const int column = (y * slide.out_width + x) * slide.channels + spot.channel;
      const Values choice = Values::load(&choices(m, r, column));
      const Values gradient = Values::load(&dy(m, r, column));
      sum = Values::of([&](int i) {
        return sum.lane[i] + (choice.lane[i] == static_cast<float>(tap) ? gradient.lane[i] : 0);
      });
    });
    sum.store(&dx(m, r, c));
  }
};

struct MoveImages {
  Slide image;
  Index shift;
  bool flips;
  MaskSource source;
  ConstView x;
  View y;

  template <class Values>
  __device__ void at(Index /*member*/, Index r, Index c) const {
    const Jitter move =
        Jitter::draw(shift, flips, mask_stream(source.layer, source.tick->step, 0), r);
    const Spot spot(c, image.width, image.channels);
    const int across = spot.x + static_cast<int>(move.right);
    const auto values =
        image.load<Values>(x.row(0, r), spot.y + static_cast<int>(move.down),
                           move.flip ? image.width - 1 - across : across, spot.channel);
    values.store(&y(0, r, c));
  }
};

}  // namespace
}  // namespace cuda

void Cuda::max_pool(const Window& window, ConstView x, View y, View choices) {
  const bool whole = window.input.channels % 4 == 0 && cuda::aligned(x) && cuda::aligned(choices);
  cuda::for_each_cell(cuda::TakeMaximum{cuda::Slide(window), x, y, choices}, y, whole, stream());
}

void Cuda::max_pool_gradient(const Window& window, ConstView choices, ConstView dy, View dx) {
  const bool whole = window.input.channels % 4 == 0 && cuda::aligned(dy) && cuda::aligned(choices);
  cuda::for_each_cell(cuda::PassToMaxima{cuda::Slide(window), choices, dy, dx}, dx, whole,
                      stream());
}

void Cuda::jitter(ImageShape image, Index shift, bool flips, Stream masks, ConstView x, View y) {
  const cuda::MoveImages task{cuda::Slide(Window{image}), shift, flips, mask_source(masks), x, y};
  cuda::for_each_cell(task, y, image.channels % 4 == 0 && cuda::aligned(x), stream());
}

}  // namespace troupe
