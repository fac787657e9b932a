#pragma once

// Each primitive as ONNX nodes.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/export/onnx_formula.hpp"
#include "troupe/export/steps.hpp"

namespace troupe::exporting {

/// A value in a graph. It stays in the layout that its operation gave it, and is converted only for
/// one that needs another.
struct OnnxValue {
  /// A tensor for each member, or one with all of them side by side.
  Texts pieces;
  Shape shape;
  /// A factor that is yet to be applied. A Gemm does that for nothing.
  float scale;
  /// If set, each piece holds such images with channels first, as ONNX wants them.
  ImageShape planes{};
};

/// Takes a value through operations.
class OnnxFlow {
 public:
  /// `rows`, times `scale`, are the samples.
  OnnxFlow(OnnxGraph& graph, const std::string& rows, Index width, float scale = 1)
      : graph_(graph), now_{{rows}, {1, width}, scale} {}

  /// With `expert`, only that member runs.
  OnnxFlow& through(const Operations& operations, std::optional<Index> expert = {}) {
    first_member_ = expert.value_or(0);
    earlier_ = {now_};
    for_each_operation(operations, now_.shape, expert ? Running::one_expert : Running::all_members,
                       [&](const auto& operation, const Place& place) {
                         now_ = earlier_[place.values[0]];
                         add(operation, place);
                         now_.shape = place.output;
                         earlier_.push_back(now_);
                       });
    return *this;
  }

  /// The members side by side in flat rows.
  std::string joined() {
    flatten();
    apply_scale();
    now_.pieces = {graph_.concat(now_.pieces, 1)};
    return now_.pieces[0];
  }

 private:
  /// Members that share their input make one wide product. Later each has its own, since runtimes
  /// pack the weights of a Gemm in advance, and not those of a batched MatMul.
  void add(const Affine& affine, const Place& place) {
    flatten();
    separate();
    Index m = first_member_;
    for (std::string& x : now_.pieces) {
      const auto part = [&](ConstView tensor) {
        return place.output.members > now_.shape.members ? tensor.joined() : tensor.member(m);
      };
      x = graph_("Gemm", {x, matrix(part(place.tensors[0])), row(part(place.tensors[1]))},
                 {{"alpha", now_.scale}});
      ++m;
    }
    now_.scale = 1;
    if (affine.relu) rectify();
  }

  void rectify() {
    for (std::string& x : now_.pieces) x = graph_("Relu", {x});
  }

  /// All is laid out as rows x members x width, where ONNX spreads a size of 1 as we do.
  void add(const Elementwise& formula, const Place& place) {
    const auto [members, width, image] = place.output;
    Texts inputs;
    for (const Index value : place.values) {
      now_ = earlier_[value];
      inputs.push_back(graph_.reshape(joined(), {-1, now_.shape.members, now_.shape.width}));
    }
    for (ConstView tensor : place.tensors) {
      if (members == 1) tensor = tensor.member(first_member_);
      inputs.push_back(graph_.constant(values_of(tensor.joined()), {tensor.members, tensor.cols}));
    }
    std::string result = add_formula(graph_, formula.program, inputs);
    for (Index i = 0; i < std::ssize(inputs); ++i) {
      if (formula.program.reads(i)) continue;
      result = graph_("Expand", {result, graph_("Shape", {inputs[i]})});
    }
    now_ = {{graph_.reshape(result, {-1, members * width})}, place.output, 1};
  }

  void add(LookUp, const Place& place) {
    Integers columns;
    for (Index m = 0; m < place.output.members; ++m) {
      const Index start = now_.shape.members == 1 ? 0 : m * now_.shape.width;
      for (const float column : values_of(place.tensors[0].member(first_member_ + m))) {
        columns.push_back(start + static_cast<Index>(column));
      }
    }
    now_.pieces = {graph_.pick_columns(joined(), columns)};
  }

  /// TopK gives a tie to the lower index, as we do.
  void add(KWinners kwinners, const Place&) {
    in_each_row([&](const std::string& x) {
      const std::string k = graph_.list({winners(kwinners.keep, now_.shape.width)});
      const Texts top = graph_.node("TopK", {x, k}, {{"axis", 1}, {"sorted", 0}}, 2);
      const std::string zeros = graph_("ConstantOfShape", {graph_("Shape", {x})});
      return graph_("ScatterElements", {zeros, top[1], top[0]}, {{"axis", 1}});
    });
  }

  void add(Softmax, const Place&) {
    in_each_row([&](const std::string& x) { return graph_("Softmax", {x}, {{"axis", 1}}); });
  }

  void add(Mean, const Place&) {
    if (now_.shape.members == 1) return;
    const std::string members =
        graph_.reshape(joined(), {-1, now_.shape.members, now_.shape.width});
    now_.pieces = {graph_("ReduceMean", {members}, {{"axes", Integers{1}}, {"keepdims", 0}})};
  }

  void add(Join, const Place&) { joined(); }

  void add(Standardise standardise, const Place&) {
    in_each_row([&](const std::string& x) {
      // Measuring from the first value makes a blank image exactly zero.
      const std::string moved = graph_("Sub", {x, graph_.pick_columns(x, {0})});
      const Texts inputs{graph_.reshape(moved, {-1, 1, now_.shape.width}), graph_.list<float>({1}),
                         graph_.list<float>({0})};
      return graph_("Flatten",
                    {graph_("InstanceNormalization", inputs, {{"epsilon", standardise.epsilon}})});
    });
  }

  void add(const Convolve& convolve, const Place& place) {
    to_planes(convolve.window.input);
    now_.pieces.resize(static_cast<std::size_t>(place.output.members), std::string(now_.pieces[0]));
    Index m = first_member_;
    for (std::string& x : now_.pieces) {
      x = graph_("Conv",
                 {x, filters(convolve.window, place.tensors[0].member(m)),
                  row(place.tensors[1].member(m))},
                 attributes_of(convolve.window));
      ++m;
    }
    now_.planes = convolve.window.output(place.tensors[0].cols);
    if (convolve.relu) rectify();
  }

  void add(const PoolMaximum& pool, const Place&) {
    to_planes(pool.window.input);
    for (std::string& x : now_.pieces) x = graph_("MaxPool", {x}, attributes_of(pool.window));
    now_.planes = pool.window.output(now_.planes.channels);
  }

  void add(PoolMean pool, const Place&) {
    if (!now_.planes || now_.planes.channels != pool.channels) {
      to_planes({now_.shape.width / pool.channels, 1, pool.channels});
    }
    for (std::string& x : now_.pieces) x = graph_("Flatten", {graph_("GlobalAveragePool", {x})});
    now_.planes = {};
  }

  /// Applies `nodes(x)` to a matrix that has a row for each member of each sample.
  template <class Nodes>
  void in_each_row(const Nodes& nodes) {
    const auto with_width = [&](const std::string& x, Index width) {
      return now_.shape.members == 1 ? x : graph_.reshape(x, {-1, width});
    };
    now_.pieces = {with_width(nodes(with_width(joined(), now_.shape.width)),
                              now_.shape.members * now_.shape.width)};
  }

  void apply_scale() {
    if (now_.scale == 1) return;
    now_.pieces = {graph_("Mul", {now_.pieces[0], graph_.scalar(std::exchange(now_.scale, 1.0F))})};
  }

  void separate() {
    if (std::ssize(now_.pieces) == now_.shape.members) return;
    now_.pieces = graph_.node("Split", now_.pieces, {{"axis", 1}}, now_.shape.members);
  }

  void flatten() {
    if (!std::exchange(now_.planes, {})) return;
    for (std::string& x : now_.pieces) {
      x = graph_("Flatten", {graph_("Transpose", {x}, {{"perm", Integers{0, 2, 3, 1}}})});
    }
  }

  void to_planes(ImageShape image) {
    if (now_.planes == image) return;
    flatten();
    apply_scale();
    separate();
    for (std::string& x : now_.pieces) {
      x = graph_("Transpose", {graph_.reshape(x, {-1, image.height, image.width, image.channels})},
                 {{"perm", Integers{0, 3, 1, 2}}});
    }
    now_.planes = image;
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
  OnnxValue now_;
  /// Of the list at hand.
  std::vector<OnnxValue> earlier_;
  Index first_member_ = 0;
};

}  // namespace troupe::exporting
