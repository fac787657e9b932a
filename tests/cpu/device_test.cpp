// The CPU's other kernels, against plain loops.

#include "troupe/cpu/device.hpp"

#include <atomic>
#include <thread>
#include <vector>

#include "support/values.hpp"
#include "troupe/samplers/probably_out.hpp"
#include "troupe/samplers/scale_out.hpp"
#include "troupe/samplers/single_out.hpp"

namespace troupe::test::device_test {
namespace {

Values pick_values(Index most_cols) { return {pick(1, 3), pick_size(130), pick_size(most_cols)}; }

Values like(ConstView view, std::uint64_t seed = 5) {
  return {view.members, view.rows, view.cols, 1, seed};
}

TEST_CASE("the bias gradient goes back through a ReLU and sums rows", "[cpu]") {
  check_property(60, [] {
    const Values y = pick_values(300);
    const Values before = like(y.view);
    const Values dy = like(y.view);
    const Values sums(y.view.members, 1, y.view.cols);
    const bool relu = pick(0, 1) == 1;
    Cpu(3).bias_gradient(relu ? y.view : View{}, dy.view, sums.view);
    RC_ASSERT(matches(dy.view, 0, [&](Index m, Index r, Index c) {
      return !relu || y.view(m, r, c) > 0 ? before.view(m, r, c) : 0;
    }));
    RC_ASSERT(matches(sums.view, dy.view.rows, [&](Index m, Index, Index c) {
      return sum_of(dy.view.rows, [&](Index r) { return dy.view(m, r, c); });
    }));
  });
}

TEST_CASE("softmax matches its definition", "[cpu]") {
  check_property(60, [] {
    const Values x = pick_values(110);
    const Values y = like(x.view);
    Cpu(3).softmax(x.view, y.view);
    RC_ASSERT(matches(y.view, 0, [&](Index m, Index r, Index c) {
      return 1 / sum_of(x.view.cols,
                        [&](Index k) { return std::exp(x.view(m, r, k) - x.view(m, r, c)); });
    }));
  });
}

template <class Masks>
void check_sampling(Masks sampler) {
  check_property(20, [=] {
    const Values y = pick_values(140);
    const Index width = y.view.cols;
    const Values nodes(y.view.members, y.view.rows, width * sampler.nodes());
    const Stream stream(7);
    const auto mask = [&](Index m, Index r, Index node) {
      const auto position = static_cast<std::uint32_t>(r * width + node % width);
      return sampler.mask(
          Draws<float>{mask_stream(stream, 0, m), position, normal_quantiles().data()},
          static_cast<int>(node / width));
    };
    Cpu cpu(3);
    cpu.sample(sampler, stream, nodes.view, y.view);
    RC_ASSERT(matches(y.view, sampler.nodes(), [&](Index m, Index r, Index c) {
      return sum_of(sampler.nodes(), [&](Index j) {
        return mask(m, r, j * width + c) * nodes.view(m, r, j * width + c);
      });
    }));
    cpu.sample_gradient(sampler, stream, y.view, nodes.view);
    RC_ASSERT(matches(nodes.view, 0, [&](Index m, Index r, Index c) {
      return mask(m, r, c) * y.view(m, r, c % width);
    }));
  });
}

TEST_CASE("vectors draw the masks that single lanes do", "[cpu]") {
  check_sampling(ProbablyOut{3, 0.4});
  check_sampling(SingleOut{5});
  check_sampling(ScaleOut{2, 0.7});
}

TEST_CASE("groups are summed and averaged, whole or in panels", "[cpu]") {
  check_property(60, [] {
    const Values sums = pick_values(110);
    const Index width = sums.view.cols;
    const Index group = pick(1, 5);
    const Values start(sums.view.members, sums.view.rows, width * group);
    const Index panel = Cpu::panel_cols(pick(1, 400), start.view.members * start.view.cols, 1);
    const Index stride = start.view.stride + panel;
    const Buffer memory(start.view.rows * stride * Index{sizeof(float)});
    const Panels nodes(side_by_side(memory.as<float>(), start.view.members, start.view.rows,
                                    start.view.cols, stride),
                       panel);
    const auto mean = [&](Index m, Index r, Index c) {
      return sum_of(group, [&](Index j) { return start.view(m, r, j * width + c % width); }) /
             static_cast<double>(group);
    };
    Cpu cpu(3);
    Cpu::upload(start.view, nodes);
    cpu.sum_groups(nodes, 1 / static_cast<float>(group), sums.view);
    RC_ASSERT(matches(sums.view, group, mean));
    cpu.average_groups(nodes, group);
    RC_ASSERT(matches(snapshot(cpu, nodes).view(), group, mean));
  });
}

TEST_CASE("a team does each item once, also when several threads share the pool", "[cpu]") {
  std::atomic<int> wrong = 0;
  const auto work = [&](int threads) {
    cpu::Team team(threads);
    for (Index items = 0; items < 200; ++items) {
      std::vector<int> visits(items);
      team.split({items, cpu::Team::worth_all}, [&](cpu::Share share) {
        for (Index i = share.begin; i < share.end; ++i) ++visits[i];
      });
      if (std::count(visits.begin(), visits.end(), 1) != items) ++wrong;
    }
  };
  std::vector<std::jthread> callers;
  for (const int threads : {2, 3, 7}) callers.emplace_back(work, threads);
  callers.clear();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace troupe::test::device_test
