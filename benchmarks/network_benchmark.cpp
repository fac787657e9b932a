// One training step of each dense network in networks.txt, which says how they are described.

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>

#include "noise.hpp"
#include "precisions.hpp"
#include "troupe/troupe.hpp"

namespace troupe::bench::network_benchmark {
namespace {

template <class T>
T choose(const std::map<std::string, T>& choices, const std::string& word) {
  if (!choices.contains(word)) fail("networks", "'", word, "' is not known; see networks.txt");
  return choices.at(word);
}

class Description {
 public:
  explicit Description(const std::string& name) {
    std::istringstream text(name.substr(name.find('/') + 1));
    text >> members_;
    while (text.peek() == 'x' || text.peek() == '-') text.ignore() >> widths_.emplace_back();
    if (widths_.size() < 3) fail("networks", name, " has no hidden layer; see networks.txt");
    for (std::string key; std::getline(text.ignore(), key, ':'); text.unget()) {
      choose(settings_, key);
      std::getline(text, settings_[key], '/');
      if (text.eof()) break;
    }
  }

  std::unique_ptr<Trainer<>> trainer(Precision precision) const {
    const TrainerOptions options{.batch = number("batch"), .precision = precision};
    return std::make_unique<Trainer<>>(Ensemble{members_, Sequential{layers()}, combiner()}, data(),
                                       optimizer(), options, Cpu(number("threads")));
  }

 private:
  int number(const char* key) const { return std::stoi(settings_.at(key)); }
  float share(const char* key) const { return std::stof(settings_.at(key)); }

  template <class T>
  T chosen(const char* key, const std::map<std::string, T>& choices) const {
    return choose(choices, settings_.at(key));
  }

  Dataset data() const {
    std::vector<int> rows(number("rows") > 0 ? number("rows") : 20 * number("batch"));
    std::iota(rows.begin(), rows.end(), 0);
    // Every class must occur, if only in rows that are left out.
    const Index outputs = widths_.back();
    const Index stored = std::max(std::ssize(rows), outputs);
    Matrix x = normal(stored, widths_.front(), share("zeros"));
    const Dataset all = chosen<bool>("task", {{"classification", true}, {"regression", false}})
                            ? classification(std::move(x), labels_in_turn(stored, outputs))
                            : regression(std::move(x), normal(stored, outputs));
    return all.subset(std::move(rows));
  }

  std::vector<AnyLayer> layers() const {
    const int group = number("group");
    constexpr int never = 1 << 30;  // The peers do not average their groups.
    std::vector<AnyLayer> all;
    for (std::size_t i = 1; i + 1 < widths_.size(); ++i) {
      const Dense dense{widths_[i]};
      all.push_back(
          chosen<AnyLayer>("sampler", {{"none", Sequential{dense, Relu{}}},
                                       {"probably", Bagged{dense, ProbablyOut{group}, never}},
                                       {"single", Bagged{dense, SingleOut{group}, never}},
                                       {"scale", Bagged{dense, ScaleOut{group}, never}}}));
      if (share("dropout") > 0) all.emplace_back(Dropout{share("dropout")});
    }
    return all;
  }

  AnyCombiner combiner() const {
    return chosen<AnyCombiner>("combiner", {{"kwta", Kwta{}},
                                            {"independent", Independent{}},
                                            {"average", Average{}},
                                            {"moe", GatedArgmax{}}});
  }

  AnyOptimizer optimizer() const {
    constexpr float rate = rate_on_noise;
    return chosen<AnyOptimizer>(
        "optimizer", {{"sgd", Sgd{.rate = rate, .weight_decay = 1e-5F}},
                      {"adam", Adam{.rate = rate}},
                      {"adamw", Adam{.rate = rate, .weight_decay = 0.01F, .decoupled = true}}});
  }

  Index members_ = 0;
  std::vector<Index> widths_;
  std::map<std::string, std::string> settings_{
      {"batch", "100"},     {"rows", "0"},       {"zeros", "0"}, {"task", "classification"},
      {"combiner", "kwta"}, {"sampler", "none"}, {"group", "4"}, {"dropout", "0"},
      {"optimizer", "sgd"}, {"threads", "0"}};
};

void step(Trainer<>& trainer) {
  if (trainer.steps_left() == 0) trainer.start_epoch();
  trainer.step();
}

/// Google Benchmark calls this several times to settle on a count, so the last trainer is kept.
void time_steps(benchmark::State& state, const std::string& name, Precision precision) {
  static std::pair<std::string, Precision> built;
  static std::unique_ptr<Trainer<>> trainer;
  if (std::pair(name, precision) != built) {
    trainer = Description(name).trainer(precision);
    built = {name, precision};
    for (int warming = 0; warming < 2; ++warming) step(*trainer);
  }
  for ([[maybe_unused]] auto iteration : state) step(*trainer);
}

void add_each(std::istream&& lines) {
  for (std::string name; std::getline(lines, name);) {
    if (name.empty() || name.starts_with('#')) continue;
    add_in_each_precision(name, [name](benchmark::State& state, Precision precision) {
      time_steps(state, name, precision);
    });
  }
}

[[maybe_unused]] const bool registered = [] {
  if (const char* names = std::getenv("TROUPE_NETWORKS")) {
    add_each(std::istringstream(names));
  } else {
    add_each(std::ifstream(TROUPE_NETWORKS_FILE));
  }
  return true;
}();

}  // namespace
}  // namespace troupe::bench::network_benchmark
