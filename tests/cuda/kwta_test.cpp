#include "troupe/cuda/kwta.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "cuda/harness/testing.hpp"
#include "support/catch.hpp"
#include "support/kwta_reference.hpp"
#include "troupe/cpu/kernels.hpp"
#include "troupe/cuda/kwta/split.hpp"

using namespace troupe;
using namespace troupe::test;

namespace {

using Floats = std::vector<float>;
using Bytes = std::vector<unsigned char>;

constexpr Index patterns = std::ssize(row_patterns);

/// Members side by side, in rows with a gap after them that nothing may write to.
struct Layout {
  Index members, rows, width;
  Index gap = 3;

  Index stride() const { return members * width + gap; }

  template <class T>
  BasicView<T> view(T* data) const {
    return side_by_side(data, members, rows, width, stride());
  }

  template <class T>
  std::vector<T> filled(T value) const {
    return std::vector<T>(rows * stride(), value);
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (Index i = 0; i < members * rows; ++i) visit(i / rows, i % rows, i);
  }

  /// Row after row takes the next pattern.
  Floats awkward_rows(Index first_pattern = 0) const {
    Floats x = filled(7.F);
    for_each_row([&](Index m, Index r, Index i) {
      const std::span row(view(x.data()).row(m, r), width);
      row_patterns[(first_pattern + i) % patterns].fill(row, Stream(width).fork(i));
    });
    return x;
  }
};

struct Result {
  Floats y;
  Bytes mask;
};

Result by_reference(const Layout& layout, const Floats& x, Index k) {
  Result result{layout.filled(7.F), layout.filled<unsigned char>(7)};
  layout.for_each_row([&](Index m, Index r, Index /*i*/) {
    const std::span row(layout.view(x.data()).row(m, r), layout.width);
    const Bytes mask = reference_mask(row, k);
    for (Index c = 0; c < layout.width; ++c) {
      layout.view(result.mask.data())(m, r, c) = mask[c];
      layout.view(result.y.data())(m, r, c) = mask[c] != 0 ? row[c] : 0.F;
    }
  });
  return result;
}

Result on_cpu(const Layout& layout, const Floats& x, Index k) {
  Result result{layout.filled(7.F), layout.filled<unsigned char>(7)};
  cpu::Team team;
  cpu::kernels->kwta(team, layout.view(x.data()), layout.view(result.y.data()),
                     layout.view(result.mask.data()), k);
  return result;
}

/// With `pieces`, rows are cut into that many, although they are too narrow to gain from it.
Result on_device(const Layout& layout, const Floats& input, Index k, Index pieces = 0) {
  const DeviceArray x(input);
  const DeviceArray y(layout.filled(7.F));
  const DeviceArray mask(layout.filled<unsigned char>(7));
  const auto view = [&](const auto& array) { return layout.view(array.data()); };
  if (pieces == 0) {
    cuda::kwta(view(x), view(y), view(mask), k, nullptr);
  } else {
    cuda::split::kwta(view(x), view(y), view(mask), k, pieces, {}, nullptr);
  }
  return {y.read(), mask.read()};
}

/// The first index at which the bits differ, or -1.
template <class T>
Index difference(const std::vector<T>& a, const std::vector<T>& b) {
  using Bits = std::array<char, sizeof(T)>;
  const auto same = [](T p, T q) { return std::bit_cast<Bits>(p) == std::bit_cast<Bits>(q); };
  const auto found = std::mismatch(a.begin(), a.end(), b.begin(), b.end(), same).first;
  return found == a.end() ? -1 : found - a.begin();
}

void check_equal(const Result& actual, const Result& expected) {
  CHECK(difference(actual.mask, expected.mask) == -1);
  CHECK(difference(actual.y, expected.y) == -1);
}

void check_against_reference(const Layout& layout, Index k, Index first_pattern = 0) {
  CAPTURE(layout.members, layout.rows, layout.width, k, first_pattern);
  const Floats x = layout.awkward_rows(first_pattern);
  check_equal(on_device(layout, x, k), by_reference(layout, x, k));
}

/// One for each kernel: a thread, some lanes, a warp or a block for a row, and a streamed row.
auto width_classes() { return Catch::Generators::values<Index>({10, 100, 1000, 3000, 33000}); }

}  // namespace

TEST_CASE("CUDA kWTA matches the reference for every k of a narrow row") {
  for (Index width = 1; width <= 33; ++width) {
    for (Index k = 1; k <= width; ++k) check_against_reference({1, patterns, width}, k);
  }
}

TEST_CASE("CUDA kWTA matches the reference on both sides of each kernel's limit") {
  const Index width = GENERATE(63, 64, 65, 128, 129, 256, 257, 512, 513, 1023, 1024, 1025, 2049);
  for (const Index k : {Index{1}, width / 10, width * 3 / 4, width - 1, width}) {
    check_against_reference({1, patterns, width}, k);
  }
}

TEST_CASE("CUDA kWTA matches the reference around the size of shared memory") {
  // 64 KB hold 15 tiles, and no block has more than 32.
  const Index width = GENERATE(15360, 15361, 32768, 32769);
  for (const Index k : {width / 10, width * 3 / 4})
    check_against_reference({1, patterns, width}, k);
  for (const Index k : {Index{1}, Index{100}, width}) check_against_reference({1, 2, width}, k, k);
}

TEST_CASE("CUDA kWTA breaks ties in a row of a million") {
  for (const Index pattern : {0, 7}) check_against_reference({1, 1, 1'000'003}, 123'457, pattern);
}

TEST_CASE("CUDA kWTA gives the CPU's bits for several members, in any order of threads") {
  const Index width = GENERATE(width_classes());
  const Layout layout{3, 1 + 1500 / width, width};
  const Index k = winners(0.75, width);
  const Floats x = layout.awkward_rows(6);
  const Result expected = on_cpu(layout, x, k);
  CAPTURE(width);
  in_every_order([&] { check_equal(on_device(layout, x, k), expected); });
}

TEST_CASE("CUDA kWTA works in place, without a mask, from a graph") {
  const Index width = GENERATE(width_classes());
  const Layout layout{2, 2, width, 0};
  const Floats input = layout.awkward_rows();
  const DeviceArray x(input);
  const View view = layout.view(x.data());
  const auto stream = new_stream();
  const auto graph = capture(stream.get(), [&] { cuda::kwta(view, view, {}, 3, stream.get()); });
  CAPTURE(width);
  CHECK(difference(x.read(), input) == -1);
  cuda::check(cudaGraphLaunch(graph.get(), stream.get()), "cudaGraphLaunch");
  CHECK(difference(x.read(), by_reference(layout, input, 3).y) == -1);
}

TEST_CASE("CUDA kWTA cuts up only rows that are few and very wide") {
  using cuda::split::pieces;
  CHECK(pieces(1, 2'000'000, 132) == 132);
  CHECK(pieces(16, 2'000'000, 132) == 8);
  CHECK(pieces(10, 2'000'000, 40) == 4);
  CHECK(pieces(11, 2'000'000, 40) == 1);
  CHECK(pieces(1, 1 << 20, 132) == 1);
  CHECK(pieces(0, 2'000'000, 132) == 1);
}

TEST_CASE("CUDA kWTA on rows in pieces gives the CPU's bits, in any order of threads") {
  const Layout layout{1, patterns, 45'001};
  const Floats x = layout.awkward_rows();
  // Among ties, the last winner lies in the first, the second and the last piece.
  Index k = -5000;
  in_every_order([&] {
    k += 16'001;
    CAPTURE(k);
    check_equal(on_device(layout, x, k, 3), on_cpu(layout, x, k));
  });
}

TEST_CASE("CUDA kWTA on rows in pieces breaks ties at their borders") {
  // Pieces are counted from column 0, and written from after the ledger. Some get no columns.
  static constexpr Index ledger = cuda::split::ledger_floats;
  const auto [width, pieces, border] = GENERATE(table<Index, Index, Index>(
      {{40'000, 2, 20'000}, {ledger + 1, 4, ledger}, {ledger + 100, 3, ledger + 64}}));
  const Layout layout{1, 1, width};
  const Floats x = layout.filled(7.F);
  for (const Index k : {Index{1}, border - 1, border, border + 1, width}) {
    CAPTURE(width, k);
    check_equal(on_device(layout, x, k, pieces), on_cpu(layout, x, k));
  }
}

TEST_CASE("CUDA kWTA on rows in pieces works in place, from a graph that runs again") {
  const Layout layout{2, 2, 36'007};
  const DeviceArray x(layout.filled(7.F));
  const View view = layout.view(x.data());
  constexpr std::size_t floats = 4 * cuda::split::ledger_floats;
  const DeviceArray scratch(Floats(floats, -1));
  const auto stream = new_stream();
  const auto graph = capture(stream.get(), [&] {
    cuda::split::kwta(view, view, {}, 20'000, 2, {scratch.data(), floats}, stream.get());
  });
  for (const Index first_pattern : {0, 14}) {
    const Floats input = layout.awkward_rows(first_pattern);
    x.write(input);
    cuda::check(cudaGraphLaunch(graph.get(), stream.get()), "cudaGraphLaunch");
    CHECK(difference(x.read(), on_cpu(layout, input, 20'000).y) == -1);
  }
}

TEST_CASE("CUDA kWTA cuts up a very wide row wherever it has room for the counts") {
  const LargerGpu larger;
  const Layout layout{1, 1, 1'100'003};
  const Floats input = layout.awkward_rows(17);
  const Floats expected = on_cpu(layout, input, 200'000).y;
  const DeviceArray x(input);
  const DeviceArray y(layout.filled(7.F));
  const View in = layout.view(x.data());
  const auto floats = static_cast<std::size_t>(cuda::kwta_scratch_floats(in));
  const DeviceArray scratch{Floats(floats)};
  CHECK_THROWS_WITH(cuda::kwta(in, in, {}, 1, nullptr, {scratch.data(), 5}),
                    "kwta: the scratch has 5 floats; expected none, or at least 32768");

  const auto check_call = [&](const DeviceArray<float>& out, std::span<float> room, long kernels) {
    x.write(input);
    CHECK(launches(kernels,
                   [&] { cuda::kwta(in, layout.view(out.data()), {}, 200'000, nullptr, room); }));
    CHECK(difference(out.read(), expected) == -1);
  };
  check_call(y, {}, 8);
  check_call(x, {scratch.data(), floats}, 8);
  check_call(x, {}, 1);
}

TEST_CASE("the CUDA kWTA gradient reaches winners only, whatever the losers hold") {
  const Index width = GENERATE(1, 5, 10, 32, 33, 100, 256, 257, 1024, 2500);
  const Layout layout{2, 37, width};
  // The input serves as the gradient too, which makes the result the same as the forward one.
  const Floats values = layout.awkward_rows();
  const Result expected = by_reference(layout, values, winners(0.5, width));
  const DeviceArray mask(expected.mask);
  const DeviceArray dy(values);
  const DeviceArray dx(layout.filled(7.F));
  CAPTURE(width);
  for (const auto* out : {&dx, &dy}) {
    cuda::kwta_gradient(layout.view(mask.data()), layout.view(dy.data()), layout.view(out->data()),
                        nullptr);
    CHECK(difference(out->read(), expected.y) == -1);
  }
}

TEST_CASE("CUDA kWTA names a bad argument, and accepts no rows") {
  const DeviceArray values(Floats(12));
  const DeviceArray bytes(Bytes(12));
  const View x = View::matrix(values.data(), 3, 4, 4);
  const MaskView mask = MaskView::matrix(bytes.data(), 3, 4, 4);
  CHECK_THROWS_WITH(cuda::kwta(x, x, mask, 0, nullptr), "kwta: k is 0; expected 1 to the width, 4");
  CHECK_THROWS_WITH(cuda::kwta(x, x, mask, 5, nullptr), says("k is 5"));
  CHECK_THROWS_WITH(cuda::kwta(x, x.top(2), mask, 1, nullptr),
                    "kwta: y is 1 x 2 x 4; expected 1 x 3 x 4");
  CHECK_THROWS_WITH(cuda::kwta(x, x, mask.top(2), 1, nullptr), says("the mask is 1 x 2 x 4"));
  CHECK_THROWS_WITH(cuda::kwta(View::matrix(nullptr, 3, 4, 4), x, mask, 1, nullptr),
                    says("x is null"));
  CHECK_THROWS_WITH(cuda::kwta(x.top(-1), x.top(-1), {}, 1, nullptr), says("rows is -1"));
  CHECK_THROWS_WITH(cuda::kwta_gradient({}, x, x, nullptr), says("the mask is 0 x 0 x 0"));
  CHECK_NOTHROW(cuda::kwta(x.top(0), x.top(0), mask.top(0), 1, nullptr));
  CHECK_NOTHROW(cuda::kwta_gradient(mask.top(0), x.top(0), x.top(0), nullptr));
}
