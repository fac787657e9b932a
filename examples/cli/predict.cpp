// troupe predict

#include <atomic>
#include <charconv>
#include <new>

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

/// The most that a number and its comma take: -1.2345678901234567e-308,
constexpr Index cell_bytes = 25;

/// Writes the shortest text that reads back as each number of a row, and a comma after each.
char* write_cells(char* to, const Matrix& values, Index row, const Origins& origins = {}) {
  for (Index c = 0; c < values.cols(); ++c) {
    const float value = values(row, c);
    const bool moved = !origins.empty() && origins[c] != 0;
    to = (moved ? std::to_chars(to, to + cell_bytes, origins[c] + value)
                : std::to_chars(to, to + cell_bytes, value))
             .ptr;
    *to++ = ',';
  }
  return to;
}

class Printer {
 public:
  Printer(const Model& model, const Copied& copied, int threads)
      : origins_(model.parts().output_origins), copied_(copied), team_(threads) {
    for (const std::string& name : label_names(model))
      labels_.push_back(csv::text_cell(name) + ',');
    for (const std::string& name : copied.columns) waiting_ += csv::text_cell(name) + ',';
    waiting_ += header(model);
  }

  /// The header waits for the first block, so that input that fails at once prints nothing.
  void print_header() { print(std::exchange(waiting_, {})); }

  /// Finding the digits takes as long as a small model does, so each thread takes some rows.
  void print_block(const Matrix& predicted, const Matrix& spread) {
    print_header();
    std::vector<std::string> texts(team_.threads());
    std::atomic<bool> out_of_memory = false;
    team_.split({predicted.rows(), 100 * predicted.size()}, [&](cpu::Share share) {
      try {
        texts[share.number] = lines_of(predicted, spread, share);
      } catch (const std::bad_alloc&) {
        out_of_memory = true;
      }
    });
    if (out_of_memory) throw std::bad_alloc();
    for (const std::string& text : texts) print(text);
  }

 private:
  std::string lines_of(const Matrix& predicted, const Matrix& spread, cpu::Share share) const {
    const std::size_t copies = copied_.columns.size();
    std::string text;
    std::string numbers(cell_bytes * (predicted.cols() + spread.cols()), '\0');
    for (Index row = share.begin; row < share.end; ++row) {
      for (std::size_t c = 0; c < copies; ++c)
        text += csv::text_cell(copied_.cells[row * copies + c]) + ',';
      if (!labels_.empty()) text += labels_[first_largest(&predicted(row, 0), std::ssize(labels_))];
      text.append(numbers.data(),
                  write_cells(write_cells(numbers.data(), predicted, row, origins_), spread, row));
      text.back() = '\n';
    }
    return text;
  }

  const Origins& origins_;
  const Copied& copied_;
  cpu::Team team_;
  std::vector<std::string> labels_;
  std::string waiting_;
};

}  // namespace

void predict(const Options& options) {
  const AnyPredictor device = open_predictor(options.device);
  const Model model = load_model(options.model);
  Copied copied{options.copy};
  const Rows rows = open_rows(model, options.data, Labels::ignored, options.read.format, &copied);
  Printer printer(model, copied, options.device.threads);
  const auto print_block = [&](const Matrix& predicted, const Matrix& spread) {
    printer.print_block(predicted, spread);
  };
  std::ranges::for_each(predict_blocks(model, rows, device, print_block), notice<std::string>);
  printer.print_header();
}

}  // namespace troupe::cli
