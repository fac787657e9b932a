#pragma once

// A job that resumes a checkpoint of format version 1 prepares its rows as that version did.

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "troupe/settings/recipes.hpp"
#include "troupe/table/table_data.hpp"

namespace troupe::version_1 {

/// `held` are a checkpoint's defaults.
inline bool began(const Facts& held) { return held.contains("version"); }

inline Task task_in(const Facts& held) {
  return held.at("task") == name_of(Task::regression) ? Task::regression : Task::classification;
}

/// Adds what such a run did without being asked.
inline Settings completed(Settings given, const Facts& held, bool table) {
  if (!began(held)) return given;
  if (given.split_by.empty()) given.split_by = "none";
  if (table && !given.task) given.task = task_in(held);
  if (given.bagging == Bagging::none && !given.dropout && held.contains("dropout"))
    set_text(given, Axis::dropout, held.at("dropout"));
  return given;
}

/// Inputs and targets were floats, however far from 0.
inline Dataset rounded(Dataset data) {
  if (const SampleView x = data.inputs().view(); x.doubles) {
    Inputs floats = troupe::measured_from({}, x.doubles);
    const ImageShape image = data.inputs().image();
    data = data.with_inputs(image ? images(std::move(floats), image) : std::move(floats));
  }
  if (data.target_origins().empty()) return data;
  const MatrixOf<double> targets = with_origins(data.target_origins(), data.targets());
  return data.with_targets(troupe::measured_from({}, view_of(targets)));
}

/// All spellings of a word were one, and a long column was held as floats more readily.
inline Column plain(const Column& given) {
  Column column = given;
  column.values = Numbers(1e-3);
  column.words.clear();
  const Twins twins(given, given.words.empty() ? std::vector<Index>()
                                               : learning::count_spellings(
                                                     given, row_numbers(given.values.size())));
  std::map<double, Index> places;
  for (Index row = 0; row < given.values.size(); ++row) {
    double value = given.meaning(row);
    if (!given.words.empty() && !is_gap(value)) {
      const auto [found, is_new] = places.try_emplace(value, std::ssize(places));
      const Word& word = twins.usual(given.word(value));
      if (is_new) column.words.push_back({word.key, word.text, found->second});
      value = static_cast<double>(found->second);
    }
    column.values.push_back(value);
  }
  return column;
}

/// `sorted` holds the column's training values.
inline bool is_id(const Column& column, const std::vector<double>& sorted) {
  if (sorted.size() < 10 || !std::ranges::all_of(sorted, is_whole)) return false;
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;
  const std::string name = cells::fold(column.name);
  const bool named = name.ends_with("id");
  if (named && (name.size() == 2 || !cells::is_letter(name[name.size() - 3]))) return true;
  const Numbers& values = column.values;
  for (Index row = 1; row < values.size(); ++row) {
    if (!(values[row] > values[row - 1])) return false;
  }
  return named || (values[0] >= 0 && values[0] <= 2 &&
                   values[values.size() - 1] < 2 * static_cast<double>(values.size()));
}

inline LearnedColumn learn_column(const Column& column, const LearningRows& rows,
                                  const EncodingPlan& plan, bool lone) {
  std::vector<double> sorted;
  for (const int row : rows.training) {
    if (!is_gap(column.values[row])) sorted.push_back(column.values[row]);
  }
  sort_numbers(sorted);
  if (!column.declared && !lone && column.type == ColumnType::number && is_id(column, sorted))
    return learning::ignored("an id");
  if (!column.declared && column.type == ColumnType::category) {
    const Index distinct = std::unique(sorted.begin(), sorted.end()) - sorted.begin();
    if (distinct > 8 && 2 * distinct > std::ssize(sorted))
      return learning::ignored("ids or free text");
  }
  LearnedColumn learned = troupe::learn_column(column, rows, plan);
  if (!learned.inputs) return learned;
  // The order of a sum decides its last bits.
  if (plan.bins == 0 && learned.inputs->scale != 0) learning::standardise(*learned.inputs, sorted);
  learned.inputs->low = learned.inputs->high = 0;
  return learned;
}

/// `a * b + c`, with one rounding or two: compilers differ.
template <class T>
T multiply_add(T a, T b, T c, bool fused) {
  const volatile T product = a * b;
  return fused ? std::fma(a, b, c) : product + c;
}

inline void add_number(const ColumnInputs& column, double x, bool fused, std::vector<float>& out) {
  const bool gap = is_gap(x);
  if (gap) x = column.centre;
  if (column.scale != 0) {
    const double z = std::clamp((x - column.centre) / column.scale / column.limit, -1e9, 1e9);
    out.push_back(static_cast<float>(column.limit * z / std::sqrt(multiply_add(z, z, 1.0, fused))));
  }
  for (const bool above : {false, true}) {
    bool reached = !gap && above == (x > column.centre);
    for (double from = column.centre; const double to : above ? column.above : column.below) {
      const double ramp = reached ? (x - from) / (to - from) : 0;
      out.push_back(static_cast<float>(std::clamp(ramp, 0.0, 1.0)));
      reached = ramp > 1, from = to;
    }
  }
  if (column.marks_gaps) out.push_back(gap ? 1 : 0);
}

inline void add_word(const ColumnInputs& column, const std::string& key, std::vector<float>& out) {
  const auto found = std::ranges::lower_bound(column.keys, key);
  const Index code =
      found != column.keys.end() && *found == key ? found - column.keys.begin() + 1 : 0;
  for (Index i = 1; i <= std::ssize(column.keys); i = column.binary ? 2 * i : i + 1)
    out.push_back((column.binary ? (code & i) != 0 : code == i) ? 1 : 0);
}

/// What a network got of a table's rows, to the bit.
struct NetworkInputs {
  std::shared_ptr<const Table> table;
  std::vector<int> rows{};
  std::vector<std::pair<const Column*, ColumnInputs>> columns{};
  /// A long table was held so.
  bool as_bytes = false;

  std::string operator()(int row, bool fused) const {
    std::vector<float> values;
    for (const auto& [column, inputs] : columns) {
      const double x = column->values[rows[row]];
      inputs.type == ColumnType::category
          ? add_word(inputs, is_gap(x) ? "" : column->word(x).key, values)
          : add_number(inputs, x, fused, values);
    }
    if (!as_bytes) return {reinterpret_cast<const char*>(values.data()), 4 * values.size()};
    std::string bytes;
    for (const float value : values) {
      bytes += static_cast<char>(static_cast<int>(multiply_add(510.0F, value, 1.0F, fused) / 2));
    }
    return bytes;
  }
};

inline TableData encode_table(const Table& given, TableOptions options,
                              const EncodingOptions& training, const Facts& held) {
  if (options.split_by.empty()) options.split_by = "none";
  if (!options.task) options.task = task_in(held);
  const auto table = std::make_shared<Table>(given);
  const std::vector<Index> targets = find_targets(names_of(given), options.target);
  std::vector<Role> roles;
  for (Column& column : table->columns) {
    column = plain(column);
    roles.push_back(role_as_read(column));
  }
  NetworkInputs former{table, read_targets(*table, targets, options.task).rows};
  const auto learn = [&](const Column& column, const LearningRows& rows, const EncodingPlan& plan) {
    LearnedColumn learned = learn_column(column, rows, plan, given.columns.size() == 2);
    if (learned.inputs) former.columns.emplace_back(&column, *learned.inputs);
    former.as_bytes = !plan.scaled;
    return learned;
  };
  TableData data = learning::encode(*table, std::move(roles), options, training, learn);
  std::ranges::stable_sort(former.columns, {}, [](const auto& of) { return of.second.content(); });
  data.training = rounded(data.training).with_former_inputs(std::move(former));
  return data;
}

}  // namespace troupe::version_1
