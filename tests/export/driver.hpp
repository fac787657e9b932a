#pragma once

// For the program that check.py writes: rows from NAME.in, and results to NAME.out.

#include <cstdio>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

class Files {
 public:
  explicit Files(const std::string& name)
      : in_(std::fopen((name + ".in").c_str(), "rb")),
        out_(std::fopen((name + ".out").c_str(), "wb")) {}
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;
  ~Files() { std::fclose(in_), std::fclose(out_); }

  template <class Number>
  const Number* values(int count) {
    static std::vector<Number> row;
    row.resize(count);
    return std::fread(row.data(), sizeof(Number), count, in_) > 0 ? row.data() : nullptr;
  }

  double number() {
    double value = 0;
    return std::fread(&value, sizeof value, 1, in_) > 0 ? value : 0;
  }

  std::string word() {
    std::string text;
    for (int c = 0; (c = std::fgetc(in_)) > 0;) text += static_cast<char>(c);
    return text;
  }

  template <class Number>
  void write(const Number* row, int count) {
    std::fwrite(row, sizeof(Number), count, out_);
  }
  void write(const char* text) { std::fwrite(text, 1, std::strlen(text) + 1, out_); }

 private:
  std::FILE* in_;
  std::FILE* out_;
};

template <class Number>
const Number* ending_in_infinity(int count) {
  static std::vector<Number> values;
  values.assign(count, 0);
  values.back() = std::numeric_limits<Number>::infinity();
  return values.data();
}
