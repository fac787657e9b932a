#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "troupe/io/csv/arff.hpp"
#include "troupe/io/csv/format.hpp"
#include "troupe/io/csv/libsvm.hpp"
#include "troupe/io/other_formats.hpp"

namespace troupe::csv {

/// A file as separated text.
struct Text {
  Records records;
  /// Whether it was rewritten from ARFF or LIBSVM, and so has commas and a header.
  bool rewritten = false;
  /// The places of the columns that it says are categories.
  std::vector<Index> nominal{};
};

inline Text open_text(InputFile file, const ReadOptions& options) {
  refuse_other_formats(file);
  TextSource source(std::move(file), options.format.encoding);
  const auto lines = [&] { return Lines(source.name(), source.take_all()); };
  if (is_arff(source.peek())) {
    Arff arff(lines());
    std::vector<Index> nominal = arff.nominal();
    source.rewrite(std::move(arff));
    return {Records(std::move(source)), true, std::move(nominal)};
  }
  const std::vector<std::string>& names = options.known_names;
  const bool expected = names.size() > 1 && names.back().starts_with(Libsvm::feature);
  if (options.format.separator || !is_libsvm(source.peek(), expected))
    return {Records(std::move(source))};
  source.rewrite(Libsvm(lines(), names));
  return {Records(std::move(source), 0), true};
}

}  // namespace troupe::csv
