// `Model::predict` with a workspace, on Fashion-MNIST's pixels as floats.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>

#include "images.hpp"
#include "troupe/io/export/onnx.hpp"
#include "troupe/troupe.hpp"

namespace troupe::bench::predict_benchmark {
namespace {

/// One row at a time goes round this many.
constexpr Index changing_rows = 1000;

/// A model is trained, since its hidden zeros and its gate's choices affect the time.
Model trained(const Network<Cpu>& network, Index rows) {
  const auto first = fashion().rows().begin();
  return fit(network, fashion().subset({first, first + rows}), Adam{.rate = 3e-3F},
             {.epochs = 1, .batch = 32, .validation = 0});
}

/// Leaves what benchmarks/peers/predict.py needs to do the same work.
void share_with_peers(const Model& model, const Matrix& x) {
  const char* name = std::getenv("TROUPE_BENCHMARK_EXPORTS");
  if (name == nullptr) return;
  const std::filesystem::path folder = name;
  const auto write = [&](const char* file, const Matrix& values) {
    write_atomically(folder / file,
                     {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
  };
  export_onnx(model, folder / "model.onnx");
  write("input", x);
  write("output", model.predict(x));
}

void time_predictions(benchmark::State& state, const Model& model, const Matrix& x, Index batch) {
  Workspace workspace;
  Matrix out(batch, model.outputs());
  model.predict(x.topRows(batch), out, workspace);
  Index first = 0;
  for ([[maybe_unused]] auto iteration : state) {
    model.predict(x.middleRows(first, batch), out, workspace);
    benchmark::ClobberMemory();
    first = first + batch == x.rows() ? 0 : first + batch;
  }
}

void add_model(const char* name, const Network<Cpu>& network, Index training_rows, Index large) {
  const auto model = std::make_shared<std::optional<Model>>();
  for (const Index batch : {Index{1}, large}) {
    auto time = [=, x = Matrix()](benchmark::State& state) mutable {
      if (!*model) *model = trained(network, training_rows);
      if (x.size() == 0) {
        const auto pixels = fashion().inputs().view().bytes;
        const Index rows = batch == 1 ? changing_rows : batch;
        x = Eigen::Map<const ByteMatrix>(pixels.data, rows, pixels.cols).cast<float>();
        share_with_peers(**model, x);
      }
      time_predictions(state, **model, x, batch);
    };
    benchmark::RegisterBenchmark(message("predict/", name, "/rows:", batch).c_str(), time)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

[[maybe_unused]] const bool predictions_registered = [] {
  const Sequential member{Dense{100}, Relu{}};
  add_model("plain", Sequential{Dense{128}, Relu{}, Dense{128}, Relu{}}, 27'000, 10'000);
  add_model("kwta", Ensemble{5, member, Kwta{}}, 27'000, 10'000);
  add_model("moe", Ensemble{5, member, GatedArgmax{}}, 27'000, 10'000);
  add_model("cnn", cnn(0.25), 3200, 1000);
  return true;
}();

}  // namespace
}  // namespace troupe::bench::predict_benchmark
