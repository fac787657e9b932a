#pragma once

// Words and numbers that fit. SVG does not wrap or measure text, so widths are estimates.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/report/markup.hpp"

namespace troupe::report {

using formatting::fixed;
using formatting::joined;
using formatting::percent;
using formatting::rounded;

/// Such as 60,000.
inline std::string grouped(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (Index at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

/// Such as "1 row" or "2 rows".
inline std::string counted(std::int64_t count, std::string_view noun) {
  return message(grouped(count), ' ', noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

/// In pixels at the charts' size of type, on the wide side.
inline double character_width(int code) {
  if (code >= 0x1100) return 13;
  if (code >= 0x80) return 8;
  const auto among = [&](std::string_view some) {
    return some.find(static_cast<char>(code)) != std::string_view::npos;
  };
  if (among(" .,:;'!|()-/fijlrtI")) return 4.2;
  if (among("mwMW%@")) return 11.4;
  return code >= 'A' && code <= 'Z' ? 8.6 : 7.4;
}

inline double text_width(std::string_view text) {
  double width = 0;
  while (!text.empty()) width += character_width(formatting::take_character(text).value_or(0xFFFD));
  return width;
}

/// Drops the middle of text that is wider than `room`, since labels often differ only at one end.
inline std::string shortened(std::string_view text, double room) {
  if (text_width(text) <= room) return std::string(text);
  std::vector<std::string_view> characters;
  for (std::string_view rest = text; !rest.empty();) {
    const char* start = rest.data();
    formatting::take_character(rest);
    characters.emplace_back(start, rest.data() - start);
  }
  std::string head;
  std::string tail;
  room -= text_width("…");
  for (std::size_t front = 0, back = characters.size(), turn = 0; front < back; ++turn) {
    const bool from_back = turn % 3 == 2;
    const std::string_view next = characters[from_back ? --back : front++];
    if ((room -= text_width(next)) < 0) break;
    from_back ? tail.insert(0, next) : head.append(next);
  }
  return head + "…" + tail;
}

/// The most room that a chart gives a label.
inline constexpr double label_room = 124;

/// The room that the widest of these takes.
inline double widest(const std::vector<std::string>& labels) {
  double width = 0;
  for (const std::string& label : labels) width = std::max(width, text_width(label));
  return std::min(width, label_room);
}

/// For an SVG `text` element. The whole of a shortened label is its tooltip.
inline Markup fitted(std::string_view label, double room = label_room) {
  const std::string shown = shortened(label, room);
  return sequence(shown, tooltip(shown == label ? "" : label));
}

}  // namespace troupe::report
