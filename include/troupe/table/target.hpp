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
#include "troupe/table/table.hpp"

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
};

namespace learning {

/// How often each value occurs. It stops once there are more than `most`.
inline std::map<double, Index> count_values(const std::vector<double>& values, Index most) {
  std::map<double, Index> counts;
  for (const double value : values) {
    ++counts[value];
    if (std::ssize(counts) > most) break;
  }
  return counts;
}

/// A scale, such as a mark or a count, has one peak and falls away from it. Codes need not.
inline bool is_scale(const std::map<double, Index>& counts) {
  const double span = counts.rbegin()->first - counts.begin()->first;
  if (counts.size() < 5 || span > 2 * static_cast<double>(counts.size())) return false;
  std::vector<double> roots;
  roots.reserve(counts.size());
  for (const auto& [value, count] : counts) roots.push_back(std::sqrt(static_cast<double>(count)));
  // Chance moves the root of a count by about a half.
  const auto falls = [](auto from, auto end) {
    for (double lowest = *from; from != end; lowest = std::min(lowest, *from++)) {
      if (*from > lowest + 2) return false;
    }
    return true;
  };
  const auto peak = std::ranges::max_element(roots);
  return falls(peak, roots.end()) && falls(std::make_reverse_iterator(peak + 1), roots.rend()) &&
         *peak > 2 * std::min(roots.front(), roots.back());
}

inline Task task_of(const Column& column, const std::vector<double>& values) {
  if (column.type == ColumnType::category) return Task::classification;
  constexpr Index most_codes = 30;
  const auto counts = count_values(values, most_codes);
  const Index distinct = std::ssize(counts);
  const bool codes = distinct <= most_codes && std::ranges::all_of(values, is_whole) &&
                     (distinct <= 3 || std::ssize(values) >= 4 * distinct) && !is_scale(counts);
  return codes || distinct <= 2 ? Task::classification : Task::regression;
}

/// Turns the target's values into labels, and names them.
inline void number_classes(const Column& column, Target& target) {
  const auto counts = count_values(target.values, most_classes);
  if (counts.size() < 2 || std::ssize(counts) > most_classes) {
    fail("target", "column ", cells::quote(column.name), " has ",
         counts.size() < 2 ? "one value only" : "too many different values", "; expected 2 to ",
         most_classes, " classes");
  }
  // Numbers go in their order, and words in that of their keys.
  std::map<std::pair<double, std::string>, std::pair<double, std::string>> classes;
  bool whole = true;
  for (const auto& [value, count] : counts) {
    Word word{cells::number_text(value), cells::number_text(value)};
    if (column.type == ColumnType::category) word = column.words[static_cast<std::size_t>(value)];
    const double number = cells::plain_number(word.key).value_or(1e300);
    whole =
        whole && std::abs(number) < 0x1p31 && word.key == cells::number_text(std::trunc(number));
    classes[{number, word.key}] = {value, word.text};
  }
  std::map<double, double> label_of;
  for (const auto& [order, source] : classes) {
    label_of[source.first] = whole ? order.first : static_cast<double>(target.label_names.size());
    target.label_names.push_back(source.second);
  }
  for (double& value : target.values) value = label_of[value];
}

}  // namespace learning

inline Target read_target(const Column& column, std::optional<Task> task = {}) {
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
    target.summary = message("target: regression, ", lowest, " to ", highest);
  } else {
    learning::number_classes(column, target);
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
  if (places.size() == 1) return read_target(table.columns[places[0]], task);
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
    const double x = column.values[target.rows[i]];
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
