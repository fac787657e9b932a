// The CPU's image kernels, against plain loops.

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "support/values.hpp"
#include "troupe/cpu/device.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

namespace troupe::test::images_test {
namespace {

Index pick_channels() { return *rc::gen::element<Index>(1, 3, 7, 8, 16, 17, 32, 101); }

ImageShape pick_image() {
  const Index channels = pick_channels();
  const Index most = channels > 17 ? 8 : 15;
  return {pick(1, most), pick(1, most), channels};
}

/// A convolution's padding may be wider than its window, so that some outputs see no pixel at all.
Window pick_window(bool pool) {
  const Index size = *rc::gen::element<Index>(1, 2, 3, 3, 3, 4, 5);
  const Window window{pick_image(), size, *rc::gen::element<Index>(1, 1, 2, 3),
                      pick(0, pool ? size / 2 : size + 1), pool && pick(0, 1) == 1};
  RC_PRE(window.output(1).size() > 0);
  RC_LOG() << describe(window.input) << " size " << size << " stride " << window.stride
           << " padding " << window.padding << '\n';
  return window;
}

/// Calls `visit(input pixel, place in the window)` for each pixel under an output pixel.
template <class Visit>
void for_each_tap(const Window& window, Index pixel, const Visit& visit) {
  const Index across = window.output(1).width;
  for (Index tap = 0; tap < window.size * window.size; ++tap) {
    const Index y = pixel / across * window.stride - window.padding + tap / window.size;
    const Index x = pixel % across * window.stride - window.padding + tap % window.size;
    if (y < 0 || x < 0 || y >= window.input.height || x >= window.input.width) continue;
    visit(y * window.input.width + x, tap);
  }
}

/// Sums in double precision, of the shape of a view.
struct Sums {
  std::vector<double> memory;
  BasicView<double> view;

  explicit Sums(ConstView of)
      : memory(of.size()),
        view(side_by_side(memory.data(), of.members, of.rows, of.cols, of.members * of.cols)) {}
};

/// Random operands of one convolution, and the results of the device.
template <class Masks>
struct Trial {
  Masks sampler;
  Precision precision = Precision::float32;
  Window window = pick_window(false);
  Index channels = pick_channels();
  Index members = pick(1, 3);
  Index rows = window.input.size() < 100 ? pick(1, 20) : pick(1, 3);
  bool shared = pick(0, 2) == 0;
  bool relu = pick(0, 2) != 0;
  double x_density = pick_density();
  double dy_density = pick_density();
  Index nodes = channels * sampler.nodes();
  Index area = window.output(1).size();
  Index width = area * channels;
  Stream stream{7};
  Values x{shared ? 1 : members, rows, window.input.size(), x_density};
  Values weights{members, window.values(), nodes, 1, 1};
  Values bias{members, 1, nodes, 1, 2};
  Values dy{members, rows, width, dy_density, 3};
  Values y{members, rows, width};
  Values dx{members, rows, window.input.size()};
  Values weight_gradient{members, window.values(), nodes};
  Values bias_gradient{members, 1, nodes};
  Buffer flags{rows * padded(members * area * nodes)};

  void run(Cpu device) {
    const MaskView active = side_by_side(flags.as<unsigned char>(), members, rows, area * nodes,
                                         padded(members * area * nodes));
    const Convolution conv{window, weights.view, bias.view, relu, relu ? active : MaskView{}};
    device.set_precision(precision);
    device.convolve(conv, sampler, stream, x.view, y.view);
    device.convolve_gradient(conv, sampler, stream, x.view, dy.view, weight_gradient.view,
                             bias_gradient.view, shared ? View{} : dx.view);
  }

  /// Calls `visit(column of x, row of the weights)` for each term of a pixel's nodes.
  template <class Visit>
  void for_each_term(Index pixel, const Visit& visit) const {
    const Index depth = window.input.channels;
    for_each_tap(window, pixel, [&](Index from, Index tap) {
      for (Index c = 0; c < depth; ++c) visit(from * depth + c, tap * depth + c);
    });
  }

  float mask(Index m, Index r, Index column, int node) const {
    const auto position = static_cast<std::uint32_t>(r * width + column);
    return sampler.mask(
        Draws<float>{mask_stream(stream, 0, m), position, normal_quantiles().data()}, node);
  }

  double node_value(Index m, Index r, Index column, int j) const {
    const Index node = j * channels + column % channels;
    double value = bias.view(m, 0, node);
    for_each_term(column / channels, [&](Index in, Index term) {
      value += double{x.view(m, r, in)} * weights.view(m, term, node);
    });
    return value;
  }

  void check() {
    if (precision == Precision::bfloat16) {
      // It holds these exactly, also once they are transformed.
      for (const View view : {x.view, weights.view, dy.view}) {
        for_each_value(view, [&](Index m, Index r, Index c) {
          view(m, r, c) = std::round(4 * view(m, r, c)) / 4;
        });
      }
    }
    const Sums outputs(y.view);
    const Sums to_input(dx.view);
    const Sums to_weights(weights.view);
    const Sums to_bias(bias.view);
    std::vector<double> group(sampler.nodes());
    for_each_value(y.view, [&](Index m, Index r, Index column) {
      for (int j = 0; j < sampler.nodes(); ++j) {
        group[j] = node_value(m, r, column, j);
        // Rounding may decide whether such a node is on, so it gets no gradient to pass.
        if (std::abs(group[j]) < 1e-3) dy.view(m, r, column) = 0;
      }
      for (int j = 0; j < sampler.nodes(); ++j) {
        const Index node = j * channels + column % channels;
        if (relu && group[j] <= 0) continue;
        outputs.view(m, r, column) += mask(m, r, column, j) * group[j];
        const double gradient = double{mask(m, r, column, j)} * dy.view(m, r, column);
        to_bias.view(m, 0, node) += gradient;
        for_each_term(column / channels, [&](Index in, Index term) {
          to_weights.view(m, term, node) += gradient * x.view(m, r, in);
          to_input.view(m, r, in) += gradient * weights.view(m, term, node);
        });
      }
    });
    run(Cpu(3));
    RC_ASSERT(matches(y.view, 4 * window.values(), outputs.view));
    RC_ASSERT(matches(bias_gradient.view, 4 * rows * area, to_bias.view));
    RC_ASSERT(matches(weight_gradient.view, 4 * rows * area, to_weights.view));
    RC_ASSERT(shared || matches(dx.view, 4 * nodes * window.size * window.size, to_input.view));
  }
};

template <class Masks>
void check_convolution(int cases, Masks sampler, Precision precision = Precision::float32) {
  check_property(cases, [=] { Trial<Masks>{sampler, precision}.check(); });
}

TEST_CASE("convolution and its gradients match plain loops", "[cpu]") {
  check_convolution(100, GroupMean{});
  check_convolution(30, ProbablyOut{.group = 2});
  check_convolution(30, SingleOut{.group = 3});
  check_convolution(30, ScaleOut{.group = 2});
}

TEST_CASE("in bfloat16 they match too, on values that it holds", "[cpu]") {
  check_convolution(100, GroupMean{}, Precision::bfloat16);
  check_convolution(30, ProbablyOut{.group = 2}, Precision::bfloat16);
}

TEST_CASE("on other values, bfloat16 is off by its rounding on any threads", "[cpu]") {
  for (const Index size : {3, 5}) {
    const auto on = [&](Precision precision, int threads) {
      Trial<GroupMean> trial{{}, precision, {{21, 19, 24}, size, 1, 1}, 40, 2, 9, false, false,
                             1,  1};
      trial.run(Cpu(threads));
      return trial;
    };
    const auto exact = on(Precision::float32, 1);
    const auto rounded = on(Precision::bfloat16, 1);
    const auto shared = on(Precision::bfloat16, 7);
    using T = Trial<GroupMean>;
    for (const auto result : {&T::y, &T::dx, &T::weight_gradient}) {
      double error = 0;
      double whole = 0;
      for_each_value((exact.*result).view, [&](Index m, Index r, Index c) {
        error += std::pow((rounded.*result).view(m, r, c) - (exact.*result).view(m, r, c), 2);
        whole += std::pow((exact.*result).view(m, r, c), 2);
      });
      CHECK(std::sqrt(error / whole) > 1e-3);
      CHECK(std::sqrt(error / whole) < 6e-3);
      CHECK(equal((rounded.*result).view, (shared.*result).view));
    }
  }
}

TEST_CASE("max pooling takes the first of the largest, which gets the gradient", "[cpu]") {
  check_property(200, [] {
    const Window window = pick_window(true);
    const Index channels = window.input.channels;
    const Values x(pick(1, 3), pick(1, 4), window.input.size(), pick_density());
    const auto pooled = [&] {
      return Values(x.view.members, x.view.rows, window.output(channels).size());
    };
    const Values y = pooled();
    const Values predicted = pooled();
    const Values choices = pooled();
    const Values dy = pooled();
    const Values dx(x.view.members, x.view.rows, x.view.cols);
    Cpu device(3);
    device.max_pool(window, x.view, y.view, choices.view);
    device.max_pool(window, x.view, predicted.view, View{});
    device.max_pool_gradient(window, choices.view, dy.view, dx.view);

    const Sums to_input(dx.view);
    for_each_value(y.view, [&](Index m, Index r, Index c) {
      Index best = -1;
      for_each_tap(window, c / channels, [&](Index pixel, Index) {
        const Index in = pixel * channels + c % channels;
        if (best < 0 || x.view(m, r, in) > x.view(m, r, best)) best = in;
      });
      RC_ASSERT(best >= 0 && y.view(m, r, c) == x.view(m, r, best));
      to_input.view(m, r, best) += dy.view(m, r, c);
    });
    RC_ASSERT(equal(predicted.view, y.view));
    RC_ASSERT(matches(dx.view, window.size * window.size, to_input.view));
  });
}

TEST_CASE("max pooling never hides a NaN", "[cpu]") {
  const Values x(1, 4, 4);
  const Values y(1, 4, 1);
  for (Index r = 0; r < 4; ++r) x.view(0, r, r) = std::numeric_limits<float>::quiet_NaN();
  Cpu(1).max_pool({{2, 2, 1}, 2}, x.view, y.view, View{});
  for (Index r = 0; r < 4; ++r) CHECK(std::isnan(y.view(0, r, 0)));
}

TEST_CASE("jitter mirrors, moves and fills with zeros", "[cpu]") {
  check_property(100, [] {
    const ImageShape image = pick_image();
    const Index shift = pick(0, std::min(image.height, image.width) - 1);
    const bool flips = pick(0, 1) == 1;
    const Values x(1, pick(1, 20), image.size());
    const Values y(1, x.view.rows, image.size(), 1, 1);
    Cpu(3).jitter(image, shift, flips, Stream(7), x.view, y.view);
    RC_ASSERT(matches(y.view, 0, [&](Index, Index r, Index c) {
      const Jitter move = Jitter::draw(shift, flips, mask_stream(Stream(7), 0, 0), r);
      const Index row = c / image.channels / image.width + move.down;
      const Index column = c / image.channels % image.width + move.right;
      if (row < 0 || column < 0 || row >= image.height || column >= image.width) return 0.0F;
      const Index pixel = row * image.width + (move.flip ? image.width - 1 - column : column);
      return x.view(0, r, pixel * image.channels + c % image.channels);
    }));
  });
}

TEST_CASE("every crop and flip is equally likely", "[cpu]") {
  constexpr Index expected = 400;
  std::array<double, std::size_t{9} * 9 * 2> counts{};
  for (Index i = 0; i < expected * std::ssize(counts); ++i) {
    const Jitter move = Jitter::draw(4, true, mask_stream(Stream(1), i / 128, 0), i % 128);
    ++counts.at(((move.down + 4) * 9 + move.right + 4) * 2 + (move.flip ? 1 : 0));
  }
  double chi_squared = 0;
  for (const double count : counts) chi_squared += std::pow(count - expected, 2) / expected;
  // With 161 degrees of freedom its deviation is 18.
  CHECK(std::abs(chi_squared - 161) < 3 * 18);
}

TEST_CASE("standardised rows have a mean of 0 and a deviation of 1, or are blank", "[cpu]") {
  check_property(100, [] {
    const Values x(pick(1, 3), pick(1, 9), pick_size(300), pick_density());
    const Values y(x.view.members, x.view.rows, x.view.cols, 1, 1);
    for_each_value(x.view, [&](Index m, Index r, Index c) { x.view(m, r, c) += 0.7F; });
    Cpu(3).standardise_rows(x.view, 1e-8F, y.view);
    RC_ASSERT(matches(y.view, 50, [&](Index m, Index r, Index c) {
      const auto mean_of = [&](const auto& term) {
        return sum_of(x.view.cols, term) / static_cast<double>(x.view.cols);
      };
      const double mean = mean_of([&](Index k) { return x.view(m, r, k); });
      const double variance = mean_of([&](Index k) { return std::pow(x.view(m, r, k) - mean, 2); });
      return (x.view(m, r, c) - mean) / std::sqrt(variance + 1e-8);
    }));
  });
}

}  // namespace
}  // namespace troupe::test::images_test
