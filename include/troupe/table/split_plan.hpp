#pragma once

// Which of a table's rows must stay together, and which come last.

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/copies.hpp"
#include "troupe/table/roles.hpp"

namespace troupe::splitting {

/// Makes one group of any that share a value of the column. `rows` are the table's.
inline std::vector<int> joined_by(std::vector<int> groups, const Column& column,
                                  std::span<const int> rows) {
  std::vector<RowMark> marks;
  for (const int row : rows) marks.push_back(marked_with(0, column.meaning(row)));
  const auto root = [&](int row) {
    while (groups[row] != row) row = groups[row] = groups[groups[row]];
    return row;
  };
  for (int row = 0; const int first : first_alike(marks)) {
    if (!is_gap(column.values[rows[row]])) groups[root(row)] = root(first);
    ++row;
  }
  for (int row = 0; row < std::ssize(groups); ++row) groups[row] = root(row);
  return groups;
}

/// A row without one counts as the earliest.
inline std::vector<double> times_of(const Column& column, std::span<const int> rows) {
  std::vector<double> times;
  for (const int row : rows)
    times.push_back(is_gap(column.values[row]) ? -cells::extreme : column.values[row]);
  return times;
}

/// Of the dates that the network gets, those that tell when a row came about: the latest that most
/// rows have. Or null.
inline const Column* main_date(const std::vector<Role>& roles, std::span<const int> rows) {
  const Column* chosen = nullptr;
  double latest = -cells::extreme;
  for (const Role& role : roles) {
    const Column& column = *role.column;
    if (!role.ignored.empty() || column.type != ColumnType::date ||
        ColumnName(column.name).is_birth())
      continue;
    std::vector<double> times = times_of(column, rows);
    sort_numbers(times);
    const double early = times[times.size() / 4];
    const bool of_day = early >= 0 && times.back() < 1;
    if (of_day || early <= latest || std::unique(times.begin(), times.end()) - times.begin() < 4)
      continue;
    chosen = &column, latest = early;
  }
  return chosen;
}

inline std::vector<int> copies_in(const std::vector<Role>& roles, std::span<const int> rows,
                                  const Dataset& targets) {
  std::vector<const Column*> inputs;
  std::vector<RowMark> marks(rows.size());
  for (const Role& role : roles) {
    if (!role.ignored.empty()) continue;
    const Column& column = *inputs.emplace_back(role.column.get());
    for (std::size_t i = 0; i < rows.size(); ++i)
      marks[i] = marked_with(marks[i], column.meaning(rows[i]));
  }
  return groups_of_copies(with_targets(std::move(marks), targets), std::ssize(inputs),
                          [&](Index row, Index c) { return inputs[c]->meaning(rows[row]); });
}

/// Whether nearly every subject has one target in all its rows, as a patient has one diagnosis.
inline bool fixes_target(const Column& subjects, std::span<const int> rows,
                         const Dataset& targets) {
  const std::vector<int> groups = joined_by(row_numbers(std::ssize(rows)), subjects, rows);
  const std::vector<RowMark> marks = with_targets(std::vector<RowMark>(rows.size()), targets);
  Index others = 0;
  std::vector<bool> varies(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    varies[groups[row]] = varies[groups[row]] || marks[row] != marks[groups[row]];
  for (const int group : groups) others += varies[group] ? 1 : 0;
  return 20 * others < std::ssize(rows);
}

/// Whether most rows are of groups that are there from the first tenth of the rows on.
inline bool begin_together(const SplitPlan& plan) {
  std::vector<double> sorted = plan.times;
  sort_numbers(sorted);
  std::vector<bool> early(sorted.size());
  for (std::size_t row = 0; row < sorted.size(); ++row) {
    if (plan.times[row] <= sorted[sorted.size() / 10]) early[plan.groups[row]] = true;
  }
  return 2 * std::ranges::count_if(plan.groups, [&](int group) { return early[group]; }) >
         std::ssize(sorted);
}

/// `roles` are of all columns, `rows` those with `targets`, and `chosen` the user's column or null.
inline SplitPlan plan_split(const std::vector<Role>& roles, std::span<const int> rows,
                            const Dataset& targets, const Column* chosen) {
  SplitPlan plan = plan_for_copies(copies_in(roles, rows, targets));
  const Column* date = chosen != nullptr ? chosen : main_date(roles, rows);
  std::vector<std::string> subjects;
  if (chosen != nullptr && chosen->type != ColumnType::date &&
      (chosen->type == ColumnType::category || !ColumnName(chosen->name).is_time())) {
    plan.groups = joined_by(std::move(plan.groups), *chosen, rows);
    subjects.push_back(cells::quote(chosen->name));
    date = nullptr;
    for (const Role& role : roles) {
      if (role.column.get() == chosen)
        plan.hides_inputs = role.ignored.empty() && !chosen->words.empty();
    }
  }
  std::vector<const Role*> named;
  for (const Role& role : roles) {
    // Regulars, such as shops, are there on the later days too.
    if (chosen != nullptr || role.subjects == 0) continue;
    if (!role.regulars || date == nullptr || fixes_target(*role.column, rows, targets))
      named.push_back(&role);
  }
  std::ranges::stable_sort(named, std::greater{}, &Role::subjects);
  for (const Role* role : named) {
    std::vector<int> groups = joined_by(plan.groups, *role->column, rows);
    // Buyers and products together would tie everything.
    if (2 * Index{std::ranges::max(group_sizes(groups))} > std::ssize(rows)) continue;
    plan.groups = std::move(groups);
    subjects.push_back(cells::quote(role->column->name));
    plan.hides_inputs = plan.hides_inputs || role->ignored.empty();
  }
  if (!subjects.empty()) plan.held_out = "new subjects by " + formatting::joined(subjects, " and ");
  if (date == nullptr) return plan;
  plan.times = times_of(*date, rows);
  if (!subjects.empty() && begin_together(plan)) return plan.times.clear(), plan;
  const std::string name = cells::quote(date->name);
  plan.held_out =
      subjects.empty() ? "the latest rows by " + name : plan.held_out + ", the latest by " + name;
  return plan;
}

}  // namespace troupe::splitting
