#pragma once

// Values and names as C++ source. What a user wrote enters a header only through these.

#include <concepts>
#include <string>
#include <string_view>

#include "troupe/core/error.hpp"
#include "troupe/core/shortest_text.hpp"
#include "troupe/table/cells.hpp"

namespace troupe::exporting {

/// The shortest literal with the same bits.
template <std::floating_point Number>
std::string literal(Number value) {
  std::string text = shortest_text(value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return std::same_as<Number, float> ? text + 'f' : text;
}

inline const char* truth(bool value) { return value ? "true" : "false"; }

/// Printable ASCII on one line, which is safe in a `//` comment too.
inline std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~') {
      // Unlike a hexadecimal escape, an octal one ends after three digits.
      quoted += message('\\', byte / 64, byte / 8 % 8, byte % 8);
      continue;
    }
    // Two question marks may start a trigraph.
    if (c == '"' || c == '\\' || (c == '?' && quoted.back() == '?')) quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

/// Lower-case letters, digits and single underscores. A name that lacks a first letter gets `kind`.
inline std::string identifier(std::string_view text, const std::string& kind) {
  // Keywords, and names that compilers or their headers define.
  constexpr std::string_view reserved =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t char32_t class co_await co_return co_yield compl complex concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "
      "enum errno explicit export extern false far float for friend goto i386 if inline int "
      "interface linux long math_errhandling mips mutable namespace near new noexcept not not_eq "
      "nullptr operator or or_eq private protected public register reinterpret_cast requires "
      "return short signed sizeof small static static_assert static_cast std stderr stdin stdout "
      "struct sun switch template this thread_local throw true try typedef typeid typename typeof "
      "union unix unsigned using virtual void volatile wchar_t while xor xor_eq ";
  std::string name;
  for (const char c : text) {
    if (cells::is_letter(c) || cells::is_digit(c)) {
      name += cells::lower(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty() || cells::is_digit(name[0])) name = kind + '_' + name;
  if (name.back() == '_') name.pop_back();
  return reserved.find(' ' + name + ' ') == std::string_view::npos ? name : name + '_';
}

/// `show(value)` for each value, between braces, in lines of at most 100 columns where they fit.
template <class Values, class Show>
std::string braced(const Values& values, const Show& show, const std::string& indent = "") {
  std::string text = "{";
  std::size_t line_ends = 0;
  for (const auto& value : values) {
    const std::string item = ' ' + show(value) + ',';
    if (text.size() + item.size() > line_ends) {
      line_ends = text.size() + 101;
      text += '\n' + indent + "   ";
    }
    text += item;
  }
  return text + '\n' + indent + '}';
}

}  // namespace troupe::exporting
