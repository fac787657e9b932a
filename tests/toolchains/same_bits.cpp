// Trains with each built-in policy in both precisions, and prints a mark of each model's bits.
// instruction_sets.sh compares the marks. Its argument is the number of threads.

#include <iostream>

#include "troupe/core/fingerprint.hpp"
#include "troupe/troupe.hpp"

using namespace troupe;

namespace {

int threads = 0;

Matrix noise(Index rows, Index cols) {
  Matrix x(rows, cols);
  Draws<float> draws{Stream(1).fork(cols), 0, normal_quantiles().data()};
  for (Index i = 0; i < x.size(); ++i, ++draws.position) x.data()[i] = draws.normal();
  return x;
}

void train(const char* name, const Network<Cpu>& network, const Dataset& data, const Matrix& x,
           const AnyOptimizer& optimizer, FitOptions options = {}) {
  options.epochs = 2, options.batch = 37;
  for (const Precision precision : {Precision::float32, Precision::bfloat16}) {
    options.precision = precision;
    const Model model = fit(network, data, optimizer, options, Cpu(threads));
    std::uint64_t mark = fingerprint("");
    const auto add = [&](const float* values, Index count) {
      mark = fingerprint({reinterpret_cast<const char*>(values), count * sizeof(float)}, mark);
    };
    for (const auto& [list, operations] : operation_lists) {
      for (const Operation& operation : model.parts().*operations) {
        for (const Tensor& tensor : operation.tensors()) {
          const ConstView values = tensor.view().joined();
          for (Index r = 0; r < values.rows; ++r) add(values.row(0, r), values.cols);
        }
      }
    }
    const Matrix predicted = model.predict(x);
    add(predicted.data(), predicted.size());
    add(model.predict(x.row(0)).data(), predicted.cols());
    std::cout << name << ' ' << std::hex << mark << '\n';
  }
}

template <class Combiner>
Network<Cpu> ensemble(std::vector<AnyLayer> layers, Combiner combiner) {
  return Ensemble{3, Sequential{std::move(layers)}, AnyCombiner(combiner)};
}

}  // namespace

int main(int, char** arguments) {
  threads = std::stoi(arguments[1]);
  const ImageShape image{12, 13, 3};
  const Matrix x = noise(150, image.size());
  Eigen::VectorXi labels(x.rows());
  for (int i = 0; i < labels.size(); ++i) labels[i] = i % 21;
  const Dataset classes = classification(x, labels);
  const Dataset amounts = regression(x, noise(x.rows(), 19).cwiseAbs());
  const Dataset pictures = classification(images(x, image), labels);
  const Sgd sgd{.rate = 0.01F, .weight_decay = 0.01F};
  const Adam adam{.weight_decay = 0.01F};

  train("kwta", ensemble({Dense{100}, Relu{}, Dropout{0.2F}}, Kwta{}), classes, x, sgd);
  train("clip", ensemble({Dense{90}, KWinners{0.3}}, GatedArgmax{}), classes, x, adam,
        {.clip = 0.1F, .label_smoothing = 0.1F});
  const Residual block{LayerNorm{}, Dense{70}, Gelu{}, Dense{43}};
  const Network<Cpu> smooth = ensemble({Dense{43}, block, Silu{}}, Average{});
  for (const Loss& loss : {Loss(Squared{}), Loss(Huber{}), Loss(Poisson{})}) {
    train("smooth", smooth, amounts, x, adam, {.loss = loss});
  }
  train("bagged",
        ensemble({Bagged{Dense{33}, ScaleOut{}}, Bagged{Dense{20}, SingleOut{3}}}, Independent{}),
        classes, x, adam);
  train("images",
        ensemble({StandardiseImage{}, Sequential{Conv{20}, Relu{}}, MaxPool{},
                  Bagged{Conv{27}, ProbablyOut{2}}, GlobalAveragePool{}},
                 Independent{}),
        pictures, x, adam);
}
