// troupe predict

#include <array>
#include <charconv>

#include "files.hpp"
#include "output.hpp"
#include "rows.hpp"
#include "troupe/analysis/disagreement.hpp"
#include "troupe/io/table/write_cell.hpp"

namespace troupe::cli {
namespace {

std::string header(const Model& model) {
  std::string names = "prediction";
  const auto add_further = [&](const char* name) {
    for (Index output = 2; output <= model.outputs() && model.labels().empty(); ++output) {
      names += message(',', name, '_', output);
    }
  };
  add_further("prediction");
  for (Index c = 0; c < std::ssize(model.labels()); ++c) {
    names += ',' + csv::text_cell("probability_" + model.label_name(c));
  }
  if (members_can_disagree(model)) {
    names += ",spread";
    add_further("spread");
  }
  return names + '\n';
}

/// Adds the shortest text that reads back as each number of a row, and a comma after each.
void append_cells(std::string& text, const Matrix& values, Index row) {
  std::array<char, 32> digits{};
  for (Index c = 0; c < values.cols(); ++c) {
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), values(row, c)).ptr);
    text += ',';
  }
}

std::string csv_rows(const std::vector<std::string>& labels, const Matrix& predicted,
                     const Matrix& spread) {
  std::string text;
  for (Index row = 0; row < predicted.rows(); ++row) {
    const float* first = &predicted(row, 0);
    if (!labels.empty()) text += labels[std::max_element(first, first + labels.size()) - first];
    append_cells(text, predicted, row);
    append_cells(text, spread, row);
    text.back() = '\n';
  }
  return text;
}

}  // namespace

void predict(const Options& options) {
  const Device device(options.device);
  const Model model = load_model(options.model);
  std::vector<std::string> labels;
  for (const std::string& name : label_names(model)) labels.push_back(csv::text_cell(name) + ',');
  // The header waits for the first block, so that input that fails at once prints nothing.
  std::string waiting = header(model);
  for_each_block(open_rows(model, options, Labels::ignored), [&](SampleView x) {
    const Matrix spread = members_can_disagree(model)
                              ? disagreement(model.task(), device.member_outputs(model, x))
                              : Matrix();
    print(std::exchange(waiting, {}) + csv_rows(labels, device.predict(model, x), spread));
  });
  print(waiting);
}

}  // namespace troupe::cli
