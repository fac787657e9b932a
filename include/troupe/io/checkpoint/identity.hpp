#pragma once

// What a checkpoint records of a run's data and options, to tell it from any other.

#include <array>
#include <map>
#include <span>
#include <string>

#include "troupe/core/shortest_text.hpp"
#include "troupe/core/text.hpp"
#include "troupe/data/copies.hpp"
#include "troupe/io/checksum.hpp"
#include "troupe/io/model_file/formula.hpp"
#include "troupe/settings/recipes.hpp"

namespace troupe::checkpoint_file {

struct Identity {
  Facts data;
  Facts options;
  /// Those of `train`, if it made the run.
  Facts settings{};
};

struct Run {
  Identity identity;
  FitState state{};
  /// As in `Setup`.
  Facts defaults{};
};

/// The checksum of the values that `of(row)` spans, over the set's rows.
template <class Of>
std::string checksum_of_rows(const Dataset& data, const Of& of) {
  Checksum sum;
  for (const int row : data.rows()) sum.add(of(row));
  return sum.text();
}

inline Facts facts_of(const Dataset& data) {
  const auto checksum = [&](auto view) {
    return checksum_of_rows(data, [&](int row) { return std::span(view.row(0, row), view.cols); });
  };
  const SampleView x = data.inputs().view();
  const auto class_of = [&](int row) {
    return std::array{static_cast<float>(data.classes()[row])};
  };
  Checksum labels;
  labels.add(data.labels());
  Facts facts{{"rows", message(data.size())},
              {"features", message(data.features())},
              {"input scale", exactly(data.inputs().scale())},
              {"checksum of inputs", x.floats ? checksum(x.floats) : checksum(x.bytes)},
              {"checksum of targets", data.targets().size() > 0 ? checksum(view_of(data.targets()))
                                                                : checksum_of_rows(data, class_of)},
              {"checksum of labels", labels.text()},
              {"checksum of row weights",
               checksum_of_rows(data, [&](int row) { return std::array{data.weight(row)}; })}};
  if (const Matrix* weights = data.member_weights())
    facts["checksum of members' weights"] = checksum(view_of(*weights));
  if (!data.target_origins().empty())
    facts["origins of targets"] = formatting::joined(data.target_origins(), " ",
                                                     [](double origin) { return exactly(origin); });
  if (const ImageShape image = data.inputs().image()) facts["image"] = describe(image);
  return facts;
}

inline std::string outline(const Operations& operations) {
  std::string text;
  for (const Operation& operation : operations) {
    text += message(text.empty() ? "" : ", ", operation.name());
    for (const auto& [name, value] : operation.settings()) {
      text += message(' ', name, '=', exactly(value));
    }
    if (const auto* known = operation.as<Elementwise>()) {
      text += ' ' + model_file::store(known->program).dump();
    }
    if (operation.reach().size() > 1)
      text += " reaching " + formatting::joined(operation.reach(), " ");
    if (operation.tensors().empty()) continue;
    const ConstView weights = operation.tensors()[0].view();
    text += message(' ', weights.rows, 'x', weights.cols);
  }
  return text;
}

inline void add_notes(Facts& facts, const Notes& notes) {
  for (const auto& [name, value] : notes) {
    std::string& text = facts[name];
    text += message(text.empty() ? "" : ", ", exactly(value));
  }
}

inline Facts facts_of(const FitOptions& options) {
  Facts facts = settings_of({.options = options}).texts();
  for (const About& one : all_settings) {
    if (one.part != About::run) facts.erase(std::string(one.name));
  }
  return facts;
}

/// Nothing for a split at random.
inline void add_split(Facts& facts, const Dataset& data) {
  const Dataset planned = with_copies_together(data);
  const SplitPlan& plan = *planned.split_plan();
  if (plan.times.empty() && plan.groups == row_numbers(std::ssize(plan.groups))) return;
  Checksum sum;
  sum.add(plan.groups);
  sum.add(plan.times);
  facts["checksum of the split plan"] = sum.text();
}

inline Identity identity_of(const Setup& setup) {
  Facts options = facts_of(setup.options);
  options["members"] = message(setup.untrained.members());
  options["layers"] = outline(setup.untrained.parts().members);
  options["head"] = outline(setup.untrained.parts().head);
  options["loss"] = setup.loss;
  add_notes(options, setup.notes);
  Facts data = facts_of(setup.data);
  if (setup.options.validation > 0) add_split(data, setup.data);
  Checksum constants;
  for (const Operation& layer : setup.data.input_layers()) {
    for (const Tensor& tensor : layer.tensors())
      constants.add(std::span(tensor.view().data, tensor.view().cols));
    data["checksum of input layers"] = constants.text();
  }
  return {std::move(data), std::move(options), setup.settings};
}

/// Such as "seed was 1 and is now 2", for each fact that differs.
inline std::string differences(Facts then, Facts now) {
  for (const auto& fact : then) now.emplace(fact.first, "not set");
  std::string text;
  for (const auto& [name, value] : now) {
    const std::string& before = then.emplace(name, "not set").first->second;
    if (before == value) continue;
    text += message(text.empty() ? "" : "; ", name, " was ", before, " and is now ", value);
  }
  return text;
}

inline void expect_same(const std::string& file, const Identity& then, const Identity& now) {
  const std::string data = differences(then.data, now.data);
  std::string options = differences(then.options, now.options);
  if (options.empty()) {
    // A setting that only one of the two has is newer than the file, or was not of `train`.
    Facts shared = then.settings;
    for (auto& [name, text] : shared)
      text = now.settings.contains(name) ? now.settings.at(name) : text;
    options = differences(then.settings, shared);
  }
  if (data.empty() && options.empty()) return;
  const bool both = !data.empty() && !options.empty();
  fail(file, "is the checkpoint of a run with other ", data.empty() ? "" : "data (" + data + ')',
       both ? " and other " : "", options.empty() ? "" : "options (" + options + ')',
       ". Repeat that run to resume it, or name another file");
}

}  // namespace troupe::checkpoint_file
