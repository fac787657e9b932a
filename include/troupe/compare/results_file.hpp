#pragma once

// The finished runs of comparisons, a line of JSON each. Lines are only ever added, and each names
// its run by a hash of the data and the whole recipe, so one file serves any number of grids.

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>

#include "troupe/compare/comparison_text.hpp"
#include "troupe/compare/problem.hpp"
#include "troupe/core/fingerprint.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/io/checkpoint.hpp"

namespace troupe {
namespace results {

inline constexpr std::string_view first_line = R"({"format":"troupe results","version":1})";

inline std::uint64_t hash_of(const Problem& problem) {
  const auto bytes_of = [](const auto& matrix) {
    return std::string_view(reinterpret_cast<const char*>(matrix.data()),
                            matrix.size() * sizeof *matrix.data());
  };
  const std::string training = Json(checkpoint_file::facts_of(problem.training)).dump();
  std::uint64_t mark = fingerprint(training);
  mark = fingerprint(bytes_of(problem.test_targets), mark);
  mark = fingerprint(bytes_of(problem.test_doubles), mark);
  const auto doubles = problem.training.inputs().view().doubles;
  mark = fingerprint(bytes_of(std::span(doubles.data, doubles ? doubles.size() : 0)), mark);
  return fingerprint(bytes_of(problem.test_inputs), mark);
}

/// Tells this program from one that was built from other sources.
inline std::uint64_t build_mark() {
  static const std::uint64_t mark = [] {
    std::ifstream program("/proc/self/exe", std::ios::binary);
    if (!program) return fingerprint(__DATE__ __TIME__);
    Checksum sum;
    for (std::string piece(1 << 16, '\0');
         program.read(piece.data(), std::ssize(piece)).gcount() > 0;) {
      sum.add(std::string_view(piece).substr(0, program.gcount()));
    }
    return fingerprint(sum.text());
  }();
  return mark;
}

/// With every metric, so that any of them can be compared later.
inline Json store(const Run& run) {
  Json line = json_of(run, Metric::accuracy);
  for (const AboutMetric& one : all_metrics) {
    const double value = run.outcome.metrics[one.metric];
    std::isnan(value) ? void(line.erase(score_name(one.metric)))
                      : void(line[score_name(one.metric)] = value);
  }
  if (run.outcome.test_copies > 0) line["test_copies"] = run.outcome.test_copies;
  line["history"] = Json::array();
  for (const EpochReport& report : run.outcome.epochs) {
    line["history"].emplace_back(checkpoint_file::store(report))["epoch"] = report.epoch;
  }
  return line;
}

inline Outcome restore(const JsonField& line) {
  constexpr Index most = Index{1} << 53;
  Outcome outcome{.parameters = line["parameters"].integer(0, most),
                  .train_seconds = line["train_seconds"].number()};
  for (const AboutMetric& one : all_metrics) {
    const std::string name = score_name(one.metric);
    if (line.has(name)) outcome.metrics[one.metric] = line[name].number();
  }
  for (const JsonField& report : line["history"].list()) {
    outcome.epochs.push_back(checkpoint_file::restore_report(
        report, static_cast<int>(report["epoch"].integer(1, largest_size)),
        line["trained_parameters"].integer(0, most)));
  }
  if (line.has("test_copies")) outcome.test_copies = line["test_copies"].integer(0, most);
  if (line.has("expert_shares")) outcome.expert_shares = line["expert_shares"].numbers();
  return outcome;
}

/// The lines by their keys. One that a kill or a full disk cut short is passed over.
inline std::map<std::string, Json> read(const std::filesystem::path& path) {
  std::ifstream file;
  // A pipe or a terminal would keep us waiting.
  if (std::filesystem::is_regular_file(path)) file.open(path, std::ios::binary);
  std::string line(first_line.size(), '\0');
  if (!file.read(line.data(), std::ssize(line)) || line != first_line) {
    fail(path.string(), "does not hold the results of a comparison; name another file");
  }
  std::map<std::string, Json> lines;
  while (std::getline(file, line)) {
    const Json run = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (run.contains("key") && run["key"].is_string()) lines[run["key"]] = run;
  }
  return lines;
}

/// In one write, so that processes can share the file. The line break comes first, and so ends a
/// line that was cut short.
inline void append(const std::filesystem::path& path, const Json& line) {
  const std::string text = '\n' + line.dump();
  std::ofstream file(path, std::ios::binary | std::ios::app);
  if (!file.write(text.data(), std::ssize(text)).flush()) {
    fail(path.string(), "cannot be written: ", std::strerror(errno));
  }
}

}  // namespace results

/// Keeps results in a file, which it creates if need be. A result is used again only for the same
/// data, settings, build of the program and `context`, which is for whatever else matters.
/// /dev/null keeps nothing.
inline ResultStore results_file(const std::filesystem::path& path, std::string_view context = "") {
  if (path == "/dev/null") return {};
  expect_writable(path);
  if (std::error_code unknown;
      !std::filesystem::exists(path) || std::filesystem::is_empty(path, unknown)) {
    write_atomically(path, results::first_line);
  }
  const auto lines = std::make_shared<const std::map<std::string, Json>>(results::read(path));
  const auto short_key = [mark = fingerprint(message(context, cpu::kernels->arithmetic),
                                             results::build_mark())](const std::string& key) {
    return message(std::hex, fingerprint(key, mark));
  };
  const auto find = [=, name = path.string()](const std::string& key) -> std::optional<Outcome> {
    const auto line = lines->find(short_key(key));
    if (line == lines->end()) return {};
    return results::restore({line->second, name, "run " + line->first});
  };
  const auto save = [=](const std::string& key, const Run& run) {
    Json line = results::store(run);
    line["key"] = short_key(key);
    results::append(path, line);
  };
  return {find, save};
}

/// For a comparison on a `Problem`, which does not tell the store of its data.
inline ResultStore results_file(const std::filesystem::path& path, const Problem& problem,
                                std::string_view context = "") {
  return results_file(path, message(results::hash_of(problem), ' ', context));
}

}  // namespace troupe
