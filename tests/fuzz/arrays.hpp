#pragma once

#include "fuzzer.hpp"
#include "troupe/io/array_data.hpp"

/// Reads a file as samples, and as both kinds of targets.
inline void parse_array(const std::string& bytes) {
  using namespace troupe;
  const SampleArray samples = read_samples(InputFile::of_bytes(bytes));
  const TargetArray targets = read_targets(InputFile::of_bytes(bytes));
  require(samples.rows() == targets.quantities().rows());
  require(samples.rows() == targets.labels().rows());
}
