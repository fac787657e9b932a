// troupe predict

#include <charconv>

#include "device.hpp"
#include "files.hpp"
#include "output.hpp"
#include "troupe/analysis/results.hpp"
#include "troupe/io/csv/write_cell.hpp"
#include "troupe/io/rows.hpp"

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

/// The most that a float and its comma take: -1.23456789e-38,
constexpr Index cell_bytes = 16;

/// Writes the shortest text that reads back as each number of a row, and a comma after each.
char* write_cells(char* to, const Matrix& values, Index row) {
  for (Index c = 0; c < values.cols(); ++c) {
    to = std::to_chars(to, to + cell_bytes, values(row, c)).ptr;
    *to++ = ',';
  }
  return to;
}

/// Finding the digits takes as long as a small model does, so each thread takes some rows.
void print_rows(cpu::Team& team, const std::vector<std::string>& labels, const Matrix& predicted,
                const Matrix& spread) {
  const auto label = [&](Index row) {
    if (labels.empty()) return std::string_view();
    const float* first = &predicted(row, 0);
    return std::string_view(labels[first_largest(first, std::ssize(labels))]);
  };
  std::vector<Index> starts{0};
  for (Index row = 0; row < predicted.rows(); ++row) {
    const Index most = std::ssize(label(row)) + cell_bytes * (predicted.cols() + spread.cols());
    starts.push_back(starts.back() + most);
  }
  std::string room(starts.back(), '\0');
  std::vector<std::string_view> texts(team.threads());
  team.split({predicted.rows(), 100 * predicted.size()}, [&](cpu::Share share) {
    char* const first = room.data() + starts[share.begin];
    char* to = first;
    for (Index row = share.begin; row < share.end; ++row) {
      to = std::ranges::copy(label(row), to).out;
      to = write_cells(write_cells(to, predicted, row), spread, row);
      to[-1] = '\n';
    }
    texts[share.number] = {first, to};
  });
  for (const std::string_view text : texts) {
    if (!text.empty()) print(text);
  }
}

}  // namespace

void predict(const Options& options) {
  const AnyPredictor device = open_predictor(options.device);
  const Model model = load_model(options.model);
  std::vector<std::string> labels;
  for (const std::string& name : label_names(model)) labels.push_back(csv::text_cell(name) + ',');
  // The header waits for the first block, so that input that fails at once prints nothing.
  std::string waiting = header(model);
  cpu::Team team(options.device.threads);
  const auto print_block = [&](const Matrix& predicted, const Matrix& spread) {
    print(std::exchange(waiting, {}));
    print_rows(team, labels, predicted, spread);
  };
  const Rows rows = open_rows(model, options.data, Labels::ignored, options.read.format);
  std::ranges::for_each(predict_blocks(model, rows, device, print_block), notice<std::string>);
  print(waiting);
}

}  // namespace troupe::cli
