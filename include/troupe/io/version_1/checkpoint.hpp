#pragma once

// A run of format version 1, brought up to date as it is read.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "troupe/io/checkpoint/identity.hpp"

namespace troupe::version_1 {

/// Version 1 summed the inputs that a network got, where version 2 sums the samples.
inline constexpr const char* prepared_checksum = "checksum of the network's inputs";

/// "Plateau 3 0.1 1e-04" is now "plateau:3:0.1:1e-04".
inline std::string schedule_text(std::string text) {
  if (text == "the program's own") return "own";
  if (text.starts_with("LinearDecay")) text.replace(0, 11, "linear");
  for (char& c : text) c = c == ' ' ? ':' : cells::lower(c);
  return text;
}

/// The widths of the hidden layers in an outline such as "affine relu=1 8x32, affine relu=0 32x2".
inline std::string hidden_widths(const std::string& layers) {
  std::string widths;
  for (const std::string_view layer : formatting::split(layers, ',')) {
    if (layer.find("affine relu=1") == std::string::npos) continue;
    widths.append(widths.empty() ? "" : ",").append(layer, layer.rfind('x') + 1);
  }
  return widths;
}

/// It did not say which settings were defaults, so the run goes on with all that it records.
inline Facts settings_in(const Facts& options) {
  Facts held{{"version", "1"}, {"calendar", "false"}, {"rare", "3"}, {"precision", "float32"}};
  const auto hold = [&](const char* fact, const char* setting) {
    // A fact that several layers note lists each one's.
    if (const auto found = options.find(fact); found != options.end()) {
      held[setting] = found->second.substr(0, found->second.find(','));
    }
  };
  for (const char* name :
       {"epochs", "batch", "seed", "validation", "oversample", "schedule", "initialization",
        "label_smoothing", "members", "rate", "momentum", "beta1", "beta2", "epsilon",
        "weight_decay", "decoupled", "dropout", "group", "balance"}) {
    hold(name, name);
  }
  if (options.at("loss") == Squared::text()) hold("loss", "loss");
  hold("input dropout", "input_dropout");
  hold("Kwta keep", "keep");
  hold("Kwta delay", "delay");
  if (held.contains("decoupled")) held["decoupled"] = held["decoupled"] == "1" ? "true" : "false";
  if (const auto layers = options.find("layers"); layers != options.end()) {
    if (std::string widths = hidden_widths(layers->second); !widths.empty())
      held["hidden"] = widths;
  }
  return held;
}

inline void upgrade(checkpoint_file::Run& run) {
  Facts& data = run.identity.data;
  Facts& options = run.identity.options;
  data[prepared_checksum] = std::exchange(data["checksum of inputs"], "");
  const bool regression = data["checksum of labels"] == Checksum().text();
  options["loss"] = regression ? Squared::text() : CrossEntropy::text();
  options["schedule"] = schedule_text(options["schedule"]);
  options["precision"] = "float32";
  options["oversample"] = options["oversample"] == "1" ? "true" : "false";
  if (const auto gate = options.find("GatedArgmax hard");
      gate != options.end() && gate->second == "0") {
    options["balance"] = "0";
  }
  run.defaults = settings_in(options);
  run.defaults["task"] = name_of(regression ? Task::regression : Task::classification);
  if (!run.state.best_model) return;
  const auto outputs = static_cast<double>(Model(*run.state.best_model).outputs());
  for (EpochReport& report : run.state.history) {
    if (!report.validation) continue;
    if (regression) report.validation->rmse = std::sqrt(report.validation->loss / outputs);
    report.halves.fill(*report.validation);
  }
}

/// The checksum of an array's columns, standardised by its `training` rows as version 1 did it.
inline std::string standardised_checksum(const Dataset& data, const Dataset& training) {
  const SampleView x = data.inputs().view();
  const auto count = static_cast<double>(training.size());
  struct Moments {
    double mean, variance, reach;
  };
  std::vector<Moments> columns(static_cast<std::size_t>(x.cols()));
  for (const int row : training.rows()) {
    for (Index c = 0; c < x.cols(); ++c) columns[c].mean += x(row, c);
  }
  for (Moments& column : columns) column.mean /= count;
  for (const int row : training.rows()) {
    for (Index c = 0; c < x.cols(); ++c) {
      const double distance = std::abs(x(row, c) - columns[c].mean);
      columns[c].variance += distance * distance / count;
      columns[c].reach = std::max(columns[c].reach, distance);
    }
  }
  std::vector<float> scales, offsets;
  for (const auto& [mean, variance, reach] : columns) {
    const double deviation = std::max(std::sqrt(variance), reach / 20);
    scales.push_back(deviation > 1e-30 ? static_cast<float>(1 / deviation) : 0);
    offsets.push_back(static_cast<float>(-mean * scales.back()));
  }
  return checkpoint_file::checksum_of_rows(data, [&](int row) {
    std::vector<float> values(columns.size());
    for (Index c = 0; c < x.cols(); ++c)
      values[c] = static_cast<float>(x(row, c) * scales[c] + offsets[c]);
    return values;
  });
}

/// Whether a set with input layers gave a network the inputs of this checksum. `held` are the
/// defaults of the recipe's first run, whose training rows the scales are from.
inline bool gave_inputs(const Dataset& data, const std::string& checksum, const Facts& held) {
  if (const Dataset::FormerInputs* inputs = data.former_inputs()) {
    const auto gave = [&](bool fused) {
      const auto of = [&](int row) { return (*inputs)(row, fused); };
      return checkpoint_file::checksum_of_rows(data, of) == checksum;
    };
    return gave(true) || gave(false);
  }
  if (!held.contains("validation") || !held.contains("seed")) return false;
  const double validation = cells::plain_number(held.at("validation")).value_or(0);
  const std::uint64_t seed = std::strtoull(held.at("seed").c_str(), nullptr, 10);
  const Dataset plain = data.with_split_plan({row_numbers(data.inputs().view().rows())});
  return standardised_checksum(data, split(plain, validation, seed).kept) == checksum;
}

/// The part that needs the run which it is to resume. `held` are the defaults of the file's first.
inline void settle(checkpoint_file::Run& run, const Setup& setup,
                   const checkpoint_file::Identity& now, const Facts& held) {
  Facts& data = run.identity.data;
  const auto checksum = data.extract(prepared_checksum);
  if (checksum.empty()) return;
  data["checksum of inputs"] = checksum.mapped();
  // Release 0.1 wrote "accuracy" for "last" too. While every epoch is the best, they are the same.
  if (std::string& best = run.identity.options["best"];
      best == "accuracy" && setup.options.best == Best::last &&
      std::ranges::all_of(run.state.history, &EpochReport::best)) {
    best = "last";
  }
  const ModelParts& untrained = setup.untrained.parts();
  if (untrained.inputs.empty()) return;
  for (const char* fact : {"checksum of input layers", "features", "input scale"}) {
    if (now.data.contains(fact)) data[fact] = now.data.at(fact);
  }
  if (!gave_inputs(setup.data, checksum.mapped(), held)) return;
  data["checksum of inputs"] = now.data.at("checksum of inputs");
  if (std::optional<ModelParts>& best = run.state.best_model) {
    best->inputs = untrained.inputs;
    best->features = untrained.features;
    best->input_scale = untrained.input_scale;
  }
}

}  // namespace troupe::version_1
