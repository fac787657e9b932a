#pragma once

// NumPy's arrays of text, as labels.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "troupe/core/text.hpp"
#include "troupe/data/target_array.hpp"
#include "troupe/io/array.hpp"

namespace troupe {

/// The UTF-8 of code points that take four bytes each.
inline std::string from_code_points(std::string bytes, bool big_endian) {
  std::string text;
  for (auto next = bytes.begin(); next != bytes.end(); next += 4) {
    if (big_endian) std::reverse(next, next + 4);
    std::uint32_t code = 0;
    std::memcpy(&code, &*next, 4);
    if (code > 0x10FFFF) return "\xFF";
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  }
  return text;
}

/// The words are numbered from 0, in their order.
inline TargetArray read_words(InputFile& file, const ArrayHeader& header) {
  const Index count = arrays::checked_count(file, header, sizeof(double));
  if (count != header.shape[0])
    fail(file.name(), "holds several words in a row; expected one label");
  std::map<std::string, std::vector<Index>> rows;
  for (Index row = 0; row < count; ++row) {
    std::string word = file.read_string(header.bytes, "its values");
    if (header.kind == 'U') word = from_code_points(std::move(word), header.big_endian);
    word.erase(word.find_last_not_of('\0') + 1);
    if (word.empty() || !formatting::is_utf8(word)) {
      fail(file.name(), "the label of row ", row, " (counting from 0) is empty or not UTF-8");
    }
    rows[word].push_back(row);
  }
  TargetArray targets{file.name(), MatrixOf<double>(count, 1)};
  for (const auto& [word, own] : rows) {
    for (const Index row : own) targets.values(row, 0) = static_cast<double>(targets.names.size());
    targets.names.push_back(word);
  }
  return targets;
}

}  // namespace troupe
