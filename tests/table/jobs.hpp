#pragma once

// Small whole jobs on tables from text.

#include <string>
#include <utility>
#include <vector>

#include "tables.hpp"
#include "troupe/io.hpp"

namespace troupe::test {

/// With a small network, and `y` as a table's target.
inline Trained train_small(const TrainingData& data, Settings settings = {}) {
  if (data.table && settings.target.empty()) settings.target = "y";
  settings.members = 2;
  settings.hidden = {32};
  settings.rate = settings.rate.value_or(0.01F);
  return train(data, settings);
}

/// The samples that a model makes of a file's text.
inline Matrix samples_in(const Model& model, const std::string& text,
                         const TableFormat& format = {}) {
  return EncodedReader(model.parts(), InputFile::of_bytes(text), EncodedReader::Targets::ignored,
                       format)
      .next()
      .x;
}

inline std::vector<double> predictions(const Model& model, const std::string& text) {
  const MatrixOf<double> all = model.predict_doubles(samples_in(model, text));
  return {all.data(), all.data() + all.size()};
}

inline TableData encoded(const std::string& text, TableOptions options = {},
                         const ReadOptions& read = {}) {
  options.target = "y";
  return encode_table(table_of(text, read), options, EncodingOptions{.bins = 4, .validation = 0.2});
}

/// Day 0 is 2021-01-01, a Friday.
inline std::string day_text(int day) { return cells::date_text(18'628 + day); }

}  // namespace troupe::test
