#pragma once

// Samples and targets from IDX and NPY files, which are told apart by their content.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "troupe/data/target_array.hpp"
#include "troupe/data/task_rules.hpp"
#include "troupe/io/idx.hpp"
#include "troupe/io/npy.hpp"
#include "troupe/io/other_formats.hpp"
#include "troupe/io/word_array.hpp"

namespace troupe {

struct SampleArray {
  std::string name;
  /// Unsigned bytes stay bytes, as `Pixels`; all else becomes floats. Arrays of samples x height x
  /// width, with or without a last dimension of channels, are `images`.
  Inputs inputs;

  Index rows() const { return inputs.view().rows(); }

  /// Throws unless a model of this input can take them. Flat rows need only be of its width.
  void expect_shape(Shape input) const { inputs.expect_shape(name, input); }
};

inline bool is_array(InputFile& file) { return is_idx(file) || is_npy(file); }

inline ArrayHeader read_array_header(InputFile& file) {
  if (is_idx(file)) return read_idx_header(file);
  if (is_npy(file)) return read_npy_header(file);
  refuse_other_formats(file);
  const std::string_view start = file.peek(6);
  if (start.empty()) fail(file.name(), "is empty; expected an IDX or NPY file");
  fail(file.name(), start.size() < 6 ? "is cut short, or " : "", "is not an IDX or NPY file");
}

/// The images that an array of this shape holds, if any.
inline ImageShape image_of(const std::string& name, const std::vector<Index>& shape) {
  constexpr Index most_colours = 4;
  if (shape.size() == 3) return {shape[1], shape[2], 1};
  if (shape.size() != 4) return {};
  const ImageShape image{shape[1], shape[2], shape[3]};
  if (shape[1] > most_colours || shape[3] <= most_colours) return image;
  // One channel lies the same way first or last.
  if (shape[1] == 1) return {shape[2], shape[3], 1};
  fail(name, "its samples of ", describe(image), " look channels-first; expected height x width x ",
       "channels, as x.transpose(0, 2, 3, 1) gives in NumPy, or flat rows");
}

/// Reads the next samples, as many as `header` has. `first` came before them.
inline SampleArray read_samples(InputFile& file, const ArrayHeader& header, Index first) {
  const ImageShape image = image_of(file.name(), header.shape);
  const auto shaped = [&](Inputs x) {
    return SampleArray{file.name(), image ? images(std::move(x), image) : std::move(x)};
  };
  if (header.holds_bytes()) {
    return shaped(
        Pixels{read_values<unsigned char>(file, header), header.kind == 'b' ? 1 : Pixels{}.scale});
  }
  if (header.holds_text()) fail(file.name(), "holds text; expected an array of numbers");
  const bool wide = header.bytes > (header.kind == 'f' ? 4 : 2);
  Inputs values =
      wide ? Inputs(read_values<double>(file, header)) : Inputs(read_values<float>(file, header));
  const ConstView floats = values.view().floats;
  for (Index row = 0; row < floats.rows; ++row) {
    expect_finite_row(file.name(), "the samples", floats, row, first);
  }
  return shaped(std::move(values));
}

inline SampleArray read_samples(InputFile file) {
  SampleArray samples = read_samples(file, read_array_header(file), 0);
  file.close();
  return samples;
}

inline TargetArray read_targets(InputFile file) {
  const ArrayHeader header = read_array_header(file);
  expect(header.shape.size() <= 2, file.name(), "the number of dimensions", header.shape.size(),
         "1 or 2 for labels. Does it hold the samples?");
  TargetArray targets = header.holds_text()
                            ? read_words(file, header)
                            : TargetArray{file.name(), read_values<double>(file, header)};
  file.close();
  const auto amounts = [&] { return targets.values.cols() == 1 && are_amounts(targets.counts()); };
  if (header.kind == 'f' || (!header.holds_text() && amounts())) targets.task = Task::regression;
  return targets;
}

struct LabelledArrays {
  SampleArray samples;
  TargetArray targets;

  /// Hands the samples to a data set without copying them. `task` overrides the targets' own.
  Dataset dataset(std::optional<Task> task = {}) && {
    if (task.value_or(targets.task) == Task::regression) {
      targets.quantities();
      return regression(std::move(samples.inputs), targets.values);
    }
    if (targets.values.cols() > 1)
      return soft_classification(std::move(samples.inputs), targets.quantities());
    const Eigen::VectorXi labels = targets.labels();
    if (mostly_unique(targets.counts())) {
      fail(targets.name,
           "has another label for nearly every row; expected classes that recur, or `task` "
           "regression");
    }
    return classification(std::move(samples.inputs), labels).with_label_names(targets.names);
  }
};

}  // namespace troupe
