#pragma once

// The kernels of a convolution that depend on its sampler. One pass leads from the products to the
// output, through the transform, the bias, the ReLU and the masks, and one leads back.

#include <cstdint>

#include "troupe/core/formulas.hpp"
#include "troupe/cuda/policy_kernels.hpp"
#include "troupe/cuda/transforms.cuh"

namespace troupe::cuda {

/// A byte for each of `Values`.
template <class Values>
struct alignas(sizeof(Values) / sizeof(float)) Flags {
  unsigned char lane[sizeof(Values) / sizeof(float)];
};

/// Whether a thread can take four neighbouring groups in single accesses.
inline bool packable(const Nodes& nodes) {
  const MaskView flags = nodes.active;
  return nodes.tiles.channels % 4 == 0 && aligned(nodes.bias) && flags.stride % 4 == 0 &&
         flags.member_stride % 4 == 0 && reinterpret_cast<std::uintptr_t>(flags.data) % 4 == 0;
}

/// A thread's groups in the pixels of one tile.
template <class Masks>
class TileGroups {
 public:
  __device__ TileGroups(Masks sampler, MaskSource source, const Nodes& nodes, Index member,
                        Tiles::Place place, int channel)
      : sampler_(sampler),
        tiles_(nodes.tiles),
        rows_(place.present ? tiles_.height - place.y : 0),
        cols_(tiles_.width - place.x),
        channel_(channel),
        corner_((place.y * tiles_.width + place.x) * tiles_.channels),
        flags_(nodes.active ? nodes.active.row(member, place.sample) : nullptr),
        first_{mask_stream(source.layer, source.tick->step, member),
               static_cast<std::uint32_t>(place.sample * tiles_.height * tiles_.width *
                                          tiles_.channels),
               source.quantiles} {}

  __device__ bool has(int i, int j) const { return i < rows_ && j < cols_; }

  /// In the sample's row of the output.
  __device__ int column(int i, int j) const { return corner_ + channel_ + offset(i, j); }

  __device__ float mask(int i, int j, int lane, int node) const {
    Draws<float> draws = first_;
    draws.position += column(i, j) + lane;
    return sampler_.mask(draws, node);
  }

  /// Whether there are flags to tell which of this pixel's nodes were above zero.
  __device__ bool has_flags(int i, int j) const { return flags_ != nullptr && has(i, j); }

  template <class Values>
  __device__ Flags<Values>& flags(int i, int j, int node) const {
    const int first = corner_ * sampler_.nodes() + node * tiles_.channels + channel_;
    return *reinterpret_cast<Flags<Values>*>(flags_ + first + offset(i, j) * sampler_.nodes());
  }

 private:
  __device__ int offset(int i, int j) const { return (i * tiles_.width + j) * tiles_.channels; }

  Masks sampler_;
  Tiles tiles_;
  int rows_;
  int cols_;
  int channel_;
  int corner_;
  unsigned char* flags_;
  Draws<float> first_;
};

template <class Scheme, class Masks>
struct MixNodes {
  Masks sampler;
  MaskSource source;
  Nodes nodes;
  View y;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    constexpr int side = Scheme::side;
    const Tiles::Place place = nodes.tiles.place(r, side);
    const TileGroups<Masks> groups(sampler, source, nodes, m, place, static_cast<int>(c));
    Values sums[side * side] = {};
#pragma unroll 1
    for (int node = 0; node < sampler.nodes(); ++node) {
      const Index column = Index{node} * nodes.tiles.channels + c;
      const Values bias = Values::load(&nodes.bias(m, 0, column));
      const auto add = [&](int i, int j, Values product) {
        Values& sum = sums[i * side + j];
        Flags<Values> active;
        sum = Values::of([&](int lane) {
          const float value = product.lane[lane] + bias.lane[lane];
          active.lane[lane] = value > 0 ? 1 : 0;
          return sum.lane[lane] +
                 groups.mask(i, j, lane, node) * (nodes.relu ? Rectify{}(value) : value);
        });
        if (groups.has_flags(i, j)) groups.template flags<Values>(i, j, node) = active;
      };
      transform<typename Scheme::Output>(PlaneCell<Scheme, Values>(nodes.planes, m, r, column),
                                         add);
    }
    float* image = y.row(m, place.sample);
#pragma unroll
    for (int k = 0; k < side * side; ++k) {
      if (groups.has(k / side, k % side)) sums[k].store(image + groups.column(k / side, k % side));
    }
  }
};

template <class Scheme, class Masks>
struct SpreadToNodes {
  Masks sampler;
  MaskSource source;
  Nodes nodes;
  ConstView dy;

  template <class Values>
  __device__ void at(Index m, Index r, Index c) const {
    const Tiles::Place place = nodes.tiles.place(r, Scheme::side);
    const int node = static_cast<int>(c) / nodes.tiles.channels;
    const TileGroups<Masks> groups(sampler, source, nodes, m, place,
                                   static_cast<int>(c) % nodes.tiles.channels);
    const float* image = dy.row(m, place.sample);
    const auto share = [&](int i, int j) {
      const Values gradient =
          groups.has(i, j) ? Values::load(image + groups.column(i, j)) : Values{};
      const auto active =
          groups.has_flags(i, j) ? groups.template flags<Values>(i, j, node) : Flags<Values>{};
      return Values::of([&](int lane) {
        const float masked = groups.mask(i, j, lane, node) * gradient.lane[lane];
        return active.lane[lane] != 0 || !nodes.active ? masked : 0.0F;
      });
    };
    transform<Transposed<typename Scheme::Output>>(
        share, PlaneCell<Scheme, Values>(nodes.planes, m, r, c));
  }
};

template <class Masks>
void SamplerKernels<Masks>::mix(Masks sampler, MaskSource source, const Nodes& nodes, View y,
                                cudaStream_t stream) {
  const View groups = nodes.planes.plane(0).middle_cols(0, nodes.tiles.channels);
  if (nodes.tiles.winograd) {
    return for_each_cell(MixNodes<Winograd, Masks>{sampler, source, nodes, y}, groups, stream);
  }
  for_each_cell(MixNodes<Direct, Masks>{sampler, source, nodes, y}, groups,
                aligned(y) && packable(nodes), stream);
}

template <class Masks>
void SamplerKernels<Masks>::spread(Masks sampler, MaskSource source, const Nodes& nodes,
                                   ConstView dy, cudaStream_t stream) {
  const View all = nodes.planes.plane(0);
  if (nodes.tiles.winograd) {
    return for_each_cell(SpreadToNodes<Winograd, Masks>{sampler, source, nodes, dy}, all, stream);
  }
  for_each_cell(SpreadToNodes<Direct, Masks>{sampler, source, nodes, dy}, all,
                aligned(dy) && packable(nodes), stream);
}

}  // namespace troupe::cuda
