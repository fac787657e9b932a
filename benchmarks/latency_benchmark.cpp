// One row at a time through small networks, on one thread: a baseline on Eigen's fixed-size types,
// the exported header, and `Model::predict` with a workspace and without.

#include <benchmark/benchmark.h>

#include <memory>
#include <utility>

#include "latency_model.hpp"

namespace troupe::bench::latency_benchmark {
namespace {

constexpr Index changing_rows = 1024;

template <int Size>
using Column = Eigen::Matrix<float, Size, 1>;

/// A layer as libraries for real-time inference have it: all sizes are known to the compiler.
template <int Inputs, int Outputs>
struct FixedLayer {
  Eigen::Matrix<float, Outputs, Inputs> weights;
  Column<Outputs> bias;

  explicit FixedLayer(const Operation& affine) {
    for (int j = 0; j < Outputs; ++j) {
      for (int i = 0; i < Inputs; ++i) weights(j, i) = affine.tensors()[0].view()(0, i, j);
      bias[j] = affine.tensors()[1].view()(0, 0, j);
    }
  }

  template <class In, class Out>
  void apply(const In& x, Out&& y) const {
    y.noalias() = weights * x;
    y += bias;
  }

  template <class In>
  void apply_with_relu(const In& x, Column<Outputs>& y) const {
    y.noalias() = weights * x;
    y = (y + bias).cwiseMax(0.0F);
  }
};

template <LatencySizes sizes>
class FixedNetwork {
 public:
  explicit FixedNetwork(const Operations& layers)
      : first_(layers[0]), second_(layers[1]), last_(layers[2]) {}

  void predict(const float* input, float* output) {
    first_.apply_with_relu(Column<sizes.inputs>::Map(input), lower_);
    second_.apply_with_relu(lower_, upper_);
    last_.apply(upper_, Column<sizes.outputs>::Map(output));
  }

 private:
  FixedLayer<sizes.inputs, sizes.hidden> first_;
  FixedLayer<sizes.hidden, sizes.hidden> second_;
  FixedLayer<sizes.hidden, sizes.outputs> last_;
  Column<sizes.hidden> lower_, upper_;
};

/// Times `predict(row, out)`, which must agree with the model.
template <class Predict>
void time_rows(benchmark::State& state, const Model& model, const Predict& predict) {
  const Matrix x = normal(changing_rows, model.features());
  const Matrix expected = model.predict(x);
  Matrix out(1, model.outputs());
  for (Index row = 0; row < changing_rows; ++row) {
    predict(x.row(row), out);
    if ((out - expected.row(row)).norm() < 1e-4F) continue;
    return state.SkipWithError("its outputs are not the model's");
  }
  for (std::size_t call = 0; [[maybe_unused]] auto iteration : state) {
    predict(x.row(static_cast<Index>(call++ % changing_rows)), out);
    benchmark::DoNotOptimize(out.data());
    benchmark::ClobberMemory();
  }
}

template <std::size_t number>
void time_eigen(benchmark::State& state, std::size_t) {
  const Model model = latency_model(latency_sizes[number]);
  const auto network = std::make_unique<FixedNetwork<latency_sizes[number]>>(model.parts().members);
  time_rows(state, model, [&](auto x, Matrix& out) { network->predict(x.data(), out.data()); });
}

void time_header(benchmark::State& state, std::size_t number) {
  const auto predict = exported_networks.at(number);
  time_rows(state, latency_model(latency_sizes.at(number)),
            [=](auto x, Matrix& out) { predict(x.data(), out.data()); });
}

void time_workspace(benchmark::State& state, std::size_t number) {
  const Model model = latency_model(latency_sizes.at(number));
  Workspace workspace{Cpu(1)};
  time_rows(state, model, [&](auto x, Matrix& out) { model.predict(x, out, workspace); });
}

void time_plain(benchmark::State& state, std::size_t number) {
  const Model model = latency_model(latency_sizes.at(number));
  time_rows(state, model, [&](auto x, Matrix& out) { out = model.predict(x); });
}

void add_network(std::size_t number, void (*eigen)(benchmark::State&, std::size_t)) {
  const auto [inputs, hidden, outputs] = latency_sizes.at(number);
  const std::string name = message("latency/", inputs, '-', hidden, '-', hidden, '-', outputs, '/');
  for (const auto& [way, time] : {std::pair{"eigen", eigen},
                                  {"header", time_header},
                                  {"workspace", time_workspace},
                                  {"plain", time_plain}}) {
    benchmark::RegisterBenchmark((name + way).c_str(), time, number)->UseRealTime();
  }
}

[[maybe_unused]] const bool networks_registered = []<std::size_t... I>(std::index_sequence<I...>) {
  (add_network(I, time_eigen<I>), ...);
  return true;
}
(std::make_index_sequence<latency_sizes.size()>{});

}  // namespace
}  // namespace troupe::bench::latency_benchmark
