#pragma once

// The source of the plain functions that an exported header calls. Each header gets those that it
// needs.

#include <string_view>

namespace troupe::exporting::kernels {

inline constexpr std::string_view bits = R"(
// Tests on the bits survive -ffast-math.
inline std::uint32_t bits_of(float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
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
  int height, width, size, stride, padding, rows, columns;

  // Calls visit(pixel, tap) with the number of each pixel that lies under it at one of its places.
  template <class Visit>
  TROUPE_INLINED void cover(int row, int column, const Visit& visit) const {
    const int top = row * stride - padding;
    const int left = column * stride - padding;
    const int down = height - top < size ? height - top : size;
    const int across = width - left < size ? width - left : size;
    for (int r = top < 0 ? -top : 0; r < down; ++r) {
      for (int c = left < 0 ? -left : 0; c < across; ++c) {
        visit((top + r) * width + left + c, r * size + c);
      }
    }
  }
};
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
