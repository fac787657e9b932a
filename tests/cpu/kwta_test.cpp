#include "troupe/kwta.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "support/kwta_reference.hpp"
#include "support/property.hpp"
#include "troupe/cpu/kwta.hpp"

namespace troupe::test::kwta_test {
namespace {

/// Members side by side, with gaps after each row that must stay as they are. The last row has
/// none, so that a sanitizer sees any access beyond it.
template <class T>
struct Guarded {
  static constexpr T filler = 77;
  std::vector<T> memory;
  BasicView<T> view;

  Guarded(Index members, Index rows, Index width, Index gap)
      : memory(rows * (members * width + gap) - gap, filler),
        view(side_by_side(memory.data(), members, rows, width, members * width + gap)) {}

  bool gaps_are_intact() const {
    for (Index i = 0; i < std::ssize(memory); ++i) {
      if (i % view.stride >= view.members * view.cols && memory[i] != filler) return false;
    }
    return true;
  }
};

struct Case {
  Index members = 1;
  Index rows = 1;
  Index width = 1;
  Index k = 1;
  /// Past the last pattern, each row takes another.
  std::size_t pattern = 0;
  std::array<Index, 3> gaps{};
  bool in_place = false;
  bool masked = true;
  int threads = 1;
  std::uint64_t seed = 0;
};

/// Whether the output, the mask and the gradient agree with the reference, bit for bit.
bool agrees(const Case& c) {
  Guarded<float> x(c.members, c.rows, c.width, c.gaps[0]);
  Guarded<float> y(c.members, c.rows, c.width, c.gaps[c.in_place ? 0 : 1]);
  Guarded<unsigned char> mask(c.members, c.rows, c.width, c.gaps[2]);
  const auto row = [&](Index i) { return std::span(x.view.row(i / c.rows, i % c.rows), c.width); };
  for (Index i = 0; i < c.members * c.rows; ++i) {
    const std::size_t pattern = c.pattern < row_patterns.size() ? c.pattern : c.seed + i;
    row_patterns[pattern % row_patterns.size()].fill(row(i), Stream(c.seed).fork(i));
  }
  if (c.in_place) std::copy(x.memory.begin(), x.memory.end(), y.memory.begin());
  Guarded<float> dx(c.members, c.rows, c.width, c.gaps[0]);
  if (c.in_place) std::copy(x.memory.begin(), x.memory.end(), dx.memory.begin());

  {
    // As in training, where denormals are flushed to zero.
    const simd::FloatMode mode(simd::FloatMode::fast);
    cpu::Team team(c.threads);
    cpu::kernels->kwta(team, c.in_place ? y.view : x.view, y.view,
                       c.masked ? mask.view : MaskView{}, c.k);
    if (c.masked)
      cpu::kernels->kwta_gradient(team, mask.view, c.in_place ? dx.view : x.view, dx.view);
  }

  for (Index i = 0; i < c.members * c.rows; ++i) {
    const auto expected = reference_mask(row(i), c.k);
    for (Index j = 0; j < c.width; ++j) {
      const auto at = [&](auto view) { return view(i / c.rows, i % c.rows, j); };
      const auto kept = [&](View view) { return is_kept(at(x.view), expected[j] != 0, at(view)); };
      if (!kept(y.view)) return false;
      if (c.masked && (at(mask.view) != expected[j] || !kept(dx.view))) return false;
    }
  }
  return y.gaps_are_intact() && mask.gaps_are_intact() && dx.gaps_are_intact();
}

void check_random_cases(int cases, Index least_width, Index most_width, Index most_rows) {
  const auto property = [&] {
    Case c{.members = pick(0, 3) == 0 ? 3 : 1,
           .rows = pick(1, most_rows),
           .width = pick(least_width, most_width)};
    const Index near_an_end = pick(1, std::min<Index>(c.width, 40));
    c.k = std::array{pick(1, c.width), near_an_end, c.width + 1 - near_an_end}[pick(0, 2)];
    c.pattern = pick(0, row_patterns.size() + 4);
    for (Index& gap : c.gaps) gap = pick(0, 3) == 0 ? pick(1, 20) : 0;
    c.in_place = pick(0, 1) == 1;
    c.masked = pick(0, 1) == 1;
    c.threads = static_cast<int>(pick(1, 4));
    c.seed = pick(0, 1'000'000);
    RC_ASSERT(agrees(c));
  };
  check_property(cases, property);
}

Matrix normal_matrix(Index rows, Index width) {
  Matrix matrix(rows, width);
  row_patterns[0].fill(std::span(matrix.data(), matrix.size()), Stream(1));
  return matrix;
}

/// How many values a search reads in all its rounds, counting a miss as one pass.
Index values_searched(std::span<const float> row, Index k) {
  using cpu::selection::Search;
  std::vector<float> room(Search::room_for(std::ssize(row)));
  Search search(row.data(), std::ssize(row), k, room.data());
  Index searched = 0;
  for (; !search.finished(); search.narrow(search.guess(), row.data())) {
    searched += std::ssize(search.candidates());
  }
  return searched;
}

/// A row on which every sample of a search for the highest value holds the lowest values left.
std::vector<float> row_against_sampling(Index width, int rounds) {
  using namespace cpu::selection;
  constexpr float unsampled = 1e6F;
  std::vector<float> row(width);
  std::iota(row.begin(), row.end(), unsampled);
  std::vector<float> room(Search::room_for(width));
  float next_lowest = 0;
  for (int round = 0; round < rounds; ++round) {
    Search search(row.data(), width, 1, room.data());
    for (int i = 0; i < round && !search.finished(); ++i) search.narrow(search.guess(), row.data());
    if (search.finished()) break;
    std::array<float, Ranking::capacity> sample{};
    draw_sample<Ranking::capacity>(search.candidates().data(), std::ssize(search.candidates()),
                                   sample.data());
    for (const float value : sample) {
      if (value >= unsampled) row[static_cast<std::size_t>(value - unsampled)] = next_lowest++;
    }
  }
  return row;
}

TEST_CASE("kWTA agrees with a stable sort on random cases", "[kwta]") {
  check_random_cases(3000, 1, 18, 70);
  check_random_cases(400, 19, 130, 50);
  check_random_cases(150, 131, 600, 40);
  check_random_cases(150, 601, 10'000, 4);
  check_random_cases(20, 2, 18, 8000);
}

TEST_CASE("kWTA is exact for every k of a narrow row", "[kwta]") {
  for (Index width = 1; width <= 66; ++width) {
    for (Index k = 1; k <= width; ++k) {
      CAPTURE(width, k);
      CHECK(agrees({.rows = 3,
                    .width = width,
                    .k = k,
                    .pattern = row_patterns.size(),
                    .seed = std::uint64_t(k)}));
      CHECK(agrees({.rows = 17, .width = width, .k = k}));
      CHECK(agrees({.rows = 33, .width = width, .k = k, .pattern = row_patterns.size()}));
    }
  }
}

TEST_CASE("kWTA is exact on both sides of each change of algorithm", "[kwta]") {
  for (const Index width : {128, 129, 256, 257, 512, 513, 1024, 1025, 4097}) {
    for (const Index few : {1, 16, 17, 32, 33, 64}) {
      for (const Index k : {few, width - few}) {
        CAPTURE(width, k);
        CHECK(agrees(
            {.rows = row_patterns.size(), .width = width, .k = k, .pattern = row_patterns.size()}));
      }
    }
  }
}

TEST_CASE("threads share a long row", "[kwta]") {
  constexpr Index width = cpu::selection::shared_width + 5;
  const std::array<Index, 5> ks = {width / 2, 1, width / 10, width - 1, width};
  for (std::size_t pattern = 0; pattern < row_patterns.size(); ++pattern) {
    for (const std::size_t turn : {pattern, pattern + 2}) {
      const Index k = ks[turn % ks.size()];
      CAPTURE(row_patterns[pattern].name, k);
      CHECK(agrees(
          {.width = width, .k = k, .pattern = pattern, .in_place = turn == pattern, .threads = 3}));
    }
  }
  CHECK(agrees({.members = 2, .width = width, .k = 99, .masked = false, .threads = 4}));
  CHECK(agrees({.width = 1'000'000, .k = 300'000, .threads = 1}));
}

TEST_CASE("a search takes linear time", "[kwta]") {
  const simd::FloatMode mode(simd::FloatMode::exact);
  constexpr Index width = 20'000;
  std::vector<float> row(width);
  for (const RowPattern& pattern : row_patterns) {
    pattern.fill(row, Stream(2));
    for (const Index k : {Index{1}, width / 10, width / 2, width - 1}) {
      CAPTURE(pattern.name, k);
      CHECK(values_searched(row, k) <= 4 * width);
    }
  }

  SECTION("even on a row made to defeat its samples") {
    row = row_against_sampling(width, 100);
    CHECK(values_searched(row, 1) >= 8 * width);
    CHECK(values_searched(row, 1) <= 41 * width);
    std::vector<float> out(width);
    kwta({row.data(), 1, width, width}, {out.data(), 1, width, width}, 1);
    CHECK(std::count(out.begin(), out.end(), 0.F) == width - 1);
    CHECK(*std::max_element(out.begin(), out.end()) == *std::max_element(row.begin(), row.end()));
  }
}

TEST_CASE("kwta takes Eigen matrices and plain memory", "[kwta]") {
  Matrix x{{3, -1, 3, 3}, {-4, -2, -3, -1}};
  const Matrix expected{{3, 0, 3, 0}, {0, -2, 0, -1}};
  Matrix out(2, 4);

  SECTION("in place") {
    kwta(x, 2);
    CHECK(x == expected);
  }
  SECTION("with a mask for the backward pass") {
    ByteMatrix mask(2, 4);
    kwta(std::as_const(x), out, mask, 2, {.threads = 1});
    CHECK(out == expected);
    CHECK(mask == ByteMatrix{{1, 0, 1, 0}, {0, 1, 0, 1}});
    kwta_backward(mask, Matrix{{1, 2, 3, 4}, {5, 6, 7, 8}}, out);
    CHECK(out == Matrix{{1, 0, 3, 0}, {0, 6, 0, 8}});
  }
  SECTION("blocks that interleave") {
    kwta(x.leftCols(2), x.rightCols(2), 1);
    CHECK(x == Matrix{{3, -1, 3, 0}, {-4, -2, 0, -2}});
  }
  SECTION("a row, an array and a map") {
    kwta(x.row(0), out.array().row(0), 2);
    kwta(Eigen::Map<const Eigen::RowVector4f>(&x(1, 0)), Eigen::Ref<Matrix>(out.bottomRows(1)), 2);
    CHECK(out == expected);
  }
  SECTION("the columns of a column-major matrix") {
    Eigen::MatrixXf columns = x.transpose();
    kwta(columns.transpose(), 2);
    CHECK(columns == expected.transpose());
  }
  SECTION("a pointer and a stride") {
    kwta({x.data(), 2, 3, 4}, 1);
    CHECK(x == Matrix{{3, 0, 0, 3}, {0, -2, 0, -1}});
  }
  SECTION("no rows") {
    Matrix none(0, 4);
    CHECK_NOTHROW(kwta(none, 2));
    CHECK_NOTHROW(kwta_backward(ByteMatrix(0, 4), none, none));
  }
}

TEST_CASE("kwta leaves the floating-point mode as it was", "[kwta]") {
  Matrix x = normal_matrix(3, 1000);
  const simd::FloatMode mode(simd::FloatMode::fast);
  kwta(x, 10);
  const std::uint64_t after = simd::FloatMode::current();
  CHECK(after == simd::FloatMode::fast);
}

TEST_CASE("several threads may call kwta at once", "[kwta]") {
  const Matrix x = normal_matrix(64, 3000);
  Matrix expected = x;
  kwta(expected, 100, {.threads = 1});
  std::array<int, 4> mismatches{};
  std::vector<std::thread> callers;
  callers.reserve(mismatches.size());
  for (int& count : mismatches) {
    callers.emplace_back([&] {
      for (int turn = 0; turn < 20; ++turn) {
        Matrix out = x;
        kwta(out, 100, {.threads = turn % 4});
        count += out == expected ? 0 : 1;
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(mismatches == std::array<int, 4>{});
}

TEST_CASE("kwta names what is wrong and writes nothing", "[kwta]") {
  const Matrix original = normal_matrix(4, 6);
  Matrix x = original;
  Matrix narrow(4, 5);
  ByteMatrix mask(3, 6);
  CHECK_THROWS_WITH(kwta(x, 0), "kwta: k is 0; expected 1 to the width, 6");
  CHECK_THROWS_WITH(kwta(x, 7), says("k is 7"));
  CHECK_THROWS_WITH(kwta(x, x, -1), says("k is -1"));
  CHECK_THROWS_WITH(kwta(x, 1, {.threads = -2}), says("kwta: threads is -2"));
  CHECK_THROWS_WITH(kwta(x, narrow, 1), "kwta: out is 4 x 5; expected the shape of x, 4 x 6");
  CHECK_THROWS_WITH(kwta(x, x, mask, 1), says("mask is 3 x 6"));
  CHECK_THROWS_WITH(kwta_backward(mask, x, x), says("kwta_backward: mask is 3 x 6"));
  CHECK_THROWS_WITH(kwta_backward(mask, x, narrow), says("dx is 4 x 5"));
  CHECK_THROWS_WITH(kwta({x.data(), 4, 6, 5}, 1), says("x has a stride of 5"));
  CHECK_THROWS_WITH(kwta({x.data(), -4, 6, 6}, 1), says("x is -4 x 6"));
  CHECK_THROWS_WITH(kwta({nullptr, 4, 6, 6}, 1), says("x is a null pointer"));

  using EveryOther = Eigen::Map<Matrix, 0, Eigen::Stride<6, 2>>;
  CHECK_THROWS_WITH(kwta(EveryOther(x.data(), 4, 3), 1), says("an inner stride is 2"));
  CHECK_THROWS_WITH(kwta(x.topRows(3), x.bottomRows(3), 1), says("out partly overlaps x"));
  CHECK_THROWS_WITH(kwta(x.leftCols(4), x.rightCols(4), 1), says("out partly overlaps x"));
  CHECK_THROWS_WITH(kwta({x.data(), 2, 3, 3}, {x.data(), 2, 3, 6}, 1), says("overlaps"));
  auto* bytes = reinterpret_cast<unsigned char*>(x.data());
  CHECK_THROWS_WITH(kwta(x, x, {bytes, 4, 6, 6}, 1), says("mask partly overlaps x"));
  CHECK(x == original);
}

}  // namespace
}  // namespace troupe::test::kwta_test
