#pragma once

// From a table to a data set.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/split.hpp"
#include "troupe/table/encode_rows.hpp"
#include "troupe/table/learn.hpp"
#include "troupe/table/split_plan.hpp"
#include "troupe/table/target.hpp"

namespace troupe {

/// Columns are given by name, or by number from 1.
struct TableOptions {
  /// Several numeric ones have commas between them.
  std::string target{};
  /// If empty, it is worked out from the target's values.
  std::optional<Task> task{};
  /// A column of row weights.
  std::string weight{};
  /// The fraction of the rows to keep out of training, for a test.
  double holdout = 0;
  /// Columns to leave out.
  std::vector<std::string> ignore{};
  /// A column of subjects or of times, or "none" for rows at random. By default it is worked out.
  std::string split_by{};
};

/// How a table will be trained on. The encoding must not see the rows that will validate.
struct EncodingOptions {
  /// The most ramps for each column of numbers. With 0 they are standardised.
  Index bins = 0;
  /// As in `FitOptions`.
  double validation = 0;
  std::uint64_t seed = 0;
  /// Limits rows times inputs, and so the work of an epoch. From a quarter of it on, a number gives
  /// only its ramps.
  Index most_values = Index{256} << 20;
  /// As in `Recipe`.
  bool calendar = true;
  Index rare = 0;
};

struct TableData {
  /// The training and validation rows, with their input layers.
  Dataset training;
  /// The table's rows that are held out.
  std::vector<int> test_rows;
  TableEncoding encoding;
  std::vector<std::string> label_names;
  /// What was made of each of the table's columns, in a few words.
  std::vector<std::string> summaries;
  std::vector<std::string> notices;
};

namespace learning {

/// The targets and weights, with no inputs yet.
inline Dataset outline(const Target& target, const Column* weight) {
  const Index rows = std::ssize(target.rows);
  const auto values = as_rows(target.values, std::ssize(target.values) / rows);
  Matrix blank = Matrix::Zero(rows, 1);
  Dataset data = target.task == Task::regression ? regression(std::move(blank), values)
                                                 : classification(std::move(blank), target.values);
  if (weight == nullptr) return data;
  Eigen::VectorXf weights(rows);
  for (Index i = 0; i < rows; ++i) {
    const bool numbers = weight->type == ColumnType::number && weight->unusable.empty();
    const double value = numbers ? weight->values[target.rows[i]] : no_number;
    if (is_gap(value) || value < 0) {
      fail("weight", "column ", cells::quote(weight->name), " has no number from 0 up in row ",
           target.rows[i] + 1, " of the data");
    }
    weights[i] = static_cast<float>(value);
  }
  return data.weighted(std::move(weights));
}

/// The table's rows that a set's rows stand for.
inline std::vector<int> table_rows(const Target& target, std::span<const int> rows) {
  std::vector<int> places;
  places.reserve(rows.size());
  for (const int row : rows) places.push_back(target.rows[row]);
  return places;
}

/// Gives a wide table fewer inputs, and a long one too, since either would be slow.
inline EncodingPlan plan_encoding(const std::vector<Role>& roles, Index rows,
                                  const EncodingOptions& options) {
  constexpr Index most_inputs = 2048;
  EncodingPlan plan{.bins = options.bins, .calendar = options.calendar, .rare = options.rare};
  const auto width = [&] {
    Index total = 0;
    for (const Role& role : roles) {
      if (!role.column->unusable.empty() || role.unwanted) continue;
      const std::size_t words = role.column->words.size();
      const auto bits = static_cast<Index>(std::bit_width(words));
      const Index category = Index(words) > plan.most_one_hot ? bits : Index(words);
      total += words > 0 ? category : std::max<Index>(plan.bins, 1);
    }
    return total;
  };
  const auto narrow_to = [&](Index most, Index least_bins) {
    while (width() > most && (plan.most_one_hot > 4 || plan.bins > least_bins)) {
      if (plan.most_one_hot > std::max<Index>(2 * plan.bins, 4) || plan.bins <= least_bins) {
        plan.most_one_hot /= 2;
      } else {
        --plan.bins;
      }
    }
  };
  narrow_to(most_inputs, std::min<Index>(options.bins, 1));
  const Index most_in_a_row = options.most_values / rows;
  if (4 * width() > most_in_a_row) {
    plan.scaled = options.bins == 0;
    narrow_to(plan.scaled ? most_in_a_row / 4 : most_in_a_row, std::min<Index>(plan.bins, 4));
  }
  return plan;
}

inline std::vector<Role> roles_of(const Table& table, const TableOptions& options, bool calendar) {
  const RoleOptions how{options.split_by != "none", calendar, table.columns.size() == 2};
  std::vector<Role> roles;
  roles.reserve(table.columns.size());
  for (const Column& column : table.columns) roles.push_back(role_of(column, how));
  return roles;
}

/// Takes the targets, the weights and what the user ignores from the network.
inline std::vector<Role> as_asked(std::vector<Role> roles, const std::vector<std::string>& names,
                                  const TableOptions& options) {
  for (const std::string& name : options.ignore) roles[find_column(names, name)].leave_out();
  for (const Index place : find_targets(names, options.target))
    roles[place] = {roles[place].column, "the target"};
  if (!options.weight.empty()) roles[find_column(names, options.weight)].ignored = "row weights";
  return roles;
}

/// The targets, the weights and the plan to split them by.
inline Dataset planned_outline(const Table& table, const std::vector<Role>& roles,
                               const Target& target, const TableOptions& options) {
  const auto place = [&](const std::string& name) { return find_column(names_of(table), name); };
  const Dataset data =
      outline(target, options.weight.empty() ? nullptr : &table.columns[place(options.weight)]);
  if (options.split_by == "none") return data.with_split_plan({data.rows()});
  const Column* chosen =
      options.split_by.empty() ? nullptr : roles[place(options.split_by)].column.get();
  if (chosen != nullptr && !chosen->unusable.empty()) {
    fail("`split_by`", "column ", cells::quote(chosen->name), " is unusable: ", chosen->unusable);
  }
  return data.with_split_plan(splitting::plan_split(roles, target.rows, data, chosen));
}

using Learner = std::function<decltype(learn_column)>;

/// Learns the inputs of each column that the network gets, and says so in `data`.
inline std::vector<ColumnInputs> learn_columns(const std::vector<Role>& roles, const Target& target,
                                               const Split& parts, const EncodingPlan& plan,
                                               const Learner& learn, TableData& data) {
  const std::size_t outputs = target.values.size() / target.rows.size();
  const std::vector<int> own = parts.kept.rows_in_order();
  std::vector<double> targets;
  targets.reserve(own.size());
  for (const int row : own) targets.push_back(target.values[row * outputs]);
  const std::vector<int> training = table_rows(target, own);
  const std::vector<int> validation = table_rows(target, parts.held_out.rows());
  const LearningRows rows{training, targets, target.task == Task::classification, validation};
  std::vector<ColumnInputs> inputs;
  for (const Role& role : roles) {
    LearnedColumn learned =
        role.ignored.empty() ? learn(*role.column, rows, plan) : ignored(role.ignored);
    data.summaries.push_back(std::move(learned.summary));
    if (!learned.notice.empty()) data.notices.push_back(std::move(learned.notice));
    if (!learned.inputs) continue;
    inputs.push_back(std::move(*learned.inputs));
    for (std::size_t output = 0; output < outputs; ++output) {
      if (!copies_target(*role.column, target, output)) continue;
      data.notices.push_back(
          message("warning: column ", cells::quote(role.column->name),
                  " copies the target; `ignore` it unless new rows will have it"));
    }
  }
  if (inputs.empty()) {
    fail("table", "no column is left to learn from: all but the target are empty, constant, ids, ",
         "free text or ignored; `numeric` or `categorical` keeps one");
  }
  // Ordered by content, the inputs do not depend on the columns' order or names.
  std::ranges::stable_sort(inputs,
                           [](const auto& a, const auto& b) { return a.content() < b.content(); });
  return inputs;
}

/// Tables with decimal points and no semicolons are all alike here, and so give the same model.
inline void remember_notations(const Table& table, TableEncoding& encoding) {
  const auto has_commas = [](const Column& of) { return of.notation.decimal == ','; };
  const auto has_fractions = [](const Column& of) {
    return of.type == ColumnType::number && of.values.size() > 0 && roles::whole_span(of) < 0;
  };
  const bool plain = table.separator != ';' && std::ranges::none_of(table.columns, has_commas);
  const bool points = plain && std::ranges::any_of(table.columns, has_fractions);
  encoding.separator = plain ? ',' : table.separator;
  for (const Column& column : table.columns) {
    Notation notation = column.notation;
    notation.sure = notation.sure || points;
    if (column.type != ColumnType::date) notation.order = DateOrder::unknown;
    if (notation != Notation{} && column.unusable.empty())
      encoding.notations[column.name] = notation;
  }
}

inline std::vector<std::string> target_notices(const Table& table, const Target& target,
                                               const std::string& name) {
  std::vector<std::string> notices;
  if (const Index skipped = table.rows - std::ssize(target.rows); skipped > 0) {
    notices.push_back(message("rows without a target, skipped: ", skipped));
  }
  std::string notice = target.notice;
  if (target.task == Task::regression && target.values.size() == target.rows.size()) {
    notice = marker_notice(name, target.values);
  }
  if (!notice.empty()) notices.push_back(notice);
  return notices;
}

inline TableData encode(const Table& table, std::vector<Role> roles, const TableOptions& options,
                        const EncodingOptions& training, const Learner& learn) {
  expect(training.bins >= 0 && training.bins <= 1024, "table", "bins", training.bins, "0 to 1024");
  TableEncoding encoding{{}, {}, names_of(table), table.has_header, table.spelling};
  const std::vector<Index> targets = find_targets(encoding.names, options.target);
  for (const Index place : targets) encoding.targets.push_back(encoding.names[place]);
  const Target target = read_targets(table, targets, options.task);
  roles = as_asked(std::move(roles), encoding.names, options);
  const auto [kept, test] =
      split(planned_outline(table, roles, target, options), options.holdout, training.seed);

  TableData data{kept, table_rows(target, test.rows()),
                 {},   target.label_names,
                 {},   target_notices(table, target, encoding.targets[0])};
  Operations layers =
      lay_out(learn_columns(roles, target, split(kept, training.validation, training.seed),
                            plan_encoding(roles, table.rows, training), learn, data),
              encoding);
  for (const Index place : targets) data.summaries[place] = target.summary;
  if (!options.weight.empty())
    data.summaries[find_column(encoding.names, options.weight)] = "row weights";
  remember_notations(table, encoding);
  data.training = kept.with_inputs(encode_rows(table, encoding, target.rows))
                      .with_input_layers(std::move(layers));
  data.encoding = std::move(encoding);
  return data;
}

}  // namespace learning

inline TableData encode_table(const Table& table, const TableOptions& options,
                              const EncodingOptions& training) {
  return learning::encode(table, learning::roles_of(table, options, training.calendar), options,
                          training, learn_column);
}

}  // namespace troupe
