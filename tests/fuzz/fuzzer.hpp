#pragma once

// A parser may throw `Error`. Anything else that it throws, and any crash, is a finding.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "troupe/io/input_file.hpp"

/// Each fuzzer defines this.
void parse(const std::string& bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    parse({data, data + size});
  } catch (const troupe::Error&) {
    return 0;
  }
  return 0;
}
