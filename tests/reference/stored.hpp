#pragma once

#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace troupe::test {

/// The numbers on the line that starts with `name`, in a file of this folder.
inline std::vector<float> stored_line(const std::string& file_name, const std::string& name) {
  std::ifstream file(TROUPE_SOURCE_DIR "/tests/reference/" + file_name);
  std::string line;
  while (std::getline(file, line) && !line.starts_with(name + ' ')) continue;
  REQUIRE(file.good());
  std::istringstream numbers(line.substr(name.size()));
  return {std::istream_iterator<float>(numbers), {}};
}

}  // namespace troupe::test
