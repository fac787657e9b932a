#pragma once

// Samples and targets from IDX and NPY files, which are told apart by their content.

#include <cmath>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "troupe/data/dataset.hpp"
#include "troupe/io/idx.hpp"
#include "troupe/io/npy.hpp"

namespace troupe {

struct SampleArray {
  std::string name;
  /// Unsigned bytes stay bytes, as `Pixels`; all else becomes floats.
  Inputs inputs;
  /// Set for arrays of samples x height x width, with or without a last dimension of channels.
  std::optional<ImageShape> image{};

  Index rows() const { return inputs.view().rows(); }
};

/// Labels or regression targets, a row for each sample.
struct TargetArray {
  std::string name;
  MatrixOf<double> values;
  /// What the file's type suggests: integers are classes, and floats are quantities.
  Task task = Task::classification;

  /// Throws unless there is one whole number in each row.
  Eigen::VectorXi labels() const {
    expect(values.cols() == 1, name, "the number of values in a row", values.cols(),
           "one class label, not a one-hot row");
    for (Index row = 0; row < values.rows(); ++row) {
      const double label = values(row, 0);
      if (label != std::floor(label) || label < std::numeric_limits<int>::min() ||
          label > std::numeric_limits<int>::max()) {
        fail(name, "the label of row ", row, " is ", label,
             " (counting from 0); expected a whole number that fits in 32 bits");
      }
    }
    return values.col(0).cast<int>();
  }

  /// Throws unless all are finite.
  Matrix quantities() const {
    Matrix result = values.cast<float>();
    for (Index row = 0; row < result.rows(); ++row) {
      expect_finite_row(name, "the targets", view_of(result), row);
    }
    return result;
  }
};

inline bool is_array(InputFile& file) { return is_idx(file) || is_npy(file); }

inline ArrayHeader read_array_header(InputFile& file) {
  if (is_idx(file)) return read_idx_header(file);
  if (is_npy(file)) return read_npy_header(file);
  const std::string_view start = file.peek(6);
  if (start.empty()) fail(file.name(), "is empty; expected an IDX or NPY file");
  if (start.starts_with('\x80')) {
    fail(file.name(), "is a Python pickle, as in CIFAR's Python edition; expected IDX or NPY");
  }
  if (start.starts_with("PK\x03\x04")) {
    fail(file.name(), "is a ZIP or NPZ archive; unpack it, and name the array inside");
  }
  fail(file.name(), start.size() < 6 ? "is cut short, or " : "", "is not an IDX or NPY file");
}

inline SampleArray read_samples(InputFile file) {
  const ArrayHeader header = read_array_header(file);
  std::optional<ImageShape> image;
  if (const auto& shape = header.shape; shape.size() == 3 || shape.size() == 4) {
    image = {shape[1], shape[2], shape.size() == 4 ? shape[3] : 1};
  }
  if (header.holds_bytes()) {
    Pixels pixels{read_values<unsigned char>(file, header)};
    if (header.kind == 'b') pixels.scale = 1;
    return {file.name(), std::move(pixels), image};
  }
  Matrix values = read_values<float>(file, header);
  for (Index row = 0; row < values.rows(); ++row) {
    expect_finite_row(file.name(), "the samples", view_of(values), row);
  }
  return {file.name(), std::move(values), image};
}

inline TargetArray read_targets(InputFile file) {
  const ArrayHeader header = read_array_header(file);
  expect(header.shape.size() <= 2, file.name(), "the number of dimensions", header.shape.size(),
         "1 or 2 for labels. Does it hold the samples?");
  return {file.name(), read_values<double>(file, header),
          header.kind == 'f' ? Task::regression : Task::classification};
}

struct LabelledArrays {
  SampleArray samples;
  TargetArray targets;

  /// Hands the samples to a data set without copying them. `task` overrides the targets' own.
  Dataset dataset(std::optional<Task> task = {}) && {
    if (task.value_or(targets.task) == Task::regression) {
      return regression(std::move(samples.inputs), targets.quantities());
    }
    return classification(std::move(samples.inputs), targets.labels());
  }
};

struct LabelledFiles {
  std::filesystem::path samples;
  std::filesystem::path labels;
};

inline LabelledArrays read_labelled(const LabelledFiles& files) {
  LabelledArrays both{read_samples(InputFile(files.samples)),
                      read_targets(InputFile(files.labels))};
  if (both.samples.rows() != both.targets.values.rows()) {
    fail(both.samples.name, "holds ", both.samples.rows(), " samples, but ", both.targets.name,
         " holds ", both.targets.values.rows(), " labels; expected one for each sample");
  }
  return both;
}

}  // namespace troupe
