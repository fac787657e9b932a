#pragma once

// What a table's target column asks for, and its values as a data set takes them.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "troupe/core/step.hpp"
#include "troupe/core/text.hpp"
#include "troupe/data/task_rules.hpp"
#include "troupe/table/column_names.hpp"
#include "troupe/table/table.hpp"
#include "troupe/table/twins.hpp"

namespace troupe {

inline constexpr Index most_classes = 10'000;

struct Target {
  Task task = Task::classification;
  /// The table's rows that have a target.
  std::vector<int> rows{};
  /// For each of those, its label, or its number in each target column.
  std::vector<double> values{};
  /// The name of each label, in the labels' order. Whole numbers are their own labels; other
  /// classes are numbered from 0.
  std::vector<std::string> label_names{};
  std::string summary{};
  /// Of labels that were read as others, if any were.
  std::string notice{};
};

namespace learning {

inline Task task_of(const Column& column, const std::vector<double>& values) {
  if (column.type == ColumnType::category) return Task::classification;
  const ColumnName name(column.name);
  const ValueCounts counts = count_values(values, name.is_class() ? most_classes : most_codes);
  const Index distinct = std::ssize(counts);
  if (distinct <= 2) return Task::classification;
  if (!std::ranges::all_of(values, is_whole)) return Task::regression;
  if (name.is_class() && distinct <= most_classes && !are_amounts(counts))
    return Task::classification;
  const bool repeat = distinct <= 3 || std::ssize(values) >= 4 * distinct;
  const bool few = distinct <= (is_dense(counts) ? most_codes : 10);
  return few && repeat && !is_scale(counts) && !name.is_amount() ? Task::classification
                                                                 : Task::regression;
}

/// Whether labels of one or two letters, such as AA and aa, have other numbers by their case.
inline bool case_is_code(const Column& column, const Twins& twins, std::span<const Column> others) {
  const auto is_short = [](const Word& word) {
    return word.key.size() <= 2 && !cells::truth(word.key);
  };
  if (!std::ranges::all_of(column.words, is_short)) return false;
  return std::ranges::any_of(
      others.first(std::min<std::size_t>(others.size(), 100)), [&](const Column& other) {
        std::vector<double> places, values;
        for (Index row = 0; other.type == ColumnType::number && row < other.values.size(); ++row) {
          if (is_gap(column.values[row]) || is_gap(other.values[row])) continue;
          places.push_back(column.values[row]), values.push_back(other.values[row]);
        }
        const ColumnName name(other.name);
        return !name.is_index() && !name.is_numbering() && twins.differ(places, values, false);
      });
}

/// The word for each of the target's values. Spellings that are one class share theirs.
inline std::map<double, Word> class_words(const Column& column, const ValueCounts& counts,
                                          Target& target, std::span<const Column> others) {
  std::map<double, Word> words;
  if (column.type != ColumnType::category) {
    for (const auto& [value, count] : counts)
      words[value] = {cells::number_text(value), cells::number_text(value)};
    return words;
  }
  std::vector<Index> rows(column.words.size());
  for (const auto& [value, count] : counts) rows[static_cast<std::size_t>(value)] = count;
  const Twins twins(column, rows);
  const bool apart =
      twins.are_codes() || twins.groups() == 1 || case_is_code(column, twins, others);
  for (const auto& [value, count] : counts) {
    const Word& word = column.word(value);
    words[value] = apart ? Word{word.text, word.text} : twins.usual(word);
  }
  if (!apart) target.notice = twins.notice();
  return words;
}

/// Turns the target's values into labels, and names them.
inline void number_classes(const Column& column, Target& target, std::span<const Column> others) {
  const ValueCounts counts = count_values(target.values, most_classes);
  const std::string name = cells::quote(column.name);
  if (mostly_unique(counts)) {
    fail("target", "column ", name,
         " has another value in nearly every row; expected classes that ",
         "recur, or numbers for regression");
  }
  if (counts.size() < 2 || std::ssize(counts) > most_classes) {
    fail("target", "column ", name, " has ",
         counts.size() < 2 ? "one value only" : "too many different values", "; expected 2 to ",
         most_classes, " classes");
  }
  // Numbers go in their order, and words in that of their keys.
  std::map<std::pair<double, std::string>, std::vector<double>> classes;
  const std::map<double, Word> words = class_words(column, counts, target, others);
  bool whole = true;
  for (const auto& [value, word] : words) {
    const double number = cells::plain_number(word.key).value_or(1e300);
    whole =
        whole && std::abs(number) < 0x1p31 && word.key == cells::number_text(std::trunc(number));
    classes[{number, word.key}].push_back(value);
  }
  std::map<double, double> label_of;
  for (const auto& [order, values] : classes) {
    for (const double value : values)
      label_of[value] = whole ? order.first : static_cast<double>(target.label_names.size());
    target.label_names.push_back(words.at(values[0]).text);
  }
  for (double& value : target.values) value = label_of[value];
}

}  // namespace learning

/// `others` are the columns of its table.
inline Target read_target(const Column& column, std::optional<Task> task = {},
                          std::span<const Column> others = {}) {
  const std::string name = cells::quote(column.name);
  if (!column.unusable.empty()) fail("target", "column ", name, " is unusable: ", column.unusable);
  if (column.type == ColumnType::date) {
    fail("target", "column ", name, " holds dates; expected labels or numbers");
  }
  Target target;
  for (int row = 0; row < column.values.size(); ++row) {
    if (is_gap(column.values[row])) continue;
    target.rows.push_back(row);
    target.values.push_back(column.values[row]);
  }
  if (target.rows.empty()) fail("target", "column ", name, " has no values");
  target.task = task ? *task : learning::task_of(column, target.values);
  const bool words = column.type == ColumnType::category;
  if (target.task == Task::regression) {
    if (words) fail("target", "column ", name, " holds words; expected numbers for regression");
    const auto [lowest, highest] = std::ranges::minmax(target.values);
    if (std::max(-lowest, highest) == cells::extreme) {
      fail("target", "column ", name, " holds an infinity; correct it, or name it with `missing`");
    }
    target.summary = message("target: regression, ", lowest, " to ", highest);
  } else {
    learning::number_classes(column, target, others);
    target.summary = message("target: ", target.label_names.size(), " classes");
  }
  if (!task && !words && std::ranges::all_of(target.values, is_whole)) {
    target.summary += " (`task` overrides)";
  }
  return target;
}

/// The places of the columns that `target` names: one, or several with commas between them.
inline std::vector<Index> find_targets(const std::vector<std::string>& names,
                                       const std::string& target) {
  if (find_name(names, target) >= 0) return {find_column(names, target)};
  std::vector<Index> places;
  for (const std::string_view name : formatting::split(target, ',')) {
    places.push_back(find_column(names, std::string(name)));
    if (std::ranges::count(places, places.back()) == 1) continue;
    fail("target", "column ", cells::quote(name), " is named twice");
  }
  return places;
}

/// Several are a regression, on the rows that have them all.
inline Target read_targets(const Table& table, const std::vector<Index>& places,
                           std::optional<Task> task) {
  if (places.size() == 1) return read_target(table.columns[places[0]], task, table.columns);
  if (task == Task::classification)
    fail("target", "several columns make a regression; expected one of classes");
  Target all{.task = Task::regression, .summary = "target: regression"};
  for (const Index place : places) read_target(table.columns[place], all.task);
  for (int row = 0; row < table.rows; ++row) {
    const auto lacks = [&](Index place) { return is_gap(table.columns[place].values[row]); };
    if (std::ranges::any_of(places, lacks)) continue;
    all.rows.push_back(row);
    for (const Index place : places) all.values.push_back(table.columns[place].values[row]);
  }
  if (all.rows.empty()) fail("target", "no row has a value in each of its columns");
  return all;
}

/// Whether a column gives the target away: its values pair off with the classes, or it lies on a
/// line with the numbers.
inline bool copies_target(const Column& column, const Target& target, std::size_t output) {
  const std::size_t outputs = target.values.size() / target.rows.size();
  std::vector<std::pair<double, double>> pairs;
  const std::size_t step = target.rows.size() / 10'000 + 1;
  for (std::size_t i = 0; i < target.rows.size(); i += step) {
    const double x = column.meaning(target.rows[i]);
    if (!is_gap(x)) pairs.emplace_back(x, target.values[i * outputs + output]);
  }
  if (pairs.size() < 10) return false;
  if (target.task == Task::classification) {
    std::map<double, double> label_of;
    std::set<double> labels;
    for (const auto& [x, y] : pairs) {
      if (label_of.try_emplace(x, y).first->second != y) return false;
      labels.insert(y);
    }
    return labels.size() > 1 && labels.size() == label_of.size();
  }
  double x_sum = 0, y_sum = 0, xx = 0, yy = 0, xy = 0;
  for (const auto& pair : pairs) {
    const double x = pair.first - pairs[0].first;
    const double y = pair.second - pairs[0].second;
    x_sum += x, y_sum += y, xx += x * x, yy += y * y, xy += x * y;
  }
  const auto n = static_cast<double>(pairs.size());
  const double spread = (xx - x_sum * x_sum / n) * (yy - y_sum * y_sum / n);
  return spread > 0 && std::pow(xy - x_sum * y_sum / n, 2) > 0.99999 * spread;
}

}  // namespace troupe
