#pragma once

// The source of an exported header's kernels that use vectors where the compiler has them, and
// plain loops elsewhere.

#include <string_view>

namespace troupe::exporting::kernels {

inline constexpr std::string_view choose_lanes = R"(
// How many floats a vector holds. Define TROUPE_PLAIN_LOOPS to do without vectors.
#if defined(TROUPE_PLAIN_LOOPS) || !(defined(__clang__) || (defined(__GNUC__) && __GNUC__ >= 9))
#define TROUPE_LANES 1
#elif defined(__AVX512F__)
#define TROUPE_LANES 16
#elif defined(__AVX__)
#define TROUPE_LANES 8
#elif defined(__SSE2__) || (defined(__ARM_NEON) && defined(__aarch64__))
#define TROUPE_LANES 4
#else
#define TROUPE_LANES 1
#endif
#if TROUPE_LANES > 1
#define TROUPE_INLINED __attribute__((always_inline))
#else
#define TROUPE_INLINED
#endif
#define TROUPE_JOINED(name, lanes) name##_##lanes
#define TROUPE_WITH_LANES(name, lanes) TROUPE_JOINED(name, lanes)
)";

inline constexpr std::string_view forget_lanes = R"(
#undef TROUPE_LANES
#undef TROUPE_INLINED
#undef TROUPE_JOINED
#undef TROUPE_WITH_LANES
)";

inline constexpr std::string_view vectors = R"(
inline constexpr int lanes = TROUPE_LANES;
// Kernels write whole vectors, so working memory has this many floats to spare.
inline constexpr int spare = lanes > 1 ? 15 : 0;
inline constexpr int alignment = lanes > 1 ? 64 : alignof(float);

constexpr int padded(int count) { return (count + lanes - 1) / lanes * lanes; }

// A row of weights, with zeros up to a whole vector.
template <int Count>
using Weights = const float[padded(Count)];

// A vector of one lane is a plain number.
template <class T, int Lanes>
struct VectorOf {
#if TROUPE_LANES > 1
  typedef T Type __attribute__((vector_size(4 * Lanes)));
#endif
};
template <class T>
struct VectorOf<T, 1> {
  using Type = T;
};
template <class T, int Lanes = lanes>
using Vector = typename VectorOf<T, Lanes>::Type;
using Floats = Vector<float>;

// The widest vector that `count` values fill.
constexpr int filled(int count, int most = lanes) {
  return most <= count ? most : filled(count, most / 2);
}

template <class To>
TROUPE_INLINED inline To load(const void* from) {
  To value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class From>
TROUPE_INLINED inline void store(float* to, From value) {
  std::memcpy(to, &value, sizeof value);
}

#if TROUPE_LANES > 1
template <class Body, int... I>
TROUPE_INLINED inline void unrolled(std::integer_sequence<int, I...>, const Body& body) {
  (body(I), ...);
}

// Calls body with 0 to Count - 1 without a loop, so that arrays of vectors stay in registers.
template <int Count, class Body>
TROUPE_INLINED inline void unrolled([[maybe_unused]] const Body& body) {
  if constexpr (Count > 0) unrolled(std::make_integer_sequence<int, Count>{}, body);
}

// Combines a vector's halves, and so on down to one value. At each width, add(value, first) takes
// in one more vector from `first`, as long as a whole one lies before Count.
template <class T, int Count, int Lanes = lanes, int First = 0, class Add, class Join>
TROUPE_INLINED inline T fold(Vector<T, Lanes> value, const Add& add, const Join& join) {
  constexpr int end = First + (Count - First) / Lanes * Lanes;
  for (int first = First; first < end; first += Lanes) value = add(value, first);
  if constexpr (Lanes == 1) {
    return value;
  } else {
    Vector<T, Lanes / 2> halves[2];
    std::memcpy(halves, &value, sizeof value);
    return fold<T, Count, Lanes / 2, end>(join(halves[0], halves[1]), add, join);
  }
}

template <class T, int Count, class Add>
TROUPE_INLINED inline T sum(const Add& add) {
  constexpr int widest = filled(Count);
  return fold<T, Count, widest>(Vector<T, widest>{}, add, [](auto a, auto b) { return a + b; });
}
#endif
)";

inline constexpr std::string_view all_finite = R"(
template <int Count>
bool all_finite(const float* x) {
#if TROUPE_LANES > 1
  // Only the largest exponent carries into the sign.
  return 0 == sum<std::uint32_t, Count>([x](auto found, int first) {
    return found + (((load<decltype(found)>(x + first) & 0x7f800000) + 0x00800000) >> 31);
  });
#else
  for (int i = 0; i < Count; ++i) {
    if ((bits_of(x[i]) & 0x7f800000) == 0x7f800000) return false;
  }
  return true;
#endif
}
)";

inline constexpr std::string_view rectified = R"(
template <bool Relu, class T>
T rectified(T value) {
  return Relu ? (value <= 0 ? T{} : value) : value;
}
)";

inline constexpr std::string_view product = R"(
#if TROUPE_LANES > 1
inline constexpr std::uint32_t single_bits[] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

// A bit for each of up to 64 values that is not zero.
template <int Count>
TROUPE_INLINED inline std::uint64_t nonzero(const float* x) {
  if constexpr (Count > 16) {
    return nonzero<16>(x) | nonzero<Count - 16>(x + 16) << 16;
  } else {
    return sum<std::uint32_t, Count>([x](auto found, int i) TROUPE_INLINED {
      using Bits = decltype(found);
      return found + (load<Bits>(x + i) != 0 ? load<Bits>(single_bits + i) : Bits{});
    });
  }
}

// The sums of some vectors of outputs, from `column` on. Few vectors take terms in turns, so that
// there are enough sums to keep the processor busy while each waits for its last addition.
template <int Vectors, int Count, int Outputs>
struct Sums {
  static constexpr int turns = 8 / Vectors < (Count + 3) / 4 ? 8 / Vectors : (Count + 3) / 4;
  int column;
  Floats parts[turns][Vectors];

  TROUPE_INLINED Sums(const float* bias, int first) : column(first) {
    unrolled<Vectors>([&](int v) TROUPE_INLINED {
      unrolled<turns>([&](int turn) TROUPE_INLINED {
        parts[turn][v] = turn == 0 ? load<Floats>(bias + column + v * lanes) : Floats{};
      });
    });
  }

  TROUPE_INLINED void add_term(int turn, float x, const float* row) {
    unrolled<Vectors>([&](int v) TROUPE_INLINED {
      parts[turn][v] += x * load<Floats>(row + column + v * lanes);
    });
  }

  TROUPE_INLINED void add(const float* x, Weights<Outputs>* weights) {
    // Many weights are worth skipping where x is zero.
    if constexpr (turns == 1 && Count * Outputs > 4096) {
      for (int first = 0; first < Count; first += 64) {
        constexpr int rest = (Count - 1) % 64 + 1;
        auto left = first + rest < Count ? nonzero<64>(x + first) : nonzero<rest>(x + first);
        for (; left != 0; left &= left - 1) {
          const int i = first + __builtin_ctzll(left);
          add_term(0, x[i], weights[i]);
        }
      }
    } else {
      const auto term = [&](int turn) TROUPE_INLINED { add_term(turn, x[turn], weights[turn]); };
      for (int i = 0; i < Count / turns; ++i, x += turns, weights += turns) unrolled<turns>(term);
      unrolled<Count % turns>(term);
    }
  }

  template <bool Relu>
  TROUPE_INLINED void write(float* y) {
    unrolled<Vectors>([&](int v) TROUPE_INLINED {
      // Pair by pair.
      unrolled<turns - 1>([&](int i) TROUPE_INLINED {
        parts[(turns - 2 - i) / 2][v] += parts[turns - 1 - i][v];
      });
      store(y + column + v * lanes, rectified<Relu>(parts[0][v]));
    });
  }
};

// y = x * weights + bias. runs(add) calls add(x, row) for each run of Count inputs, with the number
// of its first row of weights.
template <int Count, int Outputs, bool Relu, class Runs>
TROUPE_INLINED inline void weigh(const Runs& runs, Weights<Outputs>* weights, const float* bias,
                                 float* y) {
  constexpr int stride = padded(Outputs);
  constexpr int strips = (stride / lanes + 7) / 8;
  constexpr int vectors = (stride / lanes + strips - 1) / strips;
  for (int strip = 0; strip < strips; ++strip) {
    // The last strip overlaps the one before it.
    const int first = strip + 1 < strips ? strip * vectors * lanes : stride - vectors * lanes;
    Sums<vectors, Count, Outputs> sums(bias, first);
    runs([&](const float* x, int row) TROUPE_INLINED { sums.add(x, weights + row); });
    sums.template write<Relu>(y);
  }
}
#else
// y += x * weights, which have a row for each input. Zeros are skipped.
template <int Outputs>
void add_product(const float* x, int inputs, Weights<Outputs>* weights, float* __restrict y) {
  for (int i = 0; i < inputs; ++i) {
    const float value = x[i];
    if (bits_of(value) == 0) continue;
    for (int j = 0; j < Outputs; ++j) y[j] += value * weights[i][j];
  }
}

inline void rectify(float* y, int count) {
  for (int i = 0; i < count; ++i) y[i] = rectified<true>(y[i]);
}
#endif
)";

inline constexpr std::string_view affine = R"(
// The weights have a row for each input.
template <int Inputs, int Outputs, bool Relu>
void affine(const float* x, Weights<Outputs>* weights, const float* bias, float* y) {
#if TROUPE_LANES > 1
  const auto whole = [x](const auto& add) TROUPE_INLINED { add(x, 0); };
  weigh<Inputs, Outputs, Relu>(whole, weights, bias, y);
#else
  copy(bias, Outputs, y);
  add_product<Outputs>(x, Inputs, weights, y);
  if (Relu) rectify(y, Outputs);
#endif
}
)";

inline constexpr std::string_view dots = R"(
// For few outputs. The weights have a row for each of them.
template <int Inputs, int Outputs, bool Relu>
void dots(const float* x, Weights<Inputs>* weights, const float* bias, float* y) {
  for (int j = 0; j < Outputs; ++j) {
#if TROUPE_LANES > 1
    const float total = bias[j] + sum<float, Inputs>([=](auto part, int first) {
      return part + load<decltype(part)>(x + first) * load<decltype(part)>(weights[j] + first);
    });
#else
    float total = bias[j];
    for (int i = 0; i < Inputs; ++i) {
      if (bits_of(x[i]) != 0) total += x[i] * weights[j][i];
    }
#endif
    y[j] = rectified<Relu>(total);
  }
}
)";

inline constexpr std::string_view convolve = R"(
#if TROUPE_LANES > 1
template <int Channels, int Outputs, bool Relu>
void convolve(const float* x, Window window, Weights<Outputs>* weights, const float* bias,
              float* y) {
  for (int row = 0; row < window.rows; ++row) {
    for (int column = 0; column < window.columns; ++column, y += Outputs) {
      const auto pixels = [&](const auto& add) TROUPE_INLINED {
        window.cover(row, column, [&](int pixel, int tap) TROUPE_INLINED {
          add(x + pixel * Channels, tap * Channels);
        });
      };
      weigh<Channels, Outputs, Relu>(pixels, weights, bias, y);
    }
  }
}
#else
// Layers with as many outputs share this code.
template <int Outputs>
void add_windows(const float* x, int channels, const Window& window, Weights<Outputs>* weights,
                 const float* bias, float* y) {
  for (int step = 0; step < window.rows * window.columns; ++step, y += Outputs) {
    copy(bias, Outputs, y);
    window.cover(step / window.columns, step % window.columns, [&](int pixel, int tap) {
      add_product<Outputs>(x + pixel * channels, channels, weights + tap * channels, y);
    });
  }
}

template <int Channels, int Outputs, bool Relu>
void convolve(const float* x, Window window, Weights<Outputs>* weights, const float* bias,
              float* y) {
  add_windows<Outputs>(x, Channels, window, weights, bias, y);
  if (Relu) rectify(y, window.rows * window.columns * Outputs);
}
#endif
)";

inline constexpr std::string_view max_pool = R"(
template <int Channels>
void max_pool(const float* x, Window window, float* y) {
  constexpr int width = filled(Channels);
  using Some = Vector<float, width>;
  for (int step = 0; step < window.rows * window.columns; ++step, y += Channels) {
    for (int next = 0; next < Channels; next += width) {
      // The last vector overlaps the one before it.
      const int c = next + width < Channels ? next : Channels - width;
      Some best{};
      bool first = true;
      const auto visit = [&](int pixel, int) TROUPE_INLINED {
        const Some value = load<Some>(x + pixel * Channels + c);
        best = first ? value : value > best ? value : best;
        first = false;
      };
      window.cover(step / window.columns, step % window.columns, visit);
      store(y + c, best);
    }
  }
}
)";

inline constexpr std::string_view softmax = R"(
#if TROUPE_LANES > 1
// e to the x, for x of at most 0, by a power of two and a short series. It is 0 below -87.
inline Floats power(Floats x) {
  const Floats held = x < -87.0f ? Floats{} : x;
  const auto twos = __builtin_convertvector(held * 1.44269504f - 0.5f, Vector<std::int32_t>);
  const Floats n = __builtin_convertvector(twos, Floats);
  const Floats r = held - n * 0.693359375f + n * 2.12194440e-4f;
  const Floats r2 = r * r;
  const Floats high = (1 / 24.0f + r * (1 / 120.0f)) + r2 * (1 / 720.0f + r * (1 / 5040.0f));
  const Floats series = (1.0f + r) + r2 * ((0.5f + r * (1 / 6.0f)) + r2 * high);
  const auto bits = (__builtin_convertvector(twos, Vector<std::uint32_t>) + 127) << 23;
  return x < -87.0f ? Floats{} : series * load<Floats>(&bits);
}

template <int Count>
void softmax(const float* x, float* y) {
  const auto higher = [](auto a, auto b) { return a < b ? b : a; };
  const auto add = [=](auto most, int i) { return higher(most, load<decltype(most)>(x + i)); };
  constexpr int widest = filled(Count);
  const float top = fold<float, Count, widest>(load<Vector<float, widest>>(x), add, higher);
  constexpr int whole = (Count - 1) / lanes * lanes;
  for (int i = 0; i != whole; i += lanes) store(y + i, power(load<Floats>(x + i) - top));
  Floats last = Floats{} + top;
  unrolled<Count - whole>([&](int i) TROUPE_INLINED { last[i] = x[whole + i]; });
  store(y + whole, power(last - top));
  const float total =
      sum<float, Count>([y](auto part, int i) { return part + load<decltype(part)>(y + i); });
  for (int i = 0; i < Count; i += lanes) store(y + i, load<Floats>(y + i) / total);
}
#else
template <int Count>
void softmax(const float* x, float* y) {
  const float top = x[largest(x, Count)];
  float total = 0;
  for (int i = 0; i < Count; ++i) total += y[i] = std::exp(x[i] - top);
  for (int i = 0; i < Count; ++i) y[i] /= total;
}
#endif
)";

}  // namespace troupe::exporting::kernels
