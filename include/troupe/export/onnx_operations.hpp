#pragma once

// Each built-in operation as ONNX nodes.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/export/onnx_graph.hpp"
#include "troupe/export/steps.hpp"

namespace troupe::exporting {

/// Values on their way through a graph. They stay in the layout that the last operation gave them,
/// and are converted only for one that needs another.
class OnnxFlow {
 public:
  /// `rows`, times `scale`, are the samples.
  OnnxFlow(OnnxGraph& graph, const std::string& rows, Index width, float scale = 1)
      : graph_(graph), pieces_{rows}, shape_{1, width}, scale_(scale) {}

  /// With `expert`, only that member runs.
  OnnxFlow& through(const Operations& operations, std::optional<Index> expert = {}) {
    first_member_ = expert.value_or(0);
    for_each_operation(operations, shape_, expert ? Running::one_expert : Running::all_members,
                       [&](const auto& operation, const Place& place) {
                         add(operation, place);
                         shape_ = place.output;
                       });
    return *this;
  }

  /// The members side by side in flat rows.
  std::string joined() {
    flatten();
    apply_scale();
    pieces_ = {graph_.concat(pieces_, 1)};
    return pieces_[0];
  }

 private:
  /// Members that share their input make one wide product. Later each has its own, since runtimes
  /// pack the weights of a Gemm in advance, and not those of a batched MatMul.
  void add(const Affine& affine, const Place& place) {
    flatten();
    separate();
    Index m = first_member_;
    for (std::string& x : pieces_) {
      const auto part = [&](ConstView tensor) {
        return place.output.members > shape_.members ? tensor.joined() : tensor.member(m);
      };
      x = graph_("Gemm", {x, matrix(part(place.tensors[0])), row(part(place.tensors[1]))},
                 {{"alpha", scale_}});
      ++m;
    }
    scale_ = 1;
    if (affine.relu) add(Relu{}, place);
  }

  void add(Relu, const Place&) {
    for (std::string& x : pieces_) x = graph_("Relu", {x});
  }

  /// TopK gives a tie to the lower index, as we do.
  void add(KWinners kwinners, const Place&) {
    in_each_row([&](const std::string& x) {
      const std::string k = graph_.list({winners(kwinners.keep, shape_.width)});
      const Texts top = graph_.node("TopK", {x, k}, {{"axis", 1}, {"sorted", 0}}, 2);
      const std::string zeros = graph_("ConstantOfShape", {graph_("Shape", {x})});
      return graph_("ScatterElements", {zeros, top[1], top[0]}, {{"axis", 1}});
    });
  }

  void add(Softmax, const Place&) {
    in_each_row([&](const std::string& x) { return graph_("Softmax", {x}, {{"axis", 1}}); });
  }

  void add(Mean, const Place&) {
    if (shape_.members == 1) return;
    const std::string members = graph_.reshape(joined(), {-1, shape_.members, shape_.width});
    pieces_ = {graph_("ReduceMean", {members}, {{"axes", Integers{1}}, {"keepdims", 0}})};
  }

  void add(Join, const Place&) { joined(); }

  void add(Rescale, const Place& place) {
    in_each_row([&](const std::string& x) {
      const std::string scaled = graph_("Mul", {x, row(place.tensors[0])});
      return graph_("Add", {scaled, row(place.tensors[1])});
    });
  }

  void add(StandardiseImage, const Place&) {
    in_each_row([&](const std::string& x) {
      // Measuring from the first value makes a blank image exactly zero.
      const std::string moved = graph_("Sub", {x, graph_.pick_columns(x, {0})});
      const Texts inputs{graph_.reshape(moved, {-1, 1, shape_.width}), graph_.list<float>({1}),
                         graph_.list<float>({0})};
      return graph_("Flatten",
                    {graph_("InstanceNormalization", inputs, {{"epsilon", variance_floor}})});
    });
  }

  void add(const Convolve& convolve, const Place& place) {
    to_planes(convolve.window.input);
    pieces_.resize(static_cast<std::size_t>(place.output.members), std::string(pieces_[0]));
    Index m = first_member_;
    for (std::string& x : pieces_) {
      x = graph_("Conv",
                 {x, filters(convolve.window, place.tensors[0].member(m)),
                  row(place.tensors[1].member(m))},
                 attributes_of(convolve.window));
      ++m;
    }
    planes_ = convolve.window.output(place.tensors[0].cols);
    if (convolve.relu) add(Relu{}, place);
  }

  void add(const PoolMaximum& pool, const Place&) {
    to_planes(pool.window.input);
    for (std::string& x : pieces_) x = graph_("MaxPool", {x}, attributes_of(pool.window));
    planes_ = pool.window.output(planes_.channels);
  }

  void add(PoolMean pool, const Place&) {
    if (!planes_ || planes_.channels != pool.channels) {
      to_planes({shape_.width / pool.channels, 1, pool.channels});
    }
    for (std::string& x : pieces_) x = graph_("Flatten", {graph_("GlobalAveragePool", {x})});
    planes_ = {};
  }

  /// Applies `nodes(x)` to a matrix that has a row for each member of each sample.
  template <class Nodes>
  void in_each_row(const Nodes& nodes) {
    const auto with_width = [&](const std::string& x, Index width) {
      return shape_.members == 1 ? x : graph_.reshape(x, {-1, width});
    };
    pieces_ = {
        with_width(nodes(with_width(joined(), shape_.width)), shape_.members * shape_.width)};
  }

  void apply_scale() {
    if (scale_ == 1) return;
    pieces_ = {graph_("Mul", {pieces_[0], graph_.scalar(std::exchange(scale_, 1.0F))})};
  }

  void separate() {
    if (std::ssize(pieces_) == shape_.members) return;
    pieces_ = graph_.node("Split", pieces_, {{"axis", 1}}, shape_.members);
  }

  void flatten() {
    if (!std::exchange(planes_, {})) return;
    for (std::string& x : pieces_) {
      x = graph_("Flatten", {graph_("Transpose", {x}, {{"perm", Integers{0, 2, 3, 1}}})});
    }
  }

  void to_planes(ImageShape image) {
    if (planes_ == image) return;
    flatten();
    apply_scale();
    separate();
    for (std::string& x : pieces_) {
      x = graph_("Transpose", {graph_.reshape(x, {-1, image.height, image.width, image.channels})},
                 {{"perm", Integers{0, 3, 1, 2}}});
    }
    planes_ = image;
  }

  /// An overhang is spelled out as padding, since runtimes disagree on `ceil_mode`.
  static OnnxGraph::Attributes attributes_of(const Window& window) {
    const auto after = [&](Index side) {
      const Index reach = window.start(window.steps(side) - 1) + window.size;
      return window.overhang ? std::max<Index>(reach - side, 0) : window.padding;
    };
    return {{"kernel_shape", Integers{window.size, window.size}},
            {"strides", Integers{window.stride, window.stride}},
            {"pads", Integers{window.padding, window.padding, after(window.input.height),
                              after(window.input.width)}}};
  }

  /// By output channel, then input channel, then place in the window.
  std::string filters(const Window& window, ConstView weights) {
    const Index channels = window.input.channels;
    std::vector<float> values;
    for (Index out = 0; out < weights.cols; ++out) {
      for (Index in = 0; in < channels; ++in) {
        for (Index r = in; r < weights.rows; r += channels) values.push_back(weights(0, r, out));
      }
    }
    return graph_.constant(values, {weights.cols, channels, window.size, window.size});
  }

  std::string matrix(ConstView x) { return graph_.constant(values_of(x), {x.rows, x.cols}); }
  std::string row(ConstView x) { return graph_.list(values_of(x)); }

  OnnxGraph& graph_;
  /// A tensor for each member, or one with all of them side by side.
  Texts pieces_;
  Shape shape_;
  /// A factor that is yet to be applied. A Gemm does that for nothing.
  float scale_;
  /// If set, each piece holds such images with channels first, as ONNX wants them.
  ImageShape planes_{};
  Index first_member_ = 0;
};

}  // namespace troupe::exporting
