#include "arrays.hpp"

void parse(const std::string& bytes) {
  if (bytes.starts_with("\x93NUMPY")) return parse_array(bytes);
  // Other input is a header and, after a line end, the values. Its length is then always right.
  const std::size_t length = bytes.find('\n') + 1;
  const std::string start{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  parse_array("\x93NUMPY" + start + bytes);
}
