#pragma once

// A checkpoint's bytes. The format is described in docs/formats.md.

#include <limits>
#include <map>
#include <string>
#include <utility>

#include "troupe/io/checkpoint/identity.hpp"
#include "troupe/io/model_file.hpp"
#include "troupe/io/version_1/checkpoint.hpp"

namespace troupe::checkpoint_file {

inline constexpr model_file::Format format{"troupe-checkpoint", "checkpoint"};

/// By their number: a recipe may fit more than once.
using Runs = std::map<Index, Run>;

inline Json store(const Score& score) {
  return {{"loss", score.loss}, {"accuracy", score.accuracy}, {"rmse", score.rmse}};
}

inline Score restore_score(const JsonField& score) {
  return {score["loss"].number(), score["accuracy"].number(),
          score.has("rmse") ? score["rmse"].number() : 0};
}

inline Json store(const EpochReport& report) {
  Json epoch = {{"steps", report.steps},
                {"rate", report.rate},
                {"training_loss", report.training_loss},
                {"best", report.best}};
  if (report.validation) {
    epoch["validation"] = store(*report.validation);
    epoch["halves"] = {{"first", store(report.halves[0])}, {"second", store(report.halves[1])}};
  }
  return epoch;
}

inline Json store(const FitState& state, const std::string& name, Safetensors& file) {
  const TrainerState& trainer = state.trainer;
  Json run = {{"steps", trainer.steps},
              {"epoch_rows", trainer.rows},
              {"epoch_loss", trainer.loss},
              {"history", Json::array()}};
  for (const EpochReport& report : state.history) run["history"].push_back(store(report));
  Json& parameters = run["parameters"] = Json::array();
  for (const std::vector<Tensor>& tensors : trainer.parameters) {
    parameters.push_back(
        model_file::store(tensors, message(name, ".parameters.", parameters.size()), file));
  }
  if (state.best_model) {
    run["best_model"] = model_file::store(*state.best_model, name + ".best_model.", file);
  }
  return run;
}

inline Safetensors encode(const Runs& runs) {
  Safetensors file;
  Json all = Json::array();
  for (const auto& [number, run] : runs) {
    Json& one = all.emplace_back(store(run.state, message("run", number), file));
    one["run"] = number;
    one["data"] = run.identity.data;
    one["options"] = run.identity.options;
    one["settings"] = run.identity.settings;
    one["defaults"] = run.defaults;
  }
  model_file::seal(file, format, {{"runs", all}});
  return file;
}

inline EpochReport restore_report(const JsonField& field, int epoch, Index parameters) {
  EpochReport report{.epoch = epoch,
                     .steps = field["steps"].integer(1, Index{1} << 53),
                     .rate = field["rate"].as<float>(),
                     .training_loss = field["training_loss"].number(),
                     .validation = {},
                     .best = field["best"].boolean(),
                     .trained_parameters = parameters};
  if (field.has("validation")) report.validation = restore_score(field["validation"]);
  if (field.has("halves"))
    report.halves = {restore_score(field["halves"]["first"]),
                     restore_score(field["halves"]["second"])};
  return report;
}

inline FitState restore_state(const JsonField& run, model_file::Source& source) {
  FitState state{{.steps = run["steps"].integer(0, Index{1} << 53),
                  .rows = run["epoch_rows"].integer(0, std::numeric_limits<int>::max()),
                  .loss = run["epoch_loss"].number()}};
  Index count = 0;
  for (const JsonField& field : run["parameters"].list()) {
    const auto& tensors = state.trainer.parameters.emplace_back(source.take_tensors(field));
    field.require(!tensors.empty() && all_finite(tensors[0]), "finite values, then their slots");
    count += tensors[0].view().size();
  }
  for (const JsonField& field : run["history"].list()) {
    state.history.push_back(restore_report(field, ++state.trainer.epochs, count));
  }
  const std::int64_t reported = state.history.empty() ? 0 : state.history.back().steps;
  run["steps"].require(
      state.trainer.rows > 0 ? state.trainer.steps > reported : state.trainer.steps == reported,
      "those of its history and of the epoch after");
  if (!state.history.empty() && state.history[0].validation) {
    state.best_model = source.assemble(source.take_parts(run["best_model"])).parts();
  }
  return state;
}

inline Runs decode(InputFile input, const model_file::Restorers& known) {
  model_file::Source source(input, format, known);
  Runs runs;
  for (const JsonField& field : source.description()["runs"].list()) {
    Run run{{field["data"].texts_by_name(), field["options"].texts_by_name()},
            restore_state(field, source)};
    if (source.is_version_1()) {
      version_1::upgrade(run);
    } else {
      run.identity.settings = field["settings"].texts_by_name();
      run.defaults = field["defaults"].texts_by_name();
    }
    const bool added = runs.emplace(field["run"].integer(1, largest_size), std::move(run)).second;
    field["run"].require(added, "a number of its own");
  }
  source.expect_all_taken();
  return runs;
}

}  // namespace troupe::checkpoint_file
