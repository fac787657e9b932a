#pragma once

// Samples with their labels, from files of any format but tables.

#include <filesystem>
#include <utility>
#include <vector>

#include "troupe/io/cifar.hpp"
#include "troupe/io/sample_reader.hpp"
#include "troupe/io/svhn.hpp"

namespace troupe {

struct LabelledFiles {
  std::filesystem::path samples;
  /// Empty if the samples' file holds its labels.
  std::filesystem::path labels{};
  /// Further batches of CIFAR.
  std::vector<std::filesystem::path> more{};
};

inline bool holds_labels(InputFile& file) { return is_mat(file) || is_cifar(file); }

/// Reads a file that `holds_labels`.
inline LabelledArrays read_with_own_labels(InputFile file) {
  return is_mat(file) ? read_svhn(file.name()) : read_cifar(std::move(file));
}

inline LabelledArrays read_labelled(const LabelledFiles& files) {
  InputFile file(files.samples);
  if (files.labels.empty()) {
    if (!files.more.empty()) return read_cifar(std::move(file), files.more);
    if (holds_labels(file)) return read_with_own_labels(std::move(file));
    read_array_header(file);
    fail(file.name(), "has no labels; expected a file of them too");
  }
  if (holds_labels(file)) fail(file.name(), "holds its own labels; expected no file of them");
  LabelledArrays both{read_samples(std::move(file)), read_targets(InputFile(files.labels))};
  if (both.samples.rows() != both.targets.values.rows()) {
    fail(both.samples.name, "holds ", both.samples.rows(), " samples, but ", both.targets.name,
         " holds ", both.targets.values.rows(), " labels; expected one for each sample");
  }
  return both;
}

/// Calls `visit(SampleArray)` on the samples alone, `rows` at a time and in constant memory. SVHN's
/// come as one block.
template <class Visit>
void read_in_blocks(const LabelledFiles& files, Index rows, const Visit& visit) {
  expect_size("read_in_blocks", "the number of rows", rows);
  InputFile file(files.samples);
  if (is_mat(file)) {
    visit(read_svhn(files.samples).samples);
  } else if (!files.more.empty() || is_cifar(file)) {
    cifar::Reader reader(std::move(file), files.more);
    while (reader.more()) visit(reader.next(rows).samples);
  } else {
    SampleReader reader(std::move(file), files.samples);
    while (auto block = reader.next(rows)) visit(std::move(*block));
  }
}

}  // namespace troupe
