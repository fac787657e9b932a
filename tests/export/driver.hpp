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

  const float* floats(int count) {
    floats_.resize(count);
    return std::fread(floats_.data(), sizeof(float), count, in_) > 0 ? floats_.data() : nullptr;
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

  void write(const float* values, int count) { std::fwrite(values, sizeof(float), count, out_); }
  void write(const char* text) { std::fwrite(text, 1, std::strlen(text) + 1, out_); }

 private:
  std::FILE* in_;
  std::FILE* out_;
  std::vector<float> floats_;
};

inline const float* ending_in_infinity(int count) {
  static std::vector<float> values;
  values.assign(count, 0);
  values.back() = std::numeric_limits<float>::infinity();
  return values.data();
}
