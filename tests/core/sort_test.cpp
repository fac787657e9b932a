#include "troupe/core/sort.hpp"

#include <cmath>

#include "support/catch.hpp"
#include "troupe/core/random.hpp"

namespace troupe::test {
namespace {

TEMPLATE_TEST_CASE("Numbers sort as by comparison", "", float, double) {
  const int count = GENERATE(0, 100, 5000);
  const bool whole = GENERATE(false, true);
  const TestType infinity = std::numeric_limits<TestType>::infinity();
  std::vector<TestType> values{infinity, 0, -infinity, -TestType{0}};
  for (int i = 0; i < count; ++i) {
    const auto number = static_cast<TestType>(Stream(1).below(201, i)) - 100;
    values.push_back(whole ? number : std::ldexp(number / 7, i % 250 - 149));
  }
  std::vector<TestType> expected = values;
  std::ranges::sort(expected);
  sort_numbers(values);
  CHECK((values == expected));
}

}  // namespace
}  // namespace troupe::test
