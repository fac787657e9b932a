#pragma once

// The parts of a model's report that both tasks have.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "troupe/analysis/outputs.hpp"
#include "troupe/report/page.hpp"
#include "troupe/report/picture.hpp"
#include "troupe/report/row_chart.hpp"

namespace troupe::report {

/// The first `most` of the numbers below `count`, in the order of their keys and then their own.
template <class Key>
std::vector<Index> first_by(Index count, Index most, const Key& key) {
  std::vector<std::pair<double, Index>> keyed;
  keyed.reserve(count);
  for (Index i = 0; i < count; ++i) keyed.emplace_back(key(i), i);
  std::vector<Index> first(std::min(count, most));
  std::partial_sort(keyed.begin(), keyed.begin() + std::ssize(first), keyed.end());
  for (Index i = 0; i < std::ssize(first); ++i) first[i] = keyed[i].second;
  return first;
}

/// The model's outputs, then its members' if there are several.
inline std::vector<const Matrix*> voices(const Outputs& outputs) {
  std::vector<const Matrix*> all{&outputs.predicted};
  if (outputs.members.size() < 2) return all;
  for (const Matrix& member : outputs.members) all.push_back(&member);
  return all;
}

inline std::string voice_name(Index voice) {
  return voice == 0 ? "model" : message("member ", voice);
}

/// A bar for the model and for each member. `score(outputs)` gives a value and `show` its text.
template <class Score, class Show>
void add_member_scores(Page& page, const Outputs& outputs, const std::string& measure,
                       const Score& score, const Show& show) {
  std::vector<ChartRow> rows;
  for (const Matrix* voice : voices(outputs)) {
    const double value = score(*voice);
    rows.push_back({voice_name(std::ssize(rows)), value, show(value),
                    Pen{rows.empty() ? 0 : guide_pen.colour}});
  }
  if (rows.size() == 1) return;
  const Figure figure{measure + " of each member",
                      "Only independent members learn to predict alone, so others can score "
                      "poorly while the model scores well.",
                      bar_columns(rows)};
  page.sections.push_back(section(figure, figure.panels.size() == 1));
}

inline void add_expert_shares(Page& page, const std::vector<double>& shares) {
  if (shares.empty()) return;
  std::vector<ChartRow> rows;
  rows.reserve(shares.size());
  for (const double share : shares) {
    rows.push_back({voice_name(std::ssize(rows) + 1), share, percent(share, 1), Pen{2}});
  }
  const Figure figure{"Experts’ shares",
                      "The gate sends each row to one member, whose answer is the model’s.",
                      bar_columns(rows)};
  page.sections.push_back(section(figure, figure.panels.size() == 1));
}

/// Puts a sample's picture, if it has one, and a few words above its panel.
inline Panel about_sample(Panel panel, const Model& model, const Outputs& outputs, Index row,
                          const std::vector<std::string>& notes) {
  const std::string name = "Sample " + grouped(row + 1);
  Markup words = tag("h3", {}, name + ": " + panel.title);
  for (const std::string& note : notes) words += tag("small", {}, note);
  const Markup image = outputs.pictures.size() == 0
                           ? Markup{}
                           : picture(&outputs.pictures(row, 0), model.parts().image, name);
  panel.heading = tag("div", {{"class", "sample"}}, image, tag("div", {}, words));
  return panel;
}

}  // namespace troupe::report
