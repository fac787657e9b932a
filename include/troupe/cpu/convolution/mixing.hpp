#pragma once

// A sampler's part in a convolution: from each pixel's nodes to its channels, and back.

#include <algorithm>
#include <concepts>

#include "troupe/core/window.hpp"
#include "troupe/cpu/compiled.hpp"
#include "troupe/cpu/groups.hpp"
#include "troupe/cpu/simd_select.hpp"

namespace troupe::cpu {

/// Consecutive output pixels of one member, which may run on from one sample to the next.
struct PixelRun {
  Index member;
  /// Counted over the whole batch.
  Index first;
  Index count;

  /// Calls `body(i, sample, y, x)` for each pixel of `image`s.
  template <class Body>
  TROUPE_INLINE void for_each(ImageShape image, const Body& body) const {
    Index sample = first / (image.height * image.width);
    Index y = first / image.width % image.height;
    Index x = first % image.width;
    for (Index i = 0; i < count; ++i) {
      body(i, sample, y, x);
      if (++x < image.width) continue;
      x = 0;
      if (++y == image.height) y = 0, ++sample;
    }
  }
};

/// A row of nodes for each pixel of a run, with room for a vector that starts at any of them.
struct NodeRun {
  ImageShape output;
  PixelRun pixels;
  View nodes;
  /// As in `Convolution`.
  MaskView active;
  Stream masks;
};

/// Calls `body(nodes, active, values, count, draws)` for each vector of each pixel's groups, with
/// the first of their nodes, those nodes' flags or null, and their place in `values`.
template <class T, class Body>
TROUPE_INLINE void for_each_group(const NodeRun run, BasicView<T> values, const Body body) {
  const PixelRun pixels = run.pixels;
  const Index channels = run.output.channels;
  const float* quantiles = normal_quantiles().data();
  const Index area = run.output.height * run.output.width;
  for (Index i = 0; i < pixels.count;) {
    const Index sample = (pixels.first + i) / area;
    const Index first = (pixels.first + i) % area;
    const Index end = std::min(area, first + pixels.count - i);
    unsigned char* flags = run.active ? run.active.row(pixels.member, sample) : nullptr;
    auto* row = values.row(pixels.member, sample);
    // Where pixels lie in `nodes` as they do in `values`, they make one long row.
    const Index together = run.nodes.stride == channels ? end - first : 1;
    for (Index pixel = first; pixel < end; pixel += together, i += together) {
      float* nodes = run.nodes.row(0, i);
      unsigned char* active = flags ? flags + pixel * run.nodes.cols : nullptr;
      simd::for_each_vector(together * channels, [&](Index c, Index count) TROUPE_INLINE_LAMBDA {
        body(nodes + c, active ? active + c : nullptr, row + pixel * channels + c, count,
             draws_from(run.masks, (pixels.first + i) * channels + c, quantiles));
      });
    }
  }
}

/// A `GroupMean` of one node.
struct Unmixed {
  static int nodes() { return 1; }
  static simd::Floats mask(const Draws<simd::Floats>&, int) { return simd::all(1); }
};
inline constexpr Unmixed unmixed;

/// Writes each group's mix to `y`, and notes which nodes are active.
template <class Masks>
void mix_nodes(const void* given, const NodeRun& run, View y) {
  const Masks sampler = *static_cast<const Masks*>(given);
  const Index channels = run.output.channels;
  for_each_group(
      run, y,
      [=](const float* nodes, unsigned char* active, float* out, Index count, const auto& draws)
          TROUPE_INLINE_LAMBDA {
            simd::Floats sum{};
            for (int j = 0; j < sampler.nodes(); ++j) {
              const simd::Floats node = simd::load(nodes + j * channels);
              if (active)
                simd::store_flags(active + j * channels, simd::above(node, simd::Floats{}), count);
              sum = simd::multiply_add(sampler.mask(draws, j), node, sum);
            }
            simd::store(out, sum, count);
          });
}

/// Writes the gradient of the nodes.
template <class Masks>
void spread_to_nodes(const void* given, const NodeRun& run, ConstView dy) {
  const Masks sampler = *static_cast<const Masks*>(given);
  const Index channels = run.output.channels;
  for_each_group(run, dy,
                 [=](float* nodes, const unsigned char* active, const float* gradient, Index count,
                     const auto& draws) TROUPE_INLINE_LAMBDA {
                   const simd::Floats group = simd::load(gradient, count);
                   for (int j = 0; j < sampler.nodes(); ++j) {
                     simd::Floats node = sampler.mask(draws, j) * group;
                     if (active) node = simd::keep(node, simd::load_flags(active + j * channels));
                     simd::store(nodes + j * channels, node, count);
                   }
                 });
}

/// Any sampler in one step, so that a convolution is compiled once for all. The sampler must
/// outlast it.
class Mixing {
 public:
  template <class Masks>
  Mixing(const Masks& sampler, Stream stream, std::int64_t step)
      : group_(sampler.nodes()), stream_(stream), step_(step) {
    if constexpr (std::same_as<Masks, GroupMean>) plain_ = group_ == 1;
    plain_ ? use(unmixed) : use(sampler);
  }

  /// Whether the nodes are the output already.
  bool is_plain() const { return plain_; }

  void mix(const Convolution& conv, PixelRun pixels, View nodes, View y) const {
    mix_(sampler_, run_of(conv, pixels, nodes), y);
  }

  void spread(const Convolution& conv, PixelRun pixels, ConstView dy, View nodes) const {
    spread_(sampler_, run_of(conv, pixels, nodes), dy);
  }

 private:
  template <class Masks>
  void use(const Masks& sampler) {
    sampler_ = &sampler;
    mix_ = best<mix_nodes<Masks>>();
    spread_ = best<spread_to_nodes<Masks>>();
  }

  NodeRun run_of(const Convolution& conv, PixelRun pixels, View nodes) const {
    return {conv.window.output(conv.weights.cols / group_), pixels, nodes, conv.active,
            mask_stream(stream_, step_, pixels.member)};
  }

  const void* sampler_ = nullptr;
  Index group_;
  bool plain_ = false;
  Stream stream_;
  std::int64_t step_;
  void (*mix_)(const void*, const NodeRun&, View) = nullptr;
  void (*spread_)(const void*, const NodeRun&, ConstView) = nullptr;
};

}  // namespace troupe::cpu
