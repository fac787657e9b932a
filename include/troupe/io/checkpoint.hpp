#pragma once

// Training that survives a kill: `fit(network, data, Adam{}, {.checkpoint = checkpoint(path)})`.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "troupe/io/checkpoint/format.hpp"

namespace troupe {

struct CheckpointOptions {
  /// Of training between two saves. With 0 there is one before each step.
  double seconds = 30;
  /// Once another thread or a signal handler sets this, `fit` saves and throws `Interrupted`.
  const std::atomic<bool>* stop = nullptr;
};

/// Training stopped because it was asked to, and is saved.
struct Interrupted : Error {
  using Error::Error;
};

namespace checkpoint_file {

inline Runs runs_in(const std::filesystem::path& path, const model_file::Restorers& known) {
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return {};
  if (!std::filesystem::is_regular_file(path)) {
    fail(path.string(), "is not a regular file; expected one for a checkpoint");
  }
  // An empty file, such as mktemp makes, has nothing to lose.
  return std::filesystem::is_empty(path) ? Runs{} : decode(InputFile(path), known);
}

/// Keeps one run in a file, beside any others of its recipe.
class RunFile {
 public:
  RunFile(std::filesystem::path path, CheckpointOptions options, const Setup& setup,
          const model_file::Restorers& known)
      : path_(std::move(path)), options_(options), number_(setup.run) {
    expect_known(setup.untrained, known);
    runs_ = runs_in(path_, known);
    const Identity identity = identity_of(setup);
    Run& run = runs_.emplace(number_, Run{identity, {}, setup.defaults}).first->second;
    version_1::settle(run, setup, identity, runs_.begin()->second.defaults);
    expect_same(path_.string(), run.identity, identity);
    expect_writable(path_);
    if (run.state.best_model) run.state.best_model->settings = setup.untrained.parts().settings;
    position_ = position_of(run.state);
  }

  /// Hands over what the file held of this run.
  std::optional<FitState> take_saved() {
    if (position_ == Position{}) return {};
    return std::exchange(runs_.at(number_).state, {});
  }

  bool due() const {
    return asked_to_stop() ||
           std::chrono::duration<double>(Clock::now() - last_save_).count() >= options_.seconds;
  }

  void save(FitState state) {
    if (const Position position = position_of(state); position != position_) {
      runs_.at(number_).state = std::move(state);
      const Safetensors contents = encode(runs_);
      runs_.at(number_).state = {};
      model_file::write(contents, path_);
      position_ = position;
    }
    last_save_ = Clock::now();
    if (!asked_to_stop()) return;
    throw Interrupted(message(path_.string(), ": training stopped after ", position_.first,
                              " steps; run it again to resume"));
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// Steps and epochs.
  using Position = std::pair<std::int64_t, int>;

  static Position position_of(const FitState& state) {
    return {state.trainer.steps, state.trainer.epochs};
  }

  /// A best model that could not be read back should be refused now, not after a kill.
  static void expect_known(const Model& model, const model_file::Restorers& known) {
    for (const auto& [name, list] : operation_lists) {
      for (const Operation& operation : model.parts().*list) {
        if (known.contains(operation.name())) continue;
        fail("checkpoint", "the network folds to the unknown operation \"", operation.name(),
             "\"; expected checkpoint<ItsType>(path)");
      }
    }
  }

  bool asked_to_stop() const { return options_.stop != nullptr && *options_.stop; }

  std::filesystem::path path_;
  CheckpointOptions options_;
  Index number_;
  Runs runs_;
  /// What the file holds.
  Position position_;
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace checkpoint_file

/// For `FitOptions::checkpoint`: resumes from the file if it exists, and replaces it, whole or not
/// at all, as training goes on and at its end. A file from another run is refused and left alone.
/// The network may fold to the operations `Own` beside ours.
template <Forward... Own>
Checkpoint checkpoint(const std::filesystem::path& path, CheckpointOptions options = {}) {
  expect_not_negative("checkpoint", "the seconds between saves", options.seconds);
  const auto known = model_file::restorers<Own...>(BuiltInOperations{});
  const auto defaults = [=] {
    const checkpoint_file::Runs runs = checkpoint_file::runs_in(path, known);
    return runs.empty() ? Facts{} : runs.begin()->second.defaults;
  };
  const auto open = [=](const Setup& setup) {
    const auto file = std::make_shared<checkpoint_file::RunFile>(path, options, setup, known);
    return Saver{file->take_saved(), [file] { return file->due(); },
                 [file](FitState state) { file->save(std::move(state)); }};
  };
  return {defaults, open};
}

}  // namespace troupe
