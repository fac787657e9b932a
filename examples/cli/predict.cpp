// troupe predict

#include <array>
#include <charconv>

#include "device.hpp"
#include "files.hpp"
#include "output.hpp"

namespace troupe::cli {
namespace {

std::string header(const Model& model) {
  if (model.task() == Task::classification) {
    return "prediction,probability_" + joined(model.labels(), ",probability_");
  }
  std::string names = "prediction";
  for (Index output = 2; output <= model.outputs(); ++output) {
    names += message(",prediction_", output);
  }
  return names;
}

/// Adds the shortest text that reads back as the same number, and a comma.
template <class Number>
void append_cell(std::string& text, Number number) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  text.append(digits.data(), end) += ',';
}

std::string csv_rows(const Model& model, const Matrix& predicted) {
  const bool classes = model.task() == Task::classification;
  const Eigen::VectorXi labels = classes ? model.labels_of(predicted) : Eigen::VectorXi();
  std::string text;
  for (Index row = 0; row < predicted.rows(); ++row) {
    if (classes) append_cell(text, labels[row]);
    for (Index c = 0; c < predicted.cols(); ++c) append_cell(text, predicted(row, c));
    text.back() = '\n';
  }
  return text;
}

SampleView middle_rows(SampleView x, Index first, Index count) {
  if (x.floats) return {.floats = x.floats.middle_rows(first, count)};
  return {.bytes = x.bytes.middle_rows(first, count)};
}

}  // namespace

void predict(const Options& options) {
  const Device device(options.device);
  const Model model = load_model(options.model);
  const SampleArray samples = read_unlabelled(options.data.path);
  expect_features(samples, model.features());

  print(header(model) + '\n');
  const Index block = divide_up(1 << 20, model.outputs());
  for (Index first = 0; first < samples.rows(); first += block) {
    const Index count = std::min(block, samples.rows() - first);
    print(csv_rows(model, device.predict(model, middle_rows(samples.inputs.view(), first, count))));
  }
}

}  // namespace troupe::cli
