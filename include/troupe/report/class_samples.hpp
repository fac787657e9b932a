#pragma once

// A few samples, with what each member of a classifier made of them.

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "troupe/analysis/disagreement.hpp"
#include "troupe/report/evaluation.hpp"
#include "troupe/report/heat_map.hpp"

namespace troupe::report {

inline std::vector<std::string> class_names(const Model& model, const std::vector<Index>& classes) {
  std::vector<std::string> names;
  names.reserve(classes.size());
  for (const Index c : classes) names.push_back(model.label_name(c));
  return names;
}

/// Above a heat map's columns.
inline std::vector<std::string> voice_heads(Index count) {
  std::vector<std::string> heads{voice_name(0)};
  while (std::ssize(heads) < count) heads.push_back(std::to_string(heads.size()));
  return heads;
}

/// The likeliest classes of a row, and its true one, for the model and each member.
inline Panel class_sample(const char* kind, const Model& model, const Outputs& outputs, Index row,
                          Index truth, Index said) {
  std::vector<std::vector<float>> chances;
  for (const Matrix* voice : voices(outputs)) {
    const float* first = &(*voice)(row, 0);
    chances.emplace_back(first, first + model.outputs());
    if (chances.size() > 1) to_probabilities(chances.back());
  }
  // After the model's own choice, the classes that any of them favours.
  std::vector<Index> classes = first_by(model.outputs(), 4, [&](Index c) {
    double all = 0;
    for (const auto& voice : chances) all += voice[c];
    return c == said ? -3 : -chances[0][c] - all / static_cast<double>(chances.size());
  });
  if (std::ranges::count(classes, truth) == 0) classes.back() = truth;
  const std::vector<std::string> names = class_names(model, classes);
  const auto cell = [&](Index r, Index voice) {
    const double chance = chances[voice][classes[r]];
    return HeatCell{chance, fixed(100 * chance, 0),
                    message(names[r], ", ", voice_name(voice), ": ", percent(chance)),
                    classes[r] != truth};
  };
  return about_sample(heat_map(kind, {names, voice_heads(std::ssize(chances)), cell, true}), model,
                      outputs, row,
                      {"True: " + shortened(model.label_name(truth), 150),
                       "Predicted: " + shortened(names[0], 150)});
}

/// `classes` and `said` hold each row's true and predicted class. The true one may be -1.
inline Figure class_samples(const Model& model, const Outputs& outputs,
                            const std::vector<Index>& classes, const std::vector<Index>& said) {
  Figure figure{"Samples",
                "The probability in per cent of the likeliest classes, with the true one in blue."};
  if (outputs.members.size() > 1) {
    figure.caption += " A member’s numbers are the softmax of its own outputs.";
  }
  std::set<Index> shown;
  // Each kind shows different classes, as far as they go.
  const auto add = [&](const char* kind, bool right, double direction) {
    std::set<Index> seen;
    for (int n = 0; n < 2; ++n) {
      const auto key = [&](Index row) {
        if (classes[row] < 0 || (said[row] == classes[row]) != right || shown.contains(row)) {
          return std::numeric_limits<double>::infinity();
        }
        return direction * outputs.predicted(row, said[row]) +
               (seen.contains(classes[row]) ? 2 : 0);
      };
      const Index row = first_by(std::ssize(classes), 1, key).front();
      if (std::isinf(key(row))) return;
      shown.insert(row), seen.insert(classes[row]);
      figure.panels.push_back(class_sample(kind, model, outputs, row, classes[row], said[row]));
    }
  };
  add("right and sure", true, -1);
  add("right but unsure", true, 1);
  add("wrong", false, -1);
  return figure;
}

}  // namespace troupe::report
