#pragma once

// The source of the functions that an exported header calls. Each header gets those that it needs.

#include <string_view>

namespace troupe::exporting::kernels {

inline constexpr std::string_view bits = R"(
// Tests on the bits survive -ffast-math.
inline std::uint32_t bits_of(float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline bool all_finite(const float* x, int count) {
  for (int i = 0; i < count; ++i) {
    if ((bits_of(x[i]) & 0x7f800000) == 0x7f800000) return false;
  }
  return true;
}

// The place of the first of the largest values.
inline int largest(const float* x, int count) {
  int best = 0;
  for (int i = 1; i < count; ++i) {
    if (x[i] > x[best]) best = i;
  }
  return best;
}

inline void copy(const float* x, int count, float* y) {
  for (int i = 0; i < count; ++i) y[i] = x[i];
}
)";

inline constexpr std::string_view relu = R"(
inline void relu(const float* x, int count, float* y) {
  for (int i = 0; i < count; ++i) y[i] = x[i] <= 0 ? 0 : x[i];
}
)";

inline constexpr std::string_view product = R"(
// y += x * weights, which have a row for each input. Zeros are skipped.
template <int Outputs>
void add_product(const float* x, int inputs, const float* weights, float* __restrict y) {
  for (int i = 0; i < inputs; ++i, weights += Outputs) {
    const float value = x[i];
    if (bits_of(value) == 0) continue;
    for (int j = 0; j < Outputs; ++j) y[j] += value * weights[j];
  }
}

template <int Outputs>
void affine(const float* x, int inputs, const float* weights, const float* bias, float* y) {
  copy(bias, Outputs, y);
  add_product<Outputs>(x, inputs, weights, y);
}
)";

inline constexpr std::string_view kwinners = R"(
// Orders as kWTA does: by value, with -0 equal to +0 and NaN highest.
inline std::uint32_t rank_of(float value) {
  const std::uint32_t zero = 0x80000000;
  const std::uint32_t magnitude = bits_of(value) & ~zero;
  if (magnitude > 0x7f800000) return 0xfffffffe;
  return bits_of(value) >= zero ? zero - magnitude : zero + magnitude;
}

// Keeps the k largest values and zeroes the rest. A tie goes to the lower index.
inline void kwinners(const float* x, int count, int k, float* y) {
  const auto reaching = [&](std::uint32_t rank) {
    int found = 0;
    for (int i = 0; i < count; ++i) found += rank_of(x[i]) >= rank;
    return found;
  };
  std::uint32_t cut = 0;
  for (std::uint32_t bit = 0x80000000; bit != 0; bit /= 2) {
    if (reaching(cut | bit) >= k) cut |= bit;
  }
  int ties = k - reaching(cut + 1);
  for (int i = 0; i < count; ++i) {
    const std::uint32_t rank = rank_of(x[i]);
    y[i] = rank > cut || (rank == cut && ties-- > 0) ? x[i] : 0;
  }
}
)";

inline constexpr std::string_view softmax = R"(
inline void softmax(const float* x, int count, float* y) {
  const float top = x[largest(x, count)];
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += y[i] = std::exp(x[i] - top);
  for (int i = 0; i < count; ++i) y[i] /= sum;
}
)";

inline constexpr std::string_view mean = R"(
// The mean of consecutive groups of values.
inline void mean(const float* x, int count, int width, float* y) {
  for (int j = 0; j < width; ++j) {
    float sum = 0;
    for (int i = j; i < count; i += width) sum += x[i];
    y[j] = sum / static_cast<float>(count / width);
  }
}
)";

inline constexpr std::string_view look_up = R"(
inline void look_up(const float* x, const float* columns, int count, float* y) {
  for (int i = 0; i < count; ++i) y[i] = x[static_cast<int>(columns[i])];
}
)";

inline constexpr std::string_view standardise = R"(
// A float would lose digits over an image's thousands of values.
inline void standardise(const float* x, int count, float epsilon, float* y) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += static_cast<double>(x[i]);
  const float centre = static_cast<float>(sum / count);
  double squares = 0;
  for (int i = 0; i < count; ++i) squares += static_cast<double>((x[i] - centre) * (x[i] - centre));
  const float scale = 1 / std::sqrt(static_cast<float>(squares / count) + epsilon);
  for (int i = 0; i < count; ++i) y[i] = (x[i] - centre) * scale;
}
)";

inline constexpr std::string_view window = R"(
// A square that slides over an image, which lies row by row with each pixel's channels together.
struct Window {
  int height, width, channels, size, stride, padding, rows, columns;

  // Calls visit(pixel, tap) for each pixel of the image that lies under it at a step.
  template <class Visit>
  void cover(const float* image, int step, Visit visit) const {
    for (int tap = 0; tap < size * size; ++tap) {
      const int row = step / columns * stride - padding + tap / size;
      const int column = step % columns * stride - padding + tap % size;
      if (row < 0 || row >= height || column < 0 || column >= width) continue;
      visit(image + (row * width + column) * channels, tap);
    }
  }
};
)";

inline constexpr std::string_view convolve = R"(
template <int Outputs>
void convolve(const float* x, Window window, const float* weights, const float* bias, float* y) {
  for (int step = 0; step < window.rows * window.columns; ++step, y += Outputs) {
    copy(bias, Outputs, y);
    window.cover(x, step, [&](const float* pixel, int tap) {
      add_product<Outputs>(pixel, window.channels, weights + tap * window.channels * Outputs, y);
    });
  }
}
)";

inline constexpr std::string_view max_pool = R"(
inline void max_pool(const float* x, Window window, float* y) {
  for (int step = 0; step < window.rows * window.columns; ++step, y += window.channels) {
    bool first = true;
    window.cover(x, step, [&](const float* pixel, int) {
      for (int c = 0; c < window.channels; ++c) y[c] = first || pixel[c] > y[c] ? pixel[c] : y[c];
      first = false;
    });
  }
}
)";

inline constexpr std::string_view numbers = R"(
// NaN, by its bits.
inline bool is_gap(double value) {
  std::uint64_t bits;
  static_assert(sizeof bits == sizeof value, "a table's numbers need a double of 64 bits");
  std::memcpy(&bits, &value, sizeof bits);
  return bits << 1 > std::uint64_t{0x7ff} << 53;
}

inline float measure(double x, double origin, double unit) {
  const double z = (x - origin) / unit;
  return static_cast<float>(z < -1e30 ? -1e30 : z > 1e30 ? 1e30 : z);
}

// The fraction of a unit, such as a date's part of its week.
inline float phase(double x, double origin, double unit) {
  const double z = (x - origin) / unit;
  if (!(z > -1e15 && z < 1e15)) return 0;
  const double part = z - static_cast<double>(static_cast<std::int64_t>(z));
  return static_cast<float>(part < 0 ? part + 1 : part);
}
)";

inline constexpr std::string_view words = R"(
struct Word {
  std::string_view text;
  int code;
};

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

inline bool is_before(std::string_view a, std::string_view b, bool any_case) {
  const auto byte = [&](char c) {
    return static_cast<unsigned char>(any_case && c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
  };
  for (std::size_t i = 0; i < a.size() && i < b.size(); ++i) {
    if (byte(a[i]) != byte(b[i])) return byte(a[i]) < byte(b[i]);
  }
  return a.size() < b.size();
}

// 0 for a word that the model does not know. The words are in order.
template <std::size_t Count>
int code_of(std::string_view text, const Word (&words)[Count], bool any_case) {
  text = trim(text);
  std::size_t low = 0;
  for (std::size_t high = Count; high - low > 1;) {
    const std::size_t middle = (low + high) / 2;
    (is_before(text, words[middle].text, any_case) ? high : low) = middle;
  }
  const std::string_view found = words[low].text;
  return is_before(text, found, any_case) || is_before(found, text, any_case) ? 0 : words[low].code;
}
)";

}  // namespace troupe::exporting::kernels
