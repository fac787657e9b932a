// A layer, a combiner and a sampler from outside the library's headers.

#include <unistd.h>

#include <filesystem>
#include <string_view>

#include "support/catch.hpp"
#include "support/images.hpp"
#include "troupe/gradient_check.hpp"
#include "troupe/io/model_file.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

void for_each_value(ConstView view, const auto& body) {
  for (Index m = 0; m < view.members; ++m) {
    for (Index r = 0; r < view.rows; ++r) {
      for (Index c = 0; c < view.cols; ++c) body(m, r, c);
    }
  }
}

void clear(View view) {
  for_each_value(view, [&](Index m, Index r, Index c) { view(m, r, c) = 0; });
}

/// A ReLU with a learned slope below `knee`, for each member and column.
struct Prelu {
  static constexpr std::string_view name = "prelu";

  float knee = 0;

  void settings(auto&& visit) { visit("knee", knee); }

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 1);
    const Shape output{input.members == 1 ? tensors[0].members : input.members, input.width};
    expect_tensor(name, "slopes", tensors[0], output.members, 1, output.width);
    return output;
  }

  void apply(Cpu&, Tensors tensors, ConstView x, View y) const {
    for_each_value(y, [&](Index m, Index r, Index c) {
      const float above = x(m, r, c) - knee;
      y(m, r, c) = above > 0 ? above : tensors[0](m, 0, c) * above;
    });
  }

  struct Trainable {
    Shape shape;
    float knee;
    Parameter slopes;

    void forward(Pass<Cpu>& pass, ConstView x, View y) const {
      const ConstView tensor = slopes.value;
      Prelu{knee}.apply(pass.device, {&tensor, 1}, x, y);
    }

    void backward(Pass<Cpu>&, ConstView x, ConstView, ConstView dy, View dx) const {
      clear(slopes.gradient);
      for_each_value(dy, [&](Index m, Index r, Index c) {
        const float above = x(m, r, c) - knee;
        if (above <= 0) slopes.gradient(m, 0, c) += above * dy(m, r, c);
        if (dx) dx(m, r, c) = (above > 0 ? 1 : slopes.value(m, 0, c)) * dy(m, r, c);
      });
    }

    void fold(Cpu& device, Operations& out) const {
      out.push_back(Operation(Prelu{knee}, {snapshot(device, slopes.value)}));
    }
  };

  Trainable build(Builder<Cpu>& builder, Shape input) const {
    return {{builder.members(), input.width},
            knee,
            builder.parameter(1, input.width, {.range = 0.1F, .centre = 0.25F})};
  }
};

/// The sum of the members' outputs, each times a learned vote.
struct Vote {
  static constexpr std::string_view name = "vote";

  static Shape shape(Shape input, Tensors tensors) {
    expect_tensors(name, tensors, 1);
    expect_tensor(name, "votes", tensors[0], 1, 1, input.members);
    return {1, input.width};
  }

  static void apply(Cpu&, Tensors tensors, ConstView f, View sum) {
    clear(sum);
    for_each_value(
        f, [&](Index m, Index r, Index c) { sum(0, r, c) += tensors[0](0, 0, m) * f(m, r, c); });
  }

  struct Trainable {
    Parameter votes;
    View sum;
    View gradient;

    void train(Pass<Cpu>& pass, ConstView, ConstView f, View df) const {
      const ConstView tensor = votes.value;
      apply(pass.device, {&tensor, 1}, f, pass(sum));
      pass.loss(pass(sum), pass(gradient));
      clear(votes.gradient);
      for_each_value(f, [&](Index m, Index r, Index c) {
        votes.gradient(0, 0, m) += gradient(0, r, c) * f(m, r, c);
        df(m, r, c) = gradient(0, r, c) * votes.value(0, 0, m);
      });
    }

    void fold(Cpu& device, Combination& out) const {
      out.head.push_back(Operation(Vote{}, {snapshot(device, votes.value)}));
      out.add_softmax();
    }
  };

  static Trainable build(Builder<Cpu>& builder, const Members<Cpu>& members) {
    const Shape one{1, members.output.width};
    return {builder.parameter(1, members.output.members, {.range = 0.1F, .centre = 0.5F}),
            builder.batch(one), builder.batch(one)};
  }
};

/// Each of three nodes is scaled by its own uniform draw.
struct Fade {
  static int nodes() { return 3; }
  static float mean() { return 0.5F; }
  static auto mask(const auto& draws, int node) { return draws.uniform(node); }
};

auto member(Index width) {
  return Sequential{Prelu{}, Bagged{Dense{width}, Fade{}}, Dense{width}, Prelu{0.1F}};
}

}  // namespace

TEST_CASE("Your own policies pass the gradient test") {
  Named<AnyCombiner> all = combiners();
  all.emplace_back("Vote", Vote{});
  for (const auto& [name, combiner] : all) {
    const std::string fault = gradient_fault(Ensemble{3, member(4), combiner});
    CAPTURE(name, fault);
    CHECK(fault.empty());
  }
}

TEST_CASE("Your own policies train, predict, save and reload") {
  const AnyCombiner combiner = GENERATE(AnyCombiner(Vote{}), GatedArgmax{});
  const Dataset data = clouds(400, 6, 4, 5);
  const Model model = fit(Ensemble{3, member(12), combiner}, data, Adam{.rate = 0.01F});
  CHECK(score(model, data).accuracy > 0.97);

  const auto path = std::filesystem::temp_directory_path() / message("troupe-own-", getpid());
  save(model, path);
  const Model reloaded = load<Prelu, Vote>(path);
  CHECK_THROWS_WITH(load<Vote>(path), says("prelu"));
  std::filesystem::remove(path);
  CHECK(same_bits(reloaded, model));
  CHECK(same_bits(reloaded.predict(inputs(data)), model.predict(inputs(data))));
}
