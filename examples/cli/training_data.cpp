#include "training_data.hpp"

#include <array>
#include <filesystem>
#include <memory>

#include "files.hpp"
#include "recipe_options.hpp"
#include "troupe/data/class_weights.hpp"
#include "troupe/io/checksum.hpp"
#include "troupe/io/csv/encoded_reader.hpp"
#include "troupe/io/csv/read_table.hpp"
#include "troupe/train/fit_table.hpp"

namespace troupe::cli {
namespace {

std::optional<Task> given_task(const Options& options) {
  if (!options.task) return {};
  return options.task == "regression" ? Task::regression : Task::classification;
}

Dataset with_class_weights(const Dataset& data, const std::vector<std::string>& given,
                           const std::vector<std::string>& names, const Spelling& spelling) {
  if (given.empty()) return data;
  if (data.task() == Task::regression) fail("--class-weights", "does not apply to regression");
  if (given == std::vector<std::string>{"balanced"}) return balance_classes(data);
  std::vector<double> weights(names.size(), 1);
  for (const std::string& pair : given) {
    const std::size_t sign = pair.rfind('=');
    const auto weight = cells::plain_number(pair.substr(sign + 1));
    const auto name = std::ranges::find(names, spelling.key(pair.substr(0, sign)),
                                        [&](const std::string& of) { return spelling.key(of); });
    if (sign == std::string::npos || !weight || name == names.end()) {
      fail("--class-weights", cells::quote(pair), " is wrong; expected balanced, or a label and a ",
           "number such as ", names[0], "=2");
    }
    weights[name - names.begin()] = *weight;
  }
  return weigh_classes(data, weights);
}

void expect_held_out(const Options& options, Index rows) {
  if (options.holdout && rows == 0) fail("--holdout", *options.holdout, " holds out no rows");
}

Source read_arrays(const Options& options) {
  const TrainingFiles files = training_files(options);
  LabelledArrays arrays = read_labelled(files.train);
  if (!options.task && arrays.targets.task == Task::regression) {
    notice("The labels are floats, so this is regression; --task classification overrides that.");
  }
  const Dataset all = std::move(arrays).dataset(given_task(options));
  const Recipe recipe = choose_recipe(options.recipe, auto_recipe_for(options.recipe, all),
                                      all.task(), all.inputs().image());
  Rows test;
  if (files.test && !options.holdout) {
    test = rows_of(read_labelled(*files.test), {1, all.features(), all.inputs().image()},
                   all.task(), all.outputs());
  }
  const auto for_seed = [&options, all, test](std::uint64_t seed) {
    TrainingData data{all, test};
    if (options.holdout) {
      const Split parts = split(all, *options.holdout, seed);
      expect_held_out(options, parts.held_out.size());
      data = {parts.kept, rows_of(parts.held_out)};
    }
    std::vector<std::string> names;
    for (const int label : all.labels()) names.push_back(std::to_string(label));
    data.training = with_class_weights(data.training, options.class_weights, names, {});
    return data;
  };
  return {all.task(), recipe, for_seed};
}

Table read_training_table(const Options& options) {
  InputFile file(options.data.path);
  if (is_array(file)) fail("--target", "does not apply to an array; name a file with --labels");
  ReadOptions read = options.read;
  std::erase_if(read.spelling.missing,
                [&](const std::string& marker) { return find_name(options.words, marker) >= 0; });
  for (const std::string& marker : options.missing) read.spelling.missing.push_back(marker);
  read.threads = options.device.threads;
  read.known_names = {*options.target};
  // A stray word in a regression's target is then refused by its line.
  if (options.task == "regression") read.numeric.push_back(*options.target);
  Table table = read_table(std::move(file), read);
  for (const std::string& text : table.notices) notice(text);
  return table;
}

void describe(const Table& table, const TableData& data, const std::string& path) {
  constexpr std::size_t most_lines = 200;
  notice(path, ": ", table.rows, " rows, ", table.columns.size(), " columns, ",
         table.has_header ? "a header" : "no header");
  const std::size_t shown = std::min(table.columns.size(), most_lines);
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (c >= shown && find_name(data.encoding.targets, table.columns[c].name) < 0) continue;
    notice("  ", std::left, std::setw(24), table.columns[c].name, ' ', data.summaries[c]);
  }
  if (shown < table.columns.size()) notice("  ... ", data.encoding.columns.size(), " used in all");
  for (const std::string& text : data.notices) notice(text);
}

Rows held_out_rows(const std::shared_ptr<const Table>& table, const TableData& data) {
  std::vector<double> targets;
  const Target all =
      read_target(column_named(*table, data.encoding.targets[0]), data.training.task());
  for (const int row : data.test_rows) {
    targets.push_back(all.values[std::ranges::lower_bound(all.rows, row) - all.rows.begin()]);
  }
  return [table, encoding = data.encoding, rows = data.test_rows, targets](const auto& visit) {
    const Index count = std::ssize(rows);
    const Index block = block_rows(encoding.width());
    for (Index first = 0; first < count; first += block) {
      const auto some = std::span(rows).subspan(first, std::min(block, count - first));
      const Matrix x = encode_rows(*table, encoding, some);
      visit({.floats = view_of(x)});
    }
    return Truth{{"the rows held out", MatrixOf<double>::Map(targets.data(), count, 1)}};
  };
}

TrainingData split_table(const std::shared_ptr<const Table>& table, const TableData& encoded,
                         const Options& options) {
  expect_held_out(options, std::ssize(encoded.test_rows));

  TrainingData data{with_class_weights(encoded.training, options.class_weights, encoded.label_names,
                                       table->spelling),
                    {},
                    [encoded](const Model& model) { return with_columns(model, encoded); }};
  if (options.holdout) data.test = held_out_rows(table, encoded);
  if (options.test) {
    const ModelParts outline{.task = encoded.training.task(),
                             .labels = encoded.training.labels(),
                             .label_names = encoded.label_names,
                             .table = encoded.encoding};
    data.test = open_table(outline, *options.test, options.read.format, Labels::needed);
    // A file that can be read twice shows its faults now, and not only after training.
    if (std::filesystem::is_regular_file(*options.test)) {
      EncodedReader trial(outline, InputFile(*options.test), EncodedReader::Targets::needed,
                          options.read.format);
      while (trial.next().x.rows() > 0) continue;
    }
  }
  return data;
}

std::string checksum_of_column(const Table& table, const std::string& name) {
  const Numbers& values = table.columns[find_column(names_of(table), name)].values;
  Checksum sum;
  for (Index row = 0; row < values.size(); ++row) sum.add(std::array{values[row]});
  return sum.text();
}

Source read_tables(const Options& options) {
  const auto table = std::make_shared<const Table>(read_training_table(options));
  const TableOptions wanted{*options.target, given_task(options), options.weight.value_or(""),
                            options.holdout.value_or(0)};
  const Task task = task_of(*table, wanted);
  Recipe recipe = choose_recipe(options.recipe, auto_table_recipe(table->rows, task), task);
  const auto for_seed = [=, &options, described = false](std::uint64_t seed) mutable {
    recipe.options.seed = seed;
    const TableData encoded = encode_table(*table, wanted, recipe);
    if (!std::exchange(described, true)) describe(*table, encoded, options.data.path);
    return split_table(table, encoded, options);
  };
  return {task, recipe, for_seed,
          options.weight && options.holdout ? checksum_of_column(*table, *options.weight) : ""};
}

}  // namespace

Source read_source(const Options& options) {
  return options.target ? read_tables(options) : read_arrays(options);
}

}  // namespace troupe::cli
