#include "rows.hpp"

#include <memory>

#include "files.hpp"
#include "output.hpp"
#include "troupe/analysis/metrics.hpp"
#include "troupe/io/csv/encoded_reader.hpp"

namespace troupe::cli {
namespace {

/// Adds rows at the bottom. Row-major storage grows in place.
template <class RowMajor>
void append(RowMajor& all, const RowMajor& block) {
  all.conservativeResize(all.rows() + block.rows(), block.cols());
  all.bottomRows(block.rows()) = block;
}

}  // namespace

Rows open_table(const ModelParts& model, const std::string& path, const TableFormat& format,
                Labels labels) {
  InputFile file(path);
  if (is_array(file)) fail(path, "is an array; expected a table, as the model was trained on one");
  using Targets = EncodedReader::Targets;
  const auto reader = std::make_shared<EncodedReader>(
      model, std::move(file), labels == Labels::needed ? Targets::needed : Targets::ignored,
      format);
  return [=](const auto& visit) {
    std::vector<double> targets;
    for (auto block = reader->next(); block.x.rows() > 0; block = reader->next()) {
      visit({.floats = view_of(block.x)});
      targets.insert(targets.end(), block.targets.begin(), block.targets.end());
    }
    for (const std::string& text : reader->notices()) notice_once(text);
    if (labels == Labels::needed && targets.empty()) fail(path, "has no rows with a target");
    return Truth{{path, MatrixOf<double>::Map(targets.data(), std::ssize(targets), 1)},
                 reader->unseen_labels()};
  };
}

Rows rows_of(LabelledArrays arrays, Shape input, Task task, Index outputs) {
  arrays.samples.expect_shape(input);
  if (const TargetArray& targets = arrays.targets; targets.values.size() > 0) {
    const Index found = task == Task::regression ? targets.quantities().cols() : outputs;
    if (task == Task::classification) targets.labels();
    if (found != outputs)
      fail(targets.name, "has ", found, " targets in a row; expected ", outputs);
  }
  const Index block = block_rows(std::max(input.width, outputs));
  return [block, kept = std::make_shared<LabelledArrays>(std::move(arrays))](const auto& visit) {
    const SampleView x = kept->samples.inputs.view();
    for (Index first = 0; first < x.rows(); first += block) {
      const Index count = std::min(block, x.rows() - first);
      visit(x.floats ? SampleView{.floats = x.floats.middle_rows(first, count)}
                     : SampleView{.bytes = x.bytes.middle_rows(first, count)});
    }
    return Truth{kept->targets};
  };
}

Rows open_rows(const Model& model, const Options& options, Labels labels) {
  const DataOptions& data = options.data;
  if (model.parts().table) {
    if (data.labels) fail("--labels", "does not apply to a table, which holds its own labels");
    return open_table(model.parts(), data.path, options.read.format, labels);
  }
  if (options.read.format != TableFormat{}) {
    fail(options.model, "was trained on arrays, so the options for tables do not apply");
  }
  const auto checked = [model](LabelledArrays arrays) {
    return rows_of(std::move(arrays), model.input(), model.task(), model.outputs());
  };
  if (labels == Labels::needed) return checked(read_labelled(test_files(data, "--labels")));
  const Index rows = block_rows(std::max(model.features(), model.outputs()));
  return [=, path = data.path](const auto& visit) {
    read_unlabelled(path, rows, [&](SampleArray block) { checked({std::move(block), {}})(visit); });
    return Truth{};
  };
}

Rows rows_of(const Dataset& data) {
  return [data](const auto& visit) {
    const Index block = block_rows(data.features());
    for (Index first = 0; first < data.size(); first += block) {
      Matrix x(std::min(block, data.size() - first), data.features());
      cpu::gather(data.inputs().view(), std::span(data.rows()).subspan(first, x.rows()), 1,
                  view_of(x));
      visit({.floats = view_of(x)});
    }
    return Truth{{"the rows held out", targets_of(data)}};
  };
}

Truth for_each_block(const Rows& rows, const std::function<void(SampleView)>& visit) {
  Index first = 0;
  try {
    return rows([&](SampleView x) { visit(x), first += x.rows(); });
  } catch (const Overflow& error) {
    throw Overflow(first + error.row);
  }
}

void warn_of_unseen(const std::map<int, Index>& unseen, const std::map<int, std::string>& names) {
  if (unseen.empty()) return;
  constexpr std::size_t most_named = 10;
  Index total = 0;
  std::vector<std::string> first_few;
  for (const auto& [label, rows] : unseen) {
    total += rows;
    if (first_few.size() == most_named) continue;
    first_few.push_back(names.contains(label) ? cells::quote(names.at(label)) : message(label));
  }
  notice_once(message("warning: the model never saw the label of ", total, " test rows (",
                      joined(first_few, ", "), unseen.size() > most_named ? ", ..." : "",
                      "); they count as errors"));
}

Problem problem_of(const Dataset& training, const Rows& test) {
  Problem problem{training, {}, {}};
  const auto keep = [&](SampleView x) {
    Matrix block(x.rows(), x.cols());
    std::vector<int> rows(x.rows());
    std::iota(rows.begin(), rows.end(), 0);
    cpu::gather(x, rows, 1, view_of(block));
    append(problem.test_inputs, block);
  };
  const Truth truth = test(keep);
  problem.test_targets = truth.targets.values;
  if (training.task() == Task::regression) return problem;
  std::map<int, Index> unseen;
  for (const int label : truth.targets.labels()) {
    if (!std::ranges::binary_search(training.labels(), label)) ++unseen[label];
  }
  warn_of_unseen(unseen, truth.unseen_names);
  return problem;
}

Results run_on(const Rows& rows, const Model& model, const Device& device, Members members) {
  Results results;
  if (members != Members::skipped) results.members.resize(model.members());
  std::vector<int> experts;
  results.truth = for_each_block(rows, [&](SampleView x) {
    if (members == Members::skipped) {
      append(results.predicted, device.predict(model, x));
    } else {
      const auto [predicted, outputs] = device.predict_with_members(model, x);
      append(results.predicted, predicted);
      for (std::size_t m = 0; m < outputs.size(); ++m) append(results.members[m], outputs[m]);
    }
    if (members == Members::with_pictures && model.parts().image) {
      append(results.pictures, report::pictures_of(x));
    }
    if (!model.has_gate()) return;
    for (const int expert : device.experts(model, x)) experts.push_back(expert);
  });
  if (model.has_gate()) {
    results.expert_shares =
        expert_shares(Eigen::VectorXi::Map(experts.data(), std::ssize(experts)), model.members());
  }
  return results;
}

}  // namespace troupe::cli
