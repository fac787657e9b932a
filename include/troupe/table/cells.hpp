#pragma once

// What the text of a table's cell means. Nothing here depends on the locale.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "troupe/core/read_number.hpp"

namespace troupe::cells {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
inline bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

inline bool eat_front(std::string_view& text, std::string_view part) {
  if (!text.starts_with(part)) return false;
  text.remove_prefix(part.size());
  return true;
}

inline bool eat_back(std::string_view& text, std::string_view part) {
  if (!text.ends_with(part)) return false;
  text.remove_suffix(part.size());
  return true;
}

inline std::string_view trim(std::string_view text) {
  // Most cells have nothing to lose, which a glance at each end tells.
  const auto may_pad = [](char c) { return is_blank(c) || (c & 0x80) != 0; };
  if (text.empty() || !(may_pad(text.front()) || may_pad(text.back()))) return text;
  while (eat_front(text, " ") || eat_front(text, "\t") || eat_front(text, no_break_space)) continue;
  while (eat_back(text, " ") || eat_back(text, "\t") || eat_back(text, no_break_space)) continue;
  return text;
}

/// Text for a message: in quotes, short, and on one line.
inline std::string quote(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 40);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  std::string shown = "\"";
  for (const char c : text.substr(0, end)) shown += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  return shown + (end < text.size() ? "...\"" : "\"");
}

/// The shortest text that reads back as this number.
inline std::string number_text(double value) {
  std::array<char, 32> text{};
  const auto style = std::abs(value) < 1e18 && value == std::trunc(value)
                         ? std::chars_format::fixed
                         : std::chars_format::general;
  // Adding 0 turns -0 into 0.
  return {text.data(), std::to_chars(text.begin(), text.end(), value + 0.0, style).ptr};
}

/// Up to 8 bytes of text in one word, the first lowest, and then zeros.
[[gnu::always_inline]] inline std::uint64_t packed(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  // Loads that overlap cover each length without a loop.
  const auto at = [&]<class Part>(std::size_t place, Part part) {
    std::memcpy(&part, text.data() + place, sizeof part);
    return std::uint64_t{part} << 8 * place;
  };
  const std::size_t size = text.size();
  if (size >= 4) return at(0, std::uint32_t{}) | at(size - 4, std::uint32_t{});
  constexpr std::uint8_t byte = 0;
  return size == 0 ? 0 : at(0, byte) | at(size / 2, byte) | at(size - 1, byte);
}

/// Digits as a whole number, and how many of them stood after the decimal mark.
struct Digits {
  std::int64_t value = 0;
  std::int64_t decimals = 0;
  bool valid = false;
};

/// Of 1 to 8 bytes, all at once: a loop's end would be mispredicted wherever lengths vary.
[[gnu::always_inline]] inline Digits few_digits(std::string_view text, char decimal) {
  constexpr std::uint64_t each = 0x0101010101010101;
  std::uint64_t x = (packed(text) ^ '0' * each) << (64 - 8 * text.size());
  // The lowest bit of each byte that is over 9.
  const std::uint64_t mark = (((x + 0x76 * each) | x) >> 7) & each;
  const std::uint64_t before = mark - (mark != 0 ? 1 : 0);
  x ^= mark * static_cast<std::uint64_t>(decimal ^ '0');
  const bool valid = ((mark & before) | (x & 0xFF * mark)) == 0;
  x = (x & ~before) | (x & before) << 8;
  // Neighbours join into pairs of digits, then fours, then all eight.
  x = (x * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  x = (x * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  x = x * (1 + (std::uint64_t{10'000} << 32)) >> 32;
  return {static_cast<std::int64_t>(x), std::countl_zero(mark) / 8 % 8, valid};
}

inline Digits many_digits(std::string_view text, char decimal) {
  Digits digits;
  const char* p = text.data();
  const char* const end = p + text.size();
  for (; p != end && is_digit(*p); ++p) digits.value = 10 * digits.value + (*p - '0');
  if (p != end && *p == decimal) digits.decimals = end - ++p;
  for (; p != end && is_digit(*p); ++p) digits.value = 10 * digits.value + (*p - '0');
  digits.valid = p == end;
  return digits;
}

/// The commonest numbers, such as -12.5, with few branches. Up to 15 digits and their power of ten
/// are exact in a double, so the one division rounds rightly.
[[gnu::always_inline]] inline bool short_number(std::string_view text, char decimal,
                                                double& value) {
  static constexpr std::array<double, 16> powers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty() || text.size() > 15) return false;
  // Of a comparison g++ makes a branch, which mixed signs would mispredict half the time.
  const std::int64_t negative = ((static_cast<unsigned char>(text[0]) ^ '-') - 1) >> 8 & 1;
  text.remove_prefix(negative);
  if (text.empty() || !is_digit(text[0])) return false;
  const Digits digits = text.size() <= 8 ? few_digits(text, decimal) : many_digits(text, decimal);
  value = static_cast<double>(digits.value * (1 - 2 * negative)) / powers[digits.decimals];
  return digits.valid;
}

/// Stands for an infinity, and for any number too large for a float.
inline constexpr double extreme = 0x1p127;

/// A finite number as programs write it, within the range of a float.
inline std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  if (!read_number(text, value) || !(std::abs(value) < extreme)) return {};
  return value;
}

/// The same without a sign, but one that is too large is `extreme`, and one too small is 0.
inline std::optional<double> magnitude(std::string_view text) {
  if (text.starts_with('-')) return {};
  if (const auto value = plain_number(text)) return value;
  const std::size_t e = std::min(text.find_first_of("eE"), text.size());
  std::string_view power = text.substr(std::min(e + 1, text.size()));
  const bool tiny = !eat_front(power, "+") && eat_front(power, "-");
  double digits = 0;
  if (!read_number(text.substr(0, e), digits) || !std::ranges::all_of(power, is_digit)) return {};
  if (!std::isfinite(digits) || (e < text.size() && power.empty())) return {};
  return tiny ? 0 : extreme;
}

/// Drops the marks between thousands, which must stand three digits apart, and makes the decimal
/// mark a point. Returns nothing if they are out of place.
inline std::string without_groups(std::string_view text, char decimal) {
  const std::string_view other = decimal == '.' ? "," : ".";
  const std::array<std::string_view, 5> marks{other, " ", "'", no_break_space, "\xE2\x80\xAF"};
  std::string digits;
  for (std::size_t groups = 0;; ++groups) {
    const std::size_t run = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
    digits += text.substr(0, run);
    text.remove_prefix(run);
    const bool more = std::ranges::any_of(marks, [&](auto mark) { return eat_front(text, mark); });
    if (groups > 0 ? run != 3 : more && (run == 0 || run > 3 || digits[0] == '0')) return {};
    if (!more) break;
  }
  if (text.find(other) != std::string_view::npos) return {};
  for (const char c : text) digits += c == decimal ? '.' : c;
  return digits;
}

inline bool same_letters(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

/// A number as people write it, too: +5, 1,234.5, $5, 5 %, (5), inf, or with a typographic minus.
inline std::optional<double> number(std::string_view text, char decimal = '.') {
  if (double value = 0; short_number(text, decimal, value)) return value;
  if (decimal == '.') {
    if (const auto value = plain_number(text)) return value;
  }
  text = trim(text);
  const bool brackets = text.ends_with(')') && eat_front(text, "(") && eat_back(text, ")");
  const auto minus = [&] { return eat_front(text, "-") || eat_front(text, "\xE2\x88\x92"); };
  bool negative = brackets || (!eat_front(text, "+") && minus());
  if (same_letters(text, "inf") || same_letters(text, "infinity") || text == "\xE2\x88\x9E") {
    return negative ? -extreme : extreme;
  }
  if (std::ranges::none_of(text, is_digit)) return {};
  for (const std::string_view currency : {"$", "\xE2\x82\xAC", "\xC2\xA3", "\xC2\xA5"}) {
    if (eat_front(text, currency) || eat_back(text, currency)) negative = negative || minus();
  }
  const double divisor = eat_back(text, "%") ? 100 : 1;
  const auto value = magnitude(without_groups(trim(text), decimal));
  if (!value) return {};
  return (negative ? -*value : *value) / divisor;
}

/// What follows the number in "12.5 kW", "3°C" or "40m2", or nothing.
inline std::string_view unit_of(std::string_view text) {
  text = trim(text);
  const auto begins_unit = [&](std::size_t at) {
    const std::string_view rest = text.substr(at);
    const bool power = lower(rest[0]) == 'e' && rest.find_first_of("+-0123456789") == 1;
    return (is_letter(rest[0]) && !power) || rest.starts_with("\xC2\xB0") ||
           rest.starts_with("\xC2\xB5") || rest.starts_with("\xCE");
  };
  std::size_t at = 0;
  while (at < text.size() && !begins_unit(at)) ++at;
  return at > 0 && text.size() - at <= 12 ? text.substr(at) : std::string_view();
}

/// Text without its letter case, outer spaces and final period.
inline std::string fold(std::string_view text) {
  text = trim(text);
  if (text.size() > 1 && text[text.size() - 2] != '.') eat_back(text, ".");
  std::string folded;
  while (!text.empty()) {
    if (eat_front(text, no_break_space)) {
      folded += ' ';
    } else {
      folded += lower(text[0]);
      text.remove_prefix(1);
    }
  }
  return folded;
}

inline constexpr std::array<std::string_view, 10> truth_words{"0",   "1", "false", "true", "no",
                                                              "yes", "f", "t",     "n",    "y"};

/// What a folded word says, if it is one of the ways to write yes or no.
inline std::optional<bool> truth(std::string_view key) {
  const auto* found = std::ranges::find(truth_words, key);
  if (found == truth_words.end()) return {};
  return (found - truth_words.begin()) % 2 == 1;
}

}  // namespace troupe::cells
