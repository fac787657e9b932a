#pragma once

// From data and settings to the rows that train, and those that score.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/class_weights.hpp"
#include "troupe/job/choice.hpp"

namespace troupe {

struct Prepared {
  Choice choice;
  Dataset training;
  /// What is known of the model before it is trained.
  ModelParts outline;
  /// Opens the rows to score on, if there are any.
  std::function<Rows()> test{};
  /// What was made of each of a table's columns, in a few words.
  std::vector<std::string> columns{};
  std::vector<std::string> notices{};
};

/// Which rows its splits hold out, for people.
inline std::string held_out_in(const Prepared& job) {
  const SplitPlan* plan = job.training.split_plan();
  return plan != nullptr ? plan->held_out : SplitPlan{}.held_out;
}

/// `given` is "balanced", or a list such as "fraud=10".
inline Dataset with_class_weights(const Dataset& data, const Words& given,
                                  const ModelParts& model) {
  if (given.empty()) return data;
  if (given == Words{"balanced"}) return balance_classes(data);
  const LabelMatcher matcher(model.labels, model.label_names,
                             model.table ? model.table->spelling : Spelling{});
  std::vector<double> weights(model.labels.size(), 1);
  for (const std::string& pair : given) {
    const std::size_t sign = pair.rfind('=');
    const auto weight = cells::plain_number(pair.substr(sign + 1));
    const Index place = matcher.find(pair.substr(0, sign));
    if (sign == std::string::npos || !weight || place < 0) {
      fail("`class_weights`", cells::quote(pair), " is wrong; expected balanced, or a label and a ",
           "number such as ",
           model.label_names.empty() ? message(model.labels[0]) : model.label_names[0], "=2");
    }
    weights[place] = *weight;
  }
  return weigh_classes(data, weights);
}

inline ModelParts outline_of(const Dataset& data) {
  return {.task = data.task(),
          .features = data.features(),
          .labels = data.labels(),
          .label_names = data.label_names(),
          .image = data.inputs().image()};
}

inline Prepared prepare_table(const Table& table, Choice choice) {
  TableData encoded = encode_table(table, choice.table, choice.recipe, choice.held);
  Prepared job{std::move(choice),
               encoded.training,
               outline_of(encoded.training),
               {},
               std::move(encoded.summaries),
               std::move(encoded.notices)};
  job.outline.extents = extents_of(encoded);
  job.outline.label_names = std::move(encoded.label_names);
  job.outline.table = std::move(encoded.encoding);
  if (encoded.test_rows.empty()) return job;
  job.test = [&table, model = job.outline, rows = std::move(encoded.test_rows)] {
    return rows_of(table, model, Labels::needed, rows);
  };
  return job;
}

inline Prepared prepare_arrays(Dataset data, Choice choice) {
  const Settings& settings = choice.resolved.settings;
  if (version_1::began(choice.held)) data = version_1::rounded(std::move(data));
  if (settings.split_by == "none") {
    data = data.with_split_plan({row_numbers(data.inputs().view().rows())});
  } else if (!settings.split_by.empty()) {
    fail("`split_by`", "arrays have no column ", cells::quote(settings.split_by),
         "; expected none");
  }
  const double holdout = settings.holdout.value_or(0);
  if (holdout > 0 || settings.validation > 0) data = with_copies_together(data);
  if (holdout == 0) return {std::move(choice), data, outline_of(data)};
  const Split parts = split(data, holdout, choice.recipe.options.seed);
  Prepared job{std::move(choice), parts.kept, outline_of(data)};
  if (parts.held_out.size() > 0) job.test = [rows = parts.held_out] { return rows_of(rows); };
  return job;
}

/// The data must outlast the result.
inline Prepared prepare(const TrainingData& data, Choice choice) {
  Prepared job = data.arrays ? prepare_arrays(*data.arrays, std::move(choice))
                             : prepare_table(*data.table, std::move(choice));
  const Settings& settings = job.choice.resolved.settings;
  if (settings.holdout) {
    if (!job.test)
      fail("`holdout`", *settings.holdout, " holds out no rows, if it takes ", held_out_in(job),
           "; see `split_by`");
  } else if (data.test) {
    job.test = [&data, model = job.outline] { return data.test(model); };
  }
  job.training = with_class_weights(job.training, settings.class_weights, job.outline);
  job.notices.insert(job.notices.begin(), data.notices.begin(), data.notices.end());
  job.notices.insert(job.notices.end(), job.choice.notices.begin(), job.choice.notices.end());
  return job;
}

}  // namespace troupe
